//! Undoable, policy-checked file edits, each a commit on a Git shadow branch.
//!
//! Open a [`Workspace`] and take a [`Session`] of it. Each edit passes the policy, is in the work tree when the call
//! returns, and is one *step* on `refs/shadow/<session>`. A [`Transaction`] makes one step of several edits. Undo takes
//! back the session's own lines and leaves everyone else's, and [`Session::squash`] lands the rest as one commit.
//!
//! ```
//! use redraft::{Code, Squash, Undo, Workspace};
//!
//! # let folder = tempfile::tempdir()?;
//! let session = Workspace::open(&folder)?.session("greeting")?;
//! session.create("hello.txt", "Hello\n")?;
//! session.replace("hello.txt", "Hello", "Goodbye")?;
//! assert_eq!(session.write("../elsewhere", "").unwrap_err().code(), Code::OutsideWorkspace);
//!
//! session.undo(Undo::new())?;
//! assert_eq!(session.read("hello.txt")?.bytes, b"Hello\n");
//! assert!(session.squash(Squash::new().message("Greet"))?.commit.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every call blocks, and works inside or outside an async runtime; in one, use its way to run blocking work. Every
//! handle is `Send + Sync`. An [`Error`] leaves files and branch as they were, unless its message says otherwise,
//! as that of [`Code::Io`] or of an [`Observation`] may. What calls give back is in [`report`].
//!
//! [`Options`] plugs in your own [`Rule`]s and [`MergeProvider`]s. The crate `redraft-agent` has tools for a model to
//! call, and asks your handler about the sensitive ones.
//!
//! # Features
//!
//! Both are on by default. Without them nothing pulls in HTTP, tokio or a grammar.
//!
//! - `providers`: the Morph and OpenRouter clients, used when `MORPH_API_KEY` or `OPENROUTER_API_KEY` is set.
//! - `grammars`: syntax checks of lazy edits in programming languages.

mod api;
mod base;
mod commit;
mod history;
mod ops;
mod plan;
pub mod report;
#[doc(hidden)]
pub mod unstable;

pub use api::{Durability, Observation, Options, Session, Transaction, Workspace};
pub use base::{
    conflict::{Conflict, Resolution},
    error::{Code, Error, Reason, Result},
    provider::{MergeProvider, MergeRequest},
    reading::Reading,
    rule::{Rule, Verdict},
};
pub use ops::{
    gc::Gc,
    land::Squash,
    lazy::{LazyEdit, Merger},
    part::Part,
    review::Place,
    search::Search,
    undo::{Restore, Undo},
};
