use super::*;

/// Both mergers refuse to put `added` after the first line, which is all the context that they get.
#[track_caller]
fn assert_breaks(name: &str, original: &str, added: &str) {
    let (first, rest) = original.split_once('\n').unwrap();
    let edit = format!("{first}\n{added}\n{}", rest.lines().next().unwrap());
    assert_refused(merge(name, original, &edit), "would not after the edit");
    assert_refused(verify(name, original, &edit, &format!("{first}\n{added}\n{rest}")), "would not after the edit");
}

#[test]
fn data_must_still_parse() {
    assert_breaks("a.json", "{\"name\": \"cart\",\n \"size\": 2}\n", " \"open\": true");
    assert_breaks("a.ipynb", "{\"cells\": [],\n \"nbformat\": 4}\n", " x = 1");
    assert_breaks("a.yaml", "name: cart\nsize: 2\n", "  open: [");
    assert_breaks("a.toml", "name = \"cart\"\nsize = 2\n", "open = maybe");
}

#[test]
fn a_file_that_did_not_parse_may_be_edited() {
    let original = "// settings\n{\"name\": \"cart\",\n \"size\": 2}\n";
    let edit = "{\"name\": \"cart\",\n \"open\": true,\n \"size\": 2}";
    assert_merges("a.json", original, edit, &with(original, " \"size", " \"open\": true,\n \"size"));
}

#[cfg(feature = "grammars")]
#[test]
fn code_must_still_parse() {
    assert_breaks("a.rs", "fn first() {}\nfn second() {}\n", "let = 1;");
    assert_breaks("a.py", "import os\nimport sys\n", "def = 1 +");
    assert_breaks("a.go", "package main\nvar total int\n", "func = 1");
    assert_breaks("a.java", "class First {}\nclass Second {}\n", "int = ;");
    for name in ["a.c", "a.cpp"] {
        assert_breaks(name, "int first;\nint second;\n", "int = ;");
    }
    for name in ["a.js", "a.jsx", "a.ts", "a.tsx"] {
        assert_breaks(name, "const first = 1;\nconst second = 2;\n", "const = ;");
    }
}

#[cfg(feature = "grammars")]
#[test]
fn text_that_is_slow_to_parse_is_given_up_on() {
    assert_breaks("a.rs", "fn first() {}\nfn second() {}\n", &"/* ".repeat(30_000));
}

#[cfg(feature = "grammars")]
#[test]
fn pythons_indentation_is_checked() {
    for (original, added) in [
        ("import os\nimport sys\n", "    run()"),
        ("def f():\n    run()\n", "    with lock:"),
        ("def f():\n    run()\n", "  start()"),
    ] {
        let (first, rest) = original.split_once('\n').unwrap();
        assert!(merge("a.py", original, &format!("{first}\n{added}\n{rest}")).is_err(), "{added}");
    }
    let sound = "import os\n@mark\nclass A:  # note\n    x = 1; y = 2\n    def f(self): pass\n# aside\n    if x:\n        y = (\n  2)\n    else:\n        pass\nimport sys\n";
    assert_merges("a.py", "import os\nimport sys\n", sound, sound);
}

#[cfg(feature = "grammars")]
#[test]
fn a_macro_that_no_grammar_knows_is_let_through() {
    let edit = "int first;\nDEFINE(struct item, =>);\nint second;\n";
    assert_merges("a.c", "int first;\nint second;\n", edit, edit);
}
