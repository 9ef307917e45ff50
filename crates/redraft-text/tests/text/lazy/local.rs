use super::*;

#[test]
fn a_line_is_inserted_between_its_context() {
    assert_changes(
        "~\n  CheckWeight(item);\n  Log(item);\n  items_.push_back(item);\n~",
        "  items_.push",
        "  Log(item);\n  items_.push",
    );
}

#[test]
fn lines_left_out_between_context_are_deleted() {
    let edit = "~\n  return sum;\n}\n\nvoid Cart::Add(Item item) {\n~";
    assert_changes(edit, "void Cart::Clear() {\n  items_.clear();\n  Notify();\n}\n\n", "");
}

#[test]
fn a_missing_marker_at_either_end_deletes_nothing() {
    assert_changes("void Cart::Clear() {\n  Save();\n  items_.clear();", "  items_.clear", "  Save();\n  items_.clear");
}

#[test]
fn a_line_without_context_replaces_the_one_it_rewrites() {
    assert_changes("~\nconst int kMaxWeight = 1200;\n~", "900", "1200");
}

#[test]
fn a_new_list_item_beside_a_marker_replaces_no_other() {
    assert_changes("#include <vector>\n#include <map>\n~", "#include <string>", "#include <map>\n#include <string>");
}

#[test]
fn a_closing_brace_does_not_swallow_the_next_function() {
    assert_changes("~\nvoid Cart::Clear() {\n  Reset();\n}\n~", "  items_.clear();\n  Notify();\n", "  Reset();\n");
}

#[test]
fn a_copy_of_the_next_function_is_added_beside_it() {
    let copy = "void Cart::Drop() {\n  items_.clear();\n  Notify();\n}\n\n";
    let edit = format!("~\n  return sum;\n}}\n\n{copy}void Cart::Clear() {{\n~");
    assert_changes(&edit, "void Cart::Clear", &format!("{copy}void Cart::Clear"));
}

#[test]
fn a_function_is_added_at_the_end() {
    let added = "  return items_.empty();\n}\n\nint Cart::Size() const {\n  return count_;\n}\n";
    assert_changes(&format!("~\n{added}"), "  return items_.empty();\n}\n", added);
}

#[test]
fn a_hunk_without_context_goes_between_neighbours_that_touch() {
    assert_changes(
        "~\n#include <string>\n~\nusing shop::Money;\n~\nconst int kMaxItems = 50;\n~",
        "const int kMaxItems",
        "using shop::Money;\n\nconst int kMaxItems",
    );
}

#[test]
fn hunks_may_come_out_of_order() {
    let edit = "~\nbool Cart::Empty() const {\n  Sync();\n  return items_.empty();\n~\n  int sum = 0;\n  Lock();\n  for (const Item& item : items_) {\n~";
    let expected = with(&with(SHOP, "  return items_", "  Sync();\n  return items_"), "  for (", "  Lock();\n  for (");
    assert_merges("shop.m", SHOP, edit, &expected);
}

#[test]
fn a_snippet_at_the_wrong_depth_takes_the_depth_of_its_context() {
    let edit = "for (const Item& item : items_) {\n  Check(item);\n  sum += item.price * item.count;\n}";
    assert_changes(edit, "    sum +=", "    Check(item);\n    sum +=");
}

#[test]
fn a_wrapped_statement_moves_in() {
    let wrapped = "  try {\n    CheckWeight(item);\n  } catch (...) {\n    return;\n  }\n";
    assert_changes(&format!("~\n{wrapped}~"), "  CheckWeight(item);\n", wrapped);
}

#[test]
fn an_edit_may_change_only_indentation() {
    let original = "for job in jobs:\n    start(job)\n    report_progress()\nshut_down()\n";
    let edit = "    start(job)\nreport_progress()\nshut_down()";
    assert_merges("run.py", original, edit, &with(original, "    report", "report"));
}

#[test]
fn spaces_become_tabs_in_a_file_of_tabs() {
    let original = "void run() {\n\tif (ready) {\n\t\tstart_engine();\n\t}\n}\n";
    let edit = "~\n    if (ready) {\n        fuel();\n        start_engine();\n~";
    assert_merges("run.c", original, edit, &with(original, "\t\tstart", "\t\tfuel();\n\t\tstart"));
}

#[test]
fn diff_lines_work_with_or_without_the_space_before_context() {
    for space in [" ", ""] {
        let edit = format!("@@ -16,2 +16,2 @@\n{space}  items_.clear();\n-  Notify();\n+  NotifyAll();\n{space}}}");
        assert_changes(&edit, "clear();\n  Notify", "clear();\n  NotifyAll");
    }
}

#[test]
fn a_lua_comment_is_not_a_minus_line() {
    let original = "local function area(shape)\n  return shape.w * shape.h\nend\n";
    let edit = "-- in square metres\nlocal function area(shape)\n-  return shape.w * shape.h\n+  return shape.width * shape.h\nend";
    assert_merges("a.lua", original, edit, &format!("-- in square metres\n{}", with(original, ".w ", ".width ")));
}

#[test]
fn a_bullet_is_not_a_minus_line() {
    let original = "# Packing\n\ntent\n\n- stove and fuel\n- sleeping bag\n";
    assert_merges(
        "list.md",
        original,
        "- stove and fuel\n- tent\n- sleeping bag",
        &with(original, "- sl", "- tent\n- sl"),
    );
}

#[test]
fn an_element_is_added_inside_its_parent() {
    let original =
        "<nav>\n  <div>\n    <a href=\"/\">Home</a>\n  </div>\n  <div>\n    <p>Hello</p>\n  </div>\n</nav>\n";
    let edit = "<!-- ... existing code ... -->\n    <a href=\"/\">Home</a>\n    <hr>\n  </div>\n<!-- ... existing code ... -->";
    assert_merges("a.html", original, edit, &with(original, "</a>\n", "</a>\n    <hr>\n"));
}

#[test]
fn context_that_occurs_twice_is_refused_with_both_places() {
    let refusal = merge("shop.m", SHOP, "~\n  Notify();\n  Save();\n}\n~").unwrap_err();
    assert_eq!(refusal.message, "lines 2-4 of the edit could stand for lines 17-18 or lines 24-25 of the file");
    assert!(refusal.hint.contains("occur only at the place you mean"));
}

#[test]
fn new_lines_without_context_are_refused() {
    assert_refused(merge("shop.m", SHOP, "~\nRegister(Money);\n~"), "too little in line 2");
}

#[test]
fn changes_far_apart_without_any_marker_are_refused() {
    let edit = "const int kMaxWeight = 900;\nconst int kMinWeight = 1;\n\nint Cart::Total() const {\n  int sum = 0;\n  for (const Item& item : items_) {\n    sum += item.price * item.count;\n  }\n  return sum;\n}\n\nbool Cart::Empty() const {\n  Sync();\n  return items_.empty();";
    assert_refused(merge("shop.m", SHOP, edit), "lines 15-25 of the file would be deleted");
}

#[test]
fn a_block_that_may_be_new_or_renamed_is_refused() {
    let edit = "~\nvoid Cart::Append(Item item) {\n  // Heavy items ship on their own.\n  CheckWeight(item);\n  Queue(item);\n}\n~";
    let renamed = with(SHOP, "Add(", "Append(").replace("items_.push_back(item);\n  Notify();", "Queue(item);");
    assert_offers(merge("shop.m", SHOP, edit), &renamed);
}

#[test]
fn context_out_of_order_is_not_repeated() {
    let edit = "~\nbool Cart::Empty() const {\n  return items_.empty();\n}\nconst int kMaxItems = 50;\n~";
    assert_refused(merge("shop.m", SHOP, edit), "line 5 of the edit is line 4 of the file");
}

#[test]
fn an_unmatched_bracket_is_refused_without_a_grammar() {
    let edit = "~\n  CheckWeight(item);\n  if (open) {\n  items_.push_back(item);\n~";
    assert_refused(merge("shop.m", SHOP, edit), "unmatched");
}

#[test]
fn a_minus_line_that_the_file_lacks_is_refused() {
    assert_refused(merge("shop.m", SHOP, "   items_.clear();\n-  Flush();\n+  Save();"), "line 2 of the edit removes");
}

#[test]
fn two_changes_to_one_line_are_refused() {
    let edit = "-  int sum = 0;\n+  int sum = 1;\n~\n-  int sum = 0;\n+  int sum = 2;";
    assert_refused(merge("shop.m", SHOP, edit), "both change line 8");
}

#[test]
fn an_edit_that_is_already_there_leaves_the_file_and_an_empty_one_is_refused() {
    assert_eq!(merge("shop.m", SHOP, "~\n  return sum;\n~"), Ok(SHOP.into()));
    assert_refused(merge("shop.m", SHOP, "~\n"), "no lines apart from markers");
}

#[test]
fn a_file_of_one_repeated_line_needs_a_model() {
    let (original, edit) = ("tick();\n".repeat(3_000), "~\ntick();\ntock();\ntick();\n~");
    assert_refused(merge("a.m", &original, edit), "could stand for");
    let reply = format!("{}tock();\n{}", "tick();\n".repeat(1_700), "tick();\n".repeat(1_300));
    assert_eq!(verify("a.m", &original, edit, &reply), Ok((reply, Vec::new())));
}

#[test]
fn a_deletion_that_leaves_a_comment_open_is_refused() {
    let original = "/**\n * Opens the store.\n * Call it once.\n */\nvoid open_store();\n";
    assert_refused(merge("a.m", original, "~\n * Opens the store.\nvoid open_store();\n~"), "line 3 of the edit");
}

#[test]
fn a_declaration_that_may_be_new_or_renamed_is_refused() {
    let original = "val root = base.resolve(name)\nval input = Files.open(root, options, buffer)\nval size = 0\n";
    let edit = "~\nval channel = Files.open(root, options, buffer)\nval twice = 2\nval size = 0\n~";
    assert_refused(merge("a.scala", original, edit), "or be a new block beside it");
}

#[test]
fn lines_that_moved_down_are_not_repeated() {
    let original = "struct Range {\n  Slice start;\n  Slice limit;\n  Range(Slice both);\n  bool empty() const;\n};\n";
    let edit = "~\n  Range(Slice both);\n  bool empty() const;\n  Slice start;\n  Slice limit;\n};\n~";
    assert_refused(merge("range.h", original, edit), "would be repeated");
}

#[test]
fn what_may_be_the_whole_new_file_does_not_keep_an_old_first_line() {
    assert_refused(merge("shop.m", SHOP, &with(SHOP, "#include <vector>", "import std;")), "lines 1-29 or lines 2-29");
}

#[test]
fn a_deletion_among_other_changes_needs_a_marker_somewhere() {
    let edit = "void Cart::Add(Item item) {\n  CheckWeight(item);\n  Log(item);\n  items_.push_back(item);";
    assert_refused(merge("shop.m", SHOP, edit), "line 21 of the file would be deleted");
    assert!(merge("shop.m", SHOP, &format!("~\n{edit}\n~")).is_ok());
}

#[test]
fn context_that_recurs_does_not_let_a_new_block_replace_a_similar_one() {
    let rule = |name: &str, size: u8| format!(".{name} {{\n  image: url({name}.png);\n  size: {size}px auto;\n}}\n");
    let original = [rule("bean", 24), rule("soup", 24)].concat();
    let added = rule("soup", 48).replace(".soup {", ".wide .soup {").replace("png", "svg");
    assert_offers(
        merge("a.css", &original, &format!("~\n  size: 24px auto;\n}}\n{added}")),
        &format!("{original}{added}"),
    );
}

#[test]
fn a_near_copy_under_another_name_does_not_replace_its_model() {
    for brace in [" {", "\n{"] {
        let test = |name: &str, call: &str| {
            format!(
                "void {name}(){brace}\n  {call}(store);\n  reload(store);\n  check_totals(store);\n  close(store);\n}}\n"
            )
        };
        let original = [test("opens", "open"), test("saves", "save")].concat();
        let edit = format!("~\n  close(store);\n}}\n{}", test("saves_twice", "save"));
        assert_offers(merge("a.m", &original, &edit), &format!("{original}{}", test("saves_twice", "save")));
    }
}

#[test]
fn imports_in_a_new_order_are_not_repeated() {
    let original = "#include \"cart.h\"\n#include <limits>\n\nnamespace shop {\n}\n";
    let edit = "~\n#include <limits>\n#include <map>\n#include \"cart.h\"\n#include \"till.h\"\n\nnamespace shop {\n~";
    assert_merges("a.cc", original, edit, &(edit.trim_matches(['~', '\n']).to_owned() + "\n}\n"));
}

#[test]
fn a_joined_import_is_not_added_below_the_one_it_replaces() {
    let rest = "\n// Plugins by name.\nconst plugins = {}\n";
    let original = format!("import {{\n  Draft,\n  Scope,\n  Patch,\n  Kind,\n  fail\n}} from './core'\n{rest}");
    let edit = format!("import {{Patch, fail}} from './core'\n{rest}~");
    assert_refused(merge("a.vue", &original, &edit), "line 7 of the file");
}

#[test]
fn a_new_inner_block_does_not_excuse_joining_two_functions() {
    let edit = "~\n  items_.clear();\n  if (open) {\n    Save();\n  }\n  items_.push_back(item);\n~";
    assert_refused(merge("shop.m", SHOP, edit), "may only lack a marker");
}

#[test]
fn what_may_be_added_beside_its_like_does_not_replace_it() {
    let check = "if err != nil {\n\t\treturn err\n\t}";
    let test =
        |name| format!("  @Test\n  void test{name}() {{\n    A a = new A();\n    assertTrue(a.is{name}());\n  }}\n");
    let cases = [
        (
            "a.json",
            "{\n  \"react\": \"^18.0.0\",\n  \"react-dom\": \"^18.0.0\"\n}\n".into(),
            "{\n  ~\n  \"react-router\": \"^18.0.0\"\n}".into(),
            "react-dom",
        ),
        (
            "A.java",
            format!("class A {{\n{}}}\n", test("One")),
            format!("class A {{\n  ~\n\n{}}}", test("Two")),
            "testOne",
        ),
        (
            "a.go",
            format!(
                "package a\n\nfunc f() error {{\n\tf, err := os.Open(p)\n\t{check}\n\tc, err := parse(f)\n\t{check}\n\treturn c\n}}\n"
            ),
            format!("~\n\tf, err := os.Open(p)\n\t{check}\n\tst, err := f.Stat()\n\t{check}\n~"),
            "parse(f)",
        ),
        (
            "A.java",
            "class A {\n  int n;\n  void add(int x) {\n    n += x;\n  }\n  int get() {\n    return n;\n  }\n}\n".into(),
            "class A {\n  void add(int x) {\n    n += 2 * x;\n  }\n}".into(),
            "int get()",
        ),
        (
            "a.yml",
            "all:\n  web:\n    image: w\n  db:\n    image: pg:15\n    user: x\n".into(),
            "all:\n  db:\n    image: pg:16\n    ~".into(),
            "web:",
        ),
    ];
    for (name, original, edit, kept) in cases {
        let (original, edit): (String, String) = (original, edit);
        assert!(merge(name, &original, &edit).ok().is_none_or(|merged| merged.contains(kept)), "{edit}");
    }
}

#[test]
fn a_key_goes_under_the_parent_that_the_edit_shows_and_only_once() {
    let merged =
        merge("a.yml", "web:\n  ports:\n    - 80\nworker:\n  image: w\n", "~\nworker:\n  ~\n  ports:\n    - 81\n~");
    assert!(merged.ok().is_none_or(|it| it.starts_with("web:\n  ports:\n    - 80\nworker:")));
    let services =
        ["web", "worker", "db"].map(|name| format!("  {name}:\n    image: {name}\n    restart: always\n")).concat();
    let merged = merge("a.yml", &format!("all:\n{services}"), "all:\n  ~\n  worker:\n    ~\n    restart: never\n  ~");
    assert!(merged.ok().is_none_or(|it| it.contains("image: worker\n    restart: never\n  db:")));
}
