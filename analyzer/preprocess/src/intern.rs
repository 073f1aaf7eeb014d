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

/// The [`Symbol`] of a literal, interned once for each place that writes it.
#[macro_export]
macro_rules! symbol {
    ($text:literal) => {{
        static SYMBOL: std::sync::LazyLock<$crate::Symbol> = std::sync::LazyLock::new(|| $text.into());
        *SYMBOL
    }};
}
