//! Lines that the session has copied from someone's uncommitted work.

use redraft_store::{Borrowed, Node};
use redraft_text::{Document, diff, lineage::Author};

use super::{Chain, Stored, Version};
use crate::base::Result;

fn without(node: &Node, borrowed: &[Borrowed]) -> Option<Node> {
    let document = Document::decode(node.bytes()).ok()?;
    let mut lines = diff::lines(document.body());
    for Borrowed { lines: place, instead } in borrowed.iter().rev() {
        lines.get(place.clone())?;
        lines.splice(place.clone(), [instead.as_slice()]);
    }
    Some(node.map(|_| document.encode(lines.concat()).into()))
}

impl Chain<'_> {
    /// Has each copy be made without those lines, which their writer then adds.
    pub fn return_borrowed(&mut self) -> Result<()> {
        for at in (1..self.versions.len()).rev() {
            let version = &self.versions[at];
            let Some(step) = version.step.filter(|_| version.is_own()) else { continue };
            let Ok(index) = step.borrowed.binary_search_by(|it| it.0.cmp(&version.path)) else { continue };
            let Some(own) = without(&self.load(at)?, &step.borrowed[index].1) else { continue };
            self.versions.insert(at, Version { stored: Stored::Loaded(own), ..version.clone() });
            self.versions[at + 1].author = Author::Other;
            self.claims.iter_mut().filter(|claim| claim.0 >= at).for_each(|claim| claim.0 += 1);
            self.lineage.take();
        }
        Ok(())
    }
}
