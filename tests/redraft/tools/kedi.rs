use redraft::{Code, Undo};
use redraft_agent::{Call, Decision, ToolSet, Toolbox};
use serde_json::json;

use super::text;
use crate::support::{self, Repo, code};

#[test]
fn the_kedi_tools_give_kedis_results() {
    let repo = Repo::new();
    let (tools, before) = (Toolbox::new(&repo.session(), ToolSet::Kedi), repo.files());
    let call = |tool, arguments| tools.call(tool, arguments).unwrap().output;
    let at = |path| repo.path(path).display().to_string();
    assert_eq!(call("write_text_file", json!({"file_path": "d/e/f", "content": "a\r\n"})), at("d/e/f"));
    let patch = |arguments| text(&tools, "apply_patch", arguments);
    assert_eq!(
        patch(json!({"operation": " ADD ", "file_path": "d/g", "content": "x"})),
        format!("added {}", at("d/g"))
    );
    assert_eq!(
        patch(json!({"operation": "update", "file_path": "d/g", "old_text": "x", "new_text": "yz"})),
        format!("updated {}", at("d/g"))
    );
    for file in ["d/e/f", "d/H"] {
        assert_eq!(
            patch(json!({"operation": "append", "file_path": file, "content": "b\n"})),
            format!("appended {}", at(file))
        );
    }
    assert_eq!(["d/e/f", "d/g", "d/H"].map(|file| repo.text(file)), ["a\r\nb\r\n", "yz", "b\n"]);
    (0..2).for_each(|_| assert_eq!(call("create_directory", json!({"dir_path": "d/i/j"})), at("d/i/j")));
    assert_eq!(call("list_directory", json!({"dir_path": "d"})), json!(["H", "e", "g", "i"]));
    assert_eq!(call("list_directory", json!({"dir_path": "."})), json!(["a.txt", "d"]));
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(1500);
    std::fs::File::open(repo.path("d/g")).unwrap().set_modified(time).unwrap();
    assert_eq!(
        call("get_file_info", json!({"path": "d/g"})),
        json!({"path": at("d/g"), "name": "g", "is_file": true, "is_dir": false, "size": 2, "modified_time": 1.5})
    );
    assert_eq!(code(tools.call("remove_directory", json!({"dir_path": "d/g"}))), Code::InvalidInput);
    assert_eq!(call("remove_file", json!({"file_path": "d/g"})), at("d/g"));
    assert_eq!(code(tools.call("remove_file", json!({"file_path": "d/g"}))), Code::NotFound);
    assert_eq!(["d/g", "d", "a.txt/x"].map(|path| call("path_exists", json!({"path": path}))), [false, true, false]);
    assert_eq!(call("remove_directory", json!({"dir_path": "d"})), at("d"));
    assert_eq!(repo.files(), before);
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(repo.text("d/H"), "b\n");
}

#[test]
fn a_conflict_is_a_result_for_an_agent_and_an_error_for_a_program_or_a_batch() {
    let repo = Repo::with(&[("a", "x x x\n")]);
    let (tools, before) = (Toolbox::new(&repo.session(), ToolSet::Kedi), repo.state());
    for (operation, old, cause, expected) in [
        ("add", "", "already exists", Code::AlreadyExists),
        ("update", "", "empty", Code::InvalidInput),
        ("update", "y", "0 matches", Code::NoMatch),
        ("update", "x", "3 times", Code::AmbiguousMatch),
        ("remove", "", "not an operation", Code::InvalidInput),
    ] {
        let arguments = json!({"operation": operation, "file_path": "a", "old_text": old});
        let result = text(&tools, "apply_patch", arguments.clone());
        assert!(result.starts_with("Patch rejected; no changes made:") && result.contains(cause), "{result}");
        assert_eq!(code(tools.direct().call("apply_patch", arguments.clone())), expected);
        assert_eq!(code(tools.batch(vec![Call::new("apply_patch", arguments)])), expected);
        assert_eq!(
            code(tools.call("apply_patch", json!({"operation": operation, "file_path": "../a"}))),
            Code::OutsideWorkspace
        );
    }
    assert_eq!(repo.state(), before);
}

#[test]
fn a_secret_needs_the_flag_and_for_an_agent_approval_too() {
    let repo = Repo::with(&[(".environment", "open")]);
    repo.put(".env.example", "KEY=1");
    std::os::unix::fs::symlink(".env.example", repo.path("notes")).unwrap();
    let tools = Toolbox::new(&repo.session(), ToolSet::Kedi);
    let (allowing, approved) =
        (tools.with_approver(|_| Decision::Allow), tools.with_session(&repo.session().with_approval()));
    for file in [".env.example", "notes"] {
        let flagged = json!({"file_path": file, "secret_files": true});
        assert_eq!(code(tools.call("read_text_file", flagged.clone())), Code::ApprovalRequired);
        for tools in [&allowing, &approved, &tools.direct()] {
            assert_eq!(code(tools.call("read_text_file", json!({"file_path": file}))), Code::ApprovalRequired);
            assert_eq!(text(tools, "read_text_file", flagged.clone()), "KEY=1");
        }
    }
    assert_eq!(text(&tools, "read_text_file", json!({"file_path": ".environment"})), "open");
    let read = Call::new("read_text_file", json!({"file_path": "notes", "secret_files": true}));
    let remove = Call::new("remove_file", json!({"file_path": ".env.example"}));
    assert_eq!(code(allowing.direct().batch(vec![read, remove])), Code::ApprovalRequired);
    repo.put("d/.env", "");
    assert_eq!(code(tools.call("remove_directory", json!({"dir_path": "d"}))), Code::ApprovalRequired);
}

#[test]
fn a_listing_takes_a_thousand_entries_and_no_more() {
    let repo = Repo::plain();
    let list = || Toolbox::new(&repo.session(), ToolSet::Kedi).call("list_directory", json!({"dir_path": "d"}));
    (0..1000).for_each(|number| repo.put(&format!("d/{number}"), ""));
    assert_eq!(list().unwrap().output.as_array().unwrap().len(), 1000);
    repo.put("d/more", "");
    assert_eq!(code(list()), Code::TooLarge);
}

#[test]
fn kedis_variable_lifts_containment_and_nothing_else() {
    let repo = Repo::new();
    ["../near", "../.env"].iter().for_each(|file| repo.put(file, "text"));
    let read = |policy, file| {
        let mut command = repo.redraft(&["call", "read_text_file", "--tools", "kedi"]);
        command.env("KEDI_WORKSPACE_POLICY", policy);
        let (_, result) = support::json(command, json!({"file_path": file}).to_string());
        result.get("output").unwrap_or(&result["error"]["code"]).clone()
    };
    assert_eq!(
        ["", "strict", "none", "off"].map(|policy| read(policy, "../near")),
        ["outside_workspace", "outside_workspace", "text", "invalid_input"]
    );
    assert_eq!(read("none", "../.env"), "approval_required");
}
