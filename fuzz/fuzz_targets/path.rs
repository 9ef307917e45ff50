//! Input: a path, raw or quoted. Quoting is one harmless line and loses nothing, and no stored path climbs.
#![no_main]

use std::path::Component;

use redraft_store::{RepoPath, fuzzing, printable};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let quoted = printable(input);
    assert!(!quoted.contains(char::is_control) && quoted.trim() == quoted);
    assert_eq!(fuzzing::unquote(&quoted).as_deref(), Some(input));

    let stored = RepoPath::try_from(String::from_utf8_lossy(input).into_owned()).ok();
    for key in [fuzzing::key(input), stored].into_iter().flatten() {
        assert_eq!(RepoPath::try_from(key.to_string()).as_ref(), Ok(&key));
        assert!(key.to_path().components().all(|part| matches!(part, Component::Normal(_) | Component::RootDir)));
        if let Some(parent) = key.parent() {
            assert!(parent < key);
            assert_eq!(parent.join(key.below(&parent).unwrap()), key);
        }
    }
});
