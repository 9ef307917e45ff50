//! An agent and a person change one file of look-alike functions, and never each other's lines. The person also moves
//! functions, renames the file and runs a formatter. So undo, squash and blame each have one right answer.

use std::collections::BTreeMap;

use redraft::{Durability, Options, Restore, Session, Squash};

use super::program::{Edit, Language, Piece, Style};
use crate::support::Repo;

const PLAIN: Style = Style { indent: "    ", quote: "'", wraps: false };

struct Story<'a> {
    repo: &'a Repo,
    session: Session,
    random: fastrand::Rng,
    language: Language,
    style: Style,
    path: String,
    functions: Vec<Piece>,
    /// By edit: the step, if it was the agent's.
    steps: Vec<Option<u64>>,
    names: usize,
    told: String,
}

/// A file's functions with their statements, whatever their order and style.
fn contents(text: &str) -> BTreeMap<String, Vec<String>> {
    let function = |text: &str| {
        let flat: String = text.chars().filter(|c| !matches!(c, ',' | '\'' | '"')).collect();
        let flat = flat.replace("(\n", "(").replace("text\n", "text").replace("2\n", "2").replace([' ', '\t'], "");
        let mut lines: Vec<_> = flat.lines().filter(|line| !line.is_empty()).map(String::from).collect();
        let name = lines.iter().find(|line| line.starts_with("fn") || line.starts_with("def")).cloned();
        lines.sort();
        Some((name?, lines))
    };
    text.split("\n\n").filter(|part| !part.trim().is_empty()).map(|part| function(part).unwrap_or_default()).collect()
}

impl<'a> Story<'a> {
    fn new(repo: &'a Repo, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let session = Options::new()
            .durability(Durability::Relaxed)
            .open(&repo.root)
            .unwrap()
            .session(&format!("s{seed}"))
            .unwrap();
        let language = random.choice([Language::Braces, Language::Colons, Language::Ends]).unwrap();
        let (path, steps, told) = (format!("f{seed}"), vec![None], format!("seed {seed}\n"));
        let mut story = Self {
            repo,
            session,
            random,
            language,
            style: PLAIN,
            path,
            functions: Vec::new(),
            steps,
            names: 1000 * seed as usize,
            told,
        };
        story.functions = (0..4).map(|_| story.function(0)).collect();
        repo.put(&story.path, story.text(&|_| true));
        story.told += &story.text(&|_| true);
        repo.git(&["add", &story.path]);
        repo.git(&["commit", "-qm", "Start", &story.path]);
        story
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("name_{}", self.names * 7 + 100_003).replace('2', "x")
    }

    fn statement(&mut self, sorts: usize, edit: Edit) -> Piece {
        let name = self.name();
        self.language.statement(self.random.usize(..sorts), &name, edit)
    }

    fn function(&mut self, edit: Edit) -> Piece {
        let (name, mut body) = (self.name(), vec![self.statement(2, edit), self.statement(2, edit)]);
        body.extend(self.random.bool().then(|| self.language.statement(2, "", edit)));
        self.language.function(&name, body, edit)
    }

    fn lines(&self, counts: &dyn Fn(Edit) -> bool) -> Vec<(String, Edit)> {
        self.functions.iter().flat_map(|function| function.lines(self.style, counts)).collect()
    }

    fn text(&self, counts: &dyn Fn(Edit) -> bool) -> String {
        self.lines(counts).into_iter().map(|line| line.0).collect()
    }

    fn change(&mut self, is_agent: bool, edit: Edit) {
        let (function, statement) = (self.function(edit), self.statement(3, edit));
        let (from, to) = (self.random.usize(..self.functions.len()), self.random.usize(..self.functions.len()));
        let host = &mut self.functions[from];
        let (at, is_old) = (self.random.usize(..host.body.len()), host.added == 0 && host.removed.is_none());
        let is_untouched = |piece: &Piece| piece.added == 0 && piece.removed.is_none();
        match self.random.u8(..if is_agent { 7 } else { 11 }) {
            0 | 1 => self.functions.insert(to, function),
            2..5 if is_old && host.body.iter().all(|piece| piece.head != statement.head) => {
                host.body.insert(at, statement)
            }
            5 if is_old
                && is_untouched(&host.body[at])
                && host.body.iter().filter(|it| is_untouched(it)).count() > 1 =>
            {
                host.body[at].removed = Some(edit);
            }
            6 if is_old && from > 1 && host.body.iter().all(is_untouched) => host.removed = Some(edit),
            7 | 8 => {
                let moved = self.functions.remove(from);
                self.functions.insert(to, moved);
            }
            9 | 10 => {
                let (indent, quote) =
                    (self.random.choice(["  ", "    ", "\t"]).unwrap(), self.random.choice(["'", "\""]).unwrap());
                self.style = Style { indent, quote, wraps: self.random.bool() };
            }
            _ => {}
        }
    }

    fn edit(&mut self, is_agent: bool) {
        let (edit, before) = (self.steps.len(), self.text(&|_| true));
        while self.text(&|_| true) == before {
            self.change(is_agent, edit);
        }
        let text = self.text(&|_| true);
        let hunks = redraft_text::diff::unified(before.as_bytes(), text.as_bytes()).text;
        self.told += &format!("-- edit {edit}, agent: {is_agent}\n{}", String::from_utf8_lossy(&hunks));
        self.steps.push(match is_agent {
            true => self.session.write(&self.path, text).unwrap().step,
            false => {
                self.repo.put(&self.path, text);
                None
            }
        });
    }

    fn check_blame(&self) {
        let blamed = self.session.blame(&self.path).unwrap();
        for (line, (text, edit)) in blamed.iter().zip(self.lines(&|_| true)).filter(|(line, _)| !line.text.is_empty()) {
            let step = line.step.filter(|_| line.origin == redraft::report::Origin::Own);
            assert_eq!(step, self.steps[edit], "line {}: {text}{}", line.line, self.told);
        }
    }

    /// Gives whether it was refused.
    fn end(mut self) -> bool {
        let first_path = self.path.clone();
        // Git's test for a rename needs half of the lines to be as they were.
        if self.steps.last().unwrap().is_some() && self.random.u8(..3) == 0 {
            self.path += "-renamed";
            std::fs::rename(self.repo.path(&first_path), self.repo.path(&self.path)).unwrap();
        }
        self.check_blame();
        let own: Vec<Edit> = (0..self.steps.len()).filter(|edit| self.steps[*edit].is_some()).collect();
        let one = own[self.random.usize(..own.len())];
        let (result, expected) = match self.random.u8(..3) {
            0 => (
                self.session.rollback(0, Restore::new()).map(|_| self.repo.text(&self.path)),
                self.text(&|edit| !own.contains(&edit)),
            ),
            1 => {
                self.told += &format!("-- revert edit {one}\n");
                let reverted = self.session.revert(self.steps[one].unwrap(), Restore::new());
                (reverted.map(|_| self.repo.text(&self.path)), self.text(&|edit| edit != one))
            }
            _ => {
                let landed =
                    self.session.squash(Squash::new()).map(|_| self.repo.git(&["show", &format!("main:{first_path}")]));
                (landed, self.text(&|edit| edit == 0 || own.contains(&edit)))
            }
        };
        match &result {
            Ok(text) => assert_eq!(contents(text), contents(&expected), "{}-- got\n{text}", self.told),
            Err(error) => println!("{}-- refused: {error} {:?}", self.told, error.conflicts()),
        }
        result.is_err()
    }
}

#[test]
fn beside_a_person_who_moves_renames_and_formats_no_result_is_wrong() {
    let (mut refused, seeds) = (0, super::seeds(100));
    for batch in seeds.clone().collect::<Vec<_>>().chunks(25) {
        let repo = Repo::new();
        for &seed in batch {
            let mut story = Story::new(&repo, seed);
            let mut authors = vec![true, false];
            authors.extend((0..story.random.usize(..6)).map(|_| story.random.bool()));
            story.random.shuffle(&mut authors);
            authors.into_iter().for_each(|is_agent| story.edit(is_agent));
            refused += u64::from(story.end());
        }
    }
    assert!(refused <= seeds.end / 50, "{refused} were refused");
}
