//! Keeps the commas right in lists whose last item has none, as in JSON.

use super::{
    text::{Kind, Text},
    view::View,
};

/// How a line has been seen to end: by whether it was the last in its brackets, and by whether it had a comma.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Commas([[bool; 2]; 2]);

impl Commas {
    pub fn note(&mut self, text: &Text, next: &Text) {
        self.0[usize::from(next.kind == Kind::Closer)][usize::from(text.ends_in_comma)] = true;
    }

    /// Whether it has had a comma before another item, and none at the end.
    fn has_toggled(self) -> bool {
        self.0[0][1] && self.0[1][0]
    }
}

pub(super) fn is_item(text: &Text) -> bool {
    !matches!(text.kind, Kind::Blank | Kind::Comment)
}

impl View<'_> {
    pub fn fit_commas(&mut self) {
        let lines = &self.weave.lines;
        let lists: Vec<_> = lines.iter().filter(|line| line.commas.has_toggled()).map(|line| line.text.width).collect();
        if lists.is_empty() {
            return;
        }
        let shown = self.order.iter().filter_map(|id| Some((*id, self.result[*id].clone().filter(is_item)?)));
        let shown: Vec<_> = shown.collect();
        for (at, pair) in shown.windows(2).enumerate() {
            let ((id, item), next) = (&pair[0], &pair[1].1);
            let (Commas(seen), is_last, has_comma) = (lines[*id].commas, next.kind == Kind::Closer, item.ends_in_comma);
            let is_in_list = || {
                let earlier = shown[..at].iter().rev().map(|line| &line.1).take_while(|text| text.width >= item.width);
                let has_commas =
                    has_comma || earlier.filter(|text| text.width == item.width).any(|it| it.ends_in_comma);
                has_commas && lists.contains(&item.width) && (is_last || next.width == item.width) && !item.opens
            };
            let here = seen[usize::from(is_last)];
            let is_wrong = has_comma == is_last && !here[usize::from(has_comma)];
            if is_wrong
                && (here[usize::from(!has_comma)]
                    || seen[usize::from(!is_last)][usize::from(has_comma)] && is_in_list())
            {
                let [indent, body, ending] = item.parts();
                let body = body.trim_ascii_end();
                let body = body.strip_suffix(b",").map_or_else(|| [body, b","].concat(), Into::into);
                self.result[*id] = Some(Text::from_parts([indent, &body, ending]));
            }
        }
    }
}
