//! The tables that programs are written against.

use std::{collections::BTreeSet, fs, path::PathBuf};

use pulldown_cmark::Tag;
use serde_json::Value;

use super::{path, texts};
use crate::support::Repo;

/// The code spans in each cell of each row of a page's tables, apart from those in parentheses.
fn rows(page: &str) -> Vec<Vec<Vec<String>>> {
    let spans = |cell: &str| {
        let outside: String = cell.split(['(', ')']).step_by(2).collect();
        outside.split('`').skip(1).step_by(2).map(String::from).collect()
    };
    let rows = texts(&path(page), |tag| *tag == Tag::TableRow);
    rows.iter().map(|row| row.split_terminator('\t').map(spans).collect()).collect()
}

fn first_column(page: &str) -> BTreeSet<String> {
    rows(page).into_iter().flat_map(|mut row| row.remove(0)).collect()
}

/// The product's Rust code.
fn sources(place: PathBuf) -> String {
    match fs::read_dir(&place) {
        Ok(_) if place.ends_with("tests") => String::new(),
        Ok(entries) => entries.map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) if place.extension() == Some("rs".as_ref()) => fs::read_to_string(place).unwrap(),
        Err(_) => String::new(),
    }
}

#[test]
fn every_error_code_is_listed() {
    let (source, listed) = (sources(path("crates/redraft/src/base/error.rs")), first_column("docs/results.md"));
    let codes: Vec<_> = source.lines().filter_map(|line| line.strip_suffix("\",")?.split_once(" = \"")).collect();
    assert!(codes.len() > 20);
    for (_, code) in codes {
        assert!(listed.contains(code), "{code}");
    }
}

#[test]
fn every_variable_is_listed() {
    let (source, listed) = (sources(path("crates")), first_column("docs/configuration.md"));
    let is_variable =
        |text: &&str| text.starts_with("REDRAFT_") && text.chars().all(|c| c == '_' || c.is_ascii_uppercase());
    let read: BTreeSet<_> = source.split('"').filter(is_variable).filter(|name| *name != "REDRAFT_BLESS").collect();
    assert_eq!(read, listed.iter().map(String::as_str).filter(is_variable).collect());
}

/// Checks `object` against the row `name`, and the objects in it against theirs.
fn check(rows: &[Vec<Vec<String>>], name: &str, object: &Value) {
    let is_named = |row: &&Vec<Vec<String>>| row.len() == 3 && row[0].iter().any(|found| found == name);
    let row = rows.iter().find(is_named).unwrap_or_else(|| panic!("{name} has no row"));
    let object = object.as_object().unwrap();
    for field in &row[1] {
        assert!(object.contains_key(field), "{name} lacks {field}: {object:?}");
    }
    for (field, value) in object.iter().filter(|(field, _)| !["ok", "warnings", "dry_run"].contains(&field.as_str())) {
        assert!(row[1..].iter().any(|cell| cell.contains(field)), "{field} of {name} is not listed");
        // These have the shape of another system's tools.
        if !["output", "tools"].contains(&field.as_str()) {
            let items = value.as_array().into_iter().flatten().filter(|item| item.is_object());
            items.for_each(|item| check(rows, &format!("{field}[]"), item));
        }
    }
}

#[test]
fn results_have_the_listed_fields_and_no_others() {
    let (repo, rows) = (Repo::with(&[("a", "one\ntwo\nthree\n"), (".gitignore", "log\n")]), rows("docs/results.md"));
    repo.put("log", b"caf\xe9\n");
    repo.git(&["init", "-q", "--bare", "../origin"]);
    let calls = [
        ("status", "", ""),
        ("session start", "job", ""),
        ("create", "dir/b --dry-run", "b\n"),
        ("write", ".env --approve sensitive", "A=1\n"),
        ("replace", "a --old one --new 1", ""),
        ("edit", "a -i Count", "1\ntwo\n2.5\nthree\n"),
        ("show", "3", ""),
        ("patch", "", "--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+b\n"),
        ("move", "b c", ""),
        ("delete", "c", ""),
        ("call", "read_file", r#"{"file_path": "a"}"#),
        ("batch", "", r#"[{"tool": "create_file", "arguments": {"file_path": "d", "file_contents": ""}}]"#),
        ("run", "-- touch .env.local", ""),
        ("undo", "", ""),
        ("revert", "7", ""),
        ("rollback", "0", ""),
        ("redo", "", ""),
        ("checkpoint", "", ""),
        ("read", "log", ""),
        ("status", "", ""),
        ("log", "", ""),
        ("log --refusals", "", ""),
        ("diff", "", ""),
        ("blame", "a", ""),
        ("comments add", "a 1 Why?", ""),
        ("comments", "", ""),
        ("comments done", "1", ""),
        ("publish", "../origin", ""),
        ("review --output", "../review.html", ""),
        ("review", "--dry-run", ""),
        ("preview", "--port 0 --dry-run", ""),
        ("session switch", "job", ""),
        ("squash", "--approve sensitive", ""),
        ("why", "a:1", ""),
        ("publish --notes", "../origin", ""),
        ("fetch", "../origin", ""),
        ("session start", "apart --isolated", ""),
        ("session list", "", ""),
        ("session drop", "apart", ""),
        ("setup", "codex --dry-run", ""),
        ("tools", "", ""),
        ("gc", "", ""),
        ("doctor", "", ""),
        ("completions", "bash", ""),
    ];
    for (command, more, input) in calls {
        if command == "log --refusals" {
            assert_eq!(repo.json(&["delete", ".env"], "").0, 1);
        }
        let (status, result) = repo.json(&command.split(' ').chain(more.split_whitespace()).collect::<Vec<_>>(), input);
        assert_eq!(status, 0, "{command}: {result}");
        check(&rows, command, &result);
    }
}
