//! Loads saved versions in the form that the work tree has.

use std::cell::RefCell;

use redraft_store::{Filters, Node, Reader, RepoPath, Saved};

use crate::base::Result;

/// A saved version as the work tree would hold it.
pub(crate) fn checked_out(
    reader: &Reader<'_>,
    filters: &mut Filters<'_>,
    path: &RepoPath,
    saved: &Saved,
) -> Result<Node> {
    let node = reader.load(saved)?;
    let is_blob_only = saved.content().is_some_and(|content| content.version().is_none());
    Ok(if is_blob_only { filters.smudge(path, &node)? } else { node })
}

type CheckOut<'a> = Box<dyn Fn(&RepoPath, &Saved) -> Result<Node> + 'a>;

/// Reads Git's filters only once a version needs them.
pub(crate) struct Loader<'a> {
    pub reader: &'a Reader<'a>,
    check_out: CheckOut<'a>,
}

impl<'a> Loader<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        let filters = RefCell::new(None);
        let check_out = move |path: &RepoPath, saved: &Saved| {
            let mut filters = filters.borrow_mut();
            let ready = filters.take().map_or_else(|| reader.git().filters(), Ok)?;
            checked_out(reader, filters.insert(ready), path, saved)
        };
        Self { reader, check_out: Box::new(check_out) }
    }

    pub fn load(&self, path: &RepoPath, saved: &Saved) -> Result<Node> {
        let is_exact = saved.content().is_none_or(|content| content.version().is_some());
        if is_exact { Ok(self.reader.load(saved)?) } else { (self.check_out)(path, saved) }
    }
}
