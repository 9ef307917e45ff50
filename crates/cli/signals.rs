//! Keeps SIGTERM and Ctrl-C from leaving Git's locks behind.

/// Has those signals end the process as usual, but not in the middle of an update.
#[cfg(unix)]
pub fn end_between_updates() {
    use signal_hook::{consts::*, iterator::Signals, low_level::emulate_default_handler};

    if let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) {
        let end = |signal| redraft::unstable::between_updates(|| _ = emulate_default_handler(signal));
        std::thread::spawn(move || signals.forever().for_each(end));
    }
}

#[cfg(windows)]
pub fn end_between_updates() {
    /// `STATUS_CONTROL_C_EXIT`.
    const INTERRUPTED: i32 = 0xC000_013A_u32.cast_signed();
    let _ = ctrlc::set_handler(|| redraft::unstable::between_updates(|| std::process::exit(INTERRUPTED)));
}
