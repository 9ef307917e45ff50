//! Plans a transaction's edits one by one, and writes them as one step.

use std::path::{Path, PathBuf};

use redraft_store::{RepoPath, Update};

use super::copies;
use crate::{
    base::{
        Attempt, Call, Error, Result,
        approval::Approval,
        done, drive,
        report::{Contents, Outcome},
    },
    commit::{
        self,
        receipts::{Asked, Request},
    },
    history::{check_reads_here, refusals::record_refusal, session_to_write, views},
    plan::{ChangeSet, Draft, Sighting},
};

/// One edit, in a form that can be planned again.
pub(crate) trait Operation: Fn(&mut Draft) -> Result<()> + Send + Sync + 'static {}

impl<F: Fn(&mut Draft) -> Result<()> + Send + Sync + 'static> Operation for F {}

/// The edits of a transaction, and the plan that they have come to.
pub(crate) struct Edits {
    call: Call,
    /// `None` if it has to be made from `operations`.
    draft: Option<Draft>,
    operations: Vec<Box<dyn Operation>>,
    count: usize,
    request: Request,
    failure: Option<Error>,
}

/// A point between two edits.
pub(crate) struct Position {
    operations: usize,
    pub count: usize,
    request: Request,
}

impl Edits {
    pub fn new(call: Call) -> Self {
        Self { request: Request::new(&call), call, draft: None, operations: Vec::new(), count: 0, failure: None }
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    /// How many edits have been asked for.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Plans the edits so far on the files as they now are.
    fn replay(&self) -> Result<Attempt<Draft>> {
        let _span = tracing::debug_span!("plan", edits = self.count).entered();
        self.call.refresh_policy();
        check_reads_here(&self.call)?;
        let mut draft = Draft::new(&self.call)?;
        for operation in &self.operations {
            done!(draft.asking(operation)?);
        }
        Ok(Attempt::Done(draft))
    }

    fn draft(&mut self) -> Result<&mut Draft> {
        let draft = match self.draft.take() {
            Some(draft) => draft,
            None => {
                self.call.store().settle(self.call.warnings())?;
                drive(|| self.replay())?
            }
        };
        Ok(self.draft.insert(draft))
    }

    fn look_unrecorded<T>(&mut self, look: impl Fn(&mut Draft) -> Result<T>) -> Result<T> {
        drive(|| self.draft()?.looking(&look))
    }

    /// Looks at the files as the edits so far leave them. A failure does not spoil the transaction.
    pub fn look<T>(&mut self, look: impl Fn(&mut Draft) -> Result<T>) -> Result<T> {
        self.look_unrecorded(look).map_err(|error| record_refusal(&self.call, error))
    }

    pub fn read(&mut self, path: &Path) -> Result<Contents> {
        let (contents, sighting) = self.look(|draft| draft.read(path))?;
        sighting.into_iter().for_each(|sighting| self.saw(sighting));
        contents
    }

    /// Notes what the caller is being shown.
    pub fn saw(&mut self, sighting: Sighting) {
        if let Some(version) = sighting.version {
            views::note_part(&self.call, &sighting.path, version, sighting.part.clone());
            views::note_read(&self.call, &sighting.path, version, sighting.stamp);
            if self.draft.as_ref().is_some_and(|draft| draft.is_private(&sighting.path).unwrap_or(true)) {
                views::note_private_read(&self.call, &sighting.path);
            }
        }
        self.set(move |draft| draft.note(&sighting));
    }

    /// Sets what is approved of the reads and edits from here on. Those before keep what they had.
    pub fn set_approval(&mut self, approval: Approval) {
        self.set(move |draft| draft.gate.approval = approval.clone());
    }

    fn set(&mut self, setting: impl Fn(&mut Draft) + Send + Sync + 'static) {
        self.draft.iter_mut().for_each(&setting);
        self.operations.push(Box::new(move |draft: &mut Draft| {
            setting(draft);
            Ok(())
        }));
    }

    /// Adds an edit of any number of paths.
    pub fn add(&mut self, asked: Asked<'_>, operation: impl Operation) -> Result<()> {
        self.add_with(asked, |edits| edits.plan(operation))
    }

    /// Adds an edit of one path, which its errors name.
    pub fn add_at(
        &mut self,
        (name, path, rest): (&str, &Path, &[&[u8]]),
        operation: impl Fn(&mut Draft, &Path) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let owned = path.to_owned();
        self.add_with((name, &[path], rest), |edits| {
            edits.plan(move |draft: &mut Draft| operation(draft, &owned)).map_err(|error| edits.at(path, error))
        })
    }

    /// Like [`Self::add_at`]. `prepare` does what is slow: it runs once, without the lock, if `path` may be written.
    pub fn add_prepared<F: Operation>(
        &mut self,
        (name, path, rest): (&str, &Path, &[&[u8]]),
        prepare: impl FnOnce(&mut Draft) -> Result<F>,
    ) -> Result<()> {
        self.add_with((name, &[path], rest), |edits| {
            let plan = || {
                if !edits.draft()?.may_ask_later(path) {
                    edits.look_unrecorded(|draft| draft.file_to_write(path))?;
                }
                let operation =
                    edits.draft()?.unasked(|draft| draft.file_to_write(path).and_then(|_| prepare(draft)))?;
                edits.plan(operation)
            };
            plan().map_err(|error| edits.at(path, error))
        })
    }

    fn at(&self, path: &Path, error: Error) -> Error {
        let (repo, top) = (&self.call.repo, &self.call.store().layout().top);
        error.at(&repo.show(&RepoPath::new(top, &repo.root().join(path).components().collect::<PathBuf>())))
    }

    fn add_with(&mut self, asked: Asked<'_>, plan: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let _span = tracing::debug_span!("edit").entered();
        self.request.describe(&self.call, asked);
        self.count += 1;
        // It stays if a rule or a provider panics.
        self.failure = Some(Error::invalid("an edit of this transaction panicked", "Begin another transaction."));
        let ready = if self.count == 1 { self.call.await_update() } else { Ok(()) };
        let planned = ready.and_then(|()| if self.request.is_repeat(&self.call)? { Ok(()) } else { plan(self) });
        self.failure = None;
        match planned {
            // The first copy of this request may have landed while the edit was being planned.
            Err(_) if self.call.store().has_state() && self.request.has_landed(&self.call) => Ok(()),
            Err(error) => Err(self.failure.insert(record_refusal(&self.call, error)).clone()),
            Ok(()) => Ok(()),
        }
    }

    fn plan(&mut self, operation: impl Operation) -> Result<()> {
        let operation = move |draft: &mut Draft| operation(draft).and_then(|()| draft.check_rules());
        let (call, mut is_tried) = (self.call.clone(), false);
        let mut attempt = || {
            // A draft is not to be trusted after a try that did not count.
            if std::mem::replace(&mut is_tried, true) {
                self.draft = None;
            }
            self.draft()?.asking(&operation)
        };
        drive(|| call.planning(&mut attempt)).inspect_err(|_| self.draft = None)?;
        self.operations.push(Box::new(operation));
        Ok(())
    }

    pub fn position(&self) -> Position {
        Position { operations: self.operations.len(), count: self.count, request: self.request.clone() }
    }

    /// Forgets every edit since `position`, failed or not.
    pub fn rewind(&mut self, position: &Position) {
        self.operations.truncate(position.operations);
        (self.count, self.request) = (position.count, position.request.clone());
        (self.draft, self.failure) = (None, None);
    }

    pub fn commit(mut self) -> Result<Outcome> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.write().map_err(|error| record_refusal(&self.call, error))
    }

    fn write(&mut self) -> Result<Outcome> {
        if let Some(first) = self.request.first_result(&self.call, None)? {
            return Ok(first);
        }
        let draft = self.draft()?;
        draft.check_denials()?;
        let is_empty = !draft.files.has_changes();
        // These leave no trace, not even a repository in a plain folder.
        let writes_nothing = self.call.dry_run || is_empty && !self.request.has_id();
        match self.draft.take_if(|_| writes_nothing) {
            Some(draft) => commit::preview(&self.call, self.finish(draft)?),
            None => {
                super::committed::refresh(&self.call);
                drive(|| self.try_write())
            }
        }
    }

    fn try_write(&mut self) -> Result<Attempt<Outcome>> {
        let (planned, call) = (self.draft.take(), &self.call);
        let locked = call.lock()?;
        if let Some(first) = self.request.first_result(call, Some(&locked))? {
            return Ok(Attempt::Done(first));
        }
        let stored = session_to_write(call, locked.git())?;
        stored.check_writable(locked.store(), locked.git())?;
        let draft = match planned {
            Some(draft) if draft.is_current()? => draft,
            _ => done!(self.replay()?),
        };
        let mut planned = self.finish(draft)?;
        copies::follow_sources(&locked, &stored, &mut planned)?;
        commit::append(call, &locked, &stored, planned, Update::default(), Some(&self.request))
    }

    fn finish(&self, mut draft: Draft) -> Result<ChangeSet> {
        // A move or a deletion names itself, and is only a part of a longer step.
        if self.count > 1 {
            draft.step.subject.clear();
        }
        let mut planned = draft.finish()?;
        planned.find_private(|gate, changes| copies::follow_reads(&self.call, gate, changes))?;
        Ok(planned)
    }
}
