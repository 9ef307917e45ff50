use super::Result;

/// A model that merges lazy edits. Its answers are never trusted, and it is never given private content.
///
/// ```
/// use std::sync::Arc;
/// use redraft::{Code, LazyEdit, MergeProvider, MergeRequest, Merger, Options};
///
/// struct Forgetful;
///
/// impl MergeProvider for Forgetful {
///     fn name(&self) -> &str {
///         "forgetful"
///     }
///
///     // A real one would send the request to a model.
///     fn merge(&self, request: &MergeRequest<'_>) -> redraft::Result<String> {
///         Ok(request.original.into())
///     }
/// }
///
/// # let folder = tempfile::tempdir()?;
/// let session = Options::new().providers(vec![Arc::new(Forgetful)]).open(&folder)?.current_session();
/// session.create("list.txt", "apples\npears\nplums\n")?;
/// let edit = LazyEdit::new("apples\nfigs\npears\n// ... existing code ...\n").merger(Merger::Provider);
/// assert_eq!(session.edit("list.txt", edit).unwrap_err().code(), Code::VerificationFailed);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait MergeProvider: Send + Sync {
    /// The name that steps record.
    fn name(&self) -> &str;

    /// The whole file with the edit applied. No lock is held meanwhile. After an error, such as
    /// [`ProviderFailed`](crate::Code::ProviderFailed), the next provider has its turn.
    fn merge(&self, request: &MergeRequest<'_>) -> Result<String>;
}

/// What a [`MergeProvider`] is asked to merge.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct MergeRequest<'a> {
    /// The file's path from the root.
    pub path: &'a str,
    /// The file's text.
    pub original: &'a str,
    /// The lazy edit.
    pub edit: &'a str,
    /// What the edit is for. It may be empty.
    pub instructions: &'a str,
    /// The [model](crate::LazyEdit::model) that the caller chose, if any.
    pub model: Option<&'a str>,
}
