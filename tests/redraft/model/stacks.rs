//! Two sessions and a person work at random in one tree, beside a model that keeps an editor's undo and redo stacks.

use std::collections::BTreeMap;

use super::files::{CELLS, Delta, PATHS, Tree, read_tree, text, without};
use redraft::{Code, Durability, Options, Restore, Session, Squash, Undo, report::Outcome};

use crate::support::Repo;

/// Something that undo or redo can take back.
#[derive(Clone)]
struct Entry {
    change: Delta,
    /// The session's edits that were in force before it.
    standing: Vec<Delta>,
    is_fresh_rollback: bool,
}

#[derive(Default)]
struct Stacks {
    standing: Vec<Delta>,
    undo: Vec<Entry>,
    redo: Vec<Entry>,
}

struct World {
    repo: Repo,
    random: fastrand::Rng,
    disk: Tree,
    main: Tree,
    sessions: [(Session, Stacks); 2],
    last_value: u32,
    trace: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let disk = Tree::from([("a", [1, 2, 3, 4]), ("dir/c", [5, 6, 7, 8])]);
        let repo = Repo::with(&[("a", &text(&disk["a"])), ("dir/c", &text(&disk["dir/c"]))]);
        let workspace = Options::new().durability(Durability::Relaxed).open(&repo.root).unwrap();
        let sessions = ["x", "y"].map(|name| (workspace.session(name).unwrap(), Stacks::default()));
        let (random, trace) = (fastrand::Rng::with_seed(seed), vec![format!("seed {seed}")]);
        Self { repo, random, main: disk.clone(), disk, sessions, last_value: 8, trace }
    }

    fn fresh(&mut self) -> u32 {
        self.last_value += 1;
        self.last_value
    }

    fn on_disk(&self) -> Tree {
        read_tree(|path| std::fs::read_to_string(self.repo.path(path)).ok())
    }

    fn on_main(&self) -> Tree {
        let listed = self.repo.git(&["ls-tree", "-r", "--name-only", "main"]);
        read_tree(|path| {
            listed.lines().any(|name| name == path).then(|| self.repo.git(&["show", &format!("main:{path}")]))
        })
    }

    fn person(&mut self) -> &'static str {
        let (path, cell, value) = (PATHS[self.random.usize(..2)], self.random.usize(..CELLS), self.fresh());
        if let Some(file) = self.disk.get_mut(path) {
            file[cell] = value;
            self.repo.put(path, text(file));
        }
        "outside change"
    }

    fn edit(&mut self, who: usize) -> &'static str {
        let [path, other] =
            [0, 2].map(|least| self.random.usize(least..4)).map(|at| PATHS[if at < 2 { at } else { at + 2 * who }]);
        let is_shared = PATHS[..2].contains(&path);
        let (session, before, values) =
            (self.sessions[who].0.clone(), self.disk.clone(), [(); CELLS].map(|()| self.fresh()));
        let (result, name) = match (before.get(path), self.random.u8(..10)) {
            (None, _) => {
                self.disk.insert(path, values);
                (session.create(path, text(&values)), "create")
            }
            (Some(_), 0 | 1) if !is_shared => {
                self.disk.remove(path);
                (session.delete(path), "delete")
            }
            (Some(file), 2..6) if !is_shared && !before.contains_key(other) => {
                self.disk.remove(path);
                self.disk.insert(other, *file);
                (session.rename(path, other), "move")
            }
            (Some(file), _) => {
                let cell = self.random.usize(..CELLS);
                self.disk.get_mut(path).unwrap()[cell] = values[0];
                (session.replace(path, &format!("<{}>", file[cell]), &format!("<{}>", values[0])), "replace")
            }
        };
        result.unwrap();
        let (stacks, change) = (&mut self.sessions[who].1, Delta { from: before, to: self.disk.clone() });
        stacks.undo.push(Entry { change: change.clone(), standing: stacks.standing.clone(), is_fresh_rollback: false });
        stacks.standing.push(change);
        stacks.redo.clear();
        stacks.undo.iter_mut().for_each(|entry| entry.is_fresh_rollback = false);
        name
    }

    #[track_caller]
    fn expect(&self, result: &redraft::Result<Outcome>, codes: &[Code]) {
        assert!(result.as_ref().is_err_and(|error| codes.contains(&error.code())), "{result:?}\n{:#?}", self.trace);
    }

    fn walk(&mut self, who: usize, is_redo: bool) -> &'static str {
        let (session, stacks) = &self.sessions[who];
        let result = if is_redo { session.redo(Undo::new()) } else { session.undo(Undo::new()) };
        let redoes_rollback = is_redo && stacks.undo.last().is_some_and(|entry| entry.is_fresh_rollback);
        let Some(entry) = if is_redo && !redoes_rollback { stacks.redo.last() } else { stacks.undo.last() }.cloned()
        else {
            self.expect(&result, &[Code::NothingToUndo, Code::SessionClosed]);
            return "nothing to take back";
        };
        let Some(tree) = entry.change.inverse().apply(&self.disk) else {
            self.expect(&result, &[Code::Conflict]);
            return "undo or redo in conflict";
        };
        assert!(result.is_ok(), "{result:?}\n{:#?}", self.trace);
        let stacks = &mut self.sessions[who].1;
        let change = Delta { from: std::mem::replace(&mut self.disk, tree.clone()), to: tree };
        let standing = std::mem::replace(&mut stacks.standing, entry.standing);
        let taken = Entry { change, standing, is_fresh_rollback: false };
        if redoes_rollback {
            stacks.undo.pop();
        } else if is_redo {
            // What is undone next is the step itself, as it was first made.
            let original = stacks.redo.pop().and(stacks.redo.pop()).unwrap();
            stacks.undo.push(original);
        } else {
            let original = stacks.undo.pop().unwrap();
            stacks.redo.extend([Entry { is_fresh_rollback: false, ..original }, taken]);
        }
        if is_redo { "redo" } else { "undo" }
    }

    fn rollback(&mut self, who: usize) -> &'static str {
        let (session, stacks) = &self.sessions[who];
        // The stacks do not say what a rollback means for a pending redo.
        if !stacks.redo.is_empty() || stacks.standing.is_empty() {
            return "skipped";
        }
        let result = session.rollback(0, Restore::new());
        let Some(tree) = without(&stacks.standing, &self.disk).or_else(|| self.lenient(who, result.is_ok())) else {
            self.expect(&result, &[Code::Conflict]);
            return "rollback in conflict";
        };
        assert!(result.is_ok(), "{result:?}\n{:#?}", self.trace);
        // One that only removes an empty directory is a step too.
        if tree != self.disk || result.is_ok_and(|outcome| outcome.step.is_some()) {
            let stacks = &mut self.sessions[who].1;
            let change = Delta { from: std::mem::replace(&mut self.disk, tree.clone()), to: tree };
            stacks.undo.push(Entry { change, standing: std::mem::take(&mut stacks.standing), is_fresh_rollback: true });
        }
        "rollback"
    }

    /// Redraft may succeed where the model cannot, as when a cell was changed and changed back. It must then have
    /// touched only values that the session itself put there.
    fn lenient(&self, who: usize, succeeded: bool) -> Option<Tree> {
        let now = self.on_disk();
        for (path, file) in &self.disk {
            for cell in (0..CELLS).filter(|&cell| now.get(path).is_none_or(|now| now[cell] != file[cell])) {
                assert!(self.has_written(who, path, cell, file[cell]), "{path} lost {}\n{:#?}", file[cell], self.trace);
            }
        }
        succeeded.then_some(now)
    }

    fn has_written(&self, who: usize, path: &str, cell: usize, value: u32) -> bool {
        let holds = |tree: &Tree| tree.get(path).is_some_and(|file| file[cell] == value);
        self.sessions[who].1.standing.iter().any(|change| holds(&change.to) && !holds(&change.from))
    }

    fn squash(&mut self, who: usize) -> &'static str {
        let (session, stacks) = &self.sessions[who];
        let result = session.squash(Squash::new());
        let main = self.on_main();
        let net = without(&stacks.standing, &self.disk).map(|from| Delta { from, to: self.disk.clone() });
        // A file that main lacks lands whole, which the model leaves to the check below.
        let is_plain = |net: &Delta| {
            PATHS.iter().all(|path| {
                net.from.get(path) == net.to.get(path) || net.from.contains_key(path) == self.main.contains_key(path)
            })
        };
        if let Some(expected) = net.filter(is_plain).and_then(|net| net.apply(&self.main)) {
            assert_eq!(main, expected, "{result:?}\n{:#?}", self.trace);
        }
        for (path, old, new) in self.main.iter().filter_map(|(path, old)| Some((path, old, main.get(path)?))) {
            for cell in (0..CELLS).filter(|&cell| old[cell] != new[cell]) {
                assert!(self.has_written(who, path, cell, new[cell]), "{path} gained {}\n{:#?}", new[cell], self.trace);
            }
        }
        assert_eq!(self.repo.git(&["diff", "--cached", "--name-only"]), "");
        let has_landed = result.as_ref().is_ok_and(|landed| landed.commit.is_some());
        assert_eq!(has_landed, main != self.main);
        self.main = main;
        if has_landed {
            self.sessions[who].1 = Stacks::default();
            return "squash";
        }
        match result.map_err(|error| error.code()) {
            Err(Code::Conflict) => "squash in conflict",
            Ok(_) | Err(Code::NotFound | Code::SessionClosed) => "skipped",
            Err(code) => panic!("{code}\n{:#?}", self.trace),
        }
    }
}

#[test]
fn random_work_by_two_sessions_and_a_person_matches_the_model() {
    let mut counts = BTreeMap::<_, u32>::new();
    for seed in super::seeds(8) {
        let mut world = World::new(seed);
        for _ in 0..60 {
            let who = world.random.usize(..2);
            let name = match world.random.u8(..20) {
                0..8 => world.edit(who),
                8..10 => world.person(),
                10..14 => world.walk(who, false),
                14..16 => world.walk(who, true),
                16..18 => world.rollback(who),
                _ => world.squash(who),
            };
            world.trace.push(format!("{who} {name}: {:?}", world.disk));
            assert_eq!(world.on_disk(), world.disk, "{:#?}", world.trace);
            *counts.entry(name).or_default() += 1;
        }
    }
    println!("{counts:?}");
    if super::seeds(8).end >= 8 {
        assert_eq!(counts.len(), 14, "some kind of outcome never came up: {counts:?}");
    }
}
