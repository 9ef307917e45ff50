//! Ties a comment to the identity of its line.

use redraft_store::{Node, RepoPath, Step};
use serde::{Deserialize, Serialize};

use crate::{
    base::Result,
    history::trail::{Trail, trails},
    ops::survey::Survey,
};

/// A line of a file as a step left it. Step 0 is the base.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub step: u64,
    pub line: usize,
}

/// `None` if no step has recorded that line under that name.
pub(super) fn set(
    survey: &Survey<'_>,
    steps: &[Step],
    path: &RepoPath,
    shown: &Node,
    line: usize,
) -> Result<Option<Anchor>> {
    let Some(chain) = survey.chain_at(steps, path, shown)? else {
        let base = survey.base_version(path)?;
        return Ok((base.content() == shown.content()).then_some(Anchor { step: 0, line }));
    };
    let recorded =
        chain.versions.iter().enumerate().rev().find_map(|(at, version)| Some((at, version.step?, &*version.path)));
    let Some(((at, step, _), lineage)) = recorded.filter(|it| it.2 == path).zip(chain.lineage()?) else {
        return Ok(None);
    };
    Ok(lineage.line(line).and_then(|line| lineage.number_in(line, at)).map(|line| Anchor { step: step.number, line }))
}

/// Moves each path and line to where its anchor's line is now.
pub(super) fn follow(
    survey: &Survey<'_>,
    steps: &[Step],
    places: &mut [(Anchor, &mut RepoPath, &mut usize)],
) -> Result<()> {
    let is_on = |trail: &Trail<'_>, anchor: Anchor, path: &RepoPath| match anchor.step {
        0 => trail.is_first && trail.first().from == path,
        number => trail.links.iter().any(|link| link.step.number == number && link.path == path),
    };
    let wanted = |trail: &Trail<'_>| places.iter().any(|(anchor, path, _)| is_on(trail, *anchor, path));
    let chains = survey.chains(steps, trails(steps, |_| true), 1, &wanted, &mut |path| survey.read(path))?;
    let mut left: Vec<_> = places.iter_mut().collect();
    for chain in &chains {
        let mut own: Vec<_> =
            left.extract_if(.., |it| is_on(&chain.trail, it.0, it.1)).map(|place| (place, None)).collect();
        let lineage = chain.trace(|at, lineage| {
            let step = if at == 0 { Some(0) } else { chain.versions[at].step.map(|step| step.number) };
            own.iter_mut()
                .filter(|it| Some(it.0.0.step) == step)
                .for_each(|(place, id)| *id = lineage.line(place.0.line));
        })?;
        for ((_, path, line), id) in own.into_iter().filter(|_| chain.last().exists()) {
            **path = chain.path().clone();
            **line = lineage.as_ref().zip(id).map_or(**line, |(lineage, id)| lineage.number_of(id));
        }
    }
    // No step has touched these files, but a person may have.
    for (anchor, path, line) in left.into_iter().filter(|place| place.0.step == 0) {
        let (base, now) = (survey.base_version(path)?, survey.read(path)?);
        let followed = redraft_text::lineage::Lineage::new(base.bytes()).and_then(|mut lineage| {
            let id = lineage.line(anchor.line).filter(|_| now.content().is_some())?;
            lineage.push(now.bytes(), redraft_text::lineage::Author::Other).map(|()| lineage.number_of(id))
        });
        **line = followed.unwrap_or(**line);
    }
    Ok(())
}
