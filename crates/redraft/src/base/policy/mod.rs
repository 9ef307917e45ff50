//! Finds and reads the policy that is in force for one call.

use std::{fs, path::Path};

use bstr::ByteSlice;
use redraft_policy::Policy;
use redraft_store::{RepoPath, Stat};
use redraft_text::Document;

use super::{Error, Repo, Result, repo::setting};

pub(crate) const FILE_BYTES: &str = "limits.file_bytes";
pub(crate) const READ_BYTES: &str = "limits.read_bytes";
const POLICY_FILE: &str = "redraft.toml";
const POLICY_BYTES: u64 = 1 << 20;

pub(crate) struct LoadedPolicy {
    /// The defaults, if the file is damaged.
    pub policy: Policy,
    pub damage: Option<Error>,
    /// The folder that the patterns start from.
    pub folder: RepoPath,
    /// Where the text is, if `redraft.toml` is a link.
    pub source: Option<RepoPath>,
    pub is_contained: bool,
    found: Option<Stat>,
}

fn find(repo: &Repo) -> Option<(&Path, Stat)> {
    let mut dirs = [repo.root(), &repo.store().layout().top].into_iter();
    dirs.find_map(|dir| Some((dir, Stat::of(&dir.join(POLICY_FILE).metadata().ok()?))))
}

impl LoadedPolicy {
    pub fn load(repo: &Repo) -> Result<Self> {
        let (top, (dir, found)) = (&repo.store().layout().top, find(repo).unzip());
        let (file, values) = (dir.map(|dir| dir.join(POLICY_FILE)), ["strict", "none"]);
        let is_contained = match setting("REDRAFT_WORKSPACE_POLICY", values)? {
            Some(strict) => strict,
            None => setting("KEDI_WORKSPACE_POLICY", values)?.unwrap_or(true),
        };
        let read = file.as_deref().map(read_policy).transpose();
        Ok(Self {
            damage: read.as_ref().err().cloned(),
            policy: read.ok().flatten().unwrap_or_default(),
            folder: RepoPath::new(top, dir.unwrap_or(repo.root())),
            source: file.and_then(|file| dunce::canonicalize(file).ok()).map(|file| RepoPath::new(top, &file)),
            is_contained,
            found,
        })
    }

    pub fn is_current(&self, repo: &Repo) -> bool {
        find(repo).map(|(_, stat)| stat) == self.found
    }
}

fn read_policy(file: &Path) -> Result<Policy> {
    let read = || -> std::result::Result<Policy, Box<dyn std::error::Error + Send + Sync>> {
        let metadata = fs::metadata(file)?;
        if !metadata.is_file() || metadata.len() > POLICY_BYTES {
            return Err("it is not a file of at most 1 MiB".into());
        }
        Ok(Policy::parse(&Document::decode(&fs::read(file)?)?.body().to_str_lossy())?)
    };
    let hint = "A person must mend the file by hand; docs/configuration.md lists its settings.";
    read().map_err(|error| Error::invalid(format!("{} cannot be used: {error}", file.display()), hint).caused_by(error))
}
