//! The few facts that nearly every update changes. They travel in the journal, which is synced anyway.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Oid, Result, Step, Store, TreeId, gc::Space, now};

/// What the updates so far have come to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The last update's number. Numbers only grow.
    pub sequence: u64,
    /// The number of the last update that started, closed, renamed or switched a session.
    pub(crate) reshaped: u64,
    /// The lowest number that a generated name may have.
    next_session: u64,
    /// By the name of a linked work tree; the main one's is empty.
    trees: BTreeMap<String, TreeLedger>,
    /// Each open session's work tree, once an update has listed them.
    pub(crate) open: Option<BTreeMap<String, TreeId>>,
    /// What Redraft takes on the disk, once an update has measured it.
    pub(crate) space: Option<Space>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct TreeLedger {
    writer: Option<LastWriter>,
    newest: Option<StepLink>,
}

/// The session that wrote last in a work tree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastWriter {
    /// Its name.
    pub name: String,
    /// Whether a harness's hook named it.
    pub by_hook: bool,
}

/// Where to find a step of any session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepLink {
    pub(crate) session: String,
    pub(crate) commit: Oid,
}

/// What one update changes in the ledger.
#[derive(Default)]
pub(crate) struct Entries {
    pub writer: Option<(String, Option<bool>)>,
    pub next_session: u64,
    /// A session's id, and its new steps.
    pub steps: Option<(String, Vec<Step>)>,
    pub reshapes: bool,
    /// The sessions whose records change, each with its work tree if it is to be open.
    pub sessions: Vec<(String, Option<TreeId>)>,
    /// If set, the work trees that still exist. The others are forgotten.
    pub trees: Option<Vec<TreeId>>,
    /// If set, the space as it has just been measured.
    pub space: Option<Space>,
}

fn key(tree: &TreeId) -> &str {
    tree.as_deref().unwrap_or_default()
}

impl Ledger {
    /// The session that wrote last in a work tree.
    pub fn last_writer(&self, tree: &TreeId) -> Option<&LastWriter> {
        self.trees.get(key(tree))?.writer.as_ref()
    }

    /// Where the search for a [generated name](crate::generated_name) begins. It never goes back.
    pub fn next_session(&self) -> u64 {
        self.next_session.clamp(1, 1 << 32)
    }

    pub(crate) fn newest_step(&self, tree: &TreeId) -> Option<&StepLink> {
        self.trees.get(key(tree))?.newest.as_ref()
    }

    /// The ledger after an update in `tree`, whose steps are given their place in it.
    pub(crate) fn after(mut self, newest: u64, tree: &TreeId, entries: &mut Entries) -> Self {
        // Starting from the time keeps the numbers growing even if the journal is lost.
        self.sequence = if newest == 0 { now().unsigned_abs() * 1_000_000 } else { newest.saturating_add(1) };
        self.next_session = self.next_session.max(entries.next_session);
        if entries.reshapes {
            self.reshaped = self.sequence;
        }
        for (name, tree) in entries.sessions.drain(..) {
            let open = self.open.get_or_insert_default();
            _ = if let Some(tree) = tree { open.insert(name, tree) } else { open.remove(&name) };
        }
        if let Some(trees) = &entries.trees {
            self.trees.retain(|name, _| trees.iter().any(|tree| key(tree) == name));
        }
        let here = self.trees.entry(key(tree).into()).or_default();
        if let Some((name, by_hook)) = entries.writer.take() {
            let was_by_hook = here.writer.as_ref().is_some_and(|old| old.name == name && old.by_hook);
            here.writer = Some(LastWriter { name, by_hook: by_hook.unwrap_or(was_by_hook) });
        }
        if let Some((session, steps)) = &mut entries.steps {
            for step in steps {
                let link = |commit| StepLink { session: session.clone(), commit };
                let previous = std::mem::replace(&mut here.newest, step.commit.map(link));
                step.follows = previous.filter(|previous| Some(previous) != step.parent.map(link).as_ref());
                step.sequence = self.sequence;
            }
        }
        self
    }
}

impl Store {
    /// The ledger as the last update left it.
    pub fn ledger(&self) -> Result<Arc<Ledger>> {
        Ok(self.journal()?.ledger)
    }

    /// The names of this work tree's open sessions.
    pub fn open_sessions(&self) -> Result<Vec<String>> {
        let open = self.ledger()?.open.clone().map_or_else(|| self.find_open_sessions(), Ok)?;
        Ok(open.into_iter().filter(|(_, tree)| *tree == self.layout().tree_id()).map(|(name, _)| name).collect())
    }

    /// Reads every record. One that is damaged counts as closed.
    pub(crate) fn find_open_sessions(&self) -> Result<BTreeMap<String, TreeId>> {
        let open = |file: String| {
            let name = file.strip_suffix(".json")?;
            let record =
                self.session(name).ok().flatten().filter(|record| record.state == crate::SessionState::Open)?;
            Some((name.into(), record.tree))
        };
        Ok(self.list_state("sessions")?.into_iter().filter_map(open).collect())
    }

    /// Format 1 kept these facts in files of their own.
    pub(crate) fn ledger_of_format_1(&self) -> Result<Ledger> {
        let mut ledger = Ledger { next_session: self.recall("session-counter").unwrap_or(1), ..Ledger::default() };
        for file in self.list_state("trees")? {
            let Some(tree) = file.strip_prefix("last") else { continue };
            let writer = self.recall(&format!("trees/{file}")).map(|(name, by_hook)| LastWriter { name, by_hook });
            ledger.trees.insert(tree.strip_prefix('-').unwrap_or(tree).into(), TreeLedger { writer, newest: None });
        }
        Ok(ledger)
    }
}
