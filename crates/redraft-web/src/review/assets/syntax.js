// A small tokenizer for colour: comments, strings, numbers, keywords, types and calls. It knows no grammar.

const KEYWORDS = new Set(
  `abstract and as assert async await break case catch class const continue crate def default defer del do done dyn elif
  else elsif end enum esac except export extends extern fi final finally fn for from func function go if impl implements
  import in instanceof interface is lambda let local loop match mod module move mut namespace new not or override package
  pass private protected pub public raise return static struct super switch then throw throws trait try type typedef
  typeof unless unsafe use using val var void when where while with yield`.split(/\s+/),
);
const CONSTANTS = new Set("true false True False None null nil undefined self Self this".split(" "));

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const BLOCK_COMMENT = { "/*": ["*/", "comment"] };
const LONG_STRINGS = { '"""': ['"""', "string"], "'''": ["'''", "string"] };

// Each family: its file endings, its line comment, its strings, and what opens and closes a token of several lines.
/** @type {[string, string, string, Record<string, string[]>][]} */
const FAMILIES = [
  ["rs", "//", String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\[^']+|\\')'`, BLOCK_COMMENT],
  ["js jsx mjs cjs ts tsx go", "//", QUOTED, { ...BLOCK_COMMENT, "`": ["`", "string"] }],
  ["c h cc cpp hpp cs java kt swift scala dart php proto zig json jsonc scss", "//", QUOTED, BLOCK_COMMENT],
  ["py pyi toml", "#", QUOTED, LONG_STRINGS],
  ["sh bash zsh rb pl r ex exs yml yaml tf nix ini dockerfile makefile", "(?<!\\S)#", QUOTED, {}],
  ["sql lua hs", "--", QUOTED, BLOCK_COMMENT],
  ["css", "(?!)", QUOTED, BLOCK_COMMENT],
  ["html htm xml svg vue svelte", "(?!)", '"[^"]*"', { "\x3c!--": ["-->", "comment"] }],
];

const LONGEST_COLOURED = 2000;

/** @param {string} word @param {string} next */
function kindOfWord(word, next) {
  if (KEYWORDS.has(word)) return "keyword";
  if (CONSTANTS.has(word) || /^(\d|[A-Z][A-Z\d_]+$)/.test(word)) return "constant";
  if (/^[A-Z]/.test(word)) return "type";
  return next === "(" ? "call" : null;
}

/**
 * Gives a function from a line to its `[start, end, kind]` tokens. It is called on a file's lines in order, with an
 * object in which it notes a token that is still open.
 * @param {string} path
 * @returns {(line: string, carry: Carry) => Token[]}
 */
export function tokenizer(path) {
  const ending = path.toLowerCase().split(/[./]/).pop();
  const family = FAMILIES.find(([endings]) => endings.split(" ").includes(ending));
  if (!family) return () => [];
  const [, comment, string, long] = family;
  const openers = Object.keys(long).map((opener) => opener.replace("*", "\\*"));
  const pattern = new RegExp(`(${openers.join("|") || "(?!)"})|(${comment}.*)|(${string})|\\w+`, "g");
  return (line, carry) => {
    /** @type {Token[]} */
    const tokens = [];
    /** @type {(start: number, from: number) => void} */
    const close = (start, from) => {
      const [closer, kind] = carry.open;
      const found = line.indexOf(closer, from);
      pattern.lastIndex = found < 0 ? line.length : found + closer.length;
      tokens.push([start, pattern.lastIndex, kind]);
      if (found >= 0) carry.open = null;
    };
    pattern.lastIndex = 0;
    if (line.length > LONGEST_COLOURED) return tokens;
    if (carry.open) close(0, 0);
    for (let match; (match = pattern.exec(line));) {
      const end = pattern.lastIndex;
      if (match[1]) {
        carry.open = long[match[1]];
        close(match.index, end);
      } else {
        tokens.push([match.index, end, match[2] ? "comment" : match[3] ? "string" : kindOfWord(match[0], line[end])]);
      }
    }
    return tokens.filter((token) => token[2]);
  };
}
