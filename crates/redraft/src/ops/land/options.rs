use crate::{
    base::{
        Call, Error, Result,
        conflict::{Resolution, Resolutions},
    },
    commit::receipts::Request,
    ops::part::Part,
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
    pub(super) parts: Vec<Part>,
    pub(super) until: Option<u64>,
    pub(super) keep_open: bool,
    pub(super) by_turn: bool,
    pub(super) prompts: bool,
    pub(super) check: Option<String>,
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

    /// Lands only this part, and any others that are added. The session stays open while any of its work is left.
    #[must_use]
    pub fn part(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Lands the session as it was after this step, such as the last that a reviewer was shown. Later steps stay in it.
    #[must_use]
    pub fn until(self, step: u64) -> Self {
        Self { until: Some(step), ..self }
    }

    /// Leaves the session open, even if all of its work has landed.
    #[must_use]
    pub fn keep_open(self, keep_open: bool) -> Self {
        Self { keep_open, ..self }
    }

    /// Makes one commit for each [turn](crate::Session::with_turn) that has lines left. All of them land, or none.
    #[must_use]
    pub fn by_turn(self, by_turn: bool) -> Self {
        Self { by_turn, ..self }
    }

    /// Puts the turns' prompts into the notes and, [by turn](Self::by_turn), into the messages.
    #[must_use]
    pub fn prompts(self, prompts: bool) -> Self {
        Self { prompts, ..self }
    }

    /// Lands only if this shell command passes in a temporary checkout of the very tree that would land, after the
    /// hooks. Otherwise the error is [`CheckFailed`](crate::Code::CheckFailed).
    #[must_use]
    pub fn check(self, command: impl Into<String>) -> Self {
        Self { check: Some(command.into()), ..self }
    }

    pub(super) fn check_valid(&self) -> Result<()> {
        for (what, text) in [("commit message", &self.message), ("check's command", &self.check)] {
            if text.as_ref().is_some_and(|text| text.trim().is_empty() || text.contains('\0')) {
                return Err(Error::invalid(
                    format!("the {what} is empty or holds a NUL"),
                    "Give one, or leave it out.",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn request(&self, call: &Call) -> Request {
        let [message, branch] =
            [&self.message, &self.branch].map(|text| text.as_deref().unwrap_or_default().as_bytes());
        let mut request = Request::new(call);
        let (switches, resolutions) =
            ([self.include_outside.into(), self.no_verify.into()], self.resolutions.describe());
        let rest: Vec<_> = [message, branch, &switches].into_iter().chain(resolutions.as_deref()).collect();
        request.describe(call, ("squash", &[], &rest));
        self.parts.iter().filter(|part| !part.is_all()).for_each(|part| part.describe(call, "part", &mut request));
        let switches = [
            ("all", call.is_about_all),
            ("keep open", self.keep_open),
            ("by turn", self.by_turn),
            ("prompts", self.prompts),
        ];
        let values = [("until", self.until.map(|step| step.to_string())), ("check", self.check.clone())];
        for (name, value) in switches.map(|(name, is_on)| (name, is_on.then(String::new))).into_iter().chain(values) {
            value.iter().for_each(|value| request.describe(call, (name, &[], &[value.as_bytes()])));
        }
        request
    }
}
