//! Makes a commit in the user's name, as `git commit` would.

use std::io;

use bstr::ByteSlice;
use gix::{actor::Signature, objs, sec::Trust};

use super::commits::{new_commit, redraft_signature};
use crate::{
    Blob, Error, ErrorKind, Git, Layout, Node, Oid, RepoPath, Result,
    error::{Context, causes},
};

/// A commit's author and committer.
pub struct Identity {
    author: Signature,
    committer: Signature,
}

impl Identity {
    /// What Git tells its hooks of them.
    pub(super) fn variables(&self) -> [(&'static str, String); 3] {
        let Signature { name, email, time } = &self.author;
        [
            ("GIT_AUTHOR_NAME", name.to_string()),
            ("GIT_AUTHOR_EMAIL", email.to_string()),
            ("GIT_AUTHOR_DATE", format!("@{time}")),
        ]
    }
}

/// Whether Git would take a name or an address as it is.
fn is_plain(text: &[u8]) -> bool {
    let is_trimmed = |byte: &u8| *byte <= b' ' || b".,:;<>\"\\'".contains(byte);
    text.find_byteset("<>\n").is_none()
        && text.first().zip(text.last()).is_some_and(|(a, z)| !is_trimmed(a) && !is_trimmed(z))
}

impl Git {
    /// Like [`Self::open`], but refuses another user's repository unless `safe.directory` lists it.
    pub fn open_to_commit(layout: &Layout) -> Result<Self> {
        let is_own = |path| Trust::from_path_ownership(path).is_ok_and(|trust| trust == Trust::Full);
        let git = Self::open(layout)?;
        if is_own(&layout.top) && is_own(&layout.git_dir) {
            return Ok(git);
        }
        if !git
            .program("see whether this repository is trusted")
            .args(["rev-parse", "--git-dir"])
            .output(b"")?
            .status
            .success()
        {
            let message = format!("{} belongs to another user, so Git would not commit there", layout.top.display());
            let hint = "If you trust it, list it under safe.directory in your global Git configuration.";
            return Err(Error::new(ErrorKind::Invalid, message, hint));
        }
        Ok(Self::new(super::open(layout, Some(Trust::Full))?, layout))
    }

    /// Who Git would say commits now. With no identity at all, and unless `user.useConfigOnly` is set, that is Redraft.
    pub fn identity(&self) -> Result<Identity> {
        let config = self.repo.config_snapshot();
        let who = |role: &str, found: Option<Signature>| {
            let variable = |part| std::env::var_os(format!("GIT_{}_{part}", role.to_uppercase())).is_some();
            let is_set =
                |key| [role, "user"].iter().any(|section| config.string(format!("{section}.{key}").as_str()).is_some());
            let is_known = variable("NAME")
                || variable("EMAIL")
                || std::env::var_os("EMAIL").is_some()
                || is_set("name")
                || is_set("email");
            match found {
                Some(who) if is_plain(&who.name) && is_plain(&who.email) && !variable("DATE") => Ok(who),
                _ if !is_known && self.flag("user.useConfigOnly") != Some(true) => Ok(redraft_signature()),
                _ => self.ask_identity(role),
            }
        };
        let [author, committer] = [self.repo.author(), self.repo.committer()].map(|who| who?.ok()?.to_owned().ok());
        Ok(Identity { author: who("author", author)?, committer: who("committer", committer)? })
    }

    fn ask_identity(&self, role: &str) -> Result<Signature> {
        let asked = self
            .program("complete your identity")
            .args(["var", &format!("GIT_{}_IDENT", role.to_uppercase())])
            .output(b"")?;
        let parsed =
            gix::actor::SignatureRef::from_bytes(asked.stdout.trim_end()).ok().and_then(|who| who.to_owned().ok());
        parsed.filter(|_| asked.status.success()).ok_or_else(|| {
            let cause = asked.stderr.trim().lines().next_back().unwrap_or_default().to_str_lossy();
            let hint = "Set user.name and user.email with `git config`, then squash again. The session is intact.";
            Error::new(
                ErrorKind::Invalid,
                format!("Git cannot tell who the {role} is: {}", cause.trim_start_matches("fatal: ")),
                hint,
            )
        })
    }

    /// The line for a reflog, which must not fail for want of an identity.
    pub(super) fn committer(&self) -> Signature {
        self.identity().map_or_else(|_| redraft_signature(), |identity| identity.committer)
    }

    /// A message as `commit.cleanup` leaves it. Before the hooks, comments stay.
    pub fn clean_message(&self, message: &[u8], is_final: bool) -> Result<Vec<u8>> {
        let config = self.repo.config_snapshot();
        let mode = config.string("commit.cleanup").map(|mode| mode.to_string()).unwrap_or("default".into());
        let mark = ["core.commentString", "core.commentChar"].into_iter().find_map(|key| config.string(key));
        let mark = mark.filter(|mark| !mark.eq_ignore_ascii_case(b"auto")).map_or(b"#".to_vec(), |mark| mark.to_vec());
        let strips = match mode.as_str() {
            "verbatim" if is_final || message.ends_with(b"\n") => return Ok(message.into()),
            "verbatim" => return Ok([message, b"\n"].concat()),
            "default" | "whitespace" | "scissors" => false,
            "strip" => is_final,
            _ => {
                return Err(Error::new(
                    ErrorKind::Invalid,
                    format!("commit.cleanup has the unknown value {mode:?}"),
                    "Mend it with `git config`.",
                ));
            }
        };
        let lines = message.lines().filter(|line| !(strips && line.starts_with(&mark)));
        let lines: Vec<_> = lines.map(|line| line.trim_end_with(|c| " \t\r".contains(c))).collect();
        let paragraphs = lines.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
        Ok(bstr::join("\n", paragraphs.map(|lines| [bstr::join("\n", lines), b"\n".into()].concat())))
    }

    /// Whether `git add` would take this entry at `path`.
    pub fn accepts(&self, path: &RepoPath, entry: &Blob) -> bool {
        use gix::validate::path::component;
        let options = component::Options {
            protect_windows: cfg!(windows),
            protect_hfs: self.flag("core.protectHFS").unwrap_or(cfg!(target_os = "macos")),
            protect_ntfs: self.flag("core.protectNTFS").unwrap_or(true),
        };
        let mode = matches!(entry, Node::Link(_)).then_some(component::Mode::Symlink);
        entry.is_absent()
            || path.parts().all(|name| gix::validate::path::component(name.as_bstr(), mode, options).is_ok())
    }

    /// Whether the user's commits are signed.
    pub fn signs_commits(&self) -> bool {
        self.flag("commit.gpgSign") == Some(true)
    }

    /// A commit in the user's name, signed as their configuration says. Give it to [`Self::write_encoded_commit`].
    pub fn encode_user_commit(
        &self,
        tree: Oid,
        parent: Option<Oid>,
        identity: &Identity,
        message: &[u8],
    ) -> Result<Vec<u8>> {
        let config = self.repo.config_snapshot();
        let is_other = |name: &&[u8]| !name.eq_ignore_ascii_case(b"utf-8") && !name.eq_ignore_ascii_case(b"utf8");
        let encoding = config
            .string("i18n.commitEncoding")
            .and_then(|name| Some(name.as_slice()).filter(is_other).map(Into::into));
        let people = (identity.author.clone(), identity.committer.clone());
        let mut commit = objs::Commit { message: message.into(), encoding, ..new_commit(tree, parent, people, "") };
        let failed = |error: gix::Error| {
            // A key or a temporary file can be missing too, but then the error names no program.
            let is_missing = error.metadata_merged().contains_key("program")
                && error.downcast_any_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound);
            let kind = if is_missing { ErrorKind::MissingProgram } else { ErrorKind::Hook };
            let hint = "Mend the signing set-up so that `git commit` works, then squash again. The session is intact.";
            Error::new(kind, format!("the commit could not be signed: {}", causes(&error)), hint)
        };
        if let Some(mut options) = self.repo.commit_signing_options_if_enabled().map_err(failed)? {
            // Git runs the signer at the top of the work tree, so that is where a key's path starts.
            let key = self.layout.top.join(&options.signing_key);
            if config.string("gpg.format").is_some_and(|format| format == "ssh") && key.is_file() {
                options.signing_key = key.into();
            }
            let _span = super::program::lend_terminal();
            commit = commit.sign(options).map_err(failed)?;
        }
        let mut bytes = Vec::new();
        objs::WriteTo::write_to(&commit, &mut bytes).doing("encode a commit")?;
        Ok(bytes)
    }
}
