use redraft::Code;
use redraft_agent::{Definition, Profile, ToolSet, Toolbox};
use serde_json::{Value, json};

use crate::support::{Repo, code, feed};

fn section(tool: &Definition) -> String {
    let risk = json!(tool.risk);
    let mut text = format!("\n### `{}`\n\n{}\n\nRisk: `{}`.\n", tool.name, tool.description, risk.as_str().unwrap());
    for (index, (name, property)) in tool.schema["properties"].as_object().unwrap().iter().enumerate() {
        if index == 0 {
            text += "\n| Argument | Type | Default | Meaning |\n|---|---|---|---|\n";
        }
        let is_required = tool.schema["required"].as_array().unwrap().contains(&json!(name));
        let default = property
            .get("default")
            .map_or(if is_required { "required" } else { "" }.into(), |value| format!("`{value}`"));
        let kind = property
            .get("enum")
            .unwrap_or(&property["type"])
            .to_string()
            .replace(['"', '[', ']'], "")
            .replace(',', ", ");
        text += &format!("| `{name}` | {kind} | {default} | {} |\n", property["description"].as_str().unwrap());
    }
    text
}

#[test]
fn the_tool_reference_is_what_the_definitions_say() {
    let repo = Repo::plain();
    let mut page =
        "# Tools\n\nThis page is [generated](../CONTRIBUTING.md#generated-pages) from the tools' definitions.\n\
                    [Agents](agents.md) explains sets, profiles and approval.\n"
            .to_owned();
    let mut shown = Vec::new();
    for set in ToolSet::ALL {
        page += &format!("\n## The set `{}`\n", set.name());
        let (same, new): (Vec<_>, _) =
            Toolbox::new(&repo.session(), *set).definitions().into_iter().partition(|tool| shown.contains(tool));
        if !same.is_empty() {
            page += &format!(
                "\nAs above: {}.\n",
                same.iter().map(|tool| format!("`{}`", tool.name)).collect::<Vec<_>>().join(", ")
            );
        }
        page.extend(new.iter().map(section));
        shown.extend(new);
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md");
    if std::env::var_os("REDRAFT_BLESS").is_some() {
        std::fs::write(file, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == page,
        "docs/tools.md is out of date; run this test with REDRAFT_BLESS=1"
    );
}

#[test]
fn the_read_only_profile_offers_and_answers_only_reads() {
    let repo = Repo::new();
    for (set, names) in [
        ("default", "read_file list_directory search_files find_files log diff list_comments"),
        ("kortix", "read_file"),
        ("kedi", "read_text_file path_exists list_directory get_file_info"),
        ("anthropic", "str_replace_based_edit_tool"),
        ("codex", ""),
    ] {
        let tools = Toolbox::new(&repo.session(), set.parse().unwrap()).with_profile(Profile::ReadOnlyFs);
        assert_eq!(tools.definitions().into_iter().map(|tool| tool.name).collect::<Vec<_>>().join(" "), names);
        for (tool, arguments) in [
            ("delete_file", json!({"file_path": "a.txt"})),
            ("remove_file", json!({"file_path": "a.txt"})),
            ("str_replace_editor", json!({"command": "undo_edit", "path": "a.txt"})),
        ] {
            assert_eq!(code(tools.call(tool, arguments)), Code::InvalidInput);
        }
    }
    assert_eq!(repo.json(&["call", "delete_file", "--profile", "readonlyfs"], r#"{"file_path": "a.txt"}"#).0, 1);
}

#[test]
fn schemas_are_printed_in_each_vendors_shape() {
    let repo = Repo::plain();
    for (format, at) in
        [("openai", "/1/function/parameters"), ("anthropic", "/1/input_schema"), ("mcp", "/1/inputSchema")]
    {
        let printed = feed(repo.redraft(&["tools", "--tools", "kedi", "--format", format]), b"").stdout;
        assert_eq!(
            serde_json::from_slice::<Value>(&printed).unwrap().pointer(at).unwrap(),
            &json!({"type": "object", "properties": {"path": {"type": "string", "description": "The path."}}, "required": ["path"], "additionalProperties": false})
        );
    }
}
