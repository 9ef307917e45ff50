use std::{fmt, io, panic::AssertUnwindSafe, path::Path, sync::Arc};

use redraft_policy::{Rule, Violation};
use redraft_store::ErrorKind;
use redraft_text::TextError;
use serde::Serialize;

use super::{Remedy, conflict::Conflict, hint::Hint, policy::FILE_BYTES, reading::Reading, repo::ShownPath};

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
    /// A squash's check did not pass.
    CheckFailed = "check_failed",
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

/// Tells apart errors that have the same [`Code`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A file was meant, and the path is a directory.
    IsADirectory,
    /// The path, or a part of it, has to be a directory and is a file.
    NotADirectory,
}

type Source = Arc<dyn std::error::Error + Send + Sync>;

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
pub struct Error(Box<Details>);

#[derive(Clone, Serialize)]
struct Details {
    code: Code,
    message: String,
    /// `next`, in words.
    hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    conflicts: Vec<Conflict>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    readings: Vec<Reading>,
    #[serde(skip)]
    next: Hint,
    /// Whether a front end has chosen the hint's words.
    #[serde(skip)]
    is_worded: bool,
    /// It is only ever read.
    #[serde(skip)]
    source: Option<Arc<AssertUnwindSafe<Source>>>,
}

impl Error {
    /// An error of your own, as a [`MergeProvider`](crate::MergeProvider) returns.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        let next = Hint { advice: hint.clone(), remedies: Vec::new() };
        let (rule, path, reason, conflicts, readings, is_worded, source) = Default::default();
        Self(Box::new(Details {
            code,
            message,
            hint,
            rule,
            path,
            reason,
            conflicts,
            readings,
            next,
            is_worded,
            source,
        }))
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

    /// The path that it is about, from the root. Where several are refused at once, it is the first.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// What exactly is wrong, where a program may need more than the code.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.current_session();
    /// session.create("src/app.py", "")?;
    /// let error = session.read("src").unwrap_err();
    /// assert_eq!((error.reason(), error.path()), (Some(redraft::Reason::IsADirectory), Some("src")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reason(&self) -> Option<Reason> {
        self.0.reason
    }

    /// The hunks that a [`Code::Conflict`] is about. Repeat the call with a `resolve` option for each.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.0.conflicts
    }

    /// What a lazy edit may mean, likeliest first. Repeat it with the id of one as its [`reading`](crate::LazyEdit::reading).
    pub fn readings(&self) -> &[Reading] {
        &self.0.readings
    }

    pub(crate) fn offering(mut self, readings: Vec<Reading>) -> Self {
        self.0.readings = readings;
        if self.0.readings.is_empty() { self } else { self.or(Remedy::ChooseReading) }
    }

    pub(crate) fn over(mut self, conflicts: Vec<Conflict>) -> Self {
        self.0.conflicts = conflicts;
        if self.0.conflicts.is_empty() { self } else { self.or(Remedy::Resolve) }
    }

    pub(crate) fn remedies(&self) -> &[Remedy] {
        &self.0.next.remedies
    }

    pub(crate) fn at(mut self, path: &ShownPath) -> Self {
        self.0.path.get_or_insert_with(|| path.0.clone());
        self
    }

    pub(crate) fn because(mut self, reason: Reason) -> Self {
        self.0.reason = Some(reason);
        self
    }

    /// The same error, with this as its [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.0.source = Some(Arc::new(AssertUnwindSafe(source.into().into())));
        self
    }

    pub(crate) fn with_code(mut self, code: Code) -> Self {
        self.0.code = code;
        self
    }

    pub(crate) fn saying(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    pub(crate) fn in_context(self, context: &str) -> Self {
        let message = format!("{context}: {self}");
        self.saying(message)
    }

    fn hinting(mut self, change: impl FnOnce(&mut Hint)) -> Self {
        change(&mut self.0.next);
        self.0.hint = self.0.next.word(Remedy::for_library);
        self
    }

    /// Someone has refused it, and their reason is the only next step.
    pub(crate) fn answered(self, reason: &str) -> Self {
        self.hinting(|hint| *hint = Hint { advice: format!("The user says: {reason:.2000}"), remedies: Vec::new() })
    }

    /// Adds a way out.
    pub(crate) fn or(self, remedy: Remedy) -> Self {
        self.hinting(|hint| hint.remedies.push(remedy))
    }

    /// Changes the advice, and keeps the remedies.
    pub(crate) fn advising(self, advice: impl FnOnce(&str) -> String) -> Self {
        self.hinting(|hint| hint.advice = advice(&hint.advice).trim().into())
    }

    /// The front end that is nearest to the caller words the hint. Those that only pass it on leave it.
    pub(crate) fn worded(mut self, word: impl Fn(&Remedy) -> String) -> Self {
        if !std::mem::replace(&mut self.0.is_worded, true) {
            self.0.hint = self.0.next.word(word);
        }
        self
    }

    pub(crate) fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message, hint)
    }

    /// The value that `name` stands for among `choices`.
    pub(crate) fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
        choices.iter().find(|(known, _)| *known == name).map(|(_, value)| *value).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(known, _)| *known).collect();
            let message = format!("there is no {what} {:?}", format!("{name:.100}"));
            Self::invalid(message, format!("Choose one of {}.", names.join(", ")))
        })
    }

    pub(crate) fn missing(path: &ShownPath) -> Self {
        let hint = "Check the path, or create the file first.";
        Self::new(Code::NotFound, format!("{path} does not exist"), hint).at(path)
    }

    pub(crate) fn not_a_directory(path: &ShownPath, hint: &str) -> Self {
        Self::invalid(format!("{path} is not a directory"), hint).at(path).because(Reason::NotADirectory)
    }

    /// The system's refusal of a path that the caller has named.
    pub(crate) fn unusable(path: &Path, error: io::Error, hint: &str) -> Self {
        let (code, reason) = match error.kind() {
            io::ErrorKind::IsADirectory => (Code::InvalidInput, Some(Reason::IsADirectory)),
            io::ErrorKind::NotADirectory => (Code::InvalidInput, Some(Reason::NotADirectory)),
            io::ErrorKind::NotFound => (Code::NotFound, None),
            _ => (Code::Io, None),
        };
        let path = ShownPath::of(path);
        let refusal = Self::new(code, format!("{path} cannot be used: {error}"), hint).at(&path).caused_by(error);
        reason.into_iter().fold(refusal, Self::because)
    }

    pub(crate) fn refused_at(path: &ShownPath, refusal: Violation) -> Self {
        Self::refused(path, refusal).at(path)
    }

    pub(crate) fn refused(subject: impl fmt::Display, refusal: Violation) -> Self {
        let Violation { rule, reason } = refusal;
        let code = match rule {
            Rule::Containment => Code::OutsideWorkspace,
            Rule::Protected | Rule::Deny | Rule::Content { asks: false } => Code::Protected,
            Rule::Excluded | Rule::Binary => Code::Excluded,
            Rule::Ask
            | Rule::Secret
            | Rule::Credential
            | Rule::Approval
            | Rule::Hook
            | Rule::Content { asks: true } => Code::ApprovalRequired,
            Rule::Limit(_) => Code::TooLarge,
        };
        Self::by_rule(rule.name(), code, format!("{subject} {reason}"), "").hinting(|hint| *hint = Hint::of(rule))
    }

    pub(crate) fn by_rule(rule: &str, code: Code, cause: String, hint: impl Into<String>) -> Self {
        let mut error = Self::new(code, format!("{cause} (rule: {rule})"), hint);
        error.0.rule = Some(rule.into());
        error
    }

    pub(crate) fn text(path: &ShownPath, error: TextError) -> Self {
        let message = format!("{path}: {error}");
        let error = match error {
            TextError::Binary => Self::refused(path, Violation::new(Rule::Binary, "is binary")),
            TextError::TooLarge { bytes } => {
                let reason = format!("would have {bytes} bytes, which is past the limit");
                Self::refused(path, Violation::new(Rule::Limit(FILE_BYTES), reason))
            }
            TextError::NotUnicode { .. } => {
                Self::invalid(message, "Use only ASCII in the edit, or convert the file to UTF-8 first.")
            }
            TextError::EmptyPattern => {
                Self::invalid(message, "Give text that is in the file, or write the whole file.")
            }
            TextError::NoMatch { near } => {
                let near = near.map(|near| near + " ");
                let hint = "Read the file again and copy the text exactly, with its indentation.";
                Self::new(Code::NoMatch, message, format!("{}{hint}", near.unwrap_or_default()))
            }
            TextError::InsideCharacter { .. } => {
                Self::invalid(message, "Begin the text earlier or later, or convert the file to UTF-8 first.")
            }
            TextError::Ambiguous { count, lines } => {
                let more = if count > lines.len() { ", ..." } else { "" };
                let lines = lines.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                let hint = "Add neighbouring lines until it matches once.";
                Self::new(Code::AmbiguousMatch, format!("{message}, at lines {lines}{more}"), hint)
                    .or(Remedy::ReplaceAll)
            }
        };
        error.at(path)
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
        let mut converted =
            error.remedy.into_iter().map(Into::into).fold(Self::new(code, error.message, error.hint), Self::or);
        converted.0.source = error.source.map(|source| Arc::new(AssertUnwindSafe(source)));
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
        let Details { code, message, hint, rule, path, reason, .. } = &*self.0;
        let mut shown = f.debug_struct("Error");
        shown.field("code", code).field("message", message).field("hint", hint);
        shown.field("rule", rule).field("path", path).field("reason", reason).finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.0.source.as_ref()?.0)
    }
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
