//! Calls that are planned now and made later.

use redraft::{
    Result, Session,
    report::{Diff, Proposal},
    unstable::proposals,
};
use serde_json::{Value, json};

use crate::{Answer, Call, Reply, Toolbox};

impl Toolbox {
    /// Plans a call, and gives its diff and a token for [`Self::apply`]. No file or ref changes, and no handler is
    /// asked. What the policy forbids is an error at once.
    ///
    /// ```
    /// # use redraft_agent::{ToolSet, Toolbox};
    /// # let folder = tempfile::tempdir()?;
    /// # let tools = Toolbox::new(&redraft::Workspace::open(&folder)?.current_session(), ToolSet::Default);
    /// let arguments = serde_json::json!({"file_path": "a.txt", "file_contents": "one\n"});
    /// let proposal = tools.prepare("create_file", arguments)?;
    /// assert!(proposal.diff.files[0].hunks().ends_with("+one\n") && !proposal.needs_approval);
    /// assert!(tools.apply(&proposal.token).is_ok() && tools.apply(&proposal.token).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn prepare(&self, tool: &str, arguments: Value) -> Result<Proposal> {
        let request = self.request(tool, arguments);
        proposals::prepare(&self.session, request.clone(), |session| self.diff_of(session, &request))
    }

    /// Makes a proposal's call, as approved, in this process or a later one. A lazy edit is not merged again.
    ///
    /// It is [`Stale`](redraft::Code::Stale) if a file that it changes has changed, or a squash would land anything else. A
    /// token that is used, expired or of another workspace is [`NotFound`](redraft::Code::NotFound). A refusal does not use it up.
    pub fn apply(&self, token: &str) -> Result<Reply> {
        proposals::apply(&self.session, token, |session, request| self.make(session, request))
    }

    /// For a framework that pauses a run for approval, and keeps only the call and its `id`. If the call needs approval,
    /// this gives its proposal and holds it for [`Self::resume`]. Asking again never replaces what is held.
    pub fn hold(&self, id: &str, tool: &str, arguments: &str) -> Result<Option<Proposal>> {
        let Ok(call) = Call::parse(tool, arguments) else { return Ok(None) };
        let request = self.request(tool, call.arguments);
        proposals::hold(&self.session, id, request.clone(), |session| self.diff_of(session, &request))
    }

    /// Like [`Self::answer`], except that a call which is [held](Self::hold) is applied as approved. So call it only once
    /// the framework lets the call run.
    pub fn resume(&self, id: &str, tool: &str, arguments: &str) -> Answer {
        let resume = |call: Call| {
            let request = self.request(tool, call.arguments);
            proposals::resume(&self.session, id, &request, |session| self.make(session, &request))
        };
        Answer::new(self.set, Call::parse(tool, arguments).and_then(resume))
    }

    fn request(&self, tool: &str, arguments: Value) -> Value {
        json!({"set": self.set.name(), "direct": self.is_direct, "tool": tool, "arguments": arguments})
    }

    fn diff_of(&self, session: &Session, request: &Value) -> Result<Option<Diff>> {
        Ok(self.make(session, request)?.outcome.map(|outcome| outcome.diff))
    }

    fn make(&self, session: &Session, request: &Value) -> Result<Reply> {
        let text = |key: &str| request[key].as_str().unwrap_or_default();
        let (set, is_direct) = (text("set").parse()?, request["direct"] == true);
        let tools = Self { session: session.clone(), set, is_direct, approver: None, ..self.clone() };
        tools.call(text("tool"), request["arguments"].clone())
    }
}
