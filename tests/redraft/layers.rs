//! Inside the core, a layer imports only from those below it.

use std::{fs, path::Path};

const LAYERS: [&str; 7] = ["base", "history", "plan", "commit", "ops", "api", "unstable"];

/// The first names of the paths that `source` takes from the crate's root. `depth` is its module's distance from there.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let code: String = source.lines().flat_map(|line| line.split("//").next().unwrap().split_whitespace()).collect();
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let name = |text: &str| text.split(|c: char| !c.is_alphanumeric() && !"_*".contains(c)).next().unwrap().to_owned();
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let Some(group) = path.strip_prefix('{') else {
            names.push(name(path));
            continue;
        };
        names.push(name(group));
        let mut nesting = 1;
        for (at, found) in group.char_indices() {
            match found {
                '{' => nesting += 1,
                '}' if nesting == 1 => break,
                '}' => nesting -= 1,
                ',' if nesting == 1 => names.push(name(&group[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

fn upward(dir: &Path, depth: usize, allowed: &[&str]) -> Vec<String> {
    let mut found = Vec::new();
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(upward(&path, depth + 1, allowed));
            continue;
        }
        let names = imports(&fs::read_to_string(&path).unwrap(), depth + usize::from(!path.ends_with("mod.rs")));
        let wrong = names.iter().filter(|name| !allowed.contains(&name.as_str()));
        found.extend(wrong.map(|name| format!("{} imports {name}", path.display())));
    }
    found
}

#[test]
fn no_layer_imports_from_above() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/redraft/src");
    for entry in fs::read_dir(&source).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        assert!(
            LAYERS.contains(&entry.as_str()) || ["lib.rs", "report.rs"].contains(&entry.as_str()),
            "{entry} is in no layer"
        );
    }
    // The root's own names are the top layer's, so only that may use them.
    for (height, layer) in LAYERS[..LAYERS.len() - 1].iter().enumerate() {
        assert_eq!(upward(&source.join(layer), 1, &LAYERS[..=height]), [""; 0]);
    }
}

#[test]
fn content_goes_to_git_a_reader_or_a_provider_only_by_way_of_the_judge() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/redraft/src");
    let users = |call: &str| {
        let found = std::process::Command::new("grep").current_dir(&source).args(["-rlF", call, "."]).output().unwrap();
        let mut files: Vec<_> = String::from_utf8(found.stdout).unwrap().lines().map(String::from).collect();
        files.sort();
        files
    };
    assert_eq!(users(".write_blob("), ["./plan/privacy/judged.rs"]);
    // An embedding program's own rules see everything.
    assert_eq!(users(".open_diff("), ["./plan/privacy/judged.rs", "./plan/rules.rs"]);
    assert_eq!(users("= MergeRequest {"), ["./ops/lazy/merge.rs"]);
    assert_eq!(users("Cleared::restaged("), ["./ops/land/checkout.rs"]);
}

#[test]
fn every_way_to_write_an_import_is_seen() {
    let source = "use crate::{\n base::{Call, Code},\n Session,\n};\n// crate::comment\nuse super::super::ops::x;\nuse super::near;\nlet _ = crate::api::y();";
    assert_eq!(imports(source, 2), ["base", "Session", "ops", "api"]);
}
