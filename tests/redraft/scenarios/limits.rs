//! Large input works, and input past a limit is refused before it is loaded.

use redraft::{Durability, Options, Squash, Undo};
use serde_json::Value;

use super::project;

#[test]
fn a_20_mb_text_file_is_edited_undone_and_landed() {
    let repo = project(&[]);
    let lines = format!("{}\n", "some text ".repeat(20)).repeat(50_000);
    let text = format!("{lines}middle\n{lines}");
    repo.put("large", &text);
    repo.commit("Add a large file");
    repo.swap("large", "middle", "centre");
    repo.done(&["undo"], "");
    assert!(repo.text("large") == text);
    repo.done(&["redo"], "");
    repo.done(&["squash"], "");
    assert!(repo.git(&["show", "HEAD:large"]) == text.replace("middle", "centre"));
}

#[test]
fn a_change_of_10_000_files_is_made_undone_and_landed() {
    let repo = project(&[]);
    let session = Options::new().durability(Durability::Relaxed).open(&repo.root).unwrap().session("s").unwrap();
    let (before, mut transaction) = (repo.files(), session.transaction());
    (0..10_000).for_each(|n| transaction.create(format!("many/{}/{n}", n % 50), format!("{}\n", n % 97)).unwrap());
    transaction.commit().unwrap();
    session.undo(Undo::new()).unwrap();
    assert_eq!(repo.files(), before);
    session.redo(Undo::new()).unwrap();
    assert_eq!(session.squash(Squash::new()).unwrap().changes.len(), 10_000);
    assert_eq!(repo.status(), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_10_gb_file_and_endless_input_are_refused_within_500_mb() {
    let repo = project(&[]);
    std::fs::File::create(repo.path("dir/huge")).unwrap().set_len(10 << 30).unwrap();
    let commands = [
        "redraft read dir/huge",
        "redraft replace dir/huge --old a --new b",
        "echo a | redraft write dir/huge",
        "echo a | redraft edit dir/huge",
        "redraft move dir/huge elsewhere",
        "redraft delete -r dir",
        "yes | redraft create new",
        "redraft write a.txt </dev/zero",
        "yes | redraft edit a.txt",
        "yes | redraft call create_file",
        "yes [ | redraft batch",
    ];
    for command in commands {
        let result: Value =
            serde_json::from_str(&repo.script(&format!("ulimit -v 500000; ! {command} --json"))).unwrap();
        assert_eq!(result["error"]["code"], "too_large", "{command}");
    }
    assert_eq!(repo.status(), "?? dir/huge\n");
}

#[test]
#[cfg(target_os = "linux")]
fn the_threads_that_sync_leave_room_for_the_work_under_a_cap_on_memory() {
    let repo = project(&[]);
    (0..20).for_each(|number| repo.put(&format!("untracked{number}"), number.to_string()));
    let run = "redraft run -- sh -c 'yes $(printf %0999d 0) | head -c 24000000 >large'";
    repo.script(&format!("ulimit -v 700000; export REDRAFT_DURABILITY=full; {run}; redraft undo"));
    assert!(!repo.path("large").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn edits_leave_no_replaced_file_open() {
    let repo = project(&[]);
    let session = Options::new().open(&repo.root).unwrap().session("s").unwrap();
    session.create("count", "0").unwrap();
    (0..50).for_each(|step| _ = session.replace("count", &step.to_string(), &(step + 1).to_string()).unwrap());
    let is_open = || {
        let mut open = std::fs::read_dir("/proc/self/fd").unwrap().flatten().flat_map(|it| it.path().read_link());
        open.any(|path| path.starts_with(&repo.root) && path.to_string_lossy().ends_with("(deleted)"))
    };
    let mut waits = (0..3000).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
    assert!(waits.any(|_| !is_open()));
}
