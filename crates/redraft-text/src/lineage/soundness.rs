//! Finds where a view would break a block, because one side has built on what the other takes away.

use foldhash::{HashMap, HashSet};

use super::{
    text::{Balance, Kind, Text},
    view::{Family, View},
    weave::{Choose, Id},
};

impl View<'_> {
    /// Makes a conflict of each such place.
    pub fn check_blocks(&mut self, choose: Choose<'_>) {
        if !self.order.iter().any(|id| self.is_changed(*id)) {
            return;
        }
        let (was, is) = (Family::of(&self.start, &self.other), Family::of(&self.order, &self.result));
        let mut seeds = self.emptied(&was, &is);
        seeds.extend(self.wrong_commas());
        for orphan in self.orphans(&is) {
            let (mut members, mut next) = (vec![orphan], 0);
            // Had nobody else changed the file, their line would not be there.
            while let Some(&id) =
                members.get(next).filter(|_| self.other[orphan].is_some() && !self.moved.contains(&orphan))
            {
                members.extend(was.below(id));
                self.result[id] = None;
                next += 1;
            }
            members.extend(
                [&was, &is].iter().filter_map(|side| side.parents.get(&orphan)).filter(|id| self.is_changed(**id)),
            );
            seeds.push(members);
        }
        if seeds.is_empty() && self.disputes.is_empty() {
            seeds.extend(self.unbalancing());
        }
        self.dispute(seeds, choose);
    }

    /// The lines that would come under a head which neither they nor any line beside them has ever had.
    fn orphans(&self, family: &Family) -> Vec<Id> {
        let lines = &self.weave.lines;
        let head = |id: &Id| family.parents.get(id).map(|parent| lines[*parent].kin);
        let shown = self.shown().into_iter().filter(|id| !lines[*id].text.is_blank());
        let (known, strange): (Vec<_>, Vec<_>) = shown.partition(|id| lines[*id].parents.contains(&head(id)));
        let mut witnessed = HashSet::default();
        for id in known.iter().filter(|id| lines[**id].parents.len() > 1 && lines[**id].moves().next().is_none()) {
            witnessed.extend(lines[*id].parents.iter().map(|parent| (*parent, head(id))));
        }
        strange.into_iter().filter(|id| !witnessed.contains(&(lines[*id].parent(), head(id)))).collect()
    }

    /// The bodies of blocks that end in a colon, and would be left without one.
    fn emptied(&self, was: &Family, is: &Family) -> Vec<Vec<Id>> {
        let is_emptied = |id: &Id| {
            let Some(head) = self.result[*id].as_ref().filter(|head| head.ends_with(":")) else { return false };
            let is_body = |text: &Text| text.width > head.width && text.kind != Kind::Comment;
            let has_body = is.below(*id).iter().any(|child| self.result[*child].as_ref().is_some_and(is_body));
            head.kind == Kind::Plain && !self.weave.lines[*id].was_bare && !has_body
        };
        let changed = |id: Id| was.below(id).iter().copied().chain([id]).filter(|id| self.is_changed(*id)).collect();
        self.order.iter().copied().filter(is_emptied).map(changed).filter(|lines: &Vec<_>| !lines.is_empty()).collect()
    }

    /// The items of a list that would lack the comma before the next one, or have one too many.
    fn wrong_commas(&self) -> Vec<Vec<Id>> {
        let lines = &self.weave.lines;
        let start = self.start.iter().filter_map(|id| Some((lines[*id].kin, self.other[*id].as_ref()?)));
        let start: HashMap<_, _> = start.collect();
        let shown = self.order.iter().filter_map(|id| Some((*id, self.result[*id].as_ref()?)));
        let shown: Vec<_> = shown.filter(|(_, text)| !matches!(text.kind, Kind::Blank | Kind::Comment)).collect();
        let was_together = |ids: [Id; 2]| {
            let mut versions =
                ids.iter().flat_map(|id| &lines[*id].events).flat_map(|event| [event.version - 1, event.version]);
            versions.any(|version| {
                let mut rest = self.weave.lines_in(version).into_iter().skip_while(|id| *id != ids[0]).skip(1);
                rest.find(|id| !matches!(lines[*id].text.kind, Kind::Blank | Kind::Comment)) == Some(ids[1])
                    && ids.iter().all(|id| {
                        self.result[*id]
                            .as_ref()
                            .is_some_and(|it| it.parts()[1] == lines[*id].text_in(version).parts()[1])
                    })
            })
        };
        let is_wrong = |pair: &&[(Id, &Text)]| {
            let [(id, item), (next_id, next)] = [pair[0], pair[1]];
            let is_toggled = start
                .get(&lines[id].kin)
                .is_some_and(|was| was.key == item.key && was.ends_with(",") != item.ends_with(","));
            let is_doubled = (item.ends_with(",") || item.ends_with(";")) && next.parts()[1].starts_with(b",");
            (is_toggled && self.other[id].is_none() && item.ends_with(",") == (next.kind == Kind::Closer)
                || is_doubled && (self.is_changed(id) || self.is_changed(next_id)))
                && !was_together([id, next_id])
        };
        let changed = |pair: &[(Id, &Text)]| pair.iter().map(|line| line.0).filter(|id| self.is_changed(*id)).collect();
        shown.windows(2).filter(is_wrong).map(changed).collect()
    }

    /// If every version closes its brackets alike and the view does not: its changed lines with brackets.
    fn unbalancing(&self) -> Option<Vec<Id>> {
        let [was, is] =
            [&self.other, &self.result].map(|side| side.iter().flatten().map(|text| text.balance).sum::<Balance>());
        let is_broken = was != is && self.weave.versions.iter().all(|version| version.balance == was);
        let has_bracket = |id: &Id| self.is_changed(*id) && !self.weave.lines[*id].text.balance.is_even();
        is_broken.then(|| self.order.iter().copied().filter(has_bracket).collect())
    }
}
