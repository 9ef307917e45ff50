use std::sync::Arc;

use redraft::Code;
use redraft_agent::{Call, Decision, Pages, ToolSet, Toolbox};
use serde_json::json;

use super::text;
use crate::support::{Repo, code};

#[test]
fn an_agent_can_walk_its_history_and_squashes_only_with_approval() {
    let repo = Repo::with(&[("a", "1\n")]);
    let tools = Toolbox::new(&repo.session(), ToolSet::Default);
    let call = |tool, arguments| text(&tools, tool, arguments);
    let patched = call("apply_patch", json!({"input": "*** Begin Patch\n*** Update File: a\n-1\n+2\n*** End Patch"}));
    assert!(patched.ends_with("(step 1).\nEdited a\n@@ -1 +1 @@\n-1\n+2"), "{patched}");
    assert_eq!(
        call("move_file", json!({"source": "/workspace/a", "destination": "d/b"})),
        "Moved /workspace/a to d/b (step 2)."
    );
    assert_eq!([call("list_directory", json!({})), call("list_directory", json!({"depth": 2}))], ["d/", "d/\nd/b"]);
    assert_eq!(call("log", json!({"limit": 1})), "[1 earlier steps]\n2 Move a to d/b\n");
    assert_eq!(call("diff", json!({"path": "d"})), "Created d/b\n@@ -0,0 +1 @@\n+2");
    assert_eq!(call("diff", json!({"step": 1})), "Edited a\n@@ -1 +1 @@\n-1\n+2");
    for (tool, arguments, status) in [
        ("undo", json!({}), " M a\n"),
        ("redo", json!({}), " D a\n?? d/\n"),
        ("rollback", json!({"step": 0, "paths": ["a"]}), "?? d/\n"),
        ("revert", json!({"step": 5}), " D a\n?? d/\n"),
    ] {
        assert_eq!(code(tools.batch(vec![Call::new(tool, arguments.clone())])), Code::InvalidInput);
        assert!(tools.call(tool, arguments).unwrap().outcome.unwrap().step.is_some());
        assert_eq!(repo.status(), status);
    }
    assert_eq!(code(tools.call("squash", json!({}))), Code::ApprovalRequired);
    tools.with_approver(|_| Decision::Allow).call("squash", json!({"message": "Land"})).unwrap();
    assert_eq!((repo.git(&["log", "--format=%s"]), repo.status()), ("Land\nStart\n".into(), String::new()));
}

struct Printer;

impl Pages for Printer {
    fn url(&self, path: &str) -> Option<String> {
        Some(format!("http://localhost:8080/{path}"))
    }

    fn pdf(&self, path: &str) -> redraft::Result<Vec<u8>> {
        Ok(format!("%PDF {path}").into())
    }
}

#[test]
fn a_page_gets_a_url_and_its_pdf_is_an_undoable_step() {
    let repo = Repo::new();
    let bare = Toolbox::new(&repo.session(), ToolSet::Kortix);
    let (tools, page) =
        (bare.with_pages(Arc::new(Printer)), json!({"file_path": "out/r.html", "file_contents": "<p>"}));
    let said =
        |tools: &Toolbox, tool| tools.call(tool, page.clone()).unwrap().output["output"].as_str().unwrap().to_owned();
    assert!(said(&bare, "create_file").contains("No preview is running"));
    assert!(
        said(&tools, "full_file_rewrite")
            .ends_with("\nHTML file preview available at: http://localhost:8080/out/r.html")
    );
    let export = |tools: &Toolbox, file| tools.call("export_to_pdf", json!({"file_path": file}));
    assert_eq!(
        [export(&bare, "out/r.html"), export(&tools, "a.txt"), export(&tools, "no.htm"), export(&tools, "../r.html")]
            .map(code),
        [Code::InvalidInput, Code::InvalidInput, Code::NotFound, Code::OutsideWorkspace]
    );
    let rewrite = Call::new("full_file_rewrite", json!({"file_path": "out/r.html", "file_contents": "<b>"}));
    assert_eq!(
        code(tools.batch(vec![rewrite, Call::new("export_to_pdf", json!({"file_path": "out/r.html"}))])),
        Code::InvalidInput
    );
    assert_eq!(
        export(&tools, "/workspace/out/r.html").unwrap().output["output"],
        json!({"message": "Exported out/r.html to downloads/out_r.pdf (step 2).", "output_file": "downloads/out_r.pdf", "format": "pdf"})
    );
    assert_eq!(repo.text("downloads/out_r.pdf"), "%PDF out/r.html");
    repo.session().undo(redraft::Undo::new()).unwrap();
    assert!(!repo.path("downloads").exists());
}

#[test]
fn a_number_in_json_content_is_stored_exactly_or_refused() {
    let repo = Repo::new();
    let create = |number: &str| {
        let arguments = format!(r#"{{"file_path": "n.json", "file_contents": {{"n": [{number}]}}}}"#);
        repo.json(&["call", "create_file"], arguments).1
    };
    for number in
        ["123456789012345678901234567890", "-9223372036854775809", "100000000000000000001", "0.1234567890123456789"]
    {
        assert_eq!(create(number)["error"]["hint"], "Pass the content as a string.", "{number}");
    }
    for number in ["18446744073709551615", "-9223372036854775808", "0.123456789012345", "1e-9"] {
        assert_eq!(create(number)["ok"], true);
        assert_eq!(repo.text("n.json"), format!("{{\n  \"n\": [\n    {number}\n  ]\n}}\n"));
        std::fs::remove_file(repo.path("n.json")).unwrap();
    }
}
