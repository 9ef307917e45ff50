//! The operations that are cut short.

use std::{fs, os::unix::fs::PermissionsExt};

use redraft::{
    Part, Result, Squash, Undo, Workspace,
    unstable::{for_tools, observe},
};

use crate::support::{Repo, TEN_LINES};

/// The paths whose index entries are compared.
pub const INDEXED: [&str; 4] = ["a.txt", "old/gone", "new/file", "staged"];

type Act = fn(&Workspace) -> Result<()>;

pub struct Scenario {
    pub repo: Repo,
    /// What ran just before, and whose unsynced changes are still at risk.
    pub prelude: Act,
    pub act: Act,
    /// Whether it may be sent again after it has succeeded.
    pub repeatable: bool,
    /// The session that it first archives, as a change of its own.
    pub archives: Option<&'static str>,
    /// Whether all that it changes is Redraft's own records.
    pub only_records: bool,
    pub has_links: bool,
    /// Whether the file system lets one flush do for many files.
    pub batches: bool,
}

fn scenario(repo: Repo, prelude: Act, act: Act) -> Scenario {
    Scenario {
        repo,
        prelude,
        act,
        repeatable: false,
        archives: None,
        only_records: false,
        has_links: true,
        batches: false,
    }
}

fn of_records(repo: Repo, prelude: Act, act: Act) -> Scenario {
    Scenario { only_records: true, ..scenario(repo, prelude, act) }
}

fn replace(workspace: &Workspace, old: &str, new: &str) -> Result<()> {
    workspace.current_session().replace("a.txt", old, new).map(drop)
}

pub fn first_edit() -> Scenario {
    let repo = Repo::new();
    repo.change("a.txt", "nine", "uncommitted");
    scenario(repo, |_| Ok(()), |workspace| replace(workspace, "two", "2"))
}

pub fn first_edit_in_a_plain_folder() -> Scenario {
    let repo = Repo::plain();
    repo.put("a.txt", TEN_LINES);
    scenario(repo, |_| Ok(()), |workspace| replace(workspace, "two", "2"))
}

pub fn edit() -> Scenario {
    scenario(Repo::new(), |workspace| replace(workspace, "one", "1"), |workspace| replace(workspace, "two", "2"))
}

fn varied_repo() -> Repo {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("old/gone", "g"), ("flip", "f"), (".gitignore", "*.log\n")]);
    repo.put("run.log", "ignored");
    std::os::unix::fs::symlink("a.txt", repo.path("link")).unwrap();
    fs::set_permissions(repo.path("old"), fs::Permissions::from_mode(0o750)).unwrap();
    repo
}

fn change_many(workspace: &Workspace) -> Result<()> {
    let mut transaction = workspace.current_session().transaction();
    transaction.replace("a.txt", "two", "2")?;
    transaction.write("run.log", "private")?;
    transaction.delete_all("old")?;
    transaction.delete("flip")?;
    transaction.rename("link", "flip/link")?;
    transaction.commit().map(drop)
}

pub fn transaction() -> Scenario {
    scenario(varied_repo(), |workspace| workspace.current_session().start().map(drop), change_many)
}

pub fn undo() -> Scenario {
    scenario(varied_repo(), change_many, |workspace| workspace.current_session().undo(Undo::new()).map(drop))
}

fn repo_to_squash_in() -> Repo {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("old/gone", "g")]);
    repo.put("staged", "the user's");
    repo.git(&["add", "staged"]);
    repo
}

fn work_to_land(workspace: &Workspace) -> Result<()> {
    let mut transaction = workspace.session("s")?.transaction();
    transaction.replace("a.txt", "two", "2")?;
    transaction.delete_all("old")?;
    transaction.create("new/file", "n")?;
    transaction.commit().map(drop)
}

fn land(workspace: &Workspace) -> Result<()> {
    workspace.session("s")?.squash(Squash::new().branch("main")).map(drop)
}

pub fn squash() -> Scenario {
    scenario(repo_to_squash_in(), work_to_land, land)
}

pub fn edit_with_one_flush_a_round() -> Scenario {
    Scenario { batches: true, ..edit() }
}

pub fn transaction_with_one_flush_a_round() -> Scenario {
    Scenario { batches: true, ..transaction() }
}

pub fn squash_with_one_flush_a_round() -> Scenario {
    Scenario { batches: true, ..squash() }
}

pub fn edit_without_hard_links() -> Scenario {
    Scenario { has_links: false, ..edit() }
}

pub fn squash_without_hard_links() -> Scenario {
    let repo = repo_to_squash_in();
    // Few of the sampled cuts would keep both a new folder and the torn lock in it.
    std::fs::create_dir(repo.path(".git/refs/notes")).unwrap();
    Scenario { has_links: false, ..scenario(repo, work_to_land, land) }
}

fn two_turns(workspace: &Workspace) -> Result<()> {
    let session = workspace.session("s")?;
    session.with_turn("1").replace("a.txt", "two", "2")?;
    session.with_turn("2").replace("a.txt", "nine", "9").map(drop)
}

pub fn squash_of_a_part() -> Scenario {
    let act =
        |workspace: &Workspace| workspace.session("s")?.squash(Squash::new().part(Part::new().turn("2"))).map(drop);
    scenario(repo_to_squash_in(), two_turns, act)
}

pub fn squash_by_turn() -> Scenario {
    scenario(repo_to_squash_in(), two_turns, |workspace| {
        workspace.session("s")?.squash(Squash::new().by_turn(true)).map(drop)
    })
}

pub fn squash_into_another_work_tree() -> Scenario {
    let repo = repo_to_squash_in();
    repo.git(&["switch", "-q", "-c", "side"]);
    repo.git(&["worktree", "add", "-q", "../other", "main"]);
    scenario(repo, work_to_land, land)
}

pub fn reused_name() -> Scenario {
    let repo = Repo::new();
    repo.session().create("b", "b").unwrap();
    // An older value of the branch stays in `packed-refs`, and must not come back.
    repo.git(&["pack-refs", "--all"]);
    repo.session().create("c", "c").unwrap();
    let close = |workspace: &Workspace| workspace.session("s")?.discard().map(drop);
    let reuse = |workspace: &Workspace| workspace.session("s")?.create("d", "d").map(drop);
    Scenario { archives: Some("s.1"), ..scenario(repo, close, reuse) }
}

pub fn edit_with_a_request_id() -> Scenario {
    // Made twice, this edit would show twice.
    let act = |workspace: &Workspace| {
        workspace.current_session().with_request_id("7").replace("a.txt", "two", "two more").map(drop)
    };
    Scenario { act, repeatable: true, ..edit() }
}

pub fn undo_with_a_request_id() -> Scenario {
    let prelude = |workspace: &Workspace| replace(workspace, "one", "1").and_then(|()| replace(workspace, "two", "2"));
    let act = |workspace: &Workspace| workspace.current_session().with_request_id("7").undo(Undo::new()).map(drop);
    Scenario { repeatable: true, ..scenario(Repo::new(), prelude, act) }
}

pub fn squash_with_a_request_id() -> Scenario {
    let act = |workspace: &Workspace| workspace.session("s")?.with_request_id("7").squash(Squash::new()).map(drop);
    Scenario { act, repeatable: true, ..squash() }
}

pub fn tool_edit_during_a_command() -> Scenario {
    let begin = |workspace: &Workspace| {
        observe::begin(
            &workspace.session("a")?,
            "call",
            &observe::Scope::Tree,
            observe::Beginning { description: "make", ..Default::default() },
        )
        .map(drop)
    };
    let act = |workspace: &Workspace| for_tools(&workspace.session("b")?).replace("a.txt", "two", "2").map(drop);
    let repo = Repo::new();
    repo.workspace().session("b").unwrap().create("b", "").unwrap();
    repo.workspace().session("a").unwrap().create("a", "").unwrap();
    scenario(repo, begin, act)
}

pub fn switch() -> Scenario {
    let repo = Repo::new();
    repo.session().create("b", "").unwrap();
    let prelude = |workspace: &Workspace| replace(workspace, "one", "1");
    of_records(repo, prelude, |workspace| workspace.session("s")?.switch().map(drop))
}

pub fn turn() -> Scenario {
    fn begin(workspace: &Workspace, prompt: &str) -> Result<()> {
        observe::start_turn(&workspace.session("s")?, prompt, prompt).map(drop)
    }
    of_records(Repo::new(), |workspace| begin(workspace, "First"), |workspace| begin(workspace, "Second"))
}

pub fn scan_after_an_ignore_rule_has_gone() -> Scenario {
    let repo = Repo::new();
    repo.put("local.db", "rows");
    repo.put(".git/info/exclude", "*.db\n");
    repo.session().checkpoint().unwrap();
    repo.put(".git/info/exclude", "");
    let prelude = |workspace: &Workspace| replace(workspace, "one", "1");
    of_records(repo, prelude, |workspace| workspace.current_session().checkpoint().map(drop))
}
