//! A refused attempt is not a free guess.

use redraft::{LazyEdit, Session, report::Outcome};

use super::apply;
use crate::support::{Repo, token};

#[test]
fn a_right_guess_at_a_credential_comes_to_the_same_as_a_wrong_one() {
    let right = token();
    let wrong = right.replace("a1B2", "z9Y8");
    let attempts: [fn(&Session, &str) -> redraft::Result<Outcome>; 10] = [
        |session, guess| session.replace("c", guess, "gone"),
        |session, guess| session.replace("c", guess, guess),
        |session, guess| session.replace("c", &guess[..6], &guess[..6]),
        |session, guess| session.replace("c", &guess[4..6], "x"),
        |session, guess| session.replace("c", &format!("{guess}\nlast"), "x"),
        |session, guess| session.write("c", format!("first\nt={guess}\nlast\n")),
        |session, guess| session.write("c", &guess[20..]),
        |session, guess| apply(session, &format!("--- a/c\n+++ b/c\n@@ -2,2 +2,2 @@\n t={guess}\n-last\n+end\n")),
        |session, guess| {
            apply(session, &format!("*** Begin Patch\n*** Update File: c\n@@\n-t={guess}\n+t=\n*** End Patch\n"))
        },
        |session, guess| session.edit("c", LazyEdit::new(format!("first\nt={guess}\nnew\nlast\n"))),
    ];
    let repo = Repo::new();
    repo.put("c", format!("first\nt={right}\nlast\n"));
    for (number, attempt) in attempts.iter().enumerate() {
        let [right, wrong] = [&right, &wrong].map(|guess| {
            let result = attempt(&repo.session().with_dry_run(), guess);
            format!("{:?}", result.map(|outcome| (outcome.changes, outcome.warnings))).replace(guess.as_str(), "")
        });
        assert_eq!(right, wrong, "attempt {number}");
    }
    repo.session().with_approval().replace("c", &right, "$TOKEN").unwrap();
}

#[test]
fn edits_beside_a_hidden_credential_leave_its_bytes_as_they_are() {
    let key = format!(
        "-----BEGIN {0}-----\r\nMIIEvQIBADANBgkqhkiG9w0BAQEF\r\nAASCBKcwggSjAgEAAoIBAQC7\r\n-----END {0}-----\r\n",
        "PRIVATE KEY"
    );
    let text = format!("A first\r\n{key}url=pg://a:plum42@db\r\nA last\r\n");
    let wide = |text: &str| {
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    for encode in [&(|text: &str| text.as_bytes().to_vec()) as &dyn Fn(&str) -> Vec<u8>, &wide] {
        let repo = Repo::new();
        repo.put("c", encode(&text));
        repo.session().replace("c", "A last", "The end").unwrap();
        repo.session().replace("c", "A f", "The f").unwrap();
        assert_eq!(
            std::fs::read(repo.path("c")).unwrap(),
            encode(&text.replace("A last", "The end").replace("A first", "The first"))
        );
        assert_eq!(repo.session().replace("c", "pg://", "pg: //").unwrap_err().rule(), Some("credential"));
    }
}
