use std::fmt;

use redraft_policy::{Rule, Violation};
use redraft_store::{ErrorKind, RepoPath, Version};
use redraft_text::TextError;
use serde::Serialize;

use crate::report::Flag;

/// The result of any Redraft call.
pub type Result<T> = std::result::Result<T, Error>;

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What sort of error it is. Programs match on this; messages are for people and models, and may change.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl Code {
            /// The code as JSON results spell it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    /// There is no such file, step, session, branch or remote.
    NotFound = "not_found",
    /// The file or session is already there.
    AlreadyExists = "already_exists",
    /// The text to replace is not in the file.
    NoMatch = "no_match",
    /// The text to replace is in the file several times.
    AmbiguousMatch = "ambiguous_match",
    /// The file has changed since the version that the request rests on.
    Stale = "stale",
    /// Someone else's work is in the way.
    Conflict = "conflict",
    /// The path leads out of the root.
    OutsideWorkspace = "outside_workspace",
    /// The path belongs to Git or Redraft, or the policy denies it.
    Protected = "protected",
    /// The path is in a generated directory, or a text tool met a binary file.
    Excluded = "excluded",
    /// The request is sensitive, and nobody approved it.
    ApprovalRequired = "approval_required",
    /// A size limit is passed.
    TooLarge = "too_large",
    /// The request or a setting is malformed, or cannot apply to what is there.
    InvalidInput = "invalid_input",
    /// A model's merge could not be traced to the file and the edit.
    VerificationFailed = "verification_failed",
    /// A lazy edit has several readings, or none.
    AmbiguousEdit = "ambiguous_edit",
    /// A commit hook or the signer refused a squash.
    HookFailed = "hook_failed",
    /// There is nothing left to undo or redo.
    NothingToUndo = "nothing_to_undo",
    /// The session has been squashed or dropped.
    SessionClosed = "session_closed",
    /// A lock stayed taken, the files kept changing, or a port is in use.
    Busy = "busy",
    /// No merge provider gave an answer.
    ProviderFailed = "provider_failed",
    /// A program that is needed is not there: `git`, a signer or Chromium.
    MissingProgram = "missing_program",
    /// The operating system failed. The message says what state was left.
    Io = "io",
    /// Stored data is missing, damaged or of a newer format.
    Corrupt = "corrupt",
}

impl Code {
    /// Whether something broke, as opposed to the request being refused.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::ProviderFailed | Self::MissingProgram | Self::Io | Self::Corrupt)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A refusal or a fault, with its cause and a next step. It never holds a secret's content.
///
/// ```
/// use redraft::Code;
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// let outcome = match session.write(".env", "PORT=80\n") {
///     // A real program would ask someone here, and show them `error.message()`.
///     Err(error) if error.code() == Code::ApprovalRequired => session.with_approval().write(".env", "PORT=80\n")?,
///     other => other?,
/// };
/// assert!(outcome.changes[0].private.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone, Serialize)]
pub(crate) struct Details {
    pub code: Code,
    pub message: String,
    pub hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The questions that a request for approval is made of, and the rules that raised them.
    #[serde(skip)]
    pub subjects: Vec<String>,
    #[serde(skip)]
    pub flags: Vec<Flag>,
    /// Something changed between planning and writing, so planning again may succeed.
    #[serde(skip)]
    pub replan: bool,
    /// The file and version that a stale request rested on.
    #[serde(skip)]
    pub expected: Option<(RepoPath, Version)>,
}

impl Error {
    /// An error of your own, as a [`MergeProvider`](crate::MergeProvider) returns.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        let (rule, subjects, flags, replan, expected) = Default::default();
        Self(Box::new(Details { code, message, hint, rule, subjects, flags, replan, expected }))
    }

    /// What sort of error it is.
    pub fn code(&self) -> Code {
        self.0.code
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do next.
    pub fn hint(&self) -> &str {
        &self.0.hint
    }

    /// The policy's rule that refused the request, such as `secret` or `paths.deny`.
    pub fn rule(&self) -> Option<&str> {
        self.0.rule.as_deref()
    }

    pub(crate) fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message, hint)
    }

    pub(crate) fn missing(path: impl fmt::Display) -> Self {
        Self::new(Code::NotFound, format!("{path} does not exist"), "Check the path, or create the file first.")
    }

    pub(crate) fn refused(subject: impl fmt::Display, refusal: Violation) -> Self {
        let Violation { rule, reason } = refusal;
        let code = match rule {
            Rule::Containment => Code::OutsideWorkspace,
            Rule::Protected | Rule::Deny => Code::Protected,
            Rule::Excluded | Rule::Binary => Code::Excluded,
            Rule::Ask | Rule::Secret | Rule::Credential | Rule::Approval => Code::ApprovalRequired,
            Rule::Limit(_) => Code::TooLarge,
        };
        Self::by_rule(rule.name(), code, format!("{subject} {reason}"), rule.hint())
    }

    pub(crate) fn by_rule(rule: &str, code: Code, cause: String, hint: impl Into<String>) -> Self {
        let mut error = Self::new(code, format!("{cause} (rule: {rule})"), hint);
        error.0.rule = Some(rule.into());
        error
    }

    pub(crate) fn text(path: impl fmt::Display, error: TextError) -> Self {
        let message = format!("{path}: {error}");
        match error {
            TextError::Binary => Self::refused(path, Violation::new(Rule::Binary, "is binary")),
            TextError::TooLarge { bytes } => {
                let reason = format!("would have {bytes} bytes, which is past the limit");
                Self::refused(path, Violation::new(Rule::Limit(crate::plan::FILE_BYTES), reason))
            }
            TextError::NotUnicode { .. } => {
                Self::invalid(message, "Use only ASCII in the edit, or convert the file to UTF-8 first.")
            }
            TextError::EmptyPattern => {
                Self::invalid(message, "Give text that is in the file, or write the whole file.")
            }
            TextError::NoMatch { near } => {
                let near = near.map(|line| format!(" Its first line is much like line {line}."));
                let hint = "Read the file again and copy the text exactly, with its indentation.";
                Self::new(Code::NoMatch, message, format!("{hint}{}", near.unwrap_or_default()))
            }
            TextError::Ambiguous { count, lines } => {
                let more = if count > lines.len() { ", ..." } else { "" };
                let lines = lines.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                let hint = "Add neighbouring lines until it matches once, or ask to replace all.";
                Self::new(Code::AmbiguousMatch, format!("{message}, at lines {lines}{more}"), hint)
            }
        }
    }
}

#[doc(hidden)]
impl From<redraft_store::Error> for Error {
    fn from(error: redraft_store::Error) -> Self {
        let code = match error.kind {
            ErrorKind::Io => Code::Io,
            ErrorKind::MissingProgram => Code::MissingProgram,
            ErrorKind::NotFound => Code::NotFound,
            ErrorKind::Corrupt => Code::Corrupt,
            ErrorKind::Busy | ErrorKind::Changed => Code::Busy,
            ErrorKind::Invalid => Code::InvalidInput,
            ErrorKind::TooLarge => Code::TooLarge,
            ErrorKind::Hook => Code::HookFailed,
        };
        let mut converted = Self::new(code, error.message, error.hint);
        converted.0.replan = error.kind == ErrorKind::Changed;
        converted
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { code, message, hint, rule, .. } = &*self.0;
        let mut shown = f.debug_struct("Error");
        shown.field("code", code).field("message", message).field("hint", hint).field("rule", rule).finish()
    }
}

impl std::error::Error for Error {}

/// Runs `attempt` again while what it planned on changes under it.
pub(crate) fn replanning<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    const RETRIES: usize = 30;
    for _ in 0..RETRIES {
        match attempt() {
            Err(error) if error.0.replan => {}
            settled => return settled,
        }
    }
    attempt()
}

/// The first few of `items`, for a sentence.
pub(crate) fn some_of(items: impl IntoIterator<Item = impl ToString>, shown: usize) -> String {
    let mut items = items.into_iter();
    let listed = items.by_ref().take(shown).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
