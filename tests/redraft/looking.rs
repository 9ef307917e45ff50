//! Looking takes no lock and writes nothing.

use std::{
    fs::File,
    sync::{Arc, Mutex},
};

use redraft::{Code, Gc, Restore, Session, Squash, Undo, unstable};

use crate::support::{Repo, code, disk::apply};

fn worked_in() -> Repo {
    let repo = Repo::new();
    repo.session().replace("a.txt", "two", "2").unwrap();
    repo.session().add_comment("a.txt", 2, "Why?").unwrap();
    repo.put("untracked", "mine");
    // A command that was never seen to end.
    unstable::observe::begin(
        &repo.workspace().session("hooked").unwrap(),
        "call",
        &unstable::observe::Scope::Tree,
        Default::default(),
    )
    .unwrap();
    repo
}

/// The net change and the blame, as the session's own lines.
fn own_lines(session: &Session) -> [Vec<String>; 2] {
    let diff = session.diff().unwrap();
    assert!(diff.files.iter().all(|file| !file.entangled));
    let blamed = session.blame("a.txt").unwrap();
    assert!(blamed.iter().all(|line| line.origin != redraft::report::Origin::Outside), "{blamed:?}");
    let added = diff.files[0].hunks().lines().filter_map(|line| line.strip_prefix('+')).map(Into::into).collect();
    [
        added,
        blamed.into_iter().filter(|line| line.origin == redraft::report::Origin::Own).map(|line| line.text).collect(),
    ]
}

#[test]
fn every_look_and_dry_run_works_while_the_lock_is_held_and_writes_nothing() {
    let repo = worked_in();
    let lock = File::options().write(true).open(repo.path(".git/redraft/lock")).unwrap();
    lock.lock().unwrap();
    let workspace = repo.workspace_with(|effect| panic!("a look tried to {effect}"));
    let session = workspace.session("s").unwrap();
    assert_eq!(own_lines(&session), [["2"], ["2"]]);
    assert_eq!((session.status().unwrap().changes.len(), session.log().unwrap().len()), (1, 1));
    assert_eq!(workspace.session("hooked").unwrap().status().unwrap().unfinished_count, 1);
    assert_eq!((session.show(1).unwrap().1.files.len(), workspace.sessions().unwrap().len()), (1, 2));
    assert_eq!((session.comments().unwrap().len(), session.refusals().unwrap().len()), (1, 0));
    assert_eq!(session.read("untracked").unwrap().bytes, b"mine");
    assert!(redraft_web::review::export(&session, redraft_web::review::Prompts::Omit).unwrap().contains("a.txt"));

    let dry = session.with_dry_run();
    let changed = [dry.replace("a.txt", "2", "3"), dry.undo(Undo::new()), dry.rollback(0, Restore::new())];
    assert_eq!(changed.map(|outcome| outcome.unwrap().changes.len()), [1; 3]);
    assert_eq!(
        (dry.checkpoint().unwrap().outcome.changes.len(), dry.squash(Squash::new()).unwrap().changes.len()),
        (1, 1)
    );
}

#[test]
fn a_look_at_any_moment_of_an_edit_sees_it_wholly_or_not_at_all() {
    let repo = worked_in();
    let (reader, seen) = (repo.session(), Arc::new(Mutex::new(Vec::new())));
    let noted = seen.clone();
    let writer = repo.workspace_with(move |effect| {
        noted.lock().unwrap().push(own_lines(&reader));
        apply(effect)
    });
    writer.session("s").unwrap().replace("a.txt", "2\nthree", "II\nIII").unwrap();
    let mut seen = seen.lock().unwrap().clone();
    seen.dedup();
    assert_eq!(seen, [[vec!["2"], vec!["2"]], [vec!["II", "III"], vec!["II", "III"]]]);
}

/// What `look` gives if it starts at each moment of `write`.
fn begun_during<T: Send + 'static>(repo: &Repo, write: impl Fn(&Session), look: fn(&Session) -> T) -> Vec<T> {
    let (reader, looks) = (repo.session(), Arc::new(Mutex::new(Vec::new())));
    let begun = looks.clone();
    let writer = repo.workspace_with(move |effect| {
        let reader = reader.clone();
        begun.lock().unwrap().push(std::thread::spawn(move || look(&reader)));
        std::thread::sleep(std::time::Duration::from_millis(3));
        apply(effect)
    });
    write(&writer.session("s").unwrap());
    let looks = std::mem::take(&mut *looks.lock().unwrap());
    looks.into_iter().map(|look| look.join().unwrap()).collect()
}

#[test]
fn a_dry_run_does_not_take_an_edit_under_way_for_someone_elses() {
    let edit = |session: &Session| drop(session.replace("a.txt", "2", "II").unwrap());
    let undo = |session: &Session| session.with_dry_run().undo(Undo::new()).map(|outcome| outcome.changes.len());
    for changed in begun_during(&worked_in(), edit, undo) {
        assert_eq!(changed.unwrap(), 1);
    }
}

#[test]
fn a_writer_does_not_wait_for_a_reader() {
    let repo = worked_in();
    let mut steps = Vec::new();
    let write = |step: redraft::report::Step, _| {
        steps.push((step.number, repo.session().create("b", "").unwrap().step));
        repo.workspace().gc(Gc::new()).unwrap();
    };
    unstable::review::export(&repo.session(), write).unwrap();
    assert_eq!(steps, [(1, Some(2))]);
}

#[test]
fn a_session_of_another_work_tree_is_not_read_from_this_one() {
    let repo = Repo::new();
    let session = repo.workspace().session("apart").unwrap();
    session.start_isolated(None).unwrap();
    assert_eq!(code(session.read("a.txt")), Code::Conflict);
    assert_eq!(code(session.list(".")), Code::Conflict);
}

#[test]
#[cfg(target_os = "linux")]
fn the_commands_work_where_git_is_read_only() {
    let repo = worked_in();
    assert_eq!(code(repo.dying_after("a.txt").session("s").unwrap().replace("a.txt", "six", "6")), Code::Io);
    // Modes do not bind root, so root looks as someone else.
    let script = r#"
        cp "$(command -v redraft)" ../redraft; chmod -R a+rX ..; chmod -R a-w .git
        as=; [ "$(id -u)" = 0 ] && chown -R 12345 .. && as='setpriv --reuid 12345'
        for words in status log diff 'blame a.txt' 'show 1' comments 'session list' 'read a.txt' 'review --output ../page.html'; do
            $as ../redraft --session s $words || exit
        done
        chown -R "$(id -u)" ..; chmod -R u+w .git"#;
    let output = repo.shell().args(["-c", script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("cannot be recovered while the Git directory is read-only")
    );
    assert_eq!(repo.session().log().unwrap().len(), 2);
}
