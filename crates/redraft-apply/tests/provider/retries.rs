//! Statuses, waits and time limits.

use std::net::TcpListener;
use std::time::{Duration, Instant, SystemTime};

use redraft_apply::Service;

use crate::server::{Answer, MERGED, Server, failure, merge, provider_at};

fn seconds_taken<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64())
}

fn busy(retry_after: &str) -> Answer {
    Answer::http(429, &format!("retry-after: {retry_after}\r\n"), "")
}

#[test]
fn a_final_status_is_reported_after_one_attempt() {
    for status in [400, 401, 402, 403, 404, 413] {
        assert_eq!(failure(Answer::error(status, "No")), (format!("openrouter answered HTTP {status}: No"), 1));
    }
}

#[test]
fn a_transient_status_is_retried() {
    for status in [408, 429, 500, 502, 503, 504, 524] {
        assert_eq!(Server::answering([Answer::error(status, "Busy"), Answer::merged()]).merge().unwrap(), MERGED);
    }
}

#[test]
fn three_attempts_are_the_most() {
    assert_eq!(failure(Answer::error(503, "Busy")), ("openrouter answered HTTP 503: Busy (3 attempts)".into(), 3));
}

#[test]
fn a_refused_key_names_its_variable() {
    let error = Server::answering([Answer::error(401, "No")]).merge().unwrap_err();
    assert!(error.hint.contains("OPENROUTER_API_KEY"), "{error:?}");
}

#[test]
fn a_dropped_connection_is_retried_with_the_same_request() {
    let server = Server::answering([Answer::Raw(String::new()), Answer::merged()]);
    assert_eq!(server.merge().unwrap(), MERGED);
    let [first, second] = server.requests().try_into().unwrap();
    assert_eq!(first, second);
}

#[test]
fn retry_after_is_obeyed() {
    let (merged, seconds) = seconds_taken(|| Server::answering([busy("1"), Answer::merged()]).merge());
    assert_eq!(merged.unwrap(), MERGED);
    assert!(seconds >= 1.0, "{seconds}");
}

#[test]
fn a_long_retry_after_ends_the_attempts() {
    let server = Server::answering([busy("3"), Answer::merged()]);
    assert!(server.merge().is_err());
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_data_policy_and_a_context_length_have_their_own_hints() {
    for (code, said, hint) in [
        (404, "No endpoints found matching your data policy", "privacy settings"),
        (400, "This endpoint's maximum context length is 81920 tokens", "too long"),
    ] {
        let answer = Answer::error(code, said);
        assert!(Server::answering([answer]).merge().unwrap_err().hint.contains(hint));
    }
}

#[test]
fn a_nonsensical_retry_after_is_ignored() {
    assert_eq!(Server::answering([busy("-1"), busy("soon"), Answer::merged()]).merge().unwrap(), MERGED);
}

#[test]
fn a_wait_that_would_pass_the_time_limit_is_not_begun() {
    for retry_after in ["60".into(), httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(60))] {
        let server = Server::answering([busy(&retry_after), Answer::merged()]);
        let error = merge(&server.provider(Service::Morph).with_timeout(Duration::from_secs(2))).unwrap_err();
        assert_eq!(error.message, "morph answered HTTP 429");
    }
}

#[test]
fn a_stall_before_or_within_the_reply_times_out() {
    for sent in ["", "HTTP/1.1 200 OK\r\ncontent-length: 500\r\n\r\n{"] {
        let server = Server::answering([Answer::Stall(sent.into())]);
        let error = merge(&server.provider(Service::Morph).with_timeout(Duration::from_millis(200))).unwrap_err();
        assert_eq!(error.message, "morph timed out after 0.2 s");
    }
}

#[test]
fn a_status_survives_a_body_that_stalls() {
    let answer = Answer::Stall("HTTP/1.1 401 X\r\ncontent-length: 500\r\n\r\n{".into());
    assert_eq!(failure(answer), ("openrouter answered HTTP 401".into(), 1));
}

#[test]
fn a_refused_connection_fails_at_once() {
    // Bound but not listening: the port refuses connections, and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", socket.local_addr().unwrap());

    let (result, seconds) = seconds_taken(|| merge(&provider_at(Service::Morph, &origin)));
    let message = result.unwrap_err().message;
    assert!(message.starts_with(&format!("morph could not be reached at {origin}: ")), "{message}");
    assert!(seconds < 2.0, "{seconds}");
}

#[test]
fn a_handshake_that_never_ends_fails_long_before_the_time_limit() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("https://{}", silent.local_addr().unwrap());

    let (result, seconds) = seconds_taken(|| merge(&provider_at(Service::Morph, &origin)));
    assert_eq!(result.unwrap_err().message, format!("morph could not be reached at {origin}: connecting timed out"));
    assert!(seconds < 6.0, "{seconds}");
}
