//! A prompt or a command line is as private as what it holds or wrote.

use redraft::{
    Gc,
    unstable::observe::{end_turn, start_turn},
};

use super::exported;
use crate::{observed::sh, support::Repo};

fn is_stored(repo: &Repo, text: &str) -> bool {
    repo.command("grep").args(["-rqa", "--exclude-dir=private", text, ".git"]).status().unwrap().success()
}

#[test]
fn a_command_line_that_holds_or_writes_a_secret_is_not_kept() {
    for (script, is_kept) in [
        ("echo plum >> .env", false),
        ("echo plumtree > local.yml; touch x", false),
        ("PGPASSWORD=plumtree touch x", false),
        ("true --password plum-42; touch x", false),
        ("true plum4otter9; touch x", false),
        ("echo plum > x; echo done > local.yml", true),
    ] {
        let repo = Repo::with(&[(".gitignore", "local.yml\n")]);
        repo.put(".env", "DB_PASS=plum4otter9\n");
        sh(&repo, script);
        assert_eq!(repo.session().log().unwrap().pop().unwrap().command.is_some(), is_kept, "{script}");
        assert_eq!(exported(&repo.session()).contains("plum"), is_kept, "{script}");
    }
}

#[test]
fn a_prompt_is_kept_without_secrets_and_attachments() {
    let repo = Repo::new();
    repo.put(".env", "DB_PASS=plum4otter9\n");
    let session = repo.session();
    let kept = |prompt: &str| repo.workspace().prompt(&start_turn(&session, "key", prompt).unwrap()).unwrap();
    for prompt in [
        "Why is redis://:plum42@db slow?",
        "The password is plum42x",
        "Run mysql -u root -pplum-93",
        "curl -u me:plum-94 host",
        "Log in with plum4otter9",
    ] {
        assert!(kept(prompt).contains("not kept"), "{prompt}");
    }
    assert_eq!(
        kept("Read @k\n--- Content from referenced files ---\nContent from @k:\nplum\n--- End of content ---"),
        "Read @k"
    );
    assert!(!is_stored(&repo, "plum"));
    for prompt in [
        "Fix the password validation",
        "Why is the token: expired error shown?",
        "Use key=value pairs",
        "The secret is base64-encoded",
    ] {
        assert_eq!(kept(prompt), prompt);
    }
    let turn = start_turn(&session, "key", "Make it plum").unwrap();
    session.with_turn(&turn).with_approval().write(".env", "DB_PASS=plum\n").unwrap();
    assert!(session.turns().unwrap()[0].prompt.as_ref().unwrap().contains("not kept"));
}

#[test]
fn a_prompt_that_led_to_nothing_expires_once_its_turn_is_over() {
    let repo = Repo::new();
    let (session, collect) = (repo.session(), || repo.workspace().gc(Gc::new().keep_days(0)).unwrap());
    start_turn(&session, "key", "Tell me about the plum tree").unwrap();
    collect();
    assert!(is_stored(&repo, "plum"));
    end_turn(&session).unwrap();
    collect();
    assert!(!is_stored(&repo, "plum"));
    session.create("b", "").unwrap();
    assert_eq!(repo.json(&["doctor"], "").0, 0);
}
