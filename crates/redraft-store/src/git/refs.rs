//! Reads refs. gix cannot read the reftable format, so there the `git` program does.

use crate::{Error, Git, Oid, Result, error::Context};

const REFTABLE: &str = "use this repository's reftable refs";

/// Where HEAD is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Head {
    /// The full name of the branch, unless HEAD is detached.
    pub branch: Option<String>,
    /// The commit, unless the branch is unborn.
    pub commit: Option<Oid>,
}

impl Git {
    pub(crate) fn uses_reftable(&self) -> bool {
        self.repo.config_snapshot().string("extensions.refStorage").is_some_and(|format| format == "reftable")
    }

    /// What a reftable query printed; `None` if it found nothing.
    fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.program(REFTABLE).args(args).output(b"")?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().into())),
            Some(1) => Ok(None),
            _ => Err(std::io::Error::other(String::from_utf8_lossy(&output.stderr))).doing(REFTABLE),
        }
    }

    /// The commit that the ref with this full name points at.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        if self.uses_reftable() {
            let found = self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", name])?;
            return found.map(|hex| hex.parse().map_err(Error::corrupt)).transpose();
        }
        let found = self.repo.refs.try_find(name).or_corrupt(name)?.filter(|found| found.name.as_bstr() == name);
        match found.map(|found| found.target) {
            None => Ok(None),
            Some(gix::refs::Target::Object(id)) => Ok(Some(Oid(id))),
            Some(gix::refs::Target::Symbolic(_)) => Err(Error::corrupt(format!("{name} is an alias of another ref"))),
        }
    }

    /// The newest entry of the stash.
    pub fn stash(&self) -> Result<Option<Oid>> {
        self.read_ref("refs/stash")
    }

    /// Where this work tree's HEAD is.
    pub fn head(&self) -> Result<Head> {
        if self.uses_reftable() {
            return Ok(Head {
                branch: self.ask(&["symbolic-ref", "--quiet", "HEAD"])?,
                commit: self.read_ref("HEAD")?,
            });
        }
        let head = self.repo.head().or_corrupt("HEAD")?;
        Ok(Head {
            branch: head.referent_name().map(|name| name.as_bstr().to_string()),
            commit: head.id().map(|id| Oid(id.detach())),
        })
    }

    /// Whether this is a bare repository's own HEAD, which has no files and no index.
    pub fn is_bare(&self) -> bool {
        self.layout.tree_id().is_none() && self.flag("core.bare") == Some(true)
    }

    /// The names of the refs below `prefix`, without it.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<String>> {
        let names: Vec<String> = if self.uses_reftable() {
            self.ask(&["for-each-ref", "--format=%(refname)", prefix])?
                .unwrap_or_default()
                .lines()
                .map(Into::into)
                .collect()
        } else {
            let all = self.repo.references().or_corrupt(prefix)?;
            all.prefixed(prefix).or_corrupt(prefix)?.flatten().map(|found| found.name().as_bstr().to_string()).collect()
        };
        Ok(names.iter().filter_map(|name| name.strip_prefix(prefix)).map(Into::into).collect())
    }

    /// Moves a reftable ref, if it is still at `old`. Git writes and syncs it.
    pub(crate) fn swap_in_reftable(&self, name: &str, old: Option<Oid>, new: Option<Oid>, reason: &str) -> Result<()> {
        let hex = |id: Option<Oid>| id.unwrap_or(self.null_id()).to_string();
        let args = ["-c", "core.fsync=reference", "-c", "reftable.lockTimeout=5000", "update-ref", "-m", reason, "--"];
        match self.program(REFTABLE).args(args).args([name, &hex(new), &hex(old)]).run(b"") {
            Err(_) if self.read_ref(name)? != old => Err(Error::changed(name)),
            other => other.map(drop),
        }
    }

    /// gix rereads `packed-refs` when its time changes, and so misses a rewrite within one tick of the clock.
    pub(crate) fn reread_packed_refs(&self) -> Result<()> {
        self.repo.refs.force_refresh_packed_buffer().or_corrupt("packed-refs")
    }

    /// Whether `name` can be the full name of a ref.
    pub fn is_valid_ref(name: &str) -> bool {
        gix::validate::reference::name(name.into()).is_ok()
    }

    /// The branch that a rebase in this work tree has stopped on.
    pub fn rebased_branch(&self) -> Option<String> {
        let read = |file| std::fs::read_to_string(self.layout.git_dir.join(file)).ok();
        let name = ["rebase-merge/head-name", "rebase-apply/head-name"].into_iter().find_map(read)?;
        Some(name.trim_end().to_owned()).filter(|name| name.starts_with("refs/heads/"))
    }

    /// HEAD's moves since it was at `old`, oldest first, other than those of a plain commit or an amend.
    pub fn moves_since(&self, old: Option<Oid>) -> Result<Vec<[Option<Oid>; 2]>> {
        let (new, id) = (self.head()?.commit, |id: gix::ObjectId| (!id.is_null()).then_some(Oid(id)));
        if old == new {
            return Ok(Vec::new());
        }
        let log = std::fs::read(self.layout.git_dir.join("logs/HEAD")).unwrap_or_default();
        let entries: Vec<_> = gix::refs::file::log::iter::forward(&log).flatten().collect();
        let is_complete = entries.last().is_some_and(|last| id(last.new_oid()) == new);
        let Some(first) = entries.iter().rposition(|entry| id(entry.previous_oid()) == old).filter(|_| is_complete)
        else {
            return Ok(vec![[old, new]]);
        };
        let is_commit = |message: &[u8]| {
            ["commit:", "commit (amend):", "commit (initial):"].iter().any(|it| message.starts_with(it.as_bytes()))
        };
        // A rebase takes a commit away and brings it back, so moves in a row count as one.
        let runs = entries[first..].split(|entry| is_commit(entry.message));
        Ok(runs.filter_map(|run| Some([id(run.first()?.previous_oid()), id(run.last()?.new_oid())])).collect())
    }

    /// The tips of the other branches that HEAD has been on at `time` or later, and that have had a commit since.
    pub fn branches_left_since(&self, time: i64) -> Result<Vec<Oid>> {
        use std::io::{Read, Seek, SeekFrom};
        const TAIL_BYTES: i64 = 32 << 10;
        let (Ok(mut file), mut log) = (std::fs::File::open(self.layout.git_dir.join("logs/HEAD")), Vec::new()) else {
            return Ok(Vec::new());
        };
        // A shorter log is read from its start.
        let _ = file.seek(SeekFrom::End(-TAIL_BYTES));
        file.read_to_end(&mut log).doing("read HEAD's log")?;
        let recent =
            gix::refs::file::log::iter::forward(&log).flatten().filter(|entry| entry.signature.seconds() >= time);
        let left = recent.filter_map(|entry| {
            str::from_utf8(entry.message).ok()?.strip_prefix("checkout: moving from ")?.split(' ').next()
        });
        let (names, mut tips) =
            (left.map(|name| format!("refs/heads/{name}")).collect::<std::collections::BTreeSet<_>>(), Vec::new());
        for name in names.into_iter().filter(|name| Self::is_valid_ref(name)) {
            let tip = self.read_ref(&name)?.filter(|tip| self.time_and_parent(*tip).is_ok_and(|it| it.0 >= time));
            tips.extend(tip.filter(|_| self.head().is_ok_and(|head| head.branch != Some(name) && head.commit != tip)));
        }
        Ok(tips)
    }

    /// Tells one stopped merge, pick, revert or rebase in this work tree from another. It is empty if there is none.
    pub fn stopped_at(&self) -> String {
        let files = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "SQUASH_MSG"];
        let found: Vec<u8> =
            files.iter().flat_map(|file| std::fs::read(self.layout.git_dir.join(file)).unwrap_or_default()).collect();
        if found.is_empty() { String::new() } else { crate::Version::name_for(&found) }
    }

    /// The Git operation, if any, that has stopped halfway in this work tree and involves `branch`.
    pub fn operation_on(&self, branch: &str) -> Result<Option<&'static str>> {
        let dir = &self.layout.git_dir;
        if self.rebased_branch().as_deref() == Some(branch) {
            return Ok(Some("rebase"));
        }
        if self.head()?.branch.as_deref() != Some(branch) {
            return Ok(None);
        }
        let markers = [
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("rebase-apply", "am"),
        ];
        for (name, operation) in markers {
            let is_in_reftable = self.uses_reftable() && ["CHERRY_PICK_HEAD", "REVERT_HEAD"].contains(&name);
            if dir.join(name).exists() || (is_in_reftable && self.read_ref(name)?.is_some()) {
                return Ok(Some(operation));
            }
        }
        Ok(None)
    }

    /// The reflog line for a move of one of the user's branches, unless they keep no reflogs.
    pub(crate) fn reflog_line(&self, old: Option<Oid>, new: Oid, reason: &str) -> Option<String> {
        let mut who = Vec::new();
        self.committer().write_to(&mut who).ok()?;
        let line = format!("{} {new} {}\t{reason}\n", old.unwrap_or(self.null_id()), String::from_utf8_lossy(&who));
        (self.flag("core.logAllRefUpdates") != Some(false)).then_some(line)
    }
}
