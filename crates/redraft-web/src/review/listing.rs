//! A diff as the page draws it: a summary of each file, and its lines on request.

use std::collections::HashSet;

use base64::{Engine, engine::general_purpose::STANDARD};
use redraft::{
    report::Diff,
    unstable::review::{Hunk, hunks},
};
use serde_json::{Value, json};

use super::{
    file::{File, changed_since, split},
    moves::{self, Blocks},
    noise, words,
};

/// A change past either size is drawn only on request. In a file past the first, context stops at [`NEAR_LINES`].
const LARGE_BYTES: usize = 256 << 10;
const LARGE_LINES: usize = 2000;
const NEAR_LINES: usize = 10;
const IMAGES: [&str; 8] = ["png", "jpeg", "gif", "webp", "avif", "bmp", "x-icon", "svg"];

/// How much of a file to give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The changed lines and those near them, and no image.
    Near,
    /// Every line, unless the file or the change is large.
    Whole,
    /// Likewise, for a large change too.
    Unfolded,
}

pub(super) struct Listing {
    pub diff: Diff,
    /// For each of the page's files, the places in `diff` of its old and its new side.
    places: Vec<[usize; 2]>,
    pub summaries: Vec<Value>,
    blocks: Blocks,
}

impl Listing {
    pub fn new(diff: Diff) -> Self {
        let sources = moves::sources(&diff);
        let left: HashSet<_> = sources.values().collect();
        let places = (0..diff.files.len()).filter(|at| !left.contains(at));
        let places: Vec<_> = places.map(|at| [*sources.get(&at).unwrap_or(&at), at]).collect();
        let mut blocks = Blocks::default();
        let summaries = places.iter().map(|place| summary(at(&diff, *place), &mut blocks)).collect();
        Self { diff, places, summaries, blocks }
    }

    pub fn files(&self) -> impl Iterator<Item = File<'_>> {
        self.places.iter().map(|place| at(&self.diff, *place))
    }

    pub fn find(&self, path: &str) -> redraft::Result<File<'_>> {
        self.files().find(|file| file.path() == path).ok_or_else(|| changed_since(path))
    }

    /// The file, if it is still the one that was `seen`.
    pub fn as_seen(&self, path: &str, seen: &str) -> redraft::Result<File<'_>> {
        Some(self.find(path)?).filter(|file| file.fingerprint() == seen).ok_or_else(|| changed_since(path))
    }

    /// The summaries, and the lines near each change.
    pub fn in_full(&self) -> Value {
        let lines: Vec<_> = self.files().map(|file| self.lines(file, Extent::Near)).collect();
        json!({"files": self.summaries, "lines": lines})
    }

    /// Either why the file is `folded`, or its `blocks`: lines that are the `same`, a number to `skip`, or a change.
    pub fn lines(&self, file: File<'_>, extent: Extent) -> Value {
        let (sizes, texts) = (file.sides().map(<[u8]>::len), file.texts());
        let images = images(file).filter(|_| extent != Extent::Near && !matches!(texts, Err("huge" | "private")));
        let mut answer = json!({"sizes": sizes, "images": images, "fingerprint": file.fingerprint()});
        match texts.and_then(|texts| self.blocks_of(file, &texts, extent)) {
            Ok(blocks) => answer["blocks"] = blocks.into(),
            Err(why) => answer["folded"] = why.into(),
        }
        answer
    }

    fn blocks_of(&self, file: File<'_>, texts: &[String; 2], extent: Extent) -> Result<Vec<Value>, &'static str> {
        let [old, new] = texts.each_ref().map(|text| split(text));
        let found = hunks(&old, &new);
        let changed = || found.iter().flat_map(|hunk| old[hunk.old.clone()].iter().chain(&new[hunk.new.clone()]));
        if extent != Extent::Unfolded
            && (changed().count() > LARGE_LINES || changed().map(|line| line.len()).sum::<usize>() > LARGE_BYTES)
        {
            return Err("large");
        }
        let is_whole = extent != Extent::Near && file.sides().iter().all(|side| side.len() <= LARGE_BYTES);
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
            blocks.push(json!({
                "removed": removed,
                "added": added,
                "marks": words::marks(removed, added),
                "moved": self.blocks.moved([removed, added]),
                "reformatted": noise::is_reformatting(file.path(), removed, added),
            }));
        }
        blocks.extend(unchanged(&new[at..], [!blocks.is_empty(), false]));
        Ok(blocks)
    }
}

fn at(diff: &Diff, [old, new]: [usize; 2]) -> File<'_> {
    File { old: &diff.files[old], new: &diff.files[new] }
}

fn summary(file: File<'_>, blocks: &mut Blocks) -> Value {
    let texts = file.texts().ok();
    let [old, new] = texts.as_ref().map(|texts| texts.each_ref().map(|text| split(text))).unwrap_or_default();
    let found = hunks(&old, &new);
    found.iter().for_each(|hunk| blocks.note([&old[hunk.old.clone()], &new[hunk.new.clone()]]));
    let change = &file.new.change;
    json!({
        "path": change.path,
        "kind": file.moved_from().map_or(json!(change.kind), |_| json!("moved")),
        "from": file.moved_from(),
        "directory": change.directory,
        "private": change.private,
        "entangled": file.new.entangled,
        "generated": noise::is_generated(file),
        "modes": file.modes(),
        "encodings": texts.as_ref().and_then(|_| file.encodings()),
        "added": found.iter().map(|hunk| hunk.new.len()).sum::<usize>(),
        "removed": found.iter().map(|hunk| hunk.old.len()).sum::<usize>(),
        "fingerprint": file.fingerprint(),
    })
}

/// Each side that there is, as a URL that holds it. A browser runs no script in an image.
fn images(file: File<'_>) -> Option<[Option<String>; 2]> {
    let kind = mime_guess::from_path(file.path()).first()?;
    let url = |side: &[u8]| (!side.is_empty()).then(|| format!("data:{kind};base64,{}", STANDARD.encode(side)));
    (kind.type_() == "image" && IMAGES.contains(&kind.subtype().as_str())).then(|| file.sides().map(url))
}
