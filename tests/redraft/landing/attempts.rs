use super::{done, landed, numbers, pending, refused, sh};

#[test]
fn an_attempt_starts_from_uncommitted_work_which_stays_the_persons() {
    let repo = numbers();
    sh(
        &repo,
        "echo x > gone; echo '*.log' > .gitignore; git add .; git commit -qm More; rm gone
        sed -i s/^9$/mine/ a; mkdir d; echo draft > d/draft; echo mine > notes; ln -s a link; echo x > run.log
        redraft session start w --isolated --with-changes --at ../w",
    );
    assert_eq!(sh(&repo, "cd ../w; git status --short --ignored"), "M a D gone ?? d/ ?? link ?? notes");
    assert_eq!(pending(&repo, &["--session", "w"]), "");
    sh(&repo, "cd ../w; r 2 two; redraft replace d/draft --old draft --new final; redraft squash");
    assert_eq!(landed(&repo, "main"), "-2 +two +final");
    assert_eq!(
        sh(&repo, "git status --short; grep -h '[a-z]' a d/draft"),
        "M a D gone ?? link ?? notes two mine final"
    );
}

#[test]
fn removing_an_attempt_saves_what_is_in_it() {
    let repo = numbers();
    sh(&repo, "printf '*.db\\nnode_modules\\n' > .gitignore; git add .; git commit -qm Ignore; redraft session start here
        redraft session start w --isolated --at ../w; cd ../w; r 2 two; echo mine > notes; echo rows > local.db; echo KEY=1 > .env
        mkdir node_modules; echo x > node_modules/x; r 5 five --session second");
    assert_eq!(
        ["here", "w"].map(|name| refused(&repo, &["session", "drop", name, "--remove"])["code"].clone()),
        ["invalid_input", "conflict"]
    );
    done(&repo, &["session", "drop", "second"]);
    let result = done(&repo, &["session", "drop", "w", "--remove"]);
    assert!(result["state"] == "dropped" && result["warnings"][0].as_str().unwrap().contains("w.saved"), "{result}");
    let left = "ls -A ../w.saved; test ! -e ../w; git worktree list | wc -l; git grep -h '[a-z]' shadow/w -- a notes";
    assert_eq!(sh(&repo, left), ".env local.db 1 two five mine");
}

#[test]
fn isolated_and_fetched_sessions_land_in_parts() {
    let work = "r 2 two --session w; r 15 fifteen --session w; echo b | redraft create b --session w";
    for setup in [
        format!("redraft session start w --isolated --at ../w; cd ../w; {work}"),
        format!(
            "git clone -q . ../w; (cd ../w; {work}; redraft publish --session w); git clone -q --mirror . ../hub; git update-ref -d refs/shadow/w; redraft fetch ../hub"
        ),
    ] {
        let repo = numbers();
        sh(&repo, &setup);
        for (part, lines, left) in
            [(&["b"][..], "+b", "-2 +two -15 +fifteen"), (&["a", "--lines", "15"], "-15 +fifteen", "-2 +two")]
        {
            assert_ne!(done(&repo, &[&["--session", "w", "squash"], part].concat())["state"], "squashed");
            assert_eq!([landed(&repo, "main"), pending(&repo, &["--session", "w"]), repo.status()], [lines, left, ""]);
        }
        assert_eq!(done(&repo, &["--session", "w", "squash", "--steps", "1"])["state"], "squashed");
    }
}
