//! A step as a commit message, and back. Every value is quoted onto one line, so none can forge a trailer.

use std::fmt::Write;

use serde_json::Value;

use crate::{Error, Format, Merge, RepoPath, Result, Step, path::unquote, printable};

const PREFIX: &str = "Redraft-";

pub(crate) fn format(step: &Step) -> String {
    let mut out = format!("{}\n\n", step.subject.replace(char::is_control, " "));
    let mut trailer = |name: &str, value: &[u8]| {
        // Unquoted, an empty value would vanish with the space at the end of its line.
        let quoted = if value.is_empty() { "\"\"".into() } else { printable(value) };
        let _ = writeln!(out, "{PREFIX}{name}: {quoted}");
    };
    trailer("Format", Format::Commit.newest().to_string().as_bytes());
    trailer("Step", step.number.to_string().as_bytes());
    trailer("Kind", serde_json::json!(step.kind).as_str().unwrap_or_default().as_bytes());
    for (name, value) in [("Tool", &step.tool), ("Actor", &step.actor), ("Turn", &step.turn)] {
        value.iter().for_each(|value| trailer(name, value.as_bytes()));
    }
    if step.observed {
        trailer("Observed", b"yes");
    }
    if let Some(steps) = &step.reverses {
        trailer("Reverses", format!("{}-{}", steps.start(), steps.end()).as_bytes());
    }
    step.keeps.iter().for_each(|number| trailer("Keeps", number.to_string().as_bytes()));
    step.claim.iter().for_each(|claim| trailer("Claim", if claim.is_own { b"adopt" } else { b"disown" }));
    step.source.iter().for_each(|(id, count)| trailer("Source", format!("{id} {count}").as_bytes()));
    step.only.iter().for_each(|path| trailer("Only", path.bytes()));
    for merge in &step.merges {
        trailer("Merger", merge.merger.as_bytes());
        merge.repairs.iter().for_each(|repair| trailer("Repair", repair.as_bytes()));
    }
    for change in step.changes.iter().filter(|change| change.before.privacy().or(change.after.privacy()).is_some()) {
        // Where a file outside the work tree lives is no business of a commit.
        trailer("Private", if change.path.is_outside() { b"(outside the work tree)" } else { change.path.bytes() });
    }
    out
}

/// The step that `message` describes, without its changes; `None` if it is not a step's message.
pub fn parse(message: &str) -> Result<Option<Step>> {
    let Some((head, trailers)) = message.trim_end().rsplit_once("\n\n") else { return Ok(None) };
    let mut step = Step { subject: head.lines().next().unwrap_or_default().into(), ..Step::default() };
    let mut format = None;
    for (name, value) in trailers.lines().filter_map(|line| line.strip_prefix(PREFIX)?.split_once(": ")) {
        let damaged = || Error::corrupt(format!("a step's {PREFIX}{} trailer is damaged", printable(name.as_bytes())));
        let bytes = unquote(value).ok_or_else(damaged)?;
        let text = bytes.to_string();
        match name {
            "Format" => Format::Commit.check(*format.insert(text.parse().map_err(|_| damaged())?))?,
            "Step" => step.number = text.parse::<u32>().map_err(|_| damaged())?.into(),
            "Kind" => step.kind = serde_json::from_value(Value::String(text)).map_err(|_| damaged())?,
            "Tool" => step.tool = Some(text),
            "Actor" => step.actor = Some(text),
            "Turn" => step.turn = Some(text),
            "Reverses" => {
                let range =
                    text.split_once('-').and_then(|(first, last)| Some(first.parse().ok()?..=last.parse().ok()?));
                step.reverses = Some(range.ok_or_else(damaged)?);
            }
            "Only" => step.only.push(RepoPath::from_bytes(&bytes).ok_or_else(damaged)?),
            "Merger" => step.merges.push(Merge { merger: text, repairs: Vec::new() }),
            "Repair" => step.merges.last_mut().ok_or_else(damaged)?.repairs.push(text),
            "Observed" => step.observed = true,
            "Keeps" => step.keeps.push(text.parse().map_err(|_| damaged())?),
            "Source" => {
                let source = text.split_once(' ').and_then(|(id, count)| Some((id.into(), count.parse().ok()?)));
                step.source = Some(source.ok_or_else(damaged)?);
            }
            "Private" | "Claim" => step.incomplete = true,
            _ => {}
        }
    }
    Ok((format.is_some() && step.number > 0).then_some(step))
}
