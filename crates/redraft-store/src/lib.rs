//! Redraft's storage. This is the only crate that writes a workspace.
//!
//! A [`Store`] finds the repository and reads the work tree. [`Store::read`] lends a [`Reader`] of history.
//! [`Store::lock`] recovers from any crash and lends a [`Locked`], through which an [`Update`] is committed:
//! work-tree files, Git objects, refs and
//! private data move together or not at all. Every write is an [`Effect`] given to a [`Disk`], so tests can fail,
//! drop or reorder each one.
//!
//! `docs/format.md` describes what is stored. This crate is internal to Redraft and has no stable API.

mod access;
mod bytes;
mod catalog;
mod check;
mod disk;
mod error;
mod format;
#[doc(hidden)]
pub mod fuzzing;
mod gc;
mod git;
mod history;
mod ids;
mod journal;
mod layout;
mod ledger;
mod lock;
mod meanwhile;
mod message;
mod node;
mod path;
mod saved;
mod scan;
mod session;
mod spelling;
mod stat;
mod state;
mod step;
mod store;
mod volume;
mod warnings;
mod worktree;

pub use access::{Locked, Reader, Steady};
pub use bytes::Bytes;
pub use catalog::{Lifetime, PROPOSAL_DAYS, STATE_FILES, Sort, StateFile};
pub use check::{Checked, Problem};
pub use disk::{ConfinedPath, Disk, Effect, RealDisk};
pub use error::{Error, ErrorKind, Remedy, Result};
pub use format::Format;
pub use gc::{Collection, Tally};
pub use git::{
    Blamed, Blob, Filters, Git, Head, HookFiles, HookRun, Hooks, Identity, Index, IndexChange, Listener, Staged,
    Stashed, blob_id, deflate,
};
pub use history::History;
pub use ids::{Oid, Version};
pub use journal::{Committed, RefMove, Update, between_updates};
pub use layout::{Layout, TreeId};
pub use ledger::{LastWriter, Ledger, StepLink};
pub use meanwhile::Meanwhile;
pub use node::{DIR_MODE, FILE_MODE, Node};
pub use path::{RepoPath, printable, printable_name};
pub use saved::{Change, Content, Privacy, Saved};
pub use scan::{Coverage, Entry, Skip, Snapshot, State, View};
pub use session::{Landing, SessionRecord, SessionState, generated_name, shadow_ref};
pub use stat::{Stat, nanos_since_1970};
pub use state::{InUse, Stamp};
pub use step::{Borrowed, Claim, Flag, Merge, Step, StepKind};
pub use store::Store;
pub use volume::fold;
pub use warnings::Warnings;
pub use worktree::{Kind, WorkTree};

/// Seconds since 1970.
pub fn now() -> i64 {
    gix::date::Time::now_utc().seconds
}
