//! Buffers that are replaced with no release of the old one: for another size, or by a move assignment.

use super::flows::{Act, Flows, Place, Root};
use super::{Acquired, Class, Earlier, Overwritten, Regrown};
use crate::functions::Functions;
use cuda_lint_ir::{
    BinaryOp, Block, BlockId, Body, Callee, Exit, FunctionId, Instr, Op, Operand, Program, Source, UnseenKind,
};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Span, Symbol, View};
use cuda_lint_sema::TypeKind;

/// A place that outlasts the call: an offset in `this`, or in a global.
#[derive(Clone, Copy, PartialEq)]
struct Lasting {
    global: Option<Symbol>,
    offset: u64,
    name: Option<Symbol>,
}

struct Reader<'r, 'a, 'p> {
    program: &'r Program<'a, 'p>,
    body: &'r Body<'p>,
}

pub(crate) fn regrown(functions: &Functions, function: FunctionId) -> Option<Regrown> {
    let (program, named) = (functions.program, functions.program.function(function));
    let is_repeatable = !named.is_main(program.unit) && !named.is_constructor(program.unit);
    let body = program.body(function, View::Host).filter(|_| is_repeatable && functions.summary(function).allocates)?;
    let reader = Reader { program, body: &body };
    for (id, block) in body.blocks.iter().enumerate() {
        for (at, instr) in block.instrs.iter().enumerate() {
            let Op::Call(call) = &instr.op else { continue };
            match &call.callee {
                Callee::Model(it) if it.model.acquires() => {
                    let out = it.model.position(Role::Out).and_then(|position| call.args.get(position));
                    if let Some(buffer) = out.and_then(|out| reader.address(block, &out.operand, at))
                        && !reader.is_read_before(buffer, id, at)
                        && let Some(earlier) = reader
                            .test_of_capacity(id)
                            .map(Earlier::Test)
                            .or_else(|| first_made(functions, function, buffer, instr.span).map(Earlier::Constructor))
                    {
                        let acquired = Acquired { span: instr.span, call: instr.span, allocator: it.model.allocator };
                        let buffer = buffer.name.filter(|name| !goes_elsewhere(functions, function, *name))?;
                        return Some(Regrown { acquired, buffer, earlier });
                    }
                }
                Callee::Model(it) if !it.model.releases() && it.model.effect != Effect::Reset => {}
                Callee::Function(callee) if functions.summary(*callee).is_check() => {}
                Callee::Function(callee) if !functions.summary(*callee).may_wait => {}
                Callee::Unseen(it) if it.is_standard || matches!(it.kind, UnseenKind::Operator) => {}
                // It may release the old buffer.
                _ => return None,
            }
        }
    }
    None
}

/// Where the method's class has surely filled the member before.
fn first_made(functions: &Functions, method: FunctionId, buffer: Lasting, again: Span) -> Option<Span> {
    let (program, unit) = (functions.program, functions.program.unit);
    let body = program.body(method, View::Host).filter(|_| buffer.global.is_none())?;
    // An assignment tests for itself first. Any other test may be of a flag that says the member is empty.
    let class = program.function(method).owner;
    let class = class.filter(|_| program.function(method).name == "operator=" || always_runs(&body, again))?;
    let name = unit.record(class).definition.destructors().next()?.name.last().name;
    let destructor = program.declared(&unit.generic_instance(*unit.own_functions(class, name).first()?));
    Class::of(functions, destructor)?.made_by_constructors(buffer.name?)
}

/// Whether the body has a call at this place, which no path that returns can pass by.
pub(super) fn always_runs(body: &Body, call: Span) -> bool {
    let has_call = |block: &Block| block.instrs.iter().any(|it| it.span == call && matches!(it.op, Op::Call(_)));
    body.blocks.iter().position(has_call).is_some_and(|at| {
        let skips =
            |block: &Block| matches!(block.exit, Exit::Return(..)) || block.exit.targets().iter().any(|to| *to > at);
        !body.blocks[..at].iter().any(skips)
    })
}

/// Whether the old buffer is released or copied, or each new one is put in a container, through helpers too.
fn goes_elsewhere(functions: &Functions, function: FunctionId, buffer: Symbol) -> bool {
    let is_buffer = |place: &Place| place.fields.last().is_some_and(|field| field.0 == buffer);
    let Some(acts) = Flows::new(functions).of(function) else { return true };
    let made = acts
        .list
        .iter()
        .position(|act| matches!(act, Act::Copy(from, to) if is_buffer(to) && matches!(from.root, Root::Made(_))));
    acts.list.iter().enumerate().any(|(at, act)| match act {
        Act::Release(it, _) => is_buffer(it),
        Act::Copy(from, to) => is_buffer(from) && (to.is_element || made.is_none_or(|made| at < made)),
        _ => false,
    })
}

pub(crate) fn overwritten(functions: &Functions, function: FunctionId) -> Option<Overwritten> {
    let (program, unit, named) = (functions.program, functions.program.unit, functions.program.function(function));
    let class = named.owner.filter(|_| named.name == "operator=")?;
    let TypeKind::RvalueReference(source) = unit.kind(*named.instance()?.params.first()?) else { return None };
    let body = program.body(function, View::Host).filter(|_| unit.as_record(source) == Some(class))?;
    let mut flows = Flows::new(functions);
    let (own, end) = (flows.of(function)?, flows.of(program.destructor(source, named.span))?);
    let is_kept = |member: &Place| {
        own.list.iter().any(|act| {
            let (Act::Copy(it, _) | Act::Release(it, _) | Act::HandOn(it, _) | Act::Lend(it, _) | Act::Book(it)) = act;
            it.covers(member) || member.covers(it)
        })
    };
    let reader = Reader { program, body: &body };
    end.list.iter().find_map(|act| {
        let Act::Release(member @ Place { root: Root::This, is_element: false, .. }, release) = act else {
            return None;
        };
        let [field] = member.fields[..] else { return None };
        let takes =
            |act: &Act| matches!(act, Act::Copy(from, to) if from.root == Root::Parameter(0) && member.covers(to));
        (own.list.iter().any(takes) && !is_kept(member)).then_some(())?;
        Some(Overwritten { member: field.0, store: reader.blind_store(field.0)?, release: *release })
    })
}

impl Reader<'_, '_, '_> {
    /// The first store to a member, if nothing has looked at its old value.
    fn blind_store(&self, member: Symbol) -> Option<Span> {
        let blocks = self.body.blocks.iter().enumerate();
        let mut instrs = blocks.flat_map(|(id, block)| block.instrs.iter().enumerate().map(move |it| (id, block, it)));
        instrs.find_map(|(id, block, (at, instr))| {
            let Op::Store { place, .. } = &instr.op else { return None };
            let place = self.place(block, place, at).filter(|it| it.global.is_none() && it.name == Some(member))?;
            Some((!self.is_read_before(place, id, at)).then_some(instr.span))
        })?
    }
    fn place(&self, block: &Block, operand: &Operand, before: usize) -> Option<Lasting> {
        let root = |global| Lasting { global, offset: 0, name: global };
        if let Source::Local(index) = operand.source {
            let global = super::lazy::named(self.body, block, operand, before).map(|it| it.variable.name.last().name);
            return (global.is_some() || self.body.this == Some(index)).then(|| root(global));
        }
        match block.maker(operand, before)? {
            (_, Instr { op: Op::Global(global), .. }) => Some(root(Some(global.variable.name.last().name))),
            (at, Instr { op: Op::Part { whole, offset, .. }, .. }) => {
                let (outer, unit) = (self.place(block, whole, at)?, self.program.unit);
                let name = unit.as_record(whole.ty).and_then(|class| Some(unit.field_at(class, *offset)?.name));
                Some(Lasting { offset: outer.offset.checked_add(*offset)?, name, ..outer })
            }
            _ => None,
        }
    }

    /// The place that an operand points to.
    fn address(&self, block: &Block, operand: &Operand, before: usize) -> Option<Lasting> {
        match block.maker(operand, before)? {
            (at, Instr { op: Op::AddressOf { place, .. }, .. }) => self.place(block, place, at),
            (at, Instr { op: Op::Cast(from), .. }) => self.address(block, from, at),
            _ => None,
        }
    }

    /// The place that an operand is read from.
    fn source(&self, block: &Block, operand: &Operand, before: usize) -> Option<Lasting> {
        match block.maker(operand, before)? {
            (at, Instr { op: Op::Load { place, .. }, .. }) => self.place(block, place, at),
            (at, Instr { op: Op::Cast(from), .. }) => self.source(block, from, at),
            _ => None,
        }
    }

    /// A test that decides whether a block runs, by comparing a size with a lasting number that is then given a new value.
    fn test_of_capacity(&self, guarded: BlockId) -> Option<Span> {
        self.body.blocks[..guarded].iter().enumerate().find_map(|(id, block)| {
            let Exit::Branch { test, span, then, otherwise } = &block.exit else { return None };
            let is_open = |side: &Operand| side.as_int().is_none() && self.program.unit.is_integer(side.ty);
            // Two numbers that the object keeps may differ only once.
            let is_given = |side: &Operand| {
                let Some((_, Instr { op: Op::Load { place, .. }, .. })) = block.maker(side, block.instrs.len()) else {
                    return false;
                };
                matches!(place.source, Source::Local(index) if index < self.body.parameters)
            };
            let may_recur =
                !matches!(test.op, BinaryOp::Eq | BinaryOp::Ne) || is_given(&test.left) || is_given(&test.right);
            (may_recur && is_open(&test.left) && is_open(&test.right) && block.header_of.is_none()).then_some(())?;
            (self.leads(*then, guarded) != self.leads(*otherwise, guarded)).then_some(())?;
            let mut sides =
                [test.left, test.right].into_iter().filter_map(|it| self.source(block, &it, block.instrs.len()));
            sides.any(|capacity| self.is_set_after(capacity, id)).then_some(*span)
        })
    }

    /// Without going round a loop.
    fn leads(&self, from: BlockId, to: BlockId) -> bool {
        let mut is_reached = vec![false; self.body.blocks.len()];
        is_reached[from] = true;
        for id in from..to {
            let targets = self.body.blocks[id].exit.targets();
            targets.into_iter().filter(|target| *target > id).for_each(|target| is_reached[target] |= is_reached[id]);
        }
        is_reached[to]
    }

    /// A counter that only steps towards a limit is no capacity.
    fn is_set_after(&self, capacity: Lasting, test: BlockId) -> bool {
        self.body.blocks[test + 1..].iter().any(|block| {
            block.instrs.iter().enumerate().any(|(at, instr)| match &instr.op {
                Op::Store { place, value, update: None, .. } => {
                    value.as_int().is_none() && self.place(block, place, at) == Some(capacity)
                }
                _ => false,
            })
        })
    }

    /// The old buffer may then be kept elsewhere, or be known to be null.
    fn is_read_before(&self, buffer: Lasting, last: BlockId, end: usize) -> bool {
        self.body.blocks[..=last].iter().enumerate().any(|(id, block)| {
            let instrs = &block.instrs[..if id == last { end } else { block.instrs.len() }];
            instrs.iter().enumerate().any(|(at, instr)| match &instr.op {
                Op::Load { place, .. } => self.place(block, place, at) == Some(buffer),
                Op::Unparsed { .. } => true,
                _ => false,
            })
        })
    }
}
