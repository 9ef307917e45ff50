//! The classes of the TypeScript package. Their comments are its reference, by way of `native.d.ts`.
#![cfg(feature = "addon")]

pub mod calls;
pub mod edits;
pub mod hooks;
pub mod options;
mod plugins;
pub mod report;
pub mod session;
pub mod toolbox;
pub mod transaction;
pub mod workspace;

/// Runs the `redraft` command, and ends the process.
#[napi_derive::napi]
pub fn run_command(words: Vec<String>) {
    redraft_cli::main(words.into_iter().map(Into::into))
}
