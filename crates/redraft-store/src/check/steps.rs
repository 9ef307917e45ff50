//! Checks each session: its branch against its step log, and every saved version that its steps name.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use super::{Checked, set_aside, shown, word};
use crate::{
    Content, Error, Git, Oid, RepoPath, Result, SessionRecord, SessionState, Step, Store, Version, history::log_name,
    saved::private_name, shadow_ref,
};

pub(super) fn check(store: &Store, git: &Git, names: &[String], found: &mut Checked) {
    let mut checker = Checker { store, git, found, blobs: HashSet::new(), versions: HashSet::new() };
    for name in names {
        checker.found.sessions += 1;
        match store.session(name) {
            Ok(record) => checker.session(name, record.as_ref()),
            Err(error) => {
                let hint = "Restore it from a backup, or set it aside: the session can then be reviewed and squashed \
                            from its branch, but not undone.";
                let command = set_aside(&store.state_path(&format!("sessions/{name}.json")));
                checker.found.add_error("state", error, hint, command);
            }
        }
    }
}

struct Checker<'a> {
    store: &'a Store,
    git: &'a Git,
    found: &'a mut Checked,
    /// What has been checked already.
    blobs: HashSet<Oid>,
    versions: HashSet<Version>,
}

/// A step log, less its torn lines.
#[derive(Default)]
struct Log {
    order: Vec<Oid>,
    steps: HashMap<Oid, Step>,
}

impl Log {
    fn read(store: &Store, record: &SessionRecord) -> Result<Self> {
        let bytes = store.read_state(&log_name(&record.id))?.unwrap_or_default();
        let steps = bytes.lines().filter_map(|line| serde_json::from_slice::<Step>(line).ok());
        let steps: Vec<(Oid, Step)> = steps.filter_map(|step| Some((step.commit?, step))).collect();
        Ok(Self { order: steps.iter().map(|(id, _)| *id).collect(), steps: steps.into_iter().collect() })
    }

    /// Whether acknowledged steps lie beyond `tip`. One own step there proves nothing: it may have been aborted.
    fn is_ahead_of(&self, tip: Oid) -> bool {
        let newest = self.order.last().and_then(|id| self.steps.get(id));
        let line = std::iter::successors(newest, |step| self.steps.get(&step.parent?)).take(self.steps.len());
        line.take_while(|step| step.commit != Some(tip)).filter(|step| step.is_own()).count() > 1
    }
}

impl Checker<'_> {
    fn git_command(&self, arguments: &str) -> String {
        let layout = self.store.layout();
        let place = if layout.is_plain_folder() { format!("GIT_DIR={} ", word(&layout.git_dir)) } else { "".into() };
        format!("{place}git {arguments}")
    }

    fn session(&mut self, name: &str, record: Option<&SessionRecord>) {
        let branch = shadow_ref(name);
        let (base, is_open) = record.map_or((None, false), |record| (record.base, record.state == SessionState::Open));
        let delete = self.git_command(&format!("update-ref -d {}", word(&branch)));
        let drop = if is_open { format!("`redraft session drop {}` and ", word(name)) } else { String::new() };
        let give_up = format!("Or keep the files as they are and give up the session's history: {drop}`{delete}`.");
        let log = record.map(|record| Log::read(self.store, record)).transpose().unwrap_or_else(|error| {
            self.found.add_error("step_log", error, &give_up, None);
            None
        });
        let log = log.unwrap_or_default();

        let newest = log.order.iter().rev().copied().chain(base).find(|id| self.git.read_commit(*id).is_ok());
        let restore = newest.map(|id| self.git_command(&format!("update-ref {} {id}", word(&branch))));
        let hint = match newest.map(|id| log.steps.get(&id).map_or(0, |step| step.number)) {
            Some(number) => format!("Put it back at step {number}, the newest that Git still has. {give_up}"),
            None => format!("Git has none of its commits, so fetch them from a clone or a backup. {give_up}"),
        };
        let tip = match self.git.read_ref(&branch) {
            Ok(Some(tip)) => tip,
            // Deleting a closed session's branch is tidying, and on an unborn HEAD only the first step makes one.
            Ok(None) if !is_open || (base.is_none() && log.steps.is_empty()) => {
                return;
            }
            Ok(None) => return self.found.add("ref", format!("the branch {branch} is gone"), &hint, restore),
            Err(error) => {
                // Git will not update a ref that it cannot read.
                let file = word(self.store.layout().common_dir.join(&branch));
                return self.found.add_error("ref", error, &hint, restore.map(|git| format!("rm -f {file} && {git}")));
            }
        };
        let is_ours = Some(tip) == base || log.steps.contains_key(&tip);
        if !is_ours && record.is_some() && (!self.git.has(tip) || matches!(self.git.step_header(tip), Ok(None))) {
            let message = format!("the branch {branch} was moved to {tip}, which is not a step");
            let hint = format!("If you need that commit, give it a branch of its own first. {hint}");
            return self.found.add("ref", message, &hint, restore);
        }
        if is_ours && log.is_ahead_of(tip) && newest != Some(tip) {
            self.found.add("ref", format!("the branch {branch} was moved back, and lacks steps"), &hint, restore);
        }
        // A published session has no private versions, so one that has was made here.
        let header = |id: Option<Oid>| self.git.step_header(id?).ok().flatten();
        let mut steps =
            std::iter::successors(header(Some(tip)), |step| header(step.parent.filter(|_| step.number > 1)));
        let is_empty = || self.store.list_state("private").is_ok_and(|names| names.is_empty());
        if record.is_none() && is_empty() && steps.any(|step| step.incomplete) {
            let message = format!("the record and the private versions of session {name} are gone");
            let hint = format!("Restore {} from a backup. {give_up}", shown(&self.store.layout().state_dir()));
            self.found.add("state", message, &hint, None);
        }
        match self.walk(name, tip, base, &log, &give_up) {
            // A session from another clone has a source or is named by its tip, and never had a log.
            Ok(unlogged) => {
                if let Some(record) =
                    record.filter(|record| unlogged > 0 && record.source.is_none() && record.id.parse::<Oid>().is_err())
                {
                    let path = shown(&self.store.state_path(&log_name(&record.id)));
                    let message = format!("{path} lacks {unlogged} of the steps of session {name}");
                    let hint = "Restore it from a backup. Until then, undo has only what those steps' commits hold: \
                                no private files, full modes or empty directories.";
                    self.found.add("step_log", message, &format!("{hint} {give_up}"), None);
                }
            }
            Err(mut error) => {
                error.message = format!("in session {name}, {}", error.message);
                let hint = format!("Run `git fsck`, and restore what it names from a clone or a backup. {give_up}");
                self.found.add_error("object", error, &hint, None);
            }
        }
    }

    /// Checks the steps from `tip` back, and counts those that the log lacks.
    fn walk(&mut self, name: &str, tip: Oid, base: Option<Oid>, log: &Log, give_up: &str) -> Result<u64> {
        let (mut next, mut expected, mut unlogged) = (Some(tip), None, 0);
        while let Some(id) = next.filter(|_| next != base && expected != Some(0)) {
            let header = match self.git.step_header(id)? {
                Some(header) if expected.is_none_or(|number| number == header.number) => header,
                // A branch from another clone may have no step yet.
                None if id == tip => break,
                _ => return Err(Error::corrupt(format!("the commit {id} is not the step that belongs there"))),
            };
            self.found.steps += 1;
            let place =
                |path: &RepoPath| format!("a version of {path} that step {} of session {name} needs", header.number);
            let compared = self.git.compare(self.git.tree_of(header.parent)?, self.git.tree_of(Some(id))?)?;
            let committed = compared.iter().flat_map(|(path, before, after)| {
                [before, after].into_iter().filter_map(move |side| Some((path, Content::in_git(*side.content()?))))
            });
            let logged = log.steps.get(&id).into_iter().flat_map(|step| &step.changes).flat_map(|change| {
                let sides = [&change.before, &change.after].into_iter();
                sides.filter_map(|side| Some((&change.path, side.content()?.clone())))
            });
            for (path, content) in committed.chain(logged) {
                self.content(path, &content, &place(path), give_up);
            }
            unlogged += u64::from(!log.steps.contains_key(&id));
            (next, expected) = (header.parent, Some(header.number - 1));
        }
        self.git.tree_of(next)?;
        Ok(unlogged)
    }

    fn content(&mut self, path: &RepoPath, content: &Content, what: &str, give_up: &str) {
        let file = self.store.work_tree().path(path);
        let hint = |command: &Option<String>| match command {
            Some(_) => "The file still has these bytes, so save them again.".into(),
            None => format!("Restore it from a backup; until then that step cannot be undone or shown. {give_up}"),
        };
        if let Some(blob) = content.blob().filter(|blob| self.blobs.insert(*blob)) {
            let is_it = |bytes: Vec<u8>| self.git.hash_blob(&bytes).is_ok_and(|id| id == blob);
            if !self.git.read_blob(blob).is_ok_and(is_it) {
                let state = if self.git.has(blob) { "damaged" } else { "missing" };
                let can_save = !self.git.has(blob) && self.store.read_file(&file).ok().flatten().is_some_and(is_it);
                let command =
                    can_save.then(|| self.git_command(&format!("hash-object -w --no-filters {}", word(&file))));
                self.found.add(
                    "object",
                    format!("the Git object {blob}, {what}, is {state}"),
                    &hint(&command),
                    command,
                );
            }
        }
        if let Content::Supplement { version, .. } | Content::Private { version, .. } = *content
            && self.versions.insert(version)
        {
            let version_of = |path| Version::of_stream(self.store.open_file(path).ok()??).ok();
            let saved = self.store.state_path(&private_name(version));
            let state = match version_of(&saved) {
                Some(actual) if actual == version => return,
                Some(_) => "damaged",
                None if saved.exists() => "unreadable",
                None => "missing",
            };
            let copy = || format!("install -m 400 {} {}", word(&file), word(&saved));
            let command = (version_of(&file) == Some(version)).then(copy);
            self.found.add("private_store", format!("{}, {what}, is {state}", shown(&saved)), &hint(&command), command);
        }
    }
}
