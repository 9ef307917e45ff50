//! The results, as classes.

use pyo3::{prelude::*, types::PyBytes};
use redraft::report;

use crate::{
    calls::exception,
    record::{plain, record},
};

pub fn each<C: From<T>, T>(items: impl IntoIterator<Item = T>) -> Vec<C> {
    items.into_iter().map(C::from).collect()
}

record!(Change(py, it: report::Change) json plain [path, kind, directory, version, private]);
record!(Merge(py, it: report::Merge) json plain [merger, verification, repairs]);
record!(Flag(py, it: report::Flag) json plain [path, rule]);
record!(Mention(py, it: report::Mention) json plain [path, session, step]);
record!(Uncovered(py, it: report::Uncovered) json plain [path, reason]);
record!(Collected(py, it: report::Collected) json plain [expired, objects_packed, private_removed, warnings]);
record!(Turn(py, it: report::Turn) json plain [turn, prompt, steps, time]);
record!(BlameLine(py, it: report::BlameLine) json plain [line, text, origin, step, tool, turn]);
record!(Why(py, it: report::Why) json plain [path, line, origin, commit, session, step, actor, turn, prompt]);
record!(Comment(py, it: report::Comment) json plain [id, path, line, last_line, step, removed, quote, text, time, done]);
record!(Refusal(py, it: report::Refusal) json plain [time, after_step, code, rule, message, tool, turn]);
record!(Entry(py, it: report::Entry) json plain [path, name, is_file, is_dir, is_secret, size, modified]);
record!(Match(py, it: report::Match) json plain [path, line, text]);
record!(Hunk(py, it: report::Hunk) json plain [old_start, new_start, removed, added, steps] with [lines: it.lines]);
record!(Finding(py, it: report::Finding) json plain [part, message, hint, command]);
record!(Health(py, it: report::Health) json
    plain [session_count, step_count] with [findings: each::<Finding, _>(it.findings.clone())]);
record!(Published(py, it: report::Published) json
    plain [session, remote_name, commit, step_count, private_left_out, warnings]);
record!(Fetched(py, it: report::Fetched) json
    plain [notes, warnings] with [sessions: each::<SessionInfo, _>(it.sessions.clone())]);
record!(SessionInfo(py, it: report::SessionInfo) json
    plain [name, state, current, step_count, base, branch, started, landed, work_tree]);
record!(Status(py, it: report::Status) json
plain [session_names, entangled, unsure, overwritten, other_sessions, refusal_count, unfinished_count]
with [
    info: it.info.clone().map(SessionInfo::from),
    changes: each::<Change, _>(it.changes.clone()),
    unsure_steps: each::<Mention, _>(it.unsure_steps.clone()),
    overwritten_steps: each::<Mention, _>(it.overwritten_steps.clone())
]);
record!(Landed(py, it: report::Landed) json
plain [
    session, session_names, state, branch, commit, commits, changed_by_hooks, output, private_left_out,
    outside_left_out, discarded, unsure, overwritten, other_sessions, warnings, patch
]
with [
    changes: each::<Change, _>(it.changes.clone()),
    unsure_steps: each::<Mention, _>(it.unsure_steps.clone()),
    overwritten_steps: each::<Mention, _>(it.overwritten_steps.clone())
]);
record!(Observed(py, it: report::Observed) json plain [] with [
    outcome: Outcome::from(it.outcome.clone()),
    flags: each::<Flag, _>(it.flags.clone()),
    uncovered: each::<Uncovered, _>(it.uncovered.clone())
]);
record!(Step(py, it: report::Step) json
plain [number, commit, own, kind, time, subject, tool, actor, turn, instructions, command, approved, observed, unsure]
with [
    flags: each::<Flag, _>(it.flags.clone()),
    merges: each::<Merge, _>(it.merges.clone()),
    changes: each::<Change, _>(it.changes.clone())
]);
record!(Outcome(py, it: report::Outcome) json plain [session, step, commit, subject, warnings]
    with [changes: each::<Change, _>(it.changes.clone()), merges: each::<Merge, _>(it.merges.clone())]
    loose [diff: Diff::from(it.diff.clone())]);
record!(Diff(py, it: report::Diff) plain [] with [files: each::<FileDiff, _>(it.files.clone())]
    methods [patch: py.detach(|| it.patch())]);
record!(FileDiff(py, it: report::FileDiff) plain [withheld, entangled] with [change: Change::from(it.change.clone())]
    long [before: it.before(), after: it.after(), modes: it.modes()]
    loose [hunk_list: each::<Hunk, _>(crate::calls::unblocked(py, || Ok(it.hunk_list()))?)]
    methods [hunks: py.detach(|| it.hunks())]);
record!(Contents(py, it: report::Contents) plain [path, version] loose [bytes: PyBytes::new(py, &it.bytes)]
    methods [text: it.text().map_err(exception)?]);
record!(Proposal(py, it: report::Proposal) json plain [needs_approval, reason]
    with [flags: each::<Flag, _>(it.flags.clone()), diff: Diff::from(it.diff.clone())] long [token: it.token.as_str()]);
record!(Reply(py, it: redraft_agent::Reply) plain [output] with [outcome: it.outcome.clone().map(Outcome::from)]
    loose [text: it.text()]);
record!(ApprovalRequest(py, it: redraft_agent::ApprovalRequest) json plain [tool, arguments, risk, reason]
    with [flags: each::<Flag, _>(it.flags.clone())] long [diff: Diff::from(it.diff.clone())]);
record!(Answer(py, it: redraft_agent::Answer) plain [text] with [outcome: it.outcome.clone().map(Outcome::from)]
    loose [error: it.error.clone().map(exception)]);
record!(Definition(py, it: redraft_agent::Definition)
plain [name, description, schema, risk, destructive, idempotent, open_world, strict]
methods [
    to_openai: plain(py, &it.to_openai())?,
    to_anthropic: plain(py, &it.to_anthropic())?,
    to_mcp: plain(py, &it.to_mcp())?
]);
