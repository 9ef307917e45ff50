use super::*;

const EDIT: &str = "~\n  CheckWeight(item);\n  Log(item);\n  Count(item);\n  items_.push_back(item);\n~";

fn sound() -> String {
    with(SHOP, "  items_.push", "  Log(item);\n  Count(item);\n  items_.push")
}

fn damaged(from: &str, to: &str) -> Result<(String, Vec<String>), Rejection> {
    verify("shop.m", SHOP, EDIT, &with(&sound(), from, to))
}

#[test]
fn a_fence_other_endings_and_a_lost_final_newline_are_not_repairs() {
    for reply in [format!("```cpp\n{}```", sound()), sound().replace('\n', "\r\n"), sound().trim_end().to_owned()] {
        assert_eq!(verify("shop.m", SHOP, EDIT, &reply), Ok((sound(), Vec::new())));
    }
}

#[test]
fn drift_away_from_the_edit_is_repaired_and_named_without_its_content() {
    for (from, to, repair) in [
        ("= 50", "= 60", "restored line 4, changed"),
        ("#include <string>\n", "", "restored line 2, left out"),
        ("  return sum;", "  // Done.\n  return sum;", "dropped text added before line 12"),
        ("// Heavy", "//Heavy", "restored line 21, respaced"),
        ("  Log", "// FIRST_EDIT\n  Log", "dropped 1 of the edit's labels, the first at line 23 of the reply"),
    ] {
        assert_eq!(damaged(from, to), Ok((sound(), vec![repair.to_owned()])));
    }
}

#[test]
fn a_line_lost_beside_the_edit_is_refused() {
    assert_refused(
        damaged("  // Heavy items ship on their own.\n", ""),
        "left out line 21 of the file, beside the edit",
    );
}

#[test]
fn a_new_line_does_not_excuse_the_loss_of_an_unrelated_one() {
    let reply = with(SHOP, "  items_.push_back(item);", "  Audit();");
    assert_refused(verify("shop.m", SHOP, "~\n  CheckWeight(item);\n  Audit();\n~", &reply), "line 23 of the file");
}

#[test]
fn much_drift_is_refused() {
    let reply = sound();
    let reply = &reply[reply.find("void Cart::Clear").unwrap()..];
    assert_refused(verify("shop.m", SHOP, EDIT, reply), "strays too far");
}

#[test]
fn a_leaked_marker_is_refused() {
    assert_refused(damaged("  return sum;", "  // ... existing code ..."), "marker in place of code, at its line 12");
}

#[test]
fn a_new_line_that_is_skipped_changed_or_moved_is_refused() {
    for (to, cause) in [
        ("  Log(item);\n", "lacks line 4 of the edit"),
        ("  Log(item);\n  Tally(item);\n", "lacks line 4 of the edit"),
        ("  Count(item);\n  Log(item);\n", "line 23 of the model's merge is in neither"),
    ] {
        assert_refused(damaged("  Log(item);\n  Count(item);\n", to), cause);
    }
}

#[test]
fn a_line_invented_or_repeated_inside_the_edit_is_refused() {
    for to in ["  Trace();\n  Count", "  Log(item);\n  Count"] {
        assert_refused(damaged("  Count", to), "is in neither the file nor that part of the edit");
    }
}

#[test]
fn a_dedented_line_is_refused() {
    assert_refused(damaged("  Count", "Count"), "indents line 4");
}

#[test]
fn an_edit_applied_twice_is_refused() {
    assert_refused(damaged("  return sum;", "  Log(item);\n  return sum;"), "away from its context");
}

#[test]
fn a_block_put_far_from_its_context_is_refused() {
    let block = "  CheckWeight(item);\n  Log(item);\n  Count(item);\n  items_.push_back(item);\n  return sum;";
    assert_refused(verify("shop.m", SHOP, EDIT, &with(SHOP, "  return sum;", block)), "would be repeated");
}

#[test]
fn a_deletion_that_was_not_made_is_refused() {
    assert_refused(verify("shop.m", SHOP, "~\n  CheckWeight(item);\n  Notify();\n~", SHOP), "keeps lines");
}

#[test]
fn an_old_line_kept_beside_its_replacement_is_refused() {
    let edit = "~\nconst int kMaxItems = 50;\nconst int kMaxWeight = 1200;\n\nint Cart::Total() const {\n~";
    let reply = with(SHOP, "= 900;\n", "= 900;\nconst int kMaxWeight = 1200;\n");
    assert_refused(verify("shop.m", SHOP, edit, &reply), "keeps lines");
}

#[test]
fn the_reply_chooses_among_the_places_that_fit() {
    for after in ["clear();\n  Notify();\n", "push_back(item);\n  Notify();\n"] {
        let reply = with(SHOP, after, &format!("{after}  Save();\n"));
        assert_eq!(verify("shop.m", SHOP, "~\n  Notify();\n  Save();\n}\n~", &reply), Ok((reply, Vec::new())));
    }
}

#[test]
fn the_reply_places_and_indents_lines_without_context() {
    let reply = with(SHOP, "    sum +=", "    Audit();\n    sum +=");
    assert_eq!(verify("shop.m", SHOP, "Audit();", &reply), Ok((reply, Vec::new())));
}

#[test]
fn the_reply_may_keep_lines_where_a_marker_is_missing() {
    let edit = "int Cart::Total() const {\n  Lock();\n  int sum = 0;\nbool Cart::Empty() const {\n  Sync();\n  return items_.empty();";
    let reply = with(&with(SHOP, "  int sum", "  Lock();\n  int sum"), "  return items_", "  Sync();\n  return items_");
    assert_eq!(verify("shop.m", SHOP, edit, &reply), Ok((reply, Vec::new())));
}

#[test]
fn mistyped_context_stays_as_the_file_has_it() {
    let edit = EDIT.replace("CheckWeight(item);", "CheckWeight( item )");
    assert_eq!(verify("shop.m", SHOP, &edit, &sound()), Ok((sound(), Vec::new())));
}

#[test]
fn a_cut_off_reply_does_not_pass_for_a_deletion() {
    let first = "void open() {\n  load(key);\n  notify();\n  count += 1;\n}\n";
    let original = format!("{first}void close() {{\n  notify();\n  save(key);\n  count += 1;\n  flush(key);\n}}\n");
    let edit = with(first, "  count", "  check(key);\n  notify();\n  count");
    assert_refused(verify("a.m", &original, &edit, &edit), "left out lines 6-11");
}

#[test]
fn a_change_may_make_one_block_a_copy_of_another() {
    let block = |limit: u8| format!("  open_socket();\n  set_limit({limit});\n  send_request();\n");
    let file = |limit: u8| format!("void first() {{\n{}}}\nvoid second() {{\n{}}}\n", block(limit), block(4));
    assert_eq!(verify("a.m", &file(3), &format!("~\n{}~", block(4)), &file(4)), Ok((file(4), Vec::new())));
}

#[test]
fn a_block_may_be_deleted_between_a_bare_brace_and_the_next_head() {
    let edit = "~\n}\n\nvoid Cart::Add(Item item) {\n~";
    let reply = with(SHOP, "void Cart::Clear() {\n  items_.clear();\n  Notify();\n}\n\n", "");
    assert_offers(merge("shop.m", SHOP, edit), &reply);
    assert_eq!(verify("shop.m", SHOP, edit, &reply), Ok((reply, Vec::new())));
}

#[test]
fn a_one_line_definition_does_not_excuse_a_dedented_line() {
    let original = "object Io {\n  def size = count(path)\n  def name = last(path)\n}\n";
    let edit = "~\ndef size = count(path)\ndef owner = user(path)\ndef name = last(path)\n~";
    let reply = with(original, "  def name", "def owner = user(path)\n  def name");
    assert_refused(verify("Io.scala", original, edit, &reply), "indents line 3");
}
