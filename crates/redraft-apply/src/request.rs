//! What is sent.

use serde_json::{Value, json};

use crate::Service;

/// The models expect the three parts unescaped.
pub(crate) fn prompt(instructions: &str, code: &str, update: &str) -> String {
    format!("<instruction>{instructions}</instruction>\n<code>{code}</code>\n<update>{update}</update>")
}

pub(crate) fn body(service: Service, model: &str, prompt: &str, max_tokens: usize) -> Value {
    let mut body = json!({ "model": model, "temperature": 0, "messages": [{ "role": "user", "content": prompt }] });
    // OpenRouter checks the credit against it, and takes the model's whole limit if none is given.
    body["max_tokens"] = max_tokens.into();
    if service == Service::OpenRouter {
        // Compression would silently shorten the file.
        body["plugins"] = json!([{ "id": "context-compression", "enabled": false }]);
        body["provider"] = json!({ "data_collection": "deny" });
    }
    body
}
