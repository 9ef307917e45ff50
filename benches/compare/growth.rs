//! What must not grow with the number of steps or sessions.

use redraft::Durability::*;

use crate::{
    REDRAFT,
    measure::{Times, side, time},
    tree::{Tree, content},
};

pub fn status(times: &mut Times, generated: &dyn Fn(&str) -> Tree) {
    let sizes = [
        ("status at 300 steps", 300, 0),
        ("status at 3,000 steps", 3000, 0),
        ("status beside 30 sessions", 10, 30),
        ("status beside 300 sessions", 10, 300),
    ];
    let sides = sizes.map(|(name, steps, others)| {
        let tree = generated(name);
        (0..others)
            .for_each(|other| _ = tree.library_edit(&tree.session(&format!("s{other}"), Relaxed), 109, other + 1));
        let session = tree.session("shown", Relaxed);
        (1..=steps).for_each(|step| _ = tree.library_edit(&session, step % 10, step));
        side(name, 20, move |_| time(|| tree.run(REDRAFT, &["--session", "shown", "status"])))
    });
    times.take(5, sides.into());
}

pub fn publish(tree: &Tree) -> Option<String> {
    let rest: String =
        (0..5).map(|part| content(0).replace("<0>", "").replace("value", &format!("v{part}val"))).collect();
    std::fs::write(tree.root.join(tree.file(0)), content(0) + &rest).unwrap();
    tree.shell("git commit -qam Larger; git init -q --bare .git/remote");
    let session = tree.session("long", Relaxed);
    (1..=3000).for_each(|step| _ = tree.library_edit(&session, 0, step));
    let peak = tree.peak_megabytes(&["--session", "long", "publish", ".git/remote"])?;
    Some(format!("Peak memory of a publish of 3,000 steps on a 120 KB file, with Git's: {peak:.1} MB"))
}

pub fn closed_sessions(times: &mut Times, crowded: &Tree, empty: &Tree) {
    for number in 1..=1000 {
        let session = crowded.session(&format!("closed-{number}"), Relaxed);
        session.start().and_then(|_| session.discard()).unwrap();
    }
    let edit = |name, tree| {
        let session = Tree::session(tree, "open", Full);
        side(name, 60, move |number| tree.library_edit(&session, 0, number))
    };
    times.take(5, vec![edit("edit beside 1,000 closed sessions", crowded), edit("edit beside none", empty)]);
}

pub fn long_session(times: &mut Times, tree: &Tree) -> String {
    let used = || {
        tree.run(REDRAFT, &["gc"]);
        tree.shell("du -sk .git | cut -f1").parse::<f64>().unwrap()
    };
    let (before, filling) = (used(), tree.session("long", Relaxed));
    (1..=10_000).for_each(|number| _ = tree.library_edit(&filling, 104, number));
    let note = format!("Disk for 10,000 edits, after gc: {:.2} KB a step", (used() - before) / 1e4);
    let (long, mut short, mut steps) = (tree.session("long", Full), tree.session("short", Full), 0);
    let after_few = |number| {
        steps += 1;
        if steps % 20 == 0 {
            short = tree.session(&format!("short-{steps}"), Full);
        }
        tree.library_edit(&short, 105, number)
    };
    let after_many = |number| tree.library_edit(&long, 104, 10_000 + number);
    times.take(5, vec![side("edit after 10,000 steps", 60, after_many), side("edit after 10 steps", 60, after_few)]);
    note
}
