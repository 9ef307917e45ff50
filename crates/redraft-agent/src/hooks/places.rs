//! The places outside a project where a harness may write: its own notes, and the folders that the user has given it.

use std::{
    env, fs,
    path::{Component, Path, PathBuf},
};

use serde_json::Value;

use super::{
    Harness,
    process::{Process, ancestors},
};

/// The path as the system would reach it. It need not exist.
pub(super) fn reached(path: &Path) -> PathBuf {
    let resolve = |known: &Path| {
        Some(fs::canonicalize(known).ok()?.components().chain(path.strip_prefix(known).ok()?.components()).collect())
    };
    path.ancestors().find_map(resolve).unwrap_or(path.into())
}

pub(super) fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

pub(super) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(Into::into)
}

impl Harness {
    fn is_own_note(self, path: &Path) -> bool {
        let below = |folder: PathBuf| {
            path.strip_prefix(reached(&folder))
                .ok()
                .map(|rest| rest.iter().filter_map(|it| it.to_str()).collect::<Vec<_>>())
        };
        match (self, below(self.user_folder()).as_deref()) {
            (Self::ClaudeCode, Some(["plans", name] | ["projects", _, "memory", name])) => name.ends_with(".md"),
            (Self::ClaudeCode, _) => {
                let folders = variable("CLAUDE_CODE_TMPDIR").into_iter().chain([env::temp_dir(), "/tmp".into()]);
                folders.filter_map(below).any(
                    |parts| matches!(parts[..], [first, _, ..] if first == "claude" || first.starts_with("claude-")),
                )
            }
            (Self::Gemini, Some(["tmp", _, ..] | ["GEMINI.md"])) => true,
            (Self::Opencode, _) => {
                below(variable("XDG_DATA_HOME").unwrap_or(home().join(".local/share")).join("opencode/plans")).is_some()
            }
            _ => false,
        }
    }

    fn added_folders(self, project: &Path) -> Vec<String> {
        let (flag, files, pointer): (_, &[_], _) = match self {
            Self::ClaudeCode => {
                ("--add-dir", &["settings.json", "settings.local.json"], "/permissions/additionalDirectories")
            }
            Self::Codex => ("--add-dir", &["config.toml"], "/sandbox_workspace_write/writable_roots"),
            Self::Gemini => ("--include-directories", &["settings.json"], "/context/includeDirectories"),
            Self::Opencode => return Vec::new(),
        };
        let read = |file: PathBuf| -> Option<Value> {
            let text = fs::read_to_string(&file).ok()?;
            let text = text.trim_start_matches('\u{feff}');
            if self == Self::Codex {
                toml::from_str(text).ok()
            } else {
                jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
            }
        };
        let places = [self.user_folder(), project.join(self.project_folder())];
        let settings = places.iter().flat_map(|place| files.iter().filter_map(|file| read(place.join(file))));
        let mut folders: Vec<String> = settings
            .filter_map(|it| serde_json::from_value::<Vec<_>>(it.pointer(pointer)?.clone()).ok())
            .flatten()
            .collect();
        for Process { arguments, .. } in ancestors() {
            for (at, argument) in arguments.iter().enumerate() {
                let listed = arguments[at + 1..]
                    .iter()
                    .take_while(|it| argument == flag && !it.starts_with('-'))
                    .map(String::as_str);
                let values =
                    argument.strip_prefix(flag).and_then(|rest| rest.strip_prefix('=')).into_iter().chain(listed);
                folders.extend(values.flat_map(|value| value.split(',')).filter(|it| !it.is_empty()).map(Into::into));
            }
        }
        folders
    }

    /// Whether a path outside the `project` is one that the harness has a right to.
    pub(super) fn may_write(self, path: &Path, project: &Path) -> bool {
        let path = reached(path);
        let holds = |folder: &String| {
            path.starts_with(reached(&folder.strip_prefix("~/").map_or(project.join(folder), |rest| home().join(rest))))
        };
        !path.components().any(|part| part == Component::ParentDir)
            && !path.is_symlink()
            && !path.starts_with(project)
            && (self.is_own_note(&path) || self.added_folders(project).iter().any(holds))
    }
}
