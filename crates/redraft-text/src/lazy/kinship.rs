//! Judges whether a new line is a rewriting of an old one, by the words they share. Rare words count for more.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};

use super::chain;
use super::edit::{EditHunk, Sign};
use super::file::File;
use super::shape;
use super::text::Text;

/// Only so many words of a line are compared.
const MOST_WORDS: usize = 64;
/// Only so many new lines at each end of a run are compared with an old one.
const MOST_LINES: usize = 24;
/// How many lines away still counts as close by.
const NEAR: usize = 20;
/// A word on more lines than this is no help in finding one.
const COMMON: u32 = 40;

/// The hash of a word. Its lowest bit is set for numbers and single letters, which are what edits most often change.
type Word = u64;

fn word(text: &str) -> Word {
    let is_slight = text.len() == 1 || text.starts_with(|c: char| c.is_ascii_digit());
    FixedState::default().hash_one(text) << 1 | u64::from(is_slight)
}

fn split(body: &str) -> impl Iterator<Item = Word> {
    shape::start_of(body)
        .split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .take(MOST_WORDS)
        .map(word)
}

/// The words of a file, and the lines that hold the rarer ones.
pub(super) struct Vocabulary {
    /// For each word, how many lines hold it, and its latest entry in `uses`.
    words: HashMap<Word, (u32, u32)>,
    /// A position, and the same word's entry before this one.
    uses: Vec<(u32, u32)>,
    lines: usize,
}

impl Vocabulary {
    pub fn new(text: &Text<'_>) -> Self {
        let mut words = HashMap::with_capacity(text.len().min(1 << 16));
        let mut uses = vec![(u32::MAX, 0)];
        for (line, at) in text.lines.iter().zip(0..) {
            for word in split(line.body) {
                let (count, latest) = words.entry(word).or_insert((0, 0));
                if *count > COMMON {
                    *count += 1;
                } else if uses[*latest as usize].0 != at {
                    uses.push((at, *latest));
                    (*count, *latest) = (*count + 1, uses.len() as u32 - 1);
                }
            }
        }
        Vocabulary { words, uses, lines: text.len() }
    }

    pub fn knows(&self, text: &str) -> bool {
        self.count(word(text)) > 0
    }

    fn count(&self, word: Word) -> u32 {
        self.words.get(&word).map_or(0, |&(count, _)| count)
    }

    fn lines_with(&self, word: Word) -> impl Iterator<Item = usize> {
        let latest = self.words.get(&word).filter(|(count, _)| *count <= COMMON).map(|&(_, latest)| latest);
        let entries = std::iter::successors(latest, |&entry| Some(self.uses[entry as usize].1));
        entries.take_while(|&entry| entry != 0).map(|entry| self.uses[entry as usize].0 as usize)
    }

    fn weigh(&self, words: impl Iterator<Item = Word>) -> Words {
        let weight = |word: Word| {
            let rarity = (1.0 + (self.lines + 20) as f32 / self.count(word).max(1) as f32).ln();
            if word & 1 == 1 { rarity / 2.0 } else { rarity }
        };
        let mut words: Vec<(Word, f32)> = words.map(|word| (word, weight(word))).collect();
        words.sort_unstable_by_key(|word| word.0);
        words.dedup_by_key(|word| word.0);
        Words { total: words.iter().map(|word| word.1).sum(), words }
    }
}

/// Some words, sorted, with their weights.
struct Words {
    words: Vec<(Word, f32)>,
    total: f32,
}

impl Words {
    fn shared(&self, other: &Words) -> f32 {
        let is_shared = |word: &&(Word, f32)| other.words.binary_search_by_key(&word.0, |other| other.0).is_ok();
        self.words.iter().filter(is_shared).map(|word| word.1).sum()
    }

    /// From 0 to 1. Losing a word counts against likeness more than gaining one does.
    fn likeness(&self, new: &Words) -> f32 {
        self.shared(new) / (0.7 * self.total + 0.3 * new.total).max(f32::EPSILON)
    }
}

/// Compares one hunk's lines with the file's, and remembers the answers.
pub(super) struct Kinship<'a> {
    file: &'a File<'a>,
    hunk: &'a EditHunk<'a>,
    new: Vec<OnceCell<Words>>,
    old: HashMap<usize, Words>,
    runs: HashMap<Range<usize>, Words>,
    evidence: HashMap<(usize, Range<usize>), f32>,
}

impl<'a> Kinship<'a> {
    pub fn new(file: &'a File<'a>, hunk: &'a EditHunk<'a>) -> Self {
        let new = hunk.lines.iter().map(|_| OnceCell::new()).collect();
        Kinship { file, hunk, new, old: HashMap::new(), runs: HashMap::new(), evidence: HashMap::new() }
    }

    fn likeness(&mut self, at: usize, line: usize) -> f32 {
        let (file, hunk) = (self.file, self.hunk);
        let (old, new) = (file.text.lines[at].body, hunk.lines[line].line.body);
        let old_words = self.old.entry(at).or_insert_with(|| file.vocabulary().weigh(split(old)));
        let likeness = old_words.likeness(self.new[line].get_or_init(|| file.vocabulary().weigh(split(new))));
        // A comment that names some code does not replace it.
        if shape::is_comment(old) != shape::is_comment(new) && !new.ends_with(old) && !old.ends_with(new) {
            return likeness / 3.0;
        }
        // A line that the file has close by is more likely that line than a rewriting of this one.
        let twins = file.text.find(new);
        if old != new
            && twins.get(twins.partition_point(|&twin| twin + NEAR < at)).is_some_and(|&twin| twin < at + NEAR)
        {
            return likeness / 2.0;
        }
        // Lines that begin alike are most often the same statement.
        let prefix = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let shared = &old.as_bytes()[..prefix];
        let boost = match shared.iter().position(|byte| b"=:(".contains(byte)) {
            Some(0) | None => 0.0,
            Some(at) if shared[at] == b'(' || old[at..].starts_with("::") => 0.25,
            Some(_) => 0.5,
        };
        likeness + boost * (1.0 - likeness)
    }

    /// The evidence, for or against, that the hunk's lines `new` take the place of the file's line `at`.
    pub fn replaces(&mut self, at: usize, new: Range<usize>) -> f32 {
        if shape::is_filler(self.file.text.lines[at].body) {
            return -1.0;
        }
        if let Some(&known) = self.evidence.get(&(at, new.clone())) {
            return known;
        }
        let head = new.start..new.end.min(new.start + MOST_LINES);
        let compared = head.clone().chain(head.end.max(new.end.saturating_sub(MOST_LINES))..new.end);
        let scores = compared.clone().map(|line| (self.likeness(at, line), line));
        let (likeness, line) = scores.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0));
        // In a list every item is like the next, so a line must be more like this one than like its neighbours.
        let neighbours = (at.saturating_sub(3)..self.file.text.len().min(at + 4)).filter(|&other| other != at);
        let rival = neighbours.map(|other| self.likeness(other, line)).fold(0.0, f32::max);
        let one_to_one = (18.0 * (likeness - 0.35)).min(30.0 * (likeness - rival - 0.1));
        // A statement that was wrapped or joined is found again across several lines.
        let (file, hunk) = (self.file, self.hunk);
        let words = compared.flat_map(|line| split(hunk.lines[line].line.body));
        let run = self.runs.entry(new.clone()).or_insert_with(|| file.vocabulary().weigh(words));
        let found_again = self.old.get(&at).map_or(0.0, |old| old.shared(run) / old.total.max(f32::EPSILON));
        let body = file.text.lines[at].body;
        // A line that is there unchanged is for the chain to match, and a likeness is never worth as much as a match.
        let most = if hunk.lines[line].line.body == body { 1.0 } else { 0.8 * chain::worth(body, 1) };
        let evidence = one_to_one.max(8.0 * (found_again - 1.0) - 1.0).clamp(-6.0, most);
        self.evidence.insert((at, new), evidence);
        evidence
    }

    /// Whether `old` declares or opens a block under a name that `new` lacks. New code is often a copy of its neighbour.
    pub fn renames(&self, old: &Range<usize>, new: &Range<usize>) -> bool {
        let (lines, vocabulary) = (&self.file.text.lines[old.clone()], self.file.vocabulary());
        let outermost = lines.iter().filter(|line| !shape::is_filler(line.body)).map(|line| line.depth()).min();
        let words = || self.hunk.lines[new.clone()].iter().flat_map(|line| split(line.line.body));
        let is_lost = |name: Word| !words().any(|word| word == name);
        let mut declared = lines.iter().filter(|line| Some(line.depth()) == outermost).map(|line| line.body);
        if declared.any(|body| shape::declared(body).and_then(|name| split(name).next()).is_some_and(is_lost)) {
            return true;
        }
        let mut headers = old.clone().filter(|&at| self.file.heads_block(at)).map(|at| &self.file.text.lines[at]);
        let Some(header) = headers.find(|line| Some(line.depth()) == outermost) else {
            return false;
        };
        let rarest = split(header.body).min_by_key(|&word| (word & 1, vocabulary.count(word)));
        let called = header.body.split_once('(').and_then(|(start, _)| split(start).last());
        rarest.into_iter().chain(called).any(is_lost)
    }

    /// The file's lines that the hunk's first and last new lines are most like, as `(line, at)`.
    pub fn relatives(&mut self) -> Vec<(usize, usize)> {
        let (file, hunk) = (self.file, self.hunk);
        let is_new = |&line: &usize| hunk.lines[line].sign != Sign::Minus && !file.text.has(hunk.lines[line].line.body);
        let mut new: Vec<usize> = (0..hunk.lines.len()).filter(is_new).collect();
        if new.len() > 8 {
            new.drain(4..new.len() - 4);
        }
        let mut relatives = Vec::new();
        for line in new {
            let vocabulary = file.vocabulary();
            let mut words: Vec<Word> =
                split(hunk.lines[line].line.body).filter(|&word| vocabulary.count(word) > 0).collect();
            words.sort_by_key(|&word| vocabulary.count(word));
            let mut places: Vec<usize> = words.iter().take(3).flat_map(|&word| vocabulary.lines_with(word)).collect();
            places.sort_unstable();
            places.dedup();
            let mut scored: Vec<(f32, usize)> = places.into_iter().map(|at| (self.likeness(at, line), at)).collect();
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            relatives.extend(scored.iter().take(6).filter(|(likeness, _)| *likeness > 0.3).map(|&(_, at)| (line, at)));
        }
        relatives
    }
}
