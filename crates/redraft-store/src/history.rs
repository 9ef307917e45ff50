//! Reads a session's steps, newest first, at a cost that follows how far back the caller goes.
//!
//! The branch says which steps exist. Their details come from the session's step log, which may also hold lines of
//! steps that were aborted. A step without a line is rebuilt from its commit.

use std::{
    collections::{HashMap, hash_map::Entry},
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
};

use bstr::ByteSlice;

use crate::{Change, Error, Git, Oid, Reader, Result, SessionRecord, Step, StepLink, TreeId, error::Context, message};

pub(crate) fn log_name(session_id: &str) -> String {
    format!("steps/{session_id}")
}

/// An iterator over a session's steps, from the newest.
pub struct History<'a> {
    git: &'a Git,
    next: Option<Oid>,
    log: Option<Backwards>,
    /// Lines that were passed in the search for another.
    passed: HashMap<Oid, Step>,
    expected: Option<u64>,
}

impl Reader<'_> {
    /// The steps from `tip` back to the session's base.
    pub fn history(&self, session: &SessionRecord, tip: Option<Oid>) -> Result<History<'_>> {
        self.open_log(&session.id, tip.filter(|_| tip != session.base))
    }

    fn open_log(&self, session_id: &str, next: Option<Oid>) -> Result<History<'_>> {
        let log = self.store().open_file(&self.store().state_path(&log_name(session_id)))?;
        let log = log.map(Backwards::new).transpose().doing("read the step log")?;
        Ok(History { git: self.git(), next, log, passed: HashMap::new(), expected: None })
    }

    /// The turn of the session's earliest steps that have one. Only the start of its log is read.
    pub fn first_turn(&self, session: &SessionRecord) -> Result<Option<String>> {
        const STEPS: usize = 20;
        let log = self.store().open_file(&self.store().state_path(&log_name(&session.id)))?;
        let lines = log.into_iter().flat_map(|log| BufReader::new(log).split(b'\n').map_while(std::result::Result::ok));
        Ok(lines.filter_map(|line| serde_json::from_slice::<Step>(&line).ok()).take(STEPS).find_map(|step| step.turn))
    }

    /// The steps of all sessions that `tree` has had since the update `sequence`, oldest first.
    pub fn steps_since(&self, tree: &TreeId, sequence: u64) -> Result<Vec<Step>> {
        let (mut logs, mut steps) = (HashMap::new(), Vec::new());
        let mut next = self.store().ledger()?.newest_step(tree).cloned();
        while let Some(StepLink { session, commit }) = next {
            let log = match logs.entry(session.clone()) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(unopened) => unopened.insert(self.open_log(&session, None)?),
            };
            // A log that gc has removed held nothing that is still asked for.
            let Some(step) = log.find_line(commit)?.filter(|step| step.sequence > sequence) else { break };
            let parent = step.parent.filter(|_| step.number > 1).map(|commit| StepLink { session, commit });
            next = step.follows.clone().or(parent);
            steps.push(step);
        }
        steps.reverse();
        Ok(steps)
    }
}

impl Git {
    /// What the commit `id` says of its step, without the changes.
    pub fn step_header(&self, id: Oid) -> Result<Option<Step>> {
        let commit = self.read_commit(id)?;
        let step = message::parse(&commit.message)?;
        Ok(step.map(|step| Step { commit: Some(id), parent: commit.parent, time: commit.time, ..step }))
    }
}

impl History<'_> {
    fn find_line(&mut self, id: Oid) -> Result<Option<Step>> {
        if let Some(step) = self.passed.remove(&id) {
            return Ok(Some(step));
        }
        while let Some(line) = self.log.as_mut().map_or(Ok(None), Backwards::next_line).doing("read the step log")? {
            match str::from_utf8(&line).ok().and_then(|line| serde_json::from_str::<Step>(line).ok()) {
                Some(mut step) if step.commit == Some(id) => {
                    step.changes.shrink_to_fit();
                    return Ok(Some(step));
                }
                Some(step) => {
                    step.commit.into_iter().for_each(|commit| _ = self.passed.entry(commit).or_insert(step.clone()))
                }
                // A write that a crash tore. Its step was never acknowledged.
                None => {}
            }
        }
        Ok(None)
    }

    fn find(&mut self, id: Oid) -> Result<Step> {
        if let Some(step) = self.find_line(id)? {
            return Ok(step);
        }
        let step = self.git.step_header(id)?;
        let step = step.ok_or_else(|| Error::corrupt(format!("the commit {id} on the shadow branch is not a step")))?;
        let changes = self.git.compare(self.git.tree_of(step.parent)?, self.git.tree_of(Some(id))?)?;
        let changes = changes.into_iter().map(|(path, before, after)| Change {
            path,
            before: before.into(),
            after: after.into(),
        });
        Ok(Step { changes: changes.collect(), ..step })
    }
}

impl Iterator for History<'_> {
    type Item = Result<Step>;

    fn next(&mut self) -> Option<Result<Step>> {
        let id = self.next.take()?;
        Some(self.find(id).and_then(|step| {
            if step.number == 0 || self.expected.is_some_and(|number| number != step.number) {
                return Err(Error::corrupt(format!("the step {id} is out of sequence")));
            }
            self.expected = Some(step.number - 1);
            self.next = step.parent.filter(|_| step.number > 1);
            Ok(step)
        }))
    }
}

const CHUNK: u64 = 32 << 10;

/// A file's lines, from the last.
struct Backwards {
    file: File,
    unread: u64,
    buffer: Vec<u8>,
    chunk: u64,
}

impl Backwards {
    fn new(file: File) -> std::io::Result<Self> {
        Ok(Self { unread: file.metadata()?.len(), file, buffer: Vec::new(), chunk: 4096 })
    }

    fn next_line(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        loop {
            match self.buffer.rfind_byte(b'\n') {
                Some(newline) if newline + 1 == self.buffer.len() => {
                    self.buffer.pop();
                    continue;
                }
                Some(newline) => return Ok(Some(self.buffer.split_off(newline))),
                None => {}
            }
            if self.unread == 0 {
                return Ok(Some(std::mem::take(&mut self.buffer)).filter(|line| !line.is_empty()));
            }
            let size = self.chunk.min(self.unread);
            // It grows only as far as a long line needs, so that the same memory serves again.
            (self.unread, self.chunk) = (self.unread - size, (self.chunk * 2).min(CHUNK.max(self.buffer.len() as u64)));
            let mut earlier = Vec::with_capacity(size as usize + self.buffer.len());
            self.file.seek(SeekFrom::Start(self.unread))?;
            (&self.file).take(size).read_to_end(&mut earlier)?;
            earlier.append(&mut self.buffer);
            self.buffer = earlier;
        }
    }
}
