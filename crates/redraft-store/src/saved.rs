//! Where a version of a file is kept, and how to get its exact bytes back.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::{Blob, Bytes, Error, Node, Oid, Reader, RepoPath, Result, Store, Version};

/// A node whose content is in Git or in the private store.
pub type Saved = Node<Content>;

/// Why a version must stay out of Git.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Privacy {
    /// It is a secret file, or was moved from one.
    Secret,
    /// It holds a credential that the base's version lacks.
    Credential,
    /// Git ignores the path.
    Ignored,
    /// It belongs to a submodule or another nested repository.
    Nested,
    /// It lies outside the root.
    Outside,
    /// The policy denies the path, and Git does not track it.
    Denied,
    /// It was moved or copied from a file that is private, though not secret.
    Copied,
    /// It is a person's file that Git does not track, and the session has only moved or deleted it. It may be shown.
    Untracked,
}

impl Privacy {
    /// Whether showing the content is a sensitive read.
    pub fn is_secret(self) -> bool {
        matches!(self, Self::Secret | Self::Credential)
    }

    /// The one of some reasons that restricts most.
    pub fn strongest(reasons: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let rank = |why: &Self| (*why != Self::Secret, !why.is_secret(), *why == Self::Untracked, *why == Self::Copied);
        reasons.into_iter().flatten().min_by_key(rank)
    }
}

/// Where one version's bytes are.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case", try_from = "Fields")]
pub enum Content {
    /// In a blob. The version is unknown where a step was rebuilt from its commit.
    Git {
        /// The blob.
        blob: Oid,
        /// The hash of the file's bytes.
        #[serde(skip_serializing_if = "Option::is_none")]
        version: Option<Version>,
        /// Whether the file had CRLF wherever the blob has LF.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        crlf: bool,
    },
    /// In the private store, because Git's filters made the blob differ from the file.
    Supplement {
        /// What `git add` would store.
        blob: Oid,
        /// The hash of the file's bytes.
        version: Version,
    },
    /// In the private store alone.
    Private {
        /// The hash of the file's bytes.
        version: Version,
        /// Why Git may not have it.
        why: Privacy,
    },
}

/// Any content's fields. Serde would otherwise copy them aside until it has found the tag, for every line of a log.
#[derive(Deserialize)]
struct Fields {
    r#in: Place,
    blob: Option<Oid>,
    version: Option<Version>,
    #[serde(default)]
    crlf: bool,
    why: Option<Privacy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    Git,
    Supplement,
    Private,
}

impl TryFrom<Fields> for Content {
    type Error = &'static str;

    fn try_from(Fields { r#in, blob, version, crlf, why }: Fields) -> std::result::Result<Self, Self::Error> {
        match (r#in, blob, version, why) {
            (Place::Git, Some(blob), ..) => Ok(Self::Git { blob, version, crlf }),
            (Place::Supplement, Some(blob), Some(version), _) => Ok(Self::Supplement { blob, version }),
            (Place::Private, _, Some(version), Some(why)) => Ok(Self::Private { version, why }),
            _ => Err("a saved version lacks a field"),
        }
    }
}

impl Content {
    /// Content that is known only as a blob.
    pub(crate) fn in_git(blob: Oid) -> Self {
        Self::Git { blob, version: None, crlf: false }
    }

    /// The hash of the file's bytes.
    pub fn version(&self) -> Option<Version> {
        match *self {
            Self::Git { version, .. } => version,
            Self::Supplement { version, .. } | Self::Private { version, .. } => Some(version),
        }
    }

    /// The blob that stands for it in commits.
    pub fn blob(&self) -> Option<Oid> {
        match *self {
            Self::Git { blob, .. } | Self::Supplement { blob, .. } => Some(blob),
            Self::Private { .. } => None,
        }
    }
}

impl Saved {
    /// Why Git may not have it, if so.
    pub fn privacy(&self) -> Option<Privacy> {
        match self.content() {
            Some(Content::Private { why, .. }) => Some(*why),
            _ => None,
        }
    }

    /// Why it may not leave the clone, if so.
    pub fn restriction(&self) -> Option<Privacy> {
        self.privacy().filter(|why| *why != Privacy::Untracked)
    }

    /// Whether both stand for the same bytes and mode, wherever they are kept.
    pub fn same(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// What is equal for two that are the [same](Self::same).
    pub fn identity(&self) -> impl Eq + std::hash::Hash + use<> {
        self.map(|content| content.version().ok_or(content.blob()))
    }

    /// Whether this is a saved copy of `node`. A directory's mode does not count: the system has a say in it.
    pub fn describes(&self, node: &Node) -> bool {
        (self.is_dir() && node.is_dir()) || self.map(Content::version) == node.map(|bytes| Some(bytes.version()))
    }
}

impl From<Blob> for Saved {
    fn from(blob: Blob) -> Self {
        blob.map(|id| Content::in_git(*id))
    }
}

/// What a step did to one path.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The path.
    pub path: RepoPath,
    /// What it held.
    pub before: Saved,
    /// What it then held.
    pub after: Saved,
}

impl Reader<'_> {
    /// The exact bytes of a saved node. Content that is missing or damaged is an error, never an absent file.
    pub fn load(&self, saved: &Saved) -> Result<Node> {
        saved.try_map(|content| {
            if let Content::Private { version, .. } = content
                && let Some(bytes) = self.lent.borrow().get(version)
            {
                return Ok(bytes.clone());
            }
            let bytes = Bytes::new(match content {
                Content::Git { blob, crlf: false, .. } => self.git().read_blob(*blob)?,
                Content::Git { blob, crlf: true, .. } => self.git().read_blob(*blob)?.replace("\n", "\r\n"),
                Content::Supplement { version, .. } | Content::Private { version, .. } => self
                    .store()
                    .read_state(&private_name(*version))?
                    .ok_or_else(|| Error::corrupt("a saved version is missing from the private store"))?,
            });
            if content.version().is_some_and(|version| version != bytes.version()) {
                return Err(Error::corrupt("a saved version does not match its hash"));
            }
            Ok(bytes)
        })
    }
}

impl Store {
    /// Whether the private store has this version already.
    pub fn has_private(&self, version: Version) -> bool {
        self.state_path(&private_name(version)).exists()
    }
}

pub(crate) fn private_name(version: Version) -> String {
    format!("private/{version}")
}
