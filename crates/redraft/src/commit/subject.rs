//! The first line of a step's commit.

use std::collections::HashSet;

use redraft_store::{Change, Step, StepKind};

use crate::{base::some_of, history::moves::Moves};

const PATHS_NAMED: usize = 2;

pub(crate) fn describe(step: &Step) -> String {
    let is_file = |change: &Change| change.before.content().or(change.after.content()).is_some();
    let has_files = step.changes.iter().any(is_file);
    let changes = step.changes.iter().filter(|change| !has_files || is_file(change));
    if step.kind == StepKind::Outside {
        return format!(
            "Record {} changes to {}",
            if step.unsure { "unsure" } else { "outside" },
            some_of(changes.map(|change| change.path.in_commit()), PATHS_NAMED)
        );
    }
    let moves = Moves::of([step]);
    let sources: HashSet<_> = changes.clone().filter_map(|change| Some(&moves.source_of(step, change)?.path)).collect();
    let [mut edited, mut created, mut moved, mut deleted] = [const { Vec::new() }; 4];
    for change in changes.filter(|change| !sources.contains(&change.path)) {
        let path = change.path.in_commit();
        match moves.source_of(step, change) {
            Some(source) => moved.push(format!("{} to {path}", source.path.in_commit())),
            None if change.before.is_absent() => created.push(path),
            None if change.after.is_absent() => deleted.push(path),
            None => edited.push(path),
        }
    }
    let groups = [("Edit", edited), ("Create", created), ("Move", moved), ("Delete", deleted)];
    let clauses =
        groups.into_iter().filter(|(_, paths)| !paths.is_empty()).enumerate().map(|(place, (verb, paths))| {
            format!("{} {}", if place == 0 { verb.into() } else { verb.to_lowercase() }, some_of(paths, PATHS_NAMED))
        });
    clauses.collect::<Vec<_>>().join("; ")
}
