//! Redraft's policy: a pure judgement of paths, contents and sizes.
//!
//! A [`Policy`] is the defaults plus a `redraft.toml`. Each check either passes or gives a [`Violation`] that names its
//! [`Rule`]. Some refusals only ask for approval, which the caller may have. Paths arrive with their links resolved.
//!
//! This crate is internal to Redraft and has no stable API.

mod config;
mod content;
pub mod copies;
pub mod credentials;
mod globs;
mod names;
pub mod passwords;
mod rules;
mod secret_files;

pub use config::{Approval, Limits, Policy, Retention};
pub use content::Addition;
pub use names::is_policy_file;
pub use rules::{Access, Rule, Violation};
pub use secret_files::{Secrecy, is_backup_of, is_env_file};
