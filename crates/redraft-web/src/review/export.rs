//! The page with its answers embedded, to be read anywhere.

use std::collections::BTreeMap;

use redraft::{
    Result, Session,
    unstable::{
        self,
        review::{self, Exported},
    },
};
use serde_json::json;

use super::{document::Document, listing::Listing, questions, scope::of_session};

/// Whether an export holds what was said in the session: prompts, instructions, command lines, comments, and the
/// messages of refusals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prompts {
    /// It does.
    Include,
    /// It does not.
    Omit,
}

/// One read-only HTML document with the session's net change and steps. It never holds a private file's content.
pub fn export(session: &Session, prompts: Prompts) -> Result<String> {
    let workspace = session.workspace();
    let info = session.info()?.ok_or_else(|| {
        let error = redraft::Error::new(
            redraft::Code::NotFound,
            "there is no such session to export",
            "The first edit starts one.",
        );
        unstable::with_remedy(error, unstable::Remedy::ListSessions)
    })?;
    // A fresh handle has no approval, whatever the caller's has.
    let session = workspace.session(&info.name)?.with_dry_run();
    let (mut views, mut steps) = (BTreeMap::new(), Vec::new());
    let Exported { net, writers, prompts: all_said } = review::export(&session, |mut step, diff| {
        let changes = diff.map_or_else(|| json!({"files": [], "omitted": true}), |diff| Listing::new(diff).in_full());
        views.insert(step.number.to_string(), changes);
        step.changes.iter_mut().for_each(|change| change.version = None);
        if prompts == Prompts::Omit {
            (step.instructions, step.command) = (None, None);
        }
        steps.push(step);
    })?;
    let net = Listing::new(net);
    views.insert("net".into(), net.in_full());

    let (mut refusals, mut comments, mut said) = (session.refusals()?, Vec::new(), BTreeMap::new());
    match prompts {
        Prompts::Include => {
            (comments, said) = (session.comments()?, all_said.into_iter().collect());
            for comment in &mut comments {
                if review::gives_secret(&comment.text) {
                    comment.text = "[This comment holds a credential, and is left out.]".into();
                }
                let side = net.find(&comment.path).map(|file| file.sides()[usize::from(!comment.removed)]);
                let shown = String::from_utf8_lossy(side.unwrap_or_default());
                comment.quote.take_if(|quote| !quote.lines().all(|line| shown.contains(line)));
            }
        }
        Prompts::Omit => refusals.iter_mut().for_each(|refusal| refusal.message.clear()),
    }
    let comments: Vec<_> = comments.iter().map(|comment| of_session(&info.name, comment)).collect();
    let answers = json!({
        "project": questions::project(workspace),
        "pulse": {"info": info, "comments": comments, "refusals": refusals},
        "steps": steps,
        "prompts": said,
        "views": views,
        "blame": writers,
    });
    Ok(Document::new(Some(&answers)).html)
}
