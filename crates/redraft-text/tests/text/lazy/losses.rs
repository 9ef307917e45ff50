use super::*;

const STEPS: &str = "function f() {\n  open();\n  read();\n  parse();\n  close();\n}\n";
const LOAD: &str = "def load(path):\n    with open(path) as f:\n        data = f.read()\n    return data\n\n\ndef other():\n    return 1\n";
const PACKAGE: &str =
    "{\n  \"name\": \"x\",\n  \"version\": \"1.0.0\",\n  \"main\": \"i.js\",\n  \"license\": \"MIT\"\n}\n";

#[test]
fn a_placeholder_keeps_the_code_that_it_stands_for() {
    for placeholder in [
        "// keep existing logic here",
        "// existing logic",
        "// existing validation logic",
        "// same as before",
        "// no changes here",
        "// [snip]",
        "[snip]",
        "// TODO: previous code here",
        "/* Original body goes here. */",
    ] {
        let edit = format!("function f() {{\n  {placeholder}\n  done();\n}}");
        assert_merges("f.js", STEPS, &edit, &with(STEPS, "}", "  done();\n}"));
    }
}

#[test]
fn any_new_comment_in_the_place_of_code_needs_a_reply() {
    for comment in ["// the four steps", "// wie gehabt", "/* same as above */", "[as above]"] {
        let edit = format!("function f() {{\n  {comment}\n  done();\n}}");
        assert_refused(merge("f.js", STEPS, &edit), "line 2 of the edit may be a marker for lines 2-5");
        let kept = with(STEPS, "}", "  done();\n}");
        assert_eq!(verify("f.js", STEPS, &edit, &kept), Ok((kept, Vec::new())), "{comment}");
    }
}

#[test]
fn a_likely_placeholder_at_the_end_of_the_context_is_not_written() {
    let edit = "def load(path):\n    # rest as it was\n    done()\n";
    assert_refused(merge("io.py", LOAD, edit), "line 2 of the edit may be a marker");
}

#[test]
fn a_reply_that_writes_a_likely_placeholder_over_code_is_refused() {
    let edit = "function f() {\n  // what was here before\n  done();\n}\n";
    assert_refused(verify("f.js", STEPS, edit, edit), "may be a marker");
}

#[test]
fn real_comments_are_written_and_a_reply_may_not_drop_them() {
    let edit = "~\n  read();\n  // Existing files keep the same name.\n  parse();\n~";
    assert_merges("f.js", STEPS, edit, &with(STEPS, "  parse", "  // Existing files keep the same name.\n  parse"));
    assert_refused(verify("f.js", STEPS, edit, STEPS), "lacks line 3 of the edit");
    assert_merges("f.js", STEPS, "~\n  read();\n  // parse();\n  close();\n~", &with(STEPS, "parse", "// parse"));
}

#[test]
fn a_new_return_above_the_old_body_replaces_it_only_on_a_reply() {
    let edit = "~\ndef load(path):\n    return open(path).read()\n~";
    assert_refused(merge("io.py", LOAD, edit), "line 2 of the file would never be reached");
    let replaced = "def load(path):\n    return open(path).read()\n\n\ndef other():\n    return 1\n";
    assert_eq!(verify("io.py", LOAD, edit, replaced), Ok((replaced.to_owned(), Vec::new())));
    let dead = with(LOAD, "    with", "    return open(path).read()\n    with");
    assert_refused(verify("io.py", LOAD, edit, &dead), "never be reached");
    assert_refused(verify("io.py", LOAD, edit, "def load(path):\n    return open(path).read()\n"), "never be reached");
    assert_refused(merge("f.js", STEPS, "function f() {\n  throw new Error();\n~"), "never be reached");
}

#[test]
fn a_guarded_return_is_added_and_deletes_nothing() {
    let edit = "~\ndef load(path):\n    if not path:\n        return None\n~";
    assert_merges("io.py", LOAD, edit, &with(LOAD, "    with", "    if not path:\n        return None\n    with"));
    let cut = "def load(path):\n    if not path:\n        return None\n\n\ndef other():\n    return 1\n";
    assert_refused(verify("io.py", LOAD, edit, cut), "left out lines 2-4");
}

#[test]
fn bare_brackets_delete_nothing_in_an_edit_without_markers() {
    let only_version = "{\n  \"version\": \"1.1.0\"\n}\n";
    for edit in [
        only_version,
        "```json\n{\n  \"version\": \"1.1.0\"\n}\n```",
        "{\n  \"name\": \"x\",\n  \"version\": \"1.1.0\"\n}",
        "{\n  \"main\": \"j.js\",\n  \"license\": \"MIT\"\n}",
    ] {
        assert!(merge("package.json", PACKAGE, edit).is_err(), "{edit}");
    }
    assert!(verify("package.json", PACKAGE, only_version, only_version).is_err());
    let whole = with(PACKAGE, "1.0.0", "1.1.0");
    assert_merges("package.json", PACKAGE, &whole, &whole);
}

#[test]
fn context_that_may_mean_to_delete_an_end_of_the_file_is_refused() {
    assert_refused(merge("f.js", STEPS, "~\n  read();\n  parse();"), "changes nothing");
    assert_refused(merge("f.js", STEPS, "  read();\n  parse();\n~"), "changes nothing");
    assert_eq!(merge("f.js", STEPS, "function f() {\n  open();\n~"), Ok(STEPS.into()));
}

#[test]
fn context_that_ends_on_a_recurring_comment_opener_is_refused() {
    let original = "import a.B\n/**\n * One.\n */\nclass One\n/**\n * Two.\n */\nclass Two\n";
    assert_refused(merge("a.scala", original, "~\nimport a.B\n/**\n~"), "could stand for");
}
