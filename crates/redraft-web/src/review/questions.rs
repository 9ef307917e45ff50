//! What the page reads. A session opens with a list of files; their lines and the timeline follow on demand.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use redraft::{
    Code, Error, Result, Session, Workspace,
    report::{Diff, Step},
    unstable::{self, review::newest_steps},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::file::{self, Extent};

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
    Changes {
        session: String,
        steps: Steps,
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

/// The diff that was listed last, from which its files are served.
struct Listed {
    session: String,
    steps: Steps,
    diff: Arc<Diff>,
}

pub(super) struct Reader {
    workspace: Workspace,
    listed: Mutex<Option<Listed>>,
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
            Question::Pulse { session: name } => {
                let session = workspace.session(&name)?;
                let info = session.info()?.ok_or_else(|| no_session(&name))?;
                Ok(json!({"info": info, "comments": session.comments()?, "refusals": session.refusals()?}))
            }
            Question::Changes { session, steps } => {
                let (step, diff) = self.list(session, steps)?;
                let prompt = step.as_ref().and_then(|step| workspace.prompt(step.turn.as_ref()?));
                Ok(json!({"files": file::summaries(&diff), "step": step, "prompt": prompt}))
            }
            Question::File { session, steps, path, unfold } => {
                let diff = self.recall(&session, steps).map_or_else(|| self.list(session, steps).map(|it| it.1), Ok)?;
                Ok(file::lines(file::find(&diff, &path)?, if unfold { Extent::Unfolded } else { Extent::Whole }))
            }
            Question::Blame { session, path } => blame(&workspace.session(&session)?, &path),
            Question::Timeline { session, before, path } => {
                let wanted = |step: &Step| {
                    before.is_none_or(|before| step.number < before)
                        && path.as_ref().is_none_or(|path| step.changes.iter().any(|change| change.path == *path))
                };
                let mut steps = newest_steps(&workspace.session(&session)?, PAGE_STEPS + 1, wanted)?;
                let more = steps.len() > PAGE_STEPS;
                steps.truncate(PAGE_STEPS);
                Ok(json!({"prompts": prompts(workspace, &steps), "steps": steps, "more": more}))
            }
        }
    }

    fn list(&self, name: String, steps: Steps) -> Result<(Option<Step>, Arc<Diff>)> {
        let session = self.workspace.session(&name)?;
        let (step, diff) = match steps {
            None => (None, session.diff()?),
            Some((first, last)) if first == last => session.show(first).map(|(step, diff)| (Some(step), diff))?,
            Some((first, last)) => (None, session.diff_between(first.saturating_sub(1), last)?),
        };
        let diff = Arc::new(diff);
        *self.listed.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Listed { session: name, steps, diff: diff.clone() });
        Ok((step, diff))
    }

    fn recall(&self, session: &str, steps: Steps) -> Option<Arc<Diff>> {
        let listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        listed.as_ref().filter(|it| it.session == session && it.steps == steps).map(|it| it.diff.clone())
    }
}

fn no_session(name: &str) -> Error {
    let error = Error::new(Code::NotFound, format!("there is no session called {name}"), "The first edit starts one.");
    unstable::with_remedy(error, unstable::Remedy::ListSessions)
}

pub(super) fn project(workspace: &Workspace) -> String {
    workspace.root().file_name().unwrap_or_default().to_string_lossy().into()
}

pub(super) fn prompts(workspace: &Workspace, steps: &[Step]) -> BTreeMap<String, Option<String>> {
    let mut prompts = BTreeMap::new();
    for turn in steps.iter().filter_map(|step| step.turn.as_ref()) {
        prompts.entry(turn.clone()).or_insert_with(|| workspace.prompt(turn));
    }
    prompts
}

/// The step that wrote each of the session's own lines, by line number.
pub(super) fn blame(session: &Session, path: &str) -> Result<Value> {
    let own = session.blame(path)?.into_iter().filter(|line| line.origin == redraft::report::Origin::Own);
    Ok(json!({"steps": own.map(|line| (line.line, line.step)).collect::<BTreeMap<_, _>>()}))
}
