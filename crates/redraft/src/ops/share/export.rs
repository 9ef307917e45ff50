//! A session's diffs for a file that leaves the clone. They hold what is committed and what a publish would send. In
//! place of any other line, they only say that there is one.

use std::collections::{BTreeMap, HashMap, HashSet};

use bstr::ByteSlice;
use redraft_policy::credentials;
use redraft_store::{Node, Privacy, RepoPath};
use redraft_text::{Document, diff, lineage::Lineage};

use crate::{
    base::{
        Call, Result,
        report::{Diff, Step},
    },
    history::{Chain, require, turns::prompt_of},
    ops::{net::Scope, part::Part, survey::Survey, work::Work},
    plan::{PolicyGate, PrivacyJudge, text_of},
};

const LEFT_OUT: &str = "[a line that is undone, or not the session's]\n";
const CREDENTIAL: &str = "[credential]";

/// What an export is made from.
pub struct Exported {
    /// The net change.
    pub net: Diff,
    /// The prompts, by their turns.
    pub prompts: HashMap<String, String>,
    /// By path, and then by the number of a line on the net change's new side: the own step that wrote it.
    pub writers: BTreeMap<String, BTreeMap<usize, u64>>,
}

/// The lines that may be shown under each name.
#[derive(Default)]
struct Shown {
    lines: HashMap<RepoPath, HashSet<Vec<u8>>>,
    private: HashSet<RepoPath>,
}

/// The lines of a file that are committed, or are the session's and were never undone.
fn lines_of(survey: &Survey<'_>, chain: &Chain<'_>, names: &HashSet<&RepoPath>) -> Result<HashSet<Vec<u8>>> {
    let mut lines = HashSet::new();
    let staged = chain.stages(|(.., node)| {
        lines.extend(text_of(node.bytes()).lines().map(|line| line.trim_ascii().to_vec()));
        Ok(())
    });
    if staged?.is_err() {
        lines.clear();
    }
    let mut add = |node: &Node| lines.extend(text_of(node.bytes()).lines().map(|line| line.trim_ascii().to_vec()));
    for (tree, name) in
        [survey.base()?, survey.head()?].into_iter().flat_map(|tree| names.iter().map(move |it| (tree, it)))
    {
        add(&survey.loader.load(name, &survey.entry(tree, name)?.into())?);
    }
    add(&survey.own_version(chain.path(), Some(chain))?);
    let (end, writers) = (chain.end()?, chain.lineage()?.map(Lineage::writers).unwrap_or_default());
    let text = text_of(end.bytes());
    let own = diff::lines(&text).into_iter().zip(writers).filter(|(_, (version, is_own))| *is_own || *version == 0);
    lines.extend(own.map(|(line, _)| line.trim_ascii().to_vec()));
    Ok(lines)
}

impl Shown {
    fn cut(&self, path: &RepoPath, node: &Node) -> Node {
        let Ok(document) = Document::decode(node.bytes()) else { return node.clone() };
        let is_shown = |line: &[u8]| line.is_empty() || self.lines.get(path).is_some_and(|lines| lines.contains(line));
        // Credentials are sought first, since a key is known by lines that may be left out.
        let covered = credentials::covered(document.body(), &credentials::find(document.body()), |_| CREDENTIAL.into());
        let lines = diff::lines(document.body()).into_iter().zip(diff::lines(&covered));
        let lines =
            lines.map(|(line, covered)| if is_shown(line.trim_ascii()) { covered } else { LEFT_OUT.as_bytes() });
        node.map(|_| lines.collect::<Vec<_>>().concat().into())
    }

    fn of(&self, mut diff: Diff) -> Diff {
        for file in &mut diff.files {
            file.sides = file.sides.each_ref().map(|side| self.cut(&file.key, side));
            if file.change.private.is_some() || self.private.contains(&file.key) {
                *file = file.clone().withhold();
            }
        }
        diff
    }
}

/// Gives `visit` each step, newest first, with its diff unless it is someone else's or has been undone.
pub(crate) fn export(call: &Call, mut visit: impl FnMut(Step, Option<Diff>)) -> Result<Exported> {
    let ((reader, stored), gate) = (require(call)?, PolicyGate::load(call)?);
    let (work, survey) = (Work::of(&reader, &gate, &stored)?, Survey::new(&reader, &gate, &stored)?);
    let mut judge = PrivacyJudge::for_leaving(&gate, reader.git(), &stored)?;
    let (mut shown, mut standing) = (Shown::default(), HashSet::new());
    let (net, mut writers) = (work.diff_of(&reader, &gate, (&[], &Part::new()), Scope::All)?, BTreeMap::new());
    let files: HashMap<_, _> =
        net.files.iter().filter(|it| it.change.private.is_none()).map(|it| (&it.key, it)).collect();
    for chain in survey.all(&work.steps)? {
        let (names, cancelled): (HashSet<_>, _) =
            (chain.versions.iter().map(|it| &*it.path).collect(), chain.trail.cancelled(1));
        standing.extend(chain.trail.own().map(|link| link.step.number).filter(|number| !cancelled.contains(number)));
        if judge.by_history(&chain.trail, chain.path(), &chain.end()?)?.is_some() {
            shown.private.insert(chain.path().clone());
            continue;
        }
        if let Some((file, lineage)) = files.get(chain.path()).filter(|_| chain.last().exists()).zip(chain.lineage()?) {
            let versions = (1..).zip(lineage.writers_in(file.sides[1].bytes()).into_iter().flatten());
            let steps = versions.filter_map(|(line, at)| Some((line, chain.versions[at?].step?.number)));
            writers.insert(file.change.path.clone(), steps.collect());
        }
        let lines = lines_of(&survey, &chain, &names)?;
        names.into_iter().for_each(|name| shown.lines.entry(name.clone()).or_default().extend(lines.iter().cloned()));
    }
    let net = shown.of(net);
    let (mut prompts, mut secret_turns) = (HashMap::new(), HashSet::new());
    for step in work.steps.iter().rev() {
        let has_files = step.changes.iter().any(|it| it.before.content().or(it.after.content()).is_some());
        let is_shown = step.is_own() && (standing.contains(&step.number) || !has_files);
        let diff = is_shown.then(|| gate.diff_of_step(&reader, step)).transpose()?;
        if let Some(turn) = &step.turn {
            let is_secret =
                |it: &redraft_store::Change| gate.as_stored(step, &it.path, &it.after) == Some(Privacy::Secret);
            secret_turns.extend(step.changes.iter().any(is_secret).then_some(turn));
            prompts.entry(turn.clone()).or_insert_with(|| prompt_of(call.store(), turn));
        }
        visit(call.repo.step(step.clone()), diff.map(|diff| shown.of(diff)));
    }
    let prompts = prompts.into_iter().filter_map(|(turn, prompt)| {
        let prompt =
            prompt.map(|text| if secret_turns.contains(&turn) { crate::history::turns::WITHHELD.into() } else { text });
        Some((turn, prompt?))
    });
    Ok(Exported { net, writers, prompts: prompts.collect() })
}
