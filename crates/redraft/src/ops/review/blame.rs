use std::path::Path;

use redraft_store::Step;
use redraft_text::lineage::{self, Author, Lineage};
use serde::Serialize;

use super::Reviewed;
use crate::{
    base::{Call, Result},
    ops::survey::Survey,
    plan::PolicyGate,
};

/// Whose a line is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// It was in the commit that the session started on.
    Base,
    /// The session wrote it.
    Own,
    /// A person or another session did.
    Outside,
}

/// One line of a file, and who wrote it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BlameLine {
    /// Its number, from 1.
    pub line: usize,
    /// Its text, without the ending.
    pub text: String,
    /// Whose it is.
    pub origin: Origin,
    /// The step that wrote it or, for an outside line, the one that found it, if any has.
    pub step: Option<u64>,
    /// That step's tool.
    pub tool: Option<String>,
    /// That step's turn.
    pub turn: Option<String>,
}

pub(crate) fn blame(call: &Call, path: &Path) -> Result<Vec<BlameLine>> {
    let Reviewed { reader, stored, steps, path, node, .. } = Reviewed::open(call, path)?;
    let (gate, lines) = (PolicyGate::load(call)?, lineage::lines(node.bytes()));
    let survey = Survey::new(&reader, &gate, &stored)?;
    let origin = |version: usize, is_own: bool| match (version, is_own) {
        (_, true) => Origin::Own,
        (0, _) => Origin::Base,
        _ => Origin::Outside,
    };
    let authors: Vec<(Origin, Option<&Step>)> = match survey.chain_at(&steps, &path, &node)? {
        Some(chain) => {
            // A file that is too long to follow is one hunk.
            let whole = || vec![(chain.versions.len() - 1, chain.last().is_own()); lines.len()];
            let writers = chain.lineage()?.map_or_else(whole, Lineage::writers);
            writers
                .into_iter()
                .map(|(version, is_own)| (origin(version, is_own), chain.versions[version].step))
                .collect()
        }
        None => {
            let base = survey.base_version(&path)?;
            let traced = Lineage::new(base.bytes())
                .and_then(|mut it| it.push(node.bytes(), Author::Other).map(|()| it.writers()));
            let writers =
                traced.unwrap_or_else(|| vec![(usize::from(base.content() != node.content()), false); lines.len()]);
            writers.into_iter().map(|(version, is_own)| (origin(version, is_own), None)).collect()
        }
    };
    let describe = |(line, (text, (origin, step))): (usize, (String, (Origin, Option<&Step>)))| {
        let [tool, turn] = [step.and_then(|step| step.tool.clone()), step.and_then(|step| step.turn.clone())];
        BlameLine { line, text, origin, step: step.map(|step| step.number), tool, turn }
    };
    Ok((1..).zip(lines.into_iter().zip(authors)).map(describe).collect())
}
