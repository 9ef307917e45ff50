use redraft::{Code, Part, Squash};

use super::numbers;
use crate::support::Repo;

const FILES: [&str; 4] = ["a", "b", "c", "d/e"];

/// Edits, with repeated lines, moves and undos. A person keeps a line of their own at the end of `a`.
fn work(repo: &Repo, random: &mut fastrand::Rng) {
    repo.put("a", repo.text("a") + "mine\n");
    for step in 0..random.usize(4..14) {
        let (session, name) =
            (repo.session().with_turn(&format!("t{}", step / 3)), FILES[random.usize(..7).saturating_sub(3)]);
        let text = std::fs::read_to_string(repo.path(name)).unwrap_or_default();
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        let room = lines.len().saturating_sub(if name == "a" { 3 } else { 0 });
        let (at, new) = (random.usize(..=room), if random.u8(..4) == 0 { "}".into() } else { format!("step {step}") });
        match random.u8(..12) {
            0 => drop(session.undo(redraft::Undo::new())),
            1 if name != "a" => drop(session.delete(name)),
            2 if name != "a" => drop(session.rename(name, FILES[random.usize(1..4)])),
            choice => {
                let added = [new, format!("more {step}")].into_iter().take(usize::from(choice % 3));
                lines.splice(at..(at + random.usize(..3)).min(room), added);
                session.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
            }
        }
    }
}

#[test]
fn any_sequence_of_parts_ends_in_the_tree_of_the_whole() {
    let (seeds, mut parts_landed) = (if std::env::var_os("REDRAFT_LONG").is_some() { 1500 } else { 40 }, 0);
    for seed in 0..seeds {
        let [whole, parted] = [numbers(), numbers()];
        [&whole, &parted].iter().for_each(|repo| work(repo, &mut fastrand::Rng::with_seed(seed)));
        let (session, disk, mut random) = (parted.session(), parted.files(), fastrand::Rng::with_seed(!seed));
        let Some(info) = session.info().unwrap() else { continue };
        whole.session().squash(Squash::new()).unwrap();
        for _ in 0..8 {
            let (name, first, line) = (FILES[random.usize(..4)], random.u64(1..=info.step_count), random.usize(1..20));
            let part = match random.u8(..5) {
                0 => Part::new().path(name),
                1 => Part::new().steps(first..=random.u64(first..=info.step_count)),
                2 => Part::new().turn(format!("t{}", random.u8(..4))),
                3 => Part::new().path("a").lines(line..=line + 3),
                _ => Part::new().path(name).lines(1..=1),
            };
            let (before, options) = (parted.state(), Squash::new().part(part.clone()).by_turn(random.u8(..4) == 0));
            match session.squash(options).map_err(|error| (error.code(), error)) {
                Ok(landed) => parts_landed += usize::from(landed.commit.is_some()),
                Err((Code::NotFound | Code::Conflict | Code::InvalidInput | Code::SessionClosed, _)) => {
                    assert_eq!(parted.state(), before)
                }
                Err((_, error)) => panic!("seed {seed}, {part:?}: {error}"),
            }
        }
        let rest = session.squash(Squash::new().by_turn(random.bool()));
        assert!(rest.as_ref().err().is_none_or(|error| error.code() == Code::SessionClosed), "seed {seed}: {rest:?}");
        let [expected, found] = [&whole, &parted].map(|repo| repo.git(&["grep", "", "main"]) + &repo.status());
        assert_eq!((found, parted.files()), (expected, disk), "seed {seed}");
        assert!(!parted.git(&["log", "-p", "main"]).contains("mine"), "seed {seed}");
    }
    assert!(parts_landed as u64 > seeds, "only {parts_landed} parts landed");
}
