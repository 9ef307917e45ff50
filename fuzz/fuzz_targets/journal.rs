//! Input: a record's JSON, or a whole journal. A record survives being stored, and a torn one is never read.
#![no_main]

use redraft_store::{Version, fuzzing::journal_record};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // No mutation finds a checksum, so one is supplied.
    let header = format!(r#"{{"ledger":{{}},"record":"{}"}}"#, Version::of(input));
    let framed = [format!("+{} {header}\n", Version::of(header.as_bytes())).as_bytes(), input, b"\n"].concat();
    for stored in [input, &framed].into_iter().filter_map(journal_record) {
        assert_eq!(journal_record(&stored).as_ref(), Some(&stored));
        assert_eq!(journal_record(&[&stored, input].concat()).as_ref(), Some(&stored), "an older record's tail counts");

        let at = input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % (stored.len() - 1);
        assert_eq!(journal_record(&stored[..at]), None);
        let mut damaged = stored;
        // The mark is not hashed, since it changes in place.
        damaged[at.max(1)] ^= 1;
        assert_eq!(journal_record(&damaged), None);
    }
});
