//! What a loop's instructions say of its rounds.

use super::graph::statements;
use super::{Code, Effects, StrideFlaw, strides};
use cuda_lint_ir::{BinaryOp, Block, BlockId, Body, Callee, Exit, Instr, LocalIndex, Op, Operand, Program, Source};
use std::cell::OnceCell;
use std::ops::Range;

pub struct LoopShape {
    pub blocks: Range<BlockId>,
    /// The blocks of the test at its top, if it has one.
    pub test: Range<BlockId>,
    /// The one of those that can end the loop, unless there are several.
    pub bound: Option<BlockId>,
    /// Where threads go on when the loop is cut off. None if only a `return` leaves it.
    pub after: Option<BlockId>,
    pub has_other_exits: bool,
    /// Locals from outside the loop that it assigns.
    pub assigned: Vec<LocalIndex>,
    /// Those that change once in every round, always by the same amount.
    pub counters: Vec<LocalIndex>,
    /// Those of the assigned locals that the test reads.
    pub tested: Vec<LocalIndex>,
    /// The test compares counters with things that the loop does not assign.
    pub is_counted: bool,
    /// No counter outlives it.
    pub owns_counters: bool,
    spins: OnceCell<bool>,
    may_wait: OnceCell<bool>,
    flaw: OnceCell<Option<StrideFlaw>>,
}

impl LoopShape {
    pub(super) fn new(body: &Body, header: BlockId, fails: &[bool]) -> Option<LoopShape> {
        let around = body.blocks[header].header_of.as_ref()?;
        let blocks = header..around.end.clamp(header + 1, body.blocks.len());
        let test = header..around.body.clamp(header, blocks.end);
        let exits = |id: BlockId| body.blocks[id].exit.targets().into_iter().filter(|to| !blocks.contains(to));
        let bounds = Vec::from_iter(test.clone().filter(|id| exits(*id).next().is_some()));
        let leaves =
            |id: BlockId| !fails[id] && (body.blocks[id].exit.targets().is_empty() || exits(id).next().is_some());
        let counters = counters(body, test.end..blocks.end, &test, &around.assigned);
        let tested = body.blocks[test.clone()].iter().flat_map(|block| &block.instrs).filter_map(loaded);
        let tested = Vec::from_iter(tested.filter(|local| around.assigned.contains(local)));
        let after = body.blocks.get(blocks.end).map_or(&[][..], |block| &block.instrs);
        let ending = || after.iter().map_while(|instr| if let Op::End(local) = instr.op { Some(local) } else { None });
        Some(LoopShape {
            bound: bounds.first().copied().filter(|_| bounds.len() == 1),
            after: blocks.clone().flat_map(exits).filter(|to| *to >= blocks.end).min(),
            has_other_exits: (test.end..blocks.end).any(leaves),
            assigned: around.assigned.clone(),
            is_counted: !tested.is_empty()
                && tested.iter().all(|local| counters.contains(local))
                && is_linear(&body.blocks[test.clone()], &tested),
            owns_counters: counters.iter().all(|counter| ending().any(|local| local == *counter)),
            spins: OnceCell::new(),
            may_wait: OnceCell::new(),
            flaw: OnceCell::new(),
            tested,
            counters,
            blocks,
            test,
        })
    }

    /// Whether it does nothing but look at memory, and so waits for another thread.
    pub fn spins<'p>(&self, code: &mut Code<'p>, program: &Program<'_, 'p>, body: &Body<'p>) -> bool {
        let blocks = &body.blocks[self.blocks.clone()];
        let writes = |instr: &Instr| match &instr.op {
            Op::Store { place, .. } | Op::Copy { to: place, .. } => !matches!(place.source, Source::Local(_)),
            Op::Call(call) => call.is_discarded && !matches!(call.callee, Callee::Model(_)),
            _ => false,
        };
        *self.spins.get_or_init(|| {
            !self.is_counted
                && !blocks.iter().flat_map(|block| &block.instrs).any(writes)
                && ((self.assigned.is_empty() && blocks.iter().all(|block| statements(block) == 0))
                    || code.may_in(program, body, self.blocks.clone(), Effects::POLLS))
        })
    }

    pub fn may<'p>(&self, code: &mut Code<'p>, program: &Program<'_, 'p>, body: &Body<'p>, effects: Effects) -> bool {
        code.may_in(program, body, self.blocks.clone(), effects)
    }

    /// What would be wrong with it, if it were a loop that strides by the grid.
    pub fn stride_flaw(&self, body: &Body) -> Option<StrideFlaw> {
        let has_suspect = self.is_counted && (self.has_other_exits || self.assigned.len() > self.tested.len());
        *self.flaw.get_or_init(|| has_suspect.then(|| strides::flaw(body, self)).flatten())
    }

    /// Whether any round may reach a barrier.
    pub fn may_wait<'p>(&self, code: &mut Code<'p>, program: &Program<'_, 'p>, body: &Body<'p>) -> bool {
        *self.may_wait.get_or_init(|| code.may_in(program, body, self.blocks.clone(), Effects::WAITS_FOR_BLOCK))
    }
}

pub(super) fn loaded(instr: &Instr) -> Option<LocalIndex> {
    if let Op::Load { place: Operand { source: Source::Local(local), .. }, .. } = instr.op { Some(local) } else { None }
}

/// Whether the test comes nearer to failing by the same amount in each round, unlike `(1 << i) < n` or `i * i < n`.
fn is_linear(test: &[Block], counters: &[LocalIndex]) -> bool {
    let mut varying = Vec::new();
    test.iter().flat_map(|block| &block.instrs).all(|instr| {
        let varies = |it: &Operand| varying.contains(&it.source);
        let is_linear = match &instr.op {
            Op::Binary(it) if it.op == BinaryOp::Mul => !(varies(&it.left) && varies(&it.right)),
            Op::Binary(it) if matches!(it.op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Div) => !varies(&it.right),
            _ => true,
        };
        let mut follows = loaded(instr).is_some_and(|local| counters.contains(&local));
        instr.op.each_operand(&mut |it| follows |= varies(it));
        varying.extend(follows.then_some(Source::Register(instr.dest)));
        is_linear
    })
}

/// The locals with one store in the loop, which adds to them and which no round that goes on can skip.
fn counters(body: &Body, inside: Range<BlockId>, test: &Range<BlockId>, assigned: &[LocalIndex]) -> Vec<LocalIndex> {
    let instrs = body.blocks[test.start..inside.end].iter().flat_map(|block| &block.instrs);
    let first_own = instrs
        .filter_map(|instr| if let Op::Begin(local, _) | Op::Bind(local, _) = instr.op { Some(local) } else { None })
        .min();
    let varies =
        |local: LocalIndex| assigned.binary_search(&local).is_ok() || first_own.is_some_and(|first| local >= first);
    let mut stores = vec![(0, false); assigned.len()];
    // The blocks before this one are jumped over, or are those of an inner loop.
    let mut skipped_until = inside.start;
    for (id, block) in body.blocks.iter().enumerate().take(inside.end).skip(test.start) {
        skipped_until =
            skipped_until.max(block.header_of.as_ref().filter(|_| id > test.start).map_or(0, |inner| inner.end));
        for (at, instr) in block.instrs.iter().enumerate() {
            if let Op::Store { place: Operand { source: Source::Local(local), .. }, value, .. } = instr.op
                && let Ok(index) = assigned.binary_search(&local)
            {
                stores[index] =
                    (stores[index].0 + 1, id >= skipped_until && is_step(&block.instrs[..at], value, local, &varies));
            }
        }
        if !matches!(block.exit, Exit::Stop(_)) {
            skipped_until =
                block.exit.targets().into_iter().filter(|to| *to < inside.end).fold(skipped_until, usize::max);
        }
    }
    assigned.iter().zip(stores).filter(|(_, stores)| *stores == (1, true)).map(|(local, _)| *local).collect()
}

/// Whether the last statement makes the value by adding to a local, and reads nothing else that varies.
fn is_step(instrs: &[Instr], value: Operand, local: LocalIndex, varies: &impl Fn(LocalIndex) -> bool) -> bool {
    let statement = &instrs[instrs.iter().rposition(|instr| instr.ends_statement).map_or(0, |end| end + 1)..];
    let others = statement.iter().rev().take_while(|instr| !matches!(instr.op, Op::Store { .. })).filter_map(loaded);
    adds_to(statement, value, local) && others.filter(|other| varies(*other)).count() == 1
}
fn adds_to(instrs: &[Instr], value: Operand, local: LocalIndex) -> bool {
    let definition = |operand: Operand| {
        let mut made =
            instrs.iter().rev().filter(|instr| !matches!(instr.op, Op::Begin(..) | Op::End(_) | Op::Store { .. }));
        made.find(|instr| operand.source == Source::Register(instr.dest))
    };
    let is_local = |operand: Operand| definition(operand).and_then(loaded) == Some(local);
    match definition(value).map(|instr| &instr.op) {
        Some(Op::Cast(inner)) => adds_to(instrs, *inner, local),
        Some(Op::Offset { pointer, .. }) => is_local(*pointer),
        Some(Op::Binary(sum)) if sum.op == BinaryOp::Add => is_local(sum.left) || is_local(sum.right),
        Some(Op::Binary(difference)) => difference.op == BinaryOp::Sub && is_local(difference.left),
        _ => false,
    }
}
