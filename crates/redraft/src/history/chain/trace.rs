//! Builds a chain's lineage.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicUsize, Ordering},
};

use redraft_store::{Node, Warnings};
use redraft_text::lineage::{Lineage, Part};

use super::{Chain, Claimed, Loader, Version};
use crate::base::Result;

/// Fewer versions than this are not worth a thread.
const VERSIONS_PER_THREAD: usize = 50;
const MOST_THREADS: usize = 4;

/// All of a chain that its lineage is made from. Unlike the chain, threads can share it.
struct Source<'a> {
    versions: &'a [Version<'a>],
    claims: &'a [Claimed<'a>],
    cancelled: HashSet<u64>,
    settled: &'a [Node],
}

impl Source<'_> {
    fn trace(&self, loader: &Loader<'_>, mut visit: impl FnMut(usize, &Lineage)) -> Result<Option<Lineage>> {
        if self.versions.iter().any(|version| matches!(version.shape(), Node::Dir(_) | Node::Link(_))) {
            return Ok(None);
        }
        let Some(mut lineage) = Lineage::new(self.versions[0].load(loader)?.bytes()) else { return Ok(None) };
        let mut claims = self.claims.iter().peekable();
        for (at, version) in self.versions.iter().enumerate() {
            if at > 0 && lineage.push(version.load(loader)?.bytes(), version.author).is_none() {
                return Ok(None);
            }
            if version.step.is_some_and(|step| self.cancelled.contains(&step.number)) {
                lineage.cancel_last();
            }
            while let Some((_, claim, lines)) = claims.next_if(|claim| claim.0 == at) {
                let is_meant = |at: usize| claim.steps.is_empty() || claim.steps.contains(&self.versions[at].number);
                lineage.claim(Part { versions: &is_meant, lines }, claim.is_own);
            }
            visit(at, &lineage);
        }
        self.settled.iter().for_each(|committed| lineage.settle(committed.bytes()));
        Ok(Some(lineage))
    }
}

impl Chain<'_> {
    fn source(&self) -> Source<'_> {
        let Self { versions, claims, settled, .. } = self;
        Source { versions, claims, cancelled: self.trail.cancelled(self.floor), settled }
    }

    /// `None` unless every version is text or nothing.
    pub fn lineage(&self) -> Result<Option<&Lineage>> {
        if self.lineage.get().is_none() {
            let lineage = self.trace(|_, _| {})?;
            self.lineage.get_or_init(|| lineage);
        }
        Ok(self.lineage.get().and_then(Option::as_ref))
    }

    /// Builds the lineage, and shows it to `visit` after each version.
    pub fn trace(&self, visit: impl FnMut(usize, &Lineage)) -> Result<Option<Lineage>> {
        self.source().trace(self.loader, visit)
    }

    /// Builds many lineages side by side. One that fails is left to [`Self::lineage`], which then gives the error.
    pub fn trace_ahead<'c>(chains: impl IntoIterator<Item = &'c Self>)
    where
        Self: 'c,
    {
        let chains: Vec<_> = chains.into_iter().filter(|chain| chain.lineage.get().is_none()).collect();
        let worth = chains.iter().map(|chain| chain.versions.len()).sum::<usize>() / VERSIONS_PER_THREAD;
        let threads @ 2.. = worth.min(chains.len()).min(MOST_THREADS) else { return };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(threads);
        let (sources, next): (Vec<_>, _) = (chains.iter().map(|chain| chain.source()).collect(), AtomicUsize::new(0));
        let work = |loader: &Loader<'_>| {
            let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let traced = places.map_while(|at| Some((at, sources.get(at)?.trace(loader, |_, _| {}))));
            traced.filter_map(|(at, lineage)| Some((at, lineage.ok()?))).collect::<Vec<_>>()
        };
        let (loader, store) = (chains[0].loader, chains[0].loader.reader.store());
        let help = || store.read(&Warnings::default()).map(|reader| work(&Loader::new(&reader))).unwrap_or_default();
        std::thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, help).ok()).collect();
            let theirs = helpers.into_iter().flat_map(|helper| helper.join().unwrap_or_default());
            work(loader).into_iter().chain(theirs).for_each(|(at, lineage)| _ = chains[at].lineage.set(lineage));
        });
    }
}
