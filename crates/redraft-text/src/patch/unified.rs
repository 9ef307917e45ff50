//! Unified diffs, as `git diff` and `diff -u` write them. Text between the files, such as a mail's, is passed over.

use bstr::ByteSlice;

use super::{PatchError, Result, Sign, binary::Binary, hunks, malformed, names};

/// What Git records of a file's mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// A file that is not executable.
    Plain,
    /// An executable file.
    Executable,
    /// A symbolic link, whose content is its target.
    Link,
}

/// How a patch's two names are related.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Relation {
    /// They stand for one file, even if they differ as `a.orig` and `a` do.
    #[default]
    Same,
    /// The file is moved.
    Rename,
    /// The file is copied.
    Copy,
}

/// What a diff does to one file.
#[derive(Debug, Default)]
pub struct FilePatch {
    /// Where it starts in the patch.
    pub line: usize,
    /// Whether Git wrote it, so that its names start at the top of the work tree.
    pub is_git: bool,
    /// The name before, unless the file is new.
    pub old: Option<Vec<u8>>,
    /// The name after, unless the file is deleted.
    pub new: Option<Vec<u8>>,
    /// How the names are related.
    pub relation: Relation,
    /// The mode that the patch gives the file.
    pub mode: Option<Mode>,
    /// Whether the patch says that the file is a link.
    pub is_link: bool,
    /// For a binary patch, the id of the only blob that it fits.
    pub old_id: Option<String>,
    hunks: Vec<hunks::PatchHunk>,
    binary: Option<Binary>,
}

impl FilePatch {
    /// The file's new content. A binary patch may unpack to `limit` bytes.
    pub fn apply(&self, file: &[u8], limit: u64) -> Result<Vec<u8>> {
        match &self.binary {
            Some(binary) => binary.apply(file, limit),
            None if self.hunks.is_empty() => Ok(file.into()),
            None => hunks::apply(file, &self.hunks),
        }
    }

    fn read_mode(&mut self, line: usize, digits: &[u8]) -> Result<Mode> {
        let mode = digits.to_str().ok().and_then(|digits| u32::from_str_radix(digits.trim(), 8).ok());
        match mode.map(|mode| (mode >> 12, mode & 0o100 != 0)) {
            Some((0o10, is_executable)) => Ok(if is_executable { Mode::Executable } else { Mode::Plain }),
            Some((0o12, _)) => {
                self.is_link = true;
                Ok(Mode::Link)
            }
            Some((0o16, _)) => malformed(line, "a submodule's commit cannot be patched"),
            _ => malformed(line, "that is not a file's mode"),
        }
    }
}

/// A patch's lines, without their LF.
pub(super) struct Lines<'a> {
    lines: Vec<&'a [u8]>,
    next: usize,
    /// Whether the patch itself was saved with CRLF, as its headers show.
    is_crlf: bool,
}

impl<'a> Lines<'a> {
    pub fn number(&self) -> usize {
        self.next + 1
    }

    fn ahead(&self, by: usize) -> Option<&'a [u8]> {
        self.lines.get(self.next + by).map(|line| line.strip_suffix(b"\r").unwrap_or(line))
    }

    pub fn peek(&self) -> Option<&'a [u8]> {
        self.ahead(0)
    }

    /// The rest of the next line, if it starts with `prefix`.
    pub fn take(&mut self, prefix: &str) -> Option<&'a [u8]> {
        let rest = self.peek()?.strip_prefix(prefix.as_bytes())?;
        self.is_crlf = if prefix == "+++ " { self.lines[self.next].ends_with(b"\r") } else { self.is_crlf };
        self.next += 1;
        Some(rest)
    }

    /// The next line, with a CR that belongs to the file.
    pub fn take_content(&mut self) -> Option<&'a [u8]> {
        let line = if self.is_crlf { self.peek()? } else { self.lines.get(self.next)? };
        self.next += 1;
        Some(line)
    }

    fn take_sides(&mut self) -> Option<(&'a [u8], &'a [u8])> {
        self.ahead(1).filter(|line| line.starts_with(b"+++ "))?;
        Some((self.take("--- ")?, self.take("+++ ")?))
    }
}

const UNNAMED: &str = "the file's name cannot be read";
const NO_DATA: &str = "the binary file's content is not in the diff; make it with `git diff --binary`";

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<FilePatch>> {
    let lines = bytes.lines_with_terminator().map(|line| line.strip_suffix(b"\n").unwrap_or(line)).collect();
    let (mut lines, mut files) = (Lines { lines, next: 0, is_crlf: false }, Vec::new());
    while let (line, Some(text)) = (lines.number(), lines.peek()) {
        let file = if let Some(header) = lines.take("diff --git ") {
            git_file(line, header, &mut lines)?
        } else if let Some(sides) = lines.take_sides() {
            plain_file(line, sides, &mut lines)?
        } else if text.starts_with(b"@@ -") {
            return malformed(line, "the hunk follows neither another hunk nor `---` and `+++` lines");
        } else if text.starts_with(b"diff --cc ") || text.starts_with(b"diff --combined ") {
            return malformed(line, "a merge's combined diff cannot be applied");
        } else if text.starts_with(b"Binary files ") && text.ends_with(b" differ") {
            return malformed(line, NO_DATA);
        } else {
            lines.next += 1;
            continue;
        };
        if file.old.is_none() && file.new.is_none() {
            return malformed(line, UNNAMED);
        }
        files.push(file);
    }
    if files.is_empty() { Err(PatchError::Empty) } else { Ok(files) }
}

fn plain_file(line: usize, sides: (&[u8], &[u8]), lines: &mut Lines<'_>) -> Result<FilePatch> {
    let Some([mut old, mut new]) = names::in_sides(sides.0, sides.1) else { return malformed(line, UNNAMED) };
    let hunks = hunks::parse(lines)?;
    if hunks.is_empty() {
        return malformed(lines.number(), "a hunk starts like `@@ -1,3 +1,4 @@`");
    }
    old.take_if(|_| names::is_at_epoch(sides.0) && hunks::lack(&hunks, [Sign::Keep, Sign::Remove]));
    new.take_if(|_| names::is_at_epoch(sides.1) && hunks::lack(&hunks, [Sign::Keep, Sign::Add]));
    Ok(FilePatch { line, old, new, hunks, ..FilePatch::default() })
}

fn git_file(line: usize, header: &[u8], lines: &mut Lines<'_>) -> Result<FilePatch> {
    let name = names::in_git_header(header);
    let mut file = FilePatch { line, is_git: true, old: name.clone(), new: name.clone(), ..FilePatch::default() };
    let mut old_id = None;
    loop {
        let number = lines.number();
        let mut related = |prefix, relation| Some((names::unquote(lines.take(prefix)?).map(|name| name.0), relation));
        if let Some(from) = related("rename from ", Relation::Rename).or_else(|| related("copy from ", Relation::Copy))
        {
            (file.old, file.relation) = from;
        } else if let Some(to) = related("rename to ", Relation::Rename).or_else(|| related("copy to ", Relation::Copy))
        {
            (file.new, file.relation) = to;
        } else if let Some(mode) = lines.take("new file mode ") {
            (file.old, file.mode) = (None, Some(file.read_mode(number, mode)?));
        } else if let Some(mode) = lines.take("deleted file mode ") {
            file.read_mode(number, mode)?;
            file.new = None;
        } else if let Some(mode) = lines.take("new mode ") {
            file.mode = Some(file.read_mode(number, mode)?);
        } else if let Some(index) = lines.take("index ") {
            index.split_once_str(" ").map(|(_, mode)| file.read_mode(number, mode)).transpose()?;
            old_id = index.split_once_str("..").map(|(id, _)| id.to_str_lossy().into_owned());
        } else if ["old mode ", "similarity index ", "dissimilarity index "]
            .iter()
            .all(|prefix| lines.take(prefix).is_none())
        {
            break;
        }
    }
    if file.relation != Relation::Same && (file.old.is_none() || file.new.is_none()) {
        return malformed(line, UNNAMED);
    }
    if let Some(sides) = lines.take_sides() {
        let plain = plain_file(line, sides, lines)?;
        file.hunks = plain.hunks;
        if file.relation == Relation::Same {
            // `git diff --no-index` has two names, and a diff written by hand may lack its mode lines.
            let agreed = |side: Option<Vec<u8>>| side.map(|side| name.clone().unwrap_or(side));
            (file.old, file.new) = (agreed(plain.old), agreed(plain.new));
        }
    } else if lines.take("GIT binary patch").is_some() {
        if old_id.is_none() {
            return malformed(line, "a binary patch needs its `index` line");
        }
        (file.binary, file.old_id) = (Some(Binary::parse(lines)?), old_id);
    } else if file.old == file.new
        && file.mode.is_none()
        && lines.peek().is_none_or(|next| !next.starts_with(b"Binary files "))
    {
        return malformed(line, "the file has a header and no change");
    }
    Ok(file)
}
