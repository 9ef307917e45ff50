//! Offers the readings of an ambiguous edit, and takes the one that is chosen.

use redraft_policy::Access;
use redraft_store::{Node, RepoPath, Version};
use redraft_text::{Document, lazy};

use crate::{
    base::{Code, Error, Result, reading::Reading, report::Diff},
    plan::{Draft, PlannedChange, PrivacyJudge},
};

const ID_DIGITS: usize = 5;
const PATCH_BYTES: usize = 20_000;

/// Its first half stands for the file, and the second for the result.
fn id(original: &[u8], content: &[u8]) -> String {
    [original, content].map(|bytes| format!("{:.ID_DIGITS$}", Version::name_for(bytes))).concat()
}

pub(super) fn offer(draft: &Draft, key: &RepoPath, original: &[u8], contents: Vec<Vec<u8>>) -> Result<Vec<Reading>> {
    let (gate, document) =
        (draft.gate.without_questions(), Document::decode(original).map_err(|it| Error::text(&draft.show(key), it))?);
    let may_show = gate.check(key, Access::Read).and_then(|()| gate.check_readable(&draft.call, key, original)).is_ok();
    let describe = |content: Vec<u8>| {
        let id = id(document.body(), &content);
        let [before, after] =
            [original.into(), document.encode(content)].map(|bytes: Vec<u8>| Node::File(0o644, bytes.into()));
        let file = PrivacyJudge::judge(&gate, None, &PlannedChange::new(key.clone(), before, after))?.for_reader();
        let mut patch =
            if may_show { String::from_utf8_lossy(&Diff::new(vec![file]).patch()).into() } else { String::new() };
        if patch.len() > PATCH_BYTES {
            patch.replace_range(patch.floor_char_boundary(PATCH_BYTES).., "\n[The rest is cut.]\n");
        }
        Ok(Reading { id, patch })
    };
    contents.into_iter().map(describe).collect()
}

pub(super) fn take(name: &str, body: &[u8], edit: &str, wanted: &str) -> Result<lazy::Merged> {
    let is_an_id = wanted.len() == 2 * ID_DIGITS && wanted.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_an_id && wanted[..ID_DIGITS] != id(body, b"")[..ID_DIGITS] {
        let hint = "Read it again, and send the edit without a reading.";
        return Err(Error::new(Code::Stale, "the file has changed since that reading was offered", hint));
    }
    let contents = lazy::merge(name, body, edit).map_or_else(|refusal| refusal.readings, |merged| vec![merged.content]);
    let content = contents.into_iter().find(|content| id(body, content) == wanted).ok_or_else(|| {
        Error::invalid(
            "this edit has no reading with that id",
            "Send the very same edit with an id that it was refused with, or leave the reading out.",
        )
    })?;
    Ok(lazy::Merged { content, repairs: Vec::new() })
}
