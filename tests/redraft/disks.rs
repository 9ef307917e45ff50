//! Disks and repositories that are not the usual ones.

use std::{
    fs, io,
    os::unix::fs::{MetadataExt, lchown},
    process::Command,
};

use redraft::{
    Code, Durability, Squash, Undo,
    unstable::{Disk, Effect, RealDisk},
};

use crate::support::{Repo, TEN_LINES, code, disk::watched, feed};

fn find(repo: &Repo, arguments: &str) -> String {
    String::from_utf8(repo.command("find").args(arguments.split(' ')).output().unwrap().stdout).unwrap()
}

fn work_and_land(repo: &Repo) {
    let session = repo.session();
    session.replace("a.txt", "two", "2").unwrap();
    session.create("new/file", "n").unwrap();
    session.squash(Squash::new()).unwrap();
}

#[test]
fn a_shared_repository_gets_the_modes_that_git_gives_it() {
    for value in ["group", "true", "all", "0660", "0640"] {
        let modes = |work: fn(&Repo)| {
            let repo = Repo::unborn(&[&format!("--shared={value}")]);
            repo.put("a.txt", TEN_LINES);
            repo.commit("first");
            work(&repo);
            let found = find(&repo, ".git/objects .git/refs .git/logs .git/index -printf %y%m\n");
            found.lines().map(String::from).collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(modes(work_and_land), modes(|_| {}), "{value}");
    }
}

#[test]
fn what_root_makes_belongs_to_the_repository_s_owner() {
    let repo = Repo::new();
    if lchown(&repo.root, Some(4242), Some(4242)).is_err() {
        return eprintln!("skipped: only root can give files away");
    }
    assert!(repo.command("chown").args(["-R", "4242:4242", "."]).status().unwrap().success());
    repo.session().replace("a.txt", "two", "2").unwrap();
    repo.session().create("new/file", "n").unwrap();
    assert_eq!((find(&repo, ". ! -uid 4242"), repo.path("new/file").metadata().unwrap().gid()), (String::new(), 4242));
    assert!(repo.command("chown").args(["-R", "0:0", "."]).status().unwrap().success());
}

#[test]
fn an_edit_and_its_undoing_keep_extended_attributes() {
    let (repo, tag) = (Repo::new(), "user.tag");
    if xattr::set(repo.path("a.txt"), tag, b"v").is_err() {
        return eprintln!("skipped: this disk has no extended attributes");
    }
    repo.session().replace("a.txt", "two", "2").unwrap();
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(xattr::get(repo.path("a.txt"), tag).unwrap(), Some(b"v".into()));
}

#[test]
fn a_moved_script_keeps_the_executable_bit_that_only_git_has() {
    let repo = Repo::new();
    repo.git(&["config", "core.fileMode", "false"]);
    repo.git(&["update-index", "--chmod=+x", "a.txt"]);
    repo.git(&["commit", "-m", "executable"]);
    repo.session().rename("a.txt", "b.txt").unwrap();
    repo.session().replace("b.txt", "two", "2").unwrap();
    assert!(repo.git(&["ls-tree", "refs/shadow/s", "b.txt"]).starts_with("100755"));
    repo.session().squash(Squash::new()).unwrap();
    assert!(repo.git(&["ls-tree", "HEAD", "b.txt"]).starts_with("100755"));
}

#[test]
fn working_tree_encodings_land_as_git_would_add_them() {
    let (repo, pairs) =
        (Repo::new(), [("SHIFT-JIS", "日本"), ("gbk", "中文"), ("CP1251", "Мир"), ("UTF-16", "é"), ("UTF-32LE", "é")]);
    repo.put(".gitattributes", pairs.map(|(name, _)| format!("{name} text working-tree-encoding={name}\n")).concat());
    repo.commit("attributes");
    for (name, text) in pairs {
        let mut iconv = Command::new("iconv");
        iconv.args(["-f", "UTF-8", "-t", name]);
        repo.session().create(name, feed(iconv, text.as_bytes()).stdout).unwrap();
        repo.session().squash(Squash::new()).unwrap();
        assert_eq!((repo.git(&["show", &format!("HEAD:{name}")]), repo.status()), (text.into(), String::new()));
    }
}

#[test]
fn a_repository_with_an_unknown_extension_is_left_alone() {
    let repo = Repo::new();
    repo.git(&["config", "extensions.somethingNew", "true"]);
    repo.session().replace("a.txt", "one", "1").unwrap();
    let config = repo.text(".git/config");
    repo.git(&["config", "core.repositoryFormatVersion", "1"]);
    assert!(repo.session().replace("a.txt", "two", "2").unwrap_err().message().contains("extensions.somethingNew"));
    assert!(repo.text("a.txt").contains("two"));
    repo.put(".git/config", config);
}

#[test]
fn a_command_goes_on_ignoring_hangups_under_nohup() {
    let repo = Repo::new();
    let script = "nohup redraft run -- sh -c 'sleep 0.1; kill -HUP $$ $PPID; echo survived > f' </dev/null";
    assert!(repo.shell().args(["-c", script]).output().unwrap().status.success());
    assert_eq!(repo.text("f"), "survived\n");
}

#[test]
fn names_that_fold_together_do_not_land_where_git_ignores_case() {
    let repo = Repo::with(&[("src/a.txt", TEN_LINES)]);
    repo.git(&["config", "core.ignoreCase", "true"]);
    fs::rename(repo.path("src"), repo.path("Src")).unwrap();
    repo.session().create("Src/b.txt", "b").unwrap();
    assert_eq!(code(repo.session().squash(Squash::new())), Code::Conflict);
    assert_eq!(code(repo.session().squash(Squash::new().branch("MAIN"))), Code::NotFound);
}

#[test]
fn a_disk_that_cannot_sync_says_how_to_work_on_it() {
    let repo = Repo::new();
    let disk = |effect: Effect<'_>| match effect {
        Effect::Sync(_) => Err(io::ErrorKind::Unsupported.into()),
        _ => RealDisk.apply(effect),
    };
    let edit = |durability| {
        let workspace = watched(disk, |_| {}).durability(durability).open(&repo.root).unwrap();
        workspace.current_session().replace("a.txt", "two", "2")
    };
    assert!(edit(Durability::Full).unwrap_err().hint().contains("REDRAFT_DURABILITY"));
    edit(Durability::Relaxed).unwrap();
}

#[test]
fn a_change_that_cannot_be_recovered_blocks_no_read_and_can_be_given_up_whole() {
    let repo = Repo::new();
    repo.session().replace("a.txt", "one", "1").unwrap();
    repo.dying_after("a.txt").current_session().replace("a.txt", "two", "2").unwrap_err();
    // A folder where the lock has to be read is more than recovery can mend.
    fs::create_dir(repo.path(".git/packed-refs.lock")).unwrap();
    let (status, log) = repo.json(&["log"], "");
    assert!(status == 0 && log.to_string().contains("could not be recovered"), "{log}");
    assert!(repo.json(&["read", "a.txt"], "").1.to_string().contains("ten"));
    assert!(repo.json(&["write", "b"], "b").1["error"]["hint"].as_str().unwrap().contains("doctor"));

    let health = repo.json(&["doctor"], "").1;
    assert!(repo.shell().args(["-c", health["findings"][0]["command"].as_str().unwrap()]).status().unwrap().success());
    fs::remove_dir(repo.path(".git/packed-refs.lock")).unwrap();
    repo.session().create("b", "b").unwrap();
    let saved = find(&repo, ".git/redraft/rescued -type f");
    assert!(saved.lines().any(|path| fs::read(repo.path(path)).unwrap() == TEN_LINES.replace("one", "1").as_bytes()));
}

#[test]
fn a_new_file_lands_with_the_executable_bit_that_is_staged() {
    let repo = Repo::new();
    repo.git(&["config", "core.fileMode", "false"]);
    repo.session().create("s.sh", "true\n").unwrap();
    repo.git(&["add", "--chmod=+x", "s.sh"]);
    repo.session().squash(Squash::new()).unwrap();
    assert!(repo.git(&["ls-tree", "HEAD", "s.sh"]).starts_with("100755"));
}

#[test]
fn utf_8_is_not_written_where_git_expects_another_encoding() {
    let repo = Repo::with(&[(".gitattributes", "*.t working-tree-encoding=ISO-8859-1\n"), ("f.t", "a\n")]);
    assert!(repo.session().replace("f.t", "a", "\u{e9}").unwrap_err().message().contains("ISO-8859-1"));
    assert_eq!(code(repo.session().create("g.t", "\u{e9}")), Code::InvalidInput);
    repo.session().create("g.txt", "\u{e9}").unwrap();
    repo.session().write("f.t", b"\xe9\n").unwrap();
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.git(&["show", "HEAD:f.t"]).trim(), "\u{e9}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_sync_that_fails_fails_its_round_whichever_thread_makes_it() {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for place in 0..12 {
        let mut paths: Vec<_> = (0..12).map(|number| dir.path().join(number.to_string())).collect();
        paths.iter().for_each(|path| std::fs::write(path, "text").unwrap());
        RealDisk.apply(Effect::Sync(&paths)).unwrap();
        paths[place] = "/dev/null".into();
        assert_eq!(RealDisk.apply(Effect::Sync(&paths)).unwrap_err().kind(), std::io::ErrorKind::Unsupported);
    }
}
