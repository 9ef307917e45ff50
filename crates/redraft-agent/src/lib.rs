//! Agents' file tools, backed by Redraft.
//!
//! A [`Toolbox`] answers the calls of one [`ToolSet`] in one session. A call that changes files is one undoable step.
//!
//! ```
//! use redraft_agent::{ToolSet, Toolbox};
//! use serde_json::json;
//!
//! # let folder = tempfile::tempdir()?;
//! let session = redraft::Workspace::open(&folder)?.current_session();
//! let tools = Toolbox::new(&session, ToolSet::Default);
//! let reply = tools.call("create_file", json!({"file_path": "a.txt", "file_contents": "one\n"}))?;
//! assert_eq!(reply.outcome.and_then(|outcome| outcome.step), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod approval;
mod call;
mod definition;
mod dispatch;
mod hints;
#[cfg(feature = "hooks")]
#[doc(hidden)]
pub mod hooks;
#[cfg(feature = "mcp")]
#[doc(hidden)]
pub mod mcp;
mod pages;
mod proposals;
mod sets;
mod toolbox;
mod tools;

pub use approval::{ApprovalRequest, Decision, Risk};
pub use call::{Answer, Call, Reply, failure_text};
pub use definition::Definition;
#[cfg(feature = "hooks")]
pub use hooks::Hooks;
pub use pages::Pages;
pub use sets::{Profile, ToolSet};
pub use toolbox::Toolbox;
