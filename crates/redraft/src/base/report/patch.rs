//! Writes changes in the form that `git diff --binary` gives them.

use std::io::Write;

use redraft_store::{Node, blob_id, deflate, printable};
use redraft_text::{diff, is_binary};

use super::FileDiff;

const BINARY_LINE_BYTES: usize = 52;

/// What a patch cannot say. `git apply` skips these lines.
pub(super) fn write_notes(out: &mut Vec<u8>, file: &FileDiff) {
    let path = redraft_store::printable_name(file.change.path.as_bytes());
    if file.withheld {
        let _ = writeln!(out, "# {path}: private, so its content is not shown");
    } else if file.entangled {
        let _ = writeln!(out, "# {path}: someone has since altered these lines; this shows the session's own steps");
    }
}

pub(super) fn write_file(out: &mut Vec<u8>, file: &FileDiff) {
    match &file.sides {
        // Git has no way to say that a file became a link, other than as two changes.
        [old @ Node::File(..), new @ Node::Link(_)] | [old @ Node::Link(_), new @ Node::File(..)] => {
            let _ =
                write_change(out, file, old, &Node::Absent).and_then(|()| write_change(out, file, &Node::Absent, new));
        }
        [old, new] => _ = write_change(out, file, old, new),
    }
}

fn mode(node: &Node) -> Option<&'static str> {
    match node {
        Node::File(mode, _) => Some(if mode & 0o100 == 0 { "100644" } else { "100755" }),
        Node::Link(_) => Some("120000"),
        Node::Absent | Node::Dir(_) => None,
    }
}

fn write_change(out: &mut Vec<u8>, file: &FileDiff, old: &Node, new: &Node) -> std::io::Result<()> {
    let modes = [mode(old), mode(new)];
    if modes[0] == modes[1] && old.bytes() == new.bytes() {
        return Ok(());
    }
    let [a, b] = [b"a/", b"b/"]
        .map(|side| printable(&[side, file.key.bytes().strip_prefix(b"/").unwrap_or(file.key.bytes())].concat()));
    writeln!(out, "diff --git {a} {b}")?;
    match modes {
        [None, Some(mode)] => writeln!(out, "new file mode {mode}")?,
        [Some(mode), None] => writeln!(out, "deleted file mode {mode}")?,
        [Some(old), Some(new)] if old != new => writeln!(out, "old mode {old}\nnew mode {new}")?,
        _ => {}
    }
    if old.bytes() == new.bytes() {
        return Ok(());
    }
    if is_binary(old.bytes()) || is_binary(new.bytes()) {
        let [old_id, new_id] =
            [old, new].map(|node| blob_id(node.content().map(|bytes| bytes.as_slice()), file.sha256));
        writeln!(out, "index {old_id}..{new_id}\nGIT binary patch")?;
        return write_literal(out, new.bytes()).and_then(|()| write_literal(out, old.bytes()));
    }
    // The tab tells where a name with a space in it ends.
    let header = |name: String, mode: Option<&str>| match mode {
        Some(_) if name.contains(' ') && !name.starts_with('"') => name + "\t",
        Some(_) => name,
        None => "/dev/null".into(),
    };
    writeln!(out, "--- {}\n+++ {}", header(a, modes[0]), header(b, modes[1]))?;
    out.write_all(&diff::unified(old.bytes(), new.bytes()).text)
}

fn write_literal(out: &mut Vec<u8>, bytes: &[u8]) -> std::io::Result<()> {
    writeln!(out, "literal {}", bytes.len())?;
    for line in deflate(&[bytes]).map_err(std::io::Error::other)?.chunks(BINARY_LINE_BYTES) {
        let length = (b'A'..=b'Z').chain(b'a'..=b'z').nth(line.len() - 1).unwrap_or(b'z');
        let mut padded = line.to_vec();
        padded.resize(line.len().next_multiple_of(4), 0);
        writeln!(out, "{}{}", char::from(length), base85::encode(&padded))?;
    }
    writeln!(out)
}
