//! One file's change, as the page draws it.

use std::collections::{HashMap, VecDeque};

use redraft::{
    Code, Error, Result,
    report::{Diff, FileDiff},
    unstable::{
        decode_lossy, printable,
        review::{Hunk, hunks, modes},
    },
};
use serde_json::{Value, json};

use super::words;

/// A file past this size is never drawn.
const HUGE_BYTES: usize = 4 << 20;
/// A change past either size is drawn only on request. In a file past the first, context stops at [`NEAR_LINES`].
const LARGE_BYTES: usize = 256 << 10;
const LARGE_LINES: usize = 2000;
const NEAR_LINES: usize = 10;

/// How much of a file to give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The changed lines and those near them.
    Near,
    /// Every line, unless the file or the change is large.
    Whole,
    /// Likewise, for a large change too.
    Unfolded,
}

pub(super) fn changed_since(path: &str) -> Error {
    let message = format!("{} has changed since it was shown", printable(path.as_bytes()));
    Error::new(Code::Stale, message, "Nothing was written. Look at it again.")
}

pub(super) fn find<'a>(diff: &'a Diff, path: &str) -> Result<&'a FileDiff> {
    diff.files.iter().find(|file| file.change.path == path).ok_or_else(|| changed_since(path))
}

pub(super) fn is_private(file: &FileDiff) -> bool {
    file.withheld || file.change.private.is_some()
}

fn sides(file: &FileDiff) -> [&[u8]; 2] {
    [file.before(), file.after()].map(|side| side.filter(|_| !is_private(file)).unwrap_or_default())
}

/// Changes whenever what is shown of the file does.
pub(super) fn fingerprint(file: &FileDiff) -> String {
    let [old, new] = sides(file);
    let about = format!("{:?}", (&file.change.path, file.change.kind, file.entangled, modes(file), old.len()));
    blake3::Hasher::new().update(about.as_bytes()).update(old).update(new).finalize().to_hex()[..16].into()
}

/// Both sides as text, or why they are not shown.
fn texts(file: &FileDiff) -> std::result::Result<[String; 2], &'static str> {
    if is_private(file) {
        return Err("private");
    }
    if sides(file).iter().any(|side| side.len() > HUGE_BYTES) {
        return Err("huge");
    }
    match sides(file).map(decode_lossy) {
        [Some(old), Some(new)] => Ok([old, new]),
        _ => Err("binary"),
    }
}

fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub(super) fn summaries(diff: &Diff) -> Vec<Value> {
    let moves = moves(diff);
    diff.files.iter().map(|file| summary(file, moves.get(file.change.path.as_str()).copied())).collect()
}

/// Pairs each deleted file with a new one that has the same bytes, and gives each of the two the other's path.
fn moves(diff: &Diff) -> HashMap<&str, &str> {
    let (mut deleted, mut moves) = (HashMap::<_, VecDeque<_>>::new(), HashMap::new());
    for file in diff.files.iter().filter(|file| file.after().is_none() && !sides(file)[0].is_empty()) {
        deleted.entry(sides(file)[0]).or_default().push_back(file.change.path.as_str());
    }
    for file in diff.files.iter().filter(|file| file.before().is_none()) {
        if let Some(from) = deleted.get_mut(sides(file)[1]).and_then(VecDeque::pop_front) {
            moves.extend([(from, file.change.path.as_str()), (file.change.path.as_str(), from)]);
        }
    }
    moves
}

fn summary(file: &FileDiff, moved: Option<&str>) -> Value {
    let texts = texts(file).ok().filter(|_| moved.is_none());
    let found = texts.map(|[old, new]| hunks(&split(&old), &split(&new))).unwrap_or_default();
    json!({
        "path": file.change.path,
        "kind": file.change.kind,
        "moved": moved,
        "directory": file.change.directory,
        "private": file.change.private,
        "entangled": file.entangled,
        "modes": modes(file),
        "added": found.iter().map(|hunk| hunk.new.len()).sum::<usize>(),
        "removed": found.iter().map(|hunk| hunk.old.len()).sum::<usize>(),
        "fingerprint": fingerprint(file),
    })
}

/// Either why the file is `folded`, or its `blocks`: lines that are the `same`, a number to `skip`, or a change.
pub(super) fn lines(file: &FileDiff, extent: Extent) -> Value {
    let sizes = sides(file).map(<[u8]>::len);
    let texts = match texts(file) {
        Ok(texts) => texts,
        Err(why) => return json!({"folded": why, "sizes": sizes}),
    };
    let [old, new] = texts.each_ref().map(|text| split(text));
    let found = hunks(&old, &new);
    let changed = || found.iter().flat_map(|hunk| old[hunk.old.clone()].iter().chain(&new[hunk.new.clone()]));
    if extent != Extent::Unfolded
        && (changed().count() > LARGE_LINES || changed().map(|line| line.len()).sum::<usize>() > LARGE_BYTES)
    {
        return json!({"folded": "large", "sizes": sizes});
    }
    let is_whole = extent != Extent::Near && sizes.iter().all(|size| *size <= LARGE_BYTES);
    // Lines are near a change only on the sides where there is one.
    let unchanged = |lines: &[&str], sides: [bool; 2]| {
        let [above, below] = sides.map(|has_change| if has_change { NEAR_LINES } else { 0 });
        match lines.len().checked_sub(above + below) {
            Some(skip @ 1..) if !is_whole => {
                vec![json!({"same": lines[..above]}), json!({"skip": skip}), json!({"same": lines[above + skip..]})]
            }
            _ => vec![json!({"same": lines})],
        }
    };
    let (mut blocks, mut at) = (Vec::new(), 0);
    for Hunk { old: gone, new: come } in found.iter().cloned() {
        blocks.extend(unchanged(&new[at..come.start], [!blocks.is_empty(), true]));
        at = come.end;
        let (removed, added) = (&old[gone], &new[come]);
        blocks.push(json!({"removed": removed, "added": added, "marks": words::marks(removed, added)}));
    }
    blocks.extend(unchanged(&new[at..], [!blocks.is_empty(), false]));
    json!({"blocks": blocks, "fingerprint": fingerprint(file)})
}
