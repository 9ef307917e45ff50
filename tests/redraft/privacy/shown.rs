//! What a reviewer is shown is what would leave.

use redraft::{Restore, Squash, Undo};

use super::{exported, lines, sent};
use crate::support::{Repo, feed, provider::Provider, token};

#[test]
fn a_diff_shows_all_of_an_untracked_file_that_would_land() {
    let repo = Repo::new();
    ["edited", "moved"].iter().for_each(|path| repo.put(path, lines(20) + path + " plum\n"));
    let session = repo.session();
    session.replace("edited", "line 1;", "one").unwrap();
    session.rename("moved", "there").unwrap();
    let shown = session.diff().unwrap().patch();
    assert!(!exported(&session).contains("plum"));
    assert_eq!(session.squash(Squash::new()).unwrap().warnings.len(), 2);
    repo.git(&["read-tree", "main~"]);
    repo.git_with(&["apply", "--cached"], &shown);
    assert_eq!(repo.git(&["write-tree"]), repo.git(&["rev-parse", "main^{tree}"]));
}

#[test]
fn nothing_is_sent_that_is_undone_or_someone_elses() {
    let repo = Repo::with(&[("a", &lines(100)), ("b", &lines(5)), ("key", &format!("old\n{}\n", token()))]);
    repo.change("a", "committed line 3;\n", "committed line 3;\nplum beside\n");
    repo.change("b", "committed line 3;\n", "committed line 3;\nplum in a deleted file\n");
    let session = repo.session();
    session.replace("a", "line 2;\n", "line 2;\nkept\n").unwrap();
    session.replace("a", "line 4;\n", "line 4;\nplum reverted\n").unwrap();
    session.replace("a", "line 5;\n", "line 5;\nkept too\nplum thrown away\n").unwrap();
    session.revert(3, Restore::new()).unwrap();
    session.create("c", "plum undone\n").unwrap();
    session.undo(Undo::new()).unwrap();
    session.delete("b").unwrap();
    session.replace("key", "old", "new").unwrap();
    repo.change("a", "plum thrown away\n", "");
    let page = exported(&session);
    assert!(
        page.contains("kept too")
            && page.contains("line 12;")
            && !page.contains("line 99;")
            && !page.contains(&token())
    );
    assert!(!sent(&repo).contains("plum"));
}

#[test]
fn a_provider_gets_no_credential_even_a_committed_one() {
    for credential in [token(), "mysql://shop:plum42@db".into()] {
        let repo = Repo::with(&[("a", &(lines(9) + &credential))]);
        let provider = Provider::replying("");
        let edit = provider.stand_in("MORPH", repo.redraft(&["edit", "a"]));
        assert!(
            feed(
                edit,
                b"// ... existing code ...\ncommitted line 5;\nnew\ncommitted line 6;\n// ... existing code ...\n"
            )
            .status
            .success()
        );
        assert!(provider.requests().is_empty() && repo.text("a").contains("new"));
    }
}
