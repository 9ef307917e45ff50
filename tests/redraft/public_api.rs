//! What the stable crates promise. `.ci/run` runs these, since they run Cargo themselves.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CRATES: [&str; 2] = ["redraft", "redraft-agent"];

fn cargo(words: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(ROOT).args(words.split(' ')).args(["--locked", "--no-default-features"]);
    cargo.args(CRATES.iter().flat_map(|name| ["--package", name]));
    cargo
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The items, sorted and once each, so that moving code or splitting an `impl` block changes nothing.
fn normalize(items: &str) -> String {
    // Each of these goes without saying under its trait's `impl` line.
    const IMPLIED: [&str; 9] =
        ["clone", "cmp", "default", "deserialize", "eq", "fmt", "hash", "partial_cmp", "serialize"];
    let is_implied = |line: &str| {
        let path = line.strip_prefix("pub fn ").and_then(|rest| rest.split(['(', '<']).next());
        path.and_then(|path| path.rsplit("::").next()).is_some_and(|name| IMPLIED.contains(&name))
    };
    let opens_block = |line: &str| line.starts_with("impl") && !line.contains(" for ");
    let lines: BTreeSet<_> = items.lines().filter(|line| !is_implied(line) && !opens_block(line)).map(public).collect();
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Without what is private: a struct's hidden fields, and the modules in which another crate's types are defined.
fn public(line: &str) -> String {
    let mut parts = line.trim_end_matches("(_)").split("redraft::");
    let start = parts.next().unwrap();
    let is_foreign = start.contains("redraft_agent::");
    parts.fold(start.into(), |line, part| {
        line + "redraft::" + &part[if is_foreign { part.find(char::is_uppercase).unwrap() } else { 0 }..]
    })
}

#[test]
fn a_listing_does_not_depend_on_order_or_on_how_blocks_are_split() {
    let whole = "impl a::S\npub fn a::S::one()\npub fn a::S::two()\nimpl Send for a::S\n";
    let split = "impl Send for a::S\nimpl a::S\npub fn a::S::two()\nimpl a::S\npub fn a::S::one()\n";
    assert_eq!([whole, split].map(normalize), ["impl Send for a::S\npub fn a::S::one()\npub fn a::S::two()\n"; 2]);
}

#[test]
#[ignore = "needs the toolchain whose rustdoc JSON the public-api crate reads"]
fn the_listings_match_the_code() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("public-api");
    let mut doc = cargo("doc --no-deps --features redraft-agent/hooks");
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", "-D warnings -Z unstable-options --output-format json");
    output(doc.arg("--target-dir").arg(&target));
    for name in CRATES {
        let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).omit_auto_trait_impls(true);
        let listing = normalize(&api.build().unwrap().to_string());
        let file = Path::new(ROOT).join(format!("crates/{name}/public-api.txt"));
        if std::env::var_os("REDRAFT_BLESS").is_some() {
            fs::write(&file, &listing).unwrap();
        }
        let committed = fs::read_to_string(file).unwrap();
        let missing_from = |all: &str, other: &str| -> Vec<String> {
            all.lines().filter(|line| !other.lines().any(|known| known == *line)).map(Into::into).collect()
        };
        let (gone, new) = (missing_from(&committed, &listing), missing_from(&listing, &committed));
        assert!(listing == committed, "{name}'s API changed; see CONTRIBUTING.md. Gone: {gone:#?} New: {new:#?}");
        let leaks = ["gix", "redraft_store", "redraft_policy", "redraft_text", "redraft_apply", "unstable"];
        assert_eq!(listing.lines().find(|line| leaks.iter().any(|inner| line.contains(inner))), None);
    }
}

#[test]
#[ignore = "runs Cargo"]
fn without_default_features_nothing_brings_http_tokio_or_grammars() {
    let tree = output(&mut cargo("tree --edges normal,build --prefix none"));
    assert!(tree.contains("\ngix v"), "{tree}");
    let heavy = ["tokio", "http", "hyper", "reqwest", "rustls", "curl", "axum", "tree-sitter"];
    assert_eq!(tree.lines().find(|line| heavy.iter().any(|name| line.starts_with(name))), None);
}
