//! Git's ignore rules and content filters, read from the work tree. gix's own set-up would load the index.

use std::io::Read;

use gix::filter::plumbing::{
    Pipeline,
    driver::apply::Delay,
    pipeline::{CrlfRoundTripCheck, convert::to_worktree},
};

use super::rules::{ACTION, Rules};
use crate::{Blob, Error, Git, Node, RepoPath, Result, error::Context};

/// Converts between files and blobs as `git add` and `git checkout` do.
pub struct Filters<'a> {
    git: &'a Git,
    rules: Rules<'a>,
    /// The rules once the step is made, if it writes an attributes file.
    later_rules: Option<Rules<'a>>,
    pipeline: Pipeline,
    /// Ignore files that are about to be written.
    coming: gix::ignore::Search,
}

impl Git {
    /// The rules as they are on disk now.
    pub fn filters(&self) -> Result<Filters<'_>> {
        let repo = &self.repo;
        // gix skips the filters of a repository that it does not trust, and would store what they are to hide.
        let is_untrusted = |section: gix::config::file::SectionRef<'_>| section.meta().trust != gix::sec::Trust::Full;
        if repo.git_dir_trust() != gix::sec::Trust::Full
            && repo.config_snapshot().sections_by_name("filter").into_iter().flatten().any(is_untrusted)
        {
            let message = "this repository belongs to another user, so its filters cannot be run";
            let hint = "If you trust it, list it under safe.directory in your global Git configuration.";
            return Err(Error::new(crate::ErrorKind::Invalid, message, hint));
        }
        let mut options = gix::filter::Pipeline::options(repo).doing(ACTION)?;
        // Git's check guards against losing bytes, which a supplement prevents here.
        options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        // Where a required filter has no clean command, Git stops, but gix would store the file as it is.
        for driver in options.drivers.iter_mut().filter(|driver| driver.required) {
            driver.clean.get_or_insert_with(|| "false".into());
        }
        let pipeline = Pipeline::new(repo.command_context().doing(ACTION)?, repo.object_hash(), options);
        Ok(Filters { git: self, rules: Rules::new(self)?, later_rules: None, pipeline, coming: Default::default() })
    }
}

impl Git {
    /// Whether the `.gitignore` files of HEAD cover the file at `path`, whatever those on disk say.
    pub fn ignores_at_head(&self, path: &RepoPath) -> Result<bool> {
        let (tree, top, mut search) =
            (self.tree_of(self.head()?.commit)?, &self.layout.top, gix::ignore::Search::default());
        for dir in path.parents().chain([RepoPath::default()]).collect::<Vec<_>>().into_iter().rev() {
            let file = dir.join(b".gitignore");
            if let rules @ Node::File(..) = self.read_entry(&self.entry(tree, &file)?.normalized())? {
                let added =
                    search.add_patterns_buffer(rules.bytes(), top.join(file.to_path()), Some(top), Default::default());
                added.doing(format_args!("read {file}"))?;
            }
        }
        Ok(covers(&search, path))
    }
}

fn covers(search: &gix::ignore::Search, path: &RepoPath) -> bool {
    let matches = |path: &RepoPath, is_dir| {
        let found = search.pattern_matching_relative_path(path.bytes(), Some(is_dir), Default::default());
        found.is_some_and(|found| !found.pattern.is_negative())
    };
    matches(path, false) || path.parents().any(|dir| matches(&dir, true))
}

fn failed(error: Error) -> Error {
    let hint =
        "Mend the filter or encoding that .gitattributes names, so that `git add` takes the file, then try again.";
    Error { hint: hint.into(), ..error }
}

impl Filters<'_> {
    /// Takes account, in [`Self::clean_new`], of a `.gitattributes` that the same step writes.
    pub fn expect_attributes_file(&mut self, path: &RepoPath, content: &[u8]) -> Result<()> {
        let rules = self.later_rules.take().map_or_else(|| Rules::new(self.git), Ok)?;
        self.later_rules.insert(rules).assume(path, content)
    }

    /// Takes account of a `.gitignore` that the same step writes.
    pub fn expect_ignore_file(&mut self, path: &RepoPath, content: &[u8]) -> Result<()> {
        let top = &self.git.layout.top;
        let added = self.coming.add_patterns_buffer(content, top.join(path.to_path()), Some(top), Default::default());
        added.doing(format_args!("read {path}"))
    }

    /// Whether Git's ignore rules cover the file at `path`.
    pub fn is_ignored(&mut self, path: &RepoPath) -> Result<bool> {
        Ok(self.rules.at(path)?.is_excluded() || covers(&self.coming, path))
    }

    fn attribute(&mut self, path: &RepoPath, name: &str) -> Result<Option<gix::attrs::State>> {
        let mut found = gix::attrs::search::Outcome::default();
        found.initialize_with_selection(&Default::default(), [name]);
        self.rules.at(path)?.matching_attributes(&mut found);
        Ok(found.iter_selected().next().map(|it| it.assignment.state.to_owned()))
    }

    /// The `working-tree-encoding` of the file at `path`, if it has one that is not UTF-8.
    pub fn other_encoding(&mut self, path: &RepoPath) -> Result<Option<String>> {
        let name =
            self.attribute(path, "working-tree-encoding")?.and_then(|it| Some(it.as_ref().as_bstr()?.to_string()));
        Ok(name.filter(|name| !name.replace('-', "").eq_ignore_ascii_case("utf8")))
    }

    /// Whether the file at `path` has the attribute `linguist-generated`.
    pub fn is_generated(&mut self, path: &RepoPath) -> Result<bool> {
        let state = self.attribute(path, "linguist-generated")?;
        Ok(state.is_some_and(|it| it.as_ref().as_bstr().map_or(it.as_ref().is_set(), |value| value == "true")))
    }

    pub(crate) fn is_ignored_dir(&mut self, path: &RepoPath) -> Result<bool> {
        Ok(self.rules.at_entry(path, gix::index::entry::Mode::DIR)?.is_excluded())
    }

    /// What `git add` would store for `node`. `tracked` is the entry that it would replace.
    pub fn clean(&mut self, path: &RepoPath, node: &Node, tracked: &Blob) -> Result<Node> {
        self.convert(path, node, tracked, false).map_err(failed)
    }

    /// Like [`Self::clean`], once the expected attributes files are written.
    pub fn clean_new(&mut self, path: &RepoPath, node: &Node, tracked: &Blob) -> Result<Node> {
        self.convert(path, node, tracked, true).map_err(failed)
    }

    fn convert(&mut self, path: &RepoPath, node: &Node, tracked: &Blob, is_new: bool) -> Result<Node> {
        let Node::File(mode, bytes) = node else { return Ok(node.clone()) };
        if matches!(tracked, Node::Link(_)) && self.git.flag("core.symlinks") == Some(false) {
            return Ok(Node::Link(bytes.clone()));
        }
        let action = format_args!("run Git's filters on {path}");
        let rules = self.later_rules.as_mut().filter(|_| is_new).unwrap_or(&mut self.rules).at(path)?;
        // `text=auto` leaves a file alone whose tracked version already has CRLF.
        let mut tracked_bytes = |buffer: &mut Vec<u8>| {
            Ok(tracked.content().and_then(|id| self.git.read_blob(*id).ok()).map(|bytes| *buffer = bytes))
        };
        let mut cleaned = self
            .pipeline
            .convert_to_git(
                bytes.as_slice(),
                &path.to_path(),
                &mut |_, out| _ = rules.matching_attributes(out),
                &mut tracked_bytes,
            )
            .doing(action)?;
        let mode = match tracked {
            _ if self.git.trusts_modes() => *mode,
            Node::File(mode, _) => *mode,
            _ => crate::FILE_MODE,
        };
        if !cleaned.is_changed() {
            return Ok(Node::File(mode, bytes.clone()));
        }
        let mut out = Vec::new();
        cleaned.read_to_end(&mut out).doing(action)?;
        Ok(Node::File(mode, out.into()))
    }

    /// What `git checkout` would write for the stored `node`.
    pub fn smudge(&mut self, path: &RepoPath, node: &Node) -> Result<Node> {
        let (mode, bytes) = match node {
            Node::File(mode, bytes) => (mode, bytes),
            Node::Link(target) if self.git.flag("core.symlinks") == Some(false) => {
                return Ok(Node::File(crate::FILE_MODE, target.clone()));
            }
            _ => return Ok(node.clone()),
        };
        let action = format_args!("run Git's filters on {path}");
        let rules = self.rules.at(path)?;
        let options = to_worktree::Options { can_delay: Delay::Forbid, ..Default::default() };
        let smudged = self.pipeline.convert_to_worktree(
            bytes,
            path.bytes(),
            &mut |_, out| _ = rules.matching_attributes(out),
            options,
        );
        let mut out = Vec::new();
        smudged.doing(action).and_then(|mut smudged| smudged.read_to_end(&mut out).doing(action)).map_err(failed)?;
        Ok(Node::File(*mode, out.into()))
    }
}
