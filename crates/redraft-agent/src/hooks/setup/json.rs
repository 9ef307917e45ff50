//! Adds Redraft's hooks to a harness's JSON, or takes them out, and keeps the rest of its text.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode},
};

use super::{Audience, GIT_ONLY};
use crate::hooks::{
    Harness,
    harness::{Event, Tool},
};

/// The new text, if it differs; or why the file cannot be used.
pub(super) fn edit(
    harness: Harness,
    text: &str,
    wanted: Option<Audience>,
) -> std::result::Result<Option<String>, String> {
    let mut edited = text.to_owned();
    for &(name, event) in harness.events() {
        if wanted.is_some() && is_outdated(harness, &edited, name) {
            edited = edit_event(harness, &edited, name, None)?.unwrap_or(edited);
        }
        if let Some(new) = edit_event(harness, &edited, name, wanted.map(|it| group(harness, event, it)))? {
            edited = new;
        }
    }
    Ok((edited != text).then_some(edited))
}

/// Whether the event has a hook as an earlier release wrote it, which a teammate without Redraft cannot run.
fn is_outdated(harness: Harness, text: &str, name: &str) -> bool {
    let config: serde_json::Value =
        jsonc_parser::parse_to_serde_value(text, &ParseOptions::default()).unwrap_or_default();
    let is_known = |tool: &str| harness.tools().iter().any(|known| known.0 == tool);
    let old = serde_json::json!([{"type": "command", "command": command(harness), "timeout": harness.timeout()}]);
    config["hooks"][name].as_array().into_iter().flatten().any(|group| {
        let tools = group["matcher"].as_str().map(|it| it.trim_start_matches("^(").trim_end_matches(")$").split('|'));
        group["hooks"] == old && !cfg!(windows) && tools.into_iter().flatten().all(is_known)
    })
}

/// Like [`edit`], for one event: adds `group` or, with none, takes Redraft's handlers out.
fn edit_event(
    harness: Harness,
    text: &str,
    name: &str,
    group: Option<CstInputValue>,
) -> std::result::Result<Option<String>, String> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    let top = root.object_value_or_create().ok_or("it is not a JSON object")?;
    check_once(&top, "hooks")?;
    let inline = group.clone().and_then(|group| add_inline(text, &top, name, group));
    let hooks = top.object_value_or_create("hooks").ok_or("\"hooks\" is not an object")?;
    check_once(&hooks, name)?;
    let Some(group) = group else {
        let Some(groups) = hooks.array_value(name).filter(|groups| take_out(harness, groups)) else { return Ok(None) };
        hooks.get(name).filter(|_| is_blank(&groups.children())).into_iter().for_each(|empty| empty.remove());
        top.get("hooks").filter(|_| is_blank(&hooks.children())).into_iter().for_each(|empty| empty.remove());
        return Ok(Some(root.to_string()));
    };
    let groups = hooks.array_value_or_create(name).ok_or_else(|| format!("\"hooks.{name}\" is not a list"))?;
    // A hook that the user has since adjusted stays as it is.
    if groups.elements().iter().filter_map(handlers).any(|list| !own(harness, &list).is_empty()) {
        return Ok(None);
    }
    groups.append(group);
    Ok(inline.or_else(|| Some(root.to_string())))
}

/// `text` with `group`, if the list or object that gains it closes on the line of its last item. The editor would
/// spread that over several lines, which taking the hooks out could not undo.
fn add_inline(text: &str, top: &CstObject, name: &str, group: CstInputValue) -> Option<String> {
    let scratch = CstRootNode::parse("", &ParseOptions::default()).ok()?;
    scratch.set_value(group);
    let group: String = scratch.to_string().lines().map(str::trim).collect();
    let (siblings, item) = match top.object_value("hooks").map(|hooks| (hooks.array_value(name), hooks)) {
        Some((Some(groups), _)) => (groups.children(), group),
        Some((None, hooks)) => (hooks.children(), format!("{name:?}: [{group}]")),
        None => (top.children(), format!("\"hooks\": {{{name:?}: [{group}]}}")),
    };
    let before_bracket = siblings.iter().rev().skip(1).find(|node| !node.is_whitespace());
    let last = before_bracket.filter(|node| !node.is_trivia() && !node.is_token())?;
    let earlier =
        last.previous_siblings().chain(last.ancestors().flat_map(|outer| Vec::from_iter(outer.previous_siblings())));
    let (head, tail) = text.split_at_checked(earlier.chain([last.clone()]).map(|node| node.to_string().len()).sum())?;
    Some(format!("{head}, {item}{tail}"))
}

/// Harnesses read the last of two equal keys, and the editor finds the first.
fn check_once(object: &CstObject, name: &str) -> std::result::Result<(), String> {
    let count = object.properties().iter().filter(|found| found.decoded_name().as_deref() == Some(name)).count();
    if count > 1 { Err(format!("it has {name:?} twice")) } else { Ok(()) }
}

/// Whether a list or object holds neither values nor comments.
fn is_blank(children: &[CstNode]) -> bool {
    children.iter().all(|node| node.is_token() || node.is_whitespace() || node.is_newline())
}

fn handlers(group: &CstNode) -> Option<CstArray> {
    group.as_object()?.array_value("hooks")
}

fn command(harness: Harness) -> String {
    format!("redraft hook {}", harness.name())
}

/// To Gemini CLI, a command that is missing blocks the prompt.
const GUARD: &str = if cfg!(windows) { "" } else { "command -v redraft >/dev/null || exit 0; " };

/// Redraft's handlers, also with a directory or a variable before the command, but not as part of a user's script.
fn own(harness: Harness, handlers: &CstArray) -> Vec<CstNode> {
    let text = |node: &CstNode| node.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
    let is_own = |text: String| {
        let text = text.strip_prefix(GUARD).unwrap_or(&text).trim_end();
        text.strip_suffix(GIT_ONLY).unwrap_or(text).trim_end().strip_suffix(&command(harness)).is_some_and(|start| {
            (start.is_empty() || start.ends_with(['/', '\\', ' '])) && !start.contains([';', '&', '|', '\n'])
        })
    };
    handlers.elements().into_iter().filter(|node| text(node).is_some_and(is_own)).collect()
}

/// Whether there was anything to take out.
fn take_out(harness: Harness, groups: &CstArray) -> bool {
    let mut found = false;
    for group in groups.elements() {
        let Some(list) = handlers(&group) else { continue };
        let own = own(harness, &list);
        found |= !own.is_empty();
        if !own.is_empty() && own.len() == list.elements().len() {
            group.remove();
        } else {
            own.into_iter().for_each(CstNode::remove);
        }
    }
    found
}

fn group(harness: Harness, event: Event, audience: Audience) -> CstInputValue {
    use CstInputValue::{Array, Number, Object, String};
    let flag = if audience == Audience::User { format!(" {GIT_ONLY}") } else { std::string::String::new() };
    let handler = Object(vec![
        ("type".into(), String("command".into())),
        ("command".into(), String(format!("{GUARD}{}{flag}", command(harness)))),
        ("timeout".into(), Number(harness.timeout().to_string())),
    ]);
    let tools = harness.tools().iter().filter(|tool| event == Event::Before || tool.1 != Tool::Read).map(|tool| tool.0);
    let tools: Vec<_> = tools.chain((event == Event::Before).then_some("mcp_.*redraft.*")).collect();
    let matcher = ("matcher".into(), String(format!("^({})$", tools.join("|"))));
    let matcher = matches!(event, Event::Before | Event::After).then_some(matcher);
    Object(matcher.into_iter().chain([("hooks".into(), Array(vec![handler]))]).collect())
}
