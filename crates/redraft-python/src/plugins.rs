//! Python objects as the engine's rules, merge providers and approval handler.

use pyo3::{
    exceptions::{PyException, PyTypeError},
    prelude::*,
    types::{PyBool, PyDict},
};
use redraft::{Code, Verdict, report};
use redraft_agent::Decision;

use crate::{
    calls::{call_back, has_raised, json},
    report::{ApprovalRequest, FileDiff},
};

/// An object with a `name`, which is read once.
pub struct Plugin {
    name: String,
    object: Py<PyAny>,
}

impl Plugin {
    /// Checks now that `object` has the methods, and not in the middle of an edit.
    pub fn new(object: Bound<'_, PyAny>, methods: &[&str]) -> PyResult<Self> {
        methods.iter().try_for_each(|method| object.getattr(*method).map(drop))?;
        Ok(Self { name: object.getattr("name")?.extract()?, object: object.unbind() })
    }
}

fn wrong_answer(who: &str, wanted: &str, given: &Bound<'_, PyAny>) -> PyErr {
    PyTypeError::new_err(format!("{who} must return {wanted}, not {}", given.get_type()))
}

impl redraft::Rule for Plugin {
    fn name(&self) -> &str {
        &self.name
    }

    fn hides(&self, path: &str) -> bool {
        call_back(true, |py| {
            let answer = self.object.bind(py).call_method1("hides", (path,))?;
            answer.extract().map_err(|_| wrong_answer("a rule's hides", "True or False", &answer))
        })
    }

    fn judge(&self, file: &report::FileDiff) -> Verdict {
        call_back(Verdict::Deny("the rule raised an exception".into()), |py| {
            let answer = self.object.bind(py).call_method1("judge", (FileDiff::from(file.clone()),))?;
            if answer.is_none() {
                return Ok(Verdict::Pass);
            }
            let package = py.import("redraft")?;
            for (class, verdict) in [("Deny", Verdict::Deny as fn(String) -> Verdict), ("Ask", Verdict::Ask)] {
                if answer.is_instance(&package.getattr(class)?)? {
                    return Ok(verdict(answer.getattr("reason")?.extract()?));
                }
            }
            Err(wrong_answer("a rule's judge", "None, Ask or Deny", &answer))
        })
    }
}

#[pyclass(frozen, get_all, module = "redraft")]
pub struct MergeRequest {
    path: String,
    original: String,
    edit: String,
    instructions: String,
    model: Option<String>,
}

impl redraft::MergeProvider for Plugin {
    fn name(&self) -> &str {
        &self.name
    }

    fn merge(&self, request: &redraft::MergeRequest<'_>) -> redraft::Result<String> {
        let failed = |cause: String| redraft::Error::new(Code::ProviderFailed, cause, "Try again, or merge locally.");
        let request = MergeRequest {
            path: request.path.into(),
            original: request.original.into(),
            edit: request.edit.into(),
            instructions: request.instructions.into(),
            model: request.model.map(Into::into),
        };
        call_back(Err(failed("it was interrupted".into())), |py| {
            match self.object.bind(py).call_method1("merge", (request,)) {
                Ok(merged) => merged.extract().map(Ok).map_err(|_| wrong_answer("a provider's merge", "str", &merged)),
                // A model's client raises when the service is down, and the next merger should then have its turn.
                Err(raised) if raised.is_instance_of::<PyException>(py) => {
                    Ok(Err(failed(raised.to_string()).caused_by(raised)))
                }
                Err(raised) => Err(raised),
            }
        })
    }
}

/// Keeps the local merger from writing the edit after a provider was interrupted, as by Ctrl-C.
pub struct Interruption;

impl redraft::Rule for Interruption {
    fn name(&self) -> &str {
        "interrupted"
    }

    fn judge(&self, _: &report::FileDiff) -> Verdict {
        if has_raised() { Verdict::Deny("its merge was interrupted".into()) } else { Verdict::Pass }
    }
}

pub fn decide(approver: &Py<PyAny>, request: &redraft_agent::ApprovalRequest) -> Decision {
    call_back(Decision::Deny, |py| {
        let answer = approver.bind(py).call1((ApprovalRequest::from(request.clone()),))?;
        // Only `True` allows: a coroutine or the string "deny" would be truthy too.
        if let Ok(allows) = answer.cast::<PyBool>() {
            Ok(if allows.is_true() { Decision::Allow } else { Decision::Deny })
        } else if answer.is_none() {
            Ok(Decision::Deny)
        } else if answer.is_instance_of::<PyDict>() {
            Ok(Decision::Edit(json(&answer)?))
        } else if answer.is_instance(&py.import("redraft")?.getattr("Deny")?)? {
            Ok(Decision::DenyWith(answer.getattr("reason")?.extract()?))
        } else {
            Err(wrong_answer("an approver", "True, False, Deny or a dict of arguments", &answer))
        }
    })
}
