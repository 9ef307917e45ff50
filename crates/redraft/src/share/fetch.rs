use redraft_store::{Locked, Oid, RefMove, SessionRecord, SessionState, Update, shadow_ref};
use serde::Serialize;

use super::check_remote;
use crate::{
    Result, Session, SessionInfo,
    line::{StoredSession, check_name},
};

/// What a fetch brought.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fetched {
    /// The sessions that are new here or have new steps.
    pub sessions: Vec<SessionInfo>,
    /// The remote's shadow refs that are no sessions, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Session {
    fn adopt(
        &self,
        locked: &Locked<'_>,
        remote: &str,
        name: &str,
        tip: Oid,
        mut record: SessionRecord,
    ) -> Result<Option<SessionInfo>> {
        let (store, git) = (locked.store(), locked.git());
        // A URL may hold a password, so only its hash is kept.
        record.source = Some(redraft_store::Version::name_for(format!("{remote}\0{name}").as_bytes()));
        let label = if check_name(remote).is_ok() { remote } else { "fetched" };
        let names = (0..).map(|count| match count {
            0 => name.to_owned(),
            1 => format!("{label:.16}-{name:.44}").trim_end_matches('.').into(),
            _ => format!("{label:.16}-{name:.36}-{count}"),
        });
        for name in names {
            let old = match StoredSession::load(store, git, &name)? {
                Some(line) if line.record.source == record.source && line.tip == Some(tip) => return Ok(None),
                Some(line) if line.record.source == record.source && line.record.state == SessionState::Fetched => {
                    record.id = line.record.id;
                    line.tip
                }
                Some(_) => continue,
                None => None,
            };
            if !self.dry_run {
                let mut update = Update::default();
                update.move_ref(RefMove { name: shadow_ref(&name), old, new: Some(tip), reason: None });
                update.put_session(&name, Some(&record))?;
                locked.commit(update)?;
            }
            return StoredSession { name, record, tip: Some(tip), is_new: false }.info(store, git).map(Some);
        }
        Ok(None)
    }
}

/// The record of the session that ends in `tip`, if every commit of it is a step that can be read.
fn read(locked: &Locked<'_>, tip: Oid) -> Result<SessionRecord> {
    let mut record = SessionRecord::new(None, None, None).close(SessionState::Fetched, None);
    let first = locked.history(&record, Some(tip))?.try_fold(None, |_, step| step.map(Some))?;
    first.into_iter().for_each(|first| (record.base, record.started) = (first.parent, first.time));
    Ok(record)
}

/// Fetches the session of this name from `remote` or, on a handle without a name, all that are published there.
///
/// They can then be reviewed and squashed. They are untrusted: a squash applies this workspace's policy to every
/// file. One whose name is taken here gets the remote's name in front.
pub fn fetch(session: &Session, remote: &str) -> Result<Fetched> {
    check_remote(remote)?;
    let store = session.workspace.store();
    if !store.has_repository() {
        return Err(crate::Error::invalid("this folder is not a Git repository", "Fetch in a clone of the project."));
    }
    let mut offered = store.git()?.fetch(remote, &shadow_ref(session.name.as_deref().unwrap_or("*")))?;
    offered.retain(|(name, _)| session.name.as_ref().is_none_or(|wanted| *name == shadow_ref(wanted)));
    if let (Some(name), true) = (&session.name, offered.is_empty()) {
        let hint = "Fetch without a session's name to get all that it has.";
        return Err(crate::Error::new(crate::Code::NotFound, format!("the remote has no session called {name}"), hint));
    }
    let (locked, mut fetched) = (store.lock()?, Fetched { sessions: Vec::new(), warnings: Vec::new() });
    for (name, tip) in offered {
        let name = name.trim_start_matches(&shadow_ref(""));
        match check_name(name).and_then(|()| read(&locked, tip)) {
            Ok(record) => fetched.sessions.extend(session.adopt(&locked, remote, name, tip, record)?),
            Err(error) => fetched.warnings.push(format!("{name:?} was left out: {error}")),
        }
    }
    if let ([only], false) = (fetched.sessions.as_slice(), session.dry_run) {
        store.set_last_writer(&only.name, Some(false));
    }
    Ok(fetched)
}
