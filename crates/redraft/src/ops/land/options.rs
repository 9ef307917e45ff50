use crate::{
    base::{
        Call,
        conflict::{Resolution, Resolutions},
    },
    commit::receipts::Request,
};

/// Options for [`Session::squash`](crate::Session::squash).
///
/// ```
/// use redraft::Squash;
///
/// # let folder = tempfile::tempdir()?;
/// # let session = redraft::Workspace::open(&folder)?.current_session();
/// session.create("app.py", "print()\n")?;
/// session.with_approval().create(".env", "PORT=80\n")?;
/// let landed = session.squash(Squash::new().message("Add the app"))?;
/// assert_eq!((landed.branch.as_str(), landed.private_left_out), ("main", vec![".env".into()]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Squash {
    pub(super) message: Option<String>,
    pub(super) branch: Option<String>,
    pub(super) include_outside: bool,
    pub(super) no_verify: bool,
    pub(super) resolutions: Resolutions,
}

impl Squash {
    /// Onto the branch that the session started on, with a message that lists the files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the commit's message.
    #[must_use]
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Lands on this branch. It is needed once HEAD has left the one that the session started on.
    #[must_use]
    pub fn branch(self, branch: impl Into<String>) -> Self {
        Self { branch: Some(branch.into()), ..self }
    }

    /// Takes the session's files whole, with whatever others have written in them.
    #[must_use]
    pub fn include_outside(self, include_outside: bool) -> Self {
        Self { include_outside, ..self }
    }

    /// Decides one of the [conflicts](crate::Error::conflicts) that the same squash has been refused for.
    #[must_use]
    pub fn resolve(mut self, id: impl Into<String>, resolution: Resolution) -> Self {
        self.resolutions.0.insert(id.into(), resolution);
        self
    }

    /// Skips the `pre-commit` and `commit-msg` hooks, as `git commit --no-verify` does.
    #[must_use]
    pub fn no_verify(self, no_verify: bool) -> Self {
        Self { no_verify, ..self }
    }

    pub(super) fn request(&self, call: &Call) -> Request {
        let [message, branch] =
            [&self.message, &self.branch].map(|text| text.as_deref().unwrap_or_default().as_bytes());
        let mut request = Request::new(call);
        let (switches, resolutions) =
            ([self.include_outside.into(), self.no_verify.into()], self.resolutions.describe());
        let rest: Vec<_> = [message, branch, &switches].into_iter().chain(resolutions.as_deref()).collect();
        request.describe(call, ("squash", &[], &rest));
        request
    }
}
