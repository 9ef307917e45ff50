//! Asks hunk by hunk what is to land, as `git add -p` does.

use std::ops::Range;

use redraft::{
    Code, Error, Part, Result, Session,
    report::{ChangeKind, FileDiff},
    unstable::{
        self, printable,
        review::{Hunk, hunks, modes},
    },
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

/// Both texts, if its hunks can land one at a time.
fn texts(file: &FileDiff) -> Option<[String; 2]> {
    let is_plain = file.change.kind == ChangeKind::Modified && !file.entangled && modes(file)[0] == modes(file)[1];
    let text = |side: Option<&[u8]>| unstable::decode_lossy(side.filter(|_| is_plain)?);
    Some([text(file.before())?, text(file.after())?])
}

/// A deletion is named by the line after it, which would also name a deletion that follows that line.
fn separable(hunks: Vec<Hunk>) -> Vec<Hunk> {
    let runs = hunks.chunk_by(|a, b| a.new.is_empty() && b.new.is_empty() && a.new.end + 1 == b.new.start);
    let join = |run: &[Hunk]| Hunk {
        old: run[0].old.start..run[run.len() - 1].old.end,
        new: run[0].new.start..run[run.len() - 1].new.end,
    };
    runs.map(join).collect()
}

fn show(page: &mut Page, name: &str, [old, new]: [&[&str]; 2], hunks: &[Hunk], at: usize) {
    let hunk = &hunks[at];
    let above = hunk.new.start.saturating_sub(CONTEXT).max(hunks[..at].last().map_or(0, |last| last.new.end));
    let below = (hunk.new.end + CONTEXT).min(hunks.get(at + 1).map_or(new.len(), |next| next.new.start));
    page.line(STRONG, format_args!("{name}:{} ({}/{})", hunk.new.start + 1, at + 1, hunks.len()));
    let mut lines = |style, sign, lines: &[&str], range: Range<usize>| {
        lines[range]
            .iter()
            .for_each(|line| _ = page.line(style, format_args!("{sign}{}", line.trim_end_matches(['\r', '\n']))));
    };
    lines(PLAIN, ' ', new, above..hunk.new.start);
    lines(REMOVED, '-', old, hunk.old.clone());
    lines(ADDED, '+', new, hunk.new.clone());
    lines(PLAIN, ' ', new, hunk.new.end..below);
}

/// The parts of one file that are to land, and whether to go on.
fn pick_in(context: &Context<'_>, file: &FileDiff, whole: &Part) -> (Vec<Part>, bool) {
    let (name, texts) = (printable(file.change.path.as_bytes()), texts(file));
    let [old, new] =
        [0, 1].map(|side| texts.iter().flat_map(|texts| texts[side].split_inclusive('\n')).collect::<Vec<_>>());
    let hunks = separable(hunks(&old, &new));
    if hunks.is_empty() {
        let answer = ask(context, "file", |page| {
            page.line(STRONG, format_args!("{name} ({})", word(file.change.kind))).patch(&file.hunks())
        });
        let is_taken = matches!(answer, Answer::This(true) | Answer::RestOfFile(true));
        return (is_taken.then(|| whole.clone()).into_iter().collect(), answer != Answer::Quit);
    }
    let (mut parts, mut answer) = (Vec::new(), Answer::This(false));
    for (at, Hunk { new: place, .. }) in hunks.iter().enumerate() {
        if let Answer::This(_) = answer {
            answer = ask(context, "hunk", |page| show(page, &name, [&old, &new], &hunks, at));
        }
        if let Answer::This(true) | Answer::RestOfFile(true) = answer {
            parts.push(whole.clone().lines(place.start + 1..=place.end.max(place.start + 1)));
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
