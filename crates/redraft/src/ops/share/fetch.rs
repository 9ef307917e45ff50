use redraft_store::{Oid, Reader, RefMove, SessionRecord, SessionState, Update, shadow_ref};
use serde::Serialize;

use super::check_remote;
use crate::{
    base::{Call, Code, Error, Result, report::SessionInfo},
    history::{StoredSession, check_name},
    ops::notes,
    plan::PolicyGate,
};

/// What a fetch brought.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fetched {
    /// The sessions that are new here or have new steps.
    pub sessions: Vec<SessionInfo>,
    /// Whether there were new notes of landed lines.
    pub notes: bool,
    /// The remote's shadow refs that are no sessions, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The sessions that a fetch stores, all in one update.
#[derive(Default)]
struct Arrivals {
    update: Update,
    sessions: Vec<StoredSession>,
}

impl Arrivals {
    /// Finds a name for the remote's session `name`, unless it is here already.
    fn add(
        &mut self,
        reader: &Reader<'_>,
        remote: &str,
        name: &str,
        tip: Oid,
        mut record: SessionRecord,
    ) -> Result<()> {
        // A URL may hold a password, so only its hash is kept.
        record.source = Some(redraft_store::Version::name_for(format!("{remote}\0{name}").as_bytes()));
        let label = if check_name(remote).is_ok() { remote } else { "fetched" };
        let names = (0..).map(|count| match count {
            0 => name.to_owned(),
            1 => format!("{label:.16}-{name:.44}").trim_end_matches('.').into(),
            _ => format!("{label:.16}-{name:.36}-{count}"),
        });
        for name in names {
            let old = match StoredSession::load(reader.store(), reader.git(), &name)? {
                _ if self.sessions.iter().any(|arrived| arrived.name == name) => continue,
                Some(here) if here.record.source == record.source && here.tip == Some(tip) => break,
                Some(here) if here.record.source == record.source && here.record.state == SessionState::Fetched => {
                    record.id = here.record.id;
                    here.tip
                }
                Some(_) => continue,
                None => None,
            };
            self.update.move_ref(RefMove { name: shadow_ref(&name), old, new: Some(tip), reason: None });
            self.update.put_session(&name, Some(&record))?;
            self.sessions.push(StoredSession { name, record, tip: Some(tip), is_new: false, is_resumed: false });
            break;
        }
        Ok(())
    }
}

/// The record of the session that ends in `tip`, if every commit of it is a step that can be read.
fn read(reader: &Reader<'_>, tip: Oid) -> Result<SessionRecord> {
    let mut record = SessionRecord::new(None, None, None).close(SessionState::Fetched, None);
    let first = reader.history(&record, Some(tip))?.try_fold(None, |_, step| step.map(Some))?;
    first.into_iter().for_each(|first| (record.base, record.started) = (first.parent, first.time));
    Ok(record)
}

pub(crate) fn fetch(call: &Call, remote: &str) -> Result<Fetched> {
    check_remote(remote)?;
    let store = call.store();
    if !store.has_repository() {
        return Err(Error::invalid("this folder is not a Git repository", "Fetch in a clone of the project."));
    }
    let pattern = shadow_ref(call.name.as_deref().unwrap_or("*"));
    let all = store.git()?.fetch(remote, &[&pattern, notes::REFS[0], notes::REFS[1]])?;
    let is_wanted =
        |name: &String| if call.name.is_some() { *name == pattern } else { name.starts_with(&shadow_ref("")) };
    let (offered, rest): (Vec<_>, Vec<_>) = all.into_iter().partition(|(name, _)| is_wanted(name));
    if let (Some(name), true) = (&call.name, offered.is_empty()) {
        let hint = "Fetch without a session's name to get all that it has.";
        return Err(Error::new(Code::NotFound, format!("the remote has no session called {name}"), hint));
    }
    let mut warnings = Vec::new();
    let notes = PolicyGate::lenient(call)?.keeps_notes()
        && notes::merge_fetched(call, &rest)
            .map_err(|error| warnings.push(format!("the notes were left out: {error}")))
            == Ok(true);
    let (opened, mut arrivals) = (call.open()?, Arrivals::default());
    for (name, tip) in offered {
        let name = name.trim_start_matches(&shadow_ref(""));
        match check_name(name).and_then(|()| read(&opened, tip)) {
            Ok(record) => arrivals.add(&opened, remote, name, tip, record)?,
            Err(error) => warnings.push(format!("{name:?} was left out: {error}")),
        }
    }
    let Arrivals { mut update, sessions } = arrivals;
    if let [only] = sessions.as_slice() {
        update.set_last_writer(&only.name, Some(false));
    }
    if !sessions.is_empty() {
        opened.commit(update)?;
    }
    let sessions = sessions.iter().map(|stored| stored.info(store, opened.git())).collect::<Result<_>>()?;
    Ok(Fetched { sessions, notes, warnings })
}
