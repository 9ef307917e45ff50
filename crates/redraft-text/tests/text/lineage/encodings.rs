//! A merge never changes what a line says by storing it in another encoding.

use redraft_text::lineage::merge;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_line_that_the_other_sides_encoding_cannot_hold_is_a_conflict() {
    assert_eq!(merge(b"a\n", &utf16("a\n"), "a\ncafé\n".as_bytes()), Some(utf16("a\ncafé\n")));
    assert_eq!(merge(b"a\n", &utf16("a\n"), b"a\ncaf\xe9\n"), None);
}

#[test]
fn a_new_first_line_that_would_pass_for_a_byte_order_mark_is_a_conflict() {
    assert_eq!(merge(b"a\n", b"", b"a\n\xff\xfeb\n"), None);
}
