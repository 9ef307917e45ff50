//! Finds the texts that the policy is read from. What a person last left in a `redraft.toml` is on record, so that it
//! holds after the session has changed or removed the file.

use std::{
    fs,
    io::ErrorKind::{NotADirectory, NotFound},
    path::{Path, PathBuf},
};

use redraft_store::{Layout, RepoPath, Store, Update, Version};
use redraft_text::Document;
use serde::{Deserialize, Serialize};

use crate::base::{Repo, Result};

const POLICY_FILE: &str = "redraft.toml";
const POLICY_BYTES: u64 = 1 << 20;

/// A file's bytes, or why they cannot be read.
type Text = std::result::Result<Vec<u8>, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// It is this work tree's file.
    Own,
    /// It is the file of the work tree that this one was made from.
    Inherited,
    /// It is what a person left there.
    Kept,
}

#[derive(PartialEq, Eq)]
pub(super) struct Source {
    pub folder: RepoPath,
    pub file: PathBuf,
    pub text: Text,
    pub standing: Standing,
    pub is_by_command: bool,
}

/// The record in `policies/`.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
struct Held {
    /// What a person last left in the file, if there was one.
    kept: Option<String>,
    /// The file as the session left it. Any other is a person's work.
    left: Option<Version>,
}

fn record_name(layout: &Layout, file: &RepoPath) -> String {
    format!("policies/{}", layout.name_for(file))
}

fn read(file: &Path) -> Option<Text> {
    if file.symlink_metadata().is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory)) {
        return None;
    }
    Some(match file.metadata() {
        Err(error) if error.kind() == NotFound => Err("it is a link to nothing".into()),
        Ok(found) if !found.is_file() || found.len() > POLICY_BYTES => Err("it is not a file of at most 1 MiB".into()),
        _ => fs::read(file).map_err(|error| error.to_string()),
    })
}

fn bytes_of(text: &Option<Text>) -> Option<&[u8]> {
    text.as_ref().map(|text| text.as_ref().map_or_else(String::as_bytes, Vec::as_slice))
}

fn as_kept(bytes: &[u8]) -> String {
    String::from_utf8_lossy(Document::decode(bytes).as_ref().map_or(bytes, Document::body)).into()
}

/// Whether a command that may change any file is under way.
fn has_open_command(store: &Store, layout: &Layout) -> Result<bool> {
    #[derive(Deserialize)]
    struct Observation {
        named: bool,
    }
    let names = store.list_state("observing")?.into_iter().map(|name| format!("observing/{name}"));
    for name in names.filter(|name| name.starts_with(&layout.observation_prefix()) && !name.contains('.')) {
        if store.read_json(&name)?.is_some_and(|it: Observation| !it.named) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Held {
    /// Whether the file that holds `now` is as the session has left it, or may be leaving it.
    fn stands(&self, store: &Store, layout: &Layout, now: Option<&[u8]>) -> Result<bool> {
        Ok(self.left == now.map(Version::of) || has_open_command(store, layout)?)
    }
}

fn folders(repo: &Repo) -> impl Iterator<Item = RepoPath> {
    let top = Some(RepoPath::default()).filter(|top| *top != repo.root_key);
    [repo.root_key.clone()].into_iter().chain(top)
}

/// The nearest file in one work tree, after the nearest that a person left if that is another.
fn in_tree(repo: &Repo, layout: &Layout, standing: Standing) -> Result<Vec<Source>> {
    let (store, mut found, mut kept, mut changed) = (repo.store(), None, None, None);
    for folder in folders(repo) {
        let key = folder.join(POLICY_FILE.as_bytes());
        let file = layout.top.join(key.to_path());
        let (now, mut held) = (read(&file), store.read_json::<Held>(&record_name(layout, &key))?);
        held.take_if(|held| held.kept == bytes_of(&now).map(as_kept));
        let held = held.map(|it| Ok::<_, crate::base::Error>(it.stands(store, layout, bytes_of(&now))?.then_some(it)));
        let held = held.transpose()?.flatten();
        let source = |text, standing, is_by_command| Source {
            folder: folder.clone(),
            file: file.clone(),
            text,
            standing,
            is_by_command,
        };
        let by_person = match &held {
            Some(held) => held.kept.clone().map(|text| source(Ok(text.into()), Standing::Kept, false)),
            None => now.clone().map(|text| source(text, standing, false)),
        };
        // Where there was no file, a person chose the defaults.
        changed = changed.or(held.is_some().then(|| source(Ok(Vec::new()), Standing::Kept, false)));
        (kept, found) = (kept.or(by_person), found.or(now.map(|text| source(text, standing, held.is_some()))));
    }
    let kept = kept.or(changed).filter(|kept| Some(kept) != found.as_ref());
    Ok(found.into_iter().chain(kept).collect())
}

pub(super) fn find(repo: &Repo) -> Result<Vec<Source>> {
    let layout = repo.store().layout();
    let mut sources = in_tree(repo, layout, Standing::Own)?;
    // A checkout lacks a policy that was never committed.
    let has_none = sources.iter().all(|it| it.is_by_command || it.text.as_ref().is_ok_and(Vec::is_empty));
    if let Some((origin, _)) = layout.origin()?.filter(|(_, is_isolated)| *is_isolated || has_none) {
        sources.extend(in_tree(repo, &origin, Standing::Inherited)?);
    }
    Ok(sources)
}

/// Records that the session, and not a person, changes the policy file `file` from `before` to `after`.
pub(crate) fn hold(
    repo: &Repo,
    update: &mut Update,
    file: &RepoPath,
    [before, after]: [Option<&[u8]>; 2],
) -> Result<()> {
    let (store, layout) = (repo.store(), repo.store().layout());
    let stored = store.read_json::<Held>(&record_name(layout, file))?;
    let kept = match &stored {
        Some(held) if held.stands(store, layout, before)? => held.kept.clone(),
        _ => before.map(as_kept),
    };
    let held = Held { kept, left: after.map(Version::of) };
    Ok(if stored.as_ref() == Some(&held) { Ok(()) } else { update.put_json(record_name(layout, file), &held) }?)
}

/// The same for this workspace's own files as they are now, at the start of a command or at its end. Gives their paths.
pub(crate) fn hold_as_found(repo: &Repo, update: &mut Update) -> Result<Vec<RepoPath>> {
    let files: Vec<_> = folders(repo).map(|folder| folder.join(POLICY_FILE.as_bytes())).collect();
    for file in &files {
        hold(repo, update, file, [bytes_of(&read(&repo.store().work_tree().path(file))); 2])?;
    }
    Ok(files)
}
