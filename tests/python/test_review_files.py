"""How the review page shows moves, encodings, images and what tools have made."""

import pytest
from playwright.sync_api import expect

from review_page import APP, added, card, click, numbered


def write(project, name, content):
    (project.root.parent / "content").write_bytes(content)
    project.redraft("run", "--", "sh", "-c", f"cat ../content > {name}")


@pytest.mark.parametrize("way", ["move", "copy and delete"])
def test_a_move_shows_only_its_edits_and_goes_or_lands_whole(project, server, page, way):
    if way == "move":
        project.redraft("move", "app.py", "main.py")
    else:
        project.redraft("create", "main.py", stdin=APP)
        project.redraft("delete", "app.py")
    project.redraft("create", "other.py", stdin="other\n")
    page.goto(server.url)
    expect(card(page, "main.py")).to_contain_text("Its content is the same")
    project.redraft("replace", "main.py", "--old", "= 5\n", "--new", "= 'new'\n")
    expect(card(page, "main.py").locator(".text:not(.same)")).to_have_text(["value_5 = 5", "value_5 = 'new'"])
    expect(page.locator(".card h3")).to_have_text(["main.py", "other.py"])
    click(card(page, "main.py"), "Revert file")
    expect(page.locator(".card h3")).to_have_text(["other.py"])
    assert project.git("status", "--porcelain") == "?? other.py\n"
    click(page, "Bring back")
    card(page, "main.py").get_by_label("Land this file").check()
    click(page, "Squash 1 ticked…")
    expect(page.locator("dialog .name")).to_have_text(["app.py → main.py"])
    click(page, "Squash")
    expect(page.locator(".card h3")).to_have_text(["other.py"])
    assert project.git("status", "--porcelain") == "?? other.py\n"


def test_moved_blocks_and_reformatting_are_dimmed_and_real_changes_are_not(project, server, page):
    block, rest = numbered("moved", 4), numbered("stays", 12)
    pairs = [
        ("f(a,b , 'c')\n", 'f(\n    a,\n    b,\n    "c",\n)\n'),
        ("    indented()\n", "indented()\n"),
        ("say('a b')\n", "say('ab')\n"),
    ]
    old, new = (numbered("between", 2).join(side) for side in zip(*pairs, strict=True))
    project.commit({"a.py": block + rest + old})
    project.redraft("write", "a.py", stdin=rest + new + numbered("between", 2))
    project.redraft("create", "b.py", stdin=block + numbered("fresh", 1))
    page.goto(server.url)
    plain = ["indented()", "between_1 = 1", "between_2 = 2", "say('ab')", "fresh_1 = 1"]
    expect(page.locator(".text.added:not(.dimmed)")).to_have_text(plain)
    expect(page.locator(".text.added.dimmed")).to_have_count(9)


def test_lock_files_and_generated_ones_start_folded(project, server, page):
    project.commit({".gitattributes": "out.ts linguist-generated\n", "old.go": "// Code generated. DO NOT EDIT.\n"})
    for name in ["Cargo.lock", "out.ts", "old.go"]:
        project.redraft("write", name, stdin="// Code generated. DO NOT EDIT.\nmade\n")
    project.redraft("write", "app.py", stdin=f"# @generated\n{APP}")
    page.goto(server.url)
    expect(added(page)).to_have_text(["# @generated"])
    card(page, "Cargo.lock").get_by_label("Show or hide the file").click()
    expect(added(page)).to_have_count(3)


def test_an_image_is_shown_before_and_after(project, server, page):
    small, large = (page.screenshot(clip={"x": 0, "y": 0, "width": size, "height": size}) for size in [20, 30])
    (project.root / "logo.png").write_bytes(small)
    project.commit({})
    write(project, "logo.png", large)
    page.goto(server.url)
    for index, width in enumerate([20, 30]):
        expect(page.locator("figure img").nth(index)).to_have_js_property("naturalWidth", width)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b"caf\xe9\n", b"caf\xe8\n", "caf0xE8"),
        (b"cafe\n", b"\xef\xbb\xbfcafe\n", "from UTF-8 to UTF-8 with a BOM"),
        (b"cafe\n", "cafe\n".encode("utf-16"), "from UTF-8 to UTF-16LE with a BOM"),
        (b"caf\xe9\n", "café\n".encode(), "not UTF-8 → UTF-8"),
        (b"cafe\n", b"cafe\r\n", "CRLF"),
    ],
)
def test_a_change_of_bytes_alone_is_named(project, server, page, old, new, said):
    (project.root / "a.txt").write_bytes(old)
    project.commit({})
    write(project, "a.txt", new)
    page.goto(server.url)
    expect(card(page, "a.txt")).to_contain_text(said)


def test_a_range_that_changes_only_secrets_lists_them(project, server, page):
    project.set(5, "'one'")
    for name in [".env", ".env.local", ".env"]:
        project.redraft(
            "write", name, "--approve", "sensitive", stdin=f"hidden {project.redraft('status')['step_count']}\n"
        )
    page.goto(f"{server.url}&steps=2-4")
    expect(page.locator(".card .badge.warn")).to_have_text(["private: secret"] * 2)
    assert "hidden 1" not in page.content()
    for steps, kinds in [("14", ["created"] * 2), ("34", ["modified"]), ("41", ["deleted"] * 2)]:
        diff = project.redraft("diff", *steps, "--approve", "sensitive")
        assert [(it["kind"], it["private"]) for it in diff["changes"]] == [(kind, "secret") for kind in kinds]
        assert "hidden" not in diff["patch"]


def test_layout_with_a_meaning_is_not_dimmed(project, server, page):
    pairs = {
        "a.js": ("// off: wipe();", "// off:\nwipe();"),
        "b.js": ("return x;", "return\nx;"),
        "c.sh": ("rm -r /a/x", "rm -r / a/x"),
        "d.py": ("x = 1 - 2", "x = 1\n- 2"),
        "e.c": ("f('a');", 'f("a");'),
    }
    project.commit({name: f"{old}\n" for name, (old, _) in pairs.items()})
    for name, (_, new) in pairs.items():
        project.redraft("write", name, stdin=f"{new}\n")
    page.goto(server.url)
    expect(page.locator(".text.added:not(.dimmed)")).to_have_count(8)
