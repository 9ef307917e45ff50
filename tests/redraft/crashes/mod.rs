//! Failing disks, power cuts, kills and crowds. `docs/guarantees.md` states what these tests hold Redraft to.

mod bystanders;
mod failures;
mod machine;
mod power;
mod probe;
mod processes;
mod scenarios;
mod state;
mod world;

fn is_long_run() -> bool {
    std::env::var_os("REDRAFT_LONG").is_some_and(|value| value == "1")
}

/// A test for each scenario, so that they run side by side and fail apart.
macro_rules! in_every_scenario {
    ($check:ident) => {
        crate::crashes::in_every_scenario!($check: first_edit, first_edit_in_a_plain_folder, edit, transaction, undo,
            squash, squash_of_a_part, squash_by_turn, squash_into_another_work_tree, reused_name, edit_with_a_request_id, undo_with_a_request_id,
            squash_with_a_request_id, tool_edit_during_a_command, edit_without_hard_links,
            edit_with_one_flush_a_round, transaction_with_one_flush_a_round, squash_with_one_flush_a_round,
            squash_without_hard_links, switch, turn, scan_after_an_ignore_rule_has_gone);
    };
    ($check:ident: $($scenario:ident),*) => {
        mod $check {
            $(#[test]
            fn $scenario() {
                super::$check(&crate::crashes::world::World::new(crate::crashes::scenarios::$scenario()));
            })*
        }
    };
}
use in_every_scenario;
