//! Attributes, line-ending conversion and content filters.

use serde_json::json;

use super::project;
use crate::support::is_installed;
use crate::support::{Repo, TEN_LINES};

/// A project in which the filter `hide` stands in for encryption.
fn with_cipher() -> Repo {
    let repo = project(&[]);
    repo.script(
        "for way in clean smudge; do git config filter.hide.$way 'tr a-z n-za-m'; done
         git config filter.hide.required true
         mkdir vault; echo '*.txt filter=hide' >vault/.gitattributes; echo classified >vault/a.txt",
    );
    repo.commit("Add the vault");
    repo
}

#[test]
fn converted_files_are_undone_exactly_and_land_as_git_add_would_store_them() {
    let setups = [
        "echo '* text=auto' >.gitattributes",
        "echo '* text eol=crlf' >.gitattributes",
        "git config core.autocrlf true",
        "git config core.autocrlf input; git config core.safecrlf warn",
        "echo '* ident' >.gitattributes",
    ];
    let contents = ["$Id: 1 $\r\ntwo\r\nend\r\n", "one\ntwo\r\nend\n", "one\ntwo\nend"];
    for (setup, was_committed_raw) in setups.into_iter().flat_map(|setup| [(setup, false), (setup, true)]) {
        let repo = project(&[]);
        let files = || ["crlf", "mixed", "lf"].into_iter().zip(contents);
        files().for_each(|(path, content)| repo.put(path, content));
        if was_committed_raw {
            repo.commit("Raw");
        }
        repo.script(setup);
        // Naming the paths keeps Git from converting what was committed raw, which it may do with fresh files.
        let paths = if was_committed_raw { "$(ls -A | grep attributes) a.txt" } else { "." };
        repo.script(&format!("git add {paths}; git commit -q --allow-empty -m Convert"));
        files().for_each(|(path, _)| _ = repo.swap(path, "two", "2"));
        repo.done(&["rollback", "0"], "");
        files().for_each(|(path, content)| assert_eq!(repo.text(path), content, "{setup}"));
        repo.done(&["redo"], "");
        files().for_each(|(path, content)| assert_eq!(repo.text(path), content.replace("two", "2"), "{setup}"));
        let added = repo.script("cp .git/index .git/i; export GIT_INDEX_FILE=.git/i; git add -A; git write-tree");
        repo.done(&["squash"], "");
        assert_eq!((repo.git(&["rev-parse", "HEAD^{tree}"]), repo.status()), (added, String::new()), "{setup}");
    }
}

#[test]
fn a_working_tree_encoding_is_stored_as_utf_8() {
    let repo = Repo::with(&[(".gitattributes", "*.ps1 working-tree-encoding=UTF-16LE-BOM\n")]);
    repo.put("a.ps1", "\u{feff}é\nold\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    repo.commit("Add a script");
    repo.swap("a.ps1", "old", "new");
    repo.done(&["squash"], "");
    assert_eq!((repo.git(&["show", "HEAD:a.ps1"]).as_str(), repo.status().as_str()), ("é\nnew\n", ""));
}

#[test]
fn filtered_text_never_reaches_git_unfiltered() {
    let repo = with_cipher();
    repo.swap("vault/a.txt", "classified", "classified too");
    repo.done(&["move", "vault", "safe"], "");
    let create = |path, text| json!({"tool": "create_file", "arguments": {"file_path": path, "file_contents": text}});
    let calls = json!([create("more/.gitattributes", "b filter=hide\n"), create("more/b", "classified\n")]);
    repo.done(&["batch"], calls.to_string());
    repo.done(&["rollback", "0"], "");
    assert_eq!(repo.text("vault/a.txt"), "classified\n");
    repo.done(&["redo"], "");
    repo.done(&["squash"], "");
    assert_eq!(repo.git(&["show", "HEAD:safe/a.txt", "HEAD:more/b"]), "pynffvsvrq gbb\npynffvsvrq\n");
    assert_eq!((repo.git_holds("classified"), repo.status()), (false, String::new()));
}

#[test]
fn rules_that_a_sparse_checkout_hides_still_apply() {
    let repo = with_cipher();
    repo.script("echo '*.log' >vault/.gitignore; git add .; git commit -qm Ignore; git sparse-checkout set dir");
    repo.done(&["create", "vault/b.txt"], "classified\n");
    repo.done(&["create", "vault/b.log"], "classified\n");
    repo.done(&["squash"], "");
    assert_eq!(
        (repo.git(&["show", "HEAD:vault/b.txt"]).as_str(), repo.git_holds("classified")),
        ("pynffvsvrq\n", false)
    );
}

#[test]
fn a_required_filter_that_fails_stops_the_edit_and_is_named() {
    for fault in ["filter.hide.clean false", "filter.hide.process no-such-program", "--unset filter.hide.clean"] {
        let repo = with_cipher();
        repo.script(&format!("git config {fault}"));
        let error = repo.failure(&["write", "vault/a.txt"], "classified too\n");
        assert!(error["message"].as_str().unwrap().contains("filters on vault/a.txt"), "{error}");
        assert!(error["hint"].as_str().unwrap().contains("git add"), "{error}");
        assert!(!repo.git_holds("classified"));
        repo.swap("a.txt", "two", "2");
    }
}

#[test]
fn an_optional_filter_that_fails_is_passed_over() {
    let repo = with_cipher();
    repo.script("git config filter.hide.required false; git config filter.hide.clean false");
    repo.done(&["write", "vault/a.txt"], "open\n");
    assert_eq!(repo.git(&["show", "shadow/s:vault/a.txt"]), "open\n");
}

#[test]
fn lfs_files_land_as_pointers() {
    if !is_installed("git-lfs") {
        return;
    }
    let repo = project(&[]);
    repo.script("git lfs install; git lfs track '*.dat'; cp a.txt a.dat");
    repo.commit("Use LFS");
    repo.swap("a.dat", "two", "large");
    repo.done(&["create", "b.dat"], b"\0large");
    repo.done(&["rollback", "0"], "");
    assert_eq!(repo.text("a.dat"), TEN_LINES);
    repo.done(&["redo"], "");
    repo.change("a.dat", "nine", "a person's");
    repo.done(&["squash"], "");
    assert!(repo.git(&["show", "HEAD:b.dat"]).starts_with("version https://git-lfs"));
    assert_eq!(repo.git(&["cat-file", "--filters", "HEAD:a.dat"]), TEN_LINES.replace("two", "large"));
    assert_eq!((repo.git_holds("large"), repo.status().as_str()), (false, " M a.dat\n"));
}

#[test]
fn modes_and_links_that_the_file_system_cannot_show_are_kept() {
    let repo = project(&[]);
    repo.script(
        "chmod +x a.txt; ln -s a.txt link; git add .; git commit -qm Modes
         git config core.fileMode false; git config core.symlinks false; chmod -x a.txt; rm link; git restore link",
    );
    repo.swap("a.txt", "two", "2");
    repo.done(&["write", "link"], "dir/old");
    repo.done(&["squash"], "");
    assert_eq!(repo.git(&["ls-tree", "--format=%(objectmode)", "HEAD", "a.txt", "link"]), "100755\n120000\n");
    assert_eq!((repo.git(&["show", "HEAD:link"]).as_str(), repo.status().as_str()), ("dir/old", ""));
}

#[test]
fn untouched_and_ignored_files_are_never_read() {
    let repo = project(&[]);
    repo.script(
        "echo 'far/* filter=spy' >.gitattributes; echo build/ >.gitignore; git add .; git commit -qm Rules
         git config filter.spy.clean 'touch .git/read; cat'; mkdir build; mkfifo build/.gitignore build/blocks",
    );
    repo.script("redraft replace a.txt --old two --new 2; redraft undo; redraft redo; redraft squash");
    assert!(!repo.path(".git/read").exists());
}

#[test]
fn another_users_filters_are_never_skipped_in_silence() {
    let repo = with_cipher();
    let is_given_away = !repo.script("chown -R 12345 . 2>/dev/null && echo given || true").is_empty();
    if !crate::support::can_run(is_given_away, "root, to give a repository away") {
        return;
    }
    let (_, result) = repo.json(&["create", "vault/b.txt"], "plain words");
    repo.script("chown -R $(id -u) .");
    assert_eq!((&result["error"]["code"], repo.git_holds("plain words")), (&json!("invalid_input"), false));
}
