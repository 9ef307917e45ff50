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
