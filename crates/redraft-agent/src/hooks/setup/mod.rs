//! Installs Redraft's hooks in a harness, or takes them out.

mod json;

use std::{
    fmt::Display,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use redraft::{
    Code, Error, Result, Workspace,
    unstable::{conversations, observe},
};
use serde::Serialize;

use super::Harness;

const BOM: &str = "\u{feff}";
const PLUGIN: &str = include_str!("opencode.js");
const GIT_ONLY: &str = "--git-only";

/// Whom a set-up is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Everyone who works on the project.
    Project,
    /// This clone alone.
    Local,
    /// The user, in every Git repository.
    User,
}

impl Harness {
    /// Its file of hooks: from the project's root, or absolute.
    pub fn config_for(self, audience: Audience) -> PathBuf {
        match (self, audience) {
            (_, Audience::User) => self.user_folder().join(self.config_file()),
            (Self::ClaudeCode, Audience::Local) => ".claude/settings.local.json".into(),
            _ => format!("{}/{}", self.project_folder(), self.config_file()).into(),
        }
    }
}

/// A harness that has Redraft's hooks, or has called them.
#[derive(Serialize)]
pub struct Installed {
    /// Its name.
    pub harness: &'static str,
    /// The files that have the hooks. There are none if they come from a plugin.
    pub files: Vec<String>,
    /// When they last began a turn in this work tree, in seconds since 1970.
    pub fired: Option<i64>,
}

/// What is known of a harness's hooks in a workspace.
pub fn installed(harness: Harness, workspace: &Workspace) -> Option<Installed> {
    let mut files = Vec::from([Audience::Project, Audience::Local, Audience::User].map(|it| harness.config_for(it)));
    files.dedup();
    files.retain(|file| {
        fs::read_to_string(workspace.root().join(file))
            .is_ok_and(|it| it.contains(&format!("redraft hook {}", harness.name())))
    });
    let (files, fired): (Vec<_>, _) = (
        files.iter().map(|it| it.display().to_string()).collect(),
        conversations::last_seen(workspace, harness.name()),
    );
    (!files.is_empty() || fired.is_some()).then_some(Installed { harness: harness.name(), files, fired })
}

/// A config file as it is, and as it is to be.
pub struct Plan {
    path: PathBuf,
    before: Option<String>,
    /// Its new text, unless it is not to exist.
    pub after: Option<String>,
    /// Git's list of what this clone ignores, the file's line in it, and whether it is to have that.
    exclusion: Option<(PathBuf, String, bool)>,
}

/// The plugin's new text, like [`json::edit`].
fn edit_plugin(text: &str, wanted: Option<Audience>) -> std::result::Result<Option<String>, String> {
    if !text.is_empty() && text.lines().next() != PLUGIN.lines().next() {
        return Err("it is not Redraft's plugin".into());
    }
    let new = match wanted {
        Some(Audience::User) => PLUGIN.replace("FLAGS = []", &format!("FLAGS = [\"{GIT_ONLY}\"]")),
        Some(_) => PLUGIN.into(),
        None => String::new(),
    };
    Ok(Some(new).filter(|new| new != text))
}

impl Plan {
    /// Reads the harness's file, and writes nothing.
    pub fn new(harness: Harness, workspace: &Workspace, audience: Audience, remove: bool) -> Result<Self> {
        let (file, wanted) = (harness.config_for(audience), Some(audience).filter(|_| !remove));
        let (path, name) = (workspace.root().join(&file), file.to_string_lossy());
        let is_hidden = wanted == Some(Audience::Local) && observe::is_in_git(workspace);
        if is_hidden && observe::is_committed(workspace, &name)? {
            let message = format!("{name} is committed, and {} has no other file for one clone", harness.title());
            return Err(Error::new(Code::InvalidInput, message, "Set it up for the project, or for the user."));
        }
        let unusable = |cause: &dyn Display| {
            let message = format!("{} cannot be used: {cause}", path.display());
            Error::new(Code::InvalidInput, message, "Mend the file by hand, then run this again. Nothing was changed.")
        };
        let before = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => None,
            other => Some(other.map_err(|error| unusable(&error))?),
        };
        let text = before.as_deref().unwrap_or_default();
        let (bom, text) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
        let edited =
            if harness == Harness::Opencode { edit_plugin(text, wanted) } else { json::edit(harness, text, wanted) };
        let after = match edited.map_err(|cause| unusable(&cause))? {
            None => before.clone(),
            Some(text) if ["", "{}"].contains(&&*text.split_whitespace().collect::<String>()) && !path.is_symlink() => {
                None
            }
            Some(text) => Some(format!("{bom}{text}")),
        };
        Ok(Self {
            exclusion: (audience != Audience::User
                && observe::is_in_git(workspace)
                && (!remove || after.is_none() || audience == Audience::Local && harness != Harness::ClaudeCode))
                .then(|| (observe::exclude_file(workspace), format!("**/{name}"), is_hidden)),
            path,
            before,
            after,
        })
    }

    /// Whether the file is to change.
    pub fn changes(&self) -> bool {
        self.before != self.after
    }

    /// Replaces the file in one step.
    pub fn apply(&self) -> Result<()> {
        let result =
            self.exclusion.iter().try_for_each(|(file, line, is_due)| set_line(file, line, *is_due)).and_then(|()| {
                match &self.after {
                    _ if !self.changes() => Ok(()),
                    Some(text) => replace(&self.path, text.as_bytes()),
                    None => fs::remove_file(&self.path).map(|()| {
                        let folders = self
                            .path
                            .ancestors()
                            .skip(1)
                            .take(if self.path.extension() == Some("js".as_ref()) { 2 } else { 1 });
                        folders.take_while(|folder| fs::remove_dir(folder).is_ok()).for_each(drop);
                    }),
                }
            });
        result.map_err(|error| {
            let message = format!("{} cannot be written: {error}", self.path.display());
            Error::new(Code::Io, message, "The file is as it was. Check its folder's permissions and free space.")
        })
    }
}

fn set_line(file: &Path, line: &str, is_due: bool) -> io::Result<()> {
    let old = if file.exists() { fs::read(file)? } else { Vec::new() };
    let (ours, mut lines): (Vec<_>, Vec<_>) =
        old.split_inclusive(|byte| *byte == b'\n').partition(|it| it.trim_ascii() == line.as_bytes());
    if ours.is_empty() != is_due {
        return Ok(());
    }
    let added = format!("{}{line}\n", if old.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" });
    lines.extend(is_due.then_some(added.as_bytes()));
    replace(file, &lines.concat())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link to a shared file stays a link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
