//! Makes a toolbox's calls as one step, and asks about those that are sensitive.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use redraft::{
    Result,
    report::Outcome,
    unstable::{self, Approval, Mark, Question, Reply},
};
use serde_json::{Value, json};

use crate::{
    ApprovalRequest, Call, Decision, Risk, ToolSet, Toolbox,
    hints::for_model,
    toolbox::Approver,
    tools::{Context, Wording},
};

/// How often a handler may edit one call, so that one which always edits cannot loop.
const MAX_EDITS: usize = 8;
const NOT_KEPT: &str = "[This request has been made before, and what this call gave then was not kept.]";

impl Toolbox {
    pub(crate) fn run(&self, label: &str, calls: Vec<Call>, is_batch: bool) -> Result<(Vec<Value>, Option<Outcome>)> {
        let result = self.make_step(label, calls, is_batch);
        if self.is_direct { result } else { result.map_err(for_model) }
    }

    fn make_step(&self, label: &str, calls: Vec<Call>, is_batch: bool) -> Result<(Vec<Value>, Option<Outcome>)> {
        let session = unstable::asking_to_land(&self.session.with_tool(label));
        let session = unstable::for_call(&session, || {
            let mut described = json!([self.set.name(), is_batch, calls]);
            described.sort_all_objects();
            described.to_string()
        });
        let session = if self.is_direct { session } else { unstable::for_tools(&session) };
        let session = if self.set == ToolSet::Kedi { unstable::guarding_templates(&session) } else { session };
        let (first, kept) = unstable::kept_output(&session)?.unzip();
        if let Some(outputs) = kept.flatten().and_then(|kept| serde_json::from_str(&kept).ok()) {
            return Ok((outputs, first));
        }

        let transaction = session.transaction();
        let start = Mark::of(&transaction);
        let mut context = Context { toolbox: self, transaction, session, set: self.set, is_batch, outcome: None };
        let (mut wordings, course) = (Vec::<Wording>::new(), SharedCourse::default());
        for (index, call) in calls.into_iter().enumerate() {
            let reads = self.find(&call.tool).is_ok_and(|tool| tool.risk() == Risk::ReadOnly);
            let before = Mark::of(&context.transaction);
            let place = |error| unstable::in_context(error, &format!("call {} of the batch", index + 1));
            wordings.push(match reads && first.is_some() {
                true => Box::new(|_| NOT_KEPT.into()),
                false => self
                    .plan(&mut context, call, &course)
                    .map_err(|error| if is_batch { place(error) } else { error })?,
            });
            course.get().differs_from_step |= before.is_current(&context.transaction);
        }
        let writes = is_batch || !start.is_current(&context.transaction);
        let outcome = if writes { Some(context.transaction.commit()?) } else { context.outcome };
        let outputs: Vec<_> = wordings.into_iter().map(|wording| wording(outcome.as_ref())).collect();
        let course = std::mem::take(&mut *course.get());
        // A repeat needs no approval, so it must not show what did.
        let may_be_secret = course.was_approved || self.is_direct || unstable::is_approved(&self.session);
        if writes && first.is_none() && course.differs_from_step && !may_be_secret {
            // The step is made, so this must not fail the call.
            let _ = unstable::keep_output(&context.session, || json!(outputs).to_string());
        }
        Ok((outputs, outcome))
    }

    fn approver(&self) -> Option<&Arc<Approver>> {
        self.approver.as_ref().filter(|_| !self.is_direct && !unstable::is_approved(&self.session))
    }

    /// Plans one call. An approval covers what was asked about, in that call with those arguments, and nothing else.
    fn plan(&self, context: &mut Context<'_>, mut call: Call, course: &SharedCourse) -> Result<Wording> {
        let tool = self.find(&call.tool)?;
        let Some(approver) = self.approver() else { return (tool.plan)(context, &call.arguments) };
        let (start, unapproved, mut edits) = (Mark::of(&context.transaction), context.session.clone(), 0);
        loop {
            let approval = asking(approver.clone(), call.clone(), course.clone(), edits < MAX_EDITS);
            unstable::set_approval(&mut context.transaction, approval.clone());
            context.session = unstable::with_approval(&unapproved, approval);
            let wording = (tool.plan)(context, &call.arguments);
            context.session = unapproved.clone();
            unstable::set_approval(&mut context.transaction, Approval::None);
            let Some(arguments) = course.get().edited.take() else { return wording };
            (call.arguments, edits, course.get().differs_from_step) = (arguments, edits + 1, true);
            start.rewind(&mut context.transaction);
        }
    }
}

/// How the calls went.
#[derive(Default)]
struct Course {
    /// Whether their output needs more than the arguments and the step to be worded again.
    differs_from_step: bool,
    was_approved: bool,
    /// The arguments that the handler wants in place of those that it was asked about.
    edited: Option<Value>,
}

#[derive(Clone, Default)]
struct SharedCourse(Arc<Mutex<Course>>);

impl SharedCourse {
    fn get(&self) -> MutexGuard<'_, Course> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Has `approver` answer the questions that `call` raises.
fn asking(approver: Arc<Approver>, call: Call, course: SharedCourse, may_edit: bool) -> Approval {
    Approval::asking(move |question: &Question| {
        let request = ApprovalRequest {
            tool: call.tool.clone(),
            arguments: call.arguments.clone(),
            risk: Risk::Sensitive,
            reason: question.reason().into(),
            flags: question.flags().into(),
            diff: question.diff().clone(),
            subjects: question.subjects().into(),
        };
        match approver(&request) {
            Decision::Allow => {
                course.get().was_approved = true;
                Reply::Yes
            }
            Decision::Edit(arguments) if may_edit => {
                course.get().edited = Some(arguments);
                Reply::Withdrawn
            }
            Decision::Edit(_) | Decision::Deny => Reply::No(None),
            Decision::DenyWith(reason) => Reply::No(Some(reason)),
        }
    })
}
