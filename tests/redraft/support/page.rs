//! The review page's server, asked as its script asks it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use serde_json::Value;

use super::Repo;

pub struct Page {
    server: Child,
    host: String,
    token: String,
}

impl Page {
    pub fn serve(repo: &Repo) -> Self {
        let mut server = repo.redraft(&["--json", "review", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().to_owned();
        Self {
            server,
            host: url.split('/').nth(2).unwrap().into(),
            token: url.split(['=', '&']).nth(1).unwrap().into(),
        }
    }

    pub fn ask(&self, question: &Value) -> Value {
        self.post("ask", question)
    }

    pub fn act(&self, order: &Value) -> Value {
        self.post("act", order)
    }

    fn post(&self, route: &str, body: &Value) -> Value {
        let (Self { host, token, .. }, body) = (self, body.to_string());
        let mut stream = TcpStream::connect(host).unwrap();
        let head = format!(
            "POST /{route} HTTP/1.1\r\nhost: {host}\r\norigin: http://{host}\r\nauthorization: Bearer {token}\r\ncontent-type: application/json\r\nconnection: close"
        );
        stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_else(|_| panic!("{answer}"))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
