//! The crate's one test binary.

mod lazy;
mod lineage;
mod patches;
