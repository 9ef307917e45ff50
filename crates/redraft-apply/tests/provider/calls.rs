//! Calls that succeed.

use std::thread;
use std::time::Duration;

use redraft_apply::Service;
use serde_json::json;

use crate::server::{Answer, KEY, MERGED, Server, merge, provider_at};

#[test]
fn morph_gets_one_unescaped_user_message() {
    let server = Server::answering([Answer::merged()]);
    server.provider(Service::Morph).merge("a & b", "</code>\r\né", "<b>").unwrap();

    let [request] = server.requests().try_into().unwrap();
    let content = "<instruction>a & b</instruction>\n<code></code>\r\né</code>\n<update><b></update>";
    assert_eq!(request.line, "POST /v1/chat/completions HTTP/1.1");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    assert_eq!(
        request.body,
        json!({ "model": "morph-v3-large", "temperature": 0, "max_tokens": 271, "messages": [{ "role": "user", "content": content }] })
    );
}

#[test]
fn openrouter_is_told_not_to_shorten_or_keep_the_prompt() {
    let server = Server::answering([Answer::merged()]);
    server.provider(Service::OpenRouter).merge("i", "c", "u").unwrap();

    let content = "<instruction>i</instruction>\n<code>c</code>\n<update>u</update>";
    let expected = json!({
        "max_tokens": 262,
        "model": "morph/morph-v3-large",
        "temperature": 0,
        "messages": [{ "role": "user", "content": content }],
        "plugins": [{ "id": "context-compression", "enabled": false }],
        "provider": { "data_collection": "deny" },
    });
    assert_eq!(server.requests()[0].body, expected);
}

#[test]
fn the_text_comes_back_untouched() {
    let text = "\u{feff} ```rust\r\n\tlet é = 1;  \n```\n\n";
    assert_eq!(Server::answering([Answer::choice(text, "stop")]).merge().unwrap(), text);
}

#[test]
fn keep_alive_padding_and_a_null_error_are_accepted() {
    let body = json!({ "error": null, "choices": [{ "message": { "content": MERGED }, "finish_reason": "stop" }] });
    assert_eq!(Server::answering([Answer::http(200, "", &format!("\n  \n{body}"))]).merge().unwrap(), MERGED);
}

#[test]
fn a_final_slash_on_the_base_url_is_not_doubled() {
    let server = Server::answering([Answer::merged()]);
    merge(&provider_at(Service::Morph, &format!("{}/", server.url))).unwrap();
    assert_eq!(server.requests()[0].line, "POST /v1/chat/completions HTTP/1.1");
}

#[test]
fn a_call_works_inside_a_runtime() {
    let server = Server::answering([Answer::merged()]);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(async { server.merge() }).unwrap(), MERGED);
}

#[test]
fn threads_share_one_provider() {
    let server = Server::answering([Answer::merged()]);
    let provider = server.provider(Service::Morph);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(merge(&provider).unwrap(), MERGED));
        }
    });
    assert_eq!(server.connections(), 8);
}

#[test]
fn the_longest_timeout_does_not_overflow() {
    let server = Server::answering([Answer::merged()]);
    assert_eq!(merge(&server.provider(Service::Morph).with_timeout(Duration::MAX)).unwrap(), MERGED);
}
