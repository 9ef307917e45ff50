//! Lazy edits, through `merge` and `verify`.

mod bytes;
mod local;
mod losses;
mod markers;
mod properties;
mod readings;
mod replies;
mod syntax;
mod wrapping;

use redraft_text::lazy::{self, Rejection};

/// In a language that has no grammar here, so that only the alignment is tested.
const SHOP: &str = "\
#include <vector>
#include <string>

const int kMaxItems = 50;
const int kMaxWeight = 900;

int Cart::Total() const {
  int sum = 0;
  for (const Item& item : items_) {
    sum += item.price * item.count;
  }
  return sum;
}

void Cart::Clear() {
  items_.clear();
  Notify();
}

void Cart::Add(Item item) {
  // Heavy items ship on their own.
  CheckWeight(item);
  items_.push_back(item);
  Notify();
}

bool Cart::Empty() const {
  return items_.empty();
}
";

/// Spells out each `~`, the tests' short form of a marker.
fn spell(edit: &str) -> String {
    edit.replace('~', "// ... existing code ...")
}

/// `text` with its only `from` replaced.
#[track_caller]
fn with(text: &str, from: &str, to: &str) -> String {
    assert_eq!(text.matches(from).count(), 1, "{from:?} must occur once");
    text.replace(from, to)
}

fn text(merged: lazy::Merged) -> String {
    String::from_utf8(merged.content).unwrap()
}

fn merge(name: &str, original: &str, edit: &str) -> Result<String, Rejection> {
    lazy::merge(name, original.as_bytes(), &spell(edit)).map(text)
}

fn verify(name: &str, original: &str, edit: &str, reply: &str) -> Result<(String, Vec<String>), Rejection> {
    lazy::verify(name, original.as_bytes(), &spell(edit), reply).map(|merged| (text(merged.clone()), merged.repairs))
}

/// The edit merges to `expected`, and a reply that says so is verified.
#[track_caller]
fn assert_merges(name: &str, original: &str, edit: &str, expected: &str) {
    assert_eq!(merge(name, original, edit).as_deref(), Ok(expected));
    assert_eq!(verify(name, original, edit, expected), Ok((expected.to_owned(), Vec::new())));
}

/// The edit changes the one `from` in `SHOP` to `to`.
#[track_caller]
fn assert_changes(edit: &str, from: &str, to: &str) {
    assert_merges("shop.m", SHOP, edit, &with(SHOP, from, to));
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Rejection>, cause: &str) {
    let refusal = result.unwrap_err();
    assert!(refusal.message.contains(cause), "{refusal:?}");
    assert!(!refusal.hint.is_empty());
}

/// The edit is refused, and `expected` is among its few readings.
#[track_caller]
fn assert_offers(result: Result<String, Rejection>, expected: &str) {
    let readings: Vec<_> = result.unwrap_err().readings.into_iter().map(|it| String::from_utf8(it).unwrap()).collect();
    assert!(readings.len() <= 4 && readings.iter().any(|it| it == expected), "{readings:#?}");
}
