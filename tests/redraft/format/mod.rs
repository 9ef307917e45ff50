//! What an earlier release stored stays usable, and what a later one stored is refused.

mod busy;
mod make;
mod released;

use redraft::{Code, Undo};

use crate::support::Repo;

/// A journal that holds `json` as an open record.
pub fn open_record(json: &str) -> String {
    format!("+{} {json}\n", blake3::hash(json.as_bytes()))
}

#[test]
fn a_newer_format_is_refused_wherever_it_is_found() {
    let upgrades: [fn(&Repo); 3] = [
        |repo| repo.put(".git/redraft/journal", open_record(r#"{"format":3,"shape":"unknown"}"#)),
        |repo| repo.put(".git/redraft/sessions/s.json", r#"{"format":2,"shape":"unknown"}"#),
        |repo| {
            let message = "Later\n\nRedraft-Format: 2\nRedraft-Step: 2\nRedraft-Kind: unknown\n";
            let commit = repo.git(&["commit-tree", "-m", message, "-p", "shadow/s", "shadow/s^{tree}"]);
            repo.git(&["update-ref", "refs/shadow/s", commit.trim()]);
        },
    ];
    for upgrade in upgrades {
        let repo = Repo::new();
        let session = repo.session();
        session.replace("a.txt", "one", "1").unwrap();
        upgrade(&repo);
        let state = || (repo.state(), ["", "-0", "-1"].map(|slot| repo.text(&format!(".git/redraft/journal{slot}"))));
        let before = state();
        for error in [session.replace("a.txt", "two", "2"), session.undo(Undo::new())].map(Result::unwrap_err) {
            assert_eq!((error.code(), error.hint()), (Code::Corrupt, "Upgrade Redraft."), "{error}");
        }
        let [finding] = repo.workspace().doctor().unwrap().findings.try_into().unwrap();
        assert_eq!((finding.hint.as_str(), finding.command), ("Upgrade Redraft.", None));
        assert_eq!(state(), before);
    }
}

#[test]
fn an_empty_last_trailer_is_read_back() {
    use redraft_store::{Step, fuzzing};
    let step = Step { number: 1, turn: Some(String::new()), ..Step::default() };
    assert_eq!(fuzzing::parse_message(&fuzzing::format_message(&step)).unwrap(), Some(step));
}
