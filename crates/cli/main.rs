//! The `redraft` command.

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
#[cfg(test)]
mod reference;
mod render;
mod signals;
mod terminal;

use std::process::ExitCode;

use arguments::Arguments;
use clap::Parser;
use output::Output;

fn main() -> ExitCode {
    // By default a file-size limit kills the process. With a handler, the write fails and the change is taken back.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false)),
    );

    match Arguments::try_parse() {
        Ok(Arguments { global, command }) => {
            command.may_land().then(signals::end_between_updates);
            let output = Output::new(global.json || command.prints_json());
            output.finish(command.run(&context::Context::new(global, &output)))
        }
        Err(error) => Output::new(arguments::asks_for_json()).usage(&error),
    }
}
