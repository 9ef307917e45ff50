//! The options that calls take, and the engine's own for each.

use std::collections::BTreeMap;

use napi_derive::napi;
use redraft::{Resolution, Result};
use serde::Deserialize;

use crate::calls::invalid;

/// Some of a session's work. Each field narrows it.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Part {
    pub paths: Option<Vec<String>>,
    /// Only the hunks that touch these lines of the one path, as it is on disk.
    #[napi(ts_type = "[number, number]")]
    pub lines: Option<[usize; 2]>,
    #[napi(ts_type = "[number, number]")]
    pub steps: Option<[u64; 2]>,
    pub turn: Option<String>,
}

/// For `undo` and `redo`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct UndoOptions {
    /// Takes back the whole latest turn.
    pub turn: Option<bool>,
    /// Saves what is in the way, and restores the file whole.
    pub force: Option<bool>,
    /// The side to take for each of an error's `conflicts`, by its id.
    #[napi(ts_type = "Record<string, 'session' | 'other' | 'both'>")]
    pub resolve: Option<BTreeMap<String, String>>,
}

/// For `rollback` and `revert`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct RestoreOptions {
    pub paths: Option<Vec<String>>,
    /// Only the hunks that touch these lines of the one path, as it is on disk.
    #[napi(ts_type = "[number, number]")]
    pub lines: Option<[usize; 2]>,
    /// Any other version of the one path is `stale`.
    pub if_version: Option<String>,
    /// Takes back another session's steps, as a step of this one.
    pub from_session: Option<String>,
    pub force: Option<bool>,
    /// The side to take for each of an error's `conflicts`, by its id.
    #[napi(ts_type = "Record<string, 'session' | 'other' | 'both'>")]
    pub resolve: Option<BTreeMap<String, String>>,
}

/// For `squash`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SquashOptions {
    pub branch: Option<String>,
    /// Lands only these. The session stays open while any of its work is left.
    pub parts: Option<Vec<Part>>,
    /// The last step to land.
    #[napi(ts_type = "number")]
    pub until: Option<u64>,
    /// A shell command that must pass in a checkout of exactly what would land.
    pub check: Option<String>,
    pub keep_open: Option<bool>,
    pub by_turn: Option<bool>,
    pub prompts: Option<bool>,
    pub include_outside: Option<bool>,
    pub no_verify: Option<bool>,
    /// The side to take for each of an error's `conflicts`, by its id.
    #[napi(ts_type = "Record<string, 'session' | 'other' | 'both'>")]
    pub resolve: Option<BTreeMap<String, String>>,
}

/// For `glob` and `grep`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SearchOptions {
    pub path: Option<String>,
    /// Has `grep` look only in the files that match.
    pub glob: Option<String>,
    #[napi(ts_type = "number")]
    pub limit: Option<usize>,
}

/// For `create` and `write`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WriteOptions {
    pub mode: Option<u32>,
    /// Any other version of the file is `stale`.
    pub if_version: Option<String>,
}

/// For `edit`.
#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EditOptions {
    pub instructions: Option<String>,
    #[napi(ts_type = "'auto' | 'provider' | 'local' | 'local-first'")]
    pub merger: Option<String>,
    pub model: Option<String>,
    /// The id of one of the `readings` that this edit was refused with.
    pub reading: Option<String>,
}

/// A filter that matched nothing must not stand for everything.
fn some<T>(name: &str, given: Option<Vec<T>>) -> Result<Vec<T>> {
    match given {
        Some(none) if none.is_empty() => {
            Err(invalid(format!("{name} is empty"), "Give at least one, or leave it out."))
        }
        given => Ok(given.unwrap_or_default()),
    }
}

fn resolved<T>(
    options: T,
    sides: Option<BTreeMap<String, String>>,
    resolve: fn(T, String, Resolution) -> T,
) -> Result<T> {
    sides.into_iter().flatten().try_fold(options, |options, (id, side)| Ok(resolve(options, id, side.parse()?)))
}

fn is_on(switch: Option<bool>) -> bool {
    switch == Some(true)
}

impl Part {
    pub fn build(self) -> Result<redraft::Part> {
        let part = some("paths", self.paths)?.into_iter().fold(redraft::Part::new(), redraft::Part::path);
        let part = self.lines.into_iter().fold(part, |part, [first, last]| part.lines(first..=last));
        let part = self.steps.into_iter().fold(part, |part, [first, last]| part.steps(first..=last));
        Ok(self.turn.into_iter().fold(part, redraft::Part::turn))
    }
}

impl UndoOptions {
    pub fn build(self) -> Result<redraft::Undo> {
        resolved(redraft::Undo::new().force(is_on(self.force)), self.resolve, redraft::Undo::resolve)
    }
}

impl RestoreOptions {
    pub fn build(self) -> Result<redraft::Restore> {
        use redraft::Restore;
        let options =
            some("paths", self.paths)?.into_iter().fold(Restore::new().force(is_on(self.force)), Restore::path);
        let options = self.lines.into_iter().fold(options, |options, [first, last]| options.lines(first..=last));
        let options = self.from_session.into_iter().fold(options, Restore::from_session);
        resolved(self.if_version.into_iter().fold(options, Restore::if_version), self.resolve, Restore::resolve)
    }
}

impl SquashOptions {
    pub fn build(self, message: Option<String>) -> Result<redraft::Squash> {
        use redraft::Squash;
        let options = Squash::new().include_outside(is_on(self.include_outside)).no_verify(is_on(self.no_verify));
        let options =
            options.keep_open(is_on(self.keep_open)).by_turn(is_on(self.by_turn)).prompts(is_on(self.prompts));
        let options = self.branch.into_iter().fold(message.into_iter().fold(options, Squash::message), Squash::branch);
        let options = self.until.into_iter().fold(self.check.into_iter().fold(options, Squash::check), Squash::until);
        let options =
            some("parts", self.parts)?.into_iter().try_fold(options, |all, it| it.build().map(|it| all.part(it)));
        resolved(options?, self.resolve, Squash::resolve)
    }
}

impl SearchOptions {
    pub fn build(self) -> redraft::Search {
        use redraft::Search;
        let options = self.path.into_iter().fold(Search::new(), Search::path);
        self.limit.into_iter().fold(self.glob.into_iter().fold(options, Search::glob), Search::limit)
    }
}

impl EditOptions {
    pub fn build(self, code: String) -> Result<redraft::LazyEdit> {
        use redraft::LazyEdit;
        let edit = LazyEdit::new(code).merger(self.merger.as_deref().unwrap_or("auto").parse()?);
        let edit = self.instructions.into_iter().fold(edit, LazyEdit::instructions);
        Ok(self.reading.into_iter().fold(self.model.into_iter().fold(edit, LazyEdit::model), LazyEdit::reading))
    }
}

#[napi(object, object_from_js = false, object_to_js = false)]
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CommentOptions {
    #[napi(ts_type = "number")]
    pub last_line: Option<usize>,
    /// Counts the lines in this step's diff.
    #[napi(ts_type = "number")]
    pub step: Option<u64>,
    /// Counts them on the old side of that diff, or of the net change.
    pub removed: Option<bool>,
}

impl CommentOptions {
    pub fn build(self, line: usize) -> redraft::Place {
        let place = redraft::Place::lines(line..=self.last_line.unwrap_or(line)).removed(self.removed == Some(true));
        self.step.into_iter().fold(place, redraft::Place::in_step)
    }
}
