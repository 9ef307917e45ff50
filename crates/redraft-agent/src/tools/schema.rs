//! Turns the type of a tool's arguments into its schema, and a call's JSON into that type.

use redraft::Result;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::{Arguments, invalid};

fn unwrapped(comment: &Value) -> String {
    comment.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The tool's description, and a schema plain enough for every model's function calling.
pub(super) fn describe<A: Arguments>() -> (String, Value) {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut full = settings.into_generator().into_root_schema_for::<A>().to_value();
    let mut properties = full["properties"].as_object().cloned().unwrap_or_default();
    for property in properties.values_mut().filter_map(Value::as_object_mut) {
        property.retain(|key, value| key != "format" && !value.is_null());
        property.entry("description").and_modify(|comment| *comment = unwrapped(comment).into());
        if let Some(Value::Array(types)) = property.get("type")
            && let [only, null] = types.as_slice()
            && null == "null"
        {
            property.insert("type".into(), only.clone());
        }
        property.get_mut("items").and_then(Value::as_object_mut).map(|items| items.remove("format"));
    }
    let required = full["required"].take().as_array().cloned().unwrap_or_default();
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    (unwrapped(&full["description"]), schema)
}

/// A number, a switch or a list that has been sent as the text of its JSON.
fn unquoted<A: Arguments>(name: &str, value: &Value) -> Option<Value> {
    let parsed: Value = serde_json::from_str(value.as_str().filter(|it| it.len() < 1 << 16)?).ok()?;
    let sort = match parsed {
        Value::Number(_) => "integer",
        Value::Bool(_) => "boolean",
        Value::Array(_) => "array",
        _ => return None,
    };
    (describe::<A>().1["properties"][name]["type"] == sort).then_some(parsed)
}

/// Models often send `null` for an argument that they mean to leave out.
pub(super) fn parse<A: Arguments>(arguments: &Value) -> Result<A> {
    let parsed = match arguments {
        Value::Object(all) => {
            let mended: Vec<_> = all.iter().map(|(name, value)| unquoted::<A>(name, value)).collect();
            let given = all
                .iter()
                .zip(&mended)
                .map(|((name, value), mended)| (name.as_str(), mended.as_ref().unwrap_or(value)));
            let given = given.filter(|(_, value)| !value.is_null());
            A::deserialize(serde::de::value::MapDeserializer::<_, serde_json::Error>::new(given))
                .map_err(|error| error.to_string())
        }
        _ => Err("they are not a JSON object".into()),
    };
    parsed.map_err(|cause: String| {
        let (_, schema) = describe::<A>();
        let word = |(name, property): (&String, &Value)| {
            let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
            format!(
                "{name} ({}{})",
                property["type"].to_string().replace('"', ""),
                if is_required { "" } else { ", optional" }
            )
        };
        let all: Vec<_> = schema["properties"].as_object().into_iter().flatten().map(word).collect();
        let hint = if all.is_empty() { "Call it with {}.".into() } else { format!("Call it with {}.", all.join(", ")) };
        invalid(format!("the arguments of {} cannot be used: {cause:.300}", A::NAME), &hint)
    })
}
