//! In which threads a value is made from something that nothing has written. Only its use makes that a fault.

use crate::fault::{MaskFault, UnsetRead};
use crate::values::{Mask, Taint, Value};
use cuda_lint_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

pub enum Source {
    Unset(UnsetRead),
    Shuffle { call: Span, name: Symbol, fault: MaskFault },
}

/// A value that is not listed counts as sound, so what is not followed proves nothing.
#[derive(Default)]
pub struct Garbage {
    /// By identity: the threads, and the number of the source.
    values: FxHashMap<u64, (Mask, usize)>,
    pub sources: Vec<Source>,
}

impl Garbage {
    #[inline]
    pub fn of(&self, value: &Value) -> Option<(Mask, usize)> {
        value.taint.contains(Taint::GARBAGE).then(|| self.values.get(&(value.id >> 1)).copied())?
    }

    pub fn mark(&mut self, value: &mut Value, garbage: Option<(Mask, usize)>) {
        let garbage = garbage.filter(|(threads, _)| !threads.is_empty());
        value.taint.set(Taint::GARBAGE, garbage.is_some());
        self.values.extend(garbage.map(|garbage| (value.id >> 1, garbage)));
    }

    /// The result is computed from all of the operands.
    #[inline]
    pub fn pass<'v>(&mut self, operands: impl IntoIterator<Item = &'v Value>, result: &mut Value) {
        if result.taint.contains(Taint::GARBAGE) {
            let all = operands.into_iter().filter_map(|it| self.of(it)).reduce(|a, b| (a.0 | b.0, a.1));
            self.mark(result, all);
        }
    }

    /// The garbage of `value` in the threads of `mask`, and that of `other` in the rest.
    pub fn blend(&self, value: &Value, other: &Value, mask: &Mask) -> Option<(Mask, usize)> {
        let parts = [self.of(value).map(|it| (it.0 & *mask, it.1)), self.of(other).map(|it| (it.0 - *mask, it.1))];
        parts.into_iter().flatten().filter(|it| !it.0.is_empty()).reduce(|a, b| (a.0 | b.0, a.1))
    }
}
