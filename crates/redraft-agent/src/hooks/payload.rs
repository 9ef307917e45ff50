//! Reads what a harness sends. Fields that Redraft does not need are skipped, whatever they hold.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
    time::Duration,
};

use redraft::{
    Code, Error, Result,
    unstable::observe::{self, Edit, Named},
};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Visitor},
};
use serde_json::Value;

use super::{
    harness::{Harness, Tool},
    shell::Script,
};

/// A JSON string that need not be Unicode: JavaScript sends half a surrogate pair where it has cut a string.
#[derive(Debug)]
struct Text(Vec<u8>);

impl Text {
    fn lossy(&self) -> String {
        String::from_utf8_lossy(&self.0).into()
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Text;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> std::result::Result<Text, E> {
                Ok(Text(bytes.into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

#[derive(Deserialize)]
struct Common {
    session_id: Text,
    cwd: String,
    tool_name: Option<String>,
    tool_use_id: Option<Text>,
    turn_id: Option<Text>,
    prompt_id: Option<Text>,
    prompt: Option<Text>,
}

#[derive(Deserialize)]
struct WithInput<T> {
    tool_input: T,
}

/// The arguments of all the tools that Redraft knows.
#[derive(Debug, Deserialize)]
struct Input {
    #[serde(alias = "notebook_path", alias = "filePath")]
    file_path: Option<String>,
    content: Option<Text>,
    new_source: Option<Text>,
    #[serde(alias = "oldString")]
    old_string: Option<Text>,
    #[serde(alias = "newString")]
    new_string: Option<Text>,
    #[serde(default, alias = "replaceAll", alias = "allow_multiple")]
    replace_all: Value,
    #[serde(default)]
    edits: Vec<Input>,
    #[serde(alias = "patchText")]
    command: Option<Text>,
    #[serde(alias = "workdir")]
    dir_path: Option<Text>,
    #[serde(default, alias = "is_background")]
    run_in_background: Value,
}

impl Input {
    fn added(&self) -> String {
        let own = [&self.content, &self.new_source, &self.new_string].into_iter().flatten().map(Text::lossy);
        own.chain(self.edits.iter().map(Self::added)).collect::<Vec<_>>().join("\n")
    }

    fn edit(&self) -> Option<Edit> {
        let pair = |it: &Self| {
            Some((it.old_string.as_ref()?.lossy(), it.new_string.as_ref()?.lossy(), it.replace_all == true))
        };
        let pairs: Vec<_> = [self].into_iter().chain(&self.edits).filter_map(pair).collect();
        self.content
            .as_ref()
            .map(|text| Edit::Write(text.lossy()))
            .or((!pairs.is_empty()).then_some(Edit::Replace(pairs)))
    }
}

/// What a call is going to do.
pub(super) enum Action {
    Edits(Vec<Named>),
    /// Anything may change. An unknown tool has an empty line.
    Runs {
        line: String,
        script: Script,
        dir: PathBuf,
    },
    Reads(PathBuf),
    /// It goes to Redraft's own server.
    CallsRedraft,
}

pub(super) struct ToolCall {
    /// The same before and after the tool.
    pub id: String,
    pub tool: String,
    pub action: Action,
}

pub(super) struct Payload<'a> {
    input: &'a [u8],
    common: Common,
}

fn malformed(cause: impl fmt::Display) -> Error {
    let message = format!("the hook's payload cannot be read: {:.300}", cause.to_string());
    Error::new(Code::InvalidInput, message, "A harness sends it as JSON. Check that the hook names the right harness.")
}

fn read<T: DeserializeOwned>(input: &[u8]) -> Result<T> {
    serde_json::from_slice(input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input)).map_err(malformed)
}

pub(super) fn event_name(input: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Named {
        hook_event_name: String,
    }
    read(input).map(|named: Named| named.hook_event_name)
}

impl<'a> Payload<'a> {
    pub fn parse(input: &'a [u8]) -> Result<Self> {
        let payload = Self { input, common: read(input)? };
        if payload.cwd().is_absolute() { Ok(payload) } else { Err(malformed("`cwd` is not an absolute path")) }
    }

    pub fn cwd(&self) -> PathBuf {
        self.common.cwd.as_str().into()
    }

    pub fn session_id(&self) -> &[u8] {
        &self.common.session_id.0
    }

    /// What tells this prompt from the last one, and its text.
    pub fn turn(&self) -> (String, String) {
        let Common { turn_id, prompt_id, prompt, .. } = &self.common;
        let key = turn_id.as_ref().or(prompt_id.as_ref()).or(prompt.as_ref()).map_or(&[][..], |text| &text.0);
        (observe::digest(key), prompt.as_ref().map(Text::lossy).unwrap_or_default())
    }

    pub fn tool_call(&self, harness: Harness) -> Result<ToolCall> {
        let missing = |field| malformed(format_args!("missing field `{field}`"));
        let tool = self.common.tool_name.clone().ok_or_else(|| missing("tool_name"))?;
        let id = |input: &dyn fmt::Debug| match &self.common.tool_use_id {
            Some(id) if !id.0.is_empty() => observe::digest(&id.0),
            _ => observe::digest(format!("{tool} {input:?}").as_bytes()),
        };
        let Some(&(_, sort)) = harness.tools().iter().find(|known| known.0 == tool) else {
            let input = read::<WithInput<Value>>(self.input).ok().map(|with| with.tool_input);
            let is_ours = tool.starts_with("redraft_") || tool.starts_with("mcp_") && tool.contains("redraft");
            let action = if is_ours {
                Action::CallsRedraft
            } else {
                Action::Runs { line: String::new(), script: Script::default(), dir: self.cwd() }
            };
            return Ok(ToolCall { id: id(&input), tool, action });
        };
        let input = read::<WithInput<Input>>(self.input)?.tool_input;
        let line = input.command.as_ref().map(Text::lossy).unwrap_or_default();
        let path = || {
            let path =
                input.file_path.as_deref().filter(|path| !path.is_empty()).ok_or_else(|| missing("file_path"))?;
            // Gemini CLI drops the mark with which a prompt names a file.
            let bare = path.strip_prefix('@').filter(|_| harness == Harness::Gemini && !self.cwd().join(path).exists());
            Ok::<_, Error>(self.cwd().join(bare.unwrap_or(path)))
        };
        let action = match sort {
            Tool::Shell | Tool::OtherShell => {
                let mut script = if sort == Tool::Shell { Script::parse(&line) } else { Script::default() };
                script.leaves_a_job |= input.run_in_background == true && !script.only_reads();
                Action::Runs {
                    line,
                    script,
                    dir: self.cwd().join(input.dir_path.as_ref().map(Text::lossy).unwrap_or_default()),
                }
            }
            Tool::Patch => Action::Edits(
                observe::files_of_patch(&line)?
                    .into_iter()
                    .map(|it| Named { path: self.cwd().join(&it.path), ..it })
                    .collect(),
            ),
            Tool::File => Action::Edits(vec![Named { path: path()?, added: Some(input.added()), edit: input.edit() }]),
            Tool::Read => Action::Reads(path()?),
        };
        Ok(ToolCall { id: id(&input), tool, action })
    }

    /// How long the call ran, less any wait for permission.
    pub fn duration(&self) -> Option<Duration> {
        #[derive(Deserialize)]
        struct Timed {
            duration_ms: f64,
        }
        Duration::try_from_secs_f64(read::<Timed>(self.input).ok()?.duration_ms / 1000.0).ok()
    }

    pub fn has_failed(&self) -> bool {
        #[derive(Deserialize)]
        struct Response {
            error: Option<serde::de::IgnoredAny>,
        }
        #[derive(Deserialize)]
        struct Answered {
            tool_response: Response,
        }
        event_name(self.input).is_ok_and(|name| name.ends_with("Failure"))
            || read::<Answered>(self.input).is_ok_and(|it| it.tool_response.error.is_some())
    }

    /// The ids of the latest calls that Claude Code's transcript says were not let through.
    pub fn rejected_calls(&self) -> Vec<String> {
        const TAIL_BYTES: i64 = 1 << 20;
        #[derive(Deserialize)]
        struct Recorded {
            transcript_path: PathBuf,
        }
        let (path, mut tail) =
            (read::<Recorded>(self.input).map(|it| it.transcript_path).ok().filter(|it| it.is_file()), Vec::new());
        if let Some(mut file) = path.and_then(|path| File::open(path).ok()) {
            // A shorter one is read from its start.
            let _ = (file.seek(SeekFrom::End(-TAIL_BYTES)), file.read_to_end(&mut tail));
        }
        let tail = String::from_utf8_lossy(&tail);
        let entries = tail
            .lines()
            .filter(|line| line.contains("toolDenialKind"))
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let ids = |entry: Value| {
            let results = entry["message"]["content"].as_array().filter(|_| entry["toolDenialKind"].is_string());
            results
                .into_iter()
                .flatten()
                .filter_map(|it| Some(observe::digest(it["tool_use_id"].as_str()?.as_bytes())))
                .collect::<Vec<_>>()
        };
        entries.flat_map(ids).collect()
    }
}
