//! Turns keyword arguments into the engine's options.

use std::{collections::BTreeMap, path::PathBuf};

use pyo3::prelude::*;
use redraft::{Resolution, Restore, Result, Search};

use crate::calls::invalid;

/// The side to take for each conflict, by its id.
pub type Sides = Option<BTreeMap<String, String>>;

pub fn resolved<T>(options: T, sides: Sides, resolve: fn(T, String, Resolution) -> T) -> Result<T> {
    sides.into_iter().flatten().try_fold(options, |options, (id, side)| Ok(resolve(options, id, side.parse()?)))
}

/// A filter that matched nothing must not stand for everything.
pub fn some<T>(name: &str, given: Option<Vec<T>>) -> Result<Vec<T>> {
    match given {
        Some(none) if none.is_empty() => {
            Err(invalid(format!("{name} is empty"), format!("Give at least one, or leave {name} out for all.")))
        }
        given => Ok(given.unwrap_or_default()),
    }
}

/// `redraft.Part`.
#[derive(FromPyObject)]
pub struct Part {
    paths: Option<Vec<PathBuf>>,
    lines: Option<[usize; 2]>,
    steps: Option<[u64; 2]>,
    turn: Option<String>,
}

impl Part {
    pub fn build(self) -> Result<redraft::Part> {
        let part = some("paths", self.paths)?.into_iter().fold(redraft::Part::new(), redraft::Part::path);
        let part = self.lines.into_iter().fold(part, |part, [first, last]| part.lines(first..=last));
        let part = self.steps.into_iter().fold(part, |part, [first, last]| part.steps(first..=last));
        Ok(self.turn.into_iter().fold(part, redraft::Part::turn))
    }
}

pub fn restore(
    paths: Option<Vec<PathBuf>>,
    lines: Option<[usize; 2]>,
    if_version: Option<String>,
    from_session: Option<String>,
    force: bool,
    resolve: Sides,
) -> Result<Restore> {
    let options = some("paths", paths)?.into_iter().fold(Restore::new().force(force), Restore::path);
    let options = lines.into_iter().fold(options, |options, [first, last]| options.lines(first..=last));
    let options = from_session.into_iter().fold(options, Restore::from_session);
    resolved(if_version.into_iter().fold(options, Restore::if_version), resolve, Restore::resolve)
}

pub fn search(path: Option<PathBuf>, glob: Option<String>, limit: Option<usize>) -> Search {
    let options = path.into_iter().fold(Search::new(), Search::path);
    limit.into_iter().fold(glob.into_iter().fold(options, Search::glob), Search::limit)
}
