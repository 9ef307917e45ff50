use crate::{Addition, Approval, Policy, Secrecy, names, secret_files};

/// What a request does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Shows its content.
    Read,
    /// Creates or changes it.
    Write,
    /// Deletes it or moves it away.
    Remove,
    /// Puts back what the session itself replaced.
    Restore,
}

/// The check that a request failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// The path is outside the root.
    Containment,
    /// The path belongs to Git or to Redraft.
    Protected,
    /// The path is in a dependency or cache directory.
    Excluded,
    /// A text tool met a binary file.
    Binary,
    /// `paths.deny` covers the path.
    Deny,
    /// `paths.ask` covers the path.
    Ask,
    /// The path is a secret file.
    Secret,
    /// The change adds a credential.
    Credential,
    /// The `approval` setting covers the change.
    Approval,
    /// A `[[content]]` rule matches an added line.
    Content {
        /// Whether approval lifts it.
        asks: bool,
    },
    /// A Git hook that the session wrote would run.
    Hook,
    /// The named limit is passed.
    Limit(&'static str),
}

impl Rule {
    /// The name that a refusal carries.
    pub fn name(self) -> &'static str {
        match self {
            Self::Containment => "containment",
            Self::Protected => "protected",
            Self::Excluded => "excluded",
            Self::Binary => "binary",
            Self::Deny => "paths.deny",
            Self::Ask => "paths.ask",
            Self::Secret => "secret",
            Self::Credential => "credential",
            Self::Approval => "approval",
            Self::Content { .. } => "content",
            Self::Hook => "hook",
            Self::Limit(name) => name,
        }
    }

    /// Whether approval lifts the refusal.
    pub fn asks(self) -> bool {
        matches!(
            self,
            Self::Ask | Self::Secret | Self::Credential | Self::Approval | Self::Hook | Self::Content { asks: true }
        )
    }
}

/// A request that the policy does not pass as it stands. It never holds file content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    /// The check that failed.
    pub rule: Rule,
    /// What is wrong, to follow the path in a sentence.
    pub reason: String,
}

impl Violation {
    /// A refusal by `rule`.
    pub fn new(rule: Rule, reason: impl Into<String>) -> Self {
        Self { rule, reason: reason.into() }
    }

    /// The refusal of a secret file without approval.
    pub fn secret() -> Self {
        Self::new(Rule::Secret, "is a secret file, and needs approval")
    }

    /// Checks `size` against the limit called `name`.
    pub fn limit(name: &'static str, limit: u64, size: u64) -> Result<(), Self> {
        let unit = if name.ends_with("bytes") { "bytes" } else { "files" };
        if size > limit {
            Err(Self::new(Rule::Limit(name), format!("is past the limit of {limit} {unit}")))
        } else {
            Ok(())
        }
    }
}

impl Policy {
    /// Refuses a repository's own data.
    pub fn check_place(path: &[u8]) -> Result<(), Violation> {
        if names::is_repository_data(path) {
            return Err(Violation::new(Rule::Protected, "is part of a repository's own data"));
        }
        Ok(())
    }

    /// The rules that no approval lifts. `path` is relative to the folder of `redraft.toml`.
    pub fn check_forbidden(&self, path: &[u8], access: Access) -> Result<(), Violation> {
        Self::check_place(path)?;
        if access != Access::Read && names::is_policy_file(path) {
            return Err(Violation::new(Rule::Protected, "holds the policy itself"));
        }
        match self.paths.deny.find(path) {
            Some(pattern) => Err(Violation::new(Rule::Deny, format!("is denied by the pattern {pattern:?}"))),
            None => Ok(()),
        }
    }

    /// Dependency and cache directories, unless `paths.allow` covers the path.
    pub fn check_excluded(&self, path: &[u8]) -> Result<(), Violation> {
        match names::excluded_component(path) {
            Some(name) if !self.is_addition && self.paths.allow.find(path).is_none() => {
                Err(Violation::new(Rule::Excluded, format!("is in {name}, which tools generate")))
            }
            _ => Ok(()),
        }
    }

    /// The rules that approval lifts.
    pub fn check_sensitive(&self, path: &[u8], access: Access) -> Result<(), Violation> {
        if access == Access::Restore {
            return Ok(());
        }
        if self.secrecy(path) == Secrecy::Secret {
            return Err(Violation::secret());
        }
        if access == Access::Read || self.paths.allow.find(path).is_some() {
            return Ok(());
        }
        if let Some(pattern) = self.paths.ask.find(path) {
            return Err(Violation::new(Rule::Ask, format!("needs approval by the pattern {pattern:?}")));
        }
        match (self.approval, access) {
            (Approval::Changes, _) => Err(Violation::new(Rule::Approval, "needs approval, as every change does here")),
            (Approval::Removals, Access::Remove) => {
                Err(Violation::new(Rule::Approval, "needs approval, as every removal does here"))
            }
            _ => Ok(()),
        }
    }

    /// What the file's name says of it. A backup is as secret as its original.
    pub fn secrecy(&self, path: &[u8]) -> Secrecy {
        let of = |path: &[u8]| match () {
            () if self.paths.secret.find(path).is_some() => Secrecy::Secret,
            () if self.is_addition => Secrecy::Ordinary,
            () => secret_files::secrecy(path),
        };
        let is_judged = |path: &[u8]| self.paths.not_secret.find(path).is_none();
        let backed_up = secret_files::backed_up(path);
        let names = backed_up.iter().map(Vec::as_slice).filter(|path| is_judged(path)).chain([path]);
        names.map(of).max().filter(|_| is_judged(path)).unwrap_or(Secrecy::Ordinary)
    }

    /// False where `paths.not_secret` covers the path.
    pub fn may_be_secret(&self, path: &[u8]) -> bool {
        if self.is_addition {
            self.secrecy(path) == Secrecy::Secret
        } else {
            self.paths.not_secret.find(path).is_none()
        }
    }

    /// Whether there are any `[[content]]` rules.
    pub fn judges_content(&self) -> bool {
        !self.content.is_empty()
    }

    /// What those rules have against a change to the file at `path`, which was at `source` before.
    pub fn check_content(&self, path: &[u8], source: &[u8], addition: Addition<'_>) -> Vec<Violation> {
        let rules = self.content.iter().filter(|rule| rule.covers(path));
        // What a rule has never covered is new to it.
        rules
            .filter_map(|rule| {
                rule.check(Addition { old: if rule.covers(source) { addition.old } else { b"" }, ..addition })
            })
            .collect()
    }
}
