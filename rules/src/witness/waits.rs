//! Whether a kernel may wait for ever, on any path and through any call. It errs towards yes.

use cuda_lint_ir::assembly::Instruction;
use cuda_lint_ir::{BinaryOp, Body, Callee, Exit, FunctionId, Instr, Op, Operand, Program, Source, UnseenKind};
use cuda_lint_models::{DeviceEffect, Effect};
use cuda_lint_preprocess::View;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Templates can call new instances for ever.
const MAX_FUNCTIONS: usize = 4096;
const MAX_DEPTH: usize = 64;
/// The methods of libcu++'s barriers, semaphores and atomics that block, and those that see another thread's store.
const BLOCKING: [&str; 4] = ["wait", "wait_parity", "arrive_and_wait", "acquire"];
const POLLING: [&str; 5] = ["load", "try_wait", "try_acquire", "exchange", "compare_exchange"];

#[derive(Clone, Copy, Default)]
pub(super) struct Waits {
    /// In a loop that another thread must end, or at a barrier that counts its arrivals.
    pub for_ever: bool,
    /// For the lanes of its warp, which never come if they are at a barrier that it skipped.
    pub for_warp: bool,
    polls: bool,
}

pub(super) fn of_kernel(program: &Program, kernel: FunctionId) -> Waits {
    Search { program, known: FxHashMap::default(), depth: 0 }.function(kernel)
}

struct Search<'a, 'p> {
    program: &'a Program<'a, 'p>,
    known: FxHashMap<FunctionId, Waits>,
    depth: usize,
}

impl Waits {
    fn or(self, other: Waits) -> Waits {
        Waits {
            for_ever: self.for_ever || other.for_ever,
            for_warp: self.for_warp || other.for_warp,
            polls: self.polls || other.polls,
        }
    }
}

impl<'p> Search<'_, 'p> {
    fn function(&mut self, id: FunctionId) -> Waits {
        if let Some(known) = self.known.get(&id) {
            return *known;
        }
        if self.known.len() >= MAX_FUNCTIONS || self.depth >= MAX_DEPTH {
            return Waits { for_ever: true, ..Waits::default() };
        }
        self.known.insert(id, Waits::default());
        let Some(body) = self.program.body(id, View::Device) else { return Waits::default() };
        self.depth += 1;
        let mut waits = body.instrs().fold(Waits::default(), |all, instr| all.or(self.instruction(instr)));

        let mut loops =
            body.blocks.iter().enumerate().filter_map(|(id, block)| Some(id..block.header_of.as_ref()?.end));
        waits.for_ever |= loops.any(|blocks| self.spins(&body, blocks));
        self.depth -= 1;
        self.known.insert(id, waits);
        waits
    }

    fn instruction(&mut self, instr: &Instr<'p>) -> Waits {
        let (program, none) = (self.program, Waits::default());
        let call = match &instr.op {
            Op::Load { is_volatile, .. } => return Waits { polls: *is_volatile, ..none },
            Op::Asm { code, .. } => return of_assembly(code),
            Op::Call(call) => call,
            _ => return none,
        };
        let callees = match &call.callee {
            Callee::Function(id) | Callee::Closure(id, _) => vec![*id],
            Callee::Virtual(id) => call.this.and_then(|this| program.overriders(*id, this.ty)).unwrap_or(vec![*id]),
            Callee::Value(_) => Vec::new(),
            Callee::Model(callee) => {
                let device = callee.model.device;
                return Waits {
                    // Our own model of a group says so where it cannot tell the group's size.
                    for_ever: device == Some(DeviceEffect::PossibleBarrier) && !callee.name.starts_with("__model"),
                    for_warp: device.is_some_and(|it| it.is_exchange() || it == DeviceEffect::WarpBarrier),
                    polls: callee.model.effect == Effect::Atomic,
                };
            }
            Callee::Unseen(callee) => match &callee.kind {
                UnseenKind::OneOf(all) => all.iter().map(|overload| program.candidate(*overload)).collect(),
                UnseenKind::Method => {
                    let polls = POLLING.iter().any(|name| callee.name.starts_with(name));
                    return Waits { for_ever: BLOCKING.contains(&callee.name.as_str()), polls, ..none };
                }
                _ => Vec::new(),
            },
        };
        callees.into_iter().fold(none, |all, id| all.or(self.function(id)))
    }

    /// Whether the loop changes nothing, or leaves only on what it sees other threads store.
    fn spins(&mut self, body: &Body<'p>, blocks: Range<usize>) -> bool {
        let inside = &body.blocks[blocks.start..blocks.end.clamp(blocks.start, body.blocks.len())];
        let acts =
            |instr: &Instr| matches!(instr.op, Op::Store { .. } | Op::Copy { .. } | Op::Call(_) | Op::Asm { .. });
        let repeats = inside.iter().any(|block| block.exit.targets().contains(&blocks.start));
        if !repeats || !inside.iter().flat_map(|block| &block.instrs).any(acts) {
            return repeats;
        }
        let (mut registers, mut locals, mut is_steered) =
            (vec![false; body.registers + 1], FxHashSet::default(), false);
        // The first pass only learns what a round leaves to the next. The last carries a steered flag to its test.
        for (pass, block) in (0..3).flat_map(|pass| inside.iter().map(move |block| (pass, block))) {
            let is_seen = |operand: &Operand, registers: &[bool], locals: &FxHashSet<usize>| match operand.source {
                Source::Register(register) => registers.get(register) == Some(&true),
                Source::Local(local) => locals.contains(&local),
                _ => false,
            };
            for instr in &block.instrs {
                let polls = self.instruction(instr).polls;
                let mut seen = polls;
                instr.op.each_operand(&mut |operand| seen |= is_seen(operand, &registers, &locals));
                let local = |place: &Operand| if let Source::Local(local) = place.source { Some(local) } else { None };
                match &instr.op {
                    Op::Store { place, value, .. } if seen || (is_steered && is_constant(value)) => {
                        locals.extend(local(place))
                    }
                    Op::Asm { outputs, .. } if polls => locals.extend(outputs.iter().filter_map(local)),
                    Op::Store { .. } | Op::Begin(..) | Op::End(_) => {}
                    _ => registers.get_mut(instr.dest).into_iter().for_each(|it| *it = seen),
                }
            }
            let Exit::Branch { test, then, otherwise, .. } = &block.exit else { continue };
            let sides = [&test.left, &test.right].map(|side| is_seen(side, &registers, &locals));
            // An atomic that is made from a loop compares what it saw with what it saw before, and always gets through.
            let is_retry = sides == [true; 2] && matches!(test.op, BinaryOp::Eq | BinaryOp::Ne);
            if pass > 0 && sides.contains(&true) && !is_retry {
                if !blocks.contains(then) || !blocks.contains(otherwise) {
                    return true;
                }
                let leaves = |side: &usize| {
                    let targets = body.blocks[*side].exit.targets();
                    matches!(body.blocks[*side].exit, Exit::Return(..)) || targets.iter().any(|to| !blocks.contains(to))
                };
                if [then, otherwise].into_iter().any(leaves) {
                    return true;
                }
                is_steered = true;
            }
        }
        false
    }
}

fn is_constant(operand: &Operand) -> bool {
    matches!(operand.source, Source::Int(_))
}

fn of_assembly(code: &[Instruction]) -> Waits {
    let polls = code
        .iter()
        .any(|it| it.is("atom") || ["acquire", "relaxed", "volatile"].iter().any(|word| it.has_modifier(word)));
    let counts = |it: &Instruction| {
        let is_named = (it.is("bar") || it.is("barrier")) && !it.is("bar.warp") && it.operands.len() > 1;
        is_named || it.is("barrier.cluster") || it.has_modifier("try_wait") || it.has_modifier("test_wait")
    };
    let for_ever = code.iter().any(|it| counts(it) || (polls && it.is("bra")));
    Waits { for_ever, for_warp: code.iter().any(|it| it.has_modifier("sync")), polls }
}
