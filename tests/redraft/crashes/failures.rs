//! Each call to the disk fails in turn, once and for good.

use super::{
    in_every_scenario,
    machine::{Fate, Machine, read_image},
    probe::{Outage, WORKING},
    state::files,
    world::{Side, World, sample},
};

in_every_scenario!(a_failing_disk_leaves_all_or_nothing);
in_every_scenario!(a_failing_recovery_can_be_run_again);

fn outages(calls: usize) -> Vec<Outage> {
    (0..calls).flat_map(|call| [call..call + 1, call..usize::MAX]).collect()
}

fn a_failing_disk_leaves_all_or_nothing(world: &World) {
    let (start, retried) = (world.start.image(), sample(outages(world.calls), 7));
    for outage in outages(world.calls) {
        world.load(&start);
        let played = world.play(outage.clone(), world.scenario.act);
        let context = format!("calls {outage:?} failed, giving {:?}", played.result);
        let promised = match played.result.map_err(|error| error.to_string()) {
            Ok(()) => Some(Side::After),
            Err(message) if message.contains("is committed") => Some(Side::After),
            Err(message) if world.scenario.only_records && message.contains("its own records") => Some(Side::After),
            Err(message) if message.contains("may be half applied") => None,
            // A scan stores its records before the checkpoint goes on.
            Err(message) if world.scenario.only_records && !message.contains("nothing was changed") => None,
            Err(_) => Some(Side::Before),
        };
        if promised == Some(Side::Before) && world.scenario.archives.is_none() {
            assert_eq!(files(&read_image(&world.home)), files(&start), "{context}");
        }
        // What changed nothing needs no judge.
        if played.events.is_empty() && promised == Some(Side::Before) {
            continue;
        }
        let side = world.judge().unwrap_or_else(|fault| panic!("{context}: {fault}"));
        assert_eq!(side, promised.unwrap_or(side), "{context}");
        if retried.contains(&outage) {
            let machine = world.start.after(&played.events);
            if promised.is_some() {
                world.load(&machine.cut(|_| Fate::Lost));
                // An error after the commit point acknowledges nothing, so a power cut may still go either way.
                let found = world.judge().unwrap_or_else(|fault| panic!("{context}, then a power cut: {fault}"));
                assert!(found == side || context.contains("is committed"), "{context}, then a power cut");
            }
            a_retry_is_durable(world, &machine, side, &context);
        }
    }
}

/// What a failure left unsynced must not be taken for durable by the next attempt.
pub fn a_retry_is_durable(world: &World, machine: &Machine, side: Side, context: &str) {
    world.load(&machine.image());
    let retry = match side {
        Side::After if !world.scenario.repeatable => world.recover(WORKING),
        _ => world.play(WORKING, world.scenario.act),
    };
    retry.result.unwrap_or_else(|error| panic!("{context}, and the retry failed: {error}"));
    world.load(&machine.after(&retry.events).cut(|_| Fate::Lost));
    assert_eq!(world.judge(), Ok(Side::After), "{context}, then a retry and a power cut");
}

fn a_failing_recovery_can_be_run_again(world: &World) {
    for (point, machine) in sample(world.interrupted().into_iter().enumerate().collect(), 2) {
        fail_recoveries(world, &machine, point, 9);
    }
}

#[test]
fn a_failing_recovery_never_takes_back_records_that_are_half_written() {
    let world = World::new(super::scenarios::turn());
    for (point, machine) in world.interrupted().iter().enumerate() {
        fail_recoveries(&world, machine, point, usize::MAX);
    }
}

#[test]
fn a_lock_on_the_index_that_a_failing_recovery_has_torn_does_not_stop_the_next() {
    let world = World::new(super::scenarios::squash_without_hard_links());
    // The squash has let go of the index, so recovery must lock it again.
    let (point, machine) = world.interrupted().into_iter().enumerate().next_back().unwrap();
    assert!(!machine.image().contains_key("project/.git/index.lock"));
    fail_recoveries(&world, &machine, point, usize::MAX);
}

/// Recovers from the kill at `point`. Outside a long run, it tries `count` outages.
fn fail_recoveries(world: &World, machine: &Machine, point: usize, count: usize) {
    let image = machine.image();
    world.load(&image);
    for outage in sample(outages(world.recover(WORKING).calls), count) {
        world.load(&image);
        world.recover(outage.clone());
        world.judge().unwrap_or_else(|fault| panic!("killed at {point}, then calls {outage:?} failed: {fault}"));
    }
}
