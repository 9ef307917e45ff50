//! The policy that is in force for one call. Where several files have a say, a request must pass them all.

mod given;
mod sources;

use std::{path::Path, sync::Arc};

pub(crate) use given::GivenPolicy;
use redraft_policy::{Limits, Policy, Violation};
use redraft_store::{RepoPath, Version};
use redraft_text::Document;
use sources::{Source, Standing};
pub(crate) use sources::{hold, hold_as_found};

use super::{Error, Repo, Result, repo::setting};

pub(crate) const FILE_BYTES: &str = "limits.file_bytes";
pub(crate) const READ_BYTES: &str = "limits.read_bytes";

/// One file's rules, or the program's.
pub(crate) struct Layer {
    pub policy: Arc<Policy>,
    /// The folder that the patterns start from.
    folder: RepoPath,
    /// Where the rules come from, if a person would not look there.
    note: Option<String>,
}

pub(crate) struct LoadedPolicy {
    /// At least one. A damaged file has none.
    pub layers: Vec<Layer>,
    pub limits: Limits,
    pub damage: Option<Error>,
    /// Where the texts are, since `redraft.toml` may be a link.
    pub files: Vec<RepoPath>,
    pub is_contained: bool,
    /// Stands for all of its rules, the built-in ones too.
    pub digest: Version,
    sources: Vec<Source>,
}

impl Layer {
    pub fn relative<'a>(&self, path: &'a RepoPath) -> &'a [u8] {
        path.below(&self.folder).unwrap_or(path.bytes())
    }

    pub fn explain(&self, mut violation: Violation) -> Violation {
        violation.reason.extend(self.note.iter().map(|note| format!(", {note}")));
        violation
    }

    fn of(source: &Source, is_addition: bool) -> Result<Self> {
        let note = match source.standing {
            Standing::Own => None,
            Standing::Inherited => Some(format!("under {}", source.file.display())),
            Standing::Kept => Some(format!(
                "under the rules from before a command changed {}, which hold until a person edits that file or makes an empty one",
                source.file.display()
            )),
        };
        let hint = "A person must mend the file by hand; docs/configuration.md lists its settings.";
        let refuse = |cause| Error::invalid(format!("{} cannot be used: {cause}", source.file.display()), hint);
        let policy = source.text.clone().and_then(|text| parse(&text, &source.file, is_addition)).map_err(refuse)?;
        Ok(Self { policy: policy.into(), folder: source.folder.clone(), note })
    }
}

fn parse(bytes: &[u8], file: &Path, is_addition: bool) -> std::result::Result<Policy, String> {
    let text = Document::decode(bytes).map_err(|_| "its encoding is not UTF-8, nor UTF-16 with a byte-order mark")?;
    let parse = if is_addition { Policy::parse_addition } else { Policy::parse };
    parse(text.body(), &file.parent().unwrap_or(file).to_string_lossy())
}

impl LoadedPolicy {
    pub fn load(repo: &Repo) -> Result<Self> {
        let (given, values) = (repo.settings.policy.clone().transpose()?, ["strict", "none"]);
        let chosen = given.as_ref().and_then(|given| given.is_contained);
        let is_contained =
            match chosen.map_or_else(|| setting("REDRAFT_WORKSPACE_POLICY", values), |it| Ok(Some(it)))? {
                Some(strict) => strict,
                None => setting("KEDI_WORKSPACE_POLICY", values)?.unwrap_or(true),
            };
        let (sources, mut layers, mut damage) = (sources::find(repo)?, Vec::new(), None);
        layers.extend(given.iter().map(|given| Layer {
            policy: given.rules.clone(),
            folder: repo.root_key.clone(),
            note: Some("under the program's policy".into()),
        }));
        for source in &sources {
            match Layer::of(source, given.is_some()) {
                Ok(layer) => layers.push(layer),
                // A command's damage must not keep its own step from being undone.
                Err(_) if source.is_by_command => {}
                Err(error) => _ = damage.get_or_insert(error),
            }
        }
        if layers.is_empty() {
            layers.push(Layer { policy: Arc::default(), folder: repo.root_key.clone(), note: None });
        }
        let limits = layers.iter().map(|layer| layer.policy.limits).reduce(Limits::min).unwrap_or_default();
        let files = sources.iter().filter_map(|source| dunce::canonicalize(&source.file).ok());
        let files = files.map(|file| RepoPath::new(&repo.store().layout().top, &file)).collect();
        let texts: Vec<_> = sources.iter().map(|it| (&it.folder, it.text.as_deref().map(Version::of))).collect();
        let all = (env!("CARGO_PKG_VERSION"), given.map(|given| given.digest), texts);
        let digest = Version::of(format!("{all:?}").as_bytes());
        Ok(Self { layers, limits, damage, files, is_contained, digest, sources })
    }

    pub fn is_current(&self, repo: &Repo) -> bool {
        sources::find(repo).is_ok_and(|sources| sources == self.sources)
    }

    /// The first refusal that `check` gives for some layer. One that no approval lifts comes first.
    pub fn check(
        &self,
        path: &RepoPath,
        check: impl Fn(&Policy, &[u8]) -> std::result::Result<(), Violation>,
    ) -> std::result::Result<(), Violation> {
        let refusal = |layer: &Layer| check(&layer.policy, layer.relative(path)).err().map(|it| layer.explain(it));
        self.layers.iter().filter_map(refusal).min_by_key(|refusal| refusal.rule.asks()).map_or(Ok(()), Err)
    }

    /// The highest value that `ask` gives for some layer.
    pub fn strictest<T: Ord + Default>(&self, path: &RepoPath, ask: impl Fn(&Policy, &[u8]) -> T) -> T {
        self.layers.iter().map(|layer| ask(&layer.policy, layer.relative(path))).max().unwrap_or_default()
    }
}
