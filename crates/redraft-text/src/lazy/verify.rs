//! The verifier: takes the reading that a model's reply shows, has it judged, and compares the result with the reply.

use std::ops::Range;

use super::align::Side;
use super::edit::{self, EditHunk};
use super::file::File;
use super::list::Lister;
use super::marker::{self, Aside, aside};
use super::placement::Placement;
use super::rejection::Rejection;
use super::render::Placed;
use super::reply::{self, Piece, Witness};
use super::shape::{self, Dialect};
use super::text::{Text, same_lines, solid_lines, unfence};
use super::{Merged, choose, doubt, drift, indent, judge};

/// What the reply's agreement with one end of a window is worth.
const TRUST: f32 = 20.0;

pub(super) fn verify(file: &File<'_>, edit: &str, reply: &str) -> Result<Merged, Rejection> {
    let hunks = edit::parse(file, edit, &[])?;
    if same_lines(file.bytes, reply.as_bytes()) && choose::merge(file, edit).is_ok_and(|same| same == file.bytes) {
        return Ok(Merged { content: file.bytes.into(), repairs: Vec::new() });
    }
    let mut repairs = Vec::new();
    let reply = clean(file, &hunks, reply, &mut repairs)?;
    let mut pieces = reply::locate(file, &hunks, &reply)?;
    let spans = in_reply_order(&mut pieces, reply.len());
    let hunks: Vec<EditHunk<'_>> = pieces.iter().map(|piece| piece.hunk.clone()).collect();
    let witnesses = spans.into_iter().map(|it| it.map(|(span, room)| Witness::new(&file.text, &reply, span, room)));
    let placements: Vec<_> =
        hunks.iter().zip(witnesses).map(|(hunk, witness)| witnessed(file, hunk, witness)).collect();
    if placements.is_empty() {
        return Err(Rejection::not_applied());
    }
    let (picks, mut reading) = (choose::rank(file, &hunks, &placements)?.best, Vec::new());
    for ((piece, found), pick) in pieces.iter_mut().zip(&placements).zip(picks) {
        check_placeholders(file, &piece.hunk, &found[pick])?;
        keep_blank_lines(file, piece, &found[pick], &reply);
        reading.push(lay_out(file, piece, &found[pick], &reply)?);
    }
    let content = judge::write(file, &reading)?;
    if content == file.bytes {
        return Err(Rejection::not_applied());
    }
    repairs.extend(drift::repairs(file, &reading, &reply)?);
    Ok(Merged { content, repairs })
}

/// The window that the reply shows for a hunk or, if that has no warrant, the listed ones by how well they agree with it.
fn witnessed(file: &File<'_>, hunk: &EditHunk<'_>, witness: Option<Witness<'_>>) -> Vec<Placement> {
    let mut lister = Lister::new(file, hunk);
    let (start, end) = witness.as_ref().map_or((None, None), |it| (it.start, it.end));
    if let Some(shown) =
        start.zip(end).filter(|(start, end)| start <= end).and_then(|(start, end)| lister.fill(start..end))
    {
        return vec![shown];
    }
    lister.search(&(start.unwrap_or(0)..end.unwrap_or(file.text.len())));
    let mut found = std::mem::take(&mut lister.found);
    let Some(witness) = witness else { return found };
    // The reply may show one end alone.
    let near = found.first().map(|it| it.window.clone());
    let windows = [start, near.as_ref().map(|it| it.start), end].into_iter().flatten();
    let windows = windows
        .flat_map(|from| [end, near.as_ref().map(|it| it.end), start].into_iter().flatten().map(move |to| from..to));
    let is_useful = |it: &Range<usize>| it.start <= it.end && it.len() < 4 * hunk.lines.len() + 100;
    found.extend(windows.filter(is_useful).filter_map(|window| lister.fill(window)));
    for Placement { window, score, .. } in &mut found {
        *score += TRUST
            * (witness.agreement(&file.text, Side::Head, window.start)
                + witness.agreement(&file.text, Side::Tail, window.end));
    }
    found
}

/// Refuses a comment that speaks of code left out, where the reply has written it over that code.
fn check_placeholders(file: &File<'_>, hunk: &EditHunk<'_>, placement: &Placement) -> Result<(), Rejection> {
    for gap in placement.gaps(hunk) {
        let (new, old) = (&hunk.lines[gap.new], &file.text.lines[gap.old.clone()]);
        let is_code = |body: &str| !shape::is_filler(body) && !shape::is_comment(body);
        let is_lost = |body: &str| is_code(body) && !new.iter().any(|it| shape::are_alike(body, it.line.body));
        let suspect = new.iter().find(|it| doubt::may_be_placeholder(file, it) && marker::hints_at_kept(it.line.body));
        if let Some(line) = suspect.filter(|_| old.iter().filter(|it| is_lost(it.body)).count() >= new.len()) {
            return Err(Rejection::placeholder(&file.text, line.line.number, &gap.old));
        }
    }
    Ok(())
}

/// The reply without a wrapping fence or copied labels. A marker means that the model left part of the file out.
fn clean<'a>(
    file: &File<'_>,
    hunks: &[EditHunk<'_>],
    reply: &'a str,
    repairs: &mut Vec<String>,
) -> Result<Text<'a>, Rejection> {
    let mut lines = solid_lines(reply);
    let sent: foldhash::HashSet<&str> = hunks.iter().flat_map(|hunk| &hunk.lines).map(|line| line.line.body).collect();
    let edit_opens_file =
        |first: &str| hunks.first().and_then(|hunk| hunk.lines.first()).is_some_and(|line| line.line.body == first);
    if !lines.first().is_some_and(|line| edit_opens_file(line.body)) {
        unfence(&mut lines, &file.text);
    }
    let mut kept = Vec::with_capacity(lines.len());
    let mut labels = Vec::new();
    for line in lines {
        let is_foreign = !file.text.has(line.body) && !sent.contains(line.body);
        match is_foreign.then(|| aside(line.body)).flatten() {
            Some(Aside::Marker) => return Err(Rejection::marker_leaked(line.number)),
            Some(Aside::Label) => labels.push(line.number),
            _ => kept.push(line),
        }
    }
    if let Some(first) = labels.first() {
        repairs.push(format!("dropped {} of the edit's labels, the first at line {first} of the reply", labels.len()));
    }
    Ok(Text::new(kept))
}

/// A piece's lines in the reply, and the range around it that reaches to its neighbours.
type Span = (Range<usize>, Range<usize>);

/// Sorts the pieces as the reply has them. One that only deletes stays behind the piece before it.
fn in_reply_order(pieces: &mut Vec<Piece<'_>>, length: usize) -> Vec<Option<Span>> {
    let mut start = 0;
    let mut keyed: Vec<(usize, Piece<'_>)> = Vec::new();
    for piece in pieces.drain(..) {
        start = piece.span().map_or(start, |span| span.start);
        keyed.push((start, piece));
    }
    keyed.sort_by_key(|(start, _)| *start);
    pieces.extend(keyed.into_iter().map(|(_, piece)| piece));
    let spans: Vec<Range<usize>> = pieces.iter().filter_map(Piece::span).collect();
    let mut with_room = spans.iter().enumerate().map(|(k, span)| {
        let from = k.checked_sub(1).map_or(0, |k| spans[k].end.min(span.start));
        (span.clone(), from..spans.get(k + 1).map_or(length, |next| next.start.max(span.end)))
    });
    pieces.iter().map(|piece| piece.span().and_then(|_| with_room.next())).collect()
}

/// Agents are careless with blank lines in context. Where the reply has the file's, the edit did not mean to change them.
fn keep_blank_lines(file: &File<'_>, piece: &mut Piece<'_>, placement: &Placement, reply: &Text<'_>) {
    for pair in
        placement.anchors.windows(2).filter(|pair| pair[0].at + 1 == pair[1].at && pair[0].line + 1 == pair[1].line)
    {
        let own = file.text.blanks_before(pair[1].at);
        if piece.places[pair[0].line].and(piece.places[pair[1].line]).is_some_and(|at| reply.blanks_before(at) == own) {
            piece.hunk.lines[pair[1].line].blanks_before = own;
        }
    }
}

/// Indents a piece as the edit shows, or as the reply does where that fits the file better.
fn lay_out<'a>(
    file: &File<'a>,
    piece: &'a Piece<'a>,
    placement: &'a Placement,
    reply: &Text<'a>,
) -> Result<Placed<'a>, Rejection> {
    let hunk = &piece.hunk;
    let indent::Layout { mut indents, doubt } = indent::layout(file, hunk, placement);
    let mut theirs = indents.clone();
    for (indent, place) in theirs.iter_mut().zip(&piece.places) {
        if let Some(at) = place {
            *indent = reply.lines[*at].indent.into();
        }
    }
    if let Some(first) = (0..indents.len()).find(|&line| indents[line] != theirs[line]) {
        let misfits = |indents: &[std::borrow::Cow<'_, str>]| {
            indent::misfits(file, hunk, placement, |line| indents[line].len() as isize)
        };
        let moved = |line: usize| theirs[line].len() as isize - indents[line].len() as isize;
        // New lines move as a block or not at all, and context is where the file or the edit has it.
        let keeps_shape =
            placement.gaps(hunk).all(|gap| gap.new.clone().all(|line| moved(line) == moved(gap.new.start)));
        let strays = placement.anchors.iter().any(|anchor| {
            let indent = &theirs[anchor.line];
            *indent != indents[anchor.line]
                && indent != file.text.lines[anchor.at].indent
                && moved(anchor.line) != moved(0)
        });
        let fits =
            if doubt.is_some() { misfits(&theirs) <= misfits(&indents) } else { misfits(&theirs) < misfits(&indents) };
        // Indented context at the file's own depth shows that the edit's depths are meant as they stand.
        let is_firm = doubt.is_none()
            && (file.dialect == Dialect::Prose
                || (placement.anchors.iter().all(|anchor| anchor.shift == 0)
                    && placement.anchors.iter().any(|anchor| !indents[anchor.line].is_empty())));
        if is_firm || !keeps_shape || strays || !fits {
            return Err(Rejection::wrong_depth(hunk.lines[first].line.number));
        }
        indents = theirs;
    }
    Ok(Placed { hunk, placement, indents })
}
