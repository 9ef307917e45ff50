//! Tells whether what a file has gained was copied from another.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use bstr::ByteSlice;

use crate::{credentials, passwords};

/// A file with no telling line is still worth copying from this size.
const TELLING_BYTES: usize = 64;
const COMMON_VALUES: &[&str] =
    &["development", "production", "staging", "testing", "enabled", "disabled", "verbose", "warning", "localhost"];

/// A file that may have been copied.
pub struct Original<'a> {
    /// Its text.
    pub text: &'a [u8],
    /// Whether one password from it is enough.
    pub is_private: bool,
    /// Whether it is a file of secrets, in which any long value may be one.
    pub is_secret: bool,
    /// Whether there is a reason to suspect it, so that a part of it is enough.
    pub is_suspect: bool,
}

/// Some originals, indexed so that a file is compared with all of them in one pass.
pub struct Originals<'a> {
    originals: Vec<Original<'a>>,
    /// How many telling lines each has.
    sizes: Vec<usize>,
    holders: HashMap<&'a [u8], Vec<usize>>,
    /// Lines and values that give an original away on their own.
    password_lines: HashMap<&'a [u8], usize>,
    passwords: Option<(AhoCorasick, Vec<usize>)>,
}

/// Whether a line says more than the likes of `PORT=3000`.
pub fn is_telling(line: &[u8]) -> bool {
    let value = line.find_byteset("=:").map_or(line, |at| &line[at + 1..]);
    let value = value.trim_with(|c| c.is_whitespace() || "\"',;".contains(c));
    let is_address = value.len() < 22 && value.iter().all(|byte| byte.is_ascii_digit() || b".:".contains(byte));
    let is_local = !value.contains(&b'@') && ["//localhost", "//127.0.0.1"].iter().any(|host| value.contains_str(host));
    let is_common = value.len() < 6
        || is_address && value.find_byteset(".:").is_some()
        || is_local
        || COMMON_VALUES.iter().any(|common| value.eq_ignore_ascii_case(common.as_bytes()));
    // In code, what stands before the sign may say as much.
    !is_common || line.len() - value.len() > 8 && line[..line.len() - value.len()].fields().count() > 2
}

/// A text's lines, without the space around them.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}

impl<'a> Originals<'a> {
    /// Earlier ones are preferred where several fit alike.
    pub fn new(originals: Vec<Original<'a>>) -> Self {
        let (mut sizes, mut holders, mut password_lines) = (Vec::new(), HashMap::<_, Vec<_>>::new(), HashMap::new());
        let (mut values, mut owners) = (Vec::new(), Vec::new());
        for (index, original) in originals.iter().enumerate() {
            let mut telling: HashSet<_> = lines(original.text).filter(|line| is_telling(line)).collect();
            // A licence at the top, or a template's explanations, are the same in files that are no copies.
            let is_comment = |line: &&[u8]| ["#", "//", "/*", "*"].iter().any(|mark| line.starts_with_str(mark));
            if !telling.iter().all(is_comment) {
                telling.retain(|line| !is_comment(line));
            }
            telling.iter().for_each(|line| holders.entry(*line).or_default().push(index));
            sizes.push(telling.len());
            for line in lines(original.text).filter(|_| original.is_private) {
                for password in passwords::in_line(line) {
                    password.is_assigned().then(|| password_lines.entry(line).or_insert(index));
                    values.extend(password.is_unmistakable().then_some(password.value));
                }
                values.extend(passwords::in_setting(line).filter(|_| original.is_secret));
                values.extend(credentials::find(line).into_iter().map(|it| it.text).filter(|text| text.len() >= 10));
            }
            owners.resize(values.len(), index);
        }
        let passwords = Some(values).filter(|values| !values.is_empty()).and_then(|it| AhoCorasick::new(it).ok());
        Self { originals, sizes, holders, password_lines, passwords: passwords.map(|found| (found, owners)) }
    }

    /// The first private original of which `text` holds a password that the `known` texts do not.
    pub fn with_password_in(&self, text: &[u8], known: &[&[u8]]) -> Option<usize> {
        let (search, owners) = self.passwords.as_ref()?;
        let mut found: HashSet<_> = search.find_overlapping_iter(text).map(|it| it.pattern()).collect();
        for known in if found.is_empty() { &[] } else { known } {
            search.find_overlapping_iter(known).for_each(|it| _ = found.remove(&it.pattern()));
        }
        found.into_iter().map(|pattern| owners[pattern]).min()
    }

    /// The originals from which a file has gained enough to be a copy, the likeliest first. Each comes with
    /// whether that is beyond doubt. Lines that are `known` do not count.
    pub fn copied_into(&self, text: &[u8], known: impl Fn(&[u8]) -> bool) -> Vec<(usize, bool)> {
        let gained: HashSet<_> = lines(text).filter(|line| !known(line)).collect();
        let (mut shared, mut telling) = (HashMap::<usize, usize>::new(), 0);
        for line in gained.iter().filter(|line| is_telling(line)) {
            telling += 1;
            self.holders.get(line).into_iter().flatten().for_each(|index| *shared.entry(*index).or_default() += 1);
        }
        shared.retain(|index, count| match self.originals[*index].is_suspect {
            true => 2 * *count >= self.sizes[*index] || 10 * *count >= 9 * telling,
            // Two runs of one generator are alike too.
            false if !self.originals[*index].is_private => text.contains_str(self.originals[*index].text),
            false => 5 * *count >= 4 * self.sizes[*index],
        });
        let is_same = |index: &usize| text.len() >= TELLING_BYTES && self.originals[*index].text == text;
        let certain = (0..self.sizes.len()).filter(|_| !gained.is_empty()).filter(is_same);
        let given_away = gained.iter().filter_map(|line| self.password_lines.get(line).copied());
        shared.extend(certain.chain(given_away).map(|index| (index, usize::MAX)));
        let mut found: Vec<_> = shared.into_iter().collect();
        found.sort_by_key(|(index, count)| (std::cmp::Reverse(*count), *index));
        found.into_iter().map(|(index, count)| (index, count == usize::MAX)).collect()
    }
}
