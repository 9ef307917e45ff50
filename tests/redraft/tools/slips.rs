//! A model's slips are forgiven or refused, and never become damage.

use redraft::{Code, LazyEdit};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::json;

use crate::support::{Repo, TEN_LINES, code, token};

const TWINS: &str = "a() {\n  ping();\n}\nb() {\n  ping();\n}\n";
const AMBIGUOUS: &str = "// ... existing code ...\n  ping();\n  pong();\n}\n// ... existing code ...\n";

#[test]
fn an_ambiguous_edit_is_settled_by_the_id_of_a_reading() {
    let repo = Repo::with(&[("f", TWINS)]);
    let (status, refusal) = repo.json(&["edit", "f"], AMBIGUOUS);
    let readings = refusal["error"]["readings"].as_array().unwrap();
    assert_eq!((status, &refusal["error"]["code"]), (1, &json!("ambiguous_edit")));
    let mut results = Vec::new();
    for reading in &readings[..2] {
        repo.git_with(&["apply"], reading["patch"].as_str().unwrap().as_bytes());
        let patched = repo.text("f");
        let choose = || repo.json(&["edit", "f", "--reading", reading["id"].as_str().unwrap()], AMBIGUOUS).1;
        assert_eq!(choose()["error"]["code"], "stale");
        repo.put("f", TWINS);
        assert_eq!((&choose()["ok"], repo.text("f")), (&json!(true), patched.clone()));
        results.push(patched.find("pong"));
        repo.put("f", TWINS);
    }
    assert_ne!(results[0], results[1]);
    assert_eq!(code(repo.session().edit("f", LazyEdit::new(AMBIGUOUS).reading("first"))), Code::InvalidInput);
}

#[test]
fn a_model_is_shown_the_readings_but_no_credential_in_them() {
    let repo = Repo::new();
    repo.put("f", TWINS.replace("b() {", &format!("key = {}\nb() {{", token())));
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    let mut call = json!({"target_file": "f", "code_edit": AMBIGUOUS});
    let answer = tools.answer("edit_file", &call.to_string());
    let reading = &answer.error.unwrap().readings()[0].clone();
    assert!(answer.text.contains(&format!("reading {}", reading.id)), "{}", answer.text);
    assert!(!answer.text.contains(&token()) && !reading.patch.contains(&token()));
    call["reading"] = reading.id.clone().into();
    tools.call("edit_file", call).unwrap();
    assert!(repo.text("f").contains("pong") && repo.text("f").contains(&token()));
}

#[test]
fn a_literal_tool_writes_no_marker_in_the_place_of_lines() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    for marker in ["// ... existing code ...", "# rest of the file remains unchanged", "<!-- ... rest of code ... -->"]
    {
        let patch = format!("*** Begin Patch\n*** Update File: a.txt\n one\n-two\n+{marker}\n*** End Patch");
        for (tool, arguments) in [
            ("full_file_rewrite", json!({"file_path": "a.txt", "file_contents": format!("1\n{marker}\n")})),
            ("str_replace", json!({"file_path": "a.txt", "old_str": "two\nthree", "new_str": format!("2\n{marker}")})),
            ("apply_patch", json!({"input": patch})),
        ] {
            assert!(tools.call(tool, arguments).unwrap_err().message().contains("marker"), "{tool} {marker}");
        }
    }
    assert_eq!(repo.text("a.txt"), TEN_LINES);
    tools
        .call(
            "str_replace",
            json!({"file_path": "a.txt", "old_str": "two", "new_str": "two\n// ... existing code ..."}),
        )
        .unwrap();
}

#[test]
fn text_in_the_wrong_field_deletes_nothing() {
    let repo = Repo::new();
    let editor = Toolbox::new(&repo.session(), ToolSet::Anthropic);
    for field in ["file_text", "insert_text"] {
        let call = json!({"command": "str_replace", "path": "a.txt", "old_str": "two", field: "2"});
        assert_eq!(code(editor.call("str_replace_based_edit_tool", call)), Code::InvalidInput);
    }
    let kedi = Toolbox::new(&repo.session(), ToolSet::Kedi);
    kedi.call("apply_patch", json!({"operation": "update", "file_path": "a.txt", "old_text": "two", "content": "2"}))
        .unwrap();
    kedi.call("apply_patch", json!({"operation": "add", "file_path": "b.txt", "new_text": "2"})).unwrap();
    assert_eq!(repo.status(), "");
}

#[test]
fn numbers_and_switches_may_come_as_text_and_text_stays_text() {
    let repo = Repo::with(&[("f", "1\n1\n")]);
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    tools
        .call("str_replace", json!({"file_path": "f", "old_str": "1", "new_str": "[2]", "replace_all": "true"}))
        .unwrap();
    assert_eq!(
        tools.call("read_file", json!({"file_paths": "[\"f\"]", "offset": "2"})).unwrap().output,
        "     2\t[2]\n"
    );
    assert_eq!(
        code(tools.call("create_file", json!({"file_path": "~/f", "file_contents": ""}))),
        Code::OutsideWorkspace
    );
}

#[test]
fn a_rewrite_of_an_unread_file_keeps_a_persons_uncommitted_lines() {
    let repo = Repo::new();
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    let rewrite = |text: &str| tools.call("full_file_rewrite", json!({"file_path": "a.txt", "file_contents": text}));
    repo.change("a.txt", "two", "mine");
    assert_eq!(code(rewrite("new\n")), Code::Stale);
    tools.call("read_file", json!({"file_path": "a.txt"})).unwrap();
    rewrite("new\n").unwrap();
}

#[test]
fn a_failed_match_says_how_the_nearest_text_differs() {
    let repo = Repo::with(&[("f", "start\n\tsay(“hi”)  \nten\u{a0}times\nlet total = price * count;\nend\n")]);
    for (old, cause) in [
        ("start\n    say(“hi”)", "line 1, but for its indentation: the file has a tab"),
        ("say(“hi”)\nten\u{a0}times", "line 2, but for the space at the end"),
        ("say(\"hi\")", "U+201C"),
        ("ten times", "U+00A0"),
        ("     5\tend", "line numbers"),
        ("count;\\nend", "backslash"),
        ("let total = price * count;\nstop", "your line 2 differs from line 5"),
        ("let total = price + count;", "line 4"),
    ] {
        let error = repo.session().replace("f", old, "x").unwrap_err();
        assert!(error.hint().contains(cause), "{old}: {}", error.hint());
    }
}

#[test]
fn a_match_inside_a_double_byte_character_is_refused() {
    let repo = Repo::new();
    // In Shift JIS and in Big5, the second byte of each is a backslash.
    for character in [b"\x83\x5c", b"\xb3\x5c"] {
        repo.put("f", [&b"x "[..], character, b"\n"].concat());
        assert_eq!(code(repo.session().replace("f", "\\", "/")), Code::InvalidInput);
    }
    repo.put("f", b"caf\xe9s caf\xe9\n");
    repo.session().replace("f", "s ", " ").unwrap();
}

#[test]
fn a_v4a_chunk_goes_to_its_anchor_at_the_files_depth() {
    let original = "class A:\n\tdef f(self):\n\t\trun()\nclass B:\n\tdef g(self):\n\t\trun()\n";
    let apply = |repo: &Repo, section: &str| {
        Toolbox::new(&repo.session(), ToolSet::Codex)
            .call("apply_patch", json!({"input": format!("*** Begin Patch\n{section}*** End Patch\n")}))
    };
    let patch = |body: &str| {
        let repo = Repo::with(&[("f", original)]);
        apply(&repo, &format!("*** Update File: f\n{body}")).map(|_| repo.text("f"))
    };
    assert_eq!(patch("@@ class A:\n+\tx = 1\n").unwrap(), original.replace("A:\n", "A:\n\tx = 1\n"));
    let deeper = original.replace("g(self):\n", "g(self):\n\t\tstart()\n");
    assert_eq!(patch("     def g(self):\n+        start()\n         run()\n").unwrap(), deeper);
    assert_eq!(code(patch("-run()\n+walk()\n")), Code::NoMatch);
    let repo = Repo::new();
    apply(&repo, "*** Update File: a.txt\n*** Move to: b.txt\n").unwrap();
    assert_eq!(repo.text("b.txt"), TEN_LINES);
}

#[test]
fn a_model_is_given_no_more_than_fits_its_context() {
    let long = format!("{}\n", "x".repeat(199)).repeat(1500);
    let repo = Repo::with(&[
        ("long", &long),
        ("short", "s\n"),
        ("line", &"y".repeat(300_000)),
        ("mixed", &format!("{long}end\n")),
    ]);
    let [tools, kortix] = [ToolSet::Default, ToolSet::Kortix].map(|set| Toolbox::new(&repo.session(), set));
    for paths in [&["long"][..], &["line"], &["long", "short", "line", "mixed"]] {
        let text = tools.answer("read_file", &json!({"file_paths": paths}).to_string()).text;
        assert!((90_000..105_000).contains(&text.len()), "{paths:?}: {}", text.len());
        assert!(text.contains("read on with offset=") || text.contains("was cut"));
    }
    let replace = |old, new| json!({"file_path": "mixed", "old_str": old, "new_str": new});
    assert!(kortix.answer("str_replace", &replace("end", "fin").to_string()).text.len() < 1000);
    assert_eq!(
        kortix.call("str_replace", replace("fin", "end")).unwrap().output["output"]["updated_content"],
        format!("{long}end\n")
    );
}

#[test]
fn uncommitted_lines_outside_the_pages_that_were_read_are_not_dropped() {
    let repo = Repo::new();
    repo.put("notes", TEN_LINES);
    let call = |tool, arguments| Toolbox::new(&repo.session(), ToolSet::Default).call(tool, arguments);
    let patch = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: notes\n@@\n-two\n+2\n*** End Patch";
    assert_eq!(code(call("apply_patch", json!({"input": patch}))), Code::Stale);
    let rewrite = || call("full_file_rewrite", json!({"file_path": "notes", "file_contents": "new\n"}));
    call("read_file", json!({"file_path": "notes", "limit": 2})).unwrap();
    assert_eq!((code(rewrite()), repo.text("notes")), (Code::Stale, TEN_LINES.into()));
    call("read_file", json!({"file_path": "notes", "offset": 3})).unwrap();
    rewrite().unwrap();
}

#[test]
fn text_in_the_wrong_field_empties_no_file_and_a_header_may_repeat_a_chunk_s_first_line() {
    let repo = Repo::new();
    let create = json!({"command": "create", "path": "a.txt", "file_text": "", "new_str": "x"});
    let editor = Toolbox::new(&repo.session(), ToolSet::Anthropic);
    assert_eq!(code(editor.call("str_replace_based_edit_tool", create)), Code::InvalidInput);
    let patch = "*** Begin Patch\n*** Update File: a.txt\n@@ one\n one\n-two\n+2\n*** End Patch";
    Toolbox::new(&repo.session(), ToolSet::Default).call("apply_patch", json!({"input": patch})).unwrap();
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("two", "2"));
}
