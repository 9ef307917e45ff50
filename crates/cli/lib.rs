//! The `redraft` command. It is a library so that the Python and npm packages can carry it, and has no stable API.

mod arguments;
mod attention;
mod commands;
mod conflicts;
mod context;
mod hints;
mod hooks;
mod input;
mod output;
mod picker;
mod progress;
#[cfg(test)]
mod reference;
mod render;
mod signals;
mod terminal;

use std::{ffi::OsString, sync::OnceLock};

use arguments::Arguments;
use clap::Parser;
use output::Output;

static WORDS: OnceLock<Vec<OsString>> = OnceLock::new();

/// The command line, from the program's name on.
fn words() -> &'static [OsString] {
    WORDS.get().map_or(&[], Vec::as_slice)
}

/// Runs the command with these arguments, and ends the process.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ! {
    WORDS.get_or_init(|| ["redraft".into()].into_iter().chain(arguments).collect());
    // By default a file-size limit kills the process. With a handler, the write fails and the change is taken back.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    );

    std::process::exit(match Arguments::try_parse_from(words()) {
        Ok(Arguments { global, command }) => {
            command.may_land().then(signals::end_between_updates);
            let output = Output::new(global.json || command.prints_json());
            (!output.is_json() && !command.serves() && terminal::is_attended()).then(progress::follow);
            output.finish(command.run(&context::Context::new(global, &output)))
        }
        Err(error) => Output::new(arguments::asks_for_json()).usage(&error),
    })
}
