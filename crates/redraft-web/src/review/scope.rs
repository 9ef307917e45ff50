//! The session that a request names, or all of the work tree's open ones.

use std::collections::BTreeMap;

use redraft::{
    Code, Error, Part, Result, Session, Workspace,
    report::{FileDiff, Origin, SessionInfo, SessionState},
    unstable::{self, review},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// No session can have this name.
pub(super) const ALL: &str = "*";

/// What a reviewer has looked at.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Marks {
    /// The last step that the page has shown.
    pub looked: Option<u64>,
    /// The version that was marked, by the page's key for the file.
    pub viewed: BTreeMap<String, String>,
}

pub(super) struct Scope {
    /// The handle for diffs and squashes.
    pub session: Session,
    pub is_all: bool,
}

impl Scope {
    pub fn open(workspace: &Workspace, name: &str) -> Result<Self> {
        Ok(match name {
            ALL => Self { session: workspace.current_session().with_all_sessions(), is_all: true },
            _ => Self { session: workspace.session(name)?, is_all: false },
        })
    }

    /// Each of its sessions.
    pub fn members(&self) -> Result<Vec<(SessionInfo, Session)>> {
        if !self.is_all {
            let info = self.session.info()?.ok_or_else(|| no_session(self.session.name().unwrap_or_default()))?;
            return Ok(vec![(info, self.session.clone())]);
        }
        let (workspace, mut members) = (self.session.workspace(), Vec::new());
        for info in workspace.sessions()?.into_iter().filter(|it| it.state == SessionState::Open) {
            let session = workspace.session(&info.name)?;
            if session.in_own_tree()?.workspace().root() == workspace.root() {
                members.push((info, session));
            }
        }
        Ok(members)
    }

    /// The session that wrote or removed a line of the net change, or else the last that has changed its file.
    pub fn author(&self, path: &str, line: usize, is_removed: bool) -> Result<Session> {
        let part = || Part::new().path(path);
        let hunks = self.session.diff_part(part())?.files.iter().flat_map(FileDiff::hunk_list).collect::<Vec<_>>();
        let gone = hunks.iter().find_map(|hunk| hunk.removed.get(line.checked_sub(hunk.old_start)?));
        let mut found = None;
        for (_, session) in self.members()? {
            let Some(file) = session.diff_part(part())?.files.pop() else { continue };
            let is_author = match is_removed {
                true => file.hunk_list().iter().any(|hunk| gone.is_some_and(|text| hunk.removed.contains(text))),
                false => session.blame(path)?.iter().any(|it| it.line == line && it.origin == Origin::Own),
            };
            if is_author {
                return Ok(session);
            }
            found = Some(session);
        }
        found.ok_or_else(|| super::file::changed_since(path))
    }

    pub fn marks(&self, change: impl Fn(&mut Marks)) -> Result<Marks> {
        self.marks_of(&self.members()?, change)
    }

    /// Likewise, for a caller that has its members already.
    pub fn marks_of(&self, members: &[(SessionInfo, Session)], change: impl Fn(&mut Marks)) -> Result<Marks> {
        let mut all = Marks::default();
        for (_, session) in members {
            let Marks { looked, viewed } = review::marks(session, &change)?;
            all.looked = looked.filter(|_| !self.is_all);
            all.viewed.extend(viewed);
        }
        Ok(all)
    }
}

/// `value`, which is an object, with the session that it belongs to.
pub(super) fn of_session(name: &str, value: impl Serialize) -> Value {
    let mut value = json!(value);
    value["session"] = name.into();
    value
}

fn no_session(name: &str) -> Error {
    let error = Error::new(Code::NotFound, format!("there is no session called {name}"), "The first edit starts one.");
    unstable::with_remedy(error, unstable::Remedy::ListSessions)
}
