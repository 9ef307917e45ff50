//! Scores how much a new line is like an old one, by the words they share. Rare words count for more.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};

use super::shape;
use super::text::Text;

/// A word on more lines than this is no help in finding one.
const COMMON: u32 = 40;

/// The hash of a word. Its lowest bit is set for numbers and single letters, which are what edits most often change.
type Word = u64;

fn split(body: &str) -> impl Iterator<Item = Word> {
    let is_slight = |text: &str| text.len() == 1 || text.starts_with(|c: char| c.is_ascii_digit());
    shape::words(body).map(move |text| FixedState::default().hash_one(text) << 1 | u64::from(is_slight(text)))
}

/// Some words, sorted, with their weights.
pub(super) struct Words {
    words: Vec<(Word, f32)>,
    total: f32,
}

impl Words {
    fn shared(&self, other: &Words) -> f32 {
        let is_shared = |word: &&(Word, f32)| other.words.binary_search_by_key(&word.0, |other| other.0).is_ok();
        self.words.iter().filter(is_shared).map(|word| word.1).sum()
    }

    /// The share of these that `other` has too.
    pub fn found_in(&self, other: &Words) -> f32 {
        self.shared(other) / self.total.max(f32::EPSILON)
    }
}

/// The words of a file, and the lines that hold the rarer ones.
pub(super) struct Vocabulary {
    /// For each word, how many lines hold it, and its latest entry in `uses`.
    counts: HashMap<Word, (u32, u32)>,
    /// A position, and the same word's entry before this one.
    uses: Vec<(u32, u32)>,
    lines: Vec<OnceCell<Words>>,
}

impl Vocabulary {
    pub fn new(text: &Text<'_>) -> Self {
        let (mut counts, mut uses) = (HashMap::with_capacity(text.len().min(1 << 16)), vec![(u32::MAX, 0)]);
        for (line, at) in text.lines.iter().zip(0..) {
            for word in split(line.body) {
                let (count, latest) = counts.entry(word).or_insert((0, 0));
                if *count > COMMON {
                    *count += 1;
                } else if uses[*latest as usize].0 != at {
                    uses.push((at, *latest));
                    (*count, *latest) = (*count + 1, uses.len() as u32 - 1);
                }
            }
        }
        Vocabulary { counts, uses, lines: text.lines.iter().map(|_| OnceCell::new()).collect() }
    }

    fn count(&self, word: Word) -> u32 {
        self.counts.get(&word).map_or(0, |&(count, _)| count)
    }

    /// The lines that share one of the rarest words of `body`.
    pub fn lines_like(&self, body: &str) -> Vec<usize> {
        let mut words: Vec<_> = split(body).filter(|&word| (1..=COMMON).contains(&self.count(word))).collect();
        words.sort_by_key(|&word| self.count(word));
        let entries = |word| std::iter::successors(Some(self.counts[word].1), |&it| Some(self.uses[it as usize].1));
        let entries = words.iter().take(3).flat_map(|word| entries(word).take_while(|&entry| entry != 0));
        let mut places: Vec<_> = entries.map(|entry| self.uses[entry as usize].0 as usize).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    pub fn weigh<'a>(&self, bodies: impl IntoIterator<Item = &'a str>) -> Words {
        let weight = |word: Word| {
            let rarity = (1.0 + (self.lines.len() + 20) as f32 / self.count(word).max(1) as f32).ln();
            if word & 1 == 1 { rarity / 2.0 } else { rarity }
        };
        let mut words: Vec<_> = bodies.into_iter().flat_map(split).map(|word| (word, weight(word))).collect();
        words.sort_unstable_by_key(|word| word.0);
        words.dedup_by_key(|word| word.0);
        Words { total: words.iter().map(|word| word.1).sum(), words }
    }

    pub fn words_at(&self, text: &Text<'_>, at: usize) -> &Words {
        self.lines[at].get_or_init(|| self.weigh([text.lines[at].body]))
    }

    /// From 0 to 1. Losing a word counts against likeness more than gaining one does.
    pub fn likeness(&self, text: &Text<'_>, at: usize, (new, words): (&str, &Words)) -> f32 {
        let (old, own) = (text.lines[at].body, self.words_at(text, at));
        let likeness = own.shared(words) / (0.7 * own.total + 0.3 * words.total).max(f32::EPSILON);
        if likeness == 0.0 && !(shape::exits(new) && shape::exits(old)) {
            return 0.0;
        }
        // A comment that names some code does not replace it.
        if shape::is_comment(old) != shape::is_comment(new) && !new.ends_with(old) && !old.ends_with(new) {
            return likeness / 3.0;
        }
        let is_same_call = old.split_once('(').zip(new.split_once('(')).is_some_and(|(old, new)| old.0 == new.0);
        let boost = if shape::are_one_statement(old, new) { 0.55 } else { 0.25 * f32::from(is_same_call) };
        likeness + boost * (1.0 - likeness)
    }
}
