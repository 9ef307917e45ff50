//! What undo and squash make of each thing that a person can do to an agent's lines.

use redraft_text::lineage::{Choice, Part};

use super::{ALL, landed, lineage, text, undone};

/// A `|` ends a line. `None` expects a conflict.
#[track_caller]
fn check(authors: &str, versions: &[&str], undo: Option<&str>, squash: Option<&str>) {
    for ending in ["\n", "\r\n", "\r"] {
        let lines = |text: &str| text.replace('|', ending);
        let versions: Vec<_> = versions.iter().copied().map(lines).collect();
        let lineage = lineage(authors, &versions.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(undone(&lineage, None), undo.map(lines), "undo");
        assert_eq!(landed(&lineage, &versions[0], None), squash.map(lines), "squash");
    }
}

#[test]
fn written_beside_or_between() {
    check("ap", &["a|b|", "a|X|b|", "a|p|X|q|b|"], Some("a|p|q|b|"), Some("a|X|b|"));
    check("ap", &["a|b|c|", "a|X|b|c|", "X|c|"], Some("c|"), Some("a|X|b|c|"));
    check("ap", &["a|b|", "a|X|Y|b|", "a|X|p|Y|b|"], Some("a|p|b|"), Some("a|X|Y|b|"));
    check("ap", &["a", "a|X", "a|X|p|"], Some("a|p|"), Some("a|X"));
    let own = "a|def f():|    x()|    y()|";
    check("ap", &["a|", own, "a|def f():|    x()|    # mine|    y()|"], None, Some(own));
}

#[test]
fn moved() {
    let (f, g, own) =
        ("fn f() {|    one();|}||", "fn g() {|    two();|    three();|}||", "fn f() {|    one();|    x();|}||");
    let [base, edited, moved, expected] = [[f, g], [own, g], [g, own], [g, f]].map(|parts| parts.concat());
    check("ap", &[&base, &edited, &moved], Some(&expected), Some(&edited));
    check("pa", &[&base, &expected, &moved], Some(&expected), Some(&edited));
    // The agent's own move is undone and lands, and what a person wrote in the block goes along.
    check("ap", &[&base, &expected, &moved], Some(&edited), Some(&expected));
    check("ap", &[&edited, &base, &expected], Some(&moved), Some(&base));
}

#[test]
fn a_short_line_that_turns_up_in_another_block_may_be_anyones() {
    let versions = [
        "def f():|    a()|def g():|    b()|",
        "def f():|    a()|    x()|def g():|    b()|",
        "def f():|    a()|def g():|    b()|    x()|",
    ];
    check("ap", &versions, None, None);
}

#[test]
fn built_on() {
    let own = "def f():|    if x:|        a()|    b()|";
    check(
        "ap",
        &["def f():|    a()|    b()|", own, "def f():|    if x:|        a()|    else:|        p()|    b()|"],
        None,
        Some(own),
    );
    let own = "class A:|    a = 1|class B:|    b = 1|";
    check("ap", &["class A:|    a = 1|", own, &format!("{own}    p = 1|")], None, Some(own));
    check(
        "ap",
        &["f = 1|", "def x():|    y()|f = 1|", "@mine|def x():|    y()|f = 1|"],
        None,
        Some("def x():|    y()|f = 1|"),
    );
    check("pa", &["a|", "a|def p():|    q()|", "a|def p():|    q()|    x()|"], Some("a|def p():|    q()|"), None);
    // A new name is no new block.
    check(
        "ap",
        &["def f():|    a()|", "def g():|    a()|", "def g():|    a()|    p()|"],
        Some("def f():|    a()|    p()|"),
        Some("def g():|    a()|"),
    );
    check("ap", &["if a:|    b()|", "if a:|    b()|    x()|", "if a:|    x()|"], None, Some("if a:|    b()|    x()|"));
}

#[test]
fn formatted() {
    let wrapped = "v = call(|    \"x\",|    \"y\",|)|";
    check(
        "ap",
        &["a = 'a'|v = 0|", "a = 'a'|v = call('x', 'y')|", &format!("a = \"a\"|{wrapped}p|")],
        Some("a = \"a\"|v = 0|p|"),
        Some(&format!("a = 'a'|{wrapped}")),
    );
    check("ap", &["f(|    a,|)|", "f(|    a,|    x,|)|", "f(a, x)|"], Some("f(|    a,|)|"), Some("f(a, x)|"));
    let (base, own) = ("def f():|    a()|    if b:|        c()|", "def f():|    a()|    for x in y:|        z()|");
    for unit in ["  ", "\t"] {
        check("ap", &[base, own, &own.replace("    ", unit)], Some(&base.replace("    ", unit)), Some(own));
    }
    let (own, wrapped) = ("fn f(a: A, x: X) {|    y();|}|", "fn f(|    a: A,|    x: X,|) {|    y();|}|");
    check("ap", &["fn f(a: A) {|    y();|}|", own, wrapped], Some("fn f(a: A) {|    y();|}|"), Some(wrapped));
    for (own, formatted) in
        [("a|x = f(1, {|    y: 2|})|", "a|x = f(|    1, {y: 2}|)|"), ("a|'''Doc.|'''|", "a|'''Doc.'''|")]
    {
        check("ap", &["a|", own, formatted], Some("a|"), Some(formatted));
    }
    // Nothing shows what a tab would have become.
    check("ap", &["a:|\tb|c:|  d|", "a:|  x|c:|  d|", "a:|    x|c:|    d|"], None, Some("a:|  x|c:|  d|"));
    let spaced = "a = 1|||def x():|    y()|||b = 2|";
    check("ap", &["a = 1|b = 2|", "a = 1|def x():|    y()|b = 2|", spaced], Some("a = 1|||b = 2|"), Some(spaced));
}

#[test]
fn a_name_that_passes_to_another_function_does_not_take_the_body_along() {
    let file = |first: &str, second: &str, line: &str| {
        format!("def {first}():|    {line}|    end()||def {second}():|    read(the, json)|    end()|")
    };
    let [base, own] = [file("a", "b", "load(a, file)"), file("c", "a", "load(a, file)")];
    check("ap", &[&base, &own, &file("c", "a", "load(a, path)")], Some(&file("a", "b", "load(a, path)")), Some(&own));
}

#[test]
fn what_was_removed_after_a_line_comes_back_after_its_rewording() {
    let versions = ["def f(a):|    x()|    y()|", "def f(a):|    y()|", "def f(b):|    y()|"];
    check("ap", &versions, Some("def f(b):|    x()|    y()|"), Some(versions[1]));
    check("ap", &["one|two|six|", "one|six|", "uno|six|"], Some("uno|two|six|"), Some("one|six|"));
}

#[test]
fn a_list_whose_last_item_has_no_comma_stays_so() {
    let (base, own) = ("[|  1|]|", "[|  1,|  2|]|");
    check("ap", &[base, own, "[|  1,|  7,|  2|]|"], Some("[|  1,|  7|]|"), Some(own));
    check("ap", &[base, own, "[|  1,|  2,|  7|]|"], Some("[|  1,|  7|]|"), Some(own));
    check("pa", &[base, "[|  1,|  7|]|", "[|  1,|  2,|  7|]|"], Some("[|  1,|  7|]|"), Some(own));
}

#[test]
fn what_changes_a_lines_meaning_is_no_formatting() {
    for (own, theirs) in [
        ("s.split(',')", "s.split(', ')"),
        ("rm $T /x", "rm $T/x"),
        ("echo '$5'", "echo \"$5\""),
        ("t = ('x')", "t = ('x',)"),
    ] {
        check("ap", &["a|b|", &format!("a|{own}|b|"), &format!("a|{theirs}|b|")], None, None);
    }
}

#[test]
fn a_line_that_a_person_has_put_into_a_block_lands_as_written() {
    let versions =
        ["def f():|    a()|", "def f():|    a()|    x()|    y()|", "def f():|    a()|    x()|    if p:|        y()|"];
    check("ap", &versions, None, Some(versions[1]));
    let lines = versions.map(|it| it.replace('|', "\n"));
    assert_eq!(undone(&lineage("ap", &lines.each_ref().map(String::as_str)), Some(Choice::Session)).unwrap(), lines[0]);
}

#[test]
fn a_rewording_holds_only_its_own_line() {
    let lineage = lineage("ap", &["a\nb\n", "a\nx()\nlog(teh)\nb\n", "a\nx()\nlog(the)\nb\n"]);
    assert_eq!(undone(&lineage, Some(Choice::Other)).unwrap(), "a\nlog(the)\nb\n");
}

#[test]
fn the_spacing_that_the_sessions_formatter_gave_a_persons_lines_stays_with_them() {
    let versions = ["def f():|    a('x')|", "def f():|    a('x')|p = 1|", "def f():|    a(\"x\")|||p = 1|"];
    check("pa", &versions, Some(versions[1]), Some("def f():|    a(\"x\")|"));
}

#[test]
fn reworded() {
    let versions = ["a\nb\nc\nd\n", "a\nteh line\nc\nX\n", "a\nthe line\nmine\nc\nX\n"];
    let lineage = lineage("ap", &versions);
    let conflicts = lineage.take_back(ALL, &|_| None).unwrap().conflicts;
    assert_eq!(
        conflicts.iter().map(|it| (it.line, &it.session[..], &it.other[..])).collect::<Vec<_>>(),
        [(2, &b"b\n"[..], &b"the line\n"[..])]
    );
    for (choice, undo, squash) in [
        (Choice::Session, "b\n", "teh line\n"),
        (Choice::Other, "the line\n", "the line\n"),
        (Choice::Both, "b\nthe line\n", "teh line\nthe line\n"),
    ] {
        assert_eq!(undone(&lineage, Some(choice)).unwrap(), format!("a\n{undo}mine\nc\nd\n"));
        assert_eq!(landed(&lineage, versions[0], Some(choice)).unwrap(), format!("a\n{squash}c\nX\n"));
    }
    assert_eq!(landed(&lineage, versions[0], None), None);
    for committed in ["a\nteh line\nc\n", "a\nthe line\nc\n"] {
        assert_eq!(landed(&lineage, &format!("{committed}d\n"), None).unwrap(), format!("{committed}X\n"));
    }
    let far = Part { lines: &[5..=5], ..ALL };
    assert_eq!(text(lineage.take_back(far, &|_| None)).unwrap(), "a\nthe line\nmine\nc\nd\n");
}

#[test]
fn thrown_away_and_brought_back() {
    let (base, first, second) = ("a|b|c|d|", "a|X|c|d|", "a|Y|c|");
    check("aap", &[base, first, second, base], Some(base), Some(base));
    check("aapp", &[base, first, second, base, second], Some(base), Some(second));
    check("aappp", &[base, first, second, base, "p|a|b|c|d|", "p|a|Y|c|"], Some("p|a|b|c|d|"), Some(second));
    check("ap", &[base, "a|X|c|d|Y|", "a|b|c|d|Y|"], Some(base), Some("a|b|c|d|Y|"));
    let [third, fourth] = ["a|Z|c|d|", "a|W|c|d|"];
    check("apaauu", &[base, first, "a|p|c|d|", third, fourth, third, fourth], None, Some(fourth));
    // What was undone is the person's when they type it again.
    check("aup", &[base, first, base, first], Some(first), Some(base));
}

#[test]
fn a_line_that_could_be_either_sides_is_a_conflict_only_where_that_matters() {
    check("ap", &["a|b|", "a|x()|b|", "a|x()|x()|b|"], Some("a|x()|b|"), Some("a|x()|b|"));
    assert_eq!(undone(&lineage("ap", &["a\nb\n", "a\nx()\nb\n", "a\nx()\np\nx()\nb\n"]), None), None);
}

#[test]
fn a_targets_own_changes_stay_unless_they_are_to_the_same_lines() {
    let lineage = lineage("a", &["a\nb\nc\nd\n", "a\nX\nc\nY\nd\n"]);
    assert_eq!(landed(&lineage, "t\na\nb\nc\nd\nu\n", None).unwrap(), "t\na\nX\nc\nY\nd\nu\n");
    for target in ["a\nt\nc\nd\n", "a\nc\nd\n", "a\nb\nc\nt\nd\n"] {
        assert_eq!(landed(&lineage, target, None), None, "{target:?}");
    }
    assert_eq!(landed(&lineage, "a\nt\nc\nd\n", Some(Choice::Other)).unwrap(), "a\nt\nc\nY\nd\n");
    assert_eq!(landed(&lineage, "a\nt\nc\nd\n", Some(Choice::Session)).unwrap(), "a\nX\nc\nY\nd\n");
}
