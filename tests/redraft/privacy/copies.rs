//! Privacy follows the content, and a person's lines stay theirs.

use redraft::{Code, Part, Restore, Squash, Undo, report::Privacy};

use super::{apply, lines, sent};
use crate::{
    observed::{sh, undo},
    support::{Repo, code},
};

pub fn with_private_files() -> Repo {
    let repo = Repo::with(&[
        (".gitignore", "/config/database.yml\n/private/\n*.db\n"),
        ("config/app.yml", "name: shop\n"),
        ("a", &lines(20)),
    ]);
    repo.put("config/database.yml", "port: 5432\npassword: plum-otter-42\n");
    repo.put("private/plan.txt", "We sell the plum orchard in May.\nNobody knows yet.\n");
    repo.put("rows.db", b"\0\x01plum rows");
    repo.put(
        ".envrc",
        "export MODE=development\nexport API_TOKEN=plum4otter9heron\nAPP_KEY='plum orchard at dawn'\nPHRASE=$APP_KEY\n",
    );
    repo
}

#[test]
fn whatever_a_command_makes_of_a_private_file_stays_out_of_git() {
    for script in [
        "cp config/database.yml copy",
        "cd config && sed -i.bak s/plum-otter-42/other/ database.yml",
        "sed -i~ s/5432/1/ config/*.yml",
        "grep password config/database.yml >> a",
        "cp -r config settings",
        "cp private/* .",
        "cp -r config settings && rm -r config",
        "mv config/database.yml copy && sed -i s/5432/1/ copy",
        "echo 'mv config settings; sed -i s/5432/1/ settings/*' > ../go; sh ../go",
        ". ./.envrc; echo \"value: $PHRASE\" > call.sh",
        "sed 's/TOKEN=.*/TOKEN=/' .envrc > .envrc.example",
        "mv private/plan.txt copy",
        "head -1 private/plan.txt > first",
        "cp rows.db rows",
        "mv config/database.yml a",
        ". ./.envrc; echo \"curl -H 'X: $API_TOKEN'\" > call.sh",
        "iconv -t UTF-16 config/database.yml > wide; ! iconv -f UTF-16 wide | grep -q nothing",
    ] {
        let repo = with_private_files();
        sh(&repo, script);
        sh(&repo, "for file in copy first call.sh; do test ! -e $file || cp $file again; done; echo more > more");
        repo.session().checkpoint().unwrap();
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum") && !repo.git_holds("p\0l\0u\0m"), "{script}");
        assert_eq!(repo.git(&["show", "main:more"]), "more\n");
    }
}

#[test]
fn a_moved_or_typed_copy_stays_private_through_edits_and_undo_until_a_person_commits_it() {
    let patch = "diff --git a/config/database.yml b/settings/database.yml\ncopy from config/database.yml\ncopy to settings/database.yml\n";
    let ways: [&dyn Fn(&Repo); 4] = [
        &|repo| drop(repo.session().rename("config", "settings").unwrap()),
        &|repo| drop(apply(&repo.session(), patch).unwrap()),
        &|repo| {
            drop(
                repo.session()
                    .create("settings/database.yml", repo.session().read("config/database.yml").unwrap().bytes)
                    .unwrap(),
            )
        },
        &|repo| drop(sh(repo, "mv config settings")),
    ];
    for way in ways {
        let (repo, path) = (with_private_files(), "settings/database.yml");
        way(&repo);
        let session = repo.session();
        assert_eq!(session.replace(path, "5432", "1").unwrap().changes[0].private, Some(Privacy::Copied));
        session.rollback(0, Restore::new()).unwrap();
        session.redo(Undo::new()).unwrap();
        session.create("other", "").unwrap();
        assert!(session.squash(Squash::new()).unwrap().private_left_out.contains(&path.into()));
        session.replace(path, "port", "Port").unwrap();
        assert!(!repo.git_holds("plum"));
        repo.git(&["add", path]);
        repo.git(&["commit", "-qm", "It is fine"]);
        assert_eq!(session.replace(path, "Port", "port").unwrap().changes[0].private, None);
    }
}

#[test]
fn a_tracked_file_is_ordinary_again_once_the_secret_is_undone() {
    let repo = with_private_files();
    assert!(sh(&repo, "cat .envrc >> a").outcome.warnings.concat().contains("a (from .envrc)"));
    assert_eq!(code(repo.session().read("a")), Code::ApprovalRequired);
    undo(&repo);
    repo.session().replace("a", "line 3;", "line three;").unwrap();
    assert!(sent(&repo).contains("line three") && repo.status() == "?? .envrc\n" && !repo.git_holds("plum"));
}

#[test]
fn common_bytes_and_what_a_build_makes_are_no_copy() {
    let repo = Repo::with(&[(".gitignore", ".env\ndist/\n*.gen\n"), ("a", &lines(20))]);
    repo.put(".env", "PORT=3000\nNODE_ENV=production\nHOST=127.0.0.1\nDB_PASSWORD=postgres\n");
    repo.put("a.gen", lines(20));
    sh(&repo, "printf 'FROM postgres\nENV PORT=3000\n' > Dockerfile; head -3 .env > defaults; cp a b");
    sh(&repo, "seq -f 'a new line of code %g' 9 > c; mkdir dist; cp c dist/c; cp c c.gen");
    sh(&repo, "sed s/1/one/ a > d; rm a");
    sh(&repo, "seq -f 'A_LONG_SETTING_%g=something' 9 > .env.example; cp .env.example .env");
    let landed = repo.session().with_approval().squash(Squash::new()).unwrap();
    assert_eq!((landed.private_left_out, repo.status()), (vec![".env".into()], String::new()));
}

#[test]
fn the_sessions_own_work_lands_by_way_of_ignored_files_and_beside_lookalikes() {
    let repo = Repo::with(&[(".gitignore", "*.tmp\ntmp/\nlib/\n.env\n"), ("a", &lines(20)), (".env.example", "A=\n")]);
    let generate =
        |name: &str| format!("mkdir -p {name}; (echo name: {name}; seq -f 'a usual setting %g' 12) > {name}/package");
    repo.shell().args(["-c", &generate("mine")]).status().unwrap();
    repo.put("lib/a", lines(20));
    repo.put(".env", "LOG_CHANNEL=stackdriver\nDB_PASSWORD=plum-otter-42\n");
    for script in [
        &generate("new"),
        "sed s/1/one/ a > b",
        "sed s/7/seven/ a > a.tmp",
        "mv a.tmp a",
        "mkdir tmp; seq -f 'a generated line %g' 9 > tmp/app",
        "cp tmp/app app",
        "echo MAIL_HOST=mail.example.org | tee -a .env >> .env.example",
        "sed 's/PASSWORD=.*/PASSWORD=/' .env > .env.sample",
    ] {
        sh(&repo, script);
    }
    repo.session().with_approval().squash(Squash::new()).unwrap();
    assert_eq!(repo.status(), "?? mine/\n");
}

#[test]
fn a_file_stays_private_when_the_session_drops_its_ignore_rule() {
    for is_by_command in [true, false] {
        let repo = with_private_files();
        _ = if is_by_command {
            sh(&repo, "echo > .gitignore").outcome
        } else {
            repo.session().write(".gitignore", "").unwrap()
        };
        repo.session().replace("config/database.yml", "5432", "1").unwrap();
        repo.session().rename("private", "public").unwrap();
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"));
    }
}

#[test]
fn a_persons_line_stays_theirs_when_a_command_rewrites_it() {
    for script in ["sed s/line/row/ a > b", "git diff > wip.patch", "cat a a > twice", "sed -i 's/ = /=/' a"] {
        let repo = Repo::with(&[("a", &lines(20))]);
        repo.put("a", lines(20) + "plum = line + something\n");
        sh(&repo, &format!("{script}; echo > new"));
        assert!(!sent(&repo).contains("plum"), "{script}");
    }
}

#[test]
fn a_persons_lines_stay_theirs_in_a_copy() {
    let patch = "diff --git a/a b/copy\ncopy from a\ncopy to copy\n";
    for script in ["cp a copy", "cat a > copy; cp notes more", "sed -i.bak 's/line 7;/own/' a; mv a.bak copy", ""] {
        let repo = Repo::with(&[("a", &lines(20))]);
        repo.change("a", "committed line 9;\n", "committed line 9;\nplum = 1\n");
        repo.put("notes", "Remember the plum tree.\n");
        let (session, before) = (repo.session(), repo.files());
        session.replace("a", "line 2;", "line two;").unwrap();
        _ = if script.is_empty() { apply(&session, patch).unwrap() } else { sh(&repo, script).outcome };
        session.rollback(0, Restore::new()).unwrap();
        assert_eq!(repo.files(), before, "{script}");
        session.redo(Undo::new()).unwrap();
        assert!(!sent(&repo).contains("plum"), "{script}");
        assert_eq!(repo.git(&["show", "main:copy"]), lines(20).replace("line 2;", "line two;"), "{script}");
        assert!(repo.text("copy").contains("plum") && !repo.git(&["ls-files"]).contains("more"));
    }
}

#[test]
fn a_copied_rewording_is_a_conflict_and_can_be_adopted() {
    let repo = Repo::with(&[("a", &lines(20))]);
    repo.change("a", "line 9;", "line 99;");
    sh(&repo, "cp a copy");
    assert_eq!(repo.session().squash(Squash::new()).unwrap_err().conflicts().len(), 1);
    repo.session().adopt(Part::new().path("copy")).unwrap();
    repo.session().squash(Squash::new()).unwrap();
    assert_eq!(repo.status(), " M a\n");
}

#[test]
fn a_persons_untracked_file_enters_git_only_by_an_edit_or_a_checkpoint() {
    for script in ["ls", "rm src/notes", "git clean -fdq", "mv src lib"] {
        let repo = Repo::with(&[("src/a", "a\n")]);
        repo.put("src/notes", "plum\n");
        let before = repo.files();
        sh(&repo, &format!("{script}; echo > new"));
        undo(&repo);
        assert_eq!(repo.files(), before);
        repo.session().redo(Undo::new()).unwrap();
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{script}");
        repo.session().checkpoint().unwrap();
        assert_eq!(repo.git_holds("plum"), ["ls", "mv src lib"].contains(&script));
    }
}
