use redraft::Code;
use redraft_agent::{Decision, ToolSet, Toolbox};
use serde_json::json;

use crate::support::{Repo, code, token};

fn project() -> Repo {
    let policy = "[paths]\ndeny = [\"vault/**\"]\n";
    let repo = Repo::with(&[
        ("src/a.py", "x\r\nplum = 1\r\n"),
        ("b.md", "Plum\n"),
        (".gitignore", "out/\n"),
        ("redraft.toml", policy),
    ]);
    for path in [".env", "vault/c.py", "out/d.py"] {
        repo.put(path, "plum\n");
    }
    repo.put("key.py", format!("plum = '{}'\n", token()));
    repo.put("binary", b"\0plum\n");
    repo.put("wide", "\u{feff}plum\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    std::os::unix::fs::symlink(".env", repo.path("link")).unwrap();
    repo
}

#[test]
fn a_search_gives_only_what_could_be_read_without_approval() {
    let repo = project();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default).with_approver(|_| Decision::Deny);
    let search = |arguments| tools.call("search_files", arguments).map(|reply| reply.output);
    assert_eq!(search(json!({"pattern": "(?i)plum"})).unwrap(), "b.md:1:Plum\nsrc/a.py:2:plum = 1\nwide:1:plum");
    assert_eq!(search(json!({"pattern": "1$", "glob": "*.py", "path": "src"})).unwrap(), "src/a.py:2:plum = 1");
    assert_eq!(search(json!({"pattern": token()})).unwrap(), search(json!({"pattern": "absent"})).unwrap());
    assert_eq!(search(json!({"pattern": "plum", "glob": "!*.py"})).unwrap(), "wide:1:plum");
    for (arguments, refusal) in [
        (json!({"pattern": "plum", "path": ".env"}), Code::ApprovalRequired),
        (json!({"pattern": "plum", "path": ".."}), Code::OutsideWorkspace),
        (json!({"pattern": "plum("}), Code::InvalidInput),
    ] {
        assert_eq!(code(search(arguments)), refusal);
    }
}

#[test]
fn files_are_found_by_glob_but_for_denied_and_ignored_ones() {
    let repo = project();
    let find = |pattern: &str| {
        Toolbox::new(&repo.session(), ToolSet::Default).call("find_files", json!({"pattern": pattern})).unwrap().output
    };
    assert_eq!([find("*.py"), find("src/*"), find("HEAD")], ["key.py\nsrc/a.py", "src/a.py", "[Nothing matches.]"]);
    assert_eq!([find("/workspace/src/**"), find(&format!("{}/src/*", repo.root.display()))], ["src/a.py"; 2]);
}
