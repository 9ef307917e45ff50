//! A person saves a file at the very moment at which Redraft replaces it.

use std::{
    fs,
    io::{self, Write},
    sync::{Arc, Mutex},
};

use redraft::{Code, Session, Undo, unstable::Effect};

use crate::support::{
    Repo, TEN_LINES, code,
    disk::{apply, moves},
};

/// A session before whose first moves of `path`, one after another, each of `saves` is made.
fn racing(repo: &Repo, path: &'static str, saves: &[String], is_atomic: bool) -> Session {
    let (file, saves) = (repo.path(path), Mutex::new(saves.iter().rev().cloned().collect::<Vec<_>>()));
    let workspace = repo.workspace_with(move |effect| {
        if let Some(text) = moves(effect, path).then(|| saves.lock().unwrap().pop()).flatten() {
            let written = if is_atomic { file.with_extension("new") } else { file.clone() };
            fs::write(&written, text).and_then(|()| fs::rename(&written, &file))?;
        }
        apply(effect)
    });
    workspace.session("s").unwrap()
}

fn mine() -> String {
    TEN_LINES.replace("nine", "mine")
}

#[test]
fn a_save_just_before_the_replacement_is_kept_and_stays_the_persons() {
    for is_atomic in [true, false] {
        let repo = Repo::new();
        racing(&repo, "a.txt", &[mine()], is_atomic).replace("a.txt", "two", "2").unwrap();
        assert_eq!(repo.text("a.txt"), mine().replace("two", "2"));
        let later = mine().replace("two", "2") + "more\n";
        racing(&repo, "a.txt", &[later], is_atomic).undo(Undo::new()).unwrap();
        assert_eq!((repo.text("a.txt"), repo.status()), (mine() + "more\n", " M a.txt\n".into()));
    }
}

#[test]
fn a_file_that_appears_just_before_its_creation_stays() {
    let repo = Repo::new();
    assert_eq!(code(racing(&repo, "b", &["mine".into()], true).create("b", "agent")), Code::AlreadyExists);
    assert_eq!(repo.text("b"), "mine");
}

#[test]
fn a_save_just_before_a_deletion_comes_back_with_undo() {
    let repo = Repo::new();
    racing(&repo, "a.txt", &[mine()], true).delete("a.txt").unwrap();
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(repo.text("a.txt"), mine());
}

#[test]
fn a_write_through_a_handle_that_was_open_before_is_kept() {
    let repo = Repo::new();
    let open = Mutex::new(Some(fs::File::options().append(true).open(repo.path("a.txt")).unwrap()));
    let has_moved = Mutex::new(false);
    let workspace = repo.workspace_with(move |effect| {
        let mut has_moved = has_moved.lock().unwrap();
        if *has_moved && let Some(mut file) = open.lock().unwrap().take() {
            file.write_all(b"late\n")?;
        }
        *has_moved |= moves(effect, "a.txt");
        apply(effect)
    });
    workspace.current_session().replace("a.txt", "two", "2").unwrap();
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("two", "2") + "late\n");
}

#[test]
fn of_two_saves_in_that_moment_neither_is_lost() {
    let (repo, second) = (Repo::new(), TEN_LINES.replace("ten", "again"));
    let outcome = racing(&repo, "a.txt", &[mine(), second.clone()], true).replace("a.txt", "two", "2").unwrap();
    let rescued = outcome.warnings[0].split_once("the other save is in ").unwrap().1;
    let mut kept = [repo.text("a.txt").replace('2', "two"), fs::read_to_string(rescued).unwrap()];
    kept.sort();
    assert_eq!(kept, [mine(), second]);
}

#[test]
fn a_save_that_had_come_out_when_the_process_died_is_put_back() {
    let repo = Repo::new();
    let (file, is_dead) = (repo.path("a.txt"), Mutex::new(false));
    let dying = repo.workspace_with(move |effect| {
        let mut is_dead = is_dead.lock().unwrap();
        if *is_dead {
            return Err(io::Error::other("the process is gone"));
        }
        *is_dead = moves(effect, "a.txt");
        if *is_dead {
            fs::write(&file, mine())?;
        }
        apply(effect)
    });
    assert_eq!(code(dying.current_session().replace("a.txt", "two", "2")), Code::Io);
    assert_ne!(repo.text("a.txt"), mine());
    assert_eq!((repo.workspace().sessions().unwrap().len(), repo.text("a.txt")), (0, mine()));
}

#[test]
fn where_files_cannot_be_exchanged_the_check_comes_last() {
    let repo = Repo::new();
    let (file, tries) = (repo.path("a.txt"), Arc::new(Mutex::new(0)));
    let counted = tries.clone();
    let workspace = repo.workspace_with(move |effect| {
        if !matches!(effect, Effect::Exchange(..) | Effect::Insert(..)) {
            return apply(effect);
        }
        *counted.lock().unwrap() += 1;
        if *counted.lock().unwrap() == 1 {
            fs::write(&file, mine())?;
        }
        Err(io::ErrorKind::Unsupported.into())
    });
    workspace.current_session().replace("a.txt", "two", "2").unwrap();
    workspace.current_session().create("b", "new").unwrap();
    assert_eq!(
        (repo.text("a.txt"), repo.text("b"), *tries.lock().unwrap()),
        (mine().replace("two", "2"), "new".into(), 3)
    );
}
