use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::{HARNESSES, run};
use crate::support::Repo;

const FILES: [&str; 3] = [".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"];

#[test]
fn setup_can_be_previewed_repeated_and_taken_back() {
    let expected = [
        ("PreToolUse", "^(Write|Edit|MultiEdit|NotebookEdit|Bash|PowerShell|Read|mcp_.*redraft.*)$", 600, 6),
        ("PreToolUse", "^(apply_patch|Bash|mcp_.*redraft.*)$", 600, 5),
        ("BeforeTool", "^(write_file|replace|run_shell_command|read_file|mcp_.*redraft.*)$", 600_000, 5),
    ];
    for ((harness, file), (event, matcher, timeout, events)) in HARNESSES.into_iter().zip(FILES).zip(expected) {
        let repo = Repo::new();
        let start = repo.files();
        let preview = run(&repo, &["setup", harness, "--dry-run"]);
        assert_eq!(repo.files(), start);
        assert_eq!(run(&repo, &["setup", harness])["changed"], true);
        assert_eq!(run(&repo, &["setup", harness])["changed"], false);
        assert_eq!(preview["content"], repo.text(file));
        let config: Value = serde_json::from_str(&repo.text(file)).unwrap();
        let handler = json!({"type": "command", "command": format!("command -v redraft >/dev/null || exit 0; redraft hook {harness}"), "timeout": timeout});
        assert_eq!(config["hooks"][event], json!([{"matcher": matcher, "hooks": [handler]}]));
        assert_eq!(config["hooks"].as_object().unwrap().len(), events);
        assert_eq!(run(&repo, &["setup", harness, "--remove"])["changed"], true);
        assert_eq!(run(&repo, &["setup", harness, "--remove"])["changed"], false);
        assert_eq!(repo.files(), start);
    }
}

#[test]
fn setup_keeps_comments_order_endings_links_and_other_hooks() {
    let original = "\u{feff}{\n\t// mine\n\t\"z\": 1.50,\n\t\"hooks\": {\n\t\t\"BeforeTool\": [\n\t\t\t\
                    {\"hooks\": [{\"type\": \"command\", \"command\": \"lint && redraft hook gemini\"}]}\n\t\t]\n\t},\n\t\
                    \"a\": true /* too */\n}"
        .replace('\n', "\r\n");
    let repo = Repo::new();
    repo.put(".gemini/shared", &original);
    fs::set_permissions(repo.path(".gemini/shared"), fs::Permissions::from_mode(0o600)).unwrap();
    std::os::unix::fs::symlink("shared", repo.path(FILES[2])).unwrap();
    let start = repo.files();
    run(&repo, &["setup", "gemini"]);
    let text = repo.text(".gemini/shared");
    assert_eq!(text.matches("; redraft hook gemini\"").count(), 5);
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    run(&repo, &["setup", "gemini", "--remove"]);
    assert_eq!(repo.text(FILES[2]), original);
    assert_eq!(repo.files(), start);
}

#[test]
fn setup_leaves_a_file_that_it_cannot_read() {
    let repo = Repo::new();
    let broken: [&[u8]; 6] = [
        b"{\"a\": ",
        b"[]",
        b"{\"hooks\": []}",
        b"{\"hooks\": {\"Stop\": 1}}",
        b"{\"hooks\": {}, \"hooks\": {}}",
        b"\xff\xfe{\0}\0",
    ];
    for content in broken {
        repo.put(FILES[0], content);
        let (status, result) = repo.json(&["setup", "claude-code"], "");
        assert!(status == 1 && result["error"]["message"].as_str().unwrap().contains(FILES[0]), "{result}");
        assert_eq!(fs::read(repo.path(FILES[0])).unwrap(), content);
    }
}

#[test]
fn removing_the_hooks_restores_lists_and_objects_that_shared_a_line() {
    let stop = r#""Stop":[{"hooks":[{"type":"command","command":"say done"}]}]"#;
    for original in [
        format!("{{\"hooks\":{{{stop}}}}}"),
        format!("{{ \"hooks\": {{ {stop} }}, \"a\": 1 }}\n"),
        format!("{{\r\n  \"hooks\": {{{stop}}}\r\n}}\r\n"),
        "{\"a\": 1}\n".into(),
        "/* é */ { \"é\": 1 }".into(),
        "{\"a\": 1 // mine\n}".into(),
    ] {
        let repo = Repo::new();
        repo.put(FILES[0], &original);
        assert_eq!(run(&repo, &["setup", "claude-code"])["changed"], true);
        assert_eq!(run(&repo, &["setup", "claude-code"])["changed"], false);
        run(&repo, &["setup", "claude-code", "--remove"]);
        assert_eq!(repo.text(FILES[0]), original);
    }
}

#[test]
fn a_teammate_without_redraft_is_not_held_up_and_an_old_set_up_is_renewed() {
    let repo = Repo::new();
    let old = json!({"hooks": [{"type": "command", "command": "redraft hook gemini", "timeout": 600_000}]});
    repo.put(FILES[2], json!({"hooks": {"BeforeAgent": [old]}}).to_string());
    run(&repo, &["setup", "gemini"]);
    let groups = serde_json::from_str::<Value>(&repo.text(FILES[2])).unwrap()["hooks"]["BeforeAgent"].clone();
    let [group] = &groups.as_array().unwrap()[..] else { panic!("{groups}") };
    let hook = repo
        .command("/bin/sh")
        .env("PATH", "/none")
        .args(["-c", group["hooks"][0]["command"].as_str().unwrap()])
        .output();
    assert!(hook.unwrap().status.success());
}

#[test]
fn a_local_set_up_is_not_for_git_and_a_users_leaves_plain_folders_alone() {
    for harness in HARNESSES.into_iter().chain(["opencode"]) {
        let repo = Repo::new();
        let (start, path) = (repo.files(), run(&repo, &["setup", harness, "--local"])["path"].clone());
        assert!(repo.status().is_empty() && repo.path(path.as_str().unwrap()).exists(), "{harness}");
        run(&repo, &["setup", harness, "--local", "--remove"]);
        let path = run(&repo, &["setup", harness, "--user"])["path"].clone();
        assert!(repo.text(path.as_str().unwrap()).contains("--git-only") && repo.files() == start, "{harness}");
        assert_eq!(run(&repo, &["setup", harness, "--user"])["changed"], false);
    }
    let folder = Repo::plain();
    let prompt = json!({"session_id": "s", "cwd": folder.root, "hook_event_name": "UserPromptSubmit", "prompt": "Go"});
    assert!(
        crate::support::feed(folder.redraft(&["hook", "codex", "--git-only"]), prompt.to_string().as_bytes())
            .status
            .success()
    );
    assert!(!folder.path(".redraft").exists());
}

#[test]
fn doctor_says_whether_the_hooks_have_fired_and_where_they_load() {
    let repo = Repo::with(&[("sub/a", "")]);
    let said = |script: &str| String::from_utf8(repo.shell().args(["-c", script]).output().unwrap().stdout).unwrap();
    assert!(said("cd sub; redraft setup claude-code").contains(&format!("anew in {}", repo.root.display())));
    let doctor = said("redraft doctor");
    assert!(doctor.contains("have not fired") && !doctor.contains("All is well"), "{doctor}");
    super::Agent::new(&repo, "claude-code").prompt("Go");
    assert!(said("redraft doctor").contains("All is well") && !said("cd sub; redraft doctor").contains("All is well"));
    assert!(run(&repo, &["status"])["hooks"][0]["fired"].is_i64());
}

#[test]
fn the_plugins_have_the_hooks_of_a_users_set_up() {
    for harness in HARNESSES {
        let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("plugins/{harness}/hooks/hooks.json"));
        let content = run(&Repo::new(), &["setup", harness, "--user", "--dry-run"])["content"].clone();
        assert_eq!(fs::read_to_string(file).unwrap(), content, "{harness}");
    }
}
