//! Lazy edits: what a caller asks for, and who may merge it.

mod merge;
mod readings;
#[cfg(feature = "providers")]
mod services;

#[cfg(not(feature = "providers"))]
mod services {
    use std::sync::Arc;

    use crate::base::{Error, provider::MergeProvider};

    pub fn from_env(_model: Option<&str>, _failures: &mut Vec<(String, Error)>) -> Vec<Arc<dyn MergeProvider>> {
        Vec::new()
    }
}

/// Who merges a lazy edit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merger {
    /// Each provider in turn, then the local merger.
    #[default]
    Auto,
    /// The providers alone.
    Provider,
    /// The local merger alone, which refuses an edit that has several readings.
    Local,
    /// The local merger, and the providers only if it refuses.
    LocalFirst,
}

impl std::str::FromStr for Merger {
    type Err = crate::base::Error;

    fn from_str(name: &str) -> crate::base::Result<Self> {
        let choices = [
            ("auto", Self::Auto),
            ("provider", Self::Provider),
            ("local", Self::Local),
            ("local-first", Self::LocalFirst),
        ];
        Self::Err::choose("merger", name, &choices)
    }
}

/// The changed lines of a file with some context, and markers such as `// ... existing code ...` for the rest.
///
/// ```
/// use redraft::{LazyEdit, Merger};
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// session.create("app.py", "import os\nimport sys\n\nprint(os.name, sys.argv)\n")?;
/// let edit = LazyEdit::new("import os\nimport re\nimport sys\n# ... existing code ...\n");
/// session.edit("app.py", edit.instructions("Import re").merger(Merger::Local))?;
/// assert_eq!(session.read("app.py")?.text()?, "import os\nimport re\nimport sys\n\nprint(os.name, sys.argv)\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct LazyEdit {
    pub(crate) code: String,
    pub(crate) instructions: String,
    merger: Merger,
    model: Option<String>,
    pub(crate) reading: Option<String>,
}

impl LazyEdit {
    /// An edit with no instructions, for [`Merger::Auto`].
    pub fn new(code: impl Into<String>) -> Self {
        Self { code: code.into(), ..Self::default() }
    }

    /// Says in a sentence what the edit is for. The model and the reviewer see it; the commit does not.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }

    /// Chooses who merges it.
    #[must_use]
    pub fn merger(self, merger: Merger) -> Self {
        Self { merger, ..self }
    }

    /// Takes one of the [readings](crate::Error::readings) that this edit was refused with. No provider is asked.
    #[must_use]
    pub fn reading(self, id: impl Into<String>) -> Self {
        Self { reading: Some(id.into()), ..self }
    }

    /// Chooses the providers' model.
    #[must_use]
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }
}

impl From<&str> for LazyEdit {
    fn from(code: &str) -> Self {
        Self::new(code)
    }
}

impl From<String> for LazyEdit {
    fn from(code: String) -> Self {
        Self::new(code)
    }
}
