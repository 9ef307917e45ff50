//! Finds the attributes and ignore rules for a path, also in files that are not on disk.

use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;
use gix::{
    index::entry::{Flags, Mode, Stat},
    objs::Write as _,
    worktree::stack::{
        Platform,
        state::{attributes, ignore},
    },
};

use crate::{Git, Node, Oid, RepoPath, Result, error::Context};

pub(super) const ACTION: &str = "read Git's attributes and ignore rules";

pub(super) struct Rules<'a> {
    git: &'a Git,
    /// Built at the first look after `blobs` has changed.
    stack: Option<gix::worktree::Stack>,
    /// Rule files to read from a blob.
    blobs: BTreeMap<RepoPath, gix::ObjectId>,
    /// Holds blobs that must not join the next update.
    scratch: Option<gix::OdbHandle>,
    /// In a sparse checkout, HEAD's tree and the directories that have been looked up in it.
    sparse: Option<(Oid, HashSet<RepoPath>)>,
}

impl<'a> Rules<'a> {
    pub fn new(git: &'a Git) -> Result<Self> {
        let sparse = git.sparse_tree()?.map(|tree| (tree, HashSet::new()));
        Ok(Self { git, stack: None, blobs: BTreeMap::new(), scratch: None, sparse })
    }

    /// Takes `content` for the attributes file at `path`, whatever the disk holds.
    pub fn assume(&mut self, path: &RepoPath, content: &[u8]) -> Result<()> {
        let scratch = self.scratch.get_or_insert_with(|| self.git.repo.objects.clone());
        self.blobs.insert(path.clone(), scratch.write_buf(gix::objs::Kind::Blob, content).doing(ACTION)?);
        self.stack = None;
        Ok(())
    }

    pub fn at(&mut self, path: &RepoPath) -> Result<Platform<'_>> {
        self.at_entry(path, Mode::FILE)
    }

    pub fn at_entry(&mut self, path: &RepoPath, mode: Mode) -> Result<Platform<'_>> {
        self.find_hidden(path)?;
        let stack = self.stack.take().map_or_else(|| self.build(), Ok)?;
        let objects = self.scratch.as_ref().unwrap_or(&self.git.repo.objects);
        // Windows would take a tracked name such as `w:x` for a drive.
        let name = if cfg!(windows) { path.bytes().replace(":", "_").into() } else { path.bytes().to_owned() };
        let rules = self.stack.insert(stack).at_entry(name.as_bstr(), Some(mode), objects);
        rules.doing(format_args!("read Git's rules for {path}"))
    }

    /// Git obeys the rule files that a sparse checkout leaves out.
    fn find_hidden(&mut self, path: &RepoPath) -> Result<()> {
        let Some((tree, known)) = &mut self.sparse else { return Ok(()) };
        for dir in path.parents().chain([RepoPath::default()]).filter(|dir| known.insert(dir.clone())) {
            for file in [dir.join(b".gitattributes"), dir.join(b".gitignore")] {
                if let Node::File(_, id) = self.git.entry(*tree, &file)?
                    && !self.git.layout.top.join(file.to_path()).exists()
                {
                    self.blobs.entry(file).or_insert(id.0);
                    self.stack = None;
                }
            }
        }
        Ok(())
    }

    fn build(&self) -> Result<gix::worktree::Stack> {
        let mut index = gix::index::State::new(self.git.repo.object_hash());
        for (path, id) in &self.blobs {
            index.dangerously_push_entry(Stat::default(), *id, Flags::SKIP_WORKTREE, Mode::FILE, path.bytes());
        }
        let (attributes, ignore) =
            (attributes::Source::IdMappingThenWorktree, ignore::Source::WorktreeThenIdMappingIfNotSkipped);
        Ok(self.git.repo.attributes(&index, attributes, ignore, None).doing(ACTION)?.detach())
    }
}
