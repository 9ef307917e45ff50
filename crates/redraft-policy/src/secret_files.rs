//! Knows the files that people keep secrets in, by their names.

use crate::names::{components, file_name, folded};

const FILES: &[&str] = &[
    ".boto",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
    "_netrc",
    "application_default_credentials.json",
    "pgpass.conf",
];
/// These come in families, such as `.env.local`.
const FAMILIES: &[&str] = &[".env", ".envrc", ".dev.vars"];
const ENDINGS: &[&str] = &[".env", ".p12", ".pfx", ".ppk"];
const SSH_KEYS: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const IN_FOLDERS: &[(&str, &str)] = &[
    (".aws", "credentials"),
    (".azure", "accesstokens.json"),
    (".azure", "msal_token_cache.json"),
    (".cargo", "credentials"),
    (".cargo", "credentials.toml"),
    (".docker", "config.json"),
    (".gem", "credentials"),
    (".kube", "config"),
    (".streamlit", "secrets.toml"),
    ("config", "master.key"),
    ("gcloud", "credentials.db"),
    ("gh", "hosts.yml"),
];
/// Settings that are often committed, and sometimes hold a token.
const SETTINGS: &[&str] = &[".npmrc", ".yarnrc", ".yarnrc.yml"];
const TEMPLATE_WORDS: &[&str] =
    &["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema"];
const BACKUP_ENDINGS: &[&str] =
    &[".bak", ".backup", ".bk", ".old", ".orig", ".rej", ".save", ".tmp", "-e", " copy", " - copy", "~"];
const SWAP_ENDINGS: &[&str] = &[".swp", ".swo", ".swn", ".un~", ".kate-swp"];

/// What a file's name says of it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Nothing.
    #[default]
    Ordinary,
    /// It is ordinary unless it holds a credential, as a template is.
    Guarded,
    /// It is secret whatever it holds.
    Secret,
}

/// The names that an editor or a tool may have made `name` from.
fn originals(name: &str) -> Vec<&str> {
    let numbered = name.trim_end_matches(|c: char| c.is_ascii_digit() || "~.() ".contains(c));
    let swapped = SWAP_ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending));
    let mut names: Vec<_> = swapped.flat_map(|name| [name, name.strip_prefix('.').unwrap_or(name)]).collect();
    names.extend(name.strip_prefix('#').and_then(|name| name.strip_suffix('#')).or(name.strip_prefix(".#")));
    for name in [name, numbered] {
        names.extend(BACKUP_ENDINGS.iter().filter_map(|ending| name.strip_suffix(ending)));
    }
    names.extend(Some(numbered).filter(|rest| name[rest.len()..].starts_with(['.', ' ', '~'])));
    names
}

/// Whether `path` is named as a backup of `original`, in the same folder.
pub fn is_backup_of(path: &[u8], original: &[u8]) -> bool {
    components(path).rev().skip(1).eq(components(original).rev().skip(1))
        && originals(&file_name(path)).contains(&file_name(original).as_str())
}

/// The paths of which `path` may be a backup.
pub(crate) fn backed_up(path: &[u8]) -> Vec<Vec<u8>> {
    let folder = &path[..path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1)];
    originals(&file_name(path)).into_iter().map(|name| [folder, name.as_bytes()].concat()).collect()
}

/// Whether the file is named `.env` or `.env.*`, template or not.
pub fn is_env_file(path: &[u8]) -> bool {
    file_name(path).strip_prefix(".env").is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(crate) fn secrecy(path: &[u8]) -> Secrecy {
    let (name, folder) = (file_name(path), components(path).nth_back(1).map(folded).unwrap_or_default());
    let is_ssh_key = |key: &&str| {
        let rest = name.strip_prefix(*key).filter(|_| !name.ends_with(".pub"));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '-']) && !rest.contains('.'))
    };
    let is_of = |family: &&str| {
        name.strip_prefix(*family).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '-', '_']))
    };
    let is_secret = FILES.contains(&name.as_str())
        || FAMILIES.iter().any(is_of)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || SSH_KEYS.iter().any(is_ssh_key)
        || IN_FOLDERS.contains(&(folder.as_str(), name.as_str()));
    match is_secret {
        true if name.ends_with(".d.ts") => Secrecy::Guarded,
        true if name.split(['.', '-', '_']).any(|word| TEMPLATE_WORDS.contains(&word)) => Secrecy::Guarded,
        true => Secrecy::Secret,
        false if SETTINGS.contains(&name.as_str()) => Secrecy::Guarded,
        false => Secrecy::Ordinary,
    }
}
