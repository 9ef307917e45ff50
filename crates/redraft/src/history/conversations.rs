//! Which session each conversation of a harness works in. One that follows another takes over its open session.

use redraft_store::{RepoPath, SessionState, Store, Update, now};
use serde::{Deserialize, Serialize};

use crate::base::Result;

/// A turn that began so many seconds ago, and has not been seen to end, was probably killed.
const LONGEST_TURN: i64 = 2 * 60 * 60;

/// A session, and the conversation that has it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Seat {
    pub session: String,
    pub harness: String,
    pub conversation: String,
    /// When its last turn began, in seconds since 1970.
    pub seen: i64,
    /// Whether that turn is still running.
    pub is_busy: bool,
}

impl Seat {
    /// What begins the ids of its turns, and so tells its steps from those of the session's other conversations.
    pub fn mark(&self) -> String {
        format!("{:.4}", self.conversation)
    }

    pub fn is_at_work(&self) -> bool {
        self.is_busy && now() - self.seen < LONGEST_TURN
    }
}

/// A work tree's seats, the last to be used last.
pub(crate) struct Seats<'a> {
    store: &'a Store,
    pub all: Vec<Seat>,
}

fn file(store: &Store) -> String {
    format!("conversations/{}", store.layout().name_for(&RepoPath::default()))
}

impl<'a> Seats<'a> {
    pub fn load(store: &'a Store) -> Result<Self> {
        Ok(Self { store, all: store.read_json(&file(store))?.unwrap_or_default() })
    }

    /// Whether the session is open in this work tree, and whether its name can be used here at all.
    fn standing(&self, name: &str) -> (bool, bool) {
        let Ok(Some(record)) = self.store.session(name) else { return (false, true) };
        let (is_open, is_here) = (record.state == SessionState::Open, record.tree == self.store.layout().tree_id());
        (is_open && is_here, record.state != SessionState::Fetched && is_here)
    }

    /// The conversation's seat, or the one that it would take. A new session's name begins with `stem`.
    pub fn seat_for(&self, harness: &str, conversation: &str, stem: &str) -> Seat {
        let of_harness = || self.all.iter().rev().filter(|seat| seat.harness == harness);
        if let Some(own) = of_harness().find(|seat| seat.conversation == conversation && self.standing(&seat.session).1)
        {
            return own.clone();
        }
        let is_free = |name: &String| self.all.iter().all(|seat| seat.session != *name) && self.standing(name).1;
        let mut names = (1..).map(|count| if count == 1 { stem.into() } else { format!("{stem}-{count}") });
        let fresh = names.find(is_free).unwrap_or_default();
        let left = of_harness()
            .find(|seat| !seat.is_at_work() && self.standing(&seat.session).0)
            .filter(|_| !self.standing(&fresh).0);
        let session = left.map_or(fresh, |seat| seat.session.clone());
        Seat { session, harness: harness.into(), conversation: conversation.into(), seen: now(), is_busy: false }
    }

    /// Stores `seat` as the last to be used, and forgets those that have nothing left to hand on.
    pub fn put(&self, update: &mut Update, seat: Seat) -> Result<()> {
        let is_replaced = |it: &Seat| {
            it.session == seat.session || (&it.harness, &it.conversation) == (&seat.harness, &seat.conversation)
        };
        let is_due = |it: &&Seat| {
            !is_replaced(it) && (it.harness != seat.harness || it.is_at_work() || self.standing(&it.session).0)
        };
        let all: Vec<_> = self.all.iter().filter(is_due).chain([&seat]).collect();
        Ok(update.put_json(file(self.store), &all)?)
    }
}
