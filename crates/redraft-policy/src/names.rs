//! File names that mean something to the policy.

use bstr::ByteSlice;
use gix_validate::path::component;

const EXCLUDED: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".cache",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
];

/// Code points that HFS+ leaves out when it compares names.
const INVISIBLE: [std::ops::RangeInclusive<char>; 4] =
    ['\u{200c}'..='\u{200f}', '\u{202a}'..='\u{202e}', '\u{206a}'..='\u{206f}', '\u{feff}'..='\u{feff}'];

/// A name as the most forgiving file system reads it: any case, no NTFS stream, no trailing dots or spaces.
pub(crate) fn folded(name: &[u8]) -> String {
    let visible = name.chars().take_while(|&c| c != ':').filter(|c| !INVISIBLE.iter().any(|range| range.contains(c)));
    visible.flat_map(char::to_lowercase).collect::<String>().trim_end_matches(['.', ' ']).into()
}

pub(crate) fn components(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
}

pub(crate) fn file_name(path: &[u8]) -> String {
    components(path).next_back().map(folded).unwrap_or_default()
}

/// Whether `path` leads into a repository's own files.
pub(crate) fn is_repository_data(path: &[u8]) -> bool {
    let options = component::Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    path.split(|byte| b"/\\".contains(byte)).any(|name| {
        matches!(gix_validate::path::component(name.as_bstr(), None, options), Err(component::Error::DotGitDir))
            || [".git", ".redraft"].contains(&folded(name).as_str())
    })
}

/// Whether `path` names a `redraft.toml`, in any folder.
pub fn is_policy_file(path: &[u8]) -> bool {
    file_name(path) == "redraft.toml"
}

pub(crate) fn excluded_component(path: &[u8]) -> Option<&'static str> {
    components(path).find_map(|name| EXCLUDED.iter().copied().find(|known| name.eq_ignore_ascii_case(known.as_bytes())))
}
