//! A version that never existed: the one that it starts from, with some events made or taken back.

use foldhash::{HashMap, HashSet};

use super::{
    Choice, Conflict, outline,
    text::Text,
    weave::{Choose, Id, Weave},
};
use crate::endings;

/// Gives all lines in order. Those for which its argument holds stay where the start has them.
pub(super) type Arrange<'a> = Box<dyn Fn(&dyn Fn(Id) -> bool) -> Vec<Id> + 'a>;

pub(super) struct View<'a> {
    pub weave: &'a Weave,
    /// The lines of the version that it starts from.
    pub start: Vec<Id>,
    /// Each line as it is in the start or, in a conflict, on the other side.
    pub other: Vec<Option<Text>>,
    /// Each line as the view has it.
    pub result: Vec<Option<Text>>,
    pub moved: HashSet<Id>,
    pub arrange: Arrange<'a>,
    pub order: Vec<Id>,
    /// The lines of each conflict. Those that share a line are one.
    pub disputes: Vec<Vec<Id>>,
}

/// A view's lines, with each conflict that nobody has decided left as it was.
pub(super) struct Rendered {
    pub lines: Vec<Text>,
    pub conflicts: Vec<Conflict>,
}

/// The text of `lines`. One that had no ending gets one, unless it is still the last.
pub(super) fn join<'a>(lines: impl IntoIterator<Item = &'a Text>) -> Vec<u8> {
    let mut out = Vec::new();
    for line in lines {
        if !out.is_empty() && !out.ends_with(b"\n") {
            let ending = Some(line.parts()[2]).filter(|ending| !ending.is_empty());
            out.extend_from_slice(ending.unwrap_or_else(|| endings::at(&out, out.len())));
        }
        out.extend_from_slice(&line.bytes);
    }
    out
}

/// Which lines belong to which, on one side.
pub(super) struct Family {
    pub parents: HashMap<Id, Id>,
    pub children: HashMap<Id, Vec<Id>>,
}

impl Family {
    pub fn of(ids: &[Id], texts: &[Option<Text>]) -> Self {
        let (ids, texts): (Vec<_>, Vec<_>) = ids.iter().filter_map(|id| Some((*id, texts[*id].clone()?))).unzip();
        let (mut parents, mut children) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for (id, parent) in ids.iter().zip(outline::parents(&texts)).filter_map(|(id, at)| Some((*id, ids[at?]))) {
            parents.insert(id, parent);
            children.entry(parent).or_default().push(id);
        }
        Self { parents, children }
    }

    pub fn below(&self, id: Id) -> &[Id] {
        self.children.get(&id).map_or(&[], |children| children)
    }
}

impl<'a> View<'a> {
    /// A view that changes nothing yet.
    pub fn new(weave: &'a Weave, start: Vec<Id>, texts: &[Text], arrange: Arrange<'a>) -> Self {
        let mut other = vec![None; weave.lines.len()];
        start.iter().zip(texts).for_each(|(id, text)| other[*id] = Some(text.clone()));
        let (order, result) = (arrange(&|_| false), other.clone());
        Self { weave, start, other, result, moved: HashSet::default(), arrange, order, disputes: Vec::new() }
    }

    pub fn shows(&self, id: Id) -> bool {
        self.result[id].is_some()
    }

    pub fn is_changed(&self, id: Id) -> bool {
        self.result[id] != self.other[id] || self.shows(id) && self.moved.contains(&id)
    }

    pub fn shown(&self) -> Vec<Id> {
        self.order.iter().copied().filter(|id| self.shows(*id)).collect()
    }

    /// Makes a conflict of each list of lines, and of the changes that cannot be made or left without them.
    pub fn dispute(&mut self, seeds: Vec<Vec<Id>>, choose: Choose<'_>) {
        if seeds.is_empty() {
            return;
        }
        let lines = &self.weave.lines;
        let families = [Family::of(&self.start, &self.other), Family::of(&self.order, &self.result)];
        let kin =
            |side: &[Option<Text>]| (0..side.len()).filter(|id| side[*id].is_some()).map(|id| lines[id].kin).collect();
        let kin: [HashSet<Id>; 2] = [kin(&self.other), kin(&self.result)];
        let stays = |id: Id| kin.iter().all(|side| side.contains(&lines[id].kin)) && !self.moved.contains(&id);
        let (mut seen, mut seen_hunks, mut disputes) = (HashSet::default(), HashSet::default(), Vec::new());
        for mut members in seeds {
            let mut next = 0;
            while let Some(&id) = members.get(next) {
                next += 1;
                if !seen.insert(id) || !self.is_changed(id) {
                    continue;
                }
                let hunks = lines[id].turns().filter(|event| choose(id, event)).filter_map(|event| event.hunk());
                let hunks = hunks.filter(|hunk| seen_hunks.insert(*hunk)).map(|hunk| &self.weave.hunks[hunk]);
                let mut related: Vec<_> =
                    hunks.flat_map(|hunk| hunk.added.iter().chain(&hunk.removed)).copied().collect();
                for family in &families {
                    let is_recut =
                        self.other[id].as_ref().map(Text::indent) != self.result[id].as_ref().map(Text::indent);
                    related.extend(
                        family
                            .below(id)
                            .iter()
                            .filter(|_| !stays(id) || is_recut && self.shows(id) && self.other[id].is_some()),
                    );
                    related.extend(family.parents.get(&id).filter(|parent| !stays(**parent)));
                }
                members.extend(related.into_iter().filter(|id| self.is_changed(*id)));
            }
            disputes.push(members);
        }
        self.disputes.append(&mut disputes);
    }

    /// For each line in a conflict, a number that it shares with the rest of that conflict.
    fn groups(&self) -> HashMap<Id, usize> {
        let (mut groups, mut leaders) = (HashMap::default(), (0..self.disputes.len()).collect::<Vec<_>>());
        let find = |leaders: &[usize], group| {
            std::iter::successors(Some(group), |at| Some(leaders[*at]).filter(|up| up != at)).last()
        };
        let mut unite = |a: usize, b: usize| {
            if let (Some(a), Some(b)) = (find(&leaders, a), find(&leaders, b)) {
                leaders[a.max(b)] = a.min(b);
            }
        };
        for (group, members) in self.disputes.iter().enumerate() {
            members.iter().for_each(|id| unite(*groups.entry(*id).or_insert(group), group));
        }
        let visible: Vec<_> = self.order.iter().filter(|id| self.shows(**id) || self.other[**id].is_some()).collect();
        visible
            .windows(2)
            .filter_map(|pair| groups.get(pair[0]).zip(groups.get(pair[1])))
            .for_each(|(a, b)| unite(*a, *b));
        groups.values_mut().for_each(|group| *group = find(&leaders, *group).unwrap_or(*group));
        groups
    }

    /// Where each line is in the last version, or would be, counted from 1.
    fn numbers(&self) -> Vec<usize> {
        let (mut numbers, mut passed) = (vec![0; self.weave.lines.len()], 0);
        for &id in &self.weave.order {
            numbers[id] = passed + 1;
            passed += usize::from(self.weave.lines[id].is_live());
        }
        // A target's own lines are wherever the line before them is.
        let mut before = 0;
        for &id in &self.order {
            numbers[id] = if numbers[id] == 0 { before + 1 } else { numbers[id] };
            before = numbers[id] - usize::from(!self.weave.lines[id].is_live());
        }
        numbers.iter().map(|number| (*number).clamp(1, passed.max(1))).collect()
    }

    pub fn render(&self, decide: &dyn Fn(&Conflict) -> Option<Choice>) -> Rendered {
        if self.disputes.is_empty() {
            return Rendered {
                lines: self.order.iter().filter_map(|id| self.result[*id].clone()).collect(),
                conflicts: Vec::new(),
            };
        }
        let (groups, numbers) = (self.groups(), self.numbers());
        let unmoved: HashMap<Id, usize> = (self.arrange)(&|_| true).into_iter().zip(0..).collect();
        let (mut members, mut sequence) = (HashMap::<_, Vec<_>>::default(), Vec::new());
        for (id, group) in self.order.iter().filter_map(|id| Some((*id, *groups.get(id)?))) {
            sequence.extend((!members.contains_key(&group)).then_some(group));
            members.entry(group).or_default().push(id);
        }
        let (mut choices, mut conflicts, mut counts) = (HashMap::default(), Vec::new(), HashMap::default());
        for group in sequence {
            let ids = &members[&group];
            let mut as_found = ids.clone();
            as_found.sort_by_key(|id| unmoved[id]);
            let session = join(ids.iter().filter_map(|id| self.result[*id].as_ref()));
            let other = join(as_found.iter().filter_map(|id| self.other[*id].as_ref()));
            let on_disk = ids.iter().filter(|id| self.weave.lines[**id].is_live()).map(|id| numbers[*id]).min();
            let twin = *counts.entry((session.clone(), other.clone())).and_modify(|count| *count += 1).or_insert(0);
            let conflict = Conflict { line: on_disk.unwrap_or(numbers[ids[0]]), session, other, twin };
            let is_moot = conflict.session == conflict.other && !ids.iter().any(|id| self.moved.contains(id));
            let choice = if is_moot { Some(Choice::Session) } else { decide(&conflict) };
            choices.insert(group, choice.unwrap_or(Choice::Other));
            conflicts.extend(choice.is_none().then_some(conflict));
        }
        let choice = |id: Id| groups.get(&id).map_or(Choice::Session, |group| choices[group]);
        let heirs = |id: Id| std::iter::successors(Some(id), |id| self.weave.lines[*id].heir.filter(|heir| heir > id));
        let mut order = (self.arrange)(&|id| heirs(id).any(|id| choice(id) == Choice::Other));
        order.retain(|id| self.shows(*id) || self.other[*id].is_some() && groups.contains_key(id));
        let mut lines = Vec::new();
        for stretch in order.chunk_by(|a, b| groups.get(a) == groups.get(b)) {
            let sides = match choice(stretch[0]) {
                Choice::Session => &[&self.result][..],
                Choice::Other => &[&self.other],
                Choice::Both => &[&self.result, &self.other],
            };
            lines.extend(sides.iter().flat_map(|side| stretch.iter().filter_map(|id| side[*id].clone())));
        }
        Rendered { lines, conflicts }
    }
}
