//! What must hold on every system and disk. It needs no `git`, so it also runs under Wine.

use std::{fs, path::Path};

use redraft::{Code, Options, Restore, Session, Squash, Undo};
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        folder
    }

    /// A folder on a disk that folds case, which `tests/platforms` provides.
    fn folding(files: &[(&str, &str)]) -> Option<Self> {
        let folds = Self::with(&[("probe", "")]).0.path().join("PROBE").exists();
        assert!(folds || std::env::var_os("REDRAFT_FOLDING").is_none());
        folds.then(|| Self::with(files))
    }

    fn named(&self, session: &str) -> Session {
        Options::new().providers(Vec::new()).open(self.0.path()).unwrap().session(session).unwrap()
    }

    fn session(&self) -> Session {
        self.named("s")
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn names(&self, dir: &str) -> Vec<String> {
        let names =
            fs::read_dir(self.0.path().join(dir)).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".redraft").collect()
    }
}

#[test]
fn edits_are_undone_redone_and_landed() {
    let folder = Folder::with(&[("src/a.txt", "one\r\ntwo\r\n")]);
    let session = folder.session();
    session.replace("src/a.txt", "two", "2").unwrap();
    session.undo(Undo::new()).unwrap();
    assert_eq!(folder.text("src/a.txt"), "one\r\ntwo\r\n");
    session.replace("src/a.txt", "two", "2").unwrap();
    session.rename("src", "lib").unwrap();
    session.delete("lib/a.txt").unwrap();
    session.undo(Undo::new()).unwrap();
    session.squash(Squash::new()).unwrap();
    assert_eq!((folder.names("."), folder.text("lib/a.txt")), (vec!["lib".into()], "one\r\n2\r\n".into()));
    assert_eq!(session.workspace().doctor().unwrap().findings, []);
}

#[test]
fn a_read_only_file_stays_so() {
    let folder = Folder::with(&[("a", "one\n")]);
    let path = folder.0.path().join("a");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    let before = path.metadata().unwrap().permissions();
    folder.session().replace("a", "one", "1").unwrap();
    assert_eq!((folder.text("a"), path.metadata().unwrap().permissions()), ("1\n".into(), before.clone()));
    folder.session().delete("a").unwrap();
    folder.session().rollback(0, Restore::new()).unwrap();
    assert_eq!((folder.text("a"), path.metadata().unwrap().permissions()), ("one\n".into(), before));
}

#[test]
fn a_pattern_covers_every_case_and_form_of_a_name() {
    let folder = Folder::with(&[("redraft.toml", "[paths]\ndeny = [\"priv\u{e9}\", \"E\u{301}T\u{c9}/*\"]\n")]);
    for path in ["prive\u{301}/a", "PRIV\u{c9}/a", "\u{e9}te\u{301}/a"] {
        assert_eq!(folder.session().create(path, "x").unwrap_err().code(), Code::Protected, "{path}");
    }
}

#[test]
fn a_file_has_one_history_however_it_is_spelled() {
    let Some(folder) = Folder::folding(&[("Docs/README.md", "one\ntwo\n")]) else { return };
    let shouted = folder.0.path().join("docs/readme.md").to_str().unwrap().replace(".tmp", ".TMP");
    for (path, old, new) in [("DOCS/readme.MD", "one", "1"), (&shouted, "two", "2")] {
        assert_eq!(folder.session().replace(path, old, new).unwrap().changes[0].path, "Docs/README.md");
    }
    let mut transaction = folder.session().transaction();
    transaction.create("docs/New.txt", "a").unwrap();
    transaction.replace("docs/NEW.txt", "a", "b").unwrap();
    assert_eq!(transaction.commit().unwrap().changes.iter().map(|it| &it.path).collect::<Vec<_>>(), ["Docs/New.txt"]);
    assert_eq!(folder.named("S").create("b", "b").unwrap_err().code(), Code::InvalidInput);
    folder.session().rollback(0, Restore::new()).unwrap();
    assert_eq!((folder.names("Docs"), folder.text("Docs/README.md")), (vec!["README.md".into()], "one\ntwo\n".into()));
}

#[test]
fn a_change_of_case_is_a_move() {
    let Some(folder) = Folder::folding(&[("Src/App.js", "one\n")]) else { return };
    let (session, names) = (folder.session(), || [folder.names("."), folder.names("src")].concat());
    session.rename("src/App.js", "src/app.js").unwrap();
    session.rename("Src", "SRC").unwrap();
    assert_eq!(names(), ["SRC", "app.js"]);
    let observation = session.observe("a command").unwrap();
    let rename = |from, to| fs::rename(folder.0.path().join(from), folder.0.path().join(to)).unwrap();
    rename(Path::new("SRC/app.js"), Path::new("SRC/other"));
    rename(Path::new("SRC/other"), Path::new("SRC/APP.js"));
    observation.finish().unwrap();
    for expected in [["SRC", "app.js"], ["Src", "app.js"], ["Src", "App.js"]] {
        session.undo(Undo::new()).unwrap();
        assert_eq!((names(), folder.text("src/app.js")), (expected.map(String::from).into(), "one\n".into()));
    }
}

#[test]
fn a_file_whose_case_a_person_changes_stays_the_same_file() {
    let Some(folder) = Folder::folding(&[]) else { return };
    let (session, at) = (folder.session(), |name| folder.0.path().join(name));
    let rename = |from, to| fs::rename(at(from), at("other")).and_then(|()| fs::rename(at("other"), at(to))).unwrap();
    let landed = || {
        let changes = session.squash(Squash::new()).unwrap().changes;
        changes.iter().map(|it| format!("{:?} {}", it.kind, it.path)).collect::<Vec<_>>()
    };
    session.create("Src/A", "1\n").unwrap();
    rename("Src/A", "Src/a");
    session.undo(Undo::new()).unwrap();
    assert_eq!(folder.names("."), [""; 0]);
    session.create("Src/B", "1\n").unwrap();
    assert_eq!(landed(), ["Created Src/B"]);
    rename("Src", "src");
    session.replace("src/B", "1", "2").unwrap();
    assert_eq!(landed(), ["Modified Src/B"]);
    let mut transaction = session.transaction();
    transaction
        .patch("*** Begin Patch\n*** Update File: src/B\n*** Move to: src/b\n@@\n-2\n+3\n*** End Patch")
        .unwrap();
    transaction.commit().unwrap();
    assert_eq!(folder.names("src"), ["b"]);
    session.delete("src/b").unwrap();
    assert_eq!(landed(), ["Deleted Src/B"]);
}

#[test]
fn an_undo_does_not_write_over_another_spelling() {
    let Some(folder) = Folder::folding(&[("notes", "old\n")]) else { return };
    folder.session().delete("notes").unwrap();
    fs::write(folder.0.path().join("Notes"), "theirs\n").unwrap();
    assert_eq!(folder.session().undo(Undo::new()).unwrap_err().code(), Code::AlreadyExists);
    assert_eq!(folder.text("Notes"), "theirs\n");
}

#[cfg(windows)]
#[test]
fn windows_s_other_names_for_a_file_do_not_pass_the_policy() {
    let folder = Folder::with(&[("redraft.toml", "[paths]\ndeny = [\"*.pem\"]\n"), ("key.pem", "k"), ("a", "one")]);
    for path in ["key.pem.", "key.pem ", "key.pem::$DATA", "a:stream", "NUL", "com1.txt", "REDRAF~1.TOM"] {
        folder.session().replace(path, "k", "x").unwrap_err();
        assert!(
            path.contains('~') || folder.session().create(path, "x").unwrap_err().code() == Code::InvalidInput,
            "{path}"
        );
    }
    let plain = folder.0.path().join("a").to_str().unwrap().to_owned();
    folder.session().replace(format!(r"\\?\{plain}"), "one", "two").unwrap();
    folder.session().replace(plain.to_lowercase(), "two", "three").unwrap();
    assert_eq!((folder.text("a"), folder.text("key.pem")), ("three".into(), "k".into()));
}

#[cfg(windows)]
#[test]
fn an_edit_waits_for_a_program_that_has_the_file_open() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ: u32 = 1;
    let folder = Folder::with(&[("a", "one")]);
    folder.session().replace("a", "one", "two").unwrap();
    let held = fs::File::options().read(true).share_mode(SHARE_READ).open(folder.0.path().join("a")).unwrap();
    std::thread::spawn(move || (std::thread::sleep(std::time::Duration::from_millis(700)), held).0);
    folder.session().replace("a", "two", "three").unwrap();
    assert_eq!(folder.text("a"), "three");
}
