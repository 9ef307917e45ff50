//! The preview over real HTTP, and PDFs from a real browser.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    os::unix::fs::symlink,
    process::{Child, Stdio},
};

use redraft::Workspace;
use redraft_web::preview::find;
use serde_json::{Value, json};

use crate::support::{Repo, json, token};

struct Running {
    child: Child,
    result: Value,
}

impl Running {
    fn start(repo: &Repo, flags: &[&str]) -> Self {
        let mut command = repo.redraft(&[&["--json", "preview", "--port", "0"], flags].concat());
        let (mut child, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { child, result: serde_json::from_str(&line).unwrap() }
    }

    fn address(&self) -> &str {
        self.result["local_url"].as_str().unwrap().trim_start_matches("http://").trim_end_matches('/')
    }

    fn get_as(&self, host: &str, path: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(self.address()).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply)
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.get_as(self.address(), path)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn pages_and_assets_are_served_as_they_now_are() {
    let repo = Repo::with(&[("site/index.html", "first"), ("site/caf\u{e9} #1.css", "p {}")]);
    let preview = Running::start(&repo, &[]);
    let (status, reply) = preview.get(&redraft_web::preview::url("", "site/caf\u{e9} #1.css"));
    assert!(
        status == 200 && reply.contains("content-type: text/css; charset=utf-8") && reply.ends_with("p {}"),
        "{reply}"
    );
    assert!(preview.get("/site").1.contains("location: ./site/"));
    assert!(preview.get("/site/?v=1").1.ends_with("first"));
    repo.put("site/index.html", "second");
    assert!(preview.get("/site/index.html").1.ends_with("second"));
    assert_eq!(preview.get("/favicon.ico").0, 404);
}

#[test]
fn nothing_guarded_is_served_or_logged() {
    let repo = Repo::with(&[("redraft.toml", "[paths]\ndeny = [\"denied\"]\n"), ("denied", "x"), ("d/.hidden/f", "x")]);
    for path in [".env", ".env.old", ".profile", "node_modules/x.js", "../outside"] {
        repo.put(path, "x");
    }
    repo.put("token.txt", token());
    for (target, link) in [(".env", "env"), (".profile", "profile"), ("d/.hidden", "shown"), ("../outside", "out")] {
        symlink(target, repo.path(link)).unwrap();
    }
    assert_eq!(repo.json(&["--approve", "sensitive", "move", ".env.old", "moved"], "").0, 0);
    let preview = Running::start(&repo, &["--approve", "sensitive"]);
    let paths = "/.env /%2eenv /.git/config /.profile /d/.hidden/f /env /profile /shown/f /out /../outside /d/%2e%2e/%2e%2e/outside \
                 /%2fetc/passwd /denied /node_modules/x.js /token.txt /moved";
    for path in paths.split(' ') {
        assert_eq!(preview.get(path).0, 403, "{path}");
    }
    assert_eq!(repo.workspace().current_session().refusals().unwrap(), []);
}

#[test]
fn only_expected_host_names_are_answered() {
    let repo = Repo::new();
    let preview = Running::start(&repo, &["--public-url", "https://box.example/p/"]);
    assert_eq!(preview.result["url"], "https://box.example/p/");
    for (host, status) in
        [("localhost:1", 200), ("BOX.example", 200), ("other.example", 403), ("localhost.example", 403), ("", 403)]
    {
        assert_eq!(preview.get_as(host, "/a.txt").0, status, "{host}");
    }
    assert_eq!(repo.json(&["preview", "--port", "0", "--public-url", "box"], "").1["error"]["code"], "invalid_input");
    let taken = preview.address().rsplit(':').next().unwrap();
    assert_eq!(repo.json(&["preview", "--port", taken], "").1["error"]["code"], "busy");
}

#[test]
fn a_preview_is_found_only_for_its_root_and_while_it_lives() {
    let repo = Repo::plain();
    repo.put("sub/f", "");
    assert_eq!(find(&repo.workspace()), None);
    let [first, second] = [(); 2].map(|()| Running::start(&repo, &[]));
    assert_eq!(find(&repo.workspace()), Some(format!("http://{}", first.address())));
    assert_eq!(find(&Workspace::open(repo.path("sub")).unwrap()), None);
    drop(first);
    assert_eq!(find(&repo.workspace()), Some(format!("http://{}", second.address())));
    drop(second);
    assert_eq!(find(&repo.workspace()), None);
}

#[test]
fn a_tool_gives_the_url_that_serves_its_page() {
    let repo = Repo::plain();
    let create = |path| {
        let arguments = json!({"file_path": path, "file_contents": "<p>made"}).to_string();
        repo.json(&["call", "create_file", "--tools", "kortix"], arguments).1.to_string()
    };
    let preview = Running::start(&repo, &[]);
    assert!(create("a b.html").contains(&format!("available at: http://{}/a%20b.html", preview.address())));
    assert!(preview.get("/a%20b.html").1.ends_with("<p>made"));
    drop(preview);
    assert!(create("c.html").contains("No preview is running"));
}

fn export(repo: &Repo, page: &str, variables: &[(&str, &str)]) -> (i32, Value) {
    let mut command = repo.redraft(&["call", "export_to_pdf", "--tools", "kortix"]);
    command.envs(variables.iter().copied());
    json(command, json!({"file_path": page}).to_string())
}

#[test]
fn a_browser_that_is_missing_fails_or_hangs_is_named() {
    let repo = Repo::with(&[("a.html", "<p>a")]);
    repo.put_program("../fails", "echo 'no display' >&2; exit 1");
    repo.put_program("../hangs", "echo $$ > ../pid; exec sleep 600");
    for (variables, cause) in [
        (&[("PATH", "/nowhere")][..], "none on PATH"),
        (&[("REDRAFT_CHROMIUM", "/nowhere")], "not a program"),
        (&[("REDRAFT_CHROMIUM", "../fails")], "no display"),
        (&[("REDRAFT_CHROMIUM", "../hangs"), ("REDRAFT_PDF_TIMEOUT", "2")], "stopped after 2 s"),
    ] {
        let (_, result) = export(&repo, "a.html", variables);
        assert!(result["error"]["message"].as_str().unwrap().contains(cause), "{result}");
        assert_eq!(result["error"]["code"], if variables[0].1 == "/nowhere" { "missing_program" } else { "io" });
        assert!(!repo.path("downloads").exists());
    }
    assert!(!repo.command("sh").args(["-c", "kill -0 $(cat ../pid)"]).output().unwrap().status.success());
}

fn has_browser() -> bool {
    ["chromium", "pdftotext"].into_iter().all(crate::support::is_installed)
}

#[test]
fn a_pdf_names_what_did_not_load_and_waits_for_no_dialog() {
    if !has_browser() {
        return;
    }
    let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
    let far = format!("http://{}/far.js", neighbour.local_addr().unwrap());
    let page = format!(
        "<!doctype html><link rel=stylesheet href=gone.css><script src='{far}'></script><img src=broken.png>\
         <p style='background: url(/back.png)'>text<script>alert(1); confirm(2); prompt(3)</script>"
    );
    let repo = Repo::with(&[("a/b.html", &page), ("a/broken.png", "no image"), ("a_b.html", "<p>other")]);
    let text = export(&repo, "a/b.html", &[("REDRAFT_PDF_TIMEOUT", "40")]).1.to_string();
    assert!(text.contains(&format!("did not load: a/broken.png, a/gone.css, back.png, {far}.")), "{text}");
    let text = export(&repo, "a_b.html", &[]).1.to_string();
    assert!(text.contains("downloads/a_b.html.pdf") && !text.contains("Warning"), "{text}");
    assert!(repo.path("downloads/a/b.html.pdf").exists());
}

#[test]
fn a_pdf_has_the_pages_assets_and_nothing_else() {
    if !has_browser() {
        return;
    }
    let repo = Repo::with(&[
        ("out/style.css", "h1::after { content: ' styled' } h1 { background: gold }"),
        (
            "out/logo.svg",
            "<svg xmlns='http://www.w3.org/2000/svg'><circle cx='40' cy='70' r='30' fill='teal'/><text y='20'>pictured</text></svg>",
        ),
        ("out/note.txt", "framed"),
        (".env", "swordfish"),
    ]);
    repo.put("../outside.txt", "swordfish");
    symlink("../outside.txt", repo.path("link.txt")).unwrap();
    let neighbour = TcpListener::bind("127.0.0.1:0").unwrap();
    let elsewhere = [
        format!("file://{}", repo.path("../outside.txt").display()),
        format!("http://{}/", neighbour.local_addr().unwrap()),
    ];
    let frames: String = ["note.txt", "/.env", "/link.txt", &elsewhere[0], &elsewhere[1]]
        .map(|url| format!("<iframe src='{url}'></iframe>"))
        .concat();
    repo.put(
        "out/r 1.html",
        format!("<link rel=stylesheet href=style.css><h1>Caf\u{e9}</h1><img src=logo.svg>{frames}"),
    );

    let (status, result) = export(&repo, "out/r 1.html", &[]);
    assert_eq!(status, 0, "{result}");
    let text = repo.command("pdftotext").args(["downloads/out_r 1.pdf", "-"]).output().unwrap().stdout;
    let text = String::from_utf8(text).unwrap();
    assert!(["Caf\u{e9} styled", "pictured", "framed"].iter().all(|word| text.contains(word)), "{text}");
    assert!(!text.contains("swordfish"), "{text}");
    neighbour.set_nonblocking(true).unwrap();
    assert!(neighbour.accept().is_err(), "the page reached another server");
    assert_eq!(repo.json(&["undo"], "").0, 0);
    assert!(!repo.path("downloads").exists());
}
