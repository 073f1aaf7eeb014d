//! Steps all threads through a function's blocks. The lowest waiting block goes first, which brings them together again.

mod arguments;
mod branches;
mod calls;
mod frame;
mod instructions;
mod loops;
mod reuse;
mod variables;

use crate::code::{Code, Effects, Routine};
use crate::gap::Cause;
use crate::run::Run;
use crate::values::{Mask, Taint, Value};
use cuda_lint_ir::{BlockId, Body, Exit, FunctionId, Op, Program, Stop};
use frame::Frame;
use loops::ActiveLoop;
use smallvec::SmallVec;
use std::ops::Range;

pub struct Interpreter<'a, 'p> {
    program: &'a Program<'a, 'p>,
    code: &'a mut Code<'p>,
    run: Run<'a, 'p>,
    /// The functions that have been entered and not left.
    stack: Vec<FunctionId>,
    reuse: reuse::Reuse,
}

/// The threads of one call, by the block that each is to run next.
#[derive(Default)]
struct Schedule {
    /// The lowest block last.
    ahead: SmallVec<[(BlockId, Mask); 2]>,
    /// Threads that go round a loop wait here for those that are still in its body. The innermost loop first.
    repeating: SmallVec<[(BlockId, Mask); 1]>,
}

impl Schedule {
    fn add(&mut self, from: BlockId, to: BlockId, threads: Mask) {
        fn add_to<A: smallvec::Array<Item = (BlockId, Mask)>>(list: &mut SmallVec<A>, to: BlockId, threads: Mask) {
            match list.binary_search_by(|(other, _)| to.cmp(other)) {
                Ok(index) => list[index].1 = list[index].1 | threads,
                Err(index) => list.insert(index, (to, threads)),
            }
        }
        match to > from {
            _ if threads.is_empty() => {}
            true => add_to(&mut self.ahead, to, threads),
            false => add_to(&mut self.repeating, to, threads),
        }
    }

    fn next(&mut self, body: &Body) -> Option<(BlockId, Mask)> {
        let is_due = |(header, _): &(BlockId, Mask)| {
            let end = body.blocks[*header].header_of.as_ref().map_or(0, |around| around.end);
            self.ahead.last().is_none_or(|(next, _)| *next >= end)
        };
        if self.repeating.first().is_some_and(is_due) { Some(self.repeating.remove(0)) } else { self.ahead.pop() }
    }
}

impl<'a, 'p> Interpreter<'a, 'p> {
    /// Runs the kernel of a launch.
    pub fn run_kernel(program: &'a Program<'a, 'p>, code: &'a mut Code<'p>, run: Run<'a, 'p>) -> Run<'a, 'p> {
        let kernel = run.state.geometry.launch.kernel;
        let mut this = Interpreter { program, code, run, stack: vec![kernel], reuse: Default::default() };
        if let Some(routine) = this.code.routine(program, kernel) {
            let mut frame = Frame::new(&routine.body);
            arguments::receive(program, &mut this.run, &mut frame);
            this.run_body(&routine, &mut frame);
        }
        this.run
    }

    /// What the active threads return, if anything.
    fn run_body(&mut self, routine: &Routine<'p>, frame: &mut Frame<'_, 'p>) -> Option<Value> {
        let (body, entering) = (frame.body, *self.run.state.paths.active());
        let (mut schedule, mut loops, mut result) = (Schedule::default(), Vec::<ActiveLoop>::new(), None);
        let logged = self.run.checks.trace.entries.len();
        schedule.ahead.push((0, entering));
        routine.reached.enter(self.stack[0]);
        self.run.state.paths.enter_function();
        while let Some((id, threads)) = schedule.next(body).filter(|_| self.run.goes_on()) {
            self.run.steps += 1;
            self.run.state.paths.activate(threads);
            self.run.state.paths.reach(id);
            routine.reached.reach(id);
            loops.retain(|active| active.shape.blocks.contains(&id));
            if let Some(shape) = routine.graph.loop_at(id) {
                if shape.spins(self.code, self.program, body) {
                    self.run.possible_barrier();
                }
                match (loops.last_mut().filter(|active| std::ptr::eq(active.shape, shape)), shape.after) {
                    (None, _) => loops.push(ActiveLoop::new(&self.run, shape)),
                    (Some(active), after) => {
                        if !active.next_round(self, frame) {
                            match after {
                                Some(after) => schedule.add(id, after, threads),
                                None => self.leave(Some(Value::opaque(body.result)), &mut result),
                            }
                            continue;
                        }
                    }
                }
            }
            for instr in &body.blocks[id].instrs {
                self.execute(frame, instr);
                if matches!(instr.op, Op::Call(_) | Op::Asm { .. }) && self.has_stopped() {
                    break;
                }
            }
            if self.has_stopped() {
                continue;
            }
            let mut go = |to: BlockId, threads: Mask| schedule.add(id, to, threads);
            match &body.blocks[id].exit {
                Exit::Jump(to) | Exit::MayThrow { next: to, .. } => go(*to, *self.run.state.paths.active()),
                Exit::Branch { .. } => {
                    let decision = branches::branch(&mut self.run, frame, &routine.graph, id, loops.last(), go);
                    decision
                        .untaken
                        .inspect(|side| self.pass_over(body, *side..routine.graph.joins[id], decision.taint));
                    let counted = loops.last_mut().zip(decision.counted);
                    counted.into_iter().for_each(|(it, test)| it.take_test(self, frame, test));
                }
                Exit::Switch { .. } => {
                    let taint = branches::switch(&mut self.run, frame, &routine.graph, id, go);
                    self.pass_over(body, id + 1..routine.graph.joins[id], taint);
                }
                Exit::Return(value, span) => {
                    let paths = &self.run.state.paths;
                    if paths.is_in_kernel() && paths.diverged().is_some() {
                        self.run.checks.trace.exits.push((*paths.active(), *span));
                    }
                    self.leave(value.map(|it| frame.value(&self.run.state, &it).into_owned()), &mut result)
                }
                Exit::Stop(Stop::Lost) => {
                    let function = self.program.function(self.stack[self.stack.len() - 1]).span;
                    self.run.miss(body.blocks[id].instrs.last().map_or(function, |last| last.span), Cause::Jump);
                    self.run.has_ended = true;
                }
                Exit::Stop(_) => {
                    // If the run goes on, these threads might have too.
                    self.run.fail(Taint::empty());
                    self.run.state.assume(Taint::OPAQUE, BlockId::MAX);
                    self.leave(Some(Value::opaque(body.result)), &mut result);
                }
            }
        }
        if self.run.checks.trace.entries.len() > logged {
            self.run.checks.trace.drop_reads(logged, routine.unused_reads());
        }
        self.run.state.paths.leave_function();
        self.run.state.paths.activate(entering);
        result
    }

    /// No thread runs these blocks, for a reason with this taint. If that is our choice, they might have.
    fn pass_over(&mut self, body: &Body<'p>, blocks: Range<BlockId>, taint: Taint) {
        let Interpreter { program, code, run, .. } = self;
        let is_unfounded = taint.intersects(Taint::UNFOUNDED);
        if blocks.is_empty() || (!is_unfounded && taint.inputs() & !run.state.geometry.extents == 0) {
            return;
        }
        let mut may = |effects| code.may_in(program, body, blocks.clone(), effects);
        if is_unfounded && !run.checks.copies.is_idle() && may(Effects::COPIES) {
            run.checks.copies.forget();
        }
        if !run.checks.unset.is_blind && run.state.geometry.is_as_launched {
            run.checks.unset.is_blind =
                may(if run.profile.uses_shared { Effects::STORES } else { Effects::DECLARES_SHARED });
        }
    }

    /// The active threads return. `result` holds what others have returned.
    fn leave(&mut self, value: Option<Value>, result: &mut Option<Value>) {
        let state = &mut self.run.state;
        if state.paths.is_in_kernel() {
            state.paths.exit();
        } else if let Some(value) = value {
            let (value, active) = (value.tainted(state.paths.control_in_function()), *state.paths.active());
            *result = Some(match result.take() {
                Some(earlier) => state.merge(value, &earlier, &active),
                None => value,
            });
        }
    }

    /// Whether the current block is over for the active threads.
    fn has_stopped(&self) -> bool {
        self.run.has_ended || self.run.state.paths.active().is_empty()
    }
}
