use std::{fmt::Display, sync::Arc};

/// The result of a storage operation.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of failure it was.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The operating system, or a program that Git's configuration names, failed.
    Io,
    /// `git` or the signer is not there.
    MissingProgram,
    /// There is no such remote.
    NotFound,
    /// Stored data is missing, damaged or of a newer format.
    Corrupt,
    /// Someone else holds a lock.
    Busy,
    /// The request cannot apply to what is there.
    Invalid,
    /// A file is past the size that the caller allowed.
    TooLarge,
    /// A commit hook or the signer refused.
    Hook,
    /// A file, ref or index entry changed after planning. Callers get [`Committed::Outdated`](crate::Committed).
    Changed,
}

/// A next step that each front end words in its own terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// Have the damage looked at.
    Doctor,
    /// Land without the hooks.
    SkipHooks,
    /// Work in another folder.
    ChooseFolder,
}

/// A failure, with its cause and a next step.
#[derive(Debug, Clone)]
pub struct Error {
    /// What sort of failure it was.
    pub kind: ErrorKind,
    /// The cause.
    pub message: String,
    /// What to do next.
    pub hint: String,
    /// What else can be done.
    pub remedy: Option<Remedy>,
    /// The failure of the system or of a library that led to it.
    pub source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), remedy: None, source: None }
    }

    pub(crate) fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    /// Stored data is not as it should be.
    pub fn corrupt(message: impl Display) -> Self {
        Self::new(ErrorKind::Corrupt, format!("{message}; nothing was changed"), "").with(Remedy::Doctor)
    }

    pub(crate) fn changed(what: impl Display) -> Self {
        Self::new(ErrorKind::Changed, format!("{what} changed while it was being written"), "Try again.")
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_deref()?)
    }
}

/// Says what was being done when a foreign error came.
pub(crate) trait Context<T> {
    fn doing(self, action: impl Display) -> Result<T>;
    fn or_corrupt(self, what: impl Display) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for std::result::Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        let hint = "Mend the cause (permissions and free space are the usual ones), then try again.";
        self.map_err(|error| {
            Error::new(ErrorKind::Io, format!("could not {action}: {}", causes(&error)), hint).caused_by(error)
        })
    }

    fn or_corrupt(self, what: impl Display) -> Result<T> {
        self.map_err(|error| Error::corrupt(format!("{what} cannot be read: {}", causes(&error))).caused_by(error))
    }
}

pub(crate) fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Turns "no such file" into `None`.
pub(crate) fn optional<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
