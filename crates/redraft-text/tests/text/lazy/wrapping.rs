use super::*;

const MAIN: &str = "def main():\n    x = load()\n    save(x)\n    print(\"done\")\n";
const TRY: &str = "try:\n    save(x)\nexcept OSError:\n    pass\n";

fn tried() -> String {
    with(MAIN, "    save(x)\n", "    try:\n        save(x)\n    except OSError:\n        pass\n")
}

#[test]
fn a_wrapper_sits_at_the_depth_of_what_it_wraps() {
    assert_merges("m.py", MAIN, &format!("~\n{TRY}~"), &tried());
    assert_merges("m.py", MAIN, "~\nif x:\n    save(x)\n~", &with(MAIN, "    save", "    if x:\n        save"));
    let rust = "fn main() {\n    let x = load();\n    save(x);\n    done();\n}\n";
    let expected = with(rust, "    save(x);\n", "    if ok {\n        save(x);\n    }\n");
    assert_merges("m.rs", rust, "~\nif ok {\n    save(x);\n}\n~", &expected);
}

#[test]
fn a_wrapper_takes_the_depth_of_unindented_context() {
    for edit in [format!("x = load()\n{TRY}"), format!("~\n{TRY}print(\"done\")")] {
        match merge("m.py", MAIN, &edit) {
            Ok(merged) => assert_eq!(merged, tried()),
            refused => assert_offers(refused, &tried()),
        }
        assert_eq!(verify("m.py", MAIN, &edit, &tried()), Ok((tried(), Vec::new())));
    }
}

#[test]
fn a_reply_that_moves_the_wrapper_out_of_its_function_is_refused() {
    assert_refused(verify("m.py", MAIN, &format!("~\n{TRY}~"), &with(MAIN, "    save(x)\n", TRY)), "indents line 2");
}

#[test]
fn a_head_that_could_wrap_lines_or_split_their_block_needs_a_reply() {
    let original = "if ready:\n    x = load()\n    save(x)\n    finish()\n";
    let edit = "~\nwhile busy():\n    save(x)\n~";
    assert_refused(merge("m.py", original, edit), "how deep");
    for head in ["while busy():\n    save", "    while busy():\n        save"] {
        let reply = with(original, "    save", head);
        assert_eq!(verify("m.py", original, edit, &reply), Ok((reply, Vec::new())));
    }
    assert_refused(merge("m.py", MAIN, "~\ndef store(y):\n    save(x)\n~"), "or be a new block");
}

#[test]
fn reindenting_may_swap_tabs_for_as_many_spaces() {
    let original = "void f() {\n\tcall(\n\t    first,\n\t\t\tsecond);\n\tdone();\n}\n";
    let expected = "void f() {\n\tcall(\n\t  first,\n\t  second);\n\tdone();\n}\n";
    assert_merges("f.cc", original, "~\n\tcall(\n\t  first,\n\t  second);\n\tdone();\n~", expected);
}
