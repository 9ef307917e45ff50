//! Git's notes, and its own account of where a line came from.

use bstr::ByteSlice;

use super::commits::{new_commit, redraft_signature};
use crate::{Error, FILE_MODE, Git, Node, Oid, RepoPath, Result, error::Context};

/// The commit that `git blame` gives for a line, and the line's place there.
pub struct Blamed {
    /// The commit.
    pub commit: Oid,
    /// The file's name in it.
    pub path: RepoPath,
    /// The line's number in it.
    pub line: usize,
    /// The parent that had the file, and its name there.
    pub previous: Option<(Oid, RepoPath)>,
}

/// Where a tree of notes may have the one for `key`. Git adds a level of folders as their number grows.
fn places(key: &str) -> impl Iterator<Item = RepoPath> {
    [1, 0, 2, 3].into_iter().filter_map(move |levels| {
        let folders: String =
            (0..levels).filter_map(|level| Some(format!("{}/", key.get(2 * level..2 * level + 2)?))).collect();
        RepoPath::from_bytes((folders + key.get(2 * levels..)?).as_bytes())
    })
}

impl Git {
    fn find_note(&self, tree: Oid, key: &str) -> Result<Option<(RepoPath, Oid)>> {
        for path in places(key) {
            if let Node::File(_, blob) = self.entry(tree, &path)? {
                return Ok(Some((path, blob)));
            }
        }
        Ok(None)
    }

    /// The note that the commit of notes `notes` has for the object whose id in hex is `key`.
    pub fn note(&self, notes: Option<Oid>, key: &str) -> Result<Option<Vec<u8>>> {
        self.find_note(self.tree_of(notes)?, key)?.map(|(_, blob)| self.read_blob(blob)).transpose()
    }

    /// The notes of `new` that `old` lacks or has otherwise, by their keys.
    pub fn notes_since(&self, old: Option<Oid>, new: Oid) -> Result<Vec<(String, Vec<u8>)>> {
        let changes = self.compare(self.tree_of(old)?, self.tree_of(Some(new))?)?.into_iter();
        let notes = changes.filter_map(|(path, _, entry)| Some((path.bytes().replace("/", ""), *entry.content()?)));
        let notes = notes.filter(|(key, _)| key.len() >= 40 && key.iter().all(u8::is_ascii_hexdigit));
        notes.map(|(key, blob)| Ok((key.to_str_lossy().into(), self.read_blob(blob)?))).collect()
    }

    /// Adds to the next update a commit of notes: those of `parent`, with these set. It also has the history of `merged`.
    pub fn write_notes(&self, parent: Option<Oid>, merged: Option<Oid>, notes: &[(String, Vec<u8>)]) -> Result<Oid> {
        let (tree, mut entries) = (self.tree_of(parent)?, Vec::new());
        for (key, text) in notes {
            let place = self.find_note(tree, key)?.map(|found| found.0).or_else(|| places(key).next());
            entries.extend(place.zip(Some(Node::File(FILE_MODE, self.write_blob(text)?))));
        }
        let tree = self.edit_tree(tree, entries.iter().map(|(path, entry)| (path, entry.clone())))?;
        let mut commit =
            new_commit(tree, parent, (redraft_signature(), redraft_signature()), "Note who wrote the lines\n");
        commit.parents.extend(merged.map(|id| id.0));
        self.write_commit(&commit)
    }

    /// Whether `commit` is `tip` or leads to it. One that is not here does not.
    pub fn is_ancestor(&self, commit: Oid, tip: Oid) -> Result<bool> {
        let asked = self.program("compare two commits").args([
            "merge-base",
            "--is-ancestor",
            &commit.to_string(),
            &tip.to_string(),
        ]);
        Ok(commit == tip || self.has(commit) && asked.output(b"")?.status.success())
    }

    /// Where a line of the file at `path` in `commit` came from.
    pub fn blame(&self, commit: Oid, path: &RepoPath, line: usize) -> Result<Blamed> {
        const PURPOSE: &str = "find the commit that a line came from";
        let args = [
            "--literal-pathspecs",
            "blame",
            "--porcelain",
            "--no-textconv",
            "--no-ignore-revs-file",
            &format!("-L{line},{line}"),
            &commit.to_string(),
            "--",
        ];
        let output = self.program(PURPOSE).args(args).args([path.to_path()]).output(b"")?;
        if !output.status.success() {
            return Err(std::io::Error::other(output.stderr.trim().to_str_lossy())).doing(PURPOSE);
        }
        let field = |name: &str| output.stdout.lines().find_map(|line| line.strip_prefix(name.as_bytes()));
        let name = |quoted: &[u8]| RepoPath::from_bytes(&gix::quote::ansi_c::undo(quoted.as_bstr()).ok()?.0);
        let id = |hex: &[u8]| hex.to_str().ok()?.parse::<Oid>().ok();
        let parse = || {
            let mut words = output.stdout.fields();
            let (commit, line) = (id(words.next()?)?, words.next()?.to_str().ok()?.parse().ok()?);
            let previous = field("previous ")
                .and_then(|rest| rest.split_once_str(" "))
                .and_then(|(hex, path)| id(hex).zip(name(path)));
            Some(Blamed { commit, line, path: name(field("filename ")?)?, previous })
        };
        parse().ok_or_else(|| Error::corrupt("git blame gave an answer that cannot be read"))
    }
}
