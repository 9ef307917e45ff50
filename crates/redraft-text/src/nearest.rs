//! Says where a text nearly is in a file, and how it differs. It quotes nothing, since the file may be private.

use std::borrow::Cow;

use crate::patch::v4a::fold;

const LARGEST_FILE: usize = 4 << 20;

type View = fn(&str) -> Cow<'_, str>;

fn without_number(line: &str) -> &str {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = rest.len() < line.trim_start().len();
    rest.strip_prefix(['\t', '→', '|', ':']).filter(|_| is_numbered).unwrap_or(line)
}

/// Ways to compare lines, each of which passes over one more difference.
const VIEWS: [(View, &str); 5] = [
    (|line| line.trim_end_matches([' ', '\t']).into(), "the space at the end of a line"),
    (|line| line.trim_matches([' ', '\t']).into(), "its indentation"),
    (|line| line.trim().chars().map(fold).collect(), "its quotes, dashes or non-breaking spaces"),
    (|line| line.chars().map(fold).filter(|c| !c.is_whitespace()).collect(), "its spacing"),
    (|line| line.to_lowercase().chars().map(fold).filter(|c| !c.is_whitespace()).collect(), "the case of its letters"),
];

fn find(file: &str, wanted: &str, view: View) -> Option<usize> {
    let seen = |text: &str| text.split('\n').map(view).collect::<Vec<_>>().join("\n");
    let (file, wanted) = (seen(file), seen(wanted));
    let at = file.find(&wanted).filter(|_| !wanted.trim().is_empty())?;
    Some(file[..at].matches('\n').count())
}

/// A sentence on the likeliest reason why `file` lacks `wanted`.
pub(crate) fn explain(file: &[u8], wanted: &str) -> Option<String> {
    let file = String::from_utf8_lossy(Some(file).filter(|it| it.len() <= LARGEST_FILE)?);
    let unescaped = wanted.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
    let unnumbered = wanted.split('\n').map(without_number).collect::<Vec<_>>().join("\n");
    let slips = [
        (unnumbered, "without the line numbers, which are not part of the file"),
        (unescaped, "with real line breaks, tabs and quotes in place of its backslash escapes"),
    ];
    if let Some((row, how)) =
        slips.iter().filter(|it| it.0 != wanted).find_map(|(text, how)| Some((find(&file, text, VIEWS[1].0)?, how)))
    {
        return Some(format!("It is at line {}, {how}.", row + 1));
    }
    let lines: Vec<_> = file.split('\n').collect();
    if let Some((row, how)) = VIEWS.iter().find_map(|(view, how)| Some((find(&file, wanted, *view)?, how))) {
        let theirs = lines[row..].iter().take(wanted.split('\n').count()).copied().collect::<String>();
        let odd = |one: &str, other: &str| {
            one.chars().find(|c| (fold(*c) != *c || *c == '\t' && !how.contains("quotes")) && !other.contains(*c))
        };
        let name = |c: char| if c == '\t' { "a tab".into() } else { format!("U+{:04X}", u32::from(c)) };
        let which = odd(&theirs, wanted).map(|c| ("the file", c)).or(odd(wanted, &theirs).map(|c| ("your text", c)));
        let which = which.map(|(whose, c)| format!(": {whose} has {}", name(c))).unwrap_or_default();
        return Some(format!("It is at line {}, but for {how}{which}.", row + 1));
    }
    // Each line that the file has votes for where the text would begin.
    let sent: Vec<_> = wanted.lines().map(str::trim).take(50).collect();
    let mut votes = std::collections::BTreeMap::<usize, usize>::new();
    for (row, line) in lines.iter().map(|it| it.trim()).enumerate().filter(|it| it.1.len() > 3) {
        let starts = sent.iter().enumerate().filter(|it| *it.1 == line).filter_map(|it| row.checked_sub(it.0));
        starts.for_each(|start| *votes.entry(start).or_default() += line.len());
    }
    if let Some((start, _)) = votes.into_iter().rev().max_by_key(|it| it.1) {
        let differs = (0..sent.len()).find(|&it| lines.get(start + it).is_none_or(|line| !line.contains(sent[it])))?;
        return Some(format!(
            "The nearest text is at line {}; your line {} differs from line {}.",
            start + 1,
            differs + 1,
            start + differs + 1
        ));
    }
    let words: Vec<_> =
        wanted.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).take(30).collect();
    let shared = |line: &str| words.iter().filter(|word| line.contains(**word)).count();
    let (row, count) = lines.iter().map(|line| shared(line)).enumerate().rev().max_by_key(|it| it.1)?;
    (2 * count > words.len()).then(|| format!("The nearest text is at line {}, which has most of its words.", row + 1))
}
