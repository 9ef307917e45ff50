use std::{io::Write, net::TcpStream, sync::mpsc::channel};

use serde_json::{Value, json};

use super::{
    client::{Client, STDIO, WAYS, Way},
    create, done, refused, yes,
};
use crate::support::{Repo, TEN_LINES, provider::Provider};

fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

fn tools(repo: &Repo, flags: &[&str], way: Way) -> Vec<Value> {
    let mut client = Client::connect(repo.redraft(&[&["mcp"], flags].concat()), way);
    client.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
}

#[test]
fn every_tool_has_four_hints_and_takes_a_session() {
    let repo = Repo::new();
    for way in
        WAYS.into_iter().chain(["2024-11-05", "2025-03-26", "2025-06-18"].map(|revision| Way { revision, ..STDIO }))
    {
        let tools = tools(&repo, &[], way);
        assert!(tools.iter().any(|tool| tool["name"] == "edit_file"));
        for tool in tools {
            let (hints, properties) = (&tool["annotations"], &tool["inputSchema"]["properties"]);
            for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
                assert!(hints[hint].is_boolean(), "{tool}");
            }
            assert_eq!(properties["session"]["type"], "string");
            assert_eq!(properties["request_id"].is_null(), hints["readOnlyHint"] == true, "{tool}");
        }
    }
}

#[test]
fn the_flags_choose_the_tools() {
    let (repo, flags) = (Repo::new(), ["--tools", "kedi", "--profile", "readonlyfs"]);
    let mut names: Vec<_> = tools(&repo, &flags, STDIO).iter().map(|tool| tool["name"].clone()).collect();
    names.sort_by_key(Value::to_string);
    assert_eq!(names, ["get_file_info", "list_directory", "path_exists", "read_text_file"]);

    let mut client = Client::connect(repo.redraft(&[&["mcp"], &flags[..]].concat()), STDIO);
    assert_eq!(done(client.call("read_text_file", json!({"file_path": "a.txt"}))), TEN_LINES);
    refused(client.call("write_text_file", json!({"file_path": "b.txt", "content": ""})));
    assert_eq!(repo.status(), "");
}

#[test]
fn a_refusal_is_a_tool_error_with_a_code_and_a_hint() {
    let repo = Repo::new();
    for way in WAYS {
        let mut client = Client::connect(repo.redraft(&["mcp"]), way);
        assert_eq!(refused(client.call("create_file", create("a.txt"))), "already_exists");
        assert_eq!(refused(client.call("create_file", create("../b.txt"))), "outside_workspace");
        assert_eq!(refused(client.call("create_file", json!({}))), "invalid_input");
        assert_eq!(refused(client.call("create_file", with(create("b"), "session", 7))), "invalid_input");
        assert_eq!(refused(client.call("create_file", with(create("b"), "session", "../x"))), "invalid_input");
        refused(client.call("no_such_tool", json!({})));
    }
    assert_eq!(repo.status(), "");
}

#[test]
fn a_call_names_its_session_and_turn() {
    let repo = Repo::new();
    repo.json(&["session", "start", "usual"], "");
    let mut client = Client::connect(repo.redraft(&["mcp", "--actor", "robot"]), STDIO);
    done(client.call("create_file", create("usual.txt")));
    for (path, turn) in [("one", "first"), ("two", "second"), ("three", "second")] {
        done(client.call("create_file", with(with(create(path), "session", "other"), "turn", turn)));
    }
    assert!(repo.json(&["log", "--session", "other"], "").1.to_string().contains("robot"));
    assert_eq!(repo.json(&["undo", "--turn", "--session", "other"], "").0, 0);
    assert_eq!(repo.status(), "?? one\n?? usual.txt\n");
    assert_eq!(repo.json(&["undo", "--session", "usual"], "").0, 0);
    assert_eq!(repo.status(), "?? one\n");
}

#[test]
fn a_server_that_was_given_a_session_stays_in_it() {
    let repo = Repo::new();
    repo.workspace().session("first").unwrap().create("theirs", "").unwrap();
    let mut client = Client::connect(repo.redraft(&["mcp", "--session", "second"]), STDIO);
    done(client.call("create_file", with(create("own"), "session", "second")));
    for (tool, arguments) in [("rollback", json!({"step": 0})), ("diff", json!({})), ("create_file", create("x"))] {
        assert_eq!(refused(client.call(tool, with(arguments, "session", "first"))), "protected");
    }
    done(client.call("rollback", json!({"step": 0})));
    assert_eq!(repo.status(), "?? theirs\n");
}

#[test]
fn a_dry_run_holds_in_every_session() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp", "--dry-run"]), STDIO);
    done(client.call("create_file", create("one")));
    done(client.call("create_file", with(create("two"), "session", "other")));
    assert_eq!(repo.status(), "");
}

#[test]
fn an_edit_that_is_sent_again_is_made_once_even_by_another_server() {
    let repo = Repo::new();
    let edit = json!({"file_path": "a.txt", "old_str": "one", "new_str": "one!", "request_id": "r1"});
    for way in WAYS {
        let mut client = Client::connect(repo.redraft(&["mcp"]), way);
        assert_eq!(done(client.call("str_replace", edit.clone())), done(client.call("str_replace", edit.clone())));
        assert_eq!(refused(client.call("str_replace", with(edit.clone(), "new_str", "two"))), "invalid_input");
    }
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("one", "one!"));
}

#[test]
fn an_undo_that_is_sent_again_takes_back_one_step() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    done(client.call("create_file", create("one")));
    done(client.call("create_file", create("two")));
    for _ in 0..2 {
        client.begin("tools/call", json!({"name": "undo", "arguments": {"request_id": "u"}}));
    }
    assert_eq!(done(client.receive()["result"].take()), done(client.receive()["result"].take()));
    assert_eq!(repo.status(), "?? one\n");
}

#[test]
fn a_slow_provider_blocks_no_other_call() {
    for way in WAYS {
        let (repo, merged) = (Repo::new(), TEN_LINES.replace("five", "FIVE"));
        let ((arrive, arrived), (release, released), reply) = (channel(), channel(), merged.clone());
        let provider = Provider::new(move || {
            arrive.send(()).unwrap();
            released.recv().unwrap_or(());
            (200, reply.clone())
        });
        let mut client = Client::connect(provider.stand_in("MORPH", repo.redraft(&["mcp"])), way);
        let lazy = "// ... existing code ...\nfour\nFIVE\nsix\n// ... existing code ...\n";
        let edit = json!({"target_file": "a.txt", "instructions": "Shout", "code_edit": lazy});
        client.begin("tools/call", json!({"name": "edit_file", "arguments": edit}));
        arrived.recv_timeout(std::time::Duration::from_secs(60)).unwrap();

        done(client.call("create_file", create("b.txt")));
        assert_eq!(repo.text("a.txt"), TEN_LINES);
        release.send(()).unwrap();
        done(client.receive()["result"].take());
        assert_eq!(repo.text("a.txt"), merged);
    }
}

#[test]
fn a_commit_hook_can_neither_read_nor_write_the_connection() {
    let repo = Repo::new();
    repo.put_program(".git/hooks/pre-commit", "echo noise; cat > .git/heard");
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    done(client.call("create_file", create("b.txt")));
    let question = client.provoke("squash", json!({"message": "Add b"}));
    done(client.answer(&question, yes()));
    assert_eq!((repo.git(&["log", "-1", "--format=%s"]), repo.text(".git/heard")), ("Add b\n".into(), "".into()));
}

#[test]
fn the_first_page_starts_the_preview() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    let text = done(client.call("create_file", json!({"file_path": "a.html", "file_contents": "<p>Hello</p>"})));
    let url = text.split_once("available at: http://").expect(&text).1.split_whitespace().next().unwrap();
    let (host, path) = url.split_once('/').unwrap();
    let mut stream = TcpStream::connect(host).unwrap();
    write!(stream, "GET /{path} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
    assert!(std::io::read_to_string(stream).unwrap().ends_with("<p>Hello</p>"));
}
