//! Commit hooks and signing.

use super::project;
use crate::support::is_installed;

#[test]
fn hooks_run_once_in_gits_order_and_only_for_a_squash() {
    let mut repo = project(&[]);
    repo.script("git config core.hooksPath \"$HOME/hooks\"; git worktree add -q ../linked");
    repo.root = repo.path("../linked");
    let names = [
        "pre-commit",
        "prepare-commit-msg",
        "commit-msg",
        "reference-transaction",
        "reference-transaction",
        "post-commit",
    ];
    for name in names {
        repo.put_program(&format!("../hooks/{name}"), &format!("test -e new/file && echo {name} >>../ran"));
    }
    repo.edit_undo_and_redo();
    assert!(!repo.path("../ran").exists());
    repo.done(&["squash"], "");
    assert_eq!(repo.text("../ran").lines().collect::<Vec<_>>(), names);
    repo.assert_landed();
}

#[test]
fn a_hook_that_empties_the_message_stops_the_squash() {
    let repo = project(&[]);
    repo.put_program(".git/hooks/commit-msg", ": >\"$1\"");
    repo.edit_undo_and_redo();
    assert_eq!(repo.failure(&["squash"], "")["code"], "hook_failed");
    repo.done(&["squash", "--no-verify"], "");
    repo.assert_landed();
}

#[test]
fn hooks_see_the_squash_staged_and_nothing_else_changed() {
    let setups = [
        "git sparse-checkout set dir new",
        "git sparse-checkout set --sparse-index dir new",
        "git config core.splitIndex true; git update-index --split-index",
    ];
    for setup in setups {
        let repo = project(&[]);
        repo.script(setup);
        repo.put_program(".git/hooks/pre-commit", "git status --porcelain >../seen");
        repo.edit_undo_and_redo();
        repo.done(&["squash"], "");
        assert_eq!(repo.text("../seen"), "M  a.txt\nR  dir/old -> dir/moved\nA  new/file\n", "{setup}");
        repo.assert_landed();
    }
}

#[test]
fn a_squash_is_signed_with_the_users_ssh_key() {
    if !is_installed("ssh-keygen") {
        return;
    }
    for key in ["$HOME/key", "~/key.pub", "../key"] {
        let repo = project(&[]);
        repo.script(&format!(
            "ssh-keygen -q -t ed25519 -N '' -f ../key; echo \"tester@example.com $(cat ../key.pub)\" >../signers
             git config gpg.format ssh; git config commit.gpgSign true; git config user.signingKey \"{key}\"
             git config gpg.ssh.allowedSignersFile \"$HOME/signers\""
        ));
        repo.edit_undo_and_redo();
        repo.script("cd dir; redraft squash");
        assert_eq!(repo.git(&["show", "-s", "--format=%G?", "HEAD", "shadow/s"]), "G\nN\n", "{key}");
        repo.assert_landed();
    }
}

#[test]
fn steps_never_call_a_failing_signer_and_squash_fails_cleanly() {
    let repo = project(&[]);
    repo.put_program("../signer", "touch \"$HOME/called\"; exit 1");
    repo.script("git config commit.gpgSign true; git config gpg.program \"$HOME/signer\"");
    repo.edit_undo_and_redo();
    assert!(!repo.path("../called").exists());
    assert_eq!(repo.failure(&["squash"], "")["code"], "hook_failed");
    assert!(repo.path("../called").exists());
    repo.git(&["config", "commit.gpgSign", "false"]);
    repo.done(&["squash"], "");
    repo.assert_landed();
}
