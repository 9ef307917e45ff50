//! Names a call's conflicts, and answers them with the caller's resolutions.

use std::{cell::RefCell, collections::HashSet};

use redraft_policy::Access;
use redraft_store::{Privacy, Version, printable};
use redraft_text::lineage::{Choice, MAX_LINES};

use crate::{
    base::{
        Error, Result,
        conflict::{Conflict, Resolution, Resolutions},
    },
    history::{Chain, Clash},
    plan::PolicyGate,
};

const ID_DIGITS: usize = 8;

pub(crate) struct Decisions<'a> {
    gate: &'a PolicyGate,
    resolutions: &'a Resolutions,
    used: RefCell<HashSet<String>>,
}

impl<'a> Decisions<'a> {
    pub fn new(gate: &'a PolicyGate, resolutions: &'a Resolutions) -> Self {
        Self { gate, resolutions, used: RefCell::default() }
    }

    pub fn describe(&self, chain: &Chain<'_>, clash: &Clash) -> Conflict {
        let (gate, path, conflict) = (self.gate, chain.path(), &clash.conflict);
        let sides = [&conflict.session, &conflict.other];
        let is_secret = chain.trail.privacy() == Some(Privacy::Secret)
            || gate.is_secret(path).unwrap_or(true)
            || gate.check_forbidden(path, Access::Read).is_err()
            || sides.iter().any(|side| gate.any_credential(path, side).is_some());
        // The hash of a short secret is as good as the secret.
        let mark = match is_secret {
            true => format!("{}", conflict.line),
            false => format!("{} {}", Version::of(sides[0]), Version::of(sides[1])),
        };
        let id = Version::name_for(format!("{path}\0{mark} {}", conflict.twin).as_bytes())[..ID_DIGITS].into();
        let [session, other] =
            sides.map(|side| (clash.is_text && !is_secret).then(|| String::from_utf8_lossy(side).into()));
        Conflict { id, path: gate.repo().name_of(path), line: conflict.line, session, other }
    }

    pub fn decide(&self, chain: &Chain<'_>, clash: &Clash) -> Option<Choice> {
        let id = Some(self).filter(|_| !self.resolutions.0.is_empty())?.describe(chain, clash).id;
        let resolution = self.resolutions.0.get(&id)?;
        self.used.borrow_mut().insert(id);
        Some(match resolution {
            Resolution::Session => Choice::Session,
            Resolution::Other => Choice::Other,
            Resolution::Both => Choice::Both,
        })
    }

    /// A resolution that no conflict took was meant for something that is no longer so.
    pub fn check_all_used(&self) -> Result<()> {
        let Some(id) = self.resolutions.0.keys().find(|id| !self.used.borrow().contains(*id)) else { return Ok(()) };
        let message = format!("there is no conflict {:.40}", printable(id.as_bytes()));
        Err(Error::invalid(
            message,
            "The file may have changed since. Leave that resolution out to see how things stand.",
        ))
    }
}

/// Their paths and lines, for a sentence.
pub(crate) fn places(conflicts: &[Conflict]) -> impl Iterator<Item = String> {
    conflicts.iter().map(|it| format!("{}:{}", redraft_store::printable_name(it.path.as_bytes()), it.line))
}

/// The end of that sentence, if a file's length is the cause.
pub(crate) fn why_whole(conflicts: &[Conflict]) -> String {
    let mut sides = conflicts.iter().flat_map(|it| [&it.session, &it.other]).flatten();
    match sides.any(|side| side.lines().nth(MAX_LINES).is_some()) {
        true => format!("; a file of more than {MAX_LINES} lines is compared as a whole"),
        false => String::new(),
    }
}
