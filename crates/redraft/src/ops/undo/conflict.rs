//! Says what stands in the way of taking work back.

use redraft_store::Step;

use crate::{
    base::{Code, Error, Remedy, conflict::Conflict, some_of},
    history::{Chain, Selection},
    plan::Draft,
};

/// The steps that have changed the file since the first of those that are to go, and still stand; and whether someone
/// has changed it since the last.
fn others<'a>(chain: &Chain<'a>, selection: Selection<'_>) -> (Vec<&'a Step>, bool) {
    let is_taken = |step: &&Step| step.is_own() && (selection.steps)(step.number);
    let mut steps = chain.trail.links.iter().map(|link| link.step).skip_while(|step| !is_taken(step)).peekable();
    let cancelled = chain.trail.cancelled(steps.peek().map_or(0, |first| first.number + 1));
    let others = steps.filter(|step| !is_taken(step) && !cancelled.contains(&step.number) && step.claim.is_none());
    (others.collect(), chain.last().step.is_none())
}

pub(super) fn conflict(
    draft: &Draft,
    chains: &[&Chain<'_>],
    conflicts: Vec<Conflict>,
    selection: Selection<'_>,
    force: bool,
) -> Error {
    let describe = |chain: &&Chain<'_>| {
        let name = |step: &&Step| format!("step {}{}", step.number, if step.is_own() { "" } else { " (outside)" });
        let by = match others(chain, selection) {
            (others, _) if others.is_empty() => "outside the session".into(),
            (others, true) => format!("by {}, and outside the session", some_of(others.iter().map(name), 5)),
            (others, false) => format!("by {}", some_of(others.iter().map(name), 5)),
        };
        format!("{} (since changed {by})", draft.show(chain.path()))
    };
    let is_own =
        |chain: &&Chain<'_>| matches!(others(chain, selection), (others, false) if others.iter().any(|it| it.is_own()));
    let hint = match () {
        () if force => "A directory with other files in it stands where the file was. Move it away, then try again.",
        () if chains.iter().any(is_own) => "You can take back the later steps first.",
        () if conflicts.is_empty() => "Move what is in the way, then try again.",
        () => "",
    };
    let message = format!(
        "other work is in the way in {}{}",
        some_of(chains.iter().map(describe), 10),
        crate::ops::decisions::why_whole(&conflicts)
    );
    let error = chains
        .iter()
        .fold(Error::new(Code::Conflict, message, hint), |error, chain| error.at(&draft.show(chain.path())));
    if force { error } else { error.over(conflicts).or(Remedy::Force) }
}
