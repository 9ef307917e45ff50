//! The journal's files. Records go into two slots in turn, so that a torn write never takes the ledger with it.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::{Effect, Format, Ledger, Result, Store, Version, error::Context, state::to_json};

/// It holds only the format's number, as an open record, which is what makes Redraft's first release refuse.
/// In format 1 it was the one slot.
const GATE: &str = "journal";
const SLOTS: [&str; 2] = ["journal-0", "journal-1"];

/// The first byte of a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Mark {
    Open = b'+',
    Done = b'-',
    TakenBack = b'!',
}

/// A slot's first line. Readers need no more, however large the record is.
#[derive(Serialize, Deserialize)]
struct Header {
    /// As it is once the update is done.
    ledger: Ledger,
    /// The hash of the second line.
    record: Version,
}

/// Each slot's first line as it was last read, less its mark, and the ledger in it. A call asks many times.
#[derive(Default)]
pub(crate) struct Headers([Mutex<Option<Parsed>>; 2]);

/// A header's bytes, and the ledger in them.
type Parsed = (Vec<u8>, Arc<Ledger>);

/// What the slots say.
pub(crate) struct Journal {
    /// As the last update that was done left it.
    pub ledger: Arc<Ledger>,
    /// The slot of the update that is under way, or that a crash cut short.
    pub open: Option<&'static str>,
    /// The number of the newest update, done or not.
    pub newest: u64,
    /// Likewise, of the newest that moves a session.
    pub reshaped: u64,
    /// The slot that the ledger does not rest on.
    pub(super) free: &'static str,
    /// Whether the files are known to be durably in this format.
    pub(super) is_established: bool,
}

fn seal(json: &str) -> String {
    format!("{}{} {json}\n", char::from(Mark::Open as u8), Version::of(json.as_bytes()))
}

/// The mark and the JSON of a whole line. A torn one belongs to an update that had not begun.
fn unseal(line: &[u8]) -> Option<(u8, &str)> {
    let (mark, rest) = line.split_first()?;
    let (hash, json) = str::from_utf8(rest).ok()?.trim_end_matches('\n').split_once(' ')?;
    (hash.parse() == Ok(Version::of(json.as_bytes()))).then_some((*mark, json))
}

fn encode(ledger: Ledger, record: &Record) -> Result<String> {
    let json = to_json(record)?;
    Ok(seal(&to_json(&Header { ledger, record: Version::of(json.as_bytes()) })?) + &json + "\n")
}

fn decode(bytes: &[u8]) -> Result<Option<(Ledger, Record)>> {
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let Some((_, json)) = lines.next().and_then(unseal) else { return Ok(None) };
    let Header { ledger, record } = serde_json::from_str(json).or_corrupt("the journal")?;
    let line = lines.next().filter(|line| Version::of(line) == record);
    line.map(|line| Ok((ledger, serde_json::from_slice(line).or_corrupt("the journal")?))).transpose()
}

/// The record in a slot's `bytes`, if it is whole, as it would be written.
pub fn reencode(bytes: &[u8]) -> Option<Vec<u8>> {
    let (ledger, record) = decode(bytes).ok()??;
    encode(ledger, &record).ok().map(Into::into)
}

impl Store {
    pub(crate) fn journal_files(&self) -> [PathBuf; 3] {
        [GATE, SLOTS[0], SLOTS[1]].map(|name| self.state_path(name))
    }

    fn first_line(&self, name: &str) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        if let Some(file) = self.open_file(&self.state_path(name))? {
            BufReader::new(file).read_until(b'\n', &mut line).doing("read the journal")?;
        }
        Ok(line)
    }

    /// The format that the gate names, unless it is blank or closed.
    fn gate(&self) -> Result<Option<u32>> {
        let line = self.first_line(GATE)?;
        let Some((_, json)) = unseal(&line).filter(|(mark, _)| *mark == Mark::Open as u8) else { return Ok(None) };
        let value: serde_json::Value = serde_json::from_str(json).or_corrupt("the journal")?;
        let format = value["format"].as_u64().and_then(|format| format.try_into().ok()).unwrap_or(u32::MAX);
        Format::Journal.check(format).map(|()| Some(format))
    }

    /// The mark and the ledger of a slot, unless it is torn.
    fn header(&self, slot: usize) -> Result<Option<(u8, Arc<Ledger>)>> {
        let line = self.first_line(SLOTS[slot])?;
        let Some((mark, rest)) = line.split_first() else { return Ok(None) };
        let mut known = self.headers.0[slot].lock().unwrap_or_else(PoisonError::into_inner);
        if known.as_ref().is_none_or(|known| known.0 != rest) {
            let header = unseal(&line).map(|(_, json)| serde_json::from_str::<Header>(json).or_corrupt("the journal"));
            *known = header.transpose()?.map(|header| (rest.into(), header.ledger.into()));
        }
        Ok(known.as_ref().map(|known| (*mark, known.1.clone())))
    }

    pub(crate) fn journal(&self) -> Result<Journal> {
        let (format, mut slots) = (self.gate()?, Vec::new());
        for (slot, name) in SLOTS.into_iter().enumerate() {
            slots.extend(self.header(slot)?.map(|(mark, ledger)| (name, mark, ledger)));
        }
        slots.sort_by_key(|slot| slot.2.sequence);
        let (newest, reshaped) = slots.last().map_or((0, 0), |slot| (slot.2.sequence, slot.2.reshaped));
        // The older slot's mark is not synced, but a newer record shows that its update was done.
        let undone = slots.pop_if(|slot| slot.1 != Mark::Done as u8);
        let open = undone.as_ref().filter(|slot| slot.1 == Mark::Open as u8).map(|slot| slot.0);
        let done = slots.pop();
        let unused = SLOTS[usize::from(done.as_ref().is_some_and(|slot| slot.0 == SLOTS[0]))];
        Ok(Journal {
            open: (format == Some(1)).then_some(GATE).or(open),
            newest,
            reshaped,
            free: undone.map_or(unused, |slot| slot.0),
            is_established: format == Some(Format::Journal.newest()) && done.is_some(),
            ledger: done.map_or_else(|| self.ledger_of_format_1().map(Arc::new), |slot| Ok(slot.2))?,
        })
    }

    /// Brings the files to this format, and gives what must be synced for that.
    pub(super) fn establish_journal(&self) -> Result<[PathBuf; 2]> {
        let (gate, format) = (self.state_path(GATE), Format::Journal.newest());
        SLOTS.iter().try_for_each(|name| self.apply(Effect::Write(&self.state_path(name), None, b"", 0o600)))?;
        self.apply(Effect::Write(&gate, Some(0), seal(&format!(r#"{{"format":{format}}}"#)).as_bytes(), 0o600))?;
        Ok([gate, self.layout().state_dir()])
    }

    /// `None` if it is torn.
    pub(super) fn read_record(&self, slot: &str) -> Result<Option<Record>> {
        if slot == GATE {
            let line = self.first_line(GATE)?;
            return unseal(&line).map(|(_, json)| serde_json::from_str(json).or_corrupt("the journal")).transpose();
        }
        Ok(decode(&self.read_state(slot)?.unwrap_or_default())?.map(|(_, record)| record))
    }

    pub(super) fn write_record(&self, slot: &str, ledger: Ledger, record: &Record) -> Result<()> {
        self.apply(Effect::Write(&self.state_path(slot), Some(0), encode(ledger, record)?.as_bytes(), 0o600))
    }

    /// Blanks the records of finished updates, which may hold a prompt. The lock must be held.
    pub(crate) fn blank_records(&self) -> Result<()> {
        if self.journal()?.open.is_some() {
            return Ok(());
        }
        // A slot whose mark a power cut took back would need its record.
        self.sync(self.journal_files())?;
        for name in SLOTS {
            let (head, all) = (self.first_line(name)?.len(), self.read_state(name)?.unwrap_or_default().len());
            self.apply(Effect::Write(&self.state_path(name), Some(head as u64), &vec![b' '; all - head], 0o600))?;
        }
        Ok(())
    }

    pub(super) fn mark_record(&self, slot: &str, mark: Mark) -> Result<()> {
        self.apply(Effect::Write(&self.state_path(slot), Some(0), &[mark as u8], 0o600))
    }
}
