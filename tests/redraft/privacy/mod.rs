//! Nothing private leaves, and the policy stays in force.

mod content_rules;
mod copies;
mod earlier;
mod guesses;
mod held;
mod hooks;
mod marks;
mod names;
mod scratch;
mod shown;
mod words;

use redraft::{Session, Squash, report::Outcome};
use redraft_web::review::{Prompts, export};

use crate::support::Repo;

fn apply(session: &Session, patch: &str) -> redraft::Result<Outcome> {
    let mut transaction = session.transaction();
    transaction.patch(patch)?;
    transaction.commit()
}

fn lines(count: usize) -> String {
    (1..=count).map(|number| format!("committed line {number};\n")).collect()
}

/// Gives the repository a remote, `origin`, that has its `main`.
fn add_remote(repo: &Repo) {
    repo.git(&["init", "-q", "--bare", "../remote"]);
    repo.git(&["remote", "add", "origin", "../remote"]);
    repo.git(&["push", "-q", "origin", "main"]);
}

fn on_remote(repo: &Repo) -> String {
    repo.git(&["-C", "../remote", "cat-file", "--batch-all-objects", "--batch"])
}

fn exported(session: &Session) -> String {
    export(session, Prompts::Include).unwrap()
}

/// All that an export, a publish and a squash of the session `s` give away.
#[track_caller]
fn sent(repo: &Repo) -> String {
    add_remote(repo);
    let page = exported(&repo.session());
    let (status, published) = repo.json(&["--session", "s", "publish"], "");
    assert_eq!(status, 0, "{published}");
    repo.session().with_approval().squash(Squash::new()).unwrap();
    [page, on_remote(repo), repo.git(&["log", "-p", "--text", "main"])].concat()
}
