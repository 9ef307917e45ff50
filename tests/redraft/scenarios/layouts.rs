//! Each kind of repository, through edit, undo and squash.

use super::project;
use crate::support::{Repo, TEN_LINES};

/// Makes a project, runs `setup` in it, and works in `dir`. `probe` must print the same before and after.
fn works(options: &[&str], setup: &str, dir: &str, probe: &str) {
    let mut repo = project(options);
    repo.script(setup);
    repo.root = repo.path(dir).canonicalize().unwrap();
    let users_git = || repo.script("git rev-parse HEAD; git branch; cksum <\"$(git rev-parse --git-path index)\"");
    let (probed, before) = (repo.script(probe), users_git());
    repo.edit_undo_and_redo();
    assert_eq!(users_git(), before);
    repo.done(&["squash"], "");
    assert_eq!(repo.script(probe), probed);
    repo.assert_landed();
}

macro_rules! kinds {
    ($($name:ident: $options:expr, $setup:expr, $dir:expr, $probe:expr;)*) => {
        $(#[test] fn $name() { works(&$options, $setup, $dir, $probe) })*
    };
}

const INDEX_VERSION: &str = "od -An -j4 -N4 -tu1 .git/index";
const HIDDEN: &str = "test ! -e far; git ls-files -t --sparse | grep '^S'";
const SUBMODULE: &str =
    "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Lib";

kinds! {
    a_subfolder_works: [], "mkdir sub; git mv a.txt dir sub; git commit -qm Sub", "sub", "";
    a_linked_work_tree_works: [], "git worktree add -q ../linked", "../linked", "git rev-parse main";
    a_work_tree_of_a_bare_repository_works:
        [], "git clone -q --bare . ../b.git; git -C ../b.git worktree add -q ../w main", "../w", "";
    a_separate_git_directory_works: [], "git clone -q --separate-git-dir ../data . ../w", "../w", "";
    a_root_with_an_odd_name_works: [], "git clone -q . '../my [é] $dir'", "../my [é] $dir", "";
    a_shallow_clone_works:
        [], "git commit -q --allow-empty -m Two; git clone -q --depth 1 \"file://$PWD\" ../w", "../w", "cat .git/shallow";
    a_partial_sparse_clone_works:
        [], "git config uploadpack.allowFilter true; git clone -q --filter=blob:none --sparse \"file://$PWD\" ../w
             git -C ../w sparse-checkout set dir new", "../w", HIDDEN;
    a_clone_that_borrows_objects_works: [], "git clone -q --shared . ../w", "../w", "";
    a_sparse_checkout_works: [], "git sparse-checkout set dir new", ".", HIDDEN;
    a_sparse_checkout_takes_a_file_outside_its_cone: [], "git sparse-checkout set dir", ".", HIDDEN;
    a_sparse_index_works: [], "git sparse-checkout set --sparse-index dir new", ".", HIDDEN;
    a_sparse_index_takes_a_file_outside_its_cone: [], "git sparse-checkout set --sparse-index dir", ".", HIDDEN;
    an_index_of_version_4_works: [], "git update-index --index-version 4", ".", INDEX_VERSION;
    an_index_without_a_checksum_works:
        [], "git config feature.manyFiles true; rm .git/index; git reset -q", ".", INDEX_VERSION;
    a_split_index_works:
        [], "git config core.splitIndex true; git update-index --split-index; echo >>far/away; git commit -qam More",
        ".", "test -n \"$(git rev-parse --shared-index-path)\"";
    an_index_that_was_split_by_hand_works:
        [], "git update-index --split-index; echo >>far/away; git commit -qam More", ".", "";
    sha_256_works: ["--object-format=sha256"], "git gc -q", ".", "";
    a_repository_with_a_submodule_works: [], SUBMODULE, ".", "git submodule status";
    a_submodule_works_as_a_repository_of_its_own: [], SUBMODULE, "lib", "git -C .. rev-parse HEAD";
    packed_refs_work: [], "git switch -qc topic/x; git gc -q", ".", "git rev-parse main";
    an_empty_git_folder_on_the_way_is_passed_over:
        [], "mkdir sub; git mv a.txt dir sub; git commit -qm Sub; mkdir sub/.git", "sub", "ls -A .git";
}

pub(super) const REFTABLE: &str = "--ref-format=reftable";

pub(super) fn git_has_reftable() -> bool {
    let found = Repo::plain().command("git").args(["init", REFTABLE]).output().unwrap().status.success();
    crate::support::can_run(found, "Git 2.45, for reftable")
}

#[test]
fn reftable_works() {
    if git_has_reftable() {
        works(&[REFTABLE], "", ".", "");
        works(&[REFTABLE, "--object-format=sha256"], "git worktree add -q ../w", "../w", "git rev-parse main");
    }
}

#[test]
fn squash_waits_for_a_cherry_pick_in_either_ref_format() {
    for options in [&[][..]].into_iter().chain(git_has_reftable().then_some(&[REFTABLE][..])) {
        let repo = project(options);
        repo.script(
            "git switch -qc side; echo side >far/away; git commit -qam Side
             git switch -q main; echo main >far/away; git commit -qam Main; ! git cherry-pick side",
        );
        repo.swap("a.txt", "two", "2");
        assert_eq!(repo.failure(&["squash"], "")["code"], "conflict");
    }
}

#[test]
fn a_plain_folder_and_an_unborn_branch_work() {
    for repo in [Repo::plain(), Repo::unborn(&[]), Repo::unborn(&["--object-format=sha256"])] {
        repo.put("a.txt", TEN_LINES);
        repo.put("dir/old", "old\n");
        repo.edit_undo_and_redo();
        repo.done(&["squash"], "");
        assert_eq!(repo.git(&["ls-tree", "-r", "--name-only", "main"]), "a.txt\ndir/moved\nnew/file\n");
        assert_eq!(repo.status(), "");
    }
}

#[test]
fn a_detached_head_works_and_squash_is_told_where_to_land() {
    let repo = project(&[]);
    repo.git(&["switch", "-q", "--detach"]);
    repo.edit_undo_and_redo();
    assert_eq!(repo.failure(&["squash"], "")["code"], "invalid_input");
    repo.done(&["squash", "--into", "main"], "");
    assert_eq!(repo.git(&["log", "--format=%s"]), "Start\n");
    repo.script("git add -A; git switch -q main");
    repo.assert_landed();
}

#[test]
fn the_folder_of_a_bare_repository_is_no_checkout() {
    let repo = project(&[]);
    repo.script(
        "mkdir ../all; git clone -q --bare . ../all/.bare; cd ../all; echo 'gitdir: .bare' >.git
         git worktree add -q topic; cd topic; echo new | redraft create file; redraft squash --into main",
    );
    assert_eq!(repo.script("cd ../all; git show main:file; ls; test ! -e .bare/index"), "new\ntopic\n");
}

#[test]
fn an_edit_in_a_submodule_or_nested_repository_is_undone_and_never_lands() {
    let repo = project(&[]);
    repo.script(SUBMODULE);
    repo.script("git init -q nested; cp a.txt nested");
    let inner = || repo.script("find .git/modules lib/.git nested/.git -type f -exec cksum {} + | sort");
    let (files, before) = (repo.files(), inner());
    for path in ["lib/a.txt", "nested/a.txt", "a.txt"] {
        repo.swap(path, "two", "2");
    }
    repo.done(&["rollback", "0"], "");
    assert_eq!(repo.files(), files);
    repo.done(&["redo"], "");
    assert_eq!(repo.done(&["squash"], "")["private_left_out"], serde_json::json!(["lib/a.txt", "nested/a.txt"]));
    assert_eq!((repo.git(&["diff", "--name-only", "HEAD~", "HEAD"]).as_str(), inner()), ("a.txt\n", before));
    assert_eq!(repo.failure(&["delete", "-r", "lib"], "")["code"], "protected");
}

#[test]
fn a_new_file_over_one_that_a_sparse_checkout_hides_is_refused() {
    let repo = project(&[]);
    repo.git(&["sparse-checkout", "set", "dir"]);
    for command in [&["create", "far/away"][..], &["write", "far/away"], &["move", "a.txt", "far/away"]] {
        assert_eq!(repo.failure(command, "mine\n")["code"], "already_exists");
    }
    repo.script("rm dir/old");
    repo.done(&["create", "dir/old"], "anew\n");
    repo.done(&["create", "far/other"], "other\n");
}
