//! The sessions of a harness's conversations.

use redraft_store::{Update, now};

use super::observe::in_current_turn;
use crate::{
    Result, Session, Workspace,
    history::conversations::{Seat, Seats},
};

/// One conversation of a harness, in one workspace.
pub struct Conversation {
    /// The workspace.
    pub workspace: Workspace,
    /// The harness's name, which is the actor of its steps.
    pub harness: &'static str,
    /// A digest of the harness's id for it.
    pub id: String,
    /// How the name of a session that it starts begins.
    pub stem: String,
}

/// What a conversation is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    /// A turn begins.
    Starts,
    /// It calls a tool.
    GoesOn,
    /// The turn is over.
    Stops,
}

fn handle(workspace: &Workspace, seat: &Seat) -> Result<Session> {
    Ok(workspace.session(&seat.session)?.with_actor(&seat.harness).with(|caller| caller.conversation = seat.mark()))
}

impl Conversation {
    fn seat(&self, seats: &Seats<'_>) -> Seat {
        seats.seat_for(self.harness, &self.id, &self.stem)
    }

    /// The session that it works in, or would. Nothing is written.
    pub fn session(&self) -> Result<Session> {
        handle(&self.workspace, &self.seat(&Seats::load(self.workspace.0.store())?))
    }

    /// Like [`Self::session`], and keeps that session for it.
    pub fn enter(&self, activity: Activity) -> Result<Session> {
        let due = |seats: &Seats<'_>| {
            let seat = self.seat(seats);
            match activity {
                Activity::Starts => Some(Seat { is_busy: true, seen: now(), ..seat }),
                Activity::GoesOn => {
                    Some(seat).filter(|seat| seats.all.iter().rfind(|it| it.harness == self.harness) != Some(seat))
                }
                Activity::Stops => seat.is_busy.then_some(Seat { is_busy: false, ..seat }),
            }
        };
        if due(&Seats::load(self.workspace.0.store())?).is_some() {
            self.workspace.current_session().run("enter", |call| {
                let (locked, mut update) = (call.lock()?, Update::default());
                let seats = Seats::load(call.store())?;
                due(&seats).into_iter().try_for_each(|seat| seats.put(&mut update, seat))?;
                Ok::<_, crate::Error>(locked.commit(update)?)
            })?;
        }
        self.session()
    }
}

/// The same handle in the session and the turn that a harness's hooks are at work in, if they are.
pub fn joined(session: &Session, harness: &str) -> Result<Session> {
    let seats = Seats::load(session.workspace.0.store())?;
    let Some(seat) = seats.all.iter().rfind(|seat| seat.harness == harness && seat.is_busy) else {
        return Ok(session.clone());
    };
    in_current_turn(&session.with(|caller| {
        caller.conversation = seat.mark();
        (caller.name, caller.actor) = (Some(seat.session.clone()), caller.actor.take().or(Some(harness.into())))
    }))
}

/// When a harness's hooks last began a turn in this work tree, in seconds since 1970.
pub fn last_seen(workspace: &Workspace, harness: &str) -> Option<i64> {
    Seats::load(workspace.0.store()).ok()?.all.iter().filter(|seat| seat.harness == harness).map(|seat| seat.seen).max()
}
