//! Redraft's text operations. They are pure, and work on bytes so that whatever lies outside an edit survives it.
//!
//! - [`Document`] separates a file's text from its encoding, and makes exact edits.
//! - [`diff`] compares two versions line by line.
//! - [`lazy`] merges a lazy edit, or verifies a model's merge of it.
//! - [`lineage`] knows who wrote each line; blame, undo and squash are views of it.
//! - [`patch`] reads and applies V4A patches and unified diffs.
//!
//! This crate is internal to Redraft and has no stable API.

pub mod diff;
mod document;
mod endings;
pub mod lazy;
pub mod lineage;
mod nearest;
pub mod patch;
mod replace;
mod syntax;

pub use document::{Document, TextError, is_binary};
