//! Ways out of a scope: labels, `break`, `goto`, `return` and `throw`, with the destructors that each runs.

use super::builder::Builder;
use super::term::{Kind, Term};
use super::{calls, conversions, is_deduced, objects, special};
use crate::body::*;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{LocalId, Type, TypeKind, Unit};
use rustc_hash::FxHashMap;

/// A place to jump to, whose block may not exist yet.
pub(super) type Label = usize;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub label: Label,
    /// How many locals are alive there.
    pub live: usize,
}

#[derive(Default)]
pub(super) struct Jumps {
    labels: Vec<Option<BlockId>>,
    /// The locals that end with their scopes, in the order of their declarations.
    pub live: Vec<LocalIndex>,
    /// Those of them that have a destructor.
    destructible: Vec<LocalIndex>,
    /// Those of a class that we cannot see, which nothing has named again. Such a one is there for its destructor.
    guards: Vec<(LocalId, LocalIndex)>,
    /// Those whose address goes to a function when they end.
    cleaned: Vec<LocalIndex>,
    /// The local that was the last one alive when each was declared.
    outer: FxHashMap<LocalIndex, LocalIndex>,
    pub on_break: Option<Target>,
    pub on_continue: Option<Target>,
    pub on_throw: Option<Handler>,
    /// A path in a handler ends with it.
    pub in_handler: bool,
    /// The labels of the innermost `switch` that are still to come, the next one last.
    pub cases: Vec<Label>,
    named: FxHashMap<Symbol, (Label, Option<LocalIndex>)>,
    gotos: Vec<(BlockId, Symbol, Option<LocalIndex>, Span)>,
}

#[derive(Clone, Copy)]
pub(super) struct Handler {
    pub label: Label,
    /// How many more statements of the `try` get an edge to it.
    pub edges: usize,
}

/// The function's result type, which its first `return` may have to settle.
#[derive(Default)]
pub(super) struct ResultType {
    declared: Option<Type>,
    settled: Option<Type>,
}

impl ResultType {
    pub fn declare(&mut self, unit: &Unit, declared: Type) {
        (self.declared, self.settled) = (Some(declared), (!is_deduced(unit, declared)).then_some(declared));
    }

    fn settle(&mut self, unit: &Unit, value: &Term) -> Type {
        let deduced = match unit.kind(self.declared.unwrap_or(Type::VOID)) {
            TypeKind::Reference(_) => unit.intern(TypeKind::Reference(value.ty())),
            TypeKind::RvalueReference(_) => unit.intern(TypeKind::RvalueReference(value.ty())),
            TypeKind::Pointer(_) if !unit.is_pointer(unit.decay(value.ty())) => unit.pointer_to(Type::UNKNOWN),
            _ => unit.decay(value.ty()),
        };
        *self.settled.get_or_insert(deduced)
    }
}

impl Jumps {
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        self.labels.len() - 1
    }

    pub fn place(&mut self, label: Label, block: BlockId) {
        self.labels[label] = Some(block);
    }

    pub fn name(&mut self, name: Symbol, label: Label) {
        self.named.insert(name, (label, self.live.last().copied()));
    }

    pub fn add_guard(&mut self, id: LocalId, index: LocalIndex) {
        self.guards.push((id, index));
        self.destructible.push(index);
    }

    pub fn add_cleanup(&mut self, index: LocalIndex) {
        self.cleaned.push(index);
        self.destructible.extend((self.destructible.last() != Some(&index)).then_some(index));
    }

    pub fn note_use(&mut self, id: LocalId) {
        self.guards.retain(|(guard, _)| *guard != id);
    }

    pub fn mark(&self) -> usize {
        self.gotos.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.gotos.truncate(mark);
    }

    /// A local and all that outlive it, last declared first.
    fn alive(&self, last: Option<LocalIndex>) -> impl Iterator<Item = LocalIndex> {
        std::iter::successors(last, |index| self.outer.get(index).copied())
    }
}

/// The local is whole, and ends with the current scope.
pub(super) fn keep_alive(b: &mut Builder, index: LocalIndex) {
    let has_destructor = special::needs_destructor(b, b.body.locals[index].ty);
    let jumps = &mut b.jumps;
    jumps.outer.extend(jumps.live.last().map(|outer| (index, *outer)));
    jumps.live.push(index);
    jumps.destructible.extend(has_destructor.then_some(index));
}

pub(super) fn destroy_local(b: &mut Builder, index: LocalIndex, span: Span) {
    if b.jumps.guards.iter().any(|(_, guard)| *guard == index) {
        calls::unseen(b, calls::plain(symbol!("~"), UnseenKind::Function), None, Vec::new(), span);
    }
    let place = Term::place(Operand { source: Source::Local(index), ty: b.body.locals[index].ty, span });
    if b.jumps.cleaned.contains(&index) {
        special::destroy_unseen(b, &place);
    }
    special::destroy(b, &place);
}

pub(super) fn scoped<'p, T>(b: &mut Builder<'_, 'p>, span: Span, inside: impl FnOnce(&mut Builder<'_, 'p>) -> T) -> T {
    let (scope, live, destructible) = (b.scope, b.jumps.live.len(), b.jumps.destructible.len());
    let result = inside(b);
    end_locals(b, live, super::closing(span));
    b.jumps.live.truncate(live);
    b.jumps.destructible.truncate(destructible);
    b.scope = scope;
    result
}

fn end_locals(b: &mut Builder, kept: usize, span: Span) {
    for position in (kept..b.jumps.live.len()).rev() {
        b.end_life(b.jumps.live[position], span);
        b.mark_statement_end();
    }
}

pub(super) fn jump(b: &mut Builder, target: Option<Target>, span: Span) {
    let Some(target) = target else {
        return b.exit(Exit::Stop(if b.jumps.in_handler { Stop::Exception } else { Stop::Lost }));
    };
    end_locals(b, target.live, span);
    b.exit(Exit::Jump(target.label));
}

pub(super) fn goto(b: &mut Builder, name: Symbol, span: Span) {
    if b.jumps.in_handler {
        return b.exit(Exit::Stop(Stop::Exception));
    }
    b.jumps.gotos.push((b.current, name, b.jumps.live.last().copied(), span));
    b.exit(Exit::Stop(Stop::Lost));
}

pub(super) fn throw(b: &mut Builder) {
    b.exit(b.jumps.on_throw.map_or(Exit::Stop(Stop::Exception), |handler| Exit::Jump(handler.label)));
}

pub(super) fn leave(b: &mut Builder, value: Option<Term>, span: Span) {
    if b.jumps.in_handler {
        b.end_statement();
        return b.exit(Exit::Stop(Stop::Exception));
    }
    let (operand, moved) = value.map_or((None, None), |value| make_result(b, value));
    b.end_temporaries(0);
    for index in b.jumps.destructible.clone().into_iter().rev().filter(|index| Some(*index) != moved) {
        destroy_local(b, index, span);
    }
    b.exit(Exit::Return(operand, span));
    b.end_statement();
}

/// What is returned, and the local that has become the result, if one has.
fn make_result(b: &mut Builder, mut value: Term) -> (Option<Operand>, Option<LocalIndex>) {
    let ty = b.result.settle(b.unit, &value);
    if ty == Type::VOID {
        return (None, None);
    }
    if let Some(referent) = b.unit.referent(ty) {
        // A temporary would not outlast the call, so what we cannot see has given a reference itself.
        if !value.in_memory() && b.unit.is_unresolved(value.ty()) {
            conversions::escape(b, &value);
            value = Term::unknown_place(referent, value.span());
        }
        return (Some(conversions::bind_reference(b, referent, value).operand), None);
    }
    if b.unit.as_record(ty).is_none() {
        return (Some(conversions::convert(b, &value, ty)), None);
    }
    let span = value.span();
    let index = b.body.result_object.unwrap_or_else(|| b.add_local(symbol!(""), span, ty, Storage::Own).0);
    b.body.result_object = Some(index);
    let result = Term::place(Operand { source: Source::Local(index), ty, span });
    if let (Source::Local(local), Kind::Place) = (value.operand.source, &value.kind) {
        // Compilers build a returned local in the result's place.
        if value.ty() == ty && b.jumps.live.contains(&local) {
            b.emit(Op::Copy { to: result.operand, from: value.operand, kind: CopyKind::Elided }, span);
            return (Some(result.operand), Some(local));
        }
        if matches!(b.body.locals[local].storage, Storage::Own | Storage::CallersCopy) {
            value.kind = Kind::Expiring;
        }
    }
    objects::initialize(b, &result, value);
    (Some(result.operand), None)
}

/// Turns labels into blocks, and describes the loops.
pub(super) fn finish<'p>(mut b: Builder<'_, 'p>) -> Option<Body<'p>> {
    b.body.blocks.pop();
    for block in &mut b.body.blocks {
        let mut lost = false;
        block.exit.retarget(|target| match b.jumps.labels[*target] {
            Some(block) => *target = block,
            None => lost = true,
        });
        if lost {
            block.exit = Exit::Stop(Stop::Lost);
        }
    }
    connect_gotos(&mut b);
    drop_unreachable(&mut b.body);
    (0..b.body.blocks.len()).for_each(|header| describe_loop(&mut b.body, header));

    b.body.blocks.shrink_to_fit();
    b.body.result = b.result.settled.unwrap_or(Type::VOID);
    (!b.is_too_large()).then_some(b.body)
}

fn connect_gotos(b: &mut Builder) {
    let blocks = b.body.blocks.iter().enumerate();
    let mut headers: Vec<_> = blocks.filter(|(_, block)| block.header_of.is_some()).map(|(id, _)| id).collect();
    for (from, name, live, span) in std::mem::take(&mut b.jumps.gotos) {
        let Some(&(label, kept)) = b.jumps.named.get(&name) else { continue };
        let Some(to) = b.jumps.labels[label].filter(|_| !b.is_too_large()) else { continue };
        // Both lists fall, and from the first local that they share they are the same.
        let mut kept = b.jumps.alive(kept).peekable();
        let ending = b.jumps.alive(live).take_while(|index| {
            while kept.next_if(|other| other > index).is_some() {}
            kept.peek() != Some(index)
        });
        let ending = Vec::from_iter(ending);
        drop(kept);
        b.current = from;
        ending.into_iter().for_each(|index| b.end_life(index, span));
        let blocks = &mut b.body.blocks;
        let loops = headers.iter().filter_map(|&header| Some(header..blocks[header].header_of.as_ref()?.end));
        let loops: Vec<_> = loops.filter(|blocks| blocks.start != to).collect();
        if loops.iter().any(|blocks| blocks.contains(&to) && !blocks.contains(&from)) {
            continue;
        }
        blocks[from].exit = Exit::Jump(to);
        if to <= from {
            let inner = loops.iter().filter(|blocks| blocks.contains(&from) && !blocks.contains(&to));
            let end = inner.map(|blocks| blocks.end).fold(from + 1, usize::max);
            headers.extend(blocks[to].header_of.is_none().then_some(to));
            let header = blocks[to].header_of.get_or_insert(Loop { body: to, ..Loop::default() });
            header.end = header.end.max(end);
        }
    }
}

fn drop_unreachable(body: &mut Body) {
    let (mut is_reached, mut waiting) = (vec![false; body.blocks.len()], vec![0]);
    while let Some(id) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            waiting.extend(body.blocks[id].exit.targets());
        }
    }
    let mut numbers = vec![0];
    is_reached.iter().for_each(|kept| numbers.push(numbers[numbers.len() - 1] + usize::from(*kept)));
    let mut kept = is_reached.into_iter();
    body.blocks.retain(|_| kept.next() == Some(true));
    for block in &mut body.blocks {
        block.exit.retarget(|target| *target = numbers[*target]);
        for bound in block.header_of.iter_mut().flat_map(|around| [&mut around.body, &mut around.end]) {
            *bound = numbers[(*bound).min(numbers.len() - 1)];
        }
    }
}

fn describe_loop(body: &mut Body, header: BlockId) {
    let Some(Loop { body: first, end, .. }) = body.blocks[header].header_of else {
        return;
    };
    let (mut inner, mut changes) = (usize::MAX, Vec::new());
    for instr in body.blocks[header..end].iter().flat_map(|block| &block.instrs) {
        match instr.op {
            // Locals are numbered as they are declared, so all from the first one here are the loop's own.
            Op::Begin(index, _) | Op::Bind(index, _) => inner = inner.min(index),
            Op::Store { place: Operand { source: Source::Local(index), .. }, update, .. } => {
                changes.push((index, update == Some(crate::BinaryOp::Add)))
            }
            _ => {}
        }
    }
    changes.retain(|(index, _)| *index < inner);
    changes.sort_unstable();
    // A change that is no rise sorts first, and so is the one that stays.
    changes.dedup_by_key(|(index, _)| *index);
    let rising = changes.iter().filter(|(_, rises)| *rises).map(|(index, _)| *index).collect();
    body.blocks[header].header_of =
        Some(Loop { body: first, end, assigned: changes.iter().map(|(index, _)| *index).collect(), rising });
}
