//! A small program whose functions look alike, and in which each piece knows who added it and who removed it.

/// The number of an edit. The base is 0.
pub type Edit = usize;

#[derive(Clone)]
pub struct Piece {
    /// Lines before and after the body. `>` is one level of indentation, `'` a quote, and `~` a place to wrap.
    pub head: Vec<String>,
    pub tail: Vec<String>,
    pub body: Vec<Piece>,
    pub added: Edit,
    pub removed: Option<Edit>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Style {
    pub indent: &'static str,
    pub quote: &'static str,
    pub wraps: bool,
}

#[derive(Clone, Copy)]
pub enum Language {
    Braces,
    Colons,
    Ends,
}

impl Language {
    fn lines(self, choices: [&str; 3], name: &str) -> Vec<String> {
        choices[self as usize].split_terminator('|').map(|line| line.replace('$', name)).collect()
    }

    pub fn function(self, name: &str, body: Vec<Piece>, added: Edit) -> Piece {
        let head = self.lines(["#[inline]|fn $() {", "@traced|def $():", "def $"], name);
        Piece { head, tail: self.lines(["}||", ">return 0|||", "end||"], name), body, added, removed: None }
    }

    /// The last sort is the same wherever it stands.
    pub fn statement(self, sort: usize, name: &str, added: Edit) -> Piece {
        let choices = [
            [">$(~'text', ~2~);", ">$(~'text', ~2~)", ">$(~'text', ~2~)"],
            [">if $ {|>>return;|>}", ">try:|>>$()|>except KeyError:|>>pass", ">if $|>>return|>end"],
            [">tidy();", ">tidy()", ">tidy"],
        ];
        Piece { head: self.lines(choices[sort], name), tail: Vec::new(), body: Vec::new(), added, removed: None }
    }
}

impl Piece {
    pub fn stands(&self, counts: &dyn Fn(Edit) -> bool) -> bool {
        counts(self.added) && !self.removed.is_some_and(counts)
    }

    /// Each line with the edit that added it, given which edits count.
    pub fn lines(&self, style: Style, counts: &dyn Fn(Edit) -> bool) -> Vec<(String, Edit)> {
        if !self.stands(counts) {
            return Vec::new();
        }
        let own = |lines: &[String]| {
            let wrapped = |line: &String| match style.wraps {
                true => line.replace("(~", "(\n>>").replace(" ~", "\n>>").replace("~)", ",\n>)"),
                false => line.replace('~', ""),
            };
            let text: String = lines
                .iter()
                .map(|line| wrapped(line).replace('>', style.indent).replace('\'', style.quote) + "\n")
                .collect();
            text.lines().map(|line| (format!("{line}\n"), self.added)).collect::<Vec<_>>()
        };
        [own(&self.head), self.body.iter().flat_map(|piece| piece.lines(style, counts)).collect(), own(&self.tail)]
            .concat()
    }
}
