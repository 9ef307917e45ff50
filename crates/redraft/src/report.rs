//! What calls give back: outcomes, steps and diffs.
//!
//! These are plain data. Those without file content serialize with the command line's field names. Paths are from the
//! root; one that is not UTF-8 is in Git's C-style quotes.
//!
//! ```
//! use redraft::report::ChangeKind;
//!
//! # let folder = tempfile::tempdir()?;
//! # let session = redraft::Workspace::open(&folder)?.current_session();
//! let outcome = session.create("a.txt", "one\n")?;
//! assert_eq!((outcome.step, outcome.changes[0].kind), (Some(1), ChangeKind::Created));
//! assert!(outcome.diff.files[0].hunks().ends_with("+one\n"));
//! assert_eq!(session.log()?[0].subject, "Create a.txt");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::{
    base::report::{
        Change, ChangeKind, Contents, Diff, FileDiff, Flag, Hunk, Landed, Mention, Merge, Outcome, Privacy,
        SessionInfo, SessionState, Status, Step, StepKind, Turn, Verification,
    },
    history::refusals::Refusal,
    ops::{
        browse::Entry,
        doctor::{Finding, Health},
        gc::Collected,
        notes::Why,
        observe::{Observed, Uncovered, UncoveredReason},
        proposal::Proposal,
        review::{BlameLine, Comment, Origin},
        search::Match,
        share::{Fetched, Published},
    },
};
