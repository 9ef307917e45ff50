//! What the page reads. A session opens with a list of files; their lines and the timeline follow on demand.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
};

use redraft::{
    Result, Session, Workspace,
    report::{SessionState, Step},
    unstable::review::{marked_generated, newest_steps},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    altered,
    listing::{Extent, Listing},
    scope::{ALL, Scope, of_session},
};

const PAGE_STEPS: usize = 100;

/// The first and last step of a range; `None` is the net change.
type Steps = Option<(u64, u64)>;

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Question {
    Sessions,
    /// What is polled to follow a live session.
    Pulse {
        session: String,
    },
    /// The files, and which of them have changed `since` a step.
    Changes {
        session: String,
        steps: Steps,
        since: Option<u64>,
    },
    File {
        session: String,
        steps: Steps,
        path: String,
        #[serde(default)]
        unfold: bool,
    },
    Blame {
        session: String,
        path: String,
    },
    Timeline {
        session: String,
        before: Option<u64>,
        path: Option<String>,
    },
}

pub(super) struct Reader {
    workspace: Workspace,
    /// The diffs of the view that was listed last, from which its files are served.
    listed: Mutex<BTreeMap<(String, Steps), Arc<Listing>>>,
}

impl Reader {
    pub fn new(workspace: &Workspace) -> Self {
        Self { workspace: workspace.clone(), listed: Mutex::default() }
    }

    pub fn answer(&self, question: Question) -> Result<Value> {
        let workspace = &self.workspace;
        match question {
            Question::Sessions => {
                let latest = workspace.current_session().info().ok().flatten().map(|info| info.name);
                Ok(json!({"project": project(workspace), "sessions": workspace.sessions()?, "latest": latest}))
            }
            Question::Pulse { session } => pulse(&Scope::open(workspace, &session)?),
            Question::Changes { session, steps, since } => self.changes(&session, steps, since),
            Question::File { session, steps, path, unfold } => {
                let listing = self.listing(&session, steps)?;
                let file = listing.find(&path)?;
                let mut lines = listing.lines(file, if unfold { Extent::Unfolded } else { Extent::Whole });
                if file.new.entangled && !file.is_private() && session != ALL {
                    lines["altered"] = altered::describe(&workspace.session(&session)?, file)?;
                }
                Ok(lines)
            }
            Question::Blame { session, path } => blame(&workspace.session(&session)?, &path),
            Question::Timeline { session, before, path } => timeline(&Scope::open(workspace, &session)?, before, path),
        }
    }

    fn listing(&self, name: &str, steps: Steps) -> Result<Arc<Listing>> {
        let (listed, key) = (|| self.listed.lock().unwrap_or_else(PoisonError::into_inner), (name.to_owned(), steps));
        if let Some(listing) = listed().get(&key) {
            return Ok(listing.clone());
        }
        let session = Scope::open(&self.workspace, name)?.session;
        let listing = Arc::new(Listing::new(match steps {
            None => session.diff()?,
            Some((first, last)) if first == last => session.show(first)?.1,
            Some((first, last)) => session.diff_between(first.saturating_sub(1), last)?,
        }));
        listed().insert(key, listing.clone());
        Ok(listing)
    }

    fn changes(&self, name: &str, steps: Steps, since: Option<u64>) -> Result<Value> {
        self.listed.lock().unwrap_or_else(PoisonError::into_inner).clear();
        let (scope, mut files) = (Scope::open(&self.workspace, name)?, self.files(name, steps)?);
        let (mut unsure, mut news) = (Vec::new(), Vec::new());
        for (info, session) in scope.members()?.into_iter().filter(|_| steps.is_none()) {
            let own = if scope.is_all { self.files(&info.name, None)? } else { Vec::new() };
            for file in &mut files {
                let Some(own) = own.iter().find(|own| own["path"] == file["path"]) else { continue };
                let mut owners = file["owners"].as_array().cloned().unwrap_or_default();
                owners.push(info.name.as_str().into());
                // A change that is one session's alone has all of that session's buttons.
                if own["fingerprint"] == file["fingerprint"] {
                    file["session"] = info.name.as_str().into();
                }
                file["owners"] = owners.into();
            }
            if info.state == SessionState::Open && !newest_steps(&session, 1, |step| step.unsure)?.is_empty() {
                unsure.extend(self.unsure(&session.in_own_tree()?)?);
            }
            let count = since.map_or(0, |since| info.step_count.saturating_sub(since)) as usize;
            news.extend(newest_steps(&session, count, |_| true)?);
        }
        news.retain(|step| step.own && step.tool.as_deref() != Some("review"));
        let paths: BTreeSet<_> = news.iter().flat_map(|step| &step.changes).map(|it| it.path.as_str()).collect();
        for file in &mut files {
            file["is_new"] = file["path"].as_str().is_some_and(|path| paths.contains(path)).into();
        }
        let step = match steps {
            Some((first, last)) if first == last => newest_steps(&scope.session, 1, |step| step.number == first)?.pop(),
            _ => None,
        };
        let prompt = step.as_ref().and_then(|step| self.workspace.prompt(step.turn.as_ref()?));
        Ok(json!({"files": files, "unsure": unsure, "new_steps": news.len(), "step": step, "prompt": prompt}))
    }

    /// The summaries, each with where its lines are to be had.
    fn files(&self, name: &str, steps: Steps) -> Result<Vec<Value>> {
        let (listing, home) = (self.listing(name, steps)?, Scope::open(&self.workspace, name)?.session.in_own_tree()?);
        let marked = listing.diff.files.iter().zip(marked_generated(&home, &listing.diff).unwrap_or_default());
        let generated: BTreeSet<_> = marked.filter(|it| it.1).map(|it| it.0.change.path.as_str()).collect();
        let describe = |(file, summary): (super::file::File<'_>, &Value)| {
            let mut summary = of_session(name, summary);
            summary["steps"] = json!(steps);
            if generated.contains(file.path()) {
                summary["generated"] = true.into();
            }
            // A hash of a secret would give it away, so the time tells that it has changed.
            if file.is_private() && steps.is_none() {
                let found = home.workspace().root().join(file.path()).symlink_metadata();
                summary["written"] = format!("{:?}", found.and_then(|found| found.modified()).ok()).into();
            }
            summary
        };
        Ok(listing.files().zip(&listing.summaries).map(describe).collect())
    }

    /// The changes that may be anyone's, as the steps that found them show them.
    fn unsure(&self, session: &Session) -> Result<Vec<Value>> {
        let mut found = Vec::new();
        for mentions in session.status()?.unsure_steps.chunk_by(|a, b| a.step == b.step) {
            let files = self.files(&mentions[0].session, Some((mentions[0].step, mentions[0].step)))?;
            found.extend(files.into_iter().filter(|file| mentions.iter().any(|it| file["path"] == it.path)));
        }
        Ok(found)
    }
}

fn pulse(scope: &Scope) -> Result<Value> {
    let (members, mut comments, mut refusals) = (scope.members()?, Vec::new(), Vec::new());
    for (info, session) in &members {
        comments.extend(session.comments()?.iter().map(|comment| of_session(&info.name, comment)));
        refusals.extend(if scope.is_all { Vec::new() } else { session.refusals()? });
    }
    let (count, names): (Vec<_>, Vec<_>) = members.iter().map(|(info, _)| (info.step_count, &info.name)).unzip();
    let info = match scope.is_all {
        true => json!({"name": ALL, "state": "open", "step_count": count.iter().sum::<u64>(), "members": names}),
        false => json!(members[0].0),
    };
    Ok(json!({"info": info, "comments": comments, "refusals": refusals, "marks": scope.marks_of(&members, |_| ())?}))
}

fn timeline(scope: &Scope, before: Option<u64>, path: Option<String>) -> Result<Value> {
    let wanted = |step: &Step| {
        before.is_none_or(|before| step.number < before)
            && path.as_ref().is_none_or(|path| step.changes.iter().any(|change| change.path == *path))
    };
    let (mut listed, mut said, mut more) = (Vec::new(), BTreeMap::new(), false);
    for (info, session) in scope.members()?.into_iter().rev() {
        let mut steps = newest_steps(&session, PAGE_STEPS + 1, wanted)?;
        more = steps.len() > PAGE_STEPS && !scope.is_all;
        steps.truncate(PAGE_STEPS);
        for turn in steps.iter().filter_map(|step| step.turn.as_ref()) {
            said.entry(turn.clone()).or_insert_with(|| session.workspace().prompt(turn));
        }
        listed.extend(steps.iter().map(|step| of_session(&info.name, step)));
    }
    Ok(json!({"prompts": said, "steps": listed, "more": more}))
}

pub(super) fn project(workspace: &Workspace) -> String {
    workspace.root().file_name().unwrap_or_default().to_string_lossy().into()
}

/// The step that wrote each of the session's own lines, by line number.
fn blame(session: &Session, path: &str) -> Result<Value> {
    let own = session.blame(path)?.into_iter().filter(|line| line.origin == redraft::report::Origin::Own);
    Ok(json!({"steps": own.map(|line| (line.line, line.step)).collect::<BTreeMap<_, _>>()}))
}
