//! Keeps recent trees in memory. A step reads the ones that the last step wrote, and an id's content never changes.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use gix::{ObjectId, objs};

use crate::{Git, Result, error::Context};

/// Past either the cache starts afresh. Many small trees would pin down far more of the heap than they use.
const MOST_TREES: usize = 64;
const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct TreeCache(Mutex<(HashMap<ObjectId, Arc<Tree>>, usize)>);

pub(super) struct Tree {
    bytes: Vec<u8>,
    /// Each entry's name in `bytes`, mode and id, sorted by name.
    entries: OnceLock<Vec<(Range<usize>, u32, ObjectId)>>,
}

impl TreeCache {
    fn trees(&self) -> MutexGuard<'_, (HashMap<ObjectId, Arc<Tree>>, usize)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn insert(&self, id: ObjectId, bytes: Vec<u8>) -> Arc<Tree> {
        let (trees, size) = &mut *self.trees();
        if *size > MOST_BYTES || trees.len() >= MOST_TREES {
            (*trees, *size) = Default::default();
        }
        *size += bytes.len();
        trees.entry(id).or_insert(Arc::new(Tree { bytes, entries: OnceLock::new() })).clone()
    }
}

impl Git {
    fn cached_tree(&self, id: ObjectId) -> std::result::Result<Arc<Tree>, gix::Error> {
        let cached = self.cache.trees().0.get(&id).cloned();
        let read = || {
            self.fetch_if_promised(id);
            Ok(self.cache.insert(id, self.repo.find_tree(id)?.take_data()))
        };
        cached.map_or_else(read, Ok)
    }

    /// The mode and id that the tree `id` has for `name`.
    pub(super) fn look_up(&self, id: ObjectId, name: &[u8]) -> Result<Option<(u32, ObjectId)>> {
        let what = format_args!("the tree {id}");
        // One step may need more trees than the cache holds, and need each many times.
        let held = self.trees.borrow().get(&id).cloned();
        let tree = held.map_or_else(|| self.cached_tree(id), Ok).or_corrupt(what)?;
        self.trees.borrow_mut().insert(id, tree.clone());
        let entries = match tree.entries.get() {
            Some(entries) => entries,
            None => {
                let describe = |entry: objs::tree::EntryRef<'_>| {
                    let start = entry.filename.as_ptr().addr() - tree.bytes.as_ptr().addr();
                    (start..start + entry.filename.len(), u32::from(entry.mode.value()), entry.oid.to_owned())
                };
                let parsed = objs::TreeRefIter::from_bytes(&tree.bytes, id.kind()).map(|entry| entry.map(describe));
                let mut entries = parsed.collect::<std::result::Result<Vec<_>, _>>().or_corrupt(what)?;
                entries.sort_by_key(|entry| &tree.bytes[entry.0.clone()]);
                tree.entries.get_or_init(|| entries)
            }
        };
        let found = entries.binary_search_by_key(&name, |entry| &tree.bytes[entry.0.clone()]);
        Ok(found.ok().map(|index| (entries[index].1, entries[index].2)))
    }
}

/// Finds trees, through the cache, for gix's editor.
pub(super) struct Finder<'a>(pub &'a Git);

impl objs::Find for Finder<'_> {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> std::result::Result<Option<objs::Data<'a>>, gix::Error> {
        buffer.clone_from(&self.0.cached_tree(id.into())?.bytes);
        Ok(Some(objs::Data { kind: objs::Kind::Tree, object_hash: id.kind(), data: buffer }))
    }
}
