//! The operations. Each takes a call's context, plans, and has its result written.

mod attention;
pub mod claim;
pub mod committed;
pub mod copies;
mod decisions;
pub mod doctor;
pub mod edit;
pub mod gc;
mod hooks;
pub mod inspect;
pub mod isolated;
pub mod land;
pub mod lazy;
mod net;
pub mod news;
pub mod notes;
pub mod observe;
pub mod part;
pub mod patch;
pub mod review;
pub mod sessions;
pub mod share;
mod survey;
pub mod undo;
mod work;
