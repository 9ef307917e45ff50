//! Asks hunk by hunk what is to land, as `git add -p` does.

use std::ops::Range;

use redraft::{
    Code, Error, Part, Result, Session,
    report::{ChangeKind, FileDiff, Hunk},
    unstable::{self, printable, review::modes},
};

use crate::{
    context::Context,
    render::{ADDED, FAINT, PLAIN, Page, REMOVED, STRONG, word},
    terminal,
};

const CONTEXT: usize = 3;
const HELP: &str = "y lands it and n leaves it. a and d do so with the rest of the file. q leaves all the rest.";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    This(bool),
    RestOfFile(bool),
    Quit,
}

fn ask(context: &Context<'_>, what: &str, show: impl FnOnce(&mut Page)) -> Answer {
    context.output.aside(show);
    loop {
        return match terminal::answer(&format!("Land this {what}? [y,n,a,d,q,?]")).as_deref() {
            Some("y") => Answer::This(true),
            Some("n") => Answer::This(false),
            Some("a") => Answer::RestOfFile(true),
            Some("d") => Answer::RestOfFile(false),
            Some("q") | None => Answer::Quit,
            Some(_) => {
                context.output.aside(|page| _ = page.line(FAINT, HELP));
                continue;
            }
        };
    }
}

/// Its new text, if its hunks can land one at a time.
fn text(file: &FileDiff) -> Option<String> {
    let is_plain = file.change.kind == ChangeKind::Modified && !file.entangled && modes(file)[0] == modes(file)[1];
    unstable::decode_lossy(file.after().filter(|_| is_plain)?)
}

fn show(page: &mut Page, name: &str, new: &[String], hunks: &[Hunk], at: usize) {
    let place = |hunk: &Hunk| hunk.new_start - 1..hunk.new_start - 1 + hunk.added.len();
    let (hunk, Range { start, end }) = (&hunks[at], place(&hunks[at]));
    let above = start.saturating_sub(CONTEXT).max(hunks[..at].last().map_or(0, |last| place(last).end));
    let below = (end + CONTEXT).min(hunks.get(at + 1).map_or(new.len(), |next| place(next).start));
    page.line(STRONG, format_args!("{name}:{} ({}/{})", hunk.new_start, at + 1, hunks.len()));
    let runs = [
        (PLAIN, ' ', &new[above..start]),
        (REMOVED, '-', &hunk.removed),
        (ADDED, '+', &hunk.added),
        (PLAIN, ' ', &new[end..below]),
    ];
    for (style, sign, lines) in runs {
        lines
            .iter()
            .for_each(|line| _ = page.line(style, format_args!("{sign}{}", line.trim_end_matches(['\r', '\n']))));
    }
}

/// The parts of one file that are to land, and whether to go on.
fn pick_in(context: &Context<'_>, file: &FileDiff, whole: &Part) -> (Vec<Part>, bool) {
    let (name, text) = (printable(file.change.path.as_bytes()), text(file));
    let new: Vec<String> = text.iter().flat_map(|text| text.split_inclusive('\n')).map(Into::into).collect();
    let hunks = if text.is_some() { file.hunk_list() } else { Vec::new() };
    if hunks.is_empty() {
        let answer = ask(context, "file", |page| {
            page.line(STRONG, format_args!("{name} ({})", word(file.change.kind))).patch(&file.hunks())
        });
        let is_taken = matches!(answer, Answer::This(true) | Answer::RestOfFile(true));
        return (is_taken.then(|| whole.clone()).into_iter().collect(), answer != Answer::Quit);
    }
    let (mut parts, mut answer) = (Vec::new(), Answer::This(false));
    for (at, hunk) in hunks.iter().enumerate() {
        if let Answer::This(_) = answer {
            answer = ask(context, "hunk", |page| show(page, &name, &new, &hunks, at));
        }
        if let Answer::This(true) | Answer::RestOfFile(true) = answer {
            parts.push(whole.clone().lines(hunk.lines.0..=hunk.lines.1));
        }
    }
    (if parts.len() == hunks.len() { vec![whole.clone()] } else { parts }, answer != Answer::Quit)
}

/// Asks about the net change of `among`, and gives the parts that were chosen.
pub fn pick(context: &Context<'_>, session: &Session, among: &Part) -> Result<Vec<Part>> {
    if !context.may_ask() {
        return Err(Error::new(
            Code::InvalidInput,
            "there is no terminal to ask at",
            "Name the part with paths, --lines, --steps or --turn.",
        ));
    }
    let (mut parts, mut taken) = (Vec::new(), Vec::new());
    let shown = session.diff_part(among.clone())?;
    for file in shown.files.iter().filter(|file| file.change.private.is_none() && !file.change.directory) {
        let (chosen, goes_on) = pick_in(context, file, &Part::new().path(&file.change.path));
        taken.extend((!chosen.is_empty()).then_some(file));
        parts.extend(chosen);
        if !goes_on {
            break;
        }
    }
    let now = session.diff_part(among.clone())?.files;
    let is_as_shown = |file: &FileDiff| {
        now.iter()
            .any(|it| (&it.change.path, it.before(), it.after()) == (&file.change.path, file.before(), file.after()))
    };
    match taken.into_iter().find(|file| !is_as_shown(file)) {
        Some(file) => {
            let message = format!("{} has changed since it was shown", printable(file.change.path.as_bytes()));
            Err(Error::new(Code::Stale, message, "Nothing has landed. Squash again to see it as it is now."))
        }
        None => Ok(parts),
    }
}
