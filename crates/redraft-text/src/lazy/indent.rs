//! Works out how deep each line of a placed hunk goes. Agents often send a snippet at the wrong depth.

use std::borrow::Cow;

use super::edit::{EditHunk, Sign};
use super::file::File;
use super::placement::{Link, Placement};
use super::text::Line;
use super::{shape, wrap};

/// A hunk is not moved in further than this, so that the result stays in proportion to the input.
const DEEPEST_SHIFT: isize = 200;

pub(super) struct Layout<'a> {
    /// The indentation of each of the hunk's lines.
    pub indents: Vec<Cow<'a, str>>,
    /// The index of a line whose depth the edit leaves in doubt.
    pub doubt: Option<usize>,
}

pub(super) fn layout<'a>(file: &File<'a>, hunk: &EditHunk<'a>, placement: &Placement) -> Layout<'a> {
    let old = |anchor: &Link| &file.text.lines[anchor.at];
    let anchors = &placement.anchors;
    let mut indents = in_file_style(file, hunk, placement);
    let is_diff = hunk.has(Sign::Plus) || hunk.has(Sign::Minus);
    let shifts: Vec<isize> =
        anchors.iter().map(|anchor| old(anchor).depth() - indents[anchor.line].len() as isize).collect();
    // A diff never moves its context. Otherwise one space is a slip, and a snippet's first line is often trimmed.
    let is_slip = |k: usize, shift: isize| {
        let line = &hunk.lines[anchors[k].line];
        let is_trimmed = line.line.number == 1 && line.line.indent.is_empty() && shifts[k] > shift;
        let is_one_space = (shifts[k] - shift).abs() == 1
            && !line.line.indent.contains('\t')
            && !old(&anchors[k]).indent.contains('\t');
        let is_realigned = anchors[k].line > k.checked_sub(1).map_or(0, |above| anchors[above].line + 1);
        is_diff || (is_one_space && !is_realigned) || is_trimmed
    };
    let (shift, mut doubt) = match base_shift(file, hunk, placement, &indents, &shifts, is_diff) {
        (shift, _) if shift > DEEPEST_SHIFT => (0, Some(0)),
        found => found,
    };
    let unit = anchors
        .iter()
        .map(old)
        .chain(file.text.lines.get(placement.window.start))
        .find_map(|line| line.indent.chars().next());
    for (index, indent) in indents.iter_mut().enumerate().filter(|_| shift != 0) {
        match usize::try_from(indent.len() as isize + shift) {
            Ok(depth) if shift < 0 => *indent = indent[indent.len() - depth..].to_owned().into(),
            Ok(_) => {
                let unit = unit.unwrap_or(' ');
                if indent.starts_with(|own| own != unit) && !placement.is_anchored(index) {
                    doubt = doubt.or(Some(index).filter(|_| !hunk.lines[index].line.body.starts_with('*')));
                }
                *indent = (unit.to_string().repeat(shift.unsigned_abs()) + indent).into();
            }
            Err(_) => doubt = doubt.or(Some(index).filter(|&index| !placement.is_anchored(index))),
        }
    }
    let only_reindents = anchors.len() == hunk.lines.len() && anchors.len() == placement.window.len();
    for (k, anchor) in anchors.iter().enumerate() {
        // Among lines that move, one whose tabs become as many spaces has moved too.
        let is_among_moved =
            || shifts[k.saturating_sub(1)..shifts.len().min(k + 2)].iter().any(|&other| other != shift);
        if only_reindents && shift == 0 && shifts[k] == 0 && is_among_moved() {
            continue;
        }
        if shifts[k] == shift || is_slip(k, shift) {
            indents[anchor.line] = old(anchor).indent.into();
            continue;
        }
        // Context moves in or out when a block is opened or closed above it. Otherwise it may be mistyped.
        let is_explained = match k.checked_sub(1) {
            Some(above) => {
                shifts[above] == shifts[k] || anchors[above].line + 1 < anchor.line || anchors[above].at + 1 < anchor.at
            }
            None => anchor.line > 0,
        };
        let cuts_a_block = anchor.line + 1 == hunk.lines.len()
            && file
                .text
                .lines
                .get(anchor.at + 1)
                .is_some_and(|next| next.depth() > old(anchor).depth() || shape::closes(old(anchor).body));
        // A hunk that only changes depths cannot also be taken to be at the wrong one.
        if (!is_explained && !only_reindents) || cuts_a_block || (only_reindents && shift != 0) {
            doubt = doubt.or(Some(anchor.line));
        }
    }
    Layout { indents, doubt }
}

/// How much deeper the file is than the hunk, and the first line if that is a guess.
fn base_shift(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    indents: &[Cow<'_, str>],
    shifts: &[isize],
    is_diff: bool,
) -> (isize, Option<usize>) {
    let text = &file.text;
    let depth = |line: usize| indents[line].len() as isize;
    if let Some(wrap) = wrap::find(file, hunk, placement, depth).filter(|_| !is_diff) {
        return (wrap.shift, (!wrap.is_sure).then_some(0));
    }
    let replaced = text.lines[placement.window.clone()].first();
    let (Some(top), Some(&first), Some(&last)) = (placement.anchors.first(), shifts.first(), shifts.last()) else {
        let fits = |shift: isize| misfits(file, hunk, placement, |line| depth(line) + shift);
        let shift = replaced.map_or(0, |line| line.depth() - depth(0));
        return (if fits(shift) < fits(0) || hunk.lines.len() == 1 { shift } else { 0 }, None);
    };
    if is_diff {
        let minus = placement.anchors.iter().position(|anchor| hunk.lines[anchor.line].sign == Sign::Minus);
        return (minus.map_or(first, |k| shifts[k]), None);
    }
    // A block's head and its closing bracket agree, whatever has moved between them.
    if top.line == 0
        && first == last
        && placement.anchors.last().is_some_and(|it| {
            hunk.lines[it.line].holder == Some(hunk.lines[0].line.number)
                && shape::closes(hunk.lines[it.line].line.body)
        })
    {
        return (first, None);
    }
    let is_trimmed = top.line == 0 && hunk.lines[0].line.number == 1 && depth(0) == 0 && first > 0;
    // What a new block wraps is at its old depth by chance.
    let wrapper = (1..hunk.lines.len()).find(|&line| {
        depth(line) == 0 && !placement.is_anchored(line) && shape::is_control(hunk.lines[line].line.body)
    });
    let is_wrapped = |line: usize| depth(line) > 0 && wrapper.is_some_and(|wrapper| wrapper < line);
    let mut others = placement.anchors.iter().zip(shifts).skip(1);
    if is_trimmed && others.any(|(anchor, &shift)| shift == 0 && !is_wrapped(anchor.line)) {
        return (0, None);
    }
    if is_trimmed && shifts.len() == 1 && hunk.lines.len() > 1 {
        let fits =
            |shift: isize| misfits(file, hunk, placement, |line| depth(line) + if line == 0 { first } else { shift });
        return (if fits(0) < fits(first) { 0 } else { first }, None);
    }
    if top.line == 0 || first == 0 {
        return (first, None);
    }
    // New lines come first. They may wrap or unwrap the context, whose depth then says nothing of the hunk's.
    let outermost = replaced.map_or(first, |line| line.depth() - depth(0));
    if outermost == first {
        (first, None)
    } else if outermost == 0 || last == 0 {
        (0, None)
    } else {
        let fits = |shift: isize| misfits(file, hunk, placement, |line| depth(line) + shift);
        let shift = [first, outermost, 0].into_iter().min_by_key(|&shift| fits(shift)).unwrap_or(first);
        (shift, (fits(first) == fits(outermost)).then_some(0))
    }
}

/// The hunk's indentation, with spaces turned to tabs or back if its context shows that the file has the other.
fn in_file_style<'a>(file: &File<'a>, hunk: &EditHunk<'a>, placement: &Placement) -> Vec<Cow<'a, str>> {
    let all = |indent: &str, byte: u8| !indent.is_empty() && indent.bytes().all(|other| other == byte);
    let mut pairs =
        placement.anchors.iter().map(|anchor| (hunk.lines[anchor.line].line.indent, file.text.lines[anchor.at].indent));
    let (sent, own) =
        pairs.find(|(sent, own)| sent.len() > 1 && !own.is_empty() || all(sent, b'\t')).unwrap_or_default();
    let convert = |indent: &'a str| -> Cow<'a, str> {
        if all(sent, b' ') && all(own, b'\t') && all(indent, b' ') && sent.len() % own.len() == 0 {
            let width = sent.len() / own.len();
            ("\t".repeat(indent.len() / width) + &" ".repeat(indent.len() % width)).into()
        } else if all(sent, b'\t') && all(own, b' ') && own.len() % sent.len() == 0 && own.len() / sent.len() <= 8 {
            indent.replace('\t', &own[..own.len() / sent.len()]).into()
        } else {
            indent.into()
        }
    };
    hunk.lines.iter().map(|line| convert(line.line.indent)).collect()
}

/// How odd the steps of indentation are through the hunk and its two neighbours, with its lines at these depths.
pub(super) fn misfits(
    file: &File<'_>,
    hunk: &EditHunk<'_>,
    placement: &Placement,
    depth: impl Fn(usize) -> isize,
) -> u32 {
    fn own<'a>(line: &Line<'a>) -> (&'a str, isize) {
        (line.body, line.depth())
    }
    let written = hunk.lines.iter().enumerate().filter(|(_, line)| line.sign != Sign::Minus);
    let lines: Vec<(&str, isize)> = (file.text.before(placement.window.start).map(own).into_iter())
        .chain(written.map(|(index, line)| (line.line.body, depth(index))))
        .chain(file.text.lines.get(placement.window.end).map(own))
        .collect();
    lines.windows(2).map(|pair| shape::misfit(pair[0], pair[1])).sum()
}
