//! Interning without the global table's lock, for the spellings that a thread has seen lately.

use std::cell::Cell;
use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::Symbol;

const SLOTS: usize = 1 << 13;

thread_local! {
    static RECENT: Box<[Cell<Option<Symbol>>]> = vec![Cell::new(None); SLOTS].into();
}

pub(crate) fn intern(text: &str) -> Symbol {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    RECENT.with(|recent| {
        let slot = &recent[hasher.finish() as usize % SLOTS];
        slot.get().filter(|symbol| symbol.as_str() == text).unwrap_or_else(|| {
            let symbol = Symbol::from(text);
            slot.set(Some(symbol));
            symbol
        })
    })
}
