//! The model's files: a few cells each, holding numbers that are never used twice.

use std::collections::BTreeMap;

pub const CELLS: usize = 4;
/// Everyone edits the first two. Each session has two more to itself, to make, move and delete.
pub const PATHS: [&str; 6] = ["a", "dir/c", "b", "dir/deep/d", "e", "dir/deep/f"];

pub type File = [u32; CELLS];
pub type Tree = BTreeMap<&'static str, File>;

/// Each cell is a line, with a fixed one after it, so that a merge of lines is a merge of cells.
pub fn text(file: &File) -> String {
    file.iter().enumerate().map(|(cell, value)| format!("<{value}>\nafter cell {cell}\n")).collect()
}

pub fn read_tree(read: impl Fn(&str) -> Option<String>) -> Tree {
    let parse = |content: String| {
        let values: Vec<u32> =
            content.lines().step_by(2).map(|line| line.trim_matches(['<', '>']).parse().expect(&content)).collect();
        let file = values.try_into().unwrap();
        assert_eq!(content, text(&file));
        file
    };
    PATHS.into_iter().filter_map(|path| Some((path, parse(read(path)?)))).collect()
}

/// The difference between two trees.
#[derive(Clone, Debug)]
pub struct Delta {
    pub from: Tree,
    pub to: Tree,
}

fn pick<T: PartialEq>(from: T, to: T, now: T) -> Option<T> {
    if now == from || now == to { Some(to) } else { (from == to).then_some(now) }
}

impl Delta {
    pub fn inverse(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone() }
    }

    /// `tree` with this difference, unless both have changed the same cell.
    pub fn apply(&self, tree: &Tree) -> Option<Tree> {
        let mut merged = Tree::new();
        for path in PATHS {
            let file = match [&self.from, &self.to, tree].map(|tree| tree.get(path).copied()) {
                [Some(from), Some(to), Some(now)] => {
                    let cells: Option<Vec<_>> = (0..CELLS).map(|cell| pick(from[cell], to[cell], now[cell])).collect();
                    cells?.try_into().ok()
                }
                [from, to, now] => pick(from, to, now)?,
            };
            merged.extend(file.map(|file| (path, file)));
        }
        Some(merged)
    }
}

/// `tree` without these changes, the last taken back first.
pub fn without(changes: &[Delta], tree: &Tree) -> Option<Tree> {
    changes.iter().rev().try_fold(tree.clone(), |tree, change| change.inverse().apply(&tree))
}
