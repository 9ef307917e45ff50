//! What goes into a toolbox, and what comes out.

use redraft::{Code, Error, Result, report::Outcome};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{ToolSet, tools::reading::RESULT_BYTES};

/// One call of a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// Its arguments, as a JSON object.
    pub arguments: Value,
}

impl Call {
    /// A call of `tool`.
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        Self { tool: tool.into(), arguments }
    }

    /// A call with its arguments as a model sends them: the text of a JSON object.
    pub fn parse(tool: impl Into<String>, arguments: &str) -> Result<Self> {
        // Some models send nothing at all for a tool without arguments.
        let parsed = serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments });
        parsed.map(|arguments| Self::new(tool, arguments)).map_err(|error| {
            Error::new(Code::InvalidInput, format!("the arguments are not JSON: {error}"), "Send one JSON object.")
        })
    }
}

/// What a call or a batch gave.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Reply {
    /// The tool's own result, for the model. For a batch, a list of them.
    pub output: Value,
    /// The step, unless the tools only read.
    pub outcome: Option<Outcome>,
    pub(crate) set: ToolSet,
}

impl Reply {
    /// The output as [`Toolbox::answer`](crate::Toolbox::answer) would give it to a model.
    pub fn text(&self) -> String {
        as_text(for_context(self.set, self.output.clone()))
    }
}

fn as_text(output: Value) -> String {
    if let Value::String(text) = output { text } else { output.to_string() }
}

/// What to tell a model of its call, and what became of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// The tool's result, or the error with its hint.
    pub text: String,
    /// The error, if the call failed. A model can work round a refusal, but hardly a [fault](redraft::Code::is_fault).
    pub error: Option<Error>,
    /// The step, if the tool makes one.
    pub outcome: Option<Outcome>,
}

impl Answer {
    pub(crate) fn new(set: ToolSet, result: Result<Reply>) -> Self {
        let (output, outcome, error) = match result {
            Ok(Reply { output, outcome, .. }) => (for_context(set, output), outcome, None),
            Err(error) if set == ToolSet::Kortix => {
                (json!({"success": false, "output": failure_text(&error)}), None, Some(error))
            }
            Err(error) => (failure_text(&error).into(), None, Some(error)),
        };
        Self { text: as_text(output), error, outcome }
    }
}

/// An error as a model reads it, with its hint and any readings.
pub fn failure_text(error: &Error) -> String {
    let word = |(id, lines): (&str, Vec<String>)| format!("\n\nreading {id}\n{}", lines.join("\n"));
    let readings: String = redraft::unstable::readings_in_brief(error).into_iter().map(word).collect();
    format!("error[{}]: {}\nhint: {}{readings}", error.code(), error.message(), error.hint())
}

/// A result as a model is given it. Programs get all of it, and Kedi's reads have bounds of their own.
pub(crate) fn for_context(set: ToolSet, mut output: Value) -> Value {
    const CONTENTS: [&str; 2] = ["original_content", "updated_content"];
    const CONTENT_BYTES: usize = 4_000;
    const MOST_BYTES: usize = RESULT_BYTES + RESULT_BYTES / 8;
    let inner = if set == ToolSet::Kortix { &mut output["output"] } else { &mut output };
    match inner {
        Value::Object(fields)
            if CONTENTS
                .iter()
                .any(|it| fields.get(*it).and_then(Value::as_str).is_some_and(|it| it.len() > CONTENT_BYTES)) =>
        {
            fields.retain(|name, _| !CONTENTS.contains(&name.as_str()));
        }
        Value::String(text) if text.len() > MOST_BYTES && set != ToolSet::Kedi => {
            text.replace_range(
                text.floor_char_boundary(RESULT_BYTES)..,
                "\n[The rest is cut. Ask for less, such as one path or a few steps.]",
            );
        }
        _ => {}
    }
    output
}
