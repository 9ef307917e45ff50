//! A file as it is, without some of the session's changes.

use redraft_store::{Node, RepoPath};
use redraft_text::lineage::{Choice, Part, value_without};

use super::{Chain, Decide, Selection, Viewed, in_text, is_empty};
use crate::{base::Result, history::combine::merge};

impl Chain<'_> {
    fn takes(&self, selection: Selection<'_>, at: usize) -> bool {
        at > 0 && self.versions[at].is_own() && (selection.steps)(self.versions[at].number)
    }

    fn first_taken(&self, selection: Selection<'_>) -> Option<usize> {
        (1..self.versions.len()).find(|at| self.takes(selection, *at))
    }

    fn last_taken(&self, selection: Selection<'_>) -> Option<usize> {
        (1..self.versions.len()).rfind(|at| self.takes(selection, *at))
    }

    /// Whether any of its changes may be among those.
    pub fn has_any(&self, selection: Selection<'_>) -> bool {
        self.first_taken(selection).is_some() || !self.has_whole_versions()
    }

    /// What it held before the first of them.
    pub fn origin(&self, selection: Selection<'_>) -> Result<Node> {
        self.load(self.first_taken(selection).unwrap_or(self.versions.len()) - 1)
    }

    /// Whether nobody has changed it since the first of them, other than by them.
    pub fn is_undisturbed(&self, selection: Selection<'_>) -> bool {
        let first = self.first_taken(selection).unwrap_or(self.versions.len());
        self.has_whole_versions()
            && (first..self.versions.len()).all(|at| self.takes(selection, at) || self.versions[at].is_cancelled)
    }

    /// The name that it has without them.
    pub fn name_without(&self, selection: Selection<'_>) -> &RepoPath {
        let takes = |at| selection.lines.is_empty() && self.takes(selection, at);
        value_without(&self.each(|version| &*version.path), takes).unwrap_or(self.path())
    }

    fn with_part<T>(&self, selection: Selection<'_>, work: impl FnOnce(Part<'_>) -> T) -> T {
        work(Part { versions: &|at| (selection.steps)(self.versions[at].number), lines: selection.lines })
    }

    pub fn take_back(&self, selection: Selection<'_>, decide: Decide<'_>) -> Result<Viewed> {
        if self.is_undisturbed(selection) && selection.lines.is_empty() {
            return Ok(self.origin(selection)?.into());
        }
        let merged = self.lineage()?.and_then(|lineage| {
            self.with_part(selection, |part| lineage.take_back(part, &|conflict| decide(&in_text(conflict))))
        });
        let Some(merged) = merged else { return self.take_back_whole(selection, decide) };
        let (node, now) = (self.file_without(selection, merged.bytes), self.end()?);
        // What someone has put in place of a file that the session deleted is another file.
        let remade = self.last_turn().filter(|at| self.last().exists() && !self.takes(selection, *at));
        let deletion = remade
            .and_then(|made| (1..made).rfind(|at| self.versions[at - 1].exists() && !self.versions[*at].exists()));
        Ok(match deletion.filter(|at| self.takes(selection, *at) && node.bytes() != now.bytes()) {
            Some(_)
                if remade.is_some_and(|at| !self.versions[at].is_own())
                    || self.origin(selection)?.content().is_some() =>
            {
                Viewed::either(self.origin(selection)?, now, decide)
            }
            _ if node.is_absent() && now.is_absent() => node.into(),
            _ => Viewed { node, clashes: merged.conflicts.iter().map(in_text).collect() },
        })
    }

    /// The file that holds these lines, if there is to be one.
    pub(super) fn file_without(&self, selection: Selection<'_>, bytes: Vec<u8>) -> Node {
        let takes = |at| self.takes(selection, at);
        let is_thrown_away = !self.last().exists() && !self.last_turn().is_some_and(takes);
        let was_missing = self.settled.is_empty() && value_without(&self.each(|it| it.exists()), takes) == Some(false);
        if is_thrown_away || was_missing && is_empty(&bytes) {
            return Node::Absent;
        }
        let modes = self.modes();
        let is_committed =
            |node: &Node| matches!(node, Node::File(mode, _) if (mode ^ modes[modes.len() - 1]) & 0o100 == 0);
        let keeps_mode = !selection.lines.is_empty() || self.settled.iter().any(is_committed);
        let mode = value_without(&modes, |at| !keeps_mode && takes(at));
        Node::File(mode.unwrap_or(redraft_store::FILE_MODE), bytes.into())
    }

    /// For what has no lines to follow throughout: a directory, a link, or a file that is or was binary.
    fn take_back_whole(&self, selection: Selection<'_>, decide: Decide<'_>) -> Result<Viewed> {
        if self.is_undisturbed(selection) {
            return Ok(self.origin(selection)?.into());
        }
        let (cancelled, now) = (self.trail.cancelled(self.floor), self.end()?);
        let stands = |at: &usize| self.takes(selection, *at) && !cancelled.contains(&self.versions[*at].number);
        let (mut node, standing) = (Some(now.clone()), (1..self.versions.len()).filter(stands).collect::<Vec<_>>());
        for run in standing.chunk_by(|a, b| self.versions[*a].is(&self.versions[b - 1].stored)).rev() {
            let [before, after] = [self.load(run[0] - 1)?, self.load(run[run.len() - 1])?];
            node = node.and_then(|node| merge(&after, &node, &before));
        }
        Ok(match node {
            Some(node) => node.into(),
            // Whoever put a file in place of a directory has already seen to that directory.
            None if self.trail.is_dir() || self.count_discarded(selection)? > 0 => now.into(),
            None => Viewed::either(self.origin(selection)?, now, decide),
        })
    }

    /// The changes as the file without them and with them, and whether someone has since altered their lines.
    pub fn sides(&self, selection: Selection<'_>) -> Result<([Node; 2], bool)> {
        let now = self.end()?;
        if self.is_undisturbed(selection) && selection.lines.is_empty() {
            return Ok(([self.origin(selection)?, now], false));
        }
        if let Some(([old, new], is_altered)) =
            self.lineage()?.and_then(|it| self.with_part(selection, |part| it.sides(part)))
        {
            return Ok(([self.file_without(selection, old), now.map(|_| new.into())], is_altered));
        }
        let back = self.take_back_whole(selection, &|_| None::<Choice>)?;
        match self.last_taken(selection).filter(|_| !back.clashes.is_empty()) {
            Some(last) => Ok(([self.origin(selection)?, self.load(last)?], true)),
            None => Ok(([back.node, now], false)),
        }
    }

    /// How many of the changes that have been thrown away `other` has.
    pub fn count_kept_in(&self, selection: Selection<'_>, other: &Node) -> Result<usize> {
        if let Some(lineage) = self.lineage()? {
            return Ok(self.with_part(selection, |part| lineage.count_kept_in(part, other.bytes())));
        }
        let last = self.last_taken(selection).map(|at| self.load(at)).transpose()?;
        Ok(usize::from(last.is_some_and(|last| last.content() == other.content())))
    }

    /// How many of the changed lines someone else has thrown away. What has no lines counts as one.
    pub fn count_discarded(&self, selection: Selection<'_>) -> Result<usize> {
        if self.is_undisturbed(selection) {
            return Ok(0);
        }
        if let Some(lineage) = self.lineage()? {
            return Ok(self.with_part(selection, |part| lineage.count_discarded(part)));
        }
        let (now, origin) = (self.end()?, self.origin(selection)?);
        let last = self.last_taken(selection).map(|at| self.load(at)).transpose()?;
        let is_gone = now.is_absent() || now.content() == origin.content() || now.content() == self.load(0)?.content();
        Ok(usize::from(is_gone && last.is_some_and(|last| last.content() != now.content() && last != origin)))
    }
}
