//! Rules that an embedding program adds to the policy.

use super::report::FileDiff;

/// A check of your own, on top of the built-in policy. It can refuse more, never less.
///
/// A rule may be asked several times about one request, and while other writers wait. So keep it quick and free of
/// side effects, and do not call Redraft from it. It binds only the handles of the [`Workspace`](crate::Workspace)
/// that it was given to.
///
/// ```
/// use std::sync::Arc;
/// use redraft::{Code, Options, Rule, Verdict, report::FileDiff};
///
/// struct NoTodos;
///
/// impl Rule for NoTodos {
///     fn name(&self) -> &str {
///         "no-todos"
///     }
///
///     fn judge(&self, file: &FileDiff) -> Verdict {
///         match file.hunks().lines().any(|line| line.starts_with('+') && line.contains("TODO")) {
///             true => Verdict::Deny("finish the work instead of leaving a TODO".into()),
///             false => Verdict::Pass,
///         }
///     }
/// }
///
/// # let folder = tempfile::tempdir()?;
/// let session = Options::new().rules(vec![Arc::new(NoTodos)]).open(&folder)?.current_session();
/// let error = session.create("app.py", "# TODO\n").unwrap_err();
/// assert_eq!((error.code(), error.rule()), (Code::Protected, Some("no-todos")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Rule: Send + Sync {
    /// The name that its refusals carry as [`Error::rule`](crate::Error::rule).
    fn name(&self) -> &str;

    /// Whether a path, and all below it, is out of bounds: not read, listed, shown in a diff or changed, as with
    /// `paths.deny` in `redraft.toml`. The path is from the root, with links resolved.
    fn hides(&self, _path: &str) -> bool {
        false
    }

    /// Judges what an edit would make of one path, against what is on disk. It sees private content too.
    ///
    /// It is asked after each edit of a transaction, and a denial counts only if it still stands at the commit. A move
    /// is a deletion and a creation. Undo is exempt. An [observed](crate::Observation) change is judged afterwards and
    /// flagged. A squash has what it would land judged against the branch, and asks again unless
    /// the last step to that path was approved.
    fn judge(&self, _file: &FileDiff) -> Verdict {
        Verdict::Pass
    }
}

/// What a [`Rule`] makes of a change. A reason is shown to the agent and kept for reviewers, so it should quote no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The rule has no objection.
    Pass,
    /// The change is sensitive: [`ApprovalRequired`](crate::Code::ApprovalRequired) unless it is approved.
    Ask(String),
    /// The change is refused as [`Protected`](crate::Code::Protected), approved or not.
    Deny(String),
}
