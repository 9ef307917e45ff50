//! What a program needs to build its own front end.

use redraft::{Code, Options, Restore, Search, Squash, report::Hunk};
use serde_json::{Value, json};

use crate::support::{Repo, TEN_LINES, code};

fn open(repo: &Repo, policy: Value) -> redraft::Result<redraft::Session> {
    Options::new().policy(policy).open(&repo.root)?.session("s")
}

#[test]
fn the_repository_s_file_tightens_a_program_s_policy_and_never_loosens_it() {
    let file = "paths = {deny = ['b'], allow = ['asked', '__pycache__'], not_secret = ['.env', 'own'], secret = ['theirs']}\nlimits.file_bytes = 999\nlimits.change_files = 1";
    let repo = Repo::with(&[("redraft.toml", file)]);
    let paths = json!({"deny": ["a"], "ask": ["asked"], "secret": ["own"], "allow": ["node_modules"], "not_secret": [".envrc"]});
    let session = open(&repo, json!({"paths": paths, "limits": {"file_bytes": 5}})).unwrap();
    let refusal = |path, text| session.with_dry_run().create(path, text).err().map(|error| error.code());
    let paths = ["a", "b", "asked", "own", "theirs", ".env", "__pycache__/x", "node_modules/x", ".envrc"];
    let (denied, asked) = (Some(Code::Protected), Some(Code::ApprovalRequired));
    assert_eq!(
        paths.map(|path| refusal(path, "")),
        [denied, denied, asked, asked, asked, asked, Some(Code::Excluded), None, None]
    );
    assert_eq!(refusal("long", "123456"), Some(Code::TooLarge));
    let mut two = session.transaction();
    assert_eq!(code(two.create("x", "").and_then(|()| two.create("y", ""))), Code::TooLarge);
}

#[test]
fn a_program_chooses_containment_and_learns_of_a_mistake_at_once() {
    let repo = Repo::new();
    assert_eq!(code(open(&repo, json!({})).unwrap().create("../out", "")), Code::OutsideWorkspace);
    open(&repo, json!({"containment": "none"})).unwrap().create("../out", "").unwrap();
    for wrong in [json!({"deny": []}), json!({"paths": {"deny": ["../x"]}}), json!({"containment": 1}), json!([])] {
        assert_eq!(code(open(&repo, wrong)), Code::InvalidInput);
    }
}

#[test]
fn each_hunk_names_its_steps_and_can_be_taken_back_alone() {
    let repo = Repo::new();
    let session = repo.session();
    for (old, new) in [("two", "2"), ("five\n", ""), ("nine", "9"), ("three", "3")] {
        session.replace("a.txt", old, new).unwrap();
    }
    repo.change("a.txt", "one", "mine\none");
    let diff = session.diff().unwrap();
    let brief = |hunk: Hunk| (hunk.lines, hunk.removed.concat(), hunk.added.concat(), hunk.steps);
    let expected = [
        ((3, 4), "two\nthree\n", "2\n3\n", vec![1, 4]),
        ((6, 6), "five\n", "", vec![2]),
        ((9, 9), "nine\n", "9\n", vec![3]),
    ];
    session.rollback(0, Restore::new().path("a.txt").lines(6..=6)).unwrap();
    assert_eq!(repo.text("a.txt"), format!("mine\n{}", TEN_LINES.replace("two\nthree", "2\n3").replace("nine", "9")));
    assert_eq!(
        diff.files[0].hunk_list().into_iter().map(brief).collect::<Vec<_>>(),
        expected.map(|(lines, old, new, steps)| (lines, old.to_owned(), new.to_owned(), steps))
    );
    session.create("new", "a\n").unwrap();
    let deleted = session.delete("a.txt").unwrap().step.unwrap();
    let steps: Vec<_> =
        session.diff().unwrap().files.iter().map(|file| file.hunk_list()[0].steps.last().copied()).collect();
    assert_eq!(steps, [Some(deleted), Some(deleted - 1)]);
}

#[test]
fn listing_and_searching_obey_the_policy() {
    let repo = Repo::with(&[("src/a.py", "KEY = 1\n"), ("hidden/b.py", "KEY = 2\n")]);
    repo.put(".env", "KEY=3\n");
    let session = open(&repo, json!({"paths": {"deny": ["hidden"]}})).unwrap();
    let listed: Vec<_> = session.list(".").unwrap().into_iter().map(|it| (it.name, it.is_dir, it.is_secret)).collect();
    assert_eq!(listed, [(".env".into(), false, true), ("src".into(), true, false)]);
    assert_eq!(session.glob("*", Search::new()).unwrap(), ["src/a.py"]);
    assert_eq!(session.grep("KEY", Search::new()).unwrap().iter().map(|it| &it.text).collect::<Vec<_>>(), ["KEY = 1"]);
    assert_eq!((session.stat("src/a.py").unwrap().unwrap().size, session.stat("gone").unwrap()), (8, None));
    assert_eq!(code(session.stat("hidden/b.py")), Code::Protected);
}

#[test]
fn a_session_without_a_step_rolls_back_and_lands_as_nothing() {
    for repo in [Repo::new(), Repo::plain()] {
        let before = repo.files();
        assert_eq!(repo.session().rollback(0, Restore::new()).unwrap().step, None);
        assert_eq!(repo.session().squash(Squash::new()).unwrap().commit, None);
        assert_eq!((repo.files(), repo.workspace().sessions().unwrap()), (before, Vec::new()));
        assert_eq!(repo.json(&["squash", "--session", "mistyped"], "").1["error"]["code"], "not_found");
    }
}

#[test]
fn a_hunk_among_repeated_lines_is_rejected_or_landed_by_its_own_lines() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..40 {
        let mut lines =
            |count| (0..random.usize(count)).map(|_| ["}\n", "log()\n", "\n"][random.usize(..3)]).collect::<String>();
        let (above, gone, below) = (lines(0..3), lines(1..3), lines(0..3));
        let mut sides = [gone.as_str(), ""].map(|middle| format!("first\n{above}{middle}{below}far\naway\nend\n"));
        sides.rotate_left(random.usize(..2));
        let [old, new] = &sides;
        let (repo, lands) = (Repo::with(&[("f", old)]), random.bool());
        let session = repo.session();
        session.write("f", new.replace("end", "END")).unwrap();
        let hunks = session.diff().unwrap().files[0].hunk_list();
        let [Hunk { lines: (first, last), .. }, _] = hunks[..] else { continue };
        if lands {
            session.squash(Squash::new().part(redraft::Part::new().path("f").lines(first..=last))).unwrap();
            assert_eq!(repo.git(&["show", "HEAD:f"]).trim_end(), new.trim_end(), "{old:?}");
        } else {
            session.rollback(0, Restore::new().path("f").lines(first..=last)).unwrap();
            assert_eq!(repo.text("f"), old.replace("end", "END"), "{new:?}");
        }
    }
}

#[test]
fn a_line_that_gained_its_ending_does_not_join_two_hunks() {
    let repo = Repo::with(&[("f", "one\ntwo\nthree")]);
    repo.session().write("f", "one\n2\nthree\nfour").unwrap();
    repo.put("f", "one\n2\nthree\nfour\nmine");
    repo.session().rollback(0, Restore::new().path("f").lines(2..=2)).unwrap();
    assert_eq!(repo.text("f"), "one\ntwo\nthree\nfour\nmine");
}

#[test]
fn a_comment_quotes_nothing_that_its_reader_may_not_see() {
    let repo = Repo::new();
    repo.session().replace("a.txt", "two", "2").unwrap();
    repo.session().add_comment("a.txt", 1, "See this").unwrap();
    for rule in ["deny", "secret"] {
        let session = open(&repo, json!({"paths": {rule: ["a.txt"]}})).unwrap();
        assert_eq!(
            [&session.comments().unwrap()[0], &session.resolve_comment(1).unwrap()].map(|it| &it.quote),
            [&None; 2]
        );
    }
}
