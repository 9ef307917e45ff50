use redraft::unstable::observe;

use super::{done, landed, numbers, pending, sh, state};

#[test]
fn what_is_committed_leaves_the_diff_and_the_last_of_it_closes_the_session() {
    let repo = numbers();
    sh(
        &repo,
        "r 2 two; r 15 fifteen; echo b | redraft create b; sed -i s/^4$/mine/ a; printf 'y\\nq\\n' | git add -p; git commit -qm Part",
    );
    assert_eq!([pending(&repo, &[]), state(&repo)], ["-15 +fifteen +b", "open"]);
    sh(&repo, "git commit -qa --amend -m More");
    assert_eq!([pending(&repo, &[]), state(&repo)], ["+b", "open"]);
    repo.commit("All");
    assert_eq!([pending(&repo, &[]), state(&repo)], ["", "squashed"]);
    assert_eq!(done(&repo, &["session", "list"])["sessions"][0]["state"], "squashed");
    assert_eq!(done(&repo, &["replace", "a", "--old", "two", "--new", "II"])["session"], "session-2");
    assert_eq!(sh(&repo, "ls .git/hooks 2>/dev/null | grep -v sample || true"), "");
}

#[test]
fn moves_deletions_modes_and_binary_files_count_too() {
    let repo = numbers();
    sh(&repo, "echo x > x; echo y > y; git add .; git commit -qm More
        redraft move a b; redraft delete x; redraft run -- chmod +x y; printf '\\0' | redraft create z; echo left | redraft create left
        git add -A; git reset -q left; git commit -qm Most");
    assert_eq!(done(&repo, &["status"])["changes"].as_array().unwrap().len(), 1);
    done(&repo, &["squash"]);
    assert_eq!(landed(&repo, "main"), "+left");
}

#[test]
fn a_session_that_was_rolled_back_or_stashed_stays_open() {
    for script in ["redraft rollback 0", "git stash -q", "git add b; git commit -qm Part; git stash -q"] {
        let repo = numbers();
        sh(
            &repo,
            &format!("r 2 two; echo b | redraft create b; {script}; git commit -q --allow-empty -m Other; redraft gc"),
        );
        assert_eq!(state(&repo), "open", "{script}");
    }
}

#[test]
fn it_reopens_if_the_commits_are_reset_away_and_not_for_an_amend_or_another_branch() {
    let repo = numbers();
    sh(&repo, "git branch other; r 2 two; git commit -qam Mine; redraft gc; git commit -q --amend -m Reworded");
    assert_eq!(state(&repo), "squashed");
    sh(&repo, "git switch -q other");
    assert_eq!(state(&repo), "squashed");
    sh(&repo, "git switch -q main; git reset -q HEAD~");
    assert_eq!([state(&repo), pending(&repo, &[])], ["open", "-2 +two"]);
    sh(&repo, "r 6 six; redraft squash");
    assert_eq!(landed(&repo, "main"), "-2 +two -6 +six");
}

#[test]
fn it_stays_open_until_the_turn_has_ended_and_can_still_be_undone() {
    let repo = numbers();
    let session = repo.session();
    let turn = session.with_turn(&observe::start_turn(&session, "key", "Go").unwrap());
    turn.replace("a", "12", "twelve").unwrap();
    repo.commit("By the agent");
    assert_eq!(state(&repo), "open");
    assert_eq!(turn.replace("a", "16", "sixteen").unwrap().step, Some(2));
    repo.commit("Again");
    observe::end_turn(&session).unwrap();
    assert_eq!(state(&repo), "squashed");
    session.undo_turn(redraft::Undo::new()).unwrap();
    assert_eq!([state(&repo), pending(&repo, &[])], ["open", "-twelve +12 -sixteen +16"]);
}

#[test]
fn work_that_is_committed_on_a_branch_which_is_then_left_has_landed() {
    let repo = numbers();
    sh(
        &repo,
        "r 2 two; echo b | redraft create b; git switch -qc side; git add .; git commit -qm Side; git switch -q main",
    );
    assert_eq!(state(&repo), "squashed");
    sh(&repo, "r 9 nine; redraft squash; redraft gc --keep-days 0; git merge -q side -m Merge");
    assert_eq!(
        [2, 9].map(|line| done(&repo, &["why", &format!("a:{line}")])["session"].clone()),
        ["session-1", "session-2"]
    );
}

#[test]
fn a_squash_that_is_reset_away_can_be_made_again() {
    for mode in ["--soft", "--mixed"] {
        let repo = numbers();
        sh(&repo, "r 2 two; redraft squash; git commit -q --amend -m Reworded");
        assert_eq!(state(&repo), "squashed");
        repo.git(&["reset", "-q", mode, "HEAD~"]);
        assert_eq!([state(&repo), pending(&repo, &[])], ["open", "-2 +two"]);
        done(&repo, &["squash"]);
        assert_eq!([landed(&repo, "main"), repo.status()], ["-2 +two", ""]);
    }
}
