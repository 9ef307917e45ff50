//! Chooses who merges a lazy edit, and has every model's answer verified.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use redraft_policy::{Rule, Violation, passwords};
use redraft_store::{Bytes, Merge, Node, RepoPath};
use redraft_text::{Document, lazy, lineage};

use super::{LazyEdit, Merger, readings};
use crate::{
    base::{
        Call, Code, Error, Result,
        policy::FILE_BYTES,
        provider::{MergeProvider, MergeRequest},
        repo::ShownPath,
    },
    history::session_to_write,
    ops::copies,
    plan::{Cleared, Draft, PlannedChange, PrivacyJudge, text_of},
};

const LOCAL: &str = "local";
const INSTRUCTION_CHARS_KEPT: usize = 2000;

/// A merge that is done, and can be carried over a later save without asking anyone again.
pub(crate) struct Merged {
    path: PathBuf,
    original: Bytes,
    content: Vec<u8>,
    merge: Merge,
    instructions: Option<String>,
    warnings: Vec<String>,
}

impl Merged {
    pub fn apply(&self, draft: &mut Draft) -> Result<()> {
        let (key, now) = draft.file_to_write(&self.path)?;
        let Some(content) = now.content().and_then(|now| lineage::merge(&self.original, now, &self.content)) else {
            return draft.check_version(&key, &now, self.original.version());
        };
        draft.set_content(&key, content.into())?;
        draft.step.merges.push(self.merge.clone());
        draft.warnings.extend_from_slice(&self.warnings);
        let all = [draft.step.instructions.take(), self.instructions.clone()];
        draft.step.instructions = all.into_iter().flatten().reduce(|all, next| format!("{all}\n{next}"));
        Ok(())
    }
}

/// One file's merge in progress.
struct Attempts<'a> {
    edit: &'a LazyEdit,
    name: String,
    body: &'a [u8],
    /// Who has failed so far, and why.
    failures: Vec<(String, Error)>,
    /// What the file would hold under each reading that the local merger could not choose among.
    readings: Vec<Vec<u8>>,
}

type Success = (String, lazy::Merged);

/// A provider's `Stale` or `Busy` must not pass for the file's or the lock's.
fn as_providers(error: Error) -> Error {
    if matches!(error.code(), Code::InvalidInput | Code::TooLarge) {
        error
    } else {
        error.with_code(Code::ProviderFailed)
    }
}

impl Attempts<'_> {
    fn note(&mut self, merger: &str, result: Result<lazy::Merged>) -> Option<Success> {
        result.map(|merged| (merger.into(), merged)).map_err(|error| self.failures.push((merger.into(), error))).ok()
    }

    fn local(&mut self) -> Option<Success> {
        let merged = lazy::merge(&self.name, self.body, &self.edit.code)
            .inspect_err(|it| self.readings.clone_from(&it.readings));
        self.note(LOCAL, merged.map_err(|refusal| Error::new(Code::AmbiguousEdit, refusal.message, refusal.hint)))
    }

    fn provider(&mut self, provider: &dyn MergeProvider, file: &Cleared) -> Option<Success> {
        let (LazyEdit { code, instructions, model, .. }, original) =
            (self.edit, &lazy::prompt_text(&text_of(file.node().bytes())));
        let request = MergeRequest { path: &self.name, original, edit: code, instructions, model: model.as_deref() };
        let merged = tracing::debug_span!("provider")
            .in_scope(|| provider.merge(&request))
            .map_err(as_providers)
            .and_then(|reply| {
                let verified = lazy::verify(&self.name, self.body, code, &reply);
                verified.map_err(|refusal| Error::new(Code::VerificationFailed, refusal.message, refusal.hint))
            });
        self.note(provider.name(), merged)
    }

    /// All failures as one error, with the code of the one that says most.
    fn into_error(self, path: &ShownPath) -> Error {
        let rank = [Code::VerificationFailed, Code::ProviderFailed, Code::AmbiguousEdit];
        let errors = || self.failures.iter().map(|(_, error)| error);
        let Some(chief) = rank.iter().find_map(|code| errors().find(|error| error.code() == *code)).or(errors().next())
        else {
            let hint = "Set MORPH_API_KEY or OPENROUTER_API_KEY, or allow the local merger.";
            return Error::new(Code::ProviderFailed, "no merge provider has a key; nothing was changed", hint);
        };
        let causes: Vec<_> = self.failures.iter().map(|(merger, error)| format!("{merger}: {error}")).collect();
        let error = chief.clone().saying(format!("{path} was not changed. {}", causes.join("; ")));
        match errors().find(|other| other.code() == Code::AmbiguousEdit && other.hint() != chief.hint()) {
            Some(local) => error.advising(|advice| format!("{advice} {}", local.hint())),
            None => error,
        }
    }
}

/// How a merge was made, and its warnings.
type Report = (Merge, Vec<String>);

impl LazyEdit {
    pub(crate) fn merge(&self, draft: &mut Draft, path: &Path) -> Result<Merged> {
        let (key, original) = draft.file_to_edit(path)?;
        let inputs =
            [key.bytes(), &original[..], self.code.as_bytes(), self.reading.as_deref().unwrap_or_default().as_bytes()];
        let (content, (merge, warnings)) =
            draft.call.clone().once(&inputs, || self.merge_anew(draft, &key, &original))?;
        let instructions = self.instructions_to_keep(draft, &key)?;
        Ok(Merged { path: path.into(), original, content, merge, instructions, warnings })
    }

    fn merge_anew(&self, draft: &mut Draft, key: &RepoPath, original: &[u8]) -> Result<(Vec<u8>, Report)> {
        let shown = draft.show(key);
        let document = Document::decode(original).map_err(|error| Error::text(&shown, error))?;
        let size = Violation::limit(FILE_BYTES, draft.gate.limits().file_bytes, self.code.len() as u64);
        size.map_err(|refusal| Error::refused("the edit", refusal))?;

        let name = draft.call.repo.name_of(key);
        let mut attempts =
            Attempts { edit: self, name, body: document.body(), failures: Vec::new(), readings: Vec::new() };
        let mut success = match &self.reading {
            Some(id) => {
                let taken = readings::take(&attempts.name, attempts.body, &self.code, id);
                Some((LOCAL.into(), taken.map_err(|it| it.in_context(&shown.to_string()).at(&shown))?))
            }
            None => matches!(self.merger, Merger::Local | Merger::LocalFirst).then(|| attempts.local()).flatten(),
        };
        if success.is_none() && self.merger != Merger::Local {
            let providers = self.providers(&draft.call, &mut attempts.failures);
            let cleared = if providers.is_empty() { None } else { self.clear(draft, key)? };
            if let Some(file) = &cleared {
                success = providers.iter().find_map(|provider| attempts.provider(&**provider, file));
            } else if !providers.is_empty() {
                let violation = Violation::new(Rule::Protected, "or its edit is private, and is not sent out");
                let error = Error::refused_at(&shown, violation)
                    .advising(|_| "Allow the local merger, or replace exact text instead.".into());
                attempts.failures.push(("providers".into(), error));
            }
        }
        if success.is_none() && self.merger == Merger::Auto {
            success = attempts.local();
        }
        let Some((merger, merged)) = success else {
            let readings = readings::offer(draft, key, original, std::mem::take(&mut attempts.readings))?;
            return Err(attempts.into_error(&shown).offering(readings));
        };
        document.accept_lines(&merged.content).map_err(|error| Error::text(&shown, error))?;
        let failed = attempts.failures.iter().filter(|(merger, _)| merger != LOCAL);
        let warnings = failed.map(|(merger, error)| format!("{merger} did not merge the edit: {error}")).collect();
        Ok((document.encode(merged.content), (Merge { merger, repairs: merged.repairs }, warnings)))
    }

    /// Instructions are shown to anyone who reviews the session, so those that may quote a secret are dropped.
    fn instructions_to_keep(&self, draft: &Draft, key: &RepoPath) -> Result<Option<String>> {
        let has_credential = passwords::is_given_in(self.instructions.as_bytes());
        let is_kept = !self.instructions.is_empty() && !has_credential && !draft.gate.is_secret(key)?;
        Ok(is_kept.then(|| self.instructions.chars().take(INSTRUCTION_CHARS_KEPT).collect()))
    }

    /// The file, if it and this edit may be sent out.
    fn clear(&self, draft: &mut Draft, key: &RepoPath) -> Result<Option<Cleared>> {
        let call = draft.call.clone();
        let store = call.store();
        let sent = Node::File(0, format!("{}\n{}", self.code, self.instructions).into_bytes().into());
        let mut change = PlannedChange { before: draft.files.get(key)?, after: sent, ..draft.files.change(key)? };
        copies::follow_reads(&call, &draft.gate, std::slice::from_mut(&mut change))?;
        if !store.has_repository() {
            let has_rules = |dir: RepoPath| store.work_tree().path(&dir).join(".gitignore").exists();
            if !key.parents().chain([RepoPath::default()]).any(has_rules) {
                return Ok(PrivacyJudge::judge(&draft.gate, None, &change)?.for_provider());
            }
            if call.dry_run {
                return Ok(None);
            }
            // Ignore rules are read through a repository.
            call.lock()?;
        }
        let git = store.git()?;
        let mut judge = PrivacyJudge::for_leaving(&draft.gate, &git, &session_to_write(&call, &git)?)?;
        Ok(judge.change(&change)?.for_provider())
    }

    fn providers(&self, call: &Call, failures: &mut Vec<(String, Error)>) -> Vec<Arc<dyn MergeProvider>> {
        let given = call.repo.settings.providers.clone();
        given.unwrap_or_else(|| super::services::from_env(self.model.as_deref(), failures))
    }
}
