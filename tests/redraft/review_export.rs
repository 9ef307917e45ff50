//! What `redraft review --output` holds. The page itself is tested in Chromium, by `tests/python/test_review.py`.

use redraft::{Code, Workspace, unstable::observe::start_turn};
use redraft_web::review::{Prompts, export};

#[test]
fn an_export_holds_prompts_comments_and_command_lines_only_on_request() {
    let folder = tempfile::tempdir().unwrap();
    let session = Workspace::open(&folder).unwrap().session("work").unwrap();
    assert_eq!(export(&session, Prompts::Omit).unwrap_err().code(), Code::NotFound);
    let turn = start_turn(&session, "key", "Greet the </script> visitor").unwrap();
    session.with_turn(&turn).create("hello.txt", "Good morning\n").unwrap();
    session.add_comment("hello.txt", 1, "Too formal").unwrap();
    crate::support::observe(&session, "touch --quietly", || std::fs::write(folder.path().join("new"), "").unwrap());

    let holds = |prompts| {
        let html = export(&session, prompts).unwrap();
        ["Good morning", r"Greet the \u003c/script> visitor", "Too formal", "--quietly"].map(|text| html.contains(text))
    };
    assert_eq!(holds(Prompts::Omit), [true, false, false, false]);
    assert_eq!(holds(Prompts::Include), [true; 4]);
}
