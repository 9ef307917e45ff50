//! Remembers who wrote the lines that have landed, in Git notes.

mod authorship;
mod rewrites;
mod share;
mod why;

use redraft_store::{Git, Node, Oid, RefMove, RepoPath, Store, Update};
use redraft_text::{
    diff,
    lineage::{self, Lineage},
};

use super::work::Work;
use crate::{
    base::Result,
    history::{Chain, turns::prompt_of},
    plan::text_of,
};
use authorship::Note;
pub(crate) use share::{REFS, merge_fetched, publish};
pub use why::Why;
pub(crate) use why::why;

/// Where git-ai's format has the notes.
const AUTHORSHIP: &str = "refs/notes/ai";
/// What leads from a rewritten commit to the note of the one that it was.
const REWRITES: &str = "refs/notes/redraft";

/// The step that wrote a line.
#[derive(Clone, Default)]
struct Writer {
    session: String,
    /// The session's id, which outlasts its name.
    id: String,
    step: u64,
    actor: Option<String>,
    turn: Option<String>,
    prompt: Option<String>,
    time: i64,
}

/// Who wrote which of a file's lines, in whichever version they are met.
pub(crate) struct Authors {
    lineage: Lineage,
    /// By version.
    writers: Vec<Option<Writer>>,
    /// What a squash has planned for it, which its hooks may go on to format.
    pub planned: Option<Node>,
}

impl Authors {
    pub fn of(chain: &Chain<'_>, work: &Work) -> Result<Option<Self>> {
        let writers = chain.versions.iter().map(|version| {
            // An adopted version has no step of its own.
            let step = version
                .step
                .filter(|step| step.is_own())
                .or_else(|| chain.trail.own().map(|it| it.step).find(|it| it.claim.is_some()))?;
            let ((stored, number), [actor, turn]) =
                (work.origin(step.number), [&step.actor, &step.turn].map(Clone::clone));
            Some(Writer {
                session: stored.name.clone(),
                id: stored.record.id.clone(),
                step: number,
                actor,
                turn,
                prompt: None,
                time: step.time,
            })
        });
        Ok(chain.lineage()?.map(|lineage| Self { lineage: lineage.clone(), writers: writers.collect(), planned: None }))
    }

    fn of_lines(&self, bytes: &[u8]) -> Vec<Option<&Writer>> {
        let mut versions = self.lineage.writers_in(bytes).unwrap_or_default();
        if let Some(planned) = self.planned.as_ref().map(Node::bytes).filter(|planned| *planned != bytes) {
            let as_planned = self.lineage.writers_in(planned).unwrap_or_default();
            for (version, line) in versions.iter_mut().zip(lineage::lines_before(planned, bytes)) {
                *version = version.or_else(|| *as_planned.get(line? - 1)?);
            }
        }
        versions.into_iter().map(|version| self.writers.get(version?)?.as_ref()).collect()
    }
}

/// The lines that `new` adds to `old`, with their numbers.
fn added_lines(old: &[u8], new: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let (old, new) = (text_of(old), text_of(new));
    let (old, new) = (diff::lines(&old), diff::lines(&new));
    diff::hunks(&old, &new).into_iter().flat_map(|hunk| hunk.new).map(|at| (at + 1, new[at].into())).collect()
}

/// Adds to `update` a note for each of these commits that has lines of a session's. With a store, prompts go in too.
pub(crate) fn put<'a>(
    git: &Git,
    update: &mut Update,
    commits: &[Oid],
    authors: &dyn Fn(&RepoPath) -> Option<&'a Authors>,
    prompts: Option<&Store>,
) -> Result<()> {
    let [authorship, index] = [git.read_ref(AUTHORSHIP)?, git.read_ref(REWRITES)?];
    let (mut notes, mut entries) = (Vec::new(), std::collections::BTreeMap::<String, Vec<u8>>::new());
    for &commit in commits {
        let (parent, key) = (git.time_and_parent(commit)?.1, commit.to_string());
        let (mut note, mut listed) = (Note::new(&key), Vec::new());
        for (path, before, after) in git.compare(git.tree_of(parent)?, git.tree_of(Some(commit))?)? {
            let Some(authors) =
                authors(&path).filter(|_| !after.is_absent() && !after.is_submodule() && !before.is_submodule())
            else {
                continue;
            };
            let after = git.read_entry(&after)?;
            let (writers, added) =
                (authors.of_lines(after.bytes()), added_lines(git.read_entry(&before)?.bytes(), after.bytes()));
            let own: Vec<_> =
                added.iter().filter_map(|it| Some((it.0, writers.get(it.0 - 1).copied().flatten()?))).collect();
            if !own.is_empty() {
                note.add(&path, &own, &|turn| prompt_of(prompts?, turn));
                listed.extend(rewrites::entry(commit, &path, &added));
            }
        }
        let there = git.note(authorship, &key)?;
        if let Some(text) = Some(note).filter(|_| !listed.is_empty()).and_then(|note| note.added_to(there.as_deref())) {
            notes.push((key, text));
            let key = rewrites::key(git, commit)?;
            let known =
                entries.remove(&key).map_or_else(|| git.note(index, &key).map(Option::unwrap_or_default), Ok)?;
            entries.insert(key, rewrites::merged(&known, &listed));
        }
    }
    for (name, old, notes) in [(AUTHORSHIP, authorship, notes), (REWRITES, index, entries.into_iter().collect())] {
        if !notes.is_empty() {
            update.move_ref(RefMove {
                name: name.into(),
                old,
                new: Some(git.write_notes(old, None, &notes)?),
                reason: None,
            });
        }
    }
    Ok(())
}
