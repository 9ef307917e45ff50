//! The power fails, or the process dies, at every point.

use super::{
    failures::a_retry_is_durable,
    in_every_scenario, is_long_run,
    machine::{Event, Fate, Image, Machine},
    probe::WORKING,
    world::{Side, World, sample},
};

in_every_scenario!(a_power_cut_leaves_all_or_nothing);
in_every_scenario!(a_kill_after_any_write_leaves_all_or_nothing);
in_every_scenario!(a_power_cut_during_recovery_leaves_all_or_nothing);
in_every_scenario!(leaving_out_any_sync_is_caught);

const SHADOW: &str = "project/.git/refs/shadow/";
const BRANCH: &str = "project/.git/refs/heads/main";

/// Ways for `count` changes to fare: all lost, all kept, then each one against the rest, and some at random.
fn fates(count: usize) -> Vec<Vec<Fate>> {
    use Fate::*;
    let mut all = vec![vec![Lost; count], vec![Kept; count]];
    for odd in (0..count).rev() {
        for (one, rest) in [(Kept, Lost), (Lost, Kept)] {
            all.push((0..count).map(|index| if index == odd { one } else { rest }).collect());
        }
    }
    let mut random = fastrand::Rng::with_seed(count as u64);
    for _ in 0..count * if is_long_run() { 4 } else { 1 } {
        all.push((0..count).map(|_| [Kept, Kept, Kept, Lost, Torn, Blank][random.usize(..6)]).collect());
    }
    all
}

/// A cut between two syncs leaves a subset of what is at risk just before the second, so these points cover all.
fn cut_points(events: &[Event]) -> Vec<usize> {
    (0..=events.len())
        .filter(|&point| matches!(events.get(point), None | Some(Event::Sync(_) | Event::Flush)))
        .collect()
}

/// Judges what a cut left. What was `acknowledged` must be there.
fn survives(world: &World, image: &Image, acknowledged: Option<Side>) -> Result<(), String> {
    if world.scenario.archives.is_some() {
        // The user's `git gc` may run before recovery does.
        let tip = &world.start.image()[&format!("{SHADOW}s")];
        if !image.iter().any(|(path, node)| path.starts_with(SHADOW) && !path.ends_with(".lock") && node == tip) {
            return Err("no ref holds the closed session".into());
        }
    }
    world.load(image);
    let side = world.judge()?;
    if side != acknowledged.unwrap_or(side) {
        return Err(format!("the state is {side:?}, against what was acknowledged"));
    }
    if acknowledged == Some(Side::After) && world.before.get("branch") != world.after.get("branch") {
        // The user takes the squash back with `git reset`, and Redraft must not make it again.
        let mut reset = image.clone();
        reset.extend(world.start.image().into_iter().filter(|(path, _)| path == BRANCH || path.ends_with("/index")));
        world.load(&reset);
        if world.read()?.get("branch") != world.before.get("branch") {
            return Err("a finished squash was made again".into());
        }
    }
    Ok(())
}

/// Cuts the power at each point of `events`, in about `effort` ways. By their end, the state must be `outcome`.
fn cut_everywhere(
    world: &World,
    start: &Machine,
    events: &[Event],
    outcome: Side,
    effort: usize,
) -> Result<(), String> {
    for point in cut_points(events) {
        let machine = start.after(&events[..point]);
        let mut all = fates(machine.at_risk());
        let rest = all.split_off(1);
        for fates in all.into_iter().chain(sample(rest, effort)) {
            survives(world, &machine.cut(|index| fates[index]), (point == events.len()).then_some(outcome))
                .map_err(|fault| format!("cut at {point} of {}, with {fates:?}: {fault}", events.len()))?;
        }
    }
    Ok(())
}

fn a_power_cut_leaves_all_or_nothing(world: &World) {
    cut_everywhere(world, &world.start, &world.events, Side::After, 8).unwrap();
}

fn a_kill_after_any_write_leaves_all_or_nothing(world: &World) {
    let retried = sample((0..world.events.len()).collect(), if world.scenario.repeatable { 100 } else { 6 });
    for point in 0..world.events.len() {
        let machine = world.start.after(&world.events[..point]);
        world.load(&machine.image());
        let side = world.judge().unwrap_or_else(|fault| panic!("killed at {point}: {fault}"));
        if retried.contains(&point) {
            a_retry_is_durable(world, &machine, side, &format!("killed at {point}"));
        }
    }
}

fn a_power_cut_during_recovery_leaves_all_or_nothing(world: &World) {
    for (point, killed) in sample(world.interrupted().into_iter().enumerate().collect(), 2) {
        let cut = Machine::boot(&killed.cut(|index| if (index + point) % 3 == 0 { Fate::Lost } else { Fate::Kept }));
        for (first, machine) in [("a kill", killed), ("a power cut", cut)] {
            world.load(&machine.image());
            let recovery = world.recover(WORKING);
            recovery.result.unwrap();
            let side = world.judge().unwrap();
            // Recovery has many more points than an operation, so each gets a few cuts even in a long run.
            let mut random = fastrand::Rng::with_seed(point as u64);
            for second in cut_points(&recovery.events) {
                let machine = machine.after(&recovery.events[..second]);
                let all = fates(machine.at_risk());
                let chosen = (0..if is_long_run() { 4 } else { 1 }).map(|_| &all[random.usize(..all.len())]);
                let is_end = second == recovery.events.len();
                for fates in chosen.chain(is_end.then(|| &all[0])) {
                    survives(world, &machine.cut(|index| fates[index]), is_end.then_some(side)).unwrap_or_else(
                        |fault| panic!("{first} at {point}, then a cut at {second} with {fates:?}: {fault}"),
                    );
                }
            }
        }
    }
}

fn leaving_out_any_sync_is_caught(world: &World) {
    world.expect_damage();
    let syncs = (0..world.events.len()).filter(|&point| match &world.events[point] {
        Event::WriteOut(paths) => world.start.after(&world.events[..point]).holds_back(paths),
        other => matches!(other, Event::Sync(_) | Event::Flush),
    });
    let needless: Vec<_> = syncs.filter(|&sync| !is_missed(world, sync)).map(|sync| &world.events[sync]).collect();
    assert!(needless.is_empty(), "no power cut shows the need for {needless:?}");
}

#[test]
fn an_edit_flushes_three_times_where_one_flush_does_for_a_round() {
    let world = World::new(super::scenarios::edit_with_one_flush_a_round());
    let flushes = |event: &Event| match event {
        Event::Sync(paths) => paths.len(),
        other => matches!(other, Event::Flush).into(),
    };
    assert_eq!(world.events.iter().map(flushes).sum::<usize>(), 3);
}

/// Whether some power cut does harm if the event at `sync` is left out.
fn is_missed(world: &World, sync: usize) -> bool {
    let mut events = world.events.clone();
    events.remove(sync);
    let points = cut_points(&events).into_iter().filter(|&point| point >= sync);
    let machines: Vec<_> = points.map(|point| (point, world.start.after(&events[..point]))).collect();
    let mut cuts = Vec::new();
    for (point, machine) in &machines {
        cuts.extend(
            fates(machine.at_risk()).into_iter().enumerate().map(|(rank, fates)| (rank, *point, machine, fates)),
        );
    }
    cuts.sort_by_key(|cut| cut.0);
    cuts.iter().any(|(_, point, machine, fates)| {
        survives(world, &machine.cut(|index| fates[index]), (*point == events.len()).then_some(Side::After)).is_err()
    })
}
