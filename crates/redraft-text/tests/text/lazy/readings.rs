//! What the blocks of an edit say of its place, and the readings that are offered when that is not enough.

use super::*;

const TILL: &str = "class Till {\n  open() {\n    this.state = 1;\n    return this;\n  }\n\n  close() {\n    this.state = 0;\n    return this;\n  }\n}\n\nclass Safe {\n  lock() {\n    turn();\n  }\n}\n";
const COUNT: &str = "  count() {\n    this.state = 2;\n    return this;\n  }\n";

#[test]
fn a_closing_bracket_belongs_to_the_block_that_the_edit_opened() {
    let expected = with(TILL, "}\n\nclass Safe", &format!("\n{COUNT}}}\n\nclass Safe"));
    assert_merges("a.js", TILL, &format!("class Till {{\n  ~\n\n{COUNT}}}\n~"), &expected);
    let list = "sizes = [\n    1,\n]\nnames = [\n    \"a\",\n]\nmodes = [\n    3,\n]\n";
    assert_merges(
        "a.toml",
        list,
        "~\nnames = [\n    ~\n    \"b\",\n]\n~",
        &with(list, "\"a\",\n", "\"a\",\n    \"b\",\n"),
    );
}

#[test]
fn an_addition_between_two_markers_is_a_question_unless_one_names_its_kind() {
    let last = with(TILL, "}\n\nclass Safe", &format!("{COUNT}}}\n\nclass Safe"));
    assert_offers(merge("a.js", TILL, &format!("class Till {{\n  ~\n{COUNT}  ~\n}}\n~")), &last);
    assert_merges("a.js", TILL, &format!("class Till {{\n  // ... existing methods ...\n{COUNT}  ~\n}}\n~"), &last);
}

#[test]
fn a_method_at_the_end_of_a_python_class_goes_there() {
    let original = "class A:\n    def one(self):\n        pass\n\n\nclass B:\n    pass\n";
    let added = "    def two(self):\n        count()\n";
    let merged = merge("a.py", original, &format!("class A:\n    ~\n{added}~")).unwrap();
    assert!(merged.replace("\n\n\n", "\n").contains(&format!("        pass\n{added}")), "{merged}");
}

#[test]
fn a_new_import_goes_after_the_others() {
    assert_changes("~\n#include <map>\n~", "#include <string>\n", "#include <string>\n\n#include <map>\n");
}

#[test]
fn a_new_last_statement_replaces_the_old_one() {
    let original =
        "def low():\n    return 1\n\n\ndef title(book):\n    return book.name\n\n\ndef high():\n    return 9\n";
    assert_merges(
        "a.py",
        original,
        "def title(book):\n    raise Missing()\n",
        &with(original, "return book.name", "raise Missing()"),
    );
}

#[test]
fn code_under_a_marker_stays_though_a_new_guard_ends_as_it_does() {
    let original =
        "def pick(name):\n    name = name.lower()\n    for it in items():\n        use(it)\n    return None\n";
    let guard = "    if name is None:\n        return None\n";
    let edit = format!("def pick(name):\n    name = name.lower()\n{guard}    ~");
    assert_merges("a.py", original, &edit, &with(original, "    for", &format!("{guard}    for")));
}

#[test]
fn the_tail_of_a_rewritten_function_is_never_left_as_dead_code() {
    let original = "def first(p):\n    f = open(p)\n    line = f.readline()\n    f.close()\n    return line\n";
    let edit = "def first(p):\n    with open(p) as f:\n        return f.readline()\n";
    match merge("a.py", original, edit) {
        Ok(merged) => assert_eq!(merged, edit),
        refused => assert_offers(refused, edit),
    }
}

#[test]
fn a_doubtful_comment_and_a_missing_marker_each_give_a_reading() {
    let steps = "function f() {\n  open();\n  read();\n  parse();\n}\n";
    let edit = "function f() {\n  // the three steps\n  done();\n}\n";
    assert_offers(merge("f.js", steps, edit), edit);
    assert_offers(merge("f.js", steps, edit), &with(steps, "}", "  done();\n}"));
    let joined = "~\n  items_.clear();\n  Save();\n  items_.push_back(item);\n~";
    assert_offers(merge("shop.m", SHOP, joined), &with(SHOP, "clear();\n", "clear();\n  Save();\n"));
}

#[test]
fn a_sign_may_stand_in_place_of_the_first_space() {
    assert_changes(
        "~\n  CheckWeight(item);\n+ Log(item);\n  items_.push_back(item);\n~",
        "  items_.push",
        "  Log(item);\n  items_.push",
    );
}

#[test]
fn a_bare_marker_inside_a_line_is_not_written() {
    assert_refused(
        merge("a.sh", "set -e\ncc -O1 a.c b.c\nrun\n", "set -e\ncc -O2 ... existing code ...\nrun\n"),
        "has a marker",
    );
}

#[test]
fn a_fenced_block_after_its_like_is_added_unless_it_rewrites_the_next() {
    let block = |line: &str| format!("```sh\n{line}\n```\n\n");
    let original = [block("make all"), block("make install PREFIX=/usr")].concat();
    let after_first = |line| format!("~\n{}{}~", block("make all"), block(line));
    assert_merges(
        "a.md",
        &original,
        &after_first("make check"),
        &with(&original, &block("make all"), &(block("make all") + &block("make check"))),
    );
    let rewritten = with(&original, "/usr", "/opt");
    match merge("a.md", &original, &after_first("make install PREFIX=/opt")) {
        Ok(merged) => assert_eq!(merged, rewritten),
        refused => assert_offers(refused, &rewritten),
    }
}
