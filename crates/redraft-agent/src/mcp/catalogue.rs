//! The tool list, with the arguments that the server adds to each tool's own.

use redraft::{Code, Error, Result};
use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

use crate::{Definition, Risk};

const SESSION: (&str, &str) = ("session", "The Redraft session to work in. Leave it out unless you were given one.");
const REQUEST_ID: (&str, &str) = ("request_id", "A unique id for this change. Sent again with it, it is made once.");
const TURN: (&str, &str) = ("turn", "A short label shared by changes that should be undone together.");

/// The values of the added arguments.
pub struct Scope {
    pub session: Option<String>,
    pub request_id: Option<String>,
    pub turn: Option<String>,
}

struct Entry {
    tool: Tool,
    /// A tool that has an argument of the same name keeps its own.
    added: Vec<&'static str>,
}

impl Entry {
    fn new(definition: Definition, offers_sessions: bool) -> Self {
        let Definition { name, description, mut schema, risk, destructive, idempotent, open_world, .. } = definition;
        let reads = risk == Risk::ReadOnly;
        let mut added = Vec::new();
        for &(argument, description) in if reads { &[SESSION][..] } else { &[SESSION, REQUEST_ID, TURN] } {
            let property = &mut schema["properties"][argument];
            if property.is_null() {
                *property = json!({"type": "string", "description": description});
                added.push(argument);
            }
        }
        if !offers_sessions && added.contains(&SESSION.0) {
            schema["properties"].as_object_mut().map(|properties| properties.shift_remove(SESSION.0));
        }
        let hints = ToolAnnotations::new().read_only(reads).destructive(destructive);
        let tool = Tool::new(name, description, schema.as_object().cloned().unwrap_or_default());
        Self { tool: tool.annotate(hints.idempotent(idempotent).open_world(open_world)), added }
    }
}

pub struct Catalogue {
    entries: Vec<Entry>,
    /// The session that the server was given, and stays in.
    only: Option<String>,
}

impl Catalogue {
    pub fn new(definitions: Vec<Definition>, only: Option<String>) -> Self {
        Self { entries: definitions.into_iter().map(|it| Entry::new(it, only.is_none())).collect(), only }
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.entries.iter().map(|entry| entry.tool.clone()).collect()
    }

    /// Takes the added arguments out of a call's.
    pub fn take_scope(&self, tool: &str, arguments: &mut JsonObject) -> Result<Scope> {
        // A name that is not listed may still be one that the toolbox answers to.
        let entry = self.entries.iter().find(|entry| entry.tool.name == tool);
        let mut take = |(name, _): (&str, &str)| {
            let is_added = entry.is_none_or(|entry| entry.added.contains(&name));
            match is_added.then(|| arguments.shift_remove(name)).flatten() {
                None | Some(Value::Null) => Ok(None),
                Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.is_empty())),
                Some(_) => {
                    let message = format!("`{name}` is not a string");
                    Err(Error::new(Code::InvalidInput, message, "Put it in quotes, or leave it out."))
                }
            }
        };
        let session = take(SESSION)?;
        if let Some(only) = self.only.as_ref().filter(|only| session.as_ref().is_some_and(|named| named != *only)) {
            let message = format!("this server works in the session {only}, and in no other");
            return Err(Error::new(Code::Protected, message, "Leave `session` out."));
        }
        Ok(Scope { session, request_id: take(REQUEST_ID)?, turn: take(TURN)? })
    }
}
