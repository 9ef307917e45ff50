//! Plants marked secrets and marked lines of a person's, works at random, and looks for the marks wherever they must not be.

use std::collections::BTreeSet;

use fastrand::Rng;
use redraft::{LazyEdit, Options, Restore, Session, Squash, Undo};
use redraft_agent::{ToolSet, Toolbox};
use serde_json::json;

use super::{add_remote, apply, exported, on_remote};
use crate::support::{Repo, feed, observe, provider::Provider};

/// In a secret file or a credential.
const SECRET: &str = "hush";
/// In an ignored file, which a tool may read.
const IGNORED: &str = "local4only";
const PERSONS: &str = "by_hand";

struct World {
    repo: Repo,
    session: Session,
    random: Rng,
    count: usize,
    /// What tools, the provider and the page were given.
    told: String,
    page: String,
    /// What was done, to be shown if a mark is found.
    story: Vec<String>,
}

impl World {
    fn new(seed: u64) -> Self {
        let text = |name: &str| (1..=12).map(|number| format!("{name} says thing {number};\n")).collect::<String>();
        let repo = Repo::with(&[
            (".gitignore", "/conf/local.yml\n/private/\n"),
            ("a", &text("a")),
            ("conf/b", &text("b")),
            ("src/c", &text("c")),
            ("keyed", &text("keyed")),
        ]);
        repo.put(".envrc", format!("export MODE=development\nexport DB_PASSWORD={SECRET}-42-otter\n"));
        repo.put("src/prod.env", format!("API_KEY={SECRET}7heron3wren\n"));
        repo.put("conf/local.yml", format!("port: 1\npassword: {IGNORED}-9\n"));
        repo.put("private/plan", format!("The first plan is {IGNORED}.\nThe second is {IGNORED} too.\n"));
        repo.change("keyed", "keyed says thing 6;\n", &format!("keyed says thing 6;\npg://shop:{SECRET}99@db\n"));
        add_remote(&repo);
        let session = Options::new().providers(Vec::new()).open(&repo.root).unwrap().session("s").unwrap();
        Self {
            repo,
            session,
            random: Rng::with_seed(seed),
            count: 0,
            told: String::new(),
            page: String::new(),
            story: Vec::new(),
        }
    }

    fn file(&mut self) -> String {
        let files = self
            .repo
            .files()
            .into_keys()
            .filter(|path| self.repo.root.join(path).is_file() && !path.ends_with(".gitignore"));
        self.random.choice(files.collect::<Vec<_>>()).map_or("a".into(), |path| path.to_string_lossy().into())
    }

    fn shell(&self, script: &str) {
        observe(&self.session, script, || self.repo.command("sh").args(["-c", script]).output().unwrap());
    }

    fn tool(&mut self, name: &str, arguments: serde_json::Value) {
        let answer = Toolbox::new(&self.session, ToolSet::Default).answer(name, &arguments.to_string());
        assert!(
            !answer.text.contains("unknown") && !answer.error.is_some_and(|error| error.code().is_fault()),
            "{}",
            answer.text
        );
        self.told += &answer.text;
    }

    fn act(&mut self) {
        self.count += 1;
        let (file, new, own) = (self.file(), format!("new{}", self.count), format!("the agent adds {};", self.count));
        let (approved, choice) = (self.session.with_approval(), self.random.u8(..17));
        let text = std::fs::read_to_string(self.repo.path(&file)).unwrap_or_default();
        let line = self
            .random
            .choice(text.lines().filter(|line| line.contains("says thing")).collect::<Vec<_>>())
            .unwrap_or("port: 1");
        self.story.push(format!("{choice} {file} {line:?}"));
        match choice {
            // A person's file that Git lacks would land whole, so they write only in committed ones.
            0 | 1 if text.contains("says thing") && self.repo.git(&["ls-tree", "HEAD", &file]).contains("blob") => {
                self.repo.change(&file, line, &format!("{line}\n{PERSONS}({});", self.count));
            }
            0..=2 => self
                .tool("str_replace", json!({"file_path": file, "old_str": line, "new_str": format!("{line}\n{own}")})),
            3 => self.tool("read_file", json!({"file_path": file})),
            4 => drop(approved.rename(&file, &new)),
            5 => drop(approved.rename(["conf", "src", "private"][self.random.usize(..3)], &new)),
            6 => self.shell(&format!("cp {file} {new}")),
            7 => self.shell(&format!("sed -i.{} '1i {own}' {file}", ["bak", "orig"][self.count % 2])),
            8 => self.shell(&format!("mv {file} {new}")),
            9 => {
                let other = self.file();
                self.shell(&format!("cat {file} {other} > {new}"));
            }
            10 => drop(apply(&approved, &format!("diff --git a/{file} b/{new}\ncopy from {file}\ncopy to {new}\n"))),
            11 => drop(approved.delete(&file)),
            12 => drop(self.session.undo(Undo::new())),
            13 => drop(
                self.session.redo(Undo::new()).or_else(|_| self.session.revert(self.random.u64(1..6), Restore::new())),
            ),
            14 => {
                let provider = Provider::replying("");
                let edit = provider
                    .stand_in("MORPH", self.repo.redraft(&["--session", "s", "--approve", "sensitive", "edit", &file]));
                feed(edit, format!("// ... existing code ...\n{line}\n{own}\n// ... existing code ...\n").as_bytes());
                self.page += &json!(provider.requests()).to_string().replace(PERSONS, "");
            }
            15 => drop(approved.edit(&file, LazyEdit::new(format!("{line}\n{own}\n// ... existing code ...\n")))),
            _ => self.send(),
        }
    }

    /// Asks the page's server for every file of every view.
    fn browse(&mut self) {
        let steps = self.session.log().unwrap().into_iter().map(|step| json!([step.number, step.number]));
        let (server, mut answers) = (crate::support::page::Page::serve(&self.repo), String::new());
        for steps in steps.chain([json!(null), json!([1, 2])]) {
            let listed = server.ask(&json!({"ask": "changes", "session": "s", "steps": steps}));
            for file in listed["files"].as_array().into_iter().flatten() {
                answers += &server
                    .ask(&json!({"ask": "file", "session": "s", "steps": steps, "path": file["path"]}))
                    .to_string();
            }
            answers += &listed.to_string();
        }
        self.page += &answers.replace(PERSONS, "");
    }

    fn send(&mut self) {
        if self.session.info().unwrap().is_some() {
            self.tool("diff", json!({}));
            self.browse();
            self.page += &exported(&self.session);
            self.repo.json(&["--session", "s", "publish", "--as", &format!("sent{}", self.count)], "");
            drop(self.session.with_approval().squash(Squash::new()));
        }
    }
}

#[test]
fn no_mark_is_found_where_it_must_not_be() {
    let seeds = if std::env::var_os("REDRAFT_LONG").is_some() { 0..400 } else { 0..12 };
    let mut reached = BTreeSet::new();
    for seed in seeds {
        let mut world = World::new(seed);
        (0..14).for_each(|_| world.act());
        world.send();
        let World { repo, told, page, story, .. } = &world;
        let (objects, remote, landed) = (
            repo.git(&["cat-file", "--batch-all-objects", "--batch"]),
            on_remote(repo),
            repo.git(&["log", "-p", "main"]),
        );
        let places = [
            ("Git", &objects, &[SECRET, IGNORED][..]),
            ("a tool's result", told, &[SECRET]),
            ("the page, an export or a provider's request", page, &[SECRET, IGNORED, PERSONS]),
            ("the remote", &remote, &[SECRET, IGNORED, PERSONS]),
            ("main", &landed, &[PERSONS]),
        ];
        for (place, text, marks) in places {
            assert!(
                !marks.iter().any(|mark| text.contains(mark)),
                "seed {seed}: {:?} is in {place}, after {story:#?}",
                marks.iter().find(|mark| text.contains(**mark))
            );
            reached.extend(text.contains("the agent adds").then_some(place));
        }
    }
    assert_eq!(reached.len(), 5, "the agent's own lines do get everywhere");
}
