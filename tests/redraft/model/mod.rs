//! Random work, beside models that know the right result.

mod files;
mod program;
mod stacks;
mod stories;

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..match ["REDRAFT_LONG", "REDRAFT_FOLDING"].map(|name| std::env::var_os(name).is_some()) {
        [true, _] => 20 * quick,
        // That disk is a hundred times slower.
        [_, true] => quick / 8,
        _ => quick,
    }
}
