//! Blobs, tree entries, and the form in which Git stores an object.

use std::io::Write as _;

use gix::{
    objs::{self, Write as _, tree::EntryKind},
    zlib::Compression,
};

use crate::{FILE_MODE, Git, Node, Oid, Result, error::Context};

/// What a tree holds at a path. A subtree or a submodule is a [`Node::Dir`].
pub type Blob = Node<Oid>;

pub(super) const SUBTREE: u32 = 0o040000;
const SUBMODULE: u32 = 0o160000;

impl Blob {
    pub(super) fn from_mode(mode: u32, id: gix::ObjectId) -> Self {
        match mode & 0o170000 {
            0o100000 => Self::File(if mode & 0o100 == 0 { FILE_MODE } else { 0o755 }, Oid(id)),
            0o120000 => Self::Link(Oid(id)),
            other => Self::Dir(other),
        }
    }

    /// The entry as Git knows it: a file is executable or not, and a directory is nothing.
    pub fn normalized(&self) -> Self {
        match self {
            Self::File(mode, id) => Self::from_mode(0o100000 | mode, id.0),
            Self::Link(_) => self.clone(),
            Self::Absent | Self::Dir(_) => Self::Absent,
        }
    }

    /// Whether it is a submodule.
    pub fn is_submodule(&self) -> bool {
        *self == Self::Dir(SUBMODULE)
    }

    pub(super) fn entry(&self) -> Option<(EntryKind, gix::ObjectId)> {
        match self.normalized() {
            Self::File(FILE_MODE, id) => Some((EntryKind::Blob, id.0)),
            Self::File(_, id) => Some((EntryKind::BlobExecutable, id.0)),
            Self::Link(id) => Some((EntryKind::Link, id.0)),
            Self::Absent | Self::Dir(_) => None,
        }
    }
}

/// The id, in hex, of a blob with these bytes; all zeros for no blob.
pub fn blob_id(bytes: Option<&[u8]>, sha256: bool) -> String {
    let kind = if sha256 { gix::hash::Kind::Sha256 } else { gix::hash::Kind::Sha1 };
    bytes.and_then(|bytes| objs::compute_hash(kind, objs::Kind::Blob, bytes).ok()).unwrap_or(kind.null()).to_string()
}

/// `parts`, one after the other, as a zlib stream.
pub fn deflate(parts: &[&[u8]]) -> Result<Vec<u8>> {
    let mut out = gix::zlib::stream::deflate::Write::new(Vec::new(), Compression::BEST_SPEED);
    parts.iter().try_for_each(|part| out.write_all(part)).and_then(|()| out.flush()).doing("compress an object")?;
    Ok(out.into_inner())
}

/// A zlib stream of stored blocks. Setting up a compressor for it would take longer than writing the file.
fn uncompressed(bytes: &[u8]) -> Vec<u8> {
    let (mut out, mut blocks) = (vec![0x78, 0x01], bytes.chunks(u16::MAX.into()).peekable());
    while let Some(block) = blocks.next() {
        let length = block.len() as u16;
        out.push(blocks.peek().is_none().into());
        out.extend([length, !length].map(u16::to_le_bytes).as_flattened());
        out.extend_from_slice(block);
    }
    out.extend(zlib_rs::adler32::adler32(1, bytes).to_be_bytes());
    out
}

impl Git {
    pub(super) fn null_id(&self) -> Oid {
        Oid(self.repo.object_hash().null())
    }

    /// The id that a blob of these bytes has.
    pub fn hash_blob(&self, bytes: &[u8]) -> Result<Oid> {
        objs::compute_hash(self.repo.object_hash(), objs::Kind::Blob, bytes).map(Oid).doing("hash a file")
    }

    /// Whether the repository has the object.
    pub fn has(&self, id: Oid) -> bool {
        self.repo.has_object(id.0)
    }

    /// Whether it had the object when it was opened. Unlike [`Self::has`], a miss does not list the packs anew.
    pub fn had(&self, id: Oid) -> bool {
        let mut objects = self.repo.objects.store().to_handle();
        objects.refresh_never();
        gix::odb::pack::Find::contains(&objects, &id.0)
    }

    /// How many bytes a blob has, if it is there.
    pub fn blob_size(&self, id: Oid) -> Option<u64> {
        self.repo.find_header(id.0).ok().map(|header| header.size())
    }

    /// A partial clone gets an object from its remote when it first needs it. If that fails, the read says so.
    pub(super) fn fetch_if_promised(&self, id: gix::ObjectId) {
        let is_partial = self.is_partial.get_or_init(|| {
            let config = self.repo.config_snapshot();
            let mut remotes = config.sections_by_name("remote").into_iter().flatten();
            config.string("extensions.partialClone").is_some() || remotes.any(|it| it.value("promisor").is_some())
        });
        if *is_partial && !self.repo.has_object(id) {
            let _ =
                self.program("fetch what a partial clone lacks").args(["cat-file", "-t", &id.to_string()]).output(b"");
        }
    }

    /// A blob's bytes.
    pub(crate) fn read_blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.fetch_if_promised(id.0);
        Ok(self.repo.find_blob(id.0).or_corrupt(format_args!("the Git object {id}"))?.take_data())
    }

    /// The bytes of a tree's entry; none for a directory or for nothing.
    pub fn read_entry(&self, entry: &Blob) -> Result<Node> {
        entry.try_map(|id| self.read_blob(*id).map(Into::into))
    }

    /// Adds a blob to the next update.
    pub fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        self.repo.objects.write_buf(objs::Kind::Blob, bytes).map(Oid).doing("hash a file")
    }

    /// The objects written so far, each in the form of a loose object's file.
    pub(crate) fn take_new_objects(&self) -> Result<Vec<(Oid, Vec<u8>)>> {
        let memory = self.repo.objects.reset_object_memory().unwrap_or_default();
        let mut objects = Vec::new();
        for (id, (kind, data)) in memory.iter() {
            let parts = [&objs::encode::loose_header(*kind, data.len() as u64), data.as_slice()];
            // Trees are mostly hashes, which do not shrink.
            let file = if *kind == objs::Kind::Blob { deflate(&parts)? } else { uncompressed(&parts.concat()) };
            objects.push((Oid(*id), file));
            if *kind == objs::Kind::Tree {
                self.cache.insert(*id, data.clone());
            }
        }
        objects.sort_by_key(|object| object.0);
        Ok(objects)
    }
}
