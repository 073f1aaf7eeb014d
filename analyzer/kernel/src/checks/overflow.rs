//! Offsets into global memory that come from a 32-bit product.

use crate::fault::{self, OverflowKind};
use crate::launch::{Input, Launch, Number};
use crate::state::State;
use crate::values::{Form, Lanes, ObjectId, Taint, Value};
use cuda_lint_ir::{BinaryOp, is_comparison};
use cuda_lint_numbers::Inputs;
use cuda_lint_preprocess::Span;
use cuda_lint_sema::{Type, TypeKind};

/// A 64-bit product with a smaller constant only turns a count into bytes or components.
const LEAST_ROW: i64 = 32;

/// How far below 0 an index may go to reach a halo.
const MAX_HALO: i64 = 1 << 16;

#[derive(Clone, Copy)]
struct Product {
    span: Span,
    /// What it added to its result.
    taint: Taint,
    /// A factor numbers a block or comes from memory, so it is no mere size.
    is_position: bool,
}

#[derive(Default)]
pub struct Overflow {
    /// The first of each kind, with its object.
    found: Vec<(fault::Overflow, Option<ObjectId>)>,
    products: [Option<Product>; Taint::PRODUCT_SLOTS],
    next_slot: usize,
    /// The latest quotients, each with its divisor.
    quotients: [Option<[(u64, Inputs); 2]>; 4],
    /// The objects that are indexed with a 64-bit product.
    wide_objects: Vec<ObjectId>,
    /// The 64-bit products of large numbers.
    pub wide_products: Vec<Span>,
    /// The test of a loop whose counter is narrower than its bound.
    short_counter: Option<Span>,
    /// The sizes of the bounds that the global thread index has been compared with.
    has_wide_guard: bool,
    has_narrow_guard: bool,
    /// The inputs of 32-bit products in the offsets of buffers with a size.
    pub factors: Inputs,
}

fn bytes(state: &State, ty: Type) -> u8 {
    if let TypeKind::Int { bytes, .. } = state.unit.kind(ty) { bytes } else { 0 }
}

/// Whether the bound is this argument, and the launcher lets that pass 32 bits.
fn is_wide(launch: &Launch, argument: Number, bound: &Value) -> bool {
    let most = |formula| launch.formulas.system.raise(formula, &launch.values, 1 << 40)?.of(formula);
    bound.lanes == Lanes::Same(argument.value)
        && launch.inputs_of([Some(argument)]) == bound.taint.inputs()
        && launch.formula(Some(argument)).and_then(most).is_some_and(|most| most > u32::MAX.into())
}

/// Tells a value from others that merely have the same number.
fn trace(value: &Value) -> (u64, Inputs) {
    (value.fingerprint(), (value.taint & Taint::BLOCK).bits() as Inputs)
}

/// The taint of the lesser of two numbers, given that of one made from both.
pub fn of_lesser(a: &Value, b: &Value, both: Taint) -> Taint {
    (both - Taint::MAGNITUDE) | (a.taint & b.taint & Taint::LARGE)
}

impl Overflow {
    /// Settles what a result's taint says of its size.
    #[inline]
    pub fn binary(&mut self, state: &State, op: BinaryOp, [a, b]: [&Value; 2], result: &mut Value, span: Span) {
        if !result.taint.intersects(Taint::MAGNITUDE | Taint::BLOCK) {
            return;
        }
        let is_large = |it: &Value| it.taint.contains(Taint::LARGE);
        match (op, bytes(state, result.ty)) {
            _ if is_comparison(op) => result.taint -= Taint::MAGNITUDE,
            (BinaryOp::Rem, _) => result.taint = (result.taint - Taint::MAGNITUDE) | (b.taint & Taint::LARGE),
            (BinaryOp::BitAnd, _) => result.taint = of_lesser(a, b, result.taint),
            (BinaryOp::Sub, _) if !a.taint.intersects(Taint::OF_PRODUCT) => {
                result.taint -= Taint::OF_PRODUCT - Taint::WRAPPED
            }
            (BinaryOp::Div | BinaryOp::Shr, _) => {
                self.quotients.rotate_right(1);
                self.quotients[0] = (op == BinaryOp::Div).then(|| [&*result, b].map(trace));
                // A product that was taken on in 64 bits had wrapped before it was scaled down.
                let is_scaled = bytes(state, a.ty) == 8 && b.is_exact() && b.taint.is_empty();
                let kept = Taint::LARGE | (Taint::OF_PRODUCT - Taint::WRAPPED - Taint::THREAD_INDEX).when(is_scaled);
                result.taint = (result.taint - Taint::MAGNITUDE) | (a.taint & kept)
            }
            (BinaryOp::Mul, 4) if state.callers.of_hidden_code.is_none() => self.product(state, [a, b], result, span),
            (BinaryOp::Mul, 8) if state.callers.of_hidden_code.is_none() => {
                let is_row = |it: &Value| is_large(it) || !matches!(it.lanes, Lanes::Same(..LEAST_ROW));
                // The product numbers a row, and was widened before it met the row's length.
                for (row, length) in [(a, b), (b, a)] {
                    if row.taint.intersects(Taint::OF_PRODUCT - Taint::WRAPPED) && is_row(length) {
                        result.taint -= (row.taint & Taint::OF_PRODUCT) - Taint::WRAPPED;
                    }
                }
                // A product of sizes is the length of a row, which is meant to fit.
                if !self.products_in(result.taint).any(|it| it.is_position || it.taint.contains(Taint::THREAD_INDEX)) {
                    result.taint -= Taint::CONVERTED;
                }
                if is_large(a) || is_large(b) {
                    result.taint |= Taint::WIDE;
                    self.wide_products.extend((!self.wide_products.contains(&span)).then_some(span));
                }
            }
            (BinaryOp::Add, 8) => {
                // After a 64-bit product, a 32-bit one is an offset within the row.
                let widens = |narrow: &Value, wide: &Value| {
                    bytes(state, narrow.ty) == 4
                        && narrow.taint.contains(Taint::NARROW)
                        && wide.taint & (Taint::LARGE | Taint::WIDE) == Taint::LARGE
                        // A number of each thread's own is a place within the row, however wide its type.
                        && !wide.lanes.is_each()
                };
                result.taint |= Taint::WIDENED.when(widens(a, b) || widens(b, a));
                let widened = Taint::WIDENED | Taint::CONVERTED;
                let is_row = |it: &Value| it.taint & (Taint::WIDE | widened) == Taint::WIDE;
                result.taint -= widened.when(is_row(a) || is_row(b));
            }
            _ => {}
        }
    }

    fn products_in(&self, taint: Taint) -> impl Iterator<Item = Product> + use<> {
        let slots = self.products.into_iter().enumerate();
        slots.filter_map(move |(slot, product)| product.filter(|_| taint.contains(Taint::product(slot))))
    }

    fn product(&mut self, state: &State, [a, b]: [&Value; 2], result: &mut Value, span: Span) {
        let last = state.paths.active().last().unwrap_or(0);
        // An unsigned difference that is just below 0 is meant to wrap back.
        let is_size = |it: &Value| it.is_exact() && (0..=i64::from(u32::MAX) - MAX_HALO).contains(&it.lanes.at(last));
        let wraps = is_size(a)
            && is_size(b)
            && result.is_exact()
            && result.taint.intersects(Taint::BLOCK | Taint::PICK | Taint::GUESS)
            && a.lanes.at(last).checked_mul(b.lanes.at(last)) != Some(result.lanes.at(last));

        let both = a.taint & b.taint;
        let is_block = |it: &Value| it.taint.contains(Taint::block(0) | Taint::LARGE) && !it.lanes.is_each();
        // A grid's y or z alone reaches 2¹⁶.
        let is_row =
            |row: &Value, length: &Value| row.taint.intersects(Taint::BLOCK) && length.taint.contains(Taint::LARGE);
        // `i / n * n` is no larger than `i`.
        let undoes = || self.quotients.iter().flatten().any(|it| *it == [a, b].map(trace) || *it == [b, a].map(trace));
        let is_narrow = (both.contains(Taint::LARGE) || is_row(a, b) || is_row(b, a)) && !undoes();
        let taint = Taint::WRAPPED.when(wraps)
            | Taint::NARROW.when(is_narrow && !result.taint.contains(Taint::OPAQUE))
            | Taint::THREAD_INDEX.when(!is_narrow && (is_block(a) || is_block(b)));
        if result.taint.intersects(Taint::BLOCK) {
            self.factors |= result.taint.inputs();
        }
        if taint.is_empty() {
            return;
        }
        let known = self.products.iter().position(|it| it.is_some_and(|it| it.span == span));
        let slot = known.unwrap_or_else(|| {
            self.next_slot += 1;
            self.next_slot % Taint::PRODUCT_SLOTS
        });
        // What a launch does not tell of an argument, the host may have bounded.
        let is_lost = |it: &Value| {
            let is_argument = it.form == Form::Free || it.taint.contains(Taint::GUESS);
            is_argument && !it.taint.intersects(Taint::LOADED | Taint::BLOCK) && state.geometry.launch.span.is_some()
        };
        // Two numbers that all threads load alike are sizes, as in a struct of parameters.
        let is_of_sizes = both.contains(Taint::LOADED)
            && !result.taint.intersects(Taint::BLOCK)
            && !a.lanes.is_each()
            && !b.lanes.is_each();
        let is_position = both.contains(Taint::LARGE)
            && !is_of_sizes
            && result.taint.intersects(Taint::BLOCK | Taint::LOADED)
            && !is_lost(a)
            && !is_lost(b);
        self.products[slot] = Some(Product { span, taint: taint | (result.taint & Taint::NARROWED), is_position });
        result.taint |= taint | Taint::product(slot);
    }

    /// Likewise for a conversion from a type.
    pub fn cast(&self, state: &State, from: Type, result: &mut Value) {
        let taint = result.taint;
        match (bytes(state, from), bytes(state, result.ty)) {
            _ if !taint.intersects(Taint::MAGNITUDE) || result.target.is_some() => {}
            (4, 8) => result.taint |= Taint::CONVERTED.when(taint.intersects(Taint::NARROW | Taint::THREAD_INDEX)),
            (8, 4) => {
                result.taint = (taint - Taint::WIDE - Taint::WIDENED - Taint::CONVERTED)
                    | Taint::NARROWED.when(taint.contains(Taint::LARGE))
            }
            (_, 4 | 8) => {}
            _ => result.taint -= Taint::MAGNITUDE,
        }
    }

    /// A comparison of an index that comes from `blockIdx` with a bound that all blocks share.
    pub fn guard(&mut self, state: &State, index: &Value, bound: &Value) {
        if index.taint.contains(Taint::THREAD_INDEX) && bound.taint.contains(Taint::LARGE) {
            self.has_wide_guard |= bytes(state, bound.ty) == 8;
            self.has_narrow_guard |= bytes(state, bound.ty) == 4;
        }
    }

    /// Likewise as the test of a loop.
    pub fn loop_test(&mut self, state: &State, counter: &Value, bound: &Value, span: Span) {
        if (bytes(state, counter.ty), bytes(state, bound.ty)) == (4, 8)
            && bound.taint.contains(Taint::PICK)
            && !bound.taint.intersects(Taint::UNFOUNDED | Taint::CONVERTED)
            && let launch = state.geometry.launch
            && (launch.formulas.system.limited(i64::MAX) | launch.formulas.widened) & bound.taint.inputs() == 0
            && launch.args.iter().any(|arg| matches!(arg, Input::Int(it) if is_wide(launch, *it, bound)))
        {
            self.short_counter.get_or_insert(state.callers.visible(span));
        }
    }

    #[inline]
    pub fn access(&mut self, state: &State, place: &Value, span: Span) {
        let taint = place.taint;
        if let Some(object) = place.target.filter(|it| taint.contains(Taint::WIDE) && !self.wide_objects.contains(it)) {
            self.wide_objects.push(object);
        }
        if !taint.intersects(Taint::PRODUCTS)
            || state.paths.control().contains(Taint::OPAQUE) && taint.contains(Taint::WRAPPED)
        {
            return;
        }
        let geometry = &state.geometry;
        let is_admitted =
            || geometry.launch.limits(taint.inputs()) && place.target.is_some_and(|it| state.memory[it].size.is_some());
        let wraps = taint.contains(Taint::WRAPPED)
            && geometry.is_witnessed(taint - Taint::NOMINAL - Taint::WRAPPED)
            && (!taint.intersects(Taint::PICKED) || is_admitted());
        for product in self.products_in(taint) {
            let (both, is_widened) = (product.taint & taint, taint.intersects(Taint::WIDENED | Taint::CONVERTED));
            let is_narrow = both.contains(Taint::NARROW);
            let kinds = [
                (wraps && both.contains(Taint::WRAPPED)).then_some(OverflowKind::Wraps(geometry.block_index)),
                (is_narrow && product.is_position && is_widened).then_some(OverflowKind::Widened),
                (is_narrow && product.is_position && both.contains(Taint::NARROWED) && !taint.contains(Taint::WIDE))
                    .then_some(OverflowKind::Narrowed),
                is_narrow.then_some(OverflowKind::Unbounded),
                (both.contains(Taint::THREAD_INDEX) && (is_widened || self.has_wide_guard))
                    .then_some(OverflowKind::Late),
            ];
            for kind in kinds.into_iter().flatten() {
                let is_same = |(other, object): &(fault::Overflow, _)| {
                    other.kind == kind && (kind != OverflowKind::Narrowed || *object == place.target)
                };
                if !self.found.iter().any(is_same) {
                    let assumed =
                        if let OverflowKind::Wraps(_) = kind { state.assumed(taint) } else { Default::default() };
                    // A helper in another file only uses what it is given.
                    let access = Some(state.callers.blame(span)).filter(|it| it.file == product.span.file);
                    let access = access.unwrap_or(product.span);
                    self.found.push((fault::Overflow { access, product: product.span, kind, assumed }, place.target));
                }
            }
        }
    }

    pub fn finish(&mut self) -> impl Iterator<Item = fault::Overflow> {
        let stands = |(found, object): &(fault::Overflow, Option<ObjectId>)| match found.kind {
            OverflowKind::Narrowed => object.is_some_and(|it| self.wide_objects.contains(&it)),
            OverflowKind::Late => !self.has_narrow_guard,
            _ => true,
        };
        let counter = self.short_counter.map(|test| fault::Overflow {
            access: test,
            product: test,
            kind: OverflowKind::Counter,
            assumed: Default::default(),
        });
        self.found.drain(..).filter(stands).map(|(found, _)| found).chain(counter)
    }
}
