//! Random work, beside models that know the right result.

mod files;
mod program;
mod stacks;
mod stories;

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("REDRAFT_LONG").is_some() { 20 * quick } else { quick }
}
