use serde_json::{Value, json};

use crate::Risk;

/// A tool, as a model is told of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// What it does, and how to use it well.
    pub description: String,
    /// The JSON Schema of its arguments: always an object.
    pub schema: Value,
    /// Its class. Arguments can raise it.
    pub risk: Risk,
    /// Whether it may replace or remove what is there, as opposed to only adding.
    pub destructive: bool,
    /// Whether a second call with the same arguments changes nothing more.
    pub idempotent: bool,
    /// Whether it may reach beyond this machine.
    pub open_world: bool,
    /// Whether its schema is [strict](Self::into_strict).
    pub strict: bool,
}

impl Definition {
    /// The same tool for OpenAI's strict mode: every argument is required, and an optional one may be null.
    #[must_use]
    pub fn into_strict(mut self) -> Self {
        let required = self.schema["required"].take();
        let mut names = Vec::new();
        for (name, property) in self.schema["properties"].as_object_mut().into_iter().flatten() {
            let mut types = property["type"].as_array().cloned().unwrap_or_else(|| vec![property["type"].clone()]);
            // Strict mode has no object with free keys, and a file's content can be sent as text.
            types.retain(|sort| sort != "object");
            if required.as_array().is_some_and(|required| !required.contains(&name.as_str().into())) {
                types.push("null".into());
                property.get_mut("enum").and_then(Value::as_array_mut).into_iter().for_each(|it| it.push(Value::Null));
            }
            property["type"] = if types.len() == 1 { types.remove(0) } else { types.into() };
            property.as_object_mut().map(|keys| keys.shift_remove("default"));
            names.push(name.clone());
        }
        self.schema["required"] = names.into();
        Self { strict: true, ..self }
    }

    /// An item for the `tools` of OpenAI's Chat Completions.
    pub fn to_openai(&self) -> Value {
        let Self { name, description, schema, .. } = self;
        let mut function = json!({"name": name, "description": description, "parameters": schema});
        if self.strict {
            function["strict"] = true.into();
        }
        json!({"type": "function", "function": function})
    }

    /// An item for the `tools` of Anthropic's Messages.
    pub fn to_anthropic(&self) -> Value {
        json!({"name": self.name, "description": self.description, "input_schema": self.schema})
    }

    /// A tool as the Model Context Protocol lists it.
    pub fn to_mcp(&self) -> Value {
        json!({"name": self.name, "description": self.description, "inputSchema": self.schema, "annotations": {
            "readOnlyHint": self.risk == Risk::ReadOnly,
            "destructiveHint": self.destructive,
            "idempotentHint": self.idempotent,
            "openWorldHint": self.open_world,
        }})
    }
}
