//! Finds where a view would break a block, because one side has built on what the other takes away.

use foldhash::HashSet;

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
        let mut seeds = Vec::new();
        for head in self.emptied(&is) {
            // Someone else's head around the session's lines goes with them.
            if self.weave.lines[head].born > Some(0) && !self.weave.writer(head).1 {
                self.result[head] = None;
            }
            seeds.push(
                was.below(head).iter().copied().chain([head]).filter(|id| self.is_changed(*id)).collect::<Vec<_>>(),
            );
        }
        seeds.retain(|lines| !lines.is_empty());
        seeds.extend(self.doubled_commas());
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

    /// The heads that end in a colon, and would be left without a body.
    fn emptied(&self, is: &Family) -> Vec<Id> {
        let is_emptied = |id: &Id| {
            let Some(head) = self.result[*id].as_ref().filter(|head| head.ends_with(":")) else { return false };
            let is_body = |text: &Text| text.width > head.width && text.kind != Kind::Comment;
            let has_body = is.below(*id).iter().any(|child| self.result[*child].as_ref().is_some_and(is_body));
            head.kind == Kind::Plain && !self.weave.lines[*id].was_bare && !has_body
        };
        self.order.iter().copied().filter(is_emptied).collect()
    }

    /// Lines that begin with a comma, where a formatter has since put the commas at the end.
    fn doubled_commas(&self) -> Vec<Vec<Id>> {
        let shown: Vec<_> = self.order.iter().filter_map(|id| Some((*id, self.result[*id].as_ref()?))).collect();
        let is_doubled = |pair: &&[(Id, &Text)]| {
            let [item, next] = [pair[0], pair[1]];
            let is_restyled =
                self.weave.lines[item.0].restylings().next().is_some() || self.weave.lines[item.0].kin != item.0;
            let is_ended = |text: &Text| text.ends_with(",") || text.ends_with(";");
            let [above, below] = [item.0, next.0].map(|id| &self.weave.lines[id]);
            let was_so =
                || below.born.is_some_and(|era| above.born.is_some_and(|it| it <= era) && is_ended(above.text_in(era)));
            is_ended(item.1) && next.1.parts()[1].starts_with(b",") && is_restyled && !was_so()
        };
        let changed =
            |pair: &[(Id, &Text)]| pair.iter().map(|line| line.0).filter(|id| self.is_changed(*id)).collect::<Vec<_>>();
        shown.windows(2).filter(is_doubled).map(changed).filter(|lines| !lines.is_empty()).collect()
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
