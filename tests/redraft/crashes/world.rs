//! Plays a scenario on the real library, and judges what is left of it.

use std::{cell::Cell, path::PathBuf, sync::Arc};

use redraft::{Durability, Options, Result, Workspace, unstable::with_disk};

use super::{
    machine::{Event, Image, Machine, read_image, write_image},
    probe::{Outage, Probe, WORKING},
    scenarios::Scenario,
    state::{State, differences, recover_and_read},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

pub struct World {
    pub scenario: Scenario,
    pub home: PathBuf,
    /// The machine as the operation begins.
    pub start: Machine,
    /// What the operation does when nothing fails.
    pub events: Vec<Event>,
    pub calls: usize,
    pub before: State,
    pub after: State,
    judged: Cell<usize>,
    expects_damage: Cell<bool>,
}

/// One call, and what it did to the disk.
pub struct Played {
    pub result: Result<()>,
    pub events: Vec<Event>,
    pub calls: usize,
}

impl World {
    pub fn new(scenario: Scenario) -> Self {
        let home = scenario.repo.root.parent().unwrap().to_owned();
        let start = Machine::boot(&read_image(&home));
        let (events, calls, before, after, judged, expects_damage) = Default::default();
        let mut world = Self { scenario, home, start, events, calls, before, after, judged, expects_damage };

        let prelude = world.play(WORKING, world.scenario.prelude);
        prelude.result.unwrap();
        world.start = world.start.after(&prelude.events);
        let Played { result, events, calls } = world.play(WORKING, world.scenario.act);
        result.unwrap();
        assert_eq!(world.start.after(&events).image(), read_image(&world.home), "a write went round the seam");
        (world.events, world.calls, world.after) = (events, calls, world.read().unwrap());
        world.load(&world.start.image());
        world.before = world.read().unwrap();
        assert_ne!(world.before, world.after);
        world
    }

    /// Keeps `git fsck`, which would fail the test, away from repositories that are damaged on purpose.
    pub fn expect_damage(&self) {
        self.expects_damage.set(true);
    }

    pub fn load(&self, image: &Image) {
        write_image(&self.home, image);
    }

    /// Calls the library as a new process would, on what is loaded.
    pub fn play(&self, outage: Outage, act: fn(&Workspace) -> Result<()>) -> Played {
        let probe = Probe::new(&self.home, outage, &self.scenario);
        let options =
            with_disk(Options::new().providers(Vec::new()).durability(Durability::Full), Arc::clone(&probe) as _);
        let result = act(&options.open(&self.scenario.repo.root).unwrap());
        Played { result, events: probe.events(), calls: probe.calls() }
    }

    pub fn recover(&self, outage: Outage) -> Played {
        self.play(outage, |workspace| workspace.sessions().map(drop))
    }

    pub fn read(&self) -> std::result::Result<State, String> {
        recover_and_read(&self.home, &self.scenario.repo.root).map_err(|error| error.message)
    }

    /// Recovers what is loaded, which must then be wholly on one side of the operation.
    pub fn judge(&self) -> std::result::Result<Side, String> {
        let state = self.read()?;
        self.judged.set(self.judged.get() + 1);
        let is_due = self.judged.get().is_multiple_of(50) && !self.expects_damage.get();
        if is_due && state.keys().any(|key| key.starts_with("session")) {
            self.scenario.repo.git(&["fsck", "--strict"]);
        }
        if state == self.after {
            Ok(Side::After)
        } else if state == self.before || Some(&state) == self.archived().as_ref() {
            Ok(Side::Before)
        } else {
            let [before, after] = [&self.before, &self.after].map(|side| differences(&state, side));
            let first = after.first().map(|key| (state.get(key.as_str()), self.after.get(key.as_str())));
            Err(format!("half applied: unlike before in {before:?}, and unlike after in {after:?}, as in {first:?}"))
        }
    }

    /// The state before, with the closed session under its new name.
    fn archived(&self) -> Option<State> {
        let prefix = format!("session {}", self.scenario.archives?);
        let rest = self.before.clone().into_iter().filter(|(key, _)| !key.starts_with("session"));
        Some(rest.chain(self.after.clone().into_iter().filter(|(key, _)| key.starts_with(&prefix))).collect())
    }

    /// The machines that a kill can leave with the journal's record open.
    pub fn interrupted(&self) -> Vec<Machine> {
        let machines = (0..self.events.len()).map(|count| self.start.after(&self.events[..count]));
        let is_open =
            |image: Image| image.iter().any(|(path, node)| path.contains("/journal-") && node.1.starts_with(b"+"));
        machines.filter(|machine| is_open(machine.image())).collect()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        println!("judged {} states", self.judged.get());
        if !std::thread::panicking() {
            self.load(&self.start.after(&self.events).image());
        }
    }
}

/// All of `items` in a long run, and otherwise `count` of them, spread evenly.
pub fn sample<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let stride = if super::is_long_run() { 1 } else { items.len().div_ceil(count).max(1) };
    items.into_iter().skip(stride / 2).step_by(stride).collect()
}
