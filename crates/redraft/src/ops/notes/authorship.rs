//! A commit's note, in version 3.0.0 of git-ai's open format.

use std::collections::BTreeMap;

use redraft_store::RepoPath;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Writer;

const SCHEMA: &str = "authorship/3.0.0";
/// The custom attribute that names the session, and marks a record as Redraft's.
const SESSION: &str = "redraft.session";

pub(super) struct Note {
    /// For each file as the note spells it, the lines of `key ranges`.
    files: BTreeMap<String, Vec<String>>,
    metadata: Value,
}

/// The format has no way to spell a name that holds a line break, or that is not UTF-8.
fn spell(path: &RepoPath) -> Option<String> {
    let name = str::from_utf8(path.bytes()).ok().filter(|name| !name.contains(['\n', '\r']))?;
    Some(if name.contains([' ', '\t']) || name.starts_with('"') || name == "---" {
        format!("\"{name}\"")
    } else {
        name.into()
    })
}

fn ranges(lines: &[usize]) -> String {
    let spell =
        |run: &[usize]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    lines.chunk_by(|a, b| a + 1 == *b).map(spell).collect::<Vec<_>>().join(",")
}

fn covers(ranges: &str, line: usize) -> bool {
    let covers = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first
            .parse()
            .ok()
            .zip(last.parse().ok())
            .is_some_and(|(first, last): (usize, usize)| (first..=last).contains(&line))
    };
    ranges.split(',').any(covers)
}

impl Note {
    pub fn new(commit: &str) -> Self {
        Self {
            files: BTreeMap::new(),
            metadata: json!({"schema_version": SCHEMA, "base_commit_sha": commit, "prompts": {}, "sessions": {}}),
        }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = format!("\n{}", str::from_utf8(bytes).ok()?);
        let (head, metadata) = text.split_once("\n---\n")?;
        let metadata: Value = serde_json::from_str(metadata).ok()?;
        let (mut files, mut file) = (BTreeMap::<_, Vec<_>>::new(), None);
        for line in head.lines().filter(|line| !line.is_empty()) {
            match line.strip_prefix("  ") {
                Some(entry) => files.entry(String::from(file?)).or_default().push(entry.into()),
                None => file = Some(line),
            }
        }
        let is_known = metadata["schema_version"] == SCHEMA && metadata.get("sessions").is_none_or(Value::is_object);
        is_known.then_some(Self { files, metadata })
    }

    pub fn add(&mut self, path: &RepoPath, lines: &[(usize, &Writer)], prompt_of: &dyn Fn(&str) -> Option<String>) {
        let Some(file) = spell(path) else { return };
        let mut by_step = BTreeMap::<_, (&Writer, Vec<usize>)>::new();
        lines.iter().for_each(|(line, it)| by_step.entry((&it.id, it.step)).or_insert((it, Vec::new())).1.push(*line));
        for (Writer { session, id, step, actor, turn, .. }, lines) in by_step.into_values() {
            let tool = actor.as_deref().unwrap_or("redraft");
            let digest: String =
                Sha256::digest(format!("{tool}:{id}"))[..7].iter().map(|byte| format!("{byte:02x}")).collect();
            self.files.entry(file.clone()).or_default().push(format!("s_{digest}::t_{step:014x} {}", ranges(&lines)));
            let record = &mut self.metadata["sessions"][format!("s_{digest}")];
            record["agent_id"] = json!({"tool": tool, "id": id, "model": "unknown"});
            let prompt = turn.as_ref().and_then(|turn| Some((format!("redraft.prompt.{turn}"), prompt_of(turn)?)));
            let known = [
                (SESSION.into(), Some(session)),
                ("redraft.actor".into(), actor.as_ref()),
                (format!("redraft.turn.{step}"), turn.as_ref()),
            ];
            for (name, value) in
                known.into_iter().filter_map(|(name, value)| Some((name, value?.clone()))).chain(prompt)
            {
                record["custom_attributes"][name] = value.into();
            }
        }
    }

    /// The text of the note that is `there` with this one's sessions, unless it has them or is of another format.
    pub fn added_to(self, there: Option<&[u8]>) -> Option<Vec<u8>> {
        let mut note = match there {
            None => self,
            Some(there) => Self::parse(there)?.with(self)?,
        };
        note.files.retain(|_, entries| !entries.is_empty());
        let file = |(name, entries): (&String, &Vec<String>)| format!("{name}\n  {}\n", entries.join("\n  "));
        Some(format!("{}---\n{:#}\n", note.files.iter().map(file).collect::<String>(), note.metadata).into())
    }

    fn with(mut self, other: Self) -> Option<Self> {
        let mut new = other.metadata["sessions"].as_object()?.clone();
        new.retain(|key, _| self.metadata["sessions"].get(key).is_none());
        for (file, entries) in other.files {
            let is_new = |entry: &String| entry.split_once("::").is_some_and(|(key, _)| new.contains_key(key));
            self.files.entry(file).or_default().extend(entries.into_iter().filter(is_new));
        }
        let has_grown = !new.is_empty();
        new.into_iter().for_each(|(key, record)| self.metadata["sessions"][key] = record);
        has_grown.then_some(self)
    }

    /// The step of Redraft's that wrote a line, if one did.
    pub fn writer(&self, path: &RepoPath, line: usize) -> Option<Writer> {
        self.files.get(&spell(path)?)?.iter().find_map(|entry| {
            let (session, trace) = entry.split_once(' ').filter(|it| covers(it.1, line))?.0.split_once("::t_")?;
            let (record, step) = (&self.metadata["sessions"][session], u64::from_str_radix(trace, 16).ok()?);
            let attribute = |name: &str| record["custom_attributes"][name].as_str().map(String::from);
            let turn = attribute(&format!("redraft.turn.{step}"));
            let prompt = turn.as_ref().and_then(|turn| attribute(&format!("redraft.prompt.{turn}")));
            let id = record["agent_id"]["id"].as_str()?.into();
            Some(Writer {
                session: attribute(SESSION)?,
                id,
                step,
                actor: attribute("redraft.actor"),
                turn,
                prompt,
                time: 0,
            })
        })
    }
}
