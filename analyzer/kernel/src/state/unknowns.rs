//! The values that a run makes up, so that each unknown gets one and keeps it.

use crate::launch::Pick;
use crate::values::{Form, Lanes, Taint, Value, identity};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::{Type, TypeKind, Unit};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Default)]
struct FreeInteger {
    /// How many came before it.
    rank: usize,
    chosen: Option<i64>,
    is_argument: bool,
    /// No test asked for its value.
    is_arbitrary: bool,
}

pub struct Unknowns<'a, 'p> {
    unit: &'a Unit<'p>,
    guess: i64,
    are_sizes_equal: bool,
    free: FxHashMap<u64, FreeInteger>,
    arguments: Vec<(u64, Symbol)>,
    outcomes: FxHashMap<u64, bool>,
    made: u64,
}

impl<'a, 'p> Unknowns<'a, 'p> {
    pub fn new(unit: &'a Unit<'p>, guess: i64, are_sizes_equal: bool) -> Self {
        let (free, arguments, outcomes) = Default::default();
        Unknowns { unit, guess, are_sizes_equal, free, arguments, outcomes, made: 0 }
    }

    /// An unknown that equals no other.
    pub fn fresh(&mut self, ty: Type, taint: Taint) -> Value {
        self.made += 1;
        Value::unknown(identity(("fresh", self.made)), ty, taint)
    }

    pub fn opaque(&mut self, ty: Type) -> Value {
        self.fresh(ty, Taint::OPAQUE | Taint::VARIES)
    }

    /// An unknown integer that the whole block shares, as one that may be given a value.
    pub fn free(&mut self, value: Value) -> Value {
        let rank = self.free.len();
        self.free.entry(value.id).or_insert(FreeInteger { rank, ..FreeInteger::default() });
        let large = Taint::LARGE.when(matches!(self.unit.kind(value.ty), TypeKind::Int { bytes: 4.., .. }));
        Value { form: Form::Free, lanes: Lanes::Same(0), ..value.tainted(large) }
    }

    /// Notes the name of a kernel's argument, for the message of a fault that rests on its value.
    pub fn name_argument(&mut self, value: &Value, name: Symbol) {
        if let Some(free) = self.free.get_mut(&value.id) {
            free.is_argument = true;
            self.arguments.push((value.id, name));
        }
    }

    /// The identity and value of each free integer that has one.
    pub fn chosen(&self) -> impl Iterator<Item = (u64, i64)> {
        self.free.iter().filter_map(|(id, free)| Some((*id, free.chosen?)))
    }

    pub fn chosen_arguments(&self, with_arbitrary: bool) -> Vec<Pick> {
        let told = self.arguments.iter().filter(|(id, _)| with_arbitrary || !self.free[id].is_arbitrary);
        told.filter_map(|&(id, name)| Some(Pick { name, value: self.free[&id].chosen? })).collect()
    }

    /// Whether it is a free integer from memory, which nothing has yet used as a size.
    pub fn is_unused_data(&self, value: &Value) -> bool {
        value.form == Form::Free && self.free.get(&value.id).is_none_or(|it| it.chosen.is_none() && !it.is_argument)
    }

    /// Makes a free integer exact. It takes `preferred` if it has no value yet.
    #[inline]
    pub fn concretize<'v>(&mut self, value: &'v Value, preferred: Option<i64>) -> Cow<'v, Value> {
        if matches!(value.form, Form::Free) { Cow::Owned(self.choose(value, preferred)) } else { Cow::Borrowed(value) }
    }

    fn choose(&mut self, value: &Value, preferred: Option<i64>) -> Value {
        let free = self.free.entry(value.id).or_default();
        // Later unknowns are larger, so that a range which is read as its start and its end is not empty.
        // All are powers of two, as many kernels require.
        let usual = match self.unit.kind(value.ty) {
            TypeKind::Bool | TypeKind::Enum { .. } | TypeKind::Int { bytes: 1, .. } => 1,
            _ if self.are_sizes_equal => self.guess,
            _ => self.guess << (free.rank % 4),
        };
        free.is_arbitrary |= free.chosen.is_none() && preferred.is_none() && usual != 1;
        let chosen = self.unit.wrap(*free.chosen.get_or_insert(preferred.unwrap_or(usual)), value.ty);
        Value::int(chosen, value.ty).tainted((value.taint - Taint::DATA) | Taint::GUESS)
    }

    /// Gives values to those of two integers that are still free, so that the first is the smaller.
    pub fn choose_in_order(&mut self, small: &Value, large: &Value) {
        let guess = self.guess;
        let below = Some(large.lanes.hull().0).filter(|least| large.is_exact() && (1..=16 * guess).contains(least));
        let small = self.concretize(small, below.map(|least| least / 2));
        let above = Some(small.lanes.hull().1).filter(|most| small.is_exact() && *most >= guess);
        self.concretize(large, above.map(|most| (most / guess).saturating_add(2).saturating_mul(guess)));
    }

    /// The outcome of a test of an unknown: the one that it had before, or else `preferred`.
    pub fn outcome(&mut self, test: &Value, preferred: bool) -> bool {
        let is_negated = test.id & 1 == 1;
        match test.id >> 1 {
            0 => preferred,
            id => *self.outcomes.entry(id).or_insert(preferred != is_negated) != is_negated,
        }
    }
}
