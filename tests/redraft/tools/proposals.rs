use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use redraft::{Code, MergeProvider, MergeRequest, Options, Undo};
use redraft_agent::{Decision, ToolSet, Toolbox};
use serde_json::{Value, json};

use crate::support::{Repo, TEN_LINES, code, token};

fn tools(repo: &Repo) -> Toolbox {
    Toolbox::new(&repo.session(), ToolSet::Default)
}

fn replace(old: &str, new: &str) -> Value {
    json!({"file_path": "a.txt", "old_str": old, "new_str": new})
}

#[test]
fn a_proposal_changes_nothing_and_is_applied_once_by_another_workspace() {
    let repo = Repo::new();
    let (before, session) = (repo.state(), repo.session().with_turn("t"));
    let proposal = Toolbox::new(&session, ToolSet::Kortix).prepare("str_replace", replace("two", "2")).unwrap();
    assert_eq!((repo.state(), proposal.needs_approval), (before, false));
    assert_eq!(proposal.diff.files[0].hunk_list()[0].added, ["2\n"]);
    for damaged in ["", "../lock", &proposal.token[1..]] {
        assert_eq!(code(tools(&repo).apply(damaged)), Code::NotFound);
    }
    let other = Toolbox::new(&repo.workspace().session("other").unwrap(), ToolSet::Default);
    assert_eq!(code(other.apply(&proposal.token)), Code::InvalidInput);
    let apply = || tools(&repo).apply(&proposal.token).map(|reply| reply.outcome.unwrap().diff).ok();
    let made: Vec<_> = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(apply)).into_iter().flat_map(|it| it.join().unwrap()).collect()
    });
    assert_eq!(made, std::slice::from_ref(&proposal.diff));
    assert_eq!(repo.session().log().unwrap()[0].turn.as_deref(), Some("t"));
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(code(tools(&repo).apply(&proposal.token)), Code::NotFound);
}

#[test]
fn a_proposal_is_stale_once_it_would_do_anything_else() {
    let rewrite = json!({"file_path": "a.txt", "file_contents": "new\n"});
    let kedi = json!({"operation": "update", "file_path": "a.txt", "old_text": "two", "new_text": "2"});
    let calls = [
        (ToolSet::Default, "str_replace", replace("two", "2")),
        (ToolSet::Default, "full_file_rewrite", rewrite),
        (ToolSet::Default, "delete_file", json!({"file_path": "a.txt"})),
        (ToolSet::Default, "undo", json!({})),
        (ToolSet::Kedi, "apply_patch", kedi),
    ];
    for ((set, tool, arguments), saved) in calls.iter().flat_map(|call| [(call, "two\nmine\n10\n"), (call, "mine\n")]) {
        let repo = Repo::new();
        repo.session().replace("a.txt", "ten", "10").unwrap();
        let (tools, text) = (Toolbox::new(&repo.session(), *set), repo.text("a.txt"));
        let proposal = tools.prepare(tool, arguments.clone()).unwrap();
        repo.put("a.txt", saved);
        let before = repo.state();
        assert_eq!((code(tools.apply(&proposal.token)), repo.state()), (Code::Stale, before), "{tool}");
        repo.put("a.txt", text);
        tools.apply(&proposal.token).unwrap();
    }
}

#[test]
fn a_proposal_shows_no_secret_and_approves_only_what_it_named() {
    let repo = Repo::new();
    repo.put(".env", "KEY=hunter2\n");
    let guess = |old| tools(&repo).prepare("str_replace", json!({"file_path": ".env", "old_str": old, "new_str": "x"}));
    let (right, wrong) = (guess("hunter2").unwrap(), guess("hunter3").unwrap());
    assert!(right.needs_approval && wrong.needs_approval && right.diff.files[0].withheld);
    assert_eq!(code(tools(&repo).apply(&wrong.token)), Code::NoMatch);
    assert!(!tools(&repo).apply(&right.token).unwrap().text().contains("KEY"));

    repo.script("echo B=1 >.env.live; ln -s .env link");
    let read = tools(&repo).prepare("read_file", json!({"file_path": "link"})).unwrap();
    repo.script("ln -sf .env.live link");
    assert_eq!(code(tools(&repo).apply(&read.token)), Code::Stale);
    assert_eq!(code(tools(&repo).prepare("delete_file", json!({"file_path": ".git/HEAD"}))), Code::Protected);

    let late = tools(&repo).prepare("str_replace", replace("two", "2")).unwrap();
    repo.put("redraft.toml", "paths.deny = ['a.txt']");
    assert_eq!(code(tools(&repo).apply(&late.token)), Code::Protected);
}

#[test]
fn a_proposed_squash_lands_only_what_was_shown() {
    let repo = Repo::new();
    repo.session().replace("a.txt", "two", "2").unwrap();
    let propose = || tools(&repo).prepare("squash", json!({"message": "Land"})).unwrap();
    let early = propose();
    repo.session().create("late.txt", "").unwrap();
    assert_eq!((early.diff.files.len(), code(tools(&repo).apply(&early.token))), (1, Code::Stale));
    let whole = propose();
    assert_eq!((whole.needs_approval, whole.diff.files.len()), (true, 2));
    tools(&repo).apply(&whole.token).unwrap();
    assert_eq!(repo.git(&["show", "--format=%s", "--name-only"]).trim(), "Land\n\na.txt\nlate.txt");
}

#[test]
fn an_old_proposal_expires_and_is_collected() {
    let repo = Repo::new();
    let proposal = tools(&repo).prepare("str_replace", replace("two", "2")).unwrap();
    repo.workspace().gc(redraft::Gc::new().keep_days(0)).unwrap();
    let file = std::fs::read_dir(repo.path(".git/redraft/proposals")).unwrap().next().unwrap().unwrap().path();
    let mut stored: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    stored["time"] = (stored["time"].as_i64().unwrap() - 8 * 24 * 3600).into();
    std::fs::write(&file, stored.to_string()).unwrap();
    assert_eq!(code(tools(&repo).apply(&proposal.token)), Code::NotFound);
    repo.workspace().gc(redraft::Gc::new()).unwrap();
    assert!(!file.exists());
}

struct Counted(AtomicUsize);

impl MergeProvider for Counted {
    fn name(&self) -> &str {
        "counted"
    }

    fn merge(&self, _: &MergeRequest<'_>) -> redraft::Result<String> {
        self.0.fetch_add(1, SeqCst);
        Ok(TEN_LINES.replace("six", "more\nsix"))
    }
}

#[test]
fn a_lazy_edit_is_merged_once_and_its_approver_sees_the_result() {
    let (repo, provider) = (Repo::new(), Arc::new(Counted(0.into())));
    let options = Options::new().providers(vec![provider.clone()]).policy(json!({"approval": "changes"}));
    let tools = Toolbox::new(&options.open(&repo.root).unwrap().session("s").unwrap(), ToolSet::Default);
    let lazy = "// ... existing code ...\nfive\nmore\nsix\n// ... existing code ...\n";
    let edit = json!({"target_file": "a.txt", "code_edit": lazy});
    let proposal = tools.prepare("edit_file", edit.clone()).unwrap();
    let merges = tools.apply(&proposal.token).unwrap().outcome.unwrap().merges;
    assert_eq!((provider.0.load(SeqCst), merges[0].merger.as_str()), (1, "counted"));

    repo.session().undo(Undo::new()).unwrap();
    let shown = Arc::new(Mutex::new(Vec::new()));
    let seen = shown.clone();
    let asking = tools.with_approver(move |request| {
        seen.lock().unwrap().push(request.diff.clone());
        Decision::DenyWith("Put it in b.txt.".into())
    });
    assert!(asking.answer("edit_file", &edit.to_string()).text.ends_with("hint: The user says: Put it in b.txt."));
    assert_eq!((provider.0.load(SeqCst), &*shown.lock().unwrap()), (2, &vec![proposal.diff]));
}

#[test]
fn a_held_call_is_made_once_as_it_was_first_shown() {
    let repo = Repo::with(&[("a.txt", TEN_LINES), ("redraft.toml", "paths.ask = ['a.txt']")]);
    let call = replace("two", "2").to_string();
    let hold = |id| tools(&repo).hold(id, "str_replace", &call).unwrap().unwrap().diff.files.len();
    let resume = |id| tools(&repo).resume(id, "str_replace", &call).error.map(|error| error.code());
    assert_eq!((hold("1"), hold("1"), resume("2")), (1, 1, Some(Code::ApprovalRequired)));
    repo.change("a.txt", "ten", "mine");
    assert_eq!((hold("1"), resume("1")), (0, Some(Code::Stale)));
    assert_eq!((hold("1"), resume("1")), (1, None));
    repo.session().undo(Undo::new()).unwrap();
    assert_eq!(resume("1"), Some(Code::ApprovalRequired));
    assert_eq!(tools(&repo).hold("3", "log", "{}").unwrap(), None);
}

#[test]
fn an_approver_is_asked_again_if_the_file_changes_meanwhile() {
    let repo = Repo::with(&[("a.txt", "x\n"), ("redraft.toml", "approval = 'changes'")]);
    let (file, asked) = (repo.path("a.txt"), AtomicUsize::new(0));
    let tools = tools(&repo).with_approver(move |request| match asked.fetch_add(1, SeqCst) {
        0 => std::fs::write(&file, "x\nmy x\n").map(|()| Decision::Allow).unwrap(),
        _ => Decision::DenyWith(request.diff.files[0].hunks()),
    });
    let error =
        tools.call("str_replace", json!({"file_path": "a.txt", "old_str": "x", "new_str": "y", "replace_all": true}));
    assert_eq!((error.unwrap_err().hint().contains("+my y"), repo.text("a.txt").as_str()), (true, "x\nmy x\n"));
}

#[test]
fn an_approver_is_shown_no_secret() {
    let repo = Repo::with(&[("redraft.toml", "approval = 'changes'")]);
    repo.put(".env", "KEY=hunter2\n");
    repo.put("keys.py", format!("A = 1\nB = '{}'\n", token()));
    let tools = tools(&repo).with_approver(|request| {
        assert!(!request.diff.files.is_empty() && request.diff.files.iter().all(|file| file.withheld), "{request:?}");
        Decision::Deny
    });
    for (tool, arguments) in [
        ("move_file", json!({"source": ".env", "destination": "notes.txt"})),
        ("str_replace", json!({"file_path": "keys.py", "old_str": "A = 1", "new_str": "A = 2"})),
        ("create_file", json!({"file_path": "new.py", "file_contents": token()})),
    ] {
        assert_eq!(code(tools.call(tool, arguments)), Code::ApprovalRequired);
    }
}

#[test]
fn only_the_chosen_tools_are_offered_and_strict_schemas_require_everything() {
    let repo = Repo::new();
    let chosen = tools(&repo).only(["read_file", "undo"]).unwrap();
    assert_eq!(chosen.definitions().iter().map(|it| &it.name).collect::<Vec<_>>(), ["read_file", "undo"]);
    assert_eq!(code(chosen.call("str_replace", replace("two", "2"))), Code::InvalidInput);
    assert_eq!(code(tools(&repo).only(["read"])), Code::InvalidInput);
    for set in ToolSet::ALL {
        let listed = repo.json(&["tools", "--tools", set.name(), "--strict", "--format", "openai"], "").1;
        for tool in listed["tools"].as_array().unwrap().iter().map(|it| &it["function"]) {
            let properties = tool["parameters"]["properties"].as_object().unwrap();
            assert_eq!(
                (&tool["strict"], &tool["parameters"]["required"]),
                (&json!(true), &json!(properties.keys().collect::<Vec<_>>()))
            );
            assert!(
                properties.values().all(|it| it.get("default").is_none() && !it["type"].to_string().contains("object"))
            );
        }
    }
    let strict = chosen.definitions().remove(0).into_strict();
    assert_eq!(strict.schema["properties"]["limit"]["type"], json!(["integer", "null"]));
    assert_eq!(repo.json(&["call", "undo", "--only", "log,diff"], "{}").1["error"]["code"], "invalid_input");
}
