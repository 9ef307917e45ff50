//! The results, as plain objects. They are made off the event loop's thread.

use napi::bindgen_prelude::{BufferSlice, Env, ToNapiValue, sys};
use napi_derive::napi;
use redraft::report;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::calls::Failure;

/// Copied into a buffer of Node's own, which its garbage collector counts.
pub struct Buffer(Vec<u8>);

impl ToNapiValue for Buffer {
    unsafe fn to_napi_value(env: sys::napi_env, bytes: Self) -> napi::Result<sys::napi_value> {
        BufferSlice::copy_from(&Env::from_raw(env), bytes.0).map(|buffer| napi::JsValue::raw(&buffer))
    }
}

fn plain<T: DeserializeOwned + Default>(value: &impl Serialize) -> T {
    serde_json::to_value(value).and_then(serde_json::from_value).unwrap_or_default()
}

pub fn each<'a, T: 'a, R: From<&'a T>>(items: &'a [T]) -> Vec<R> {
    items.iter().map(R::from).collect()
}

/// An object whose fields are those of the Rust value `it`, as JSON has them. Those after `=>` are computed.
macro_rules! record {
    (#[$doc:meta] $name:ident($it:ident: $inner:ty) $($(#[$note:meta])? $field:ident: $sort:ty,)*
        $(=> $($(#[$other_note:meta])? $other:ident: $other_sort:ty = $value:expr,)*)?) => {
        #[$doc]
        #[napi(object, object_from_js = false, use_nullable = true)]
        pub struct $name {
            $($(#[$note])? pub $field: $sort,)*
            $($($(#[$other_note])? pub $other: $other_sort,)*)?
        }

        impl From<&$inner> for $name {
            fn from($it: &$inner) -> Self {
                Self { $($field: plain(&$it.$field),)* $($($other: $value,)*)? }
            }
        }
    };
}

record! {
    /// One changed path.
    Change(it: report::Change)
    path: String, #[napi(ts_type = "'created' | 'modified' | 'deleted'")] kind: String, directory: bool,
    version: Option<String>, private: Option<String>,
}
record! {
    /// How a lazy edit was merged.
    Merge(it: report::Merge)
    merger: String, verification: String, repairs: Vec<String>,
}
record! {
    /// A path, and the rule of the policy that objects to its change.
    Flag(it: report::Flag)
    path: String, rule: String,
}
record! {
    /// One file of one step.
    Mention(it: report::Mention)
    path: String, session: String, step: i64,
}
record! {
    /// A path that a scan did not save.
    Uncovered(it: report::Uncovered)
    path: String, reason: String,
}
record! {
    /// What a gc did.
    Collected(it: report::Collected)
    expired: Vec<String>, objects_packed: i64, private_removed: i64, warnings: Vec<String>,
}
record! {
    /// The steps that one prompt led to.
    Turn(it: report::Turn)
    turn: String, prompt: Option<String>, steps: Vec<i64>, time: i64,
}
record! {
    /// One line of a file, and who wrote it.
    BlameLine(it: report::BlameLine)
    line: i64, text: String, #[napi(ts_type = "'base' | 'own' | 'outside'")] origin: String, step: Option<i64>,
    tool: Option<String>, turn: Option<String>,
}
record! {
    /// Who wrote a line, whether it has landed or not.
    Why(it: report::Why)
    path: String, line: i64, origin: String, commit: Option<String>, session: Option<String>, step: Option<i64>,
    actor: Option<String>, turn: Option<String>, prompt: Option<String>,
}
record! {
    /// A reviewer's note on a line.
    Comment(it: report::Comment)
    id: i64, path: String, line: i64, last_line: Option<i64>, step: Option<i64>, removed: bool,
    quote: Option<String>, text: String, time: i64, done: bool,
}
record! {
    /// A request that the policy or the verifier refused.
    Refusal(it: report::Refusal)
    time: i64, after_step: Option<i64>,
    code: String, rule: Option<String>, message: String, tool: Option<String>, turn: Option<String>,
}
record! {
    /// What is at a path.
    Entry(it: report::Entry)
    path: String, name: String, is_file: bool, is_dir: bool, is_secret: bool, size: i64, modified: f64,
}
record! {
    /// A line that a search has found.
    Match(it: report::Match)
    path: String, line: i64, text: String,
}
record! {
    /// A run of changed lines. Its `lines` take it back or land it alone.
    Hunk(it: report::Hunk)
    old_start: i64, new_start: i64, removed: Vec<String>, added: Vec<String>,
    #[napi(ts_type = "[number, number]")] lines: Vec<i64>, steps: Vec<i64>,
}
record! {
    /// Something that is wrong, and how to mend it.
    Finding(it: report::Finding)
    part: String, message: String, hint: String, command: Option<String>,
}
record! {
    /// What the doctor looked at and found.
    Health(it: report::Health)
    session_count: i64, step_count: i64,
    =>
    findings: Vec<Finding> = each(&it.findings),
}
record! {
    /// What a publish sent.
    Published(it: report::Published)
    session: String, remote_name: String, commit: Option<String>, step_count: i64, private_left_out: Vec<String>,
    warnings: Vec<String>,
}
record! {
    /// What a fetch brought.
    Fetched(it: report::Fetched)
    notes: bool, warnings: Vec<String>,
    =>
    sessions: Vec<SessionInfo> = each(&it.sessions),
}
record! {
    /// A session at a glance.
    SessionInfo(it: report::SessionInfo)
    name: String, #[napi(ts_type = "'open' | 'squashed' | 'dropped' | 'fetched'")] state: String, current: bool,
    step_count: i64, base: Option<String>, branch: Option<String>, started: i64, landed: Option<String>,
    work_tree: Option<String>,
}
record! {
    /// A session and its net change.
    Status(it: report::Status)
    entangled: Vec<String>, refusal_count: i64, unfinished_count: i64, unsure: Vec<String>, overwritten: Vec<String>,
    other_sessions: Vec<String>, session_names: Vec<String>,
    =>
    info: Option<SessionInfo> = it.info.as_ref().map(Into::into), changes: Vec<Change> = each(&it.changes),
    unsure_steps: Vec<Mention> = each(&it.unsure_steps),
    overwritten_steps: Vec<Mention> = each(&it.overwritten_steps),
}
record! {
    /// What a squash did.
    Landed(it: report::Landed)
    session: String, state: String, branch: String, commit: Option<String>, commits: Vec<String>,
    changed_by_hooks: Vec<String>, output: String, private_left_out: Vec<String>, outside_left_out: Vec<String>,
    discarded: Vec<String>, warnings: Vec<String>, patch: Option<String>, unsure: Vec<String>,
    overwritten: Vec<String>, other_sessions: Vec<String>, session_names: Vec<String>,
    =>
    changes: Vec<Change> = each(&it.changes), unsure_steps: Vec<Mention> = each(&it.unsure_steps),
    overwritten_steps: Vec<Mention> = each(&it.overwritten_steps),
}
record! {
    /// What a checkpoint or an observation left on record.
    Observed(it: report::Observed)
    =>
    outcome: Outcome = (&it.outcome).into(), flags: Vec<Flag> = each(&it.flags),
    uncovered: Vec<Uncovered> = each(&it.uncovered),
}
record! {
    /// One commit on a session's shadow branch.
    Step(it: report::Step)
    number: i64, commit: String, own: bool, kind: String, time: i64, subject: String, tool: Option<String>,
    actor: Option<String>, turn: Option<String>, instructions: Option<String>, command: Option<String>,
    approved: bool, observed: bool, unsure: bool,
    =>
    flags: Vec<Flag> = each(&it.flags), merges: Vec<Merge> = each(&it.merges),
    changes: Vec<Change> = each(&it.changes),
}
record! {
    /// One step, and what it changed.
    Shown(it: (report::Step, report::Diff))
    =>
    step: Step = (&it.0).into(), diff: Diff = (&it.1).into(),
}
record! {
    /// What an edit, undo, redo, rollback or revert did.
    Outcome(it: report::Outcome)
    session: String, step: Option<i64>, commit: Option<String>, subject: Option<String>, warnings: Vec<String>,
    =>
    changes: Vec<Change> = each(&it.changes), merges: Vec<Merge> = each(&it.merges), diff: Diff = (&it.diff).into(),
}
record! {
    /// Some changes. `git apply` takes their `patch`.
    Diff(it: report::Diff)
    =>
    files: Vec<FileDiff> = each(&it.files), patch: Buffer = Buffer(it.patch()),
}
record! {
    /// One path's change. A private file's content is `withheld`.
    FileDiff(it: report::FileDiff)
    withheld: bool, entangled: bool,
    =>
    change: Change = (&it.change).into(), before: Option<Buffer> = it.before().map(|it| Buffer(it.into())),
    after: Option<Buffer> = it.after().map(|it| Buffer(it.into())), old_mode: Option<u32> = it.modes().0,
    new_mode: Option<u32> = it.modes().1, hunk_list: Vec<Hunk> = each(&it.hunk_list()),
}
record! {
    /// A file that was read. It has no `text` unless it is UTF-8, or UTF-16 with a byte-order mark.
    Contents(it: report::Contents)
    path: String, version: String,
    =>
    bytes: Buffer = Buffer(it.bytes.clone()), text: Option<String> = it.text().ok(),
}
record! {
    /// A call that has been planned and not made. Whoever has its `token` can approve it.
    Proposal(it: report::Proposal)
    token: String, needs_approval: bool, reason: Option<String>,
    =>
    flags: Vec<Flag> = each(&it.flags), diff: Diff = (&it.diff).into(),
}
record! {
    /// What a tool call gave. A model is to read its `text`.
    Reply(it: redraft_agent::Reply)
    output: Value,
    =>
    text: String = it.text(), outcome: Option<Outcome> = it.outcome.as_ref().map(Into::into),
}
record! {
    /// What to tell a model of its call, and what became of it.
    Answer(it: redraft_agent::Answer)
    text: String,
    =>
    #[napi(ts_type = "import('./glue.js').RedraftError | null")] error: Option<Failure> = it.error.clone().map(Failure),
    outcome: Option<Outcome> = it.outcome.as_ref().map(Into::into),
}
record! {
    /// A call that needs approval. Nothing has been written yet.
    ApprovalRequest(it: redraft_agent::ApprovalRequest)
    tool: String, arguments: Value, risk: String, reason: String,
    =>
    flags: Vec<Flag> = each(&it.flags), diff: Diff = (&it.diff).into(),
}
record! {
    /// A tool, as a model is told of it, and in the shape that each service takes.
    Definition(it: redraft_agent::Definition)
    name: String, description: String, schema: Value, risk: String, destructive: bool, idempotent: bool,
    open_world: bool, strict: bool,
    =>
    openai: Value = it.to_openai(), anthropic: Value = it.to_anthropic(), mcp: Value = it.to_mcp(),
}
record! {
    /// What a merge provider is asked to merge.
    MergeRequest(it: redraft::MergeRequest<'_>)
    path: String, original: String, edit: String, instructions: String, model: Option<String>,
}
