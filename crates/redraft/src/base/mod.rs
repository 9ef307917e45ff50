//! What every other layer uses: errors, report types, rules, the opened repository and a call's context.

pub mod approval;
pub mod attempt;
pub mod call;
pub mod conflict;
pub mod error;
pub mod hint;
pub mod memo;
pub mod policy;
pub mod provider;
pub(crate) mod reading;
pub mod repo;
pub mod report;
pub mod rule;

pub(crate) use attempt::{Attempt, done, drive};
pub(crate) use call::{Call, Opened};
pub(crate) use error::{Code, Error, Reason, Result, some_of};
pub(crate) use hint::Remedy;
pub(crate) use repo::Repo;
