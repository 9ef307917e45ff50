//! Reads commits, and writes those of steps.

use gix::{
    actor::Signature,
    objs::{self, Write as _},
};

use crate::{Git, Oid, Result, Step, error::Context, message};

const COMMITS_KEPT: usize = 4;

#[derive(Clone)]
pub(crate) struct Commit {
    pub tree: Oid,
    pub parent: Option<Oid>,
    pub time: i64,
    pub message: String,
}

impl Git {
    pub(crate) fn read_commit(&self, id: Oid) -> Result<Commit> {
        if let Some((_, commit)) = self.commits.borrow().iter().find(|(known, _)| *known == id) {
            return Ok(commit.clone());
        }
        let what = format_args!("the commit {id}");
        let object = self.repo.find_commit(id.0).or_corrupt(what)?;
        let commit = object.decode().or_corrupt(what)?;
        let (parent, time) = (commit.parents().next().map(Oid), commit.time().map_or(0, |time| time.seconds));
        let commit = Commit { tree: Oid(commit.tree()), parent, time, message: commit.message.to_string() };
        let mut kept = self.commits.borrow_mut();
        kept.truncate(COMMITS_KEPT - 1);
        kept.push_front((id, commit.clone()));
        Ok(commit)
    }

    /// A commit's tree; the empty tree for no commit.
    pub fn tree_of(&self, commit: Option<Oid>) -> Result<Oid> {
        commit.map_or(Ok(Oid(self.repo.object_hash().empty_tree())), |id| Ok(self.read_commit(id)?.tree))
    }

    /// When a commit was made, and its first parent.
    pub fn time_and_parent(&self, commit: Oid) -> Result<(i64, Option<Oid>)> {
        self.read_commit(commit).map(|commit| (commit.time, commit.parent))
    }

    /// Its author's address and date, which an amend and a rebase keep.
    pub fn authorship(&self, commit: Oid) -> Result<Vec<u8>> {
        let what = format_args!("the commit {commit}");
        let object = self.repo.find_commit(commit.0).or_corrupt(what)?;
        let author = object.author().or_corrupt(what)?;
        Ok(format!("{} {}", author.email, author.seconds()).into())
    }

    /// The commits that lead to `tip` from `base`, newest first, as far back as they were made at `time` or later.
    /// Merges are followed but not listed.
    pub fn commits_since(&self, tip: Option<Oid>, base: Option<Oid>, time: i64) -> Result<Vec<Oid>> {
        const MOST: usize = 1000;
        let (mut found, mut todo, mut seen) = (Vec::new(), Vec::from_iter(tip), std::collections::HashSet::new());
        while let Some(id) = todo.pop().filter(|_| seen.len() < MOST) {
            let Some(commit) = self.repo.find_commit(id.0).ok().filter(|_| Some(id) != base && seen.insert(id)) else {
                continue;
            };
            if commit.time().is_ok_and(|made| made.seconds >= time) {
                let parents: Vec<_> = commit.parent_ids().map(|id| Oid(id.detach())).collect();
                found.extend((parents.len() < 2).then_some(id));
                todo.extend(parents);
            }
        }
        Ok(found)
    }

    /// Adds the commit of `step` to the next update, and fills in its id and, if it has none, its time. It is never signed.
    pub fn write_step(&self, step: &mut Step, tree: Oid) -> Result<Oid> {
        let mut who = redraft_signature();
        if step.time != 0 {
            who.time.seconds = step.time;
        }
        step.time = who.time.seconds;
        let id = self.write_commit(&new_commit(tree, step.parent, (who.clone(), who), &message::format(step)))?;
        Ok(*step.commit.insert(id))
    }

    /// Adds an encoded commit to the next update.
    pub fn write_encoded_commit(&self, bytes: &[u8]) -> Result<Oid> {
        self.repo.objects.write_buf(objs::Kind::Commit, bytes).map(Oid).doing("build a commit")
    }

    pub(super) fn write_commit(&self, commit: &objs::Commit) -> Result<Oid> {
        self.repo.objects.write(commit).map(Oid).doing("build a commit")
    }
}

pub(super) fn redraft_signature() -> Signature {
    Signature { name: "Redraft".into(), email: "redraft@localhost".into(), time: gix::date::Time::now_utc() }
}

pub(super) fn new_commit(
    tree: Oid,
    parent: Option<Oid>,
    (author, committer): (Signature, Signature),
    message: &str,
) -> objs::Commit {
    let parents = parent.map(|id| id.0).into_iter().collect();
    objs::Commit {
        tree: tree.0,
        parents,
        author,
        committer,
        encoding: None,
        message: message.into(),
        extra_headers: Vec::new(),
    }
}
