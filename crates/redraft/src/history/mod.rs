//! What is stored: sessions, each file's versions, and what tools have seen and been refused.

mod chain;
pub mod combine;
pub mod conversations;
mod find;
mod loader;
pub mod moves;
pub mod refusals;
mod session;
pub mod trail;
pub mod turns;
pub mod views;

pub(crate) use chain::{Chain, Clash, Narrowed, Selection, Viewed};
pub(crate) use find::{
    as_shown, check_reads_here, find, find_to_write, name_to_look_at, name_to_write, next_name, not_started, require,
    require_to_write, session_to_write, unstarted,
};
pub(crate) use loader::{Loader, checked_out};
pub(crate) use session::{StoredSession, check_name, short_branch};
