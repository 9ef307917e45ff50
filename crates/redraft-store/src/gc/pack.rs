//! Has Git pack Redraft's loose objects, and merges Redraft's packs.
//!
//! No object is ever left out of a merge: `git add` writes nothing for an object that a pack has, so the user's index,
//! stash or next commit may rest on any of them. Only `git gc` can tell.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{Collection, DAY, Tally, now};
use crate::{ConfinedPath, Effect, Error, Git, Oid, Result, Store, layout::list_names};

const STEM: &str = "redraft";
const MOST_PACKS: usize = 8;

impl Store {
    fn pack_dir(&self) -> PathBuf {
        self.layout().common_dir.join("objects/pack")
    }

    pub(super) fn own_pack_files(&self) -> Result<Vec<PathBuf>> {
        let (dir, prefix) = (self.pack_dir(), format!("{STEM}-"));
        Ok(list_names(&dir)?.iter().filter(|name| name.starts_with(&prefix)).map(|name| dir.join(name)).collect())
    }

    /// The indexes of Redraft's packs, from the smallest pack.
    fn own_indexes(&self) -> Result<Vec<(u64, PathBuf)>> {
        let indexes = self.own_pack_files()?.into_iter().filter(|path| path.extension().is_some_and(|it| it == "idx"));
        let sized = |index: PathBuf| Some((index.with_extension("pack").metadata().ok()?.len(), index));
        let mut indexes: Vec<_> = indexes.filter_map(sized).collect();
        indexes.sort();
        Ok(indexes)
    }

    pub(super) fn pack(&self, how: &Collection<'_>, tally: &mut Tally) -> Result<()> {
        let _span = tracing::debug_span!("pack").entered();
        let git = self.git()?;
        let mut loose = git.loose_objects()?;
        let own = git.own_objects(&mut loose)?;
        if how.dry_run {
            tally.packed = own.len();
            return Ok(());
        }
        // A run that was killed may have left loose copies, which no loose step leads to any more.
        let mut wanted = own;
        let mut listed: HashSet<_> = wanted.iter().map(|(id, _)| *id).collect();
        for (_, index) in self.own_indexes()? {
            let copies = git.packed_objects(&index)?.into_iter().filter(|id| loose.contains(id) && listed.insert(*id));
            wanted.extend(copies.map(|id| (id, String::new())));
        }
        if !wanted.is_empty() {
            self.write_pack(&git, &wanted)?;
            tally.packed = wanted.len();
            self.remove_loose(how, &git, &listed)?;
        }
        self.merge_packs(how, &git)?;
        // Git keeps what is waiting to be pruned in a pack with a list of times.
        let is_waiting =
            || list_names(&self.pack_dir()).is_ok_and(|names| names.iter().any(|name| name.ends_with(".mtimes")));
        if self.layout().is_plain_folder() && (!tally.expired.is_empty() || is_waiting()) {
            prune_own_repository(&git)?;
            self.remove_twins(how)?;
        }
        Ok(())
    }

    /// Git leaves an old pack in place if its new one has the same hash, though not the same name.
    fn remove_twins(&self, how: &Collection<'_>) -> Result<()> {
        let _locked = self.lock(how.warnings)?;
        for (_, index) in self.own_indexes()? {
            let name = index.file_name().unwrap_or_default().to_string_lossy().replacen(STEM, "pack", 1);
            let twin = index.with_file_name(name);
            if twin.exists() {
                self.sync([twin.with_extension("pack"), twin, self.pack_dir()])?;
                self.remove_pack(&index)?;
            }
        }
        Ok(())
    }

    /// Gives the index of a durable pack that has all of `objects`.
    fn write_pack(&self, git: &Git, objects: &[(Oid, String)]) -> Result<PathBuf> {
        let list: String = objects.iter().map(|(id, name)| format!("{id} {name}\n")).collect();
        let settings = ["-c", "pack.packSizeLimit=0", "-c", "pack.writeReverseIndex=false"];
        let program = git.program("pack objects").args(settings).args(["pack-objects", "-q", "--delta-base-offset"]);
        let hash = program.args([self.pack_dir().join(STEM)]).run(list.as_bytes())?;
        let index = self.pack_dir().join(format!("{STEM}-{hash}.idx"));
        let packed: HashSet<_> = git.packed_objects(&index)?.into_iter().collect();
        if !objects.iter().all(|(id, _)| packed.contains(id)) {
            return Err(Error::corrupt("the new pack lacks an object"));
        }
        let objects_dir = self.layout().common_dir.join("objects");
        self.sync([index.with_extension("pack"), index.clone(), self.pack_dir(), objects_dir])?;
        Ok(index)
    }

    fn remove_pack(&self, index: &Path) -> Result<()> {
        ["idx", "pack", "rev"].iter().try_for_each(|ending| self.remove(&index.with_extension(ending)))
    }

    fn remove_loose(&self, how: &Collection<'_>, git: &Git, objects: &HashSet<Oid>) -> Result<()> {
        let paths: Vec<_> = objects.iter().map(|id| git.loose_path(*id)).collect();
        paths.iter().try_for_each(|path| self.remove(path))?;
        // An edit must not lose a directory between making it and linking into it.
        let _locked = self.lock(how.warnings)?;
        for dir in paths.iter().filter_map(|path| path.parent()).collect::<HashSet<&Path>>() {
            // Most are not empty.
            let _ = self.apply(Effect::RemoveDir(&ConfinedPath::trusted(dir)));
        }
        Ok(())
    }

    /// Merges the smaller packs, so that a large one is seldom written again.
    fn merge_packs(&self, how: &Collection<'_>, git: &Git) -> Result<()> {
        // That index names packs, and whoever keeps it also merges them.
        if ["multi-pack-index", "multi-pack-index.d"].iter().any(|name| self.pack_dir().join(name).exists()) {
            return Ok(());
        }
        for file in self.own_pack_files()? {
            let written = file.symlink_metadata().and_then(|found| found.modified()).map(crate::nanos_since_1970);
            if !file.with_extension("idx").exists() && written.is_ok_and(|nanos| nanos / 1_000_000_000 < now() - DAY) {
                self.remove(&file)?;
            }
        }
        let mut packs = self.own_indexes()?;
        packs.retain(|(_, index)| !index.with_extension("keep").exists());
        if packs.len() <= MOST_PACKS {
            return Ok(());
        }
        let (mut merged, mut bytes, mut objects) = (Vec::new(), 0, Vec::new());
        let at_least = packs.len() - MOST_PACKS / 2;
        for (size, index) in packs {
            if merged.len() >= at_least && size > bytes {
                break;
            }
            objects.extend(git.packed_objects(&index)?.into_iter().map(|id| (id, String::new())));
            bytes += size;
            merged.push(index);
        }
        let new = self.write_pack(git, &objects)?;
        let _locked = self.lock(how.warnings)?;
        for index in merged.iter().filter(|index| **index != new) {
            self.remove_pack(index)?;
        }
        Ok(())
    }
}

/// Nobody else runs `git gc` in a plain folder. The settings keep it from taking locks that a kill would leave behind.
fn prune_own_repository(git: &Git) -> Result<()> {
    let settings = [
        "gc.packRefs=false",
        "gc.reflogExpire=never",
        "gc.reflogExpireUnreachable=never",
        "gc.writeCommitGraph=false",
        "gc.cruftPacks=true",
    ];
    let program = git.program("prune objects").args(settings.iter().flat_map(|setting| ["-c", setting]));
    program.args(["gc", "--quiet", "--prune=2.weeks.ago"]).run(b"").map(drop)
}
