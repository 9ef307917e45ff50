use serde_json::json;

use super::{
    client::{Client, STDIO, STDIO_STATELESS, WAYS, Way},
    create, done, refused, yes,
};
use crate::support::Repo;

#[test]
fn a_sensitive_call_waits_for_a_yes_and_blocks_no_other() {
    for way in WAYS {
        let repo = Repo::new();
        let mut client = Client::connect(repo.redraft(&["mcp"]), way);
        let question = client.provoke("create_file", create(".env"));
        assert!(question.message.starts_with("Allow create_file? "), "{}", question.message);
        let end = "\n  file_path: .env\n  file_contents: \"new\\n\"\nCreated .env (private, so not shown)";
        assert!(question.message.ends_with(end), "{}", question.message);
        done(client.call("create_file", create("b.txt")));
        assert!(!repo.path(".env").exists());
        done(client.answer(&question, yes()));
        assert_eq!(repo.text(".env"), "new\n");
        client.provoke("delete_file", json!({"file_path": ".env"}));
    }
}

#[test]
fn anything_but_a_yes_is_a_no() {
    let repo = Repo::new();
    for way in WAYS {
        let mut client = Client::connect(repo.redraft(&["mcp"]), way);
        for answer in [
            json!({"action": "decline", "content": {"approve": true}}),
            json!({"action": "cancel"}),
            json!({"action": "accept"}),
            json!({"action": "accept", "content": {}}),
            json!({"action": "accept", "content": {"approve": false}}),
            json!({"action": "accept", "content": {"approve": "no"}}),
        ] {
            let question = client.provoke("create_file", create(".env"));
            assert_eq!(refused(client.answer(&question, answer)), "approval_required");
        }
    }
    assert!(!repo.path(".env").exists());
}

#[test]
fn with_nobody_to_ask_only_the_flag_approves() {
    for way in WAYS.map(|way| Way { can_ask: false, ..way }) {
        let repo = Repo::new();
        let mut client = Client::connect(repo.redraft(&["mcp"]), way);
        assert_eq!(refused(client.call("create_file", create(".env"))), "approval_required");
        assert!(!repo.path(".env").exists());
        let mut client = Client::connect(repo.redraft(&["mcp", "--approve", "sensitive"]), way);
        done(client.call("create_file", json!({"file_path": ".env", "file_contents": "new\n", "session": "other"})));
        assert_eq!(repo.text(".env"), "new\n");
    }
}

#[test]
fn an_answer_counts_once_and_only_for_the_call_that_was_asked_about() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO_STATELESS);
    for (name, value) in [("file_contents", "other"), ("file_path", ".env.local"), ("session", "other")] {
        let mut question = client.provoke("create_file", create(".env"));
        question.call["arguments"][name] = value.into();
        assert_eq!(client.answer(&question, yes())["resultType"], "input_required");
    }
    let mut question = client.provoke("create_file", create(".env"));
    let mut unasked = question.clone();
    unasked.asked["result"]["requestState"] = "made up".into();
    assert_eq!(client.answer(&unasked, yes())["resultType"], "input_required");
    assert_eq!(repo.status(), "");

    question.call["arguments"] = json!({"file_contents": "new\n", "file_path": ".env"});
    done(client.answer(&question, yes()));
    std::fs::remove_file(repo.path(".env")).unwrap();
    assert_eq!(client.answer(&question, yes())["resultType"], "input_required");
    assert_eq!(repo.status(), "");
}

#[test]
fn an_answer_does_not_follow_a_link_that_has_since_moved() {
    let repo = Repo::new();
    repo.put(".env", "A=1\n");
    repo.put(".env.live", "A=1\n");
    let link = |target| std::os::unix::fs::symlink(target, repo.path("settings")).unwrap();
    link(".env");
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO_STATELESS);
    let question = client.provoke("str_replace", json!({"file_path": "settings", "old_str": "1", "new_str": "2"}));
    std::fs::remove_file(repo.path("settings")).unwrap();
    link(".env.live");
    assert_eq!(client.answer(&question, yes())["resultType"], "input_required");
    assert_eq!(repo.text(".env.live"), "A=1\n");
}

#[test]
fn a_call_that_was_cancelled_is_not_made_on_a_late_yes() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    let question = client.provoke("create_file", create(".env"));
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": question.id}}));
    client.send(&json!({"jsonrpc": "2.0", "id": question.asked["id"], "result": yes()}));
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
    assert!(!repo.path(".env").exists());
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let repo = Repo::new();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    let question = client.provoke("create_file", create(".env"));
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": question.id}}));
    let notice = client.receive();
    assert_eq!(
        (&notice["method"], &notice["params"]["requestId"]),
        (&json!("notifications/cancelled"), &question.asked["id"])
    );
}

#[test]
fn a_call_that_is_cancelled_while_it_waits_for_the_lock_writes_nothing() {
    let repo = Repo::new();
    repo.session().create("first", "").unwrap();
    let mut client = Client::connect(repo.redraft(&["mcp"]), STDIO);
    let lock = std::fs::File::open(repo.path(".git/redraft/lock")).unwrap();
    lock.lock().unwrap();
    client.send(&json!({"jsonrpc": "2.0", "id": "late", "method": "tools/call", "params": {"name": "create_file", "arguments": create("late")}}));
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "late"}}));
    done(client.call("list_directory", json!({})));
    drop(lock);
    drop(client.server.stdin.take());
    assert!(client.server.wait().unwrap().success());
    assert!(!repo.path("late").exists());
}

#[test]
fn the_question_shows_a_lazy_edit_s_merge_and_the_yes_writes_that_one() {
    use crate::support::{TEN_LINES, provider::Provider};
    for way in [STDIO, STDIO_STATELESS] {
        let repo = Repo::with(&[("a.txt", TEN_LINES), ("redraft.toml", "approval = 'changes'")]);
        let provider = Provider::replying(&TEN_LINES.replace("six", "more\nsix"));
        let mut client = Client::connect(provider.stand_in("MORPH", repo.redraft(&["mcp"])), way);
        let lazy = "// ... existing code ...\nfive\nmore\nsix\n// ... existing code ...\n";
        let question = client.provoke("edit_file", json!({"target_file": "a.txt", "code_edit": lazy}));
        assert!(question.message.contains("\n   five\n  +more\n   six"), "{}", question.message);
        done(client.answer(&question, yes()));
        assert_eq!((provider.requests().len(), repo.text("a.txt").contains("more")), (1, true));
    }
}
