//! One file's change, which may span two names.

use redraft::{
    Code, Error,
    report::FileDiff,
    unstable::{
        printable,
        review::{body, marked_encoding, modes},
    },
};

/// A file past this size is never drawn.
const HUGE_BYTES: usize = 4 << 20;
/// A byte that is not UTF-8 becomes this private-use character plus its value, which the page spells out.
const STRAY_BYTES: u32 = 0x10_FF00;

#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    /// Has the old side. It is `new` too, unless the file has moved.
    pub old: &'a FileDiff,
    pub new: &'a FileDiff,
}

pub(super) fn changed_since(path: &str) -> Error {
    let message = format!("{} has changed since it was shown", printable(path.as_bytes()));
    Error::new(Code::Stale, message, "Nothing was written. Look at it again.")
}

pub(super) fn text(bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    for chunk in body(bytes)?.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|byte| char::from_u32(STRAY_BYTES + u32::from(*byte))));
    }
    Some(text)
}

pub(super) fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

impl<'a> File<'a> {
    pub fn of(file: &'a FileDiff) -> Self {
        Self { old: file, new: file }
    }

    pub fn path(self) -> &'a str {
        &self.new.change.path
    }

    pub fn moved_from(self) -> Option<&'a str> {
        Some(self.old.change.path.as_str()).filter(|from| *from != self.path())
    }

    pub fn paths(self) -> impl Iterator<Item = &'a str> {
        [self.path()].into_iter().chain(self.moved_from())
    }

    pub fn is_private(self) -> bool {
        self.new.withheld || self.new.change.private.is_some()
    }

    pub fn sides(self) -> [&'a [u8]; 2] {
        [self.old.before(), self.new.after()].map(|side| side.filter(|_| !self.is_private()).unwrap_or_default())
    }

    pub fn modes(self) -> [Option<&'static str>; 2] {
        [modes(self.old)[0], modes(self.new)[1]]
    }

    /// Changes whenever what is shown of the file does.
    pub fn fingerprint(self) -> String {
        let ([old, new], paths) = (self.sides(), (self.path(), self.moved_from()));
        let about = format!("{:?}", (paths, self.new.change.kind, self.new.entangled, self.modes(), old.len()));
        blake3::Hasher::new().update(about.as_bytes()).update(old).update(new).finalize().to_hex()[..16].into()
    }

    /// Both sides as text, or why they are not shown.
    pub fn texts(self) -> Result<[String; 2], &'static str> {
        if self.is_private() {
            return Err("private");
        }
        if self.sides().iter().any(|side| side.len() > HUGE_BYTES) {
            return Err("huge");
        }
        match self.sides().map(text) {
            [Some(old), Some(new)] => Ok([old, new]),
            _ => Err("binary"),
        }
    }

    /// The old and the new encoding of a text, if they differ.
    pub fn encodings(self) -> Option<[String; 2]> {
        let name = |side: &[u8]| match marked_encoding(side) {
            Some(name) => format!("{name} with a BOM"),
            None => if str::from_utf8(side).is_ok() { "UTF-8" } else { "not UTF-8" }.into(),
        };
        let has_both = self.old.before().and(self.new.after()).is_some();
        Some(self.sides().map(name)).filter(|[old, new]| has_both && old != new)
    }
}
