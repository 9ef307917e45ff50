//! Turns the path that a request names into the one that the system would reach, and judges both.

use std::path::{Component, Path, PathBuf};

use redraft_policy::Access;
use redraft_store::{Kind, Privacy, RepoPath, printable};

use super::Draft;
use crate::base::{Error, Result, approval::Exposure, policy::FILE_BYTES};

const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// Whether a link at the end of a path stands for its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    Keep,
}

impl Draft {
    /// The path in its true spelling with its links resolved, and the links that it ended in on the way.
    pub fn locate(&self, path: &Path, links: Links) -> Result<(RepoPath, Vec<RepoPath>)> {
        let bytes = path.as_os_str().as_encoded_bytes();
        if bytes.is_empty() || bytes.len() > MAX_PATH_BYTES || bytes.contains(&0) {
            let message = format!("a path must have 1 to {MAX_PATH_BYTES} bytes, and no NUL");
            return Err(Error::invalid(message, "Give a path relative to the workspace's root."));
        }
        let repo = self.gate.repo();
        let key = |path: &Path| RepoPath::new(&repo.store().layout().top, path);
        let parts =
            |path: &Path| path.components().rev().map(|part| PathBuf::from(part.as_os_str())).collect::<Vec<_>>();
        // A model means the home directory, as a shell would.
        let in_home = path.strip_prefix("~").ok().filter(|_| self.call.tracks_views && !repo.root().join("~").exists());
        let in_home = in_home.map(|rest| std::env::home_dir().unwrap_or("/".into()).join(rest));
        let (mut reached, mut todo) =
            (repo.root().to_owned(), parts(dunce::simplified(in_home.as_deref().unwrap_or(path))));
        let (mut aliases, mut followed) = (Vec::new(), 0);
        while let Some(part) = todo.pop() {
            match part.components().next() {
                Some(Component::CurDir) => {}
                Some(Component::ParentDir) => _ = reached.pop(),
                Some(Component::Normal(name)) => {
                    reached =
                        self.files.tree().path(&self.files.spell_in(&key(&reached), name)?).components().collect();
                    if todo.is_empty() && links == Links::Keep {
                        continue;
                    }
                    let Kind::Link(target) = self.files.kind(&key(&reached))? else { continue };
                    followed += 1;
                    if followed > MAX_LINKS {
                        let message = format!("{} leads through a loop of links", printable(bytes));
                        return Err(Error::invalid(message, "Delete one of the links."));
                    }
                    aliases.extend(todo.is_empty().then(|| key(&reached)));
                    reached.pop();
                    todo.extend(parts(dunce::simplified(&target)));
                }
                _ => reached.push(part),
            }
        }
        Ok((key(&reached), aliases))
    }

    /// The path that `access` would touch, if the policy allows that under each of its names.
    pub fn resolve(&mut self, path: &Path, links: Links, access: Access) -> Result<RepoPath> {
        let (key, aliases) = self.locate(path, links)?;
        self.gate.check(&key, access)?;
        if matches!(access, Access::Read | Access::Write) && self.gate.is_template(&key) {
            let node = self.files.peek(&key, (FILE_BYTES, self.gate.limits().file_bytes))?;
            self.gate.check_credential(&key, Exposure::Shown, self.gate.any_credential(&key, node.bytes()))?;
        }
        for alias in aliases.iter().filter(|alias| self.gate.is_inside(alias)) {
            self.gate.check_name(alias, access)?;
            // One question is enough about a secret, under however many names.
            if !self.gate.is_secret(&key)? {
                self.gate.check_sensitive(alias, access)?;
            }
            if access != Access::Read && self.gate.is_secret(alias)? {
                self.files.keep_private(&key, Privacy::Secret)?;
            }
        }
        Ok(key)
    }
}
