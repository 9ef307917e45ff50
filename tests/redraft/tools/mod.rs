mod approval;
mod editors;
mod kedi;
mod own;
mod proposals;
mod reads;
mod reference;
mod search;
mod slips;

use redraft::{Code, Undo};
use redraft_agent::{Call, ToolSet, Toolbox};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code};

#[test]
fn the_kortix_tools_give_kortixs_results() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Kortix);
    let call = |tool, arguments| tools.call(tool, arguments).unwrap().output;
    call(
        "create_file",
        json!({"file_path": "/workspace/bin/x.json", "file_contents": {"b": 1, "a": 2}, "permissions": "755"}),
    );
    assert_eq!((repo.text("bin/x.json").as_str(), repo.mode("bin/x.json")), ("{\n  \"b\": 1,\n  \"a\": 2\n}\n", 0o755));
    call("full_file_rewrite", json!({"file_path": "bin/x.json", "file_contents": "[1,\t1]"}));
    assert_eq!(repo.mode("bin/x.json"), 0o755);
    assert_eq!(
        call("str_replace", json!({"file_path": "bin/x.json", "old_str": "1", "new_str": "2", "replace_all": true})),
        json!({"success": true, "output": {
            "message": "Edited bin/x.json (step 3).",
            "file_path": "bin/x.json",
            "original_content": "[1,\t1]",
            "updated_content": "[2,\t2]",
        }})
    );
    let lazy = "// ... existing code ...\nfour\nfive\nmore\nsix\n// ... existing code ...\n";
    let edited = call("edit_file", json!({"target_file": "a.txt", "instructions": "Add", "code_edit": lazy}));
    assert_eq!(edited["output"]["updated_content"], TEN_LINES.replace("six", "more\nsix"));
    assert_eq!(
        call("read_file", json!({"file_path": "a.txt", "offset": 6, "limit": 2}))["output"],
        "     6\tmore\n     7\tsix\n[4 more lines; read on with offset=8.]\n"
    );
    call("delete_file", json!({"file_path": "a.txt"}));
    assert_eq!(
        code(tools.call("full_file_rewrite", json!({"file_path": "a.txt", "file_contents": ""}))),
        Code::NotFound
    );
    assert_eq!(repo.session().log().unwrap()[4].tool.as_deref(), Some("delete_file"));
}

#[test]
fn the_default_set_answers_with_a_diff() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    let reply = tools.call("str_replace", json!({"file_path": "a.txt", "old_str": "one", "new_str": "1"})).unwrap();
    assert_eq!(reply.output, "Edited a.txt (step 1).\n@@ -1,4 +1,4 @@\n-one\n+1\n two\n three\n four");
}

#[test]
fn malformed_calls_say_what_is_wrong() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    for (tool, arguments, cause) in [
        ("remove", json!({}), "no tool"),
        ("delete_file", json!({}), "file_path"),
        ("create_file", json!({"file_path": "/workspace/d/", "file_contents": ""}), "directory"),
        ("delete_file", json!({"path": "a.txt"}), "file_path"),
        ("delete_file", json!(["a.txt"]), "object"),
        ("create_file", json!({"file_path": "b", "file_contents": "", "permissions": "rwx"}), "mode"),
    ] {
        let error = tools.call(tool, arguments).unwrap_err();
        assert_eq!((error.code(), error.message().contains(cause)), (Code::InvalidInput, true), "{error}");
    }
    assert_eq!(repo.status(), "");
}

#[test]
fn a_batch_is_one_step_or_none() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    let create = Call::new("create_file", json!({"file_path": "b", "file_contents": "1"}));
    let replace = |old| Call::new("str_replace", json!({"file_path": "b", "old_str": old, "new_str": "2"}));
    let error = tools.batch(vec![create.clone(), replace("3")]).unwrap_err();
    assert_eq!(
        (error.code(), error.message().starts_with("call 2"), repo.status()),
        (Code::NoMatch, true, String::new())
    );
    assert_eq!(tools.batch(vec![create, replace("1")]).unwrap().outcome.unwrap().step, Some(1));
    assert_eq!(repo.text("b"), "2");
}

#[test]
fn a_rewrite_from_an_old_view_is_stale_and_shows_what_changed() {
    let repo = Repo::new();
    let rewrite = || {
        Toolbox::new(&repo.session(), ToolSet::Default)
            .call("full_file_rewrite", json!({"file_path": "a.txt", "file_contents": "new\n"}))
    };
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    tools.call("str_replace", json!({"file_path": "a.txt", "old_str": "two", "new_str": "2"})).unwrap();
    repo.session().undo(Undo::new()).unwrap();
    let error = rewrite().unwrap_err();
    assert_eq!((error.code(), error.message().contains("-2\n+two")), (Code::Stale, true), "{error}");
    tools.call("read_file", json!({"file_path": "a.txt"})).unwrap();
    rewrite().unwrap();
}

#[test]
fn a_read_before_the_first_edit_counts_as_a_view() {
    for repo in [Repo::new(), Repo::plain()] {
        repo.put("a.txt", "old\n");
        let tools = Toolbox::new(&repo.workspace().current_session(), ToolSet::Default);
        tools.call("read_file", json!({"file_path": "a.txt"})).unwrap();
        repo.put("a.txt", "saved\n");
        assert_eq!(
            code(tools.call("full_file_rewrite", json!({"file_path": "a.txt", "file_contents": ""}))),
            Code::Stale
        );
    }
}

#[track_caller]
fn text(tools: &Toolbox, tool: &str, arguments: serde_json::Value) -> String {
    tools.call(tool, arguments).unwrap().output.as_str().unwrap().into()
}
