//! Where results and errors go, and the exit status.

use std::{
    cell::{OnceCell, RefCell},
    io::{self, IsTerminal, Write},
};

use anstream::{AutoStream, ColorChoice};
use redraft::{Code, Error, Result, Workspace};
use serde_json::{Map, Value, json};

use crate::render::Page;

const REFUSED: u8 = 1;
pub const USAGE: u8 = 2;
const FAULT: u8 = 3;

pub struct Output {
    json: bool,
    /// Whose recovery warnings are still to be shown.
    workspace: OnceCell<Workspace>,
    warnings: RefCell<Vec<String>>,
    /// Fields that go beside the error in JSON.
    evidence: OnceCell<Value>,
    /// An exit status that is not Redraft's to choose.
    status: OnceCell<i32>,
}

fn page_for(stream: &(impl anstream::stream::RawStream + IsTerminal)) -> Page {
    Page::new(AutoStream::choice(stream) != ColorChoice::Never, IsTerminal::is_terminal(stream))
}

impl Output {
    pub fn new(json: bool) -> Self {
        let (workspace, warnings, evidence, status) = Default::default();
        Self { json, workspace, warnings, evidence, status }
    }

    pub fn watch(&self, workspace: &Workspace) {
        self.workspace.get_or_init(|| workspace.clone());
    }

    /// Has the process exit with `status`, whatever the result.
    pub fn exit_with(&self, status: impl Into<i32>) {
        self.status.get_or_init(|| status.into());
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints to standard error, where standard output belongs to another program.
    pub fn aside(&self, text: impl FnOnce(&mut Page)) {
        let mut page = page_for(&io::stderr());
        text(&mut page);
        let (bytes, warnings) = page.finish();
        let _ = io::stderr().write_all(&bytes);
        self.warn(warnings);
    }

    /// Has `warning` go out with the result or the error, in whichever form that takes.
    pub fn warn_later(&self, warning: String) {
        self.warnings.borrow_mut().push(warning);
    }

    fn late_warnings(&self) -> Vec<String> {
        [self.workspace.get().map(Workspace::take_warnings).unwrap_or_default(), self.warnings.take()].concat()
    }

    /// Prints a command's result in one form or the other.
    pub fn result(&self, json: impl FnOnce() -> Value, text: impl FnOnce(&mut Page)) -> Result<()> {
        if self.json {
            return self.object(true, json());
        }
        let mut page = page_for(&io::stdout());
        text(&mut page);
        let (bytes, warnings) = page.finish();
        self.warn(warnings);
        self.raw(&bytes)
    }

    /// Like [`Self::result`], for a command that goes on to fail.
    pub fn evidence(&self, json: Value, text: impl FnOnce(&mut Page)) -> Result<()> {
        self.evidence.get_or_init(|| json);
        if self.json { Ok(()) } else { self.result(Value::default, text) }
    }

    fn object(&self, ok: bool, fields: Value) -> Result<()> {
        let mut object = Map::from_iter([("ok".into(), ok.into())]);
        if let Value::Object(fields) = fields {
            object.extend(fields);
        }
        for warning in self.late_warnings() {
            let list = object.entry("warnings").or_insert_with(|| json!([]));
            list.as_array_mut().into_iter().for_each(|list| list.push(warning.as_str().into()));
        }
        self.raw(format!("{}\n", Value::Object(object)).as_bytes())
    }

    /// Writes to standard output. A reader that has had enough is no error.
    pub fn raw(&self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let message = format!("the command succeeded, but its result could not be written: {error}");
                Err(Error::new(Code::Io, message, "`redraft log` shows what was done."))
            }
            _ => Ok(()),
        }
    }

    pub fn warn(&self, warnings: Vec<String>) {
        let mut page = page_for(&io::stderr());
        warnings.iter().for_each(|warning| page.notice("warning", warning));
        let _ = io::stderr().write_all(&page.finish().0);
    }

    pub fn finish(&self, result: Result<()>) -> i32 {
        let result = result.map_err(crate::hints::for_command_line);
        let fields = |error: &Error| crate::render::with(json!({"error": error}), json!(self.evidence.get()));
        let failed_json = |error: &Error| self.json && self.object(false, fields(error)).is_ok();
        let shown = result.as_ref().err().filter(|error| !failed_json(error));
        self.warn(self.late_warnings());
        if let Some(error) = shown {
            let mut page = page_for(&io::stderr());
            page.notice(&format!("error[{}]", error.code()), error.message());
            page.notice("hint", error.hint());
            crate::conflicts::describe(&mut page, error.conflicts());
            crate::conflicts::describe_readings(&mut page, error);
            let _ = io::stderr().write_all(&page.finish().0);
        }
        if let Some(status) = self.status.get() {
            return *status;
        }
        result.map_or_else(|error| if error.code().is_fault() { FAULT } else { REFUSED }.into(), |()| 0)
    }

    /// Prints help, the version, or what is wrong with the command line.
    pub fn usage(&self, error: &clap::Error) -> i32 {
        if self.json && error.use_stderr() {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let message = cause.split_whitespace().collect::<Vec<_>>().join(" ");
            let hint = "Run `redraft --help`, or `redraft COMMAND --help`.";
            let _ = self.object(false, json!({"error": {"code": "usage", "message": message, "hint": hint}}));
        } else {
            let _ = error.print();
        }
        if error.use_stderr() { USAGE.into() } else { 0 }
    }
}
