//! What format 1 stored is judged by today's rules. `tests/fixtures/format-1-leaks.sh` made the fixture.

use super::sent;
use crate::support::Repo;

fn unpack() -> Repo {
    let repo = Repo::plain();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-leaks.tar.gz");
    assert!(repo.command("tar").args(["--no-same-owner", "-xpzf", fixture]).status().unwrap().success());
    repo
}

#[test]
fn an_old_session_lands_and_sends_nothing_private() {
    let repo = unpack();
    assert!(!repo.json(&["--session", "s", "log"], "").1.to_string().contains("plum"));
    let sent = sent(&repo);
    assert!(
        !sent.contains("plum"),
        "{:?}",
        sent.lines().filter(|line| line.contains("plum")).map(|line| &line[..line.len().min(80)]).collect::<Vec<_>>()
    );
    assert_eq!(repo.git(&["ls-files"]), ".env.example\n.gitignore\na\na.bak\nsettings/app.yml\n");
    assert_eq!(repo.git(&["show", "main:.env.example"]), "A=\nB=\n");
}

#[test]
fn the_doctor_names_the_secrets_in_a_branch_and_its_command_removes_them() {
    let repo = unpack();
    let (before, (status, health)) = (repo.files(), repo.json(&["doctor"], ""));
    let finding = &health["findings"][0];
    assert_eq!((status, finding["part"].as_str()), (3, Some("secret")));
    for path in [".envrc", "settings/database.yml", "local.yml.bak", "url.txt"] {
        assert!(finding["message"].as_str().unwrap().contains(&format!("{path} (step")), "{path}: {finding}");
    }
    assert!(repo.git_holds("plum-secret") && !health.to_string().contains("plum"));
    assert!(repo.shell().args(["-ec", finding["command"].as_str().unwrap()]).output().unwrap().status.success());
    assert_eq!((repo.git_holds("plum"), repo.json(&["doctor"], "").0, repo.files()), (false, 0, before));
}
