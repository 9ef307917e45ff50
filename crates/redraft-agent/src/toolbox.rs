use std::{fmt, sync::Arc};

use redraft::{Result, Session};
use serde_json::Value;

use crate::{Answer, ApprovalRequest, Call, Decision, Definition, Pages, Profile, Reply, ToolSet};

pub(crate) type Approver = dyn Fn(&ApprovalRequest) -> Decision + Send + Sync;

/// The tools of one set, working in one session.
#[derive(Clone)]
pub struct Toolbox {
    pub(crate) session: Session,
    pub(crate) set: ToolSet,
    pub(crate) profile: Profile,
    pub(crate) only: Option<Vec<&'static str>>,
    pub(crate) approver: Option<Arc<Approver>>,
    pub(crate) pages: Option<Arc<dyn Pages>>,
    pub(crate) is_direct: bool,
}

impl Toolbox {
    /// The session remembers the version of each file that the tools last read or wrote, and refuses a whole-file
    /// write over any other as [`Stale`](redraft::Code::Stale).
    pub fn new(session: &Session, set: ToolSet) -> Self {
        Self {
            session: session.clone(),
            set,
            profile: Profile::default(),
            only: None,
            pages: None,
            approver: None,
            is_direct: false,
        }
    }

    /// Offers only the tools of `profile`.
    #[must_use]
    pub fn with_profile(&self, profile: Profile) -> Self {
        Self { profile, ..self.clone() }
    }

    /// Offers only these tools. A name that is not on offer now is [`InvalidInput`](redraft::Code::InvalidInput).
    pub fn only(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let only = names.into_iter().map(|name| Ok(self.find(name.as_ref())?.name)).collect::<Result<_>>()?;
        Ok(Self { only: Some(only), ..self.clone() })
    }

    /// Has `approver` decide on each sensitive call. Without one they are refused, unless the session is
    /// [approved](Session::with_approval). No lock is held while it runs. A yes covers what the request named: if
    /// more needs approval by then, it is asked again.
    ///
    /// ```
    /// use redraft_agent::{Decision, ToolSet, Toolbox};
    /// use serde_json::json;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let session = redraft::Workspace::open(&folder)?.current_session();
    /// let tools = Toolbox::new(&session, ToolSet::Kedi).with_approver(|request| {
    ///     if request.arguments["file_path"] == ".env.test" { Decision::Allow } else { Decision::Deny }
    /// });
    /// assert!(tools.call("write_text_file", json!({"file_path": ".env.test", "content": "PORT=80\n"})).is_ok());
    /// assert!(tools.call("write_text_file", json!({"file_path": ".env", "content": "PORT=80\n"})).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn with_approver(&self, approver: impl Fn(&ApprovalRequest) -> Decision + Send + Sync + 'static) -> Self {
        Self { approver: Some(Arc::new(approver)), ..self.clone() }
    }

    /// The same tools and settings, on another session handle.
    #[must_use]
    pub fn with_session(&self, session: &Session) -> Self {
        Self { session: session.clone(), ..self.clone() }
    }

    /// Has `pages` give preview URLs and print PDFs.
    #[must_use]
    pub fn with_pages(&self, pages: Arc<dyn Pages>) -> Self {
        Self { pages: Some(pages), ..self.clone() }
    }

    /// The tools as a program's own functions, not a model's. A patch that Kedi would reject is an error,
    /// `secret_files` alone permits a read, no handler is asked, and a write is never stale. Every path check stays.
    #[must_use]
    pub fn direct(&self) -> Self {
        Self { is_direct: true, ..self.clone() }
    }

    /// The tools on offer.
    pub fn definitions(&self) -> Vec<Definition> {
        self.tools().map(|tool| tool.definition()).collect()
    }

    /// Calls one tool.
    pub fn call(&self, tool: &str, arguments: Value) -> Result<Reply> {
        let (mut outputs, outcome) = self.run(tool, vec![Call::new(tool, arguments)], false)?;
        Ok(Reply { output: outputs.pop().unwrap_or_default(), outcome, set: self.set })
    }

    /// Like [`Self::call`], from a model's JSON to the text that goes back to it. A failure has a text too, which says
    /// what to do next.
    ///
    /// ```
    /// # use redraft_agent::{ToolSet, Toolbox};
    /// # let folder = tempfile::tempdir()?;
    /// # let tools = Toolbox::new(&redraft::Workspace::open(&folder)?.current_session(), ToolSet::Default);
    /// let answer = tools.answer("read_file", r#"{"file_path": "gone.txt"}"#);
    /// assert!(answer.text.starts_with("error[not_found]") && answer.error.is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn answer(&self, tool: &str, arguments: &str) -> Answer {
        Answer::new(self.set, Call::parse(tool, arguments).and_then(|call| self.call(tool, call.arguments)))
    }

    /// Makes several calls as one step. Each sees the ones before it, and if one fails, none has any effect.
    pub fn batch(&self, calls: Vec<Call>) -> Result<Reply> {
        let (outputs, outcome) = self.run("batch", calls, true)?;
        Ok(Reply { output: outputs.into(), outcome, set: ToolSet::Default })
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { session, set, profile, .. } = self;
        f.debug_struct("Toolbox")
            .field("session", session)
            .field("set", set)
            .field("profile", profile)
            .finish_non_exhaustive()
    }
}
