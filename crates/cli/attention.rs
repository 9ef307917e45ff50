//! Words what a status and a squash must bring to a person's attention, with the command for each.

use redraft::{report::Mention, unstable::printable};

use crate::render::{FAINT, PLAIN, Page};

const LISTED: usize = 10;

pub fn describe(page: &mut Page, [unsure, overwritten]: [&[Mention]; 2], other_sessions: &[String], is_open: bool) {
    let path = |it: &Mention| printable(it.path.as_bytes());
    let word = |it: &Mention| shlex::try_quote(&it.path).unwrap_or_default().into_owned();
    for it in overwritten.iter().take(LISTED) {
        let Mention { session, step, .. } = it;
        page.line(
            PLAIN,
            format_args!("Step {step} removed someone's uncommitted lines from {}. To take that step back there, and have them again:", path(it)),
        );
        page.line(
            FAINT,
            format_args!(
                "  redraft revert {step} {} {session} -- {}",
                if is_open { "--session" } else { "--from" },
                word(it)
            ),
        );
    }
    for it in unsure.iter().take(LISTED) {
        let Mention { session, step, .. } = it;
        page.line(PLAIN, format_args!("It is unsure who changed {} in step {step}, so that is left alone.", path(it)));
        if is_open {
            page.line(
                FAINT,
                format_args!("  redraft adopt --session {session} --steps {step} -- {}  # or disown", word(it)),
            );
        }
    }
    if unsure.len().max(overwritten.len()) > LISTED {
        page.line(FAINT, "There are more; --json lists them all.");
    }
    if !other_sessions.is_empty() {
        page.line(PLAIN, format_args!("Also open here: {}. --all takes them together.", other_sessions.join(", ")));
    }
}
