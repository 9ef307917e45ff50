//! Finds places for the lines that a version lacks, so that each is in its block if it comes back.

use foldhash::{HashMap, HashSet};

use super::{
    align::in_order,
    text::Kind,
    weave::{Event, Id, Line},
};

/// Which neighbour a line goes with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goes {
    /// It follows the line before it, which has moved.
    After(Id),
    /// It stays right in front of this line.
    Before(Id),
    Nowhere,
}

/// Lines that have no place of their own, between two that do.
struct Run<'a> {
    lines: &'a [Id],
    /// The line before them, if that has moved.
    mover: Option<Id>,
    next: Option<Id>,
    /// Whether both have moved, and are neighbours still.
    is_inside: bool,
}

impl Run<'_> {
    fn ways(&self, all: &[Line], moved_kin: &HashSet<Id>) -> Vec<Goes> {
        let mut ways = vec![Goes::Nowhere; self.lines.len()];
        let (mut carried, mut last) = (HashSet::default(), self.mover);
        for (way, &id) in ways.iter_mut().zip(self.lines) {
            let (Some(mover), line) = (self.mover, &all[id]) else { break };
            let is_leader = line.text.kind == Kind::Leader;
            let head = line.parent().and_then(|head| if is_leader { all[head].parent() } else { Some(head) });
            let follows = |last: Id| {
                line.text.is_blank() || all[last].heir == Some(id) || last != mover && all[last].born == line.born
            };
            let is_carried = self.is_inside
                || head.is_some_and(|head| moved_kin.contains(&head) || carried.contains(&head))
                || last.is_some_and(follows) && (line.born != Some(0) || line.text.is_blank());
            last = is_carried.then_some(id);
            if is_carried {
                *way = Goes::After(mover);
                carried.insert(line.kin);
            }
        }
        let Some(next) = self.next else { return ways };
        let (mut led, mut first) = (HashSet::from_iter([next]), ways.len());
        let mut heads = HashSet::from_iter([
            Some(all[next].kin),
            all[next].parent().filter(|_| all[next].text.kind == Kind::Leader),
        ]);
        for (at, &id) in self.lines.iter().enumerate().rev() {
            let line = &all[id];
            let leads = line.text.kind == Kind::Leader && line.parent().is_some() && heads.contains(&line.parent());
            if leads || line.heir.is_some_and(|heir| led.contains(&heir)) {
                led.insert(id);
                heads.insert(Some(line.kin));
                first = at;
            }
        }
        ways[first..].fill(Goes::Before(next));
        ways
    }
}

/// How deep each line lies, for merging. What must stay with the line before it lies deepest.
fn depths(all: &[Line], ids: &[Id]) -> Vec<usize> {
    let mut depths = vec![0; ids.len()];
    let mut next = if ids.iter().all(|id| all[*id].text.is_blank()) { 0 } else { usize::MAX };
    for (at, id) in ids.iter().enumerate().rev() {
        if !all[*id].text.is_blank() {
            next = all[*id].text.depth();
        }
        depths[at] = if at > 0 && all[ids[at - 1]].text.kind == Kind::Leader { usize::MAX } else { next };
    }
    depths
}

/// For each of the `loose` lines, how many of `gap` come before it. Deeper lines end the block above, so they go first.
fn interleave(all: &[Line], loose: &[Id], gap: &[Id]) -> Vec<usize> {
    if gap.is_empty() {
        return vec![0; loose.len()];
    }
    let (theirs, mut passed) = (depths(all, gap), 0);
    let place = |depth: usize| {
        passed += theirs[passed..].iter().take_while(|other| **other > depth).count();
        passed
    };
    depths(all, loose).into_iter().map(place).collect()
}

/// `fixed`, in its own order, with the other lines of `source` each beside its neighbours there.
///
/// Lines are taken to have moved if `has_moved` says so, or if they are out of order. A line that `stays` never goes along.
pub(super) fn weave_in(
    all: &[Line],
    fixed: &[Id],
    source: &[Id],
    has_moved: impl Fn(Id) -> bool,
    stays: impl Fn(Id) -> bool,
) -> Vec<Id> {
    let place: HashMap<Id, usize> = fixed.iter().enumerate().map(|(at, id)| (*id, at)).collect();
    let known: Vec<usize> = source.iter().filter_map(|id| place.get(id).copied()).collect();
    let unmoved: Vec<usize> = known.iter().copied().filter(|at| !has_moved(fixed[*at])).collect();
    let [mut is_known, mut is_steady] = [(); 2].map(|()| vec![false; fixed.len()]);
    known.iter().for_each(|at| is_known[*at] = true);
    unmoved.iter().zip(in_order(&unmoved)).for_each(|(at, steady)| is_steady[*at] = steady);
    let moved_kin = known.iter().filter(|at| !is_steady[**at]).map(|at| all[fixed[*at]].kin).collect();
    let gap_end = |start: usize, ends: &[bool]| start + ends[start..].iter().take_while(|ends| !**ends).count();

    // By the place in `fixed` that they follow, and by whether that is a steady one.
    let mut groups = HashMap::<(usize, bool), Vec<Id>>::default();
    let mut placed = Vec::<(usize, u8, Id)>::new();
    let (mut steady_start, mut mover) = (0, None::<usize>);
    for chunk in source.split_inclusive(|id| place.contains_key(id)) {
        let next = chunk.last().and_then(|id| place.get(id)).copied();
        let loose = &chunk[..chunk.len() - usize::from(next.is_some())];
        if !loose.is_empty() {
            let is_inside = mover.is_some_and(|mover| Some(gap_end(mover + 1, &is_known)) == next);
            let lines: Vec<_> = loose.iter().copied().filter(|id| !stays(*id)).collect();
            let run =
                Run { lines: &lines, mover: mover.map(|at| fixed[at]), next: next.map(|at| fixed[at]), is_inside };
            let mut ways = run.ways(all, &moved_kin).into_iter();
            for &id in loose {
                match if stays(id) { None } else { ways.next() } {
                    Some(Goes::After(line)) => groups.entry((place[&line] + 1, false)).or_default().push(id),
                    Some(Goes::Before(line)) => placed.push((place[&line], 2, id)),
                    _ => groups.entry((steady_start, true)).or_default().push(id),
                }
            }
        }
        mover = next.filter(|next| !is_steady[*next]);
        steady_start = next.filter(|next| is_steady[*next]).map_or(steady_start, |next| next + 1);
    }
    for ((mut start, is_left), mut loose) in groups {
        let end = gap_end(start, if is_left { &is_steady } else { &is_known });
        // What followed a line follows its heir, unless it ends a block that the heir does not take over.
        if let Some([old, new]) = fixed[start.saturating_sub(1)..end].first_chunk().map(|pair| pair.map(|id| &all[id]))
            && start > 0
            && old.heir == Some(fixed[start])
        {
            let depths = depths(all, &loose).into_iter();
            let inner = depths.take_while(|depth| old.kin != new.kin && *depth > new.text.depth()).count();
            placed.extend(loose.drain(..inner).map(|id| (start, 0, id)));
            let hunk = |id: &Id| all[*id].birth().and_then(Event::hunk);
            start += fixed[start..end].iter().take_while(|id| hunk(id) == hunk(&fixed[start])).count();
        }
        let slots = interleave(all, &loose, &fixed[start..end]).into_iter();
        placed.extend(slots.zip(loose).map(|(slot, id)| (start + slot, u8::from(is_left), id)));
    }
    placed.extend(fixed.iter().enumerate().map(|(at, id)| (at, 3, *id)));
    placed.sort_by_key(|&(at, rank, _)| (at, rank));
    placed.into_iter().map(|(.., id)| id).collect()
}

/// `order`, with each line of `ghosts` back at its ghost. Lines that are not `is_anchor` go along where they belong.
pub(super) fn move_back(
    all: &[Line],
    order: &[Id],
    ghosts: &HashMap<Id, Id>,
    is_anchor: impl Fn(Id) -> bool,
) -> Vec<Id> {
    let homes: HashMap<Id, Id> = ghosts.iter().map(|(line, ghost)| (*ghost, *line)).collect();
    let is_fixed = |id: &Id| ghosts.contains_key(id) || homes.contains_key(id) || is_anchor(*id);
    let at_home: Vec<_> = order.iter().filter(|id| is_fixed(id) && !ghosts.contains_key(id)).collect();
    let neighbours: HashSet<_> = at_home.windows(2).map(|pair| (homes.get(pair[0]), homes.get(pair[1]))).collect();
    let moved_kin = ghosts.keys().map(|id| all[*id].kin).collect();
    let (mut rest, mut mover) = (Vec::with_capacity(order.len()), None);
    let [mut before, mut after] = [(); 2].map(|()| HashMap::<Id, Vec<Id>>::default());
    for chunk in order.split_inclusive(is_fixed) {
        let last = chunk.last().copied().filter(is_fixed);
        let (lines, next) =
            (&chunk[..chunk.len() - usize::from(last.is_some())], last.filter(|id| ghosts.contains_key(id)));
        let is_inside = mover.is_some() && next.is_some() && neighbours.contains(&(mover.as_ref(), next.as_ref()));
        for (&id, way) in lines.iter().zip(Run { lines, mover, next, is_inside }.ways(all, &moved_kin)) {
            match way {
                Goes::After(line) => after.entry(line).or_default().push(id),
                Goes::Before(line) => before.entry(line).or_default().push(id),
                Goes::Nowhere => rest.push(id),
            }
        }
        rest.extend(last.filter(|_| next.is_none()));
        mover = next;
    }
    let mut moved = Vec::with_capacity(order.len());
    for id in rest {
        moved.push(id);
        if let Some(line) = homes.get(&id) {
            moved.extend(
                before
                    .remove(line)
                    .into_iter()
                    .flatten()
                    .chain([*line])
                    .chain(after.remove(line).into_iter().flatten()),
            );
        }
    }
    moved
}
