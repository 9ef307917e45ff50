//! Takes the files that the agent may not read out of the results of Claude Code's `Grep` and `Glob`.

use std::{cell::RefCell, collections::HashMap, path::Path};

use redraft::{Workspace, unstable::observe::check_read};
use serde_json::{Value, json};

/// The reply that replaces a search's result, if the event is one and it shows too much.
pub(super) fn filtered(workspace: &Workspace, event: &Value) -> Option<Value> {
    let is_search = ["Grep", "Glob"].iter().any(|tool| event["tool_name"] == *tool);
    let found = Some(&event["tool_response"]).filter(|_| is_search && event["hook_event_name"] == "PostToolUse")?;
    let (cwd, session) = (Path::new(event["cwd"].as_str().unwrap_or(".")), workspace.current_session().with_dry_run());
    let verdicts = RefCell::new(HashMap::new());
    // `None` for what is no file.
    let is_open = |name: &str| {
        let judge = || Some(cwd.join(name)).filter(|path| path.is_file()).map(|it| check_read(&session, &it).is_ok());
        *verdicts.borrow_mut().entry(name.to_owned()).or_insert_with(judge)
    };
    // A line begins with its file's name, unless one file was searched. A name can hold the signs that end it.
    let only = event["tool_input"]["path"].as_str().and_then(is_open);
    let is_shown = |line: &&str| {
        let names = line.match_indices([':', '-']).take_while(|it| it.0 < 4096).filter_map(|it| is_open(&line[..it.0]));
        only.or_else(|| names.reduce(|one, other| one && other)).unwrap_or(*line == "--")
    };
    let names = found["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let lines = found["content"].as_str().unwrap_or_default().lines();
    let kept_names: Vec<_> = names.clone().filter(|name| is_open(name) == Some(true)).collect();
    let kept_lines: Vec<_> = lines.clone().filter(is_shown).collect();
    if kept_names.len() == names.count() && kept_lines.len() == lines.count() {
        return None;
    }
    let mut output = found.as_object()?.clone();
    output.retain(|key, _| !key.starts_with("total") && key != "numMatches");
    let kept = json!({
        "filenames": kept_names, "numFiles": kept_names.len(), "content": kept_lines.join("\n"), "numLines": kept_lines.len(),
    });
    output.iter_mut().filter(|(key, _)| kept.get(key).is_some()).for_each(|(key, value)| *value = kept[key].clone());
    Some(json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}))
}
