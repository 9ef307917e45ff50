//! One file's versions, each with its author. Its lines are a [`Lineage`]'s business, and all else about it is here:
//! its name, its mode, whether it exists, and what becomes of it if it is not text.

mod back;
mod borrowed;
mod onto;
mod parts;
mod trace;

use std::{borrow::Cow, cell::OnceCell, collections::HashSet, ops::RangeInclusive};

use redraft_store::{Blob, Claim, Content, FILE_MODE, Node, RepoPath, Saved, Step, StepKind};
use redraft_text::{
    Document,
    lineage::{Author, Choice, Conflict, Lineage},
};

pub(crate) use parts::Narrowed;

use super::{Loader, trail::Trail};
use crate::base::Result;

#[derive(Clone)]
enum Stored<'a> {
    Saved(Cow<'a, Saved>),
    Loaded(Node),
}

#[derive(Clone)]
pub(crate) struct Version<'a> {
    pub path: Cow<'a, RepoPath>,
    stored: Stored<'a>,
    pub author: Author,
    /// The step that made it or found it, unless none has.
    pub step: Option<&'a Step>,
    /// That step's number, or else the next one's.
    number: u64,
    /// Whether it is among some versions that an undo has cancelled exactly.
    is_cancelled: bool,
}

impl Version<'_> {
    pub fn is_own(&self) -> bool {
        self.author != Author::Other
    }

    fn load(&self, loader: &Loader<'_>) -> Result<Node> {
        match &self.stored {
            Stored::Saved(saved) => loader.load(&self.path, saved),
            Stored::Loaded(node) => Ok(node.clone()),
        }
    }

    /// Its kind and mode.
    fn shape(&self) -> Node<()> {
        match &self.stored {
            Stored::Saved(saved) => saved.map(|_| ()),
            Stored::Loaded(node) => node.map(|_| ()),
        }
    }

    pub fn exists(&self) -> bool {
        self.shape().content().is_some()
    }

    /// Its tree entry, if that is known without Git's filters.
    pub fn entry(&self) -> Option<Blob> {
        let Stored::Saved(saved) = &self.stored else { return None };
        saved.try_map(|content| content.blob().ok_or(())).ok().map(|entry| entry.normalized())
    }

    fn is(&self, other: &Stored<'_>) -> bool {
        match (&self.stored, other) {
            (Stored::Saved(saved), Stored::Saved(other)) => saved.same(other),
            (Stored::Saved(saved), Stored::Loaded(node)) | (Stored::Loaded(node), Stored::Saved(saved)) => {
                saved.describes(node)
            }
            (Stored::Loaded(node), Stored::Loaded(other)) => node == other,
        }
    }
}

/// Some of a session's own changes.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub steps: &'a dyn Fn(u64) -> bool,
    /// If there are any, only the hunks that touch these lines of the last version.
    pub lines: &'a [RangeInclusive<usize>],
}

impl Selection<'_> {
    pub const ALL: Self = Self { steps: &|_| true, lines: &[] };
}

/// A conflict in a file.
#[derive(Clone)]
pub(crate) struct Clash {
    pub conflict: Conflict,
    /// Whether its sides are text. Otherwise they are only good for telling it from other conflicts.
    pub is_text: bool,
}

pub(crate) type Decide<'a> = &'a dyn Fn(&Clash) -> Option<Choice>;

/// What a view makes of a file.
pub(crate) struct Viewed {
    pub node: Node,
    /// The conflicts that nobody has decided. The other side stands in each.
    pub clashes: Vec<Clash>,
}

impl From<Node> for Viewed {
    fn from(node: Node) -> Self {
        Self { node, clashes: Vec::new() }
    }
}

impl Viewed {
    /// A conflict over a whole file.
    pub fn either(session: Node, other: Node, decide: Decide<'_>) -> Self {
        let [ours, theirs] = [&session, &other].map(|node| Document::decode(node.bytes()).ok());
        let is_text = ours.is_some() && theirs.is_some() && [&session, &other].iter().all(|node| !node.is_dir());
        let side =
            |node: &Node, text: &Option<Document<'_>>| text.as_ref().map_or(node.bytes(), Document::body).to_vec();
        let conflict = Conflict { line: 1, session: side(&session, &ours), other: side(&other, &theirs), twin: 0 };
        let clash = Clash { conflict, is_text };
        match (decide(&clash), &session, &other, &ours) {
            (Some(Choice::Session), ..) | (Some(Choice::Both), _, Node::Absent, _) => session.clone().into(),
            (Some(Choice::Other), ..) | (Some(Choice::Both), Node::Absent, ..) => other.clone().into(),
            (Some(Choice::Both), Node::File(mode, _), Node::File(..), Some(ours)) if is_text => {
                let Conflict { session, other, .. } = &clash.conflict;
                let ending = if session.is_empty() || session.ends_with(b"\n") { "" } else { "\n" };
                Node::File(*mode, ours.encode([session, ending.as_bytes(), other].concat()).into()).into()
            }
            _ => Self { node: other.clone(), clashes: vec![clash] },
        }
    }
}

/// A claim, with the version that it was made on, and the lines that it is about there.
type Claimed<'a> = (usize, &'a Claim, &'a [RangeInclusive<usize>]);

#[derive(Clone)]
pub(crate) struct Chain<'a> {
    loader: &'a Loader<'a>,
    pub trail: Trail<'a>,
    pub versions: Vec<Version<'a>>,
    claims: Vec<Claimed<'a>>,
    /// The first step that a view may be about.
    floor: u64,
    /// Committed files that hold some of its lines.
    settled: Vec<Node>,
    /// Whether one of its versions is committed as it is.
    is_committed: bool,
    /// Whether its last version is made up, and lacks the changes that are not to land yet.
    pub is_cut: bool,
    lineage: OnceCell<Option<Lineage>>,
}

fn author(step: &Step, floor: u64) -> Author {
    match step.kind {
        StepKind::Outside => Author::Other,
        StepKind::Edit if step.observed => Author::Command,
        StepKind::Edit => Author::Edit,
        _ => Author::Reversal { is_inside: step.reverses.as_ref().is_some_and(|steps| *steps.start() >= floor) },
    }
}

impl<'a> Chain<'a> {
    /// It begins with the `base`'s name and entry if there is one, and otherwise with what the first step found.
    pub fn new(
        loader: &'a Loader<'a>,
        trail: Trail<'a>,
        base: Option<(RepoPath, Blob)>,
        floor: u64,
        withdrawn: &HashSet<u64>,
    ) -> Self {
        let found = |path: &'a RepoPath, saved, number| Version {
            path: Cow::Borrowed(path),
            stored: Stored::Saved(saved),
            author: Author::Other,
            step: None,
            is_cancelled: false,
            number,
        };
        let mut first = found(trail.first().from, Cow::Borrowed(trail.first().before), 0);
        // Where they are the same to Git, the saved version is the one that has the exact bytes.
        let is_same = |base: &Blob| match (first.entry(), base) {
            // Where the file system has no links, Git writes a file in place of one.
            (Some(Node::File(_, file)), Node::Link(link)) => file == *link,
            (entry, _) => entry.as_ref() == Some(base) || !first.exists() && base.content().is_none(),
        };
        if let Some((name, base)) = base.filter(|(name, base)| *name != *first.path || !is_same(base)) {
            (first.path, first.stored) = (Cow::Owned(name), Stored::Saved(Cow::Owned(base.into())));
        }
        let (links, lineage) = (trail.links.clone(), OnceCell::new());
        let (claims, settled, is_committed, is_cut) = Default::default();
        let mut chain =
            Self { loader, trail, versions: vec![first], claims, floor, settled, is_committed, is_cut, lineage };
        for link in links {
            let (step, number) = (link.step, link.step.number);
            // To adopt an unsure step takes in nothing of what it found.
            if step.is_own() || step.unsure {
                chain.add(found(link.from, Cow::Borrowed(link.before), number - u64::from(step.unsure)));
            }
            match &step.claim {
                Some(claim) if !withdrawn.contains(&number) => chain.claim(claim, link.path),
                Some(_) => {}
                None => chain.add(Version {
                    author: author(step, floor),
                    step: Some(step),
                    ..found(link.path, Cow::Borrowed(link.after), number)
                }),
            }
        }
        chain.mark_cancelled();
        chain
    }

    fn mark_cancelled(&mut self) {
        let mut last = self.versions.len() - 1;
        while last > 0 {
            let undo =
                self.versions[last].step.filter(|_| self.versions[last].author == Author::Reversal { is_inside: true });
            let is_undone = |it: &&Version<'_>| {
                it.is_own()
                    && undo.is_some_and(|undo| {
                        undo.reverses.as_ref().is_some_and(|steps| *steps.start() <= it.number) && undo.keeps.is_empty()
                    })
            };
            let first = last - self.versions[1..last].iter().rev().take_while(is_undone).count();
            let (before, after) = (&self.versions[first - 1], &self.versions[last]);
            if first < last && before.path == after.path && before.is(&after.stored) {
                self.versions[first..=last].iter_mut().for_each(|version| version.is_cancelled = true);
                last = first;
            }
            last -= 1;
        }
    }

    fn add(&mut self, version: Version<'a>) {
        let last = self.last();
        if version.is_own() || last.path != version.path || !last.is(&version.stored) {
            self.versions.push(version);
            self.lineage.take();
        }
    }

    fn claim(&mut self, claim: &'a Claim, path: &RepoPath) {
        let lines = claim.lines.iter().find(|lines| lines.0 == *path).map_or(&[][..], |lines| &lines.1);
        self.claims.push((self.versions.len() - 1, claim, lines));
        for version in self.versions[1..].iter_mut().filter(|it| lines.is_empty() && it.is_own() != claim.is_own) {
            if claim.steps.is_empty() || claim.steps.contains(&version.number) {
                version.author = if claim.is_own { Author::Command } else { Author::Other };
            }
        }
    }

    /// Adds what is at `path` now, unless that is the last version.
    pub fn end_with(&mut self, path: &RepoPath, node: Node) {
        let (path, stored) = (Cow::Owned(path.clone()), Stored::Loaded(node));
        self.add(Version {
            path,
            stored: stored.clone(),
            author: Author::Other,
            step: None,
            is_cancelled: false,
            number: u64::MAX,
        });
        // It need not be loaded again, but its blob is worth knowing.
        if self.last().entry().is_none() {
            let last = self.versions.len() - 1;
            self.versions[last].stored = stored;
        }
    }

    /// Takes that back, so that it ends with what was last recorded.
    pub fn forget_end(&mut self) {
        self.versions.pop_if(|last| last.number == u64::MAX);
        self.lineage.take();
    }

    /// Has the versions up to `last` count as someone else's.
    pub fn disown_until(&mut self, last: usize) {
        self.versions[..=last].iter_mut().for_each(|version| version.author = Author::Other);
        self.lineage.take();
    }

    pub fn last(&self) -> &Version<'a> {
        &self.versions[self.versions.len() - 1]
    }

    /// Its last name.
    pub fn path(&self) -> &RepoPath {
        &self.last().path
    }

    pub fn load(&self, at: usize) -> Result<Node> {
        self.versions[at].load(self.loader)
    }

    /// The last version.
    pub fn end(&self) -> Result<Node> {
        self.load(self.versions.len() - 1)
    }

    /// A tree's entry as the work tree would hold it. A filter may not give back what a version had.
    pub fn checked_out(&self, path: &RepoPath, entry: &Blob) -> Result<Node> {
        let is_it = |version: &Version<'_>| match &version.stored {
            Stored::Saved(saved) => {
                saved.content().and_then(Content::blob).is_some_and(|blob| Some(&blob) == entry.content())
            }
            Stored::Loaded(_) => false,
        };
        let known = self.versions.iter().position(is_it).map(|at| self.load(at)).transpose()?;
        match known.as_ref().and_then(Node::content) {
            Some(_) if matches!(entry, Node::Link(_)) => Ok(known.unwrap_or_default()),
            Some(bytes) => Ok(entry.map(|_| bytes.clone())),
            None => self.loader.load(path, &entry.clone().into()),
        }
    }

    /// Whether whose a change is can be told from its version alone.
    fn has_whole_versions(&self) -> bool {
        self.settled.is_empty() && self.claims.iter().all(|claim| claim.2.is_empty())
    }

    /// Forgets the versions before the last one that is no text, so that the rest have a lineage.
    pub fn keep_text(&mut self) -> Result<()> {
        if self.lineage()?.is_some() {
            return Ok(());
        }
        for at in (0..self.versions.len() - 1).rev() {
            let node = self.load(at)?;
            if matches!(node, Node::Dir(_) | Node::Link(_)) || Lineage::new(node.bytes()).is_none() {
                self.versions[at].stored = Stored::Loaded(Node::Absent);
            }
        }
        self.lineage.take();
        Ok(())
    }

    fn each<'s, T>(&'s self, property: impl Fn(&'s Version<'a>) -> T) -> Vec<T> {
        self.versions.iter().map(property).collect()
    }

    /// Each version's mode. One that is no file has that of the nearest that is.
    fn modes(&self) -> Vec<u32> {
        let mode = |version: &Version<'_>| if let Node::File(mode, ()) = version.shape() { Some(mode) } else { None };
        let first = self.versions.iter().find_map(mode).unwrap_or(FILE_MODE);
        let carry = |last: &mut u32, version| {
            *last = mode(version).unwrap_or(*last);
            Some(*last)
        };
        self.versions.iter().scan(first, carry).collect()
    }

    /// The last version that made the file or removed it.
    fn last_turn(&self) -> Option<usize> {
        (1..self.versions.len()).rfind(|at| self.versions[*at].exists() != self.versions[at - 1].exists())
    }
}

fn is_empty(bytes: &[u8]) -> bool {
    Document::decode(bytes).is_ok_and(|text| text.body().is_empty())
}

fn in_text(conflict: &Conflict) -> Clash {
    Clash { conflict: conflict.clone(), is_text: true }
}
