//! Says who wrote a line, whether it has landed or not.

use std::path::Path;

use redraft_policy::Access;
use redraft_store::{Blamed, Node, Oid, Reader, RepoPath, SessionState};
use redraft_text::{Document, lineage};
use serde::Serialize;

use super::{AUTHORSHIP, Authors, REWRITES, Writer, added_lines, authorship::Note, rewrites};
use crate::{
    base::{Call, Error, Result, drive},
    history::{Loader, StoredSession, turns::prompt_of},
    ops::{review::Origin, survey::Survey, work::Work},
    plan::{Draft, Links, PolicyGate},
};

/// So many commits that only formatted or moved a line are looked through.
const MOST_HOPS: usize = 20;
const SQUASHED_SEARCHED: usize = 10;

/// Who wrote a line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// The file.
    pub path: String,
    /// The line's number, from 1.
    pub line: usize,
    /// `Own` if any session wrote it, and else `Outside`.
    pub origin: Origin,
    /// The commit that brought it, unless it is uncommitted.
    pub commit: Option<String>,
    /// The session's name.
    pub session: Option<String>,
    /// The step, unless the session has expired or is another clone's.
    pub step: Option<u64>,
    /// Who made that step.
    pub actor: Option<String>,
    /// Its turn.
    pub turn: Option<String>,
    /// The turn's prompt, if the session or the note has it.
    pub prompt: Option<String>,
}

fn line_before(old: &[u8], new: &[u8], line: usize) -> Option<usize> {
    *lineage::lines_before(old, new).get(line - 1)?
}

struct Search<'a> {
    reader: &'a Reader<'a>,
    gate: &'a PolicyGate,
}

pub(crate) fn why(call: &Call, path: &Path, line: usize) -> Result<Why> {
    let read = |draft: &mut Draft| {
        let path = draft.resolve(path, Links::Follow, Access::Read)?;
        let (node, shown) = (draft.files.get(&path)?, draft.show(&path));
        match &node {
            Node::Absent => return Err(draft.not_found(&path)),
            Node::Dir(_) => return Err(draft.is_a_directory(&path)),
            _ => Document::decode(node.bytes()).map_err(|error| Error::text(&shown, error))?,
        };
        match lineage::lines(node.bytes()).len() {
            count if (1..=count).contains(&line) => Ok((path, node)),
            count => {
                Err(Error::invalid(format!("{shown} has no line {line}"), format!("It has {count}, counted from 1."))
                    .at(&shown))
            }
        }
    };
    let (path, node) = drive(|| Draft::new(call)?.asking(read))?;
    let (commit, session, step, actor, turn, prompt) = Default::default();
    let mut why = Why {
        path: call.repo.name_of(&path),
        line,
        origin: Origin::Outside,
        commit,
        session,
        step,
        actor,
        turn,
        prompt,
    };
    if !call.store().has_repository() {
        return Ok(why);
    }
    let (reader, gate) = (call.read()?, PolicyGate::load(call)?);
    let search = Search { reader: &reader, gate: &gate };
    let (commit, writer) = search.find(&path, &node, line)?;
    why.commit = commit.map(String::from);
    let Some(Writer { session, id, step, actor, turn, prompt, .. }) = writer else { return Ok(why) };
    let here = search.name_of(&session, &id)?;
    let prompt = prompt.or_else(|| prompt_of(call.store(), here.as_ref().and(turn.as_ref())?));
    Ok(Why {
        origin: Origin::Own,
        step: here.as_ref().map(|_| step),
        session: here.or(Some(session)),
        actor,
        turn,
        prompt,
        ..why
    })
}

impl Search<'_> {
    /// The name that the session has here, if it is here.
    fn name_of(&self, name: &str, id: &str) -> Result<Option<String>> {
        let store = self.reader.store();
        let is_it = |name: &String| {
            crate::history::check_name(name).is_ok() && store.session(name).ok().flatten().is_some_and(|it| it.id == id)
        };
        Some(name.into())
            .filter(is_it)
            .map_or_else(|| Ok(store.session_names(self.reader.git())?.into_iter().find(is_it)), |it| Ok(Some(it)))
    }

    fn file(&self, commit: Option<Oid>, path: &RepoPath) -> Result<Node> {
        let git = self.reader.git();
        Ok(git.read_entry(&git.entry(git.tree_of(commit)?, path)?.normalized())?)
    }

    fn find(&self, path: &RepoPath, node: &Node, line: usize) -> Result<(Option<Oid>, Option<Writer>)> {
        let git = self.reader.git();
        let (head, mut first) = (git.head()?.commit, None);
        let committed =
            Loader::new(self.reader).load(path, &git.entry(git.tree_of(head)?, path)?.normalized().into())?;
        let there = if committed.bytes() == node.bytes() {
            Some(line)
        } else {
            line_before(committed.bytes(), node.bytes(), line)
        };
        let Some(mut place) = head.zip(there).map(|(head, line)| (head, path.clone(), line)) else {
            return Ok((None, self.in_sessions(path, node, line, None)?));
        };
        for _ in 0..MOST_HOPS {
            let Blamed { commit, path, line, previous } = git.blame(place.0, &place.1, place.2)?;
            let noted = self.noted(commit, &path, line)?;
            if noted.is_some() {
                return Ok((Some(commit), noted));
            }
            let before = previous.as_ref().map_or(Ok(Node::Absent), |(parent, path)| self.file(Some(*parent), path))?;
            let after = self.file(Some(commit), &path)?;
            let entries = git.note(git.read_ref(REWRITES)?, &rewrites::key(git, commit)?)?.unwrap_or_default();
            for (was, path, line) in
                rewrites::earlier_places(&entries, commit, &path, &added_lines(before.bytes(), after.bytes()), line)
            {
                if let found @ Some(_) = self.noted(was, &path, line)?
                    && !git.is_ancestor(was, commit)?
                {
                    return Ok((Some(commit), found));
                }
            }
            first = first.or(Some(commit));
            match previous.zip(line_before(before.bytes(), after.bytes(), line)) {
                Some(((parent, path), line)) => place = (parent, path, line),
                None => {
                    return Ok(self
                        .in_sessions(&path, &after, line, Some(commit))?
                        .map_or((first, None), |it| (Some(commit), Some(it))));
                }
            }
        }
        Ok((first, None))
    }

    fn noted(&self, commit: Oid, path: &RepoPath, line: usize) -> Result<Option<Writer>> {
        let git = self.reader.git();
        Ok(git
            .note(git.read_ref(AUTHORSHIP)?, &commit.to_string())?
            .and_then(|note| Note::parse(&note)?.writer(path, line)))
    }

    /// Asks the sessions that could have written the line, the newest first. It is on disk unless a `commit` has it.
    fn in_sessions(&self, path: &RepoPath, node: &Node, line: usize, commit: Option<Oid>) -> Result<Option<Writer>> {
        let (store, git, mut sessions) = (self.reader.store(), self.reader.git(), Vec::new());
        let time = commit.map_or(Ok(i64::MAX), |commit| git.time_and_parent(commit).map(|it| it.0))?;
        for name in if store.has_state() { store.session_names(git)? } else { Vec::new() } {
            let is_candidate = |it: &StoredSession| {
                let record = &it.record;
                let is_here = record.tree == store.layout().tree_id() && record.state != SessionState::Fetched;
                record.started <= time && (commit.is_some() || is_here)
            };
            sessions.extend(StoredSession::load(store, git, &name)?.filter(is_candidate));
        }
        sessions.sort_by_key(|stored| (!stored.is_open(), -stored.record.started));
        let (head, mut closed) = (git.head()?.commit, 0);
        for stored in &sessions {
            // What a squash has landed is noted, unless its commit has since been folded into another.
            let record = &stored.record;
            if record.state == SessionState::Squashed
                && !record.landings.is_empty()
                && !record.by_hand
                && self.gate.keeps_notes()
            {
                closed += 1;
                if closed > SQUASHED_SEARCHED
                    || record.landed.zip(head).map(|(landed, head)| git.is_ancestor(landed, head)).transpose()?
                        == Some(true)
                {
                    continue;
                }
            }
            // Damage to one session must not hide the others.
            let Ok(work) = Work::of(self.reader, self.gate, stored) else { continue };
            let survey = Survey::new(self.reader, self.gate, stored)?;
            let chains = match commit {
                None => survey.chain_at(&work.steps, path, node).map(Vec::from_iter),
                Some(_) => survey.some(&work.steps, &|trail| trail.names().any(|name| name == path)),
            };
            for chain in chains.unwrap_or_default() {
                let Some(authors) = Authors::of(&chain, &work)? else { continue };
                if let Some(writer) =
                    authors.of_lines(node.bytes()).get(line - 1).copied().flatten().filter(|it| it.time <= time)
                {
                    return Ok(Some(writer.clone()));
                }
            }
        }
        Ok(None)
    }
}
