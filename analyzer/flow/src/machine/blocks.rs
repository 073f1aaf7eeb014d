//! Running a function's graph: always the lowest block that a path is waiting at.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::memory::{Life, State};
use crate::value::Value;
use cuda_lint_models::Effect;
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::cfg::{Block, BlockId, Cfg, Exit, Instr, Op};
use cuda_lint_sema::{Entity, Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind};
use std::ops::Range;

/// A return pays a step for each local beyond these, or many returns among many locals would take long.
const FREE_LOCALS: usize = 100;

/// Which edges of a loop's header are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edges {
    Both,
    Inward,
    Outward,
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn run_blocks(&mut self, cfg: &Cfg<'p>, blocks: Range<BlockId>) {
        let mut next = blocks.start;
        while next < blocks.end && !self.must_stop() {
            let id = next;
            next += 1;
            let Some(state) = self.frame().waiting[id].take() else { continue };
            match &cfg.blocks[id].header_of {
                Some(body) => {
                    self.run_loop(cfg, id, body, state);
                    next = body.end;
                }
                None => {
                    self.frame().block = id;
                    if self.run_block(&cfg.blocks[id], state, Edges::Both) && self.kernel.is_none() {
                        self.note_selection(cfg, id);
                    }
                }
            }
        }
    }

    /// Returns whether the block ended in a test that could go either way.
    pub(super) fn run_block(&mut self, block: &Block<'p>, state: State, edges: Edges) -> bool {
        self.resume(Some(state));
        self.steps += 1;
        for instr in &block.instrs {
            self.scope = instr.scope;
            self.execute(instr);
            self.end_statement(instr.span);
            if self.dead {
                return false;
            }
        }
        let (then, otherwise, (yes, no)) = match &block.exit {
            Exit::Branch { condition, scope, then, otherwise } => {
                self.scope = *scope;
                (*then, *otherwise, self.test_statement(condition))
            }
            Exit::HasNext { cursor, then, otherwise } => {
                let more = self.has_next(*cursor);
                (*then, *otherwise, self.fork(&more))
            }
            exit => {
                self.leave(exit);
                return false;
            }
        };
        let undecided = yes.is_some() && no.is_some();
        self.send(then, yes.filter(|_| edges != Edges::Outward));
        self.send(otherwise, no.filter(|_| edges != Edges::Inward));
        undecided
    }

    /// Remembers each arm of an undecided `if` whose other arm launches, copies, clears or frees.
    fn note_selection(&mut self, cfg: &Cfg<'p>, test: BlockId) {
        let Exit::Branch { then, otherwise, .. } = cfg.blocks[test].exit else { return };
        let last = (then..otherwise).rev().map(|block| &cfg.blocks[block].exit).next();
        let Some(&Exit::Jump(end)) = last.filter(|_| then > test) else { return };
        let returns = otherwise >= then + 2 && matches!(cfg.blocks[otherwise - 2].exit, Exit::Return { .. });
        let end = if end == otherwise && returns { cfg.blocks.len() } else { end };
        if end <= otherwise || !self.frames.last().is_some_and(|frame| self.analyzer.uses_cuda(frame.instance.function))
        {
            return;
        }
        let api = &self.analyzer.shared.api;
        let moves_data = |blocks: Range<BlockId>| {
            let mut found = false;
            let mut visit = |expr: &Expr| {
                found |= matches!(&expr.kind, ExprKind::Launch { .. })
                    || matches!(&expr.kind, ExprKind::Name(path) if api.get(path.last().name).is_some_and(|it| matches!(it.effect, Effect::Copy | Effect::Memset) || (it.effect == Effect::Free && !returns)))
            };
            for instr in cfg.blocks[blocks].iter().take(16).flat_map(|block| &block.instrs) {
                match instr.op {
                    Op::Eval(expr)
                    | Op::Declare(
                        _,
                        cuda_lint_syntax::ast::Variable { init: cuda_lint_syntax::ast::Init::Value(expr), .. },
                    ) => cuda_lint_sema::visit_expr(expr, &mut visit),
                    _ => {}
                }
            }
            found
        };
        let arms = [(then..otherwise, otherwise..end), (otherwise..end, then..otherwise)];
        let first = self.world.next_object();
        let chosen: Vec<_> =
            arms.into_iter().filter(|(_, other)| moves_data(other.clone())).map(|(own, _)| (own, first)).collect();
        let selections = &mut self.frame().selections;
        selections.retain(|(blocks, _)| blocks.start != then && blocks.start != otherwise);
        selections.extend(chosen);
    }

    fn test_statement(&mut self, condition: &'p Expr) -> (Option<State>, Option<State>) {
        let (yes, no) = self.branch(condition);
        let temporaries = std::mem::take(&mut self.frame().temporaries);
        if temporaries.is_empty() {
            return (yes, no);
        }
        let [yes, no] = [yes, no].map(|state| {
            self.resume(state);
            self.frame().temporaries = temporaries.clone();
            self.end_statement(condition.span);
            self.suspend()
        });
        (yes, no)
    }

    fn send(&mut self, target: BlockId, state: Option<State>) {
        let waiting = self.frame().waiting[target].take();
        let joined = self.join(waiting, state);
        self.frame().waiting[target] = joined;
    }

    fn leave(&mut self, exit: &Exit<'p>) {
        match exit {
            Exit::Jump(target) => {
                let state = self.suspend();
                self.send(*target, state);
            }
            Exit::Switch { value, scope, cases, default } => {
                self.scope = *scope;
                let operand = self.eval(value);
                let subject = Operand::value(operand.ty, self.read(&operand), value.span);
                self.end_statement(value.span);
                for (label, target) in cases {
                    let label = self.eval(label);
                    let matches = self.binary(BinaryOp::Eq, subject.clone(), label, value.span);
                    let (yes, no) = self.fork(&matches.value);
                    self.send(*target, yes);
                    self.resume(no);
                }
                let state = self.suspend();
                self.send(*default, state);
            }
            Exit::Return { value, scope, span, live } => {
                self.scope = *scope;
                self.run_return(*value, *span, *live);
            }
            _ => {
                self.analyzer.count_cut();
                self.dead = true;
            }
        }
    }

    fn execute(&mut self, instr: &Instr<'p>) {
        let span = instr.span;
        match instr.op {
            Op::Eval(expr) => {
                self.macro_calls = self.may_be_check_macro(expr).then(Vec::new);
                self.eval(expr);
                self.macro_calls = None;
            }
            Op::Declare(slot, variable) => self.declare(slot, variable, None),
            Op::Destroy(slot) => self.destroy_slot(slot, span),
            Op::Bind { slot, whole, index } => self.bind_part(slot, whole, index, span),
            Op::BeginRange { cursor, range } => self.begin_range(cursor, range),
            Op::NextElement { cursor, slot, variable } => {
                let element = self.next_element(cursor, span);
                self.declare(slot, variable, Some(element));
            }
            Op::Asm { outputs, inputs, .. } => {
                let operands: Vec<_> = outputs.iter().chain(inputs).map(|expr| self.eval(expr)).collect();
                operands.iter().for_each(|operand| self.give_away(operand));
                operands[..outputs.len()].iter().for_each(|output| self.forget(output));
            }
            Op::Opaque(names) => self.opaque(names, span),
        }
    }

    pub(super) fn end_statement(&mut self, span: Span) {
        while let Some(temporary) = self.frame().temporaries.pop() {
            self.end_life(&temporary, span);
        }
        self.check_suspects(span);
    }

    fn run_return(&mut self, expr: Option<&'p Expr>, span: Span, live: Option<usize>) {
        let value = expr.map_or(Value::Unknown, |expr| self.make_result(expr));
        while let Some(temporary) = self.frame().temporaries.pop() {
            self.end_life(&temporary, span);
        }
        let cfg = self.frame().cfg.clone();
        self.steps += cfg.alive(live).skip(FREE_LOCALS).count();
        cfg.alive(live).for_each(|slot| self.destroy_slot(slot, span));
        if self.frames.len() == 1 && self.from_main && value.as_constant().is_none_or(|status| status == 0) {
            self.program_ends(span);
        }
        let frame = self.frame();
        frame.leaving.append(&mut frame.suspects);
        let (earlier, this) = (self.frame().returned.take(), self.suspend().map(|state| (state, value)));
        let joined = self.join_values(earlier, this);
        self.frame().returned = joined;
    }

    /// The returned scalar, or the address of a returned object or reference.
    fn make_result(&mut self, expr: &'p Expr) -> Value {
        let mut operand = self.eval(expr);
        let instance = self.frame().instance.clone();
        let declared = self.unit.deduce_auto(&instance.function.result, operand.ty).unwrap_or(instance.result);
        let declared = if declared == Type::UNKNOWN || self.frame().is_expression {
            self.unit.decay(operand.ty)
        } else {
            declared
        };
        if let Some(referent) = self.unit.referent(declared) {
            let bound = self.bind_reference(referent, operand);
            let moves = matches!(self.unit.kind(declared), TypeKind::RvalueReference(_));
            self.frame().result =
                Some(Operand { kind: if moves { Kind::Expiring } else { Kind::Place }, ..bound.clone() });
            return bound.value;
        }
        if self.unit.as_record(declared).is_none() {
            self.frame().result = Some(Operand::value(declared, Value::Unknown, expr.span));
            return self.convert(&operand, declared);
        }
        let result = match self.frame().result.clone().filter(|result| result.ty == declared && result.in_memory()) {
            Some(result) => result,
            None => self.variable(declared, symbol!(""), expr.span),
        };
        self.frame().result = Some(Operand { kind: Kind::Temporary, ..result.clone() });
        if let ExprKind::Name(path) = &expr.kind
            && let Entity::Local(id, variable, _) = self.unit.lookup(path, self.scope)
            && id.body == self.frame().cfg.id
            && self.frame().owned[id.slot]
            && let Value::Pointer(local) = operand.value.clone()
        {
            // Compilers build a returned local in the result's place.
            if variable.is_some() && operand.ty == declared {
                self.relocate(&result, &operand);
                self.world.contents_mut(&mut self.state, local.object).life = Life::Moved;
                return result.value;
            }
            operand.kind = Kind::Expiring;
        }
        self.initialize(&result, operand);
        result.value
    }
}
