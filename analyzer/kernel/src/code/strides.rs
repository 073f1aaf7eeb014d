//! What makes the second round of a loop over elements wrong, where the first is right.

use super::LoopShape;
use cuda_lint_ir::{BlockId, Body, Builtin, Exit, Instr, LocalIndex, Op, Operand, Source};
use cuda_lint_preprocess::{Span, Symbol};

/// How many blocks a `return` may lie behind its test.
const MAX_JUMPS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub enum StrideFlaw {
    /// A test of one element leads to this `return`.
    Returns(Span),
    /// This statement adds an element's whole offset to a pointer that outlives the round.
    Advances(Span, Symbol),
}

bitflags::bitflags! {
    /// What a value is made from.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Marks: u8 {
        const COUNTER = 1;
        /// `threadIdx` or `blockIdx`.
        const POSITION = 1 << 1;
        /// What lies at an address that follows the counter.
        const ELEMENT = 1 << 2;
        /// `gridDim`, a call's result or a value from the round before, any of which may make an offset a step.
        const STEP = 1 << 3;
    }
}

struct Flow<'s> {
    shape: &'s LoopShape,
    locals: Vec<Marks>,
    registers: Vec<Marks>,
}

impl Flow<'_> {
    fn of(&self, operand: &Operand) -> Marks {
        match operand.source {
            Source::Local(local) if self.shape.tested.contains(&local) => Marks::COUNTER,
            Source::Local(local) if self.shape.assigned.contains(&local) => self.locals[local] | Marks::STEP,
            Source::Local(local) => self.locals[local],
            Source::Register(register) => self.registers[register],
            _ => Marks::empty(),
        }
    }

    fn follow(&mut self, instr: &Instr) {
        let mut marks = Marks::empty();
        instr.op.each_operand(&mut |operand| marks |= self.of(operand));
        self.registers[instr.dest] = match instr.op {
            Op::Store { place: to, value: from, .. } | Op::Copy { to, from, .. } => {
                if let Source::Local(local) = to.source {
                    self.locals[local] = self.locals[local] | self.of(&from);
                }
                return;
            }
            Op::Bind(local, _) => return self.locals[local] |= marks,
            Op::Begin(..) | Op::End(_) | Op::Zero(_) | Op::Forget(_) | Op::Escape(_) => return,
            Op::Builtin(Builtin::ThreadIndex | Builtin::BlockIndex, _) => Marks::POSITION,
            Op::Builtin(Builtin::GridSize, _) | Op::Call(_) => marks | Marks::STEP,
            Op::Load { place, .. } if self.is_element(&place) => marks | Marks::ELEMENT,
            _ => marks,
        };
    }

    fn is_element(&self, place: &Operand) -> bool {
        matches!(place.source, Source::Register(_)) && self.of(place).contains(Marks::COUNTER)
    }
}

pub(super) fn flaw(body: &Body, shape: &LoopShape) -> Option<StrideFlaw> {
    let (locals, registers) = (vec![Marks::empty(); body.locals.len()], vec![Marks::empty(); body.registers + 1]);
    let mut flow = Flow { shape, locals, registers };
    let (mut tests, mut advances, mut others, mut busy) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    // The last block that has a result for the round's own element.
    let mut last_result = 0;
    let mut inner_end = 0;
    for (id, block) in body.blocks.iter().enumerate().take(shape.blocks.end) {
        let is_inside = id >= shape.test.end;
        inner_end = inner_end.max(block.header_of.as_ref().filter(|_| is_inside).map_or(0, |inner| inner.end));
        let mut advance: Option<(LocalIndex, usize)> = None;
        for (at, instr) in block.instrs.iter().enumerate() {
            match &instr.op {
                _ if !is_inside => {}
                Op::Offset { pointer, count, subtracts: false, .. }
                    if let marks = flow.of(count)
                        && !marks.is_empty()
                        && !marks.intersects(Marks::ELEMENT | Marks::STEP) =>
                {
                    let local = block.maker(pointer, at).and_then(|(_, load)| super::loops::loaded(load));
                    advance = local.map(|local| (local, instr.dest));
                }
                Op::Store { place: Operand { source: Source::Local(local), .. }, value, .. } => {
                    match advance.take().is_some_and(|it| it.0 == *local && value.source == Source::Register(it.1)) {
                        true if id >= inner_end => advances.push((*local, instr.span)),
                        _ => others.push(*local),
                    }
                }
                Op::Store { place: to, .. } | Op::Copy { to, .. } if flow.is_element(to) => last_result = id,
                Op::Call(call) if call.is_discarded => {
                    busy.push(id);
                    let is_own = call.args.iter().any(|arg| flow.of(&arg.operand).contains(Marks::COUNTER));
                    last_result = if is_own { id } else { last_result };
                }
                Op::Store { .. } | Op::Copy { .. } | Op::Call(_) | Op::Asm { .. } | Op::Unparsed { .. } => {
                    busy.push(id)
                }
                _ => {}
            }
            flow.follow(instr);
        }
        if let Exit::Branch { test, then, otherwise, .. } = &block.exit
            && is_inside
            && (flow.of(&test.left) | flow.of(&test.right)).contains(Marks::ELEMENT)
        {
            tests.extend([*then, *otherwise]);
        }
    }
    let outlives = |(local, _): &(LocalIndex, Span)| shape.assigned.contains(local) && !others.contains(local);
    if let Some((local, span)) = advances.into_iter().find(outlives) {
        return Some(StrideFlaw::Advances(span, body.locals[local].name));
    }
    // A `return` that reports something first ends a search, or refuses the input.
    let is_bare = |id: &BlockId| shape.blocks.contains(id) && *id < last_result && !busy.contains(id);
    let next = |id: &BlockId| if let Exit::Jump(to) = body.blocks[*id].exit { Some(to) } else { None };
    let mut behind =
        tests.into_iter().flat_map(|id| std::iter::successors(Some(id), next).take(MAX_JUMPS).take_while(is_bare));
    behind.find_map(|id| {
        if let Exit::Return(None, span) = body.blocks[id].exit { Some(StrideFlaw::Returns(span)) } else { None }
    })
}
