//! Reads a shell command line. What is not plainly known to only read may write anything.

use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

/// A longer one is not parsed.
const MOST_BYTES: usize = 64 << 10;
const MOST_NESTED_SHELLS: usize = 3;

/// The syntax that neither writes nor runs anything by itself.
const HARMLESS: [&str; 19] = [
    "program",
    "list",
    "pipeline",
    "subshell",
    "negated_command",
    "redirected_statement",
    "comment",
    "command",
    "command_name",
    "word",
    "number",
    "string",
    "string_content",
    "raw_string",
    "concatenation",
    "simple_expansion",
    "variable_name",
    "command_substitution",
    "file_descriptor",
];

/// The programs that write no file, whatever their arguments.
const READERS: [&str; 40] = [
    "basename",
    "cat",
    "cd",
    "cmp",
    "column",
    "comm",
    "cut",
    "df",
    "diff",
    "dirname",
    "du",
    "echo",
    "egrep",
    "false",
    "fgrep",
    "grep",
    "head",
    "id",
    "jq",
    "ls",
    "md5sum",
    "nl",
    "od",
    "printf",
    "ps",
    "pwd",
    "readlink",
    "realpath",
    "seq",
    "sha256sum",
    "sleep",
    "stat",
    "tac",
    "tail",
    "test",
    "tr",
    "true",
    "uname",
    "wc",
    "which",
];
const GIT_READERS: [&str; 12] = [
    "blame",
    "branch",
    "cat-file",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "rev-parse",
    "show",
    "status",
];

/// A simple command, or `>` and the file that a redirection empties. A word is `None` if only the shell can tell what it comes to.
type Words = Vec<Option<String>>;

#[derive(Default)]
pub(super) struct Script {
    commands: Vec<Words>,
    /// Whether it was parsed whole, and its syntax is harmless.
    is_plain: bool,
    pub leaves_a_job: bool,
}

/// What a command is sure to delete.
pub(super) enum Removal {
    Path(PathBuf),
    /// The ignored files below these paths and, if the last is true, the ignored folders.
    Ignored(Vec<PathBuf>, bool),
    /// The other repositories below these paths.
    Nested(Vec<PathBuf>),
}

impl Removal {
    pub fn places(&self) -> &[PathBuf] {
        match self {
            Self::Path(path) => std::slice::from_ref(path),
            Self::Ignored(places, _) | Self::Nested(places) => places,
        }
    }
}

fn literal(node: Node<'_>, line: &str) -> Option<String> {
    let (text, mut cursor) = (line.get(node.byte_range())?, node.walk());
    let mut parts = node.named_children(&mut cursor);
    match node.kind() {
        "word" | "number" | "string_content" => {
            (!text.contains('\\') && (node.kind() != "word" || !text.contains('{'))).then(|| text.into())
        }
        "raw_string" => text.get(1..text.len() - 1).map(Into::into),
        "string" | "concatenation" | "command_name" => {
            parts.try_fold(String::new(), |all, part| Some(all + &literal(part, line)?))
        }
        _ => None,
    }
}

fn is_harmless_redirect(node: Node<'_>, line: &str) -> bool {
    let mut cursor = node.walk();
    let operator = node.children(&mut cursor).find(|child| !child.is_named()).map(|child| child.kind());
    let targets: Vec<_> = node.children_by_field_name("destination", &mut cursor).map(|it| literal(it, line)).collect();
    let [Some(target)] = targets.as_slice() else { return false };
    operator == Some("<") || target == "/dev/null" || operator == Some(">&") && target.parse::<u8>().is_ok()
}

/// The file that a redirection empties.
fn truncated(node: Node<'_>, line: &str) -> Option<String> {
    let empties = node.children(&mut node.walk()).any(|child| child.kind() == ">");
    literal(node.child_by_field_name("destination")?, line).filter(|file| empties && file != "/dev/null")
}

/// The paths that a word stands for.
fn expanded(dir: &Path, word: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&dir.to_string_lossy())).join(word);
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = word.contains(['*', '?', '[']).then(|| glob::glob_with(&pattern.to_string_lossy(), options).ok());
    matches.flatten().map_or(vec![dir.join(word)], |paths| paths.flatten().collect())
}

/// Whether a word is one of these options, or holds one of these letters among its short ones.
fn has_option(args: &[&str], long: &[&str], letters: &str) -> bool {
    args.iter().any(|arg| match arg.strip_prefix('-') {
        // Many programs take any start of a long option that is not ambiguous.
        Some(rest) if rest.starts_with('-') => {
            rest.len() > 2 && long.iter().any(|it| it.starts_with(arg.split('=').next().unwrap_or(arg)))
        }
        Some(short) => short.contains(|letter| letters.contains(letter)),
        None => false,
    })
}

/// The folder that Git is sent to, and its arguments from the subcommand on.
fn git_command<'a>(mut args: &'a [&'a str]) -> (&'a str, &'a [&'a str]) {
    let mut dir = "";
    loop {
        match args {
            ["-C", place, rest @ ..] => (dir, args) = (place, rest),
            ["--no-pager", rest @ ..] => args = rest,
            _ => return (dir, args),
        }
    }
}

fn only_reads(words: &Words) -> bool {
    let Some(Some(program)) = words.first() else { return false };
    if READERS.contains(&program.as_str()) {
        return true;
    }
    let Some(args) = words[1..].iter().map(Option::as_deref).collect::<Option<Vec<_>>>() else { return false };
    match (program.as_str(), args.as_slice()) {
        ("find", _) => {
            !args.iter().any(|arg| ["-exec", "-ok", "-delete", "-fprint", "-fls"].iter().any(|it| arg.starts_with(it)))
        }
        ("rg", _) => !has_option(&args, &["--pre", "--hostname-bin"], ""),
        ("sort", _) => !has_option(&args, &["--output", "--compress-program"], "o"),
        ("tree", _) => !has_option(&args, &[], "oR"),
        ("uniq", _) => args.iter().all(|arg| arg.starts_with('-') && arg.len() > 1),
        ("sed", ["-n", script, files @ ..]) => {
            script.bytes().all(|byte| b"0123456789,$p;".contains(&byte))
                && !files.iter().any(|file| file.starts_with('-'))
        }
        ("git", _) => match git_command(&args).1 {
            ["stash", "list"] => true,
            [name, rest @ ..] => {
                GIT_READERS.contains(name)
                    && !has_option(rest, &["--output", "--ext-diff", "--open-files-in-pager"], "O")
            }
            [] => false,
        },
        _ => false,
    }
}

fn operands<'a>(args: &[&'a str]) -> Vec<&'a str> {
    let (options, rest) = args.split_at(args.iter().position(|arg| *arg == "--").unwrap_or(args.len()));
    options.iter().filter(|arg| !arg.starts_with('-')).chain(rest.iter().skip(1)).copied().collect()
}

impl Script {
    pub fn parse(line: &str) -> Self {
        let mut script = Self { is_plain: true, ..Self::default() };
        script.add(line, 0);
        script
    }

    fn add(&mut self, line: &str, depth: usize) {
        let mut parser = Parser::new();
        let is_ready = line.len() <= MOST_BYTES
            && depth <= MOST_NESTED_SHELLS
            && parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
        let Some(tree) = is_ready.then(|| parser.parse(line, None)).flatten() else { return self.is_plain = false };
        // The grammar ends a word at a continuation, where the shell does not.
        let joins_words = line.match_indices("\\\n").any(|(at, _)| !line[..at].ends_with(' '));
        self.is_plain &= !tree.root_node().has_error() && !joins_words;
        let (mut todo, mut cursor) = (vec![tree.root_node()], tree.walk());
        while let Some(node) = todo.pop() {
            match node.kind() {
                "&" => self.leaves_a_job = true,
                "file_redirect" => {
                    self.is_plain &= is_harmless_redirect(node, line);
                    self.commands.extend(truncated(node, line).map(|file| vec![Some(">".into()), Some(file)]));
                }
                kind => self.is_plain &= !node.is_named() || HARMLESS.contains(&kind),
            }
            if node.kind() == "command" {
                let arguments: Vec<_> = node.children_by_field_name("argument", &mut cursor).collect();
                let words: Words =
                    node.child_by_field_name("name").into_iter().chain(arguments).map(|it| literal(it, line)).collect();
                match words.iter().map(Option::as_deref).collect::<Vec<_>>()[..] {
                    [Some("sh" | "bash" | "zsh"), Some("-c" | "-lc" | "-ec"), Some(inner)] => {
                        self.add(inner, depth + 1)
                    }
                    _ => self.commands.push(words),
                }
            }
            todo.extend(node.children(&mut cursor).collect::<Vec<_>>().into_iter().rev());
        }
    }

    pub fn only_reads(&self) -> bool {
        self.is_plain && !self.leaves_a_job && !self.commands.is_empty() && self.commands.iter().all(only_reads)
    }

    /// Whether it has Redraft approve something.
    pub fn approves(&self) -> bool {
        self.commands.iter().any(|words| {
            let mut rest =
                words.iter().flatten().skip_while(|word| Path::new(word).file_stem().is_none_or(|it| it != "redraft"));
            !only_reads(words) && rest.any(|word| word.starts_with("--approve"))
        })
    }

    /// Each command's known words, with the folder that it runs in, for as long as that is known.
    fn placed(&self, cwd: &Path) -> Vec<(PathBuf, Vec<&str>)> {
        let (mut dir, mut found) = (cwd.to_owned(), Vec::new());
        for words in &self.commands {
            match words.as_slice() {
                [Some(cd), Some(place)] if cd == "cd" && !place.starts_with(['-', '~']) => dir.push(place),
                [Some(cd), ..] if ["cd", "pushd", "popd"].contains(&cd.as_str()) => break,
                _ => found.push((dir.clone(), words.iter().flatten().map(String::as_str).collect())),
            }
        }
        found
    }

    /// The folders that it runs in, and the paths that its arguments may be.
    pub fn paths(&self, cwd: &Path) -> Vec<PathBuf> {
        let paths = |(dir, words): (PathBuf, Vec<&str>)| {
            operands(&words).iter().skip(1).chain(&[""]).map(|word| dir.join(word)).collect::<Vec<_>>()
        };
        self.placed(cwd).into_iter().flat_map(paths).collect()
    }

    /// The folders that its commands work in.
    pub fn folders(&self, cwd: &Path) -> Vec<PathBuf> {
        let folder = |(dir, words): (PathBuf, Vec<&str>)| match words.as_slice() {
            ["git", args @ ..] => dir.join(git_command(args).0),
            _ => dir,
        };
        self.placed(cwd).into_iter().map(folder).collect()
    }

    pub fn removals(&self, cwd: &Path) -> Vec<Removal> {
        let mut found = Vec::new();
        for (dir, words) in self.placed(cwd) {
            match words.as_slice() {
                ["rm" | "/bin/rm" | "/usr/bin/rm" | ">", args @ ..] => {
                    found.extend(operands(args).iter().flat_map(|word| expanded(&dir, word)).map(Removal::Path))
                }
                ["git", args @ ..] => {
                    let (place, ["clean", args @ ..]) = git_command(args) else { continue };
                    if has_option(args, &["--dry-run", "--interactive"], "ni") {
                        continue;
                    }
                    let named =
                        Some(operands(args)).filter(|it| !it.is_empty() && !has_option(args, &["--exclude"], "e"));
                    let has_folders = named.is_some() || has_option(args, &[], "d");
                    let places: Vec<_> = named.unwrap_or(vec![""]).iter().map(|it| dir.join(place).join(it)).collect();
                    let forces: usize =
                        args.iter().filter(|it| it.starts_with('-')).map(|it| it.matches('f').count()).sum();
                    found.extend((forces > 1 && has_folders).then(|| Removal::Nested(places.clone())));
                    found.extend(has_option(args, &[], "xX").then_some(Removal::Ignored(places, has_folders)));
                }
                _ => {}
            }
        }
        found
    }

    /// The paths that it removes, if apart from that it only reads.
    pub fn only_removes(&self, cwd: &Path) -> Option<Vec<PathBuf>> {
        let is_known = |word: &Option<String>| {
            word.as_ref().is_some_and(|it| !it.trim_end_matches("/*").contains(['*', '?', '[', '{', '~']))
        };
        let is_removal =
            |words: &Words| words.first().is_some_and(|it| it.as_deref() == Some("rm")) && words.iter().all(is_known);
        let is_move = |words: &Words| words.first().is_some_and(|it| it.as_deref() == Some("cd"));
        let paths =
            self.removals(cwd).into_iter().map(|it| if let Removal::Path(path) = it { Some(path) } else { None });
        let is_all = self.commands.iter().all(|words| is_removal(words) || only_reads(words) && !is_move(words));
        paths.collect::<Option<_>>().filter(|_| self.is_plain && is_all)
    }
}
