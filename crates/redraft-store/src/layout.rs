//! Finds the work tree and the repository that a directory belongs to.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    Error, ErrorKind, RepoPath, Result, Version,
    error::{Context, optional},
};

/// The Git directory that Redraft makes for a folder that has none.
pub(crate) const OWN_GIT_DIR: &str = ".redraft";

/// One of a repository's work trees: `None` for the main one, else its name under `worktrees/`.
/// Unlike a path, it stays true when the repository is moved.
pub type TreeId = Option<String>;

/// Where a work tree and its repository are. All paths are absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    /// The top of the work tree.
    pub top: PathBuf,
    /// This work tree's Git directory.
    pub git_dir: PathBuf,
    /// The Git directory that all work trees share.
    pub common_dir: PathBuf,
}

impl Layout {
    /// The work tree that holds `dir`. If there is none, `dir` becomes one at the first edit.
    pub fn discover(dir: &Path) -> Result<Self> {
        for top in dir.ancestors() {
            if let Some(layout) = Self::at(top)? {
                return Ok(layout);
            }
            if top.join("HEAD").is_file() && top.join("objects").is_dir() && top.join("refs").is_dir() {
                let message = format!("{} is a Git directory, not a work tree", top.display());
                return Err(Error::new(ErrorKind::Invalid, message, "Run Redraft in a checkout."));
            }
        }
        Self::new(dir, dir.join(OWN_GIT_DIR))
    }

    fn at(top: &Path) -> Result<Option<Self>> {
        let dot_git = top.join(".git");
        let found = optional(fs::metadata(&dot_git)).doing(format_args!("look at {}", dot_git.display()))?;
        // Sandboxes and image builds leave empty `.git` folders behind, which Git passes over.
        let is_empty = || fs::read_dir(&dot_git).is_ok_and(|mut entries| entries.next().is_none());
        let git_dir = match found.filter(|_| !is_empty()) {
            Some(found) if found.is_dir() => dot_git,
            Some(_) => gix::discover::path::from_gitdir_file(&dot_git).or_corrupt(dot_git.display())?,
            None if top.join(OWN_GIT_DIR).is_dir() => top.join(OWN_GIT_DIR),
            None => return Ok(None),
        };
        Self::new(top, dunce::canonicalize(&git_dir).or_corrupt(git_dir.display())?).map(Some)
    }

    fn new(top: &Path, git_dir: PathBuf) -> Result<Self> {
        let common_dir = follow_pointer(&git_dir, "commondir")?.unwrap_or_else(|| git_dir.clone());
        Ok(Self { top: top.into(), git_dir, common_dir })
    }

    /// Whether the repository is Redraft's own, made or yet to be made for a plain folder.
    pub fn is_plain_folder(&self) -> bool {
        self.git_dir == self.top.join(OWN_GIT_DIR)
    }

    /// Which of the repository's work trees this is.
    pub fn tree_id(&self) -> TreeId {
        self.git_dir.file_name().filter(|_| self.git_dir != self.common_dir).map(|name| name.to_string_lossy().into())
    }

    /// A name for a file that is kept about `path` in this work tree. It stays the same if the repository is moved.
    pub fn name_for(&self, path: &RepoPath) -> String {
        Version::name_for(&[self.tree_id().unwrap_or_default().as_bytes(), b"\0", path.bytes()].concat())
    }

    /// How the paths of this work tree's observations start.
    pub fn observation_prefix(&self) -> String {
        format!("observing/{}-", &Version::name_for(self.tree_id().unwrap_or_default().as_bytes())[..8])
    }

    /// The directory of the private store, the journal and the lock.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("redraft")
    }

    /// Another work tree of the same repository, if it still exists.
    pub fn sibling(&self, id: &TreeId) -> Result<Option<Self>> {
        if *id == self.tree_id() {
            return Ok(Some(self.clone()));
        }
        let (git_dir, dot_git) = match id {
            Some(name) => {
                let git_dir = self.common_dir.join("worktrees").join(name);
                let dot_git = follow_pointer(&git_dir, "gitdir")?;
                (git_dir, dot_git)
            }
            None => (self.common_dir.clone(), Some(self.common_dir.clone())),
        };
        let found = dot_git.as_deref().and_then(Path::parent).map(Self::at).transpose()?;
        Ok(found.flatten().filter(|layout| layout.git_dir == git_dir))
    }

    /// All work trees of the repository, this one first.
    pub fn all_trees(&self) -> Result<Vec<Self>> {
        let linked = list_names(&self.common_dir.join("worktrees"))?.into_iter().map(Some);
        let others = linked.chain([None]).filter(|id| *id != self.tree_id());
        std::iter::once(self.tree_id()).chain(others).filter_map(|id| self.sibling(&id).transpose()).collect()
    }
}

/// The path that Git wrote into the file `name` of `dir`, if both are there.
fn follow_pointer(dir: &Path, name: &str) -> Result<Option<PathBuf>> {
    let path = gix::discover::path::from_plain_file(&dir.join(name)).transpose();
    let resolved = path.and_then(|path| path.map_or(Ok(None), |path| optional(dunce::canonicalize(dir.join(path)))));
    resolved.doing(format_args!("follow {}", dir.join(name).display()))
}

/// The sorted names in one of Git's or Redraft's directories; none if it is missing.
pub(crate) fn list_names(dir: &Path) -> Result<Vec<String>> {
    let list = || -> std::io::Result<Vec<String>> {
        let entries = optional(fs::read_dir(dir))?.into_iter().flatten();
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    };
    let mut names = list().doing(format_args!("list {}", dir.display()))?;
    names.sort();
    Ok(names)
}
