//! Whether a file parses, for the languages that have a parser here.

/// The extension of a path, in lower case.
pub(crate) fn extension(name: &str) -> String {
    let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
    file.rsplit_once('.').map_or(String::new(), |(_, extension)| extension.to_ascii_lowercase())
}

/// Whether a language has a preprocessor, so that its grammar may refuse what a compiler takes.
pub(crate) fn has_macros(name: &str) -> bool {
    ["c", "h", "cc", "cpp", "cxx", "hh", "hpp"].contains(&&*extension(name))
}

/// What a parser made of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Sound,
    /// The first error is on this line, counted from 1.
    Broken(usize),
    /// The parser ran out of its allowance of work.
    #[cfg_attr(not(feature = "grammars"), expect(dead_code, reason = "only the grammars have an allowance"))]
    TooHard,
    /// There is no parser for this file.
    Unknown,
}

/// Parses `content` as the language that `name` suggests.
pub(crate) fn check(name: &str, content: &[u8]) -> Syntax {
    let text = || String::from_utf8_lossy(content);
    match extension(name).as_str() {
        "yaml" | "yml" => yaml_fault(&text()).map_or(Syntax::Sound, Syntax::Broken),
        "json" | "ipynb" => match serde_json::from_str::<serde::de::IgnoredAny>(&text()) {
            Ok(_) => Syntax::Sound,
            Err(error) => Syntax::Broken(error.line()),
        },
        "toml" => {
            let text = text();
            match text.parse::<toml::Table>() {
                Ok(_) => Syntax::Sound,
                Err(error) => {
                    let offset = error.span().map_or(0, |span| span.start);
                    Syntax::Broken(1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
                }
            }
        }
        #[cfg(feature = "grammars")]
        other => grammars::language(other).map_or(Syntax::Unknown, |language| grammars::check(&language, &text())),
        #[cfg(not(feature = "grammars"))]
        _ => Syntax::Unknown,
    }
}

/// The line at which YAML does not parse, or gives a mapping one key twice.
fn yaml_fault(text: &str) -> Option<usize> {
    use saphyr_parser::Event;
    // For each open collection: its keys if it is a mapping, and how many nodes it has had.
    let mut open: Vec<(Option<std::collections::HashSet<_>>, usize)> = Vec::new();
    saphyr_parser::Parser::new_from_str(text).find_map(|next| {
        let (event, span) = match next {
            Ok(next) => next,
            Err(error) => return Some(error.marker().line()),
        };
        if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
            return open.pop().and(None);
        }
        let is_repeated = open.last_mut().is_some_and(|(keys, count)| {
            *count += 1;
            let key = if let Event::Scalar(key, ..) = &event { Some(key) } else { None };
            keys.as_mut()
                .zip(key)
                .is_some_and(|(keys, key)| *count % 2 == 1 && key != "<<" && !keys.insert(key.clone()))
        });
        match event {
            Event::MappingStart(..) => open.push((Some(Default::default()), 0)),
            Event::SequenceStart(..) => open.push((None, 0)),
            _ => {}
        }
        is_repeated.then(|| span.start.line())
    })
}

#[cfg(feature = "grammars")]
mod grammars {
    use std::cell::Cell;
    use std::ops::ControlFlow;

    use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

    use super::Syntax;

    /// A syntax tree takes some fifty times the memory of its source.
    const LARGEST_FILE: usize = 2 << 20;
    /// The source is handed over in pieces, so that a scanner which rereads it can be counted and stopped.
    const PIECE: usize = 256;

    pub(super) fn language(extension: &str) -> Option<Language> {
        let grammar = match extension {
            "rs" => tree_sitter_rust::LANGUAGE,
            "py" | "pyi" => tree_sitter_python::LANGUAGE,
            "js" | "jsx" | "mjs" | "cjs" => tree_sitter_javascript::LANGUAGE,
            "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
            "c" => tree_sitter_c::LANGUAGE,
            "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" => tree_sitter_cpp::LANGUAGE,
            "java" => tree_sitter_java::LANGUAGE,
            "go" => tree_sitter_go::LANGUAGE,
            _ => return None,
        };
        Some(grammar.into())
    }

    pub(super) fn check(language: &Language, text: &str) -> Syntax {
        let mut parser = Parser::new();
        if text.len() > LARGEST_FILE || parser.set_language(language).is_err() {
            return Syntax::Unknown;
        }
        // Work is counted, not timed, so that the verdict is the same on a busy machine.
        let allowance = Cell::new(2_000 + text.len() / 16);
        let spend = || allowance.replace(allowance.get().saturating_sub(1)) > 0;
        let mut progress = |_: &ParseState| if spend() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        let mut read = |offset: usize, _| match spend() {
            true => text.as_bytes().get(offset..text.ceil_char_boundary(offset + PIECE)).unwrap_or_default(),
            false => &[],
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        match parser.parse_with_options(&mut read, None, Some(options)) {
            Some(tree) if allowance.get() > 0 => match tree.root_node() {
                root if root.has_error() => Syntax::Broken(first_error(root).start_position().row + 1),
                root if root.kind() == "module" => {
                    misindented(root).map_or(Syntax::Sound, |row| Syntax::Broken(row + 1))
                }
                _ => Syntax::Sound,
            },
            _ => Syntax::TooHard,
        }
    }

    /// The first row whose depth Python would refuse. Its grammar takes any.
    fn misindented(module: Node<'_>) -> Option<usize> {
        let (mut todo, mut rows) = (vec![(module, 0)], Vec::new());
        while let Some((node, outer)) = todo.pop() {
            let children: Vec<_> = node.named_children(&mut node.walk()).filter(|it| !it.is_extra()).collect();
            let (start, is_suite) = (node.start_position(), matches!(node.kind(), "module" | "block"));
            let depth = children
                .first()
                .filter(|_| node.kind() == "block")
                .map_or(start.column * usize::from(!is_suite), |it| it.start_position().column);
            if node.kind() == "block" && (children.is_empty() || depth <= outer) {
                rows.push(start.row);
            }
            let mut last_row = None;
            for child in children {
                let (at, kind) = (child.start_position(), child.kind());
                let is_branch = ["elif_clause", "else_clause", "except_clause", "finally_clause"].contains(&kind);
                let is_level =
                    (is_suite || is_branch || node.kind() == "decorated_definition") && last_row != Some(at.row);
                rows.extend((is_level && at.column != depth).then_some(at.row));
                last_row = Some(child.end_position().row);
                todo.extend((is_level || kind == "block").then_some((child, depth)));
            }
        }
        rows.into_iter().min()
    }

    fn first_error(mut node: Node<'_>) -> Node<'_> {
        while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
            node = child;
        }
        node
    }
}
