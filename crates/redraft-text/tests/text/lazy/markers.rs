use super::*;

#[test]
fn every_form_of_marker_keeps_what_it_covers() {
    let expected =
        with(&with(SHOP, "  int sum", "  Lock();\n  int sum"), "  return items_", "  Sync();\n  return items_");
    for marker in [
        "// ... existing code ...",
        "    # ... existing code ...",
        "-- ... existing code ...",
        "/* ... existing code ... */",
        "<!-- ... existing code ... -->",
        "{/* ... existing code ... */}",
        "// ... rest of code ...",
        "// ... existing cart methods ...",
        "// (... existing code ...)",
        "// ... (unchanged)",
        "// … existing code …",
        "// existing code...",
        "// rest of the file remains unchanged",
        "... existing code ...",
        "// ...",
        "...",
        "@@",
    ] {
        let edit = format!(
            "int Cart::Total() const {{\n  Lock();\n  int sum = 0;\n{marker}\nbool Cart::Empty() const {{\n  Sync();\n  return items_.empty();"
        );
        assert_eq!(merge("shop.m", SHOP, &edit).as_ref(), Ok(&expected), "{marker}");
    }
}

#[test]
fn code_and_comments_with_an_ellipsis_are_written() {
    for line in ["...rest,", "Log(\"Loading...\");", "// Wait for the lock...", "// The total is unchanged by this."] {
        let edit = format!("~\n  CheckWeight(item);\n  {line}\n  items_.push_back(item);\n~");
        assert_changes(&edit, "  items_.push", &format!("  {line}\n  items_.push"));
    }
}

#[test]
fn a_marker_that_the_file_has_in_that_place_is_context() {
    let original = "Write this:\n// ... existing code ...\nand nothing else.\nThe end.\n";
    assert_merges(
        "guide.txt",
        original,
        "Write this:\n~\nor a variant,\nand nothing else.",
        &with(original, "and n", "or a variant,\nand n"),
    );
}

#[test]
fn a_marker_that_the_file_has_elsewhere_is_still_a_marker() {
    let original = format!("// ... existing code ...\n{SHOP}");
    let edit = "~\n  CheckWeight(item);\n  Log(item);\n  items_.push_back(item);\n~";
    assert_merges("shop.m", &original, edit, &with(&original, "  items_.push", "  Log(item);\n  items_.push"));
}

#[test]
fn an_ellipsis_is_the_body_of_a_new_python_function_but_keeps_an_old_one() {
    let original = "def load(path):\n    return read(path)\n\ndef save(path):\n    write(path)\n";
    let edit = "def load(path):\n    ...\n\ndef check(path):\n    ...\n\ndef save(path):\n";
    assert_merges("io.py", original, edit, &with(original, "def save", "def check(path):\n    ...\n\ndef save"));
}

#[test]
fn labels_and_a_fence_around_the_edit_are_dropped() {
    let edit = "```cpp\n~\n  CheckWeight(item);\n// FIRST_EDIT\n  Log(item);\n  items_.push_back(item);\n~\n```";
    assert_changes(edit, "  items_.push", "  Log(item);\n  items_.push");
}

#[test]
fn a_marker_in_the_middle_of_code_is_refused() {
    let edit = "  return sum;\n}\nvoid Cart::Clear() { /* ... existing code ... */ }\nvoid Cart::Add(Item item) {";
    assert_refused(merge("shop.m", SHOP, edit), "line 3 of the edit has a marker");
}

#[test]
fn a_comment_that_may_be_a_marker_deletes_nothing() {
    let edit = "  return sum;\n}\n// ... clearing\nvoid Cart::Add(Item item) {";
    assert_refused(merge("shop.m", SHOP, edit), "may be a marker");
}

#[test]
fn a_deletion_in_words_is_refused() {
    assert_refused(merge("shop.m", SHOP, "~\n  return sum;\n}\n// removed Clear\n~"), "speaks of a deletion");
}
