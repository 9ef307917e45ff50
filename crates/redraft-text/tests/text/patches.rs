//! Where a patch goes in a file whose lines are much alike.

use redraft_text::patch::{Patch, v4a};

fn bits(number: u32) -> Vec<u32> {
    (0..number.ilog2()).map(|at| number >> at & 1).collect()
}

fn text(sign: &str, lines: &[u32]) -> String {
    lines.iter().map(|line| format!("{sign}{line}\n")).collect()
}

#[test]
fn a_chunk_takes_the_first_place_and_a_hunk_the_nearest() {
    for (file, old) in (256..512).flat_map(|file| (2..32).map(move |old| (bits(file).repeat(3), bits(old)))) {
        let places = || (0..file.len()).filter(|at| file[*at..].starts_with(&old));
        let replaced = |at: usize| format!("{}z\n{}", text("", &file[..at]), text("", &file[at + old.len()..])).into();
        let (before, lines) = (text("", &file), format!("{}+z\n", text("-", &old)));

        let sections = v4a::parse(&format!("*** Begin Patch\n*** Update File: f\n@@\n{lines}*** End Patch\n")).unwrap();
        let v4a::Action::Update(chunks, _) = &sections[0].action else { panic!("{sections:?}") };
        assert_eq!(v4a::apply(before.as_bytes(), chunks).ok(), places().next().map(replaced));

        let patch = Patch::parse(format!("--- a/f\n+++ b/f\n@@ -13,{} +13 @@\n{lines}", old.len()).as_bytes());
        let Ok(Patch::Unified(files)) = patch else { panic!("{lines}") };
        let nearest = places().min_by_key(|at| (at.abs_diff(12), *at < 12));
        assert_eq!(files[0].apply(before.as_bytes(), u64::MAX).ok(), nearest.map(replaced));
    }
}

#[test]
fn a_chunk_keeps_the_files_line_endings() {
    let sections = v4a::parse("*** Begin Patch\n*** Update File: f\n a\n-b\n+B\n@@\n+d\n*** End Patch").unwrap();
    let v4a::Action::Update(chunks, _) = &sections[0].action else { panic!("{sections:?}") };
    for ending in ["\n", "\r\n", "\r"] {
        for file in ["a\nb\nc\n", "a\nb\nc"] {
            let patched = v4a::apply(file.replace('\n', ending).as_bytes(), chunks).unwrap();
            assert_eq!(patched, "a\nB\nc\nd\n".replace('\n', ending).as_bytes());
        }
    }
}
