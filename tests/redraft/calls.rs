//! What belongs to one call: its plan, its warnings and its spans.

use std::{
    io,
    sync::{Arc, Mutex},
};

use redraft::{
    Code, LazyEdit, MergeProvider, MergeRequest, Merger, Options, Rule, Session, Squash, Undo, Verdict,
    report::FileDiff,
};

use crate::support::{
    Repo, TEN_LINES, code,
    disk::{apply, watched},
};

#[derive(Default)]
struct Counter(Mutex<usize>);

impl Rule for Counter {
    fn name(&self) -> &str {
        "counter"
    }

    fn judge(&self, _: &FileDiff) -> Verdict {
        *self.0.lock().unwrap() += 1;
        Verdict::Pass
    }
}

#[test]
fn an_edit_is_planned_once_unless_what_it_read_has_changed() {
    let (repo, plans, reads) = (Repo::new(), Arc::new(Counter::default()), Arc::new(Mutex::new(0)));
    let counted = reads.clone();
    let options = watched(apply, move |path| *counted.lock().unwrap() += usize::from(path.ends_with("a.txt")));
    let session = options.rules(vec![plans.clone()]).open(&repo.root).unwrap().current_session();
    let counts = || [&plans.0, &*reads].map(|count| std::mem::take(&mut *count.lock().unwrap()));
    session.replace("a.txt", "one", "1").unwrap();
    assert_eq!(counts(), [1, 1]);

    let mut transaction = session.transaction();
    transaction.replace("a.txt", "two", "2").unwrap();
    repo.change("a.txt", "ten", "mine");
    transaction.commit().unwrap();
    assert_eq!(counts(), [2, 2]);
    assert_eq!(repo.text("a.txt"), TEN_LINES.replace("one", "1").replace("two", "2").replace("ten", "mine"));
}

#[test]
fn all_that_a_plan_rested_on_is_checked_under_the_lock() {
    type Case = (fn(&mut redraft::Transaction) -> redraft::Result<()>, fn(&Repo), Code);
    let cases: [Case; 4] = [
        (
            |it| it.replace("a.txt", "one", "1"),
            |repo| repo.put("redraft.toml", "paths.deny = ['a.txt']"),
            Code::Protected,
        ),
        (|it| it.delete_all("dir"), |repo| repo.put("dir/.env", "KEY=1"), Code::ApprovalRequired),
        (
            |it| it.create("new/file", ""),
            |repo| std::os::unix::fs::symlink("..", repo.path("new")).unwrap(),
            Code::OutsideWorkspace,
        ),
        (
            |it| {
                it.read("a.txt")
                    .and_then(|file| it.require_version("a.txt", &file.version))
                    .and_then(|()| it.create("b", ""))
            },
            |repo| repo.change("a.txt", "one", "uno"),
            Code::Stale,
        ),
    ];
    for (plan, meanwhile, refusal) in cases {
        let repo = Repo::with(&[("a.txt", TEN_LINES), ("dir/file", "")]);
        let mut transaction = repo.session().transaction();
        plan(&mut transaction).unwrap();
        meanwhile(&repo);
        let before = repo.state();
        assert_eq!((code(transaction.commit()), repo.state()), (refusal, before));
    }
}

/// Leaves a crash whose recovery has something to report.
fn crash(repo: &Repo) {
    assert_eq!(code(repo.dying_after("x").current_session().create("x", "agent")), Code::Io);
    repo.put("x", "mine");
}

/// While it merges, another thread makes an edit.
struct Slow(Mutex<Option<Session>>, Mutex<Vec<String>>);

impl MergeProvider for Slow {
    fn name(&self) -> &str {
        "slow"
    }

    fn merge(&self, request: &MergeRequest<'_>) -> redraft::Result<String> {
        let other = self.0.lock().unwrap().take().unwrap();
        let outcome = std::thread::spawn(move || other.create("other", "")).join().unwrap()?;
        *self.1.lock().unwrap() = outcome.warnings;
        Ok(request.original.replace("two\n", "two\nnew\n"))
    }
}

#[test]
fn a_warning_goes_to_the_call_that_caused_it() {
    let (repo, slow) = (Repo::new(), Arc::new(Slow(Mutex::default(), Mutex::default())));
    let workspace = Options::new().providers(vec![slow.clone()]).open(&repo.root).unwrap();
    *slow.0.lock().unwrap() = Some(workspace.session("other").unwrap());
    crash(&repo);
    let edit = LazyEdit::new("one\ntwo\nnew\nthree\n// ... existing code ...\n").merger(Merger::Provider);
    let warnings = workspace.current_session().edit("a.txt", edit).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("someone has since written x")), "{warnings:?}");
    assert_eq!((slow.1.lock().unwrap().len(), workspace.take_warnings().len()), (0, 0));

    std::fs::remove_file(repo.path("x")).unwrap();
    crash(&repo);
    workspace.current_session().log().unwrap();
    assert_eq!(workspace.current_session().create("later", "").unwrap().warnings, [""; 0]);
    assert_eq!(workspace.take_warnings(), warnings);
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn spans_name_each_operation_and_hold_no_content() {
    let (repo, log) = (Repo::new(), Log::default());
    let (session, writer) = (repo.session().with_approval(), log.clone());
    let subscriber =
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(move || writer.clone());
    // With only one subscriber, `tracing` lets other tests' threads switch the spans off.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());
    tracing::subscriber::with_default(
        subscriber.with_span_events(tracing_subscriber::fmt::format::FmtSpan::NEW).finish(),
        || {
            session.create("HUSH/.env", "HUSH").unwrap();
            session
                .edit("a.txt", LazyEdit::new("one\nHUSH\ntwo\n# ... existing code ...\n").instructions("HUSH"))
                .unwrap();
            assert_eq!(code(session.replace("a.txt", "no HUSH", "")), Code::NoMatch);
            crate::support::observe(&session, "echo HUSH", || repo.put("made", "HUSH"));
            session.undo(Undo::new()).and_then(|_| session.squash(Squash::new().message("HUSH"))).unwrap();
        },
    );
    let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
    for span in
        ["operation=\"create\" session=\"s\"", "operation=\"squash\"", ":plan", ":lock", ":commit", ":journal", ":scan"]
    {
        assert!(log.contains(span), "{span} is not in {log}");
    }
    assert!(!log.contains("HUSH"), "{log}");
}
