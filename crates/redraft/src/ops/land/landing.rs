//! Merges the net change onto the target's tree.

use redraft_policy::{Access, Violation};
use redraft_store::{Blob, Git, Node, Oid, Privacy, Reader, RepoPath, SessionState, Step};

use super::conflict;
use crate::{
    base::{
        Error, Remedy, Result,
        policy::FILE_BYTES,
        report::{Diff, Landed},
    },
    history::{FileHistory, StoredSession, combine::merge, short_branch},
    ops::net::NetChange,
    plan::{PolicyGate, PrivacyJudge, Questions},
};

/// One file of the new commit, as Git stores it.
pub(super) struct File<'a> {
    pub history: FileHistory<'a>,
    pub before: Blob,
    pub after: Blob,
}

/// The tree that a squash is to commit.
pub(super) struct Landing<'a> {
    pub parent: Option<Oid>,
    pub tree: Oid,
    pub files: Vec<File<'a>>,
    private: Vec<&'a RepoPath>,
    outside: Vec<&'a RepoPath>,
}

enum Fate {
    Lands(Node),
    /// Someone has altered the session's own lines.
    Entangled,
    /// The change does not fit the target.
    Collides,
}

struct Merger<'a> {
    git: &'a Git,
    judge: PrivacyJudge<'a>,
    base: Oid,
    /// The tree that the session's files were checked out from.
    checked_out: Oid,
    include_outside: bool,
}

impl Merger<'_> {
    fn stored(&self, tree: Oid, path: &RepoPath) -> Result<Node> {
        Ok(self.git.read_entry(&self.git.entry(tree, path)?.normalized())?)
    }

    fn clean(&mut self, path: &RepoPath, node: &Node) -> Result<Node> {
        let tracked = self.git.entry(self.judge.first_tree(), path)?;
        Ok(match self.judge.filters.clean(path, node, &tracked)? {
            Node::File(mode, bytes) => Node::File(if mode & 0o100 == 0 { 0o644 } else { 0o755 }, bytes),
            other => other,
        })
    }

    fn merge(&mut self, net: &NetChange<'_>) -> Result<Fate> {
        let path = net.history.path;
        let (target, base) = (self.stored(self.judge.first_tree(), path)?, self.stored(self.base, path)?);
        let whole = self.clean(path, net.on_disk.as_ref().unwrap_or(&net.new))?;
        let is_new = target.is_absent() && base.is_absent();
        if whole == target || (is_new && (self.include_outside || !net.old.is_absent())) {
            return Ok(Fate::Lands(whole));
        }
        // A moved file is the target's version of it, with the session's edits.
        if let Some((source, found)) = net.source.as_ref().filter(|_| target.is_absent() && !net.entangled)
            && let committed @ (Node::File(..) | Node::Link(_)) = self.stored(self.judge.first_tree(), source)?
        {
            // The attributes may have moved with the file, and then no longer cover its source.
            if self.clean(path, found)?.bytes() == committed.bytes() {
                return Ok(Fate::Lands(self.clean(path, &net.new)?));
            }
            let (found, new) = (self.judge.filters.clean(source, found, &Blob::Absent)?, self.clean(path, &net.new)?);
            let merged = if found.bytes() == committed.bytes() { Some(new) } else { merge(&found, &committed, &new) };
            return Ok(merged.map_or(Fate::Collides, Fate::Lands));
        }
        let (old, new) = match net.on_disk {
            Some(_) if self.include_outside => (self.stored(self.checked_out, path)?, whole),
            _ if net.entangled => return Ok(Fate::Entangled),
            // The file was committed before its attributes were, and lands converted, as `git add` would have it.
            _ if net.old == target => (target.clone(), self.clean(path, &net.new)?),
            _ => (self.clean(path, &net.old)?, self.clean(path, &net.new)?),
        };
        // To delete a file, or to make it anew, says what is to be there whatever uncommitted lines it had.
        if (old.is_absent() || new.is_absent()) && target == base {
            return Ok(Fate::Lands(new));
        }
        if let Some(merged) = merge(&old, &target, &new) {
            return Ok(Fate::Lands(merged));
        }
        // A filter such as LFS hides the lines from the merge above.
        let [old, target, new] = [old, target, new].map(|node| self.judge.filters.smudge(path, &node));
        Ok(match merge(&old?, &target?, &new?) {
            Some(merged) => Fate::Lands(self.clean(path, &merged)?),
            None => Fate::Collides,
        })
    }

    /// The last look at what would land, in the form in which a checkout would show it.
    fn holds_credential(&mut self, net: &NetChange<'_>, stored: &Node) -> Result<bool> {
        let path = net.history.path;
        let shown = if self.clean(path, &net.new)? == *stored {
            net.new.clone()
        } else {
            self.judge.filters.smudge(path, stored)?
        };
        Ok(self.judge.by_content(path, &shown)?.is_some())
    }
}

impl<'a> Landing<'a> {
    /// New objects are written to `git`.
    pub fn plan(
        reader: &Reader<'_>,
        gate: &PolicyGate,
        git: &Git,
        stored: &StoredSession,
        steps: &'a [Step],
        branch: &str,
        include_outside: bool,
    ) -> Result<Self> {
        let parent = git.read_ref(branch)?;
        let changes = stored.net_change(reader, gate, steps, Some(git.tree_of(parent)?))?;
        // Attributes and ignore rules are those of the session's work tree, which may have changed them.
        let here = reader.git();
        let (base, checked_out) = (here.tree_of(stored.record.base)?, here.tree_of(here.head()?.commit)?);
        let judge = PrivacyJudge::against(gate, here, vec![parent])?;
        let mut merger = Merger { git: here, judge, base, checked_out, include_outside };
        let target = merger.judge.first_tree();
        changes.iter().try_for_each(|net| merger.judge.expect(net.history.path, &net.new))?;

        let mut landing = Self { parent, tree: target, files: Vec::new(), private: Vec::new(), outside: Vec::new() };
        let (mut entangled, mut colliding) = (Vec::new(), Vec::new());
        for net in changes {
            let path = net.history.path;
            let was_outside = net.history.privacy() == Some(Privacy::Outside) || path.is_outside();
            if !was_outside {
                check_policy(gate, stored, &net)?;
            }
            let before = git.entry(target, path)?.normalized();
            let is_private =
                was_outside || net.history.privacy() == Some(Privacy::Secret) || merger.judge.by_path(path)?.is_some();
            // Deleting a tracked secret gives nothing away.
            if is_private && (before.is_absent() || !net.new.is_absent()) {
                landing.private.push(path);
                continue;
            }
            match merger.merge(&net)? {
                Fate::Entangled => entangled.push(gate.repo().show(path)),
                Fate::Collides => colliding.push(gate.repo().show(path)),
                Fate::Lands(node) if merger.holds_credential(&net, &node)? => landing.private.push(path),
                Fate::Lands(node) => {
                    if gate.has_rules() {
                        let old = merger.stored(target, path)?;
                        let [old, new] = [&old, &node].map(|side| merger.judge.filters.smudge(path, side));
                        let is_settled = net.history.was_approved() && !net.history.is_flagged() && !include_outside;
                        gate.check_change(
                            path,
                            &old?,
                            &new?,
                            if is_settled { Questions::Settled } else { Questions::Open },
                        )?;
                    }
                    let whole = net.on_disk.as_ref().map(|now| merger.clean(path, now)).transpose()?;
                    let committed = merger.stored(checked_out, path)?;
                    let has_others = net.old.is_absent() || merger.clean(path, &net.old)? != committed;
                    if has_others && !include_outside && whole.is_some_and(|whole| whole != node) {
                        landing.outside.push(path);
                    }
                    let after = node.try_map(|bytes| git.write_blob(bytes))?.normalized();
                    landing.files.extend((before != after).then_some(File { history: net.history, before, after }));
                }
            }
        }
        let hint = "Roll the session's changes to those files back.";
        conflict("someone has since altered the session's own lines in", &entangled, hint).map_err(or_whole)?;

        landing.tree =
            git.edit_tree(target, landing.files.iter().map(|file| (file.history.path, file.after.clone())))?;
        // A file that lands where the target has a directory, or the reverse, would take other files with it.
        for (path, ..) in git.compare(target, landing.tree)? {
            if landing.files.binary_search_by(|file| file.history.path.cmp(&path)).is_err() {
                colliding.push(gate.repo().show(&path));
            }
        }
        let hint = "The branch has changed the same lines, or the edits rest on uncommitted ones. Commit those first.";
        let what = format!("the session's changes do not fit {} in", short_branch(branch));
        conflict(&what, &colliding, hint).map_err(or_whole)?;
        Ok(landing)
    }

    pub fn report(&self, gate: &PolicyGate, session: &str, branch: &str) -> Landed {
        let repo = gate.repo();
        let names = |paths: &[&RepoPath]| paths.iter().map(|path| repo.name_of(path)).collect();
        let change = |file: &File<'_>| repo.change(file.history.path, &file.before, &file.after, None, None);
        Landed {
            session: session.into(),
            branch: short_branch(branch).into(),
            commit: None,
            changes: self.files.iter().map(change).collect(),
            private_left_out: names(&self.private),
            outside_left_out: names(&self.outside),
            warnings: self.files.iter().filter_map(|file| caution(gate, &file.history)).collect(),
            patch: None,
        }
    }

    /// What the commit would change, as Git would show it.
    pub fn patch(&self, gate: &PolicyGate, git: &Git) -> Result<String> {
        let mut files = Vec::new();
        for File { history, before, after } in &self.files {
            let privacy = gate.is_secret(history.path)?.then_some(Privacy::Secret);
            files.push(gate.file_diff(history.path, git.read_entry(before)?, git.read_entry(after)?, privacy));
        }
        Ok(String::from_utf8_lossy(&Diff::new(files).patch()).into())
    }
}

fn or_whole(conflict: Error) -> Error {
    conflict.or(Remedy::IncludeOutside)
}

fn caution(gate: &PolicyGate, history: &FileHistory<'_>) -> Option<String> {
    let (step, path) = (history.interrupted().next()?, gate.repo().show(history.path));
    Some(format!("{path} may hold a person's changes, since the command of step {step} was not seen to end"))
}

/// The policy may have changed since the steps were made, and another clone's steps never met it.
fn check_policy(gate: &PolicyGate, stored: &StoredSession, net: &NetChange<'_>) -> Result<()> {
    let (path, access) = (net.history.path, if net.new.is_absent() { Access::Remove } else { Access::Write });
    gate.check_forbidden(path, access)?;
    if net.history.is_flagged() || stored.record.state == SessionState::Fetched && !gate.is_secret(path)? {
        gate.check(path, access)?;
        let size = Violation::limit(FILE_BYTES, gate.limits().file_bytes, net.new.bytes().len() as u64);
        size.map_err(|refusal| Error::refused_at(&gate.repo().show(path), refusal))?;
    }
    Ok(())
}
