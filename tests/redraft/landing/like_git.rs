//! Each case is done both ways, and compared.

use super::{done, landed, numbers, refused, sh};
use crate::support::Repo;

const RESULT: &str =
    "git log -1 --format='%an|%ae|%cn|%ce|%e|%B|%T' | od -c; git status --short; cat ../seen 2>/dev/null || true";

/// Whether it landed, and what came of it, which must be the same for `git commit` and for a squash.
#[track_caller]
fn both_ways(setup: &str, hooks: &[(&str, &str)], message: &str) -> bool {
    let [by_git, by_squash] = ["git add a; git commit -q", "redraft squash >/dev/null"].map(|land| {
        let repo = numbers();
        sh(&repo, "r 2 'f( 2 )'");
        repo.put("../message", message);
        hooks.iter().for_each(|(name, script)| repo.put_program(&format!(".git/hooks/{name}"), script));
        let attempt = format!("{setup}\nif {{ {land} -m \"$(cat ../message)\"; }}; then echo landed; else git reset -q 2>/dev/null || rm -f .git/hooks/*; git reset -q; fi");
        sh(&repo, &format!("{attempt}; {RESULT}"))
    });
    assert_eq!(by_squash, by_git, "{setup} {hooks:?}");
    by_git.starts_with("landed")
}

#[test]
fn identities_are_gits() {
    for (setup, lands) in [
        ("git config user.email '<odd@example.com>'", true),
        ("git config user.name ' Name, Jr. '", true),
        ("git config author.name Other; export GIT_COMMITTER_EMAIL=c@example.com", true),
        ("git config --unset user.email; export EMAIL=env@example.com", true),
        ("git config --unset user.email; git config user.useConfigOnly true", false),
        ("git config user.name ''", false),
    ] {
        assert_eq!(both_ways(setup, &[], "Land"), lands, "{setup}");
    }
}

#[test]
fn messages_are_cleaned_as_by_git() {
    let hook = [("prepare-commit-msg", "printf '# hash\\n; semi\\n' >> \"$1\"")];
    for mode in ["default", "strip", "whitespace", "verbatim", "scissors", "strip; git config core.commentChar ';'"] {
        for hooks in [&hook[..], &[]] {
            assert!(both_ways(
                &format!("git config commit.cleanup {mode}"),
                hooks,
                "\n  Subject \r\n\r\n\r\n#1 Body\t"
            ));
        }
    }
    assert!(both_ways("git config i18n.commitEncoding ISO-8859-1", &[], "Land"));
}

#[test]
fn hooks_get_what_git_gives_them() {
    let log = "echo \"${0##*/} $* $GIT_AUTHOR_NAME $GIT_AUTHOR_EMAIL ${GIT_AUTHOR_DATE:+date} ${GIT_INDEX_FILE:+index} $GIT_EDITOR\" >> ../seen
        git diff --cached --name-only >> ../seen; [ -z \"$1\" ] || cat \"$1\" >> ../seen";
    assert!(both_ways(
        "",
        &["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"].map(|name| (name, log)),
        "Land"
    ));
    let refuse = "! { [ $1 = prepared ] && grep -q refs/heads/main; }";
    assert!(!both_ways("", &[("reference-transaction", refuse)], "Land"));
    assert!(both_ways("", &[("post-commit", "exit 1")], "Land"));
}

#[test]
fn what_a_hook_stages_lands() {
    for script in [
        "sed -i 's/( 2 )/(2)/' a; git add a",
        "sed -i 's/^20$/twenty/' a; git add a",
        "sed -i 's/( 2 )/(2)/' a",
        "ls > INDEX; git add INDEX",
        "chmod +x a; git add a",
        "git rm -qf a; echo b > b; git add b",
    ] {
        assert!(both_ways("", &[("pre-commit", script)], "Land"));
    }
}

fn beside_a_person(hook: &str) -> Repo {
    let repo = numbers();
    sh(
        &repo,
        "echo old > log; git add .; git commit -qm Log; r 2 'f( 2 )'; sed -i 's/^9$/mine( 9 )/' a; echo mine >> log; echo mine > notes",
    );
    repo.put_program(".git/hooks/pre-commit", hook);
    repo
}

#[test]
fn a_persons_lines_do_not_land_through_a_hook() {
    for (hook, lines, changed) in [
        ("git add -A", "-2 +f( 2 )", ""),
        ("sed -i 's/( /(/; s/ )/)/' a notes log; git add -A", "-2 +f(2)", "a"),
        ("sed -i 's/( /(/; s/mine/yours/' a; git add a", "-2 +f(2 )", "a"),
        ("sed -i '1i entry' log; echo more >> notes; git add log notes", "-2 +f( 2 ) +entry", "log"),
        (
            "git show :a | sed 's/( /(/' | git hash-object -w --stdin | xargs -I@ git update-index --cacheinfo 100644,@,a",
            "-2 +f(2 )",
            "a",
        ),
        ("echo KEY=1 > .env; git add .env", "-2 +f( 2 )", ""),
    ] {
        let repo = beside_a_person(hook);
        let result = done(&repo, &["squash"]);
        let listed =
            result["changed_by_hooks"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect::<String>();
        assert_eq!([landed(&repo, "main"), listed, sh(&repo, "git diff --cached")], [lines, changed, ""], "{hook}");
        assert!(
            repo.text("notes").contains("mine") && repo.text("a").contains("9 )") != hook.contains("s/ )"),
            "{hook}"
        );
    }
}

#[test]
fn a_hook_that_mends_and_refuses_is_passed_at_the_second_try() {
    let repo = beside_a_person("grep -q 'f( 2' a || exit 0; sed -i 's/( /(/; s/ )/)/; s/^20$/20;/' a; exit 1");
    assert_eq!(repo.json(&["squash"], "").1["error"]["code"], "hook_failed");
    assert_eq!(super::pending(&repo, &[]), "-2 +f(2) -20 +20;");
    done(&repo, &["squash"]);
    assert_eq!(landed(&repo, "main"), "-2 +f(2) -20 +20;");
}

#[test]
fn what_a_person_may_have_typed_while_a_hook_ran_lands_only_once_it_is_adopted() {
    for (edit, lines) in [("$a typed", "+typed"), ("/^12$/d", "-12"), ("s/^12$/# 12/", "-12 +# 12")] {
        let repo = beside_a_person(&format!("sed -i '{edit}' a; exit 1"));
        assert_eq!(repo.json(&["squash"], "").0, 1);
        assert_eq!(done(&repo, &["squash", "--no-verify", "--keep-open"])["unsure"][0], "a");
        assert_eq!(landed(&repo, "main"), "-2 +f( 2 )");
        sh(&repo, "redraft adopt a; redraft squash --no-verify");
        assert_eq!(landed(&repo, "main"), lines);
    }
}

#[test]
fn a_hook_that_outlives_the_squash_keeps_its_index() {
    let repo =
        beside_a_person("kill $(cat ../pid); sleep 1; git diff --cached --name-only > ../late; mv ../late ../seen");
    sh(
        &repo,
        "sh -c 'echo $$ > ../pid; exec redraft squash' || true; for try in $(seq 300); do test -e ../seen || sleep 0.1; done",
    );
    assert_eq!(repo.text("../seen"), "a\n");
}

#[test]
fn hooks_run_in_the_tree_that_has_the_edit_and_their_output_is_shown() {
    let repo = numbers();
    repo.put_program(".git/hooks/pre-commit", "echo looking; sed -i 's/( 2 )/(2)/' a; git add a");
    let shown = sh(
        &repo,
        "redraft session start w --isolated --at ../w >/dev/null; cd ../w; r 2 'f( 2 )'; redraft squash 2>&1",
    );
    assert!(shown.starts_with("looking") && shown.contains("a hook changed a"), "{shown}");
    assert_eq!([landed(&repo, "main"), repo.status()], ["-2 +f(2)", ""]);
}

#[test]
fn what_git_would_not_stage_is_refused() {
    for (script, code) in [
        ("redraft run -- ln -s a .gitmodules", "invalid_input"),
        ("mkdir d; echo y > d/f; git add d; rm -r d; echo x | redraft create d", "conflict"),
    ] {
        let repo = numbers();
        sh(&repo, script);
        assert_eq!(refused(&repo, &["squash"])["code"], code);
        sh(&repo, "git update-ref -d refs/shadow/session-1; git prune");
    }
}

#[test]
fn a_partial_clone_fetches_what_it_lacks() {
    let repo = numbers();
    let script = "git config uploadpack.allowFilter true; git switch -qc other; sed -i s/^9$/nine/ a; git commit -qam Other; git switch -q main
        git clone -q --filter=blob:none \"file://$PWD\" ../partial; cd ../partial; git branch -q other origin/other
        r 2 two; redraft squash --into other >/dev/null; git grep -h '[a-z]' other";
    assert_eq!(sh(&repo, script), "two nine");
}

#[test]
fn a_session_that_begins_in_a_rebase_lands_on_its_branch() {
    let repo = numbers();
    let script = "git switch -qc topic; git commit -q --allow-empty -m Topic; GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi main
        r 2 two; git stash -q; git rebase --continue; git stash pop -q; redraft squash";
    sh(&repo, script);
    assert_eq!(landed(&repo, "topic"), "-2 +two");
}
