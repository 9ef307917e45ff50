//! What people and their Git do between a crash and its recovery.

use std::fs;

use super::{
    machine::Event,
    probe::WORKING,
    scenarios::{self, Scenario},
    state::differences,
    world::{Side, World},
};

/// The scenario, killed just after it has renamed something to a path with this ending.
fn killed_after(scenario: Scenario, ending: &str) -> World {
    let world = World::new(scenario);
    let point = world
        .events
        .iter()
        .position(|event| matches!(event, Event::Rename(_, to) | Event::Exchange(_, to) if to.ends_with(ending)));
    world.load(&world.start.after(&world.events[..=point.unwrap()]).image());
    world
}

fn warnings_of_recovery(world: &World) -> String {
    let workspace = world.scenario.repo.workspace();
    workspace.sessions().unwrap();
    workspace.take_warnings().join("\n")
}

#[test]
fn a_file_written_since_the_crash_is_left_alone_and_reported() {
    let world = killed_after(scenarios::transaction(), "run.log");
    let repo = &world.scenario.repo;
    repo.put("a.txt", "a person's");
    assert!(warnings_of_recovery(&world).contains("someone has since written a.txt"));
    assert_eq!(differences(&world.read().unwrap(), &world.before), ["file project/a.txt"]);
    assert_eq!(repo.text("a.txt"), "a person's");
}

#[test]
fn a_directory_replaced_since_the_crash_does_not_block_recovery() {
    let world = killed_after(scenarios::transaction(), "run.log");
    let repo = &world.scenario.repo;
    repo.put("old", "now a file");
    assert!(warnings_of_recovery(&world).contains("someone has since written old"));
    assert_eq!(differences(&world.read().unwrap(), &world.before), ["file project/old", "file project/old/gone"]);
    assert_eq!(repo.text("old"), "now a file");
}

#[test]
fn an_edit_is_taken_back_if_head_has_moved_since_the_crash() {
    let world = killed_after(scenarios::edit(), "a.txt");
    world.scenario.repo.git(&["commit", "-q", "--allow-empty", "-m", "Move on"]);
    assert!(warnings_of_recovery(&world).contains("HEAD has moved"));
    assert_eq!(world.judge(), Ok(Side::Before));
}

#[test]
fn pruning_between_a_crash_and_its_recovery_loses_nothing() {
    let world = killed_after(scenarios::transaction(), "a.txt");
    world.scenario.repo.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(world.judge(), Ok(Side::After));
}

#[test]
fn recovery_leaves_the_locks_of_other_programs() {
    let world = killed_after(scenarios::edit(), "a.txt");
    let repo = &world.scenario.repo;
    let locks = [".git/index.lock", ".git/packed-refs.lock", ".git/refs/heads/main.lock"];
    locks.iter().for_each(|lock| repo.put(lock, ""));
    world.recover(WORKING).result.unwrap();
    locks.iter().for_each(|lock| fs::remove_file(repo.path(lock)).expect("the lock should still be there"));
    assert_eq!(world.judge(), Ok(Side::After));
}

#[test]
fn a_commit_after_a_kill_between_branch_and_index_does_not_revert_the_squash() {
    let world = killed_after(scenarios::squash(), "refs/heads/main");
    let repo = &world.scenario.repo;
    let early = repo.command("git").args(["commit", "-m", "Too early"]).output().unwrap();
    assert!(String::from_utf8_lossy(&early.stderr).contains("index.lock"), "{early:?}");
    assert_eq!(repo.json(&["log"], "").0, 0);
    repo.git(&["commit", "-q", "-m", "Mine"]);
    assert_eq!(repo.git(&["diff", "--name-status", "main~", "main"]), "A\tstaged\n");
    assert_eq!(repo.git(&["diff", "--name-status", "main~2", "main~"]), "M\ta.txt\nA\tnew/file\nD\told/gone\n");
    assert_eq!(repo.status(), "");
}

#[test]
fn recovery_never_writes_onto_a_tree_that_git_has_cleaned() {
    for clean in [&["stash", "-q", "-u"][..], &["checkout", "-q", "."]] {
        let world = World::new(scenarios::undo_with_a_request_id());
        let repo = &world.scenario.repo;
        for machine in world.interrupted() {
            world.load(&machine.image());
            repo.git(clean);
            warnings_of_recovery(&world);
            assert_eq!(repo.status(), "", "{clean:?}");
        }
    }
}
