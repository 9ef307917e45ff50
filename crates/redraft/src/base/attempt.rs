//! One try at an operation, and the loop that goes on until it is done.

use super::{Code, Error, Result, approval::Question};

/// So often the files may change under a plan, or raise a new question.
const MOST_ATTEMPTS: usize = 100;

/// How far a try came. Unless it is done, it has written nothing and holds no lock.
#[must_use]
pub(crate) enum Attempt<T> {
    Done(T),
    NeedsApproval(Question),
    /// What it planned on has changed, as this says.
    Again(String),
}

/// The value of an attempt that is done. Any other is returned, as `?` returns an error.
macro_rules! done {
    ($attempt:expr) => {
        match $attempt {
            $crate::base::Attempt::Done(value) => value,
            $crate::base::Attempt::NeedsApproval(question) => return Ok($crate::base::Attempt::NeedsApproval(question)),
            $crate::base::Attempt::Again(cause) => return Ok($crate::base::Attempt::Again(cause)),
        }
    };
}
pub(crate) use done;

impl<T> Attempt<T> {
    /// For a caller that cannot try again.
    pub fn or_refuse(self) -> Result<T> {
        match self {
            Self::Done(value) => Ok(value),
            Self::NeedsApproval(question) => Err(question.into_refusal()),
            Self::Again(cause) => Err(Error::new(Code::Busy, cause, "Try again.")),
        }
    }
}

impl From<redraft_store::Committed> for Attempt<()> {
    fn from(committed: redraft_store::Committed) -> Self {
        match committed {
            redraft_store::Committed::Done => Self::Done(()),
            redraft_store::Committed::Outdated(cause) => Self::Again(cause),
        }
    }
}

/// Repeats `attempt` until it is done, and has its questions answered in between.
pub(crate) fn drive<T>(mut attempt: impl FnMut() -> Result<Attempt<T>>) -> Result<T> {
    for _ in 0..MOST_ATTEMPTS {
        match attempt()? {
            Attempt::Done(value) => return Ok(value),
            Attempt::NeedsApproval(question) => question.put()?,
            Attempt::Again(_) => tracing::debug!("planning again"),
        }
    }
    attempt()?.or_refuse()
}
