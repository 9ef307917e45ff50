use serde::Deserialize;

use crate::{content::ContentRule, globs::Globs};

const MIB: u64 = 1 << 20;

/// The rules in force. The default is what applies without a `redraft.toml`.
///
/// The file comes with a clone, so nothing in it can name a URL, run a command or lift containment.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Which changes need approval.
    pub approval: Approval,
    pub(crate) paths: Paths,
    pub(crate) content: Vec<ContentRule>,
    /// Sizes past which a request is refused.
    pub limits: Limits,
    /// How long history is kept.
    pub gc: Retention,
    /// Whether landed lines are noted. They are, unless this says no.
    pub notes: Option<bool>,
    /// Whether it has only its own rules, since another policy has the built-in ones.
    #[serde(skip)]
    pub(crate) is_addition: bool,
}

/// How long history is kept.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// The days for which a squashed or dropped session stays.
    pub keep_days: u32,
}

impl Default for Retention {
    fn default() -> Self {
        Self { keep_days: 30 }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Paths {
    pub allow: Globs,
    pub ask: Globs,
    pub deny: Globs,
    pub secret: Globs,
    pub not_secret: Globs,
}

/// Which changes need approval. Each level includes the one before it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    /// Secrets, and paths listed under `ask`.
    #[default]
    Sensitive,
    /// Deleting or moving a file too.
    Removals,
    /// Every change.
    Changes,
}

/// Sizes past which a request is refused.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// One file that is written, moved or deleted.
    pub file_bytes: u64,
    /// The old and new contents of all files in one step.
    pub change_bytes: u64,
    /// The files in one step.
    pub change_files: u64,
    /// One read.
    pub read_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file_bytes: 64 * MIB, change_bytes: 512 * MIB, change_files: 50_000, read_bytes: 64 * MIB }
    }
}

impl Limits {
    /// The lower of each.
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        Self {
            file_bytes: self.file_bytes.min(other.file_bytes),
            change_bytes: self.change_bytes.min(other.change_bytes),
            change_files: self.change_files.min(other.change_files),
            read_bytes: self.read_bytes.min(other.read_bytes),
        }
    }
}

impl Policy {
    /// Reads the `redraft.toml` of the absolute path `folder`. The error says where it is wrong.
    pub fn parse(text: &[u8], folder: &str) -> Result<Self, String> {
        let at = |place: usize, cause: &str| {
            format!("line {}: {cause}", 1 + text.iter().take(place).filter(|byte| **byte == b'\n').count())
        };
        let text = str::from_utf8(text).map_err(|error| at(error.valid_up_to(), "its encoding is not UTF-8"))?;
        let policy: Self =
            toml::from_str(text).map_err(|error| at(error.span().map_or(0, |span| span.start), error.message()))?;
        policy.check_patterns(folder).map(|()| policy)
    }

    /// Like [`Self::parse`], for a file that can only add to a program's policy. What it does not set has no effect.
    pub fn parse_addition(text: &[u8], folder: &str) -> Result<Self, String> {
        let (mut policy, table) =
            (Self::parse(text, folder)?, toml::from_slice::<toml::Table>(text).unwrap_or_default());
        let is_set = |section: &str, key: &str| table.get(section).and_then(|it| it.get(key)).is_some();
        let Limits { file_bytes, change_bytes, change_files, read_bytes } = &mut policy.limits;
        let keys = ["file_bytes", "change_bytes", "change_files", "read_bytes"];
        for (key, limit) in keys.into_iter().zip([file_bytes, change_bytes, change_files, read_bytes]) {
            *limit = if is_set("limits", key) { *limit } else { u64::MAX };
        }
        policy.gc.keep_days = if is_set("gc", "keep_days") { policy.gc.keep_days } else { 0 };
        Ok(Self { is_addition: true, ..policy })
    }

    /// Refuses patterns that can never match below the absolute path `folder`.
    pub fn check_patterns(&self, folder: &str) -> Result<(), String> {
        let Paths { allow, ask, deny, secret, not_secret } = &self.paths;
        let scopes = || self.content.iter().filter_map(|rule| rule.paths.as_ref());
        if scopes().any(|paths| paths.patterns().is_empty()) {
            return Err("a content rule with no `paths` in its list can never match. Leave the list out".into());
        }
        // `/app/` is as likely to mean a folder of that name in a project that lies at `/app`.
        let is_absolute =
            |pattern: &&String| folder.matches('/').count() > 1 && pattern.starts_with(&format!("{folder}/"));
        let patterns = [allow, ask, deny, secret, not_secret].into_iter().chain(scopes()).flat_map(Globs::patterns);
        if let Some(pattern) = patterns.into_iter().find(is_absolute) {
            return Err(format!("the pattern {pattern:?} can never match: write the path from this file's folder"));
        }
        Ok(())
    }
}
