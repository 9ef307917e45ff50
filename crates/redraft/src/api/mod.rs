//! The documented entry points. They hold no logic of their own.

mod browsing;
mod observation;
mod reviewing;
mod session;
mod transaction;
mod workspace;

pub use observation::Observation;
pub use session::Session;
pub use transaction::Transaction;
pub use workspace::{Durability, Options, Workspace};
