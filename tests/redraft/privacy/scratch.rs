//! An ignored file that the session has made is its own work, and one of a person's never passes for that.

use std::time::{Duration, SystemTime};

use redraft::unstable::observe::{self, Beginning, Edit, Ending, Scope};

use super::{copies::with_private_files, sent};
use crate::{observed::sh, support::Repo};

const PERSONS: &str = "The plum trees go to my sister.\n";
const MAKE_OWN: &str = "echo own >own.db; mkdir folder.db; echo own >folder.db/own";

/// The disk's clock is coarse.
fn pause() {
    std::thread::sleep(Duration::from_millis(20));
}

#[test]
fn what_a_command_made_under_an_ignored_name_lands_once_it_is_moved() {
    let by_tool = |repo: &Repo, from: &str, to: &str| drop(repo.session().rename(from, to).unwrap());
    let by_command = |repo: &Repo, from: &str, to: &str| drop(sh(repo, &format!("mv {from} {to}")));
    for move_file in [by_tool, by_command] as [fn(&Repo, &str, &str); 2] {
        let repo = with_private_files();
        sh(&repo, "echo first >one.db; echo second >two.db");
        for (from, to) in [("one.db", "one"), ("two.db", "2.db"), ("2.db", "two"), ("rows.db", "r.db"), ("r.db", "r")] {
            move_file(&repo, from, to);
        }
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"));
        assert_eq!(repo.git(&["show", "main:one", "main:two"]), "first\nsecond\n");
    }
}

#[test]
fn a_private_file_does_not_become_the_sessions_own_under_another_ignored_name() {
    for (there, back) in [
        ("mv rows.db new.db", "mv new.db out"),
        ("mv rows.db new.db", "cp new.db out"),
        ("mv rows.db own.db", "mv own.db out"),
        ("mv rows.db folder.db/", "mv folder.db/rows.db out"),
        ("mkdir new.db; mv rows.db new.db/", "mv new.db/rows.db out"),
        ("cat rows.db >new.db; rm rows.db", "mv new.db out"),
        ("cp rows.db new.db", "mv new.db out"),
        ("mv private/plan.txt new.db", "mv new.db out"),
        ("cp private/plan.txt new.db", "rm -r private; mv new.db out"),
        ("cp private/plan.txt own.db", "rm -r private; mv own.db out"),
        ("cp -r private new.db", "rm -r private; mv new.db out"),
        ("cp private/plan.txt private/new", "rm private/plan.txt; cp private/new out"),
        ("cp rows.db new.db", "rm rows.db; mv new.db out"),
    ] {
        let repo = with_private_files();
        for script in [MAKE_OWN, there].into_iter().chain(back.split("; ")).chain(["echo more >more"]) {
            sh(&repo, script);
        }
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{there}; {back}");
    }
}

#[test]
fn what_a_person_writes_into_the_sessions_ignored_paths_is_theirs() {
    for path in ["own.db", "folder.db/own", "folder.db/new"] {
        for way in ["cp", "mv", "tool", "later"] {
            let repo = with_private_files();
            sh(&repo, MAKE_OWN);
            repo.put(path, PERSONS);
            match way {
                "tool" => drop(repo.session().rename(path, "out").unwrap()),
                "later" => drop([sh(&repo, "echo other >other.db"), sh(&repo, &format!("cp {path} out"))]),
                program => drop(sh(&repo, &format!("{program} {path} out"))),
            }
            sh(&repo, "echo more >more");
            assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{path}, {way}");
        }
    }
}

#[test]
fn the_sessions_own_writes_keep_an_ignored_file_its_own_even_in_a_persons_folder() {
    for (path, program) in [("own.db", "mv"), ("private/own", "mv"), ("private/own", "cp")] {
        let repo = with_private_files();
        sh(&repo, &format!("seq -f 'a generated line %g' 9 >{path}"));
        pause();
        sh(&repo, &format!("seq -f 'a later line %g' 2 >>{path}"));
        pause();
        repo.session().replace(path, "line 9", "line nine").unwrap();
        pause();
        sh(&repo, &format!("{program} {path} out"));
        assert!(!sent(&repo).contains("plum"));
        assert_eq!(repo.git(&["show", "main:out"]), repo.text("out"), "{program} {path}");
    }
}

#[test]
fn a_call_that_is_open_meanwhile_does_not_take_a_persons_write_for_its_own() {
    // The call is a command's, or an edit tool's on one file, and its closing hook may never come.
    let calls = [(None, false), (Some("a"), false), (Some("folder.db/edited"), true), (Some("new.db"), true)];
    for (file, is_closed) in calls {
        for path in ["own.db", "folder.db/own", "folder.db/new"] {
            let repo = with_private_files();
            sh(&repo, MAKE_OWN);
            let scope = file.map_or(Scope::Tree, |file| Scope::Files(vec![repo.path(file)]));
            observe::begin(&repo.session(), "open", &scope, Beginning::default()).unwrap();
            pause();
            repo.put(path, PERSONS);
            if let Some(file) = file.filter(|_| is_closed) {
                repo.put(file, "edited\n");
                observe::finish(&repo.session(), "open", &scope, &Ending::default()).unwrap();
            }
            for script in ["echo more >more".into(), format!("cp {path} out")] {
                let beginning = Beginning { description: &script, ..Beginning::default() };
                observe::begin(&repo.session(), "next", &Scope::Tree, beginning).unwrap();
                assert!(repo.command("sh").args(["-ec", &script]).status().unwrap().success());
                observe::finish(&repo.session(), "next", &Scope::Tree, &Ending::default()).unwrap();
            }
            assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{file:?}, {path}");
        }
    }
}

#[test]
fn an_edit_tool_keeps_the_sessions_ignored_paths_its_own() {
    for file in ["own.db", "folder.db/own", "folder.db/new/deep", "new.db"] {
        let repo = with_private_files();
        sh(&repo, MAKE_OWN);
        let scope = Scope::Files(vec![repo.path(file)]);
        observe::begin(&repo.session(), "edit", &scope, Beginning::default()).unwrap();
        pause();
        repo.put(file, "What the agent's edit tool wrote.\n");
        observe::finish(&repo.session(), "edit", &scope, &Ending::default()).unwrap();
        sh(&repo, &format!("cp {file} out"));
        sent(&repo);
        assert_eq!(repo.git(&["show", "main:out"]), repo.text("out"), "{file}");
    }
}

#[test]
fn an_edit_tool_has_not_written_all_that_its_file_holds() {
    let replace = || Edit::Replace(vec![("own".into(), "edited".into(), false)]);
    for (file, edit, has_failed) in [
        ("own.db", None, true),
        ("own.db", Some(replace()), false),
        ("new.db", Some(Edit::Write("edited\n".into())), false),
    ] {
        let repo = with_private_files();
        sh(&repo, MAKE_OWN);
        let scope = Scope::Files(vec![repo.path(file)]);
        observe::begin(&repo.session(), "edit", &scope, Beginning::default()).unwrap();
        repo.put(file, format!("edited\n{PERSONS}"));
        let edits = Vec::from_iter(edit.map(|edit| (repo.path(file), edit)));
        observe::finish(&repo.session(), "edit", &scope, &Ending { edits, has_failed, ran_since: None }).unwrap();
        sh(&repo, &format!("cp {file} out"));
        assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{file}, {has_failed}");
    }
}

/// Runs `script` as a harness's call. A person saves `path` after its first hook and, if it `waits`, before it runs.
fn sh_beside_a_save(repo: &Repo, script: &str, path: &str, waits: bool) {
    let beginning = Beginning { description: script, ..Beginning::default() };
    observe::begin(&repo.session(), "call", &Scope::Tree, beginning).unwrap();
    pause();
    repo.put(path, PERSONS);
    pause();
    // Redraft allows a second for the closing hook to start.
    let ran_since = waits.then(|| SystemTime::now() + Duration::from_secs(1));
    pause();
    assert!(repo.command("sh").args(["-ec", script]).status().unwrap().success());
    observe::finish(&repo.session(), "call", &Scope::Tree, &Ending { ran_since, ..Ending::default() }).unwrap();
}

#[test]
fn what_a_person_saves_while_a_command_waits_or_works_elsewhere_is_theirs() {
    for path in ["own.db", "new.db", "folder.db/own", "folder.db/new", "other.db/new"] {
        for (script, waits) in [
            ("touch more", false),
            ("touch more", true),
            ("cp PATH first", true),
            ("mv PATH first", true),
            ("mv TOP first", true),
        ] {
            let repo = with_private_files();
            sh(&repo, MAKE_OWN);
            sh_beside_a_save(
                &repo,
                &script.replace("PATH", path).replace("TOP", path.split('/').next().unwrap()),
                path,
                waits,
            );
            sh(&repo, &format!("echo more >more; [ ! -e {path} ] || cp {path} out"));
            sh(&repo, "for file in first first/*; do [ ! -f $file ] || echo more >>$file; done");
            assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"), "{path}, {script}, {waits}");
        }
    }
}

#[test]
fn a_command_that_has_waited_still_moves_the_sessions_own_file() {
    let repo = with_private_files();
    sh(&repo, MAKE_OWN);
    sh_beside_a_save(&repo, "mv own.db out", "a", true);
    sent(&repo);
    assert_eq!(repo.git(&["show", "main:out"]), "own\n");
}

#[test]
fn the_sessions_own_files_land_without_a_warning() {
    for (scripts, landed) in [
        (&["mv own.db out"][..], "out"),
        (&["cp own.db out", "rm own.db"], "out"),
        (&["sed s/1/x/ a >a.db", "mv a.db a"], "a"),
        (&["echo second >folder.db/two", "mv folder.db out"], "out/own\nout/two"),
        (&[r"seq -f 'a generated line %g' 9 >my\ own.db", r"cp my\ own.db out"], "out"),
    ] {
        let repo = with_private_files();
        sh(&repo, MAKE_OWN);
        let mut warnings: Vec<_> = scripts.iter().flat_map(|script| sh(&repo, script).outcome.warnings).collect();
        warnings.extend(repo.session().squash(redraft::Squash::new()).unwrap().warnings);
        assert_eq!(warnings, [""; 0], "{scripts:?}");
        assert_eq!(repo.git(&["diff", "--name-only", "main~", "main"]).trim(), landed);
    }
}

#[test]
fn a_path_that_the_session_has_removed_is_the_next_makers() {
    let repo = with_private_files();
    for script in [MAKE_OWN, "rm own.db"] {
        sh(&repo, script);
    }
    repo.put("own.db", PERSONS);
    assert!(sh(&repo, "rm own.db").outcome.warnings.concat().contains("removed someone's"));
    assert!(!repo.git_holds("plum"));
}

#[test]
fn a_folder_too_large_to_check_does_not_pass_for_the_sessions() {
    let repo = with_private_files();
    sh(&repo, "mkdir -p big.db/deep; cd big.db; touch $(seq 300) deep/last");
    repo.put("big.db/deep/last", PERSONS);
    sh(&repo, "cp big.db/deep/last out");
    assert!(!sent(&repo).contains("plum") && !repo.git_holds("plum"));
}

#[test]
fn a_command_rewrites_its_own_output_without_a_warning() {
    let repo = with_private_files();
    repo.put_program("build", "#!/bin/sh\necho \"The output of run $1\" >output.db\n");
    for run in 0..3 {
        assert_eq!(sh(&repo, &format!("./build {run}")).outcome.warnings, [""; 0]);
    }
}
