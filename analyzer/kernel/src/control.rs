//! Runs a function's graph. The lowest waiting block goes first, which brings threads together again.

use crate::arithmetic::is_comparison;
use crate::graph::Graph;
use crate::lanes::Lanes;
use crate::loops::Round;
use crate::machine::Machine;
use crate::mask::Mask;
use crate::value::{Operand, Taint, Value};
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::cfg::{BlockId, Cfg, Exit, Op};
use cuda_lint_sema::{Scope, Type};
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use std::rc::Rc;

/// The rounds that a loop runs when nothing decides its test: two show what crosses the back edge.
const ASSUMED_ROUNDS: u32 = 2;

/// The outcome to assume for a test that nothing decides.
#[derive(Clone, Copy)]
pub struct Wish {
    pub outcome: bool,
    /// It goes before an earlier outcome of the same test, so that a loop can end.
    pub firm: bool,
    /// The other outcome leaves the loop or the function with nothing done.
    pub needed: bool,
}

impl Wish {
    pub fn to(outcome: bool) -> Wish {
        Wish { outcome, firm: false, needed: false }
    }
}

#[derive(Default)]
struct Waiting(smallvec::SmallVec<[(BlockId, Mask); 2]>);

impl Waiting {
    fn add(&mut self, block: BlockId, mask: Mask) {
        if mask.is_empty() {
            return;
        }
        match self.0.binary_search_by(|(other, _)| block.cmp(other)) {
            Ok(index) => self.0[index].1 = self.0[index].1 | mask,
            Err(index) => self.0.insert(index, (block, mask)),
        }
    }
}

impl<'p> Machine<'_, 'p> {
    /// Runs the innermost frame to its end, and pops it.
    pub fn run_frame(&mut self, result_type: Type) -> Operand {
        let cfg = self.frame().cfg.clone();
        let graph = self.caches.graphs.entry(cfg.id).or_insert_with(|| Rc::new(Graph::new(&cfg))).clone();
        let (entering, depth) = (self.active, self.frames.len());
        let (mut waiting, mut rounds, mut result) = (Waiting::default(), Vec::<Round>::new(), None);
        // Threads that go round a loop wait here for those that are still in its body.
        let mut repeating = Waiting::default();
        waiting.add(0, entering);
        while !self.has_ended() {
            let next = waiting.0.last().map(|(block, _)| *block);
            let due = |(header, _): &(BlockId, Mask)| {
                next.is_none_or(|next| cfg.blocks[*header].header_of.as_ref().is_none_or(|around| next >= around.end))
            };
            let repeats = repeating.0.first().is_some_and(due);
            let Some((index, mask)) = (if repeats { Some(repeating.0.remove(0)) } else { waiting.0.pop() }) else {
                break;
            };
            let Some(block) = cfg.blocks.get(index) else { continue };
            self.active = mask;
            self.steps += 1;
            self.doubts.retain(|doubt| doubt.depth < depth || doubt.until > index);
            rounds.retain(|round| (round.header..round.end).contains(&index));
            if let Some(around) = &block.header_of
                && !self.begin_round(&cfg, &graph, index, &mut rounds)
            {
                waiting.add(around.end, mask);
                continue;
            }
            for instr in &block.instrs {
                self.execute(&instr.op, instr.scope);
            }
            let mut go =
                |to: BlockId, mask: Mask| if to <= index { repeating.add(to, mask) } else { waiting.add(to, mask) };
            match &block.exit {
                Exit::Jump(to) => go(*to, mask),
                Exit::Branch { condition, scope, then, otherwise } => {
                    let wish = self.wish(&cfg, &graph, index, [*then, *otherwise], rounds.last());
                    let mut taint = Taint::empty();
                    self.ordering = None;
                    let taken = self.test(condition, *scope, wish, &mut taint);
                    if let Some(round) = rounds.last_mut().filter(|round| round.header == index) {
                        let is_plain = matches!(condition.kind, ExprKind::Binary(op, ..) if is_comparison(op));
                        round
                            .margins
                            .push(self.ordering.take().filter(|_| is_plain && round.number < 2).and_then(margin));
                    }
                    // A loop on a lock orders what follows it in a way that barriers do not show.
                    self.trace.locked |= taint.contains(Taint::LOCK) && !rounds.is_empty();
                    self.doubt(taint, graph.joins[index]);
                    go(*then, taken);
                    go(*otherwise, mask - taken);
                }
                Exit::Switch { value, scope, cases, default } => {
                    for (to, taken) in self.dispatch(value, *scope, cases, *default, graph.joins[index]) {
                        go(to, taken);
                    }
                }
                Exit::HasNext { then, otherwise, .. } => {
                    self.doubt(Taint::OPAQUE, graph.joins[index]);
                    go(if rounds.last().is_some_and(|round| round.number == 0) { *then } else { *otherwise }, mask);
                }
                Exit::Return { value, scope, .. } => {
                    if let Some(value) = value {
                        self.give(value, *scope, result_type, &mut result);
                    }
                    if depth == 1 {
                        self.alive = self.alive - mask;
                    }
                }
                Exit::Lost => self.stopped = true,
            }
        }
        self.doubts.retain(|doubt| doubt.depth < depth);
        self.frames.pop();
        self.active = entering;
        result.unwrap_or_else(|| self.lost(result_type))
    }

    fn give(&mut self, expr: &'p Expr, scope: Scope, ty: Type, result: &mut Option<Operand>) {
        let operand = self.operand(expr, scope);
        let depth = self.frames.len();
        let own = self.doubts.iter().filter(|doubt| doubt.depth == depth);
        let taint = own.fold(Taint::empty(), |all, doubt| all | doubt.taint);
        let value = match self.unit.referent(ty) {
            Some(referent) => self.bind_reference(operand, referent, expr.span),
            None => self.convert(operand, ty, expr.span),
        };
        let value = match result.take() {
            Some(earlier) => self.merge(value.tainted(taint), earlier.inner().clone(), &self.active.clone()),
            None => value.tainted(taint),
        };
        *result = Some(if self.unit.referent(ty).is_some() { Operand::Place(value) } else { Operand::Value(value) });
    }

    fn execute(&mut self, op: &Op<'p>, scope: Scope) {
        match *op {
            Op::Eval(expr) => self.discard(expr, scope),
            Op::Declare(slot, variable) => {
                let place = self.declare(variable, scope);
                self.set_local(slot, place);
            }
            Op::Destroy(_) => {}
            Op::Bind { slot, .. } | Op::NextElement { slot, .. } => self.set_local(slot, Value::opaque(Type::UNKNOWN)),
            Op::BeginRange { range, .. } => {
                let range = self.operand(range, scope);
                self.escape(&range, true);
            }
            Op::Asm { text, outputs, inputs } => self.asm(&text, outputs, inputs, scope),
            Op::Opaque(names) => self.unparsed(names, scope),
        }
    }

    /// Code that cannot be seen may be a barrier, or a guard that returns.
    pub fn hidden_code(&mut self) {
        self.trace.maybe_barrier();
        self.doubt(Taint::GUESS, BlockId::MAX);
    }

    fn unparsed(&mut self, names: &[Symbol], scope: Scope) {
        self.hidden_code();
        for name in names {
            let entity = self.unit.lookup_name(*name, scope);
            if let Some(place) = self.variable(&entity) {
                self.escape(&place, true);
            }
        }
    }

    /// Prefers the side that has more to show, and stays in a loop for its first rounds.
    fn wish(&self, cfg: &Cfg, graph: &Graph, block: BlockId, sides: [BlockId; 2], round: Option<&Round>) -> Wish {
        let join = graph.joins[block];
        if let Some(round) = round
            && join >= round.end
        {
            let [then, otherwise] = if block == round.header && sides[1] == round.end {
                [true, false]
            } else {
                graph.stays(cfg, block, sides, round.header..round.end)
            };
            if then != otherwise {
                let is_tested = graph.loops[round.header].as_ref().is_some_and(|shape| shape.tested);
                let ends = round.number >= ASSUMED_ROUNDS && (block == round.header || !is_tested);
                return Wish { outcome: then != ends, firm: ends, needed: round.number == 0 };
            }
        }
        if sides[1] == join {
            // A guard round the rest of the function.
            let is_last = cfg.blocks.get(join).is_some_and(|block| {
                block.instrs.iter().all(|it| matches!(it.op, Op::Destroy(_)))
                    && matches!(block.exit, Exit::Return { .. })
            });
            return Wish { needed: is_last, ..Wish::to(true) };
        }
        let [then, otherwise] = graph.weights(cfg, block, sides);
        let contrary = self.setup.contrary && then.min(otherwise) > 0;
        Wish { needed: then.min(otherwise) == 0, ..Wish::to((then >= otherwise) != contrary) }
    }

    /// The active threads for which a condition holds. Adds what that rests on to `taint`.
    pub fn test(&mut self, expr: &'p Expr, scope: Scope, wish: Wish, taint: &mut Taint) -> Mask {
        let active = self.active;
        self.events += 1;
        let value = match &expr.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => {
                return active - self.test(inner, scope, Wish { outcome: !wish.outcome, ..wish }, taint);
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
                let first = self.test(a, scope, wish, taint);
                let (settled, open) = if *op == BinaryOp::And { (Mask::NONE, first) } else { (first, active - first) };
                if open.is_empty() {
                    return settled;
                }
                return settled | self.under(open, *taint, |this| this.test(b, scope, wish, taint));
            }
            ExprKind::Binary(op, a, b) if is_comparison(*op) => {
                let (a, b) = (self.operand(a, scope), self.operand(b, scope));
                self.compare(*op, [a, b], scope, wish, expr)
            }
            _ => {
                let operand = self.operand(expr, scope);
                let value = match self.unit.as_record(operand.ty()) {
                    Some(_) => self.convert(operand, Type::BOOL, expr.span),
                    None => self.value_of(operand, expr.span),
                };
                self.note_choice(&value);
                let value = self.settle(value, (!wish.outcome).then_some(0));
                if value.target.is_some() { self.cast(value, Type::BOOL) } else { value }
            }
        };
        *taint |= value.taint & (Taint::DOUBT | Taint::LOCK);
        if value.is_exact() {
            value.lanes.nonzero(active)
        } else if self.assume(&value, wish, taint) {
            active
        } else {
            Mask::NONE
        }
    }

    fn note_choice(&mut self, value: &Value) {
        self.habits.has_choice |= !value.is_exact();
    }

    fn assume(&mut self, value: &Value, wish: Wish, taint: &mut Taint) -> bool {
        self.habits.has_choice = true;
        *taint |= match value.is_data() {
            true if value.taint.contains(Taint::VARIES) => Taint::ASSUMED,
            true => Taint::GUESS,
            false => Taint::OPAQUE,
        };
        let negated = value.id & 1 == 1;
        let decided = *self.decisions.entry(value.id >> 1).or_insert(wish.outcome != negated) != negated;
        if wish.firm || value.id >> 1 == 0 { wish.outcome } else { decided }
    }

    fn compare(&mut self, op: BinaryOp, [a, b]: [Operand; 2], scope: Scope, wish: Wish, expr: &'p Expr) -> Value {
        if [&a, &b].iter().any(|operand| self.unit.as_record(operand.ty()).is_some()) {
            let result = self.operate(op, a, b, scope, expr.span);
            return self.value_of(result, expr.span);
        }
        let ExprKind::Binary(_, left, right) = &expr.kind else { return Value::opaque(Type::BOOL) };
        let (a, b) = (self.value_of(a, left.span), self.value_of(b, right.span));
        let first = self.active.first().unwrap_or(0);
        let equal = matches!((op, wish.outcome), (BinaryOp::Eq, true) | (BinaryOp::Ne, false));
        let matching = |other: &Value| (equal && other.is_exact()).then(|| other.lanes.at(first));
        if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            [&a, &b].into_iter().for_each(|value| self.note_choice(value));
        }
        // Which side has to be the larger.
        let order = match op {
            BinaryOp::Lt | BinaryOp::Le if wish.needed => Some(wish.outcome),
            BinaryOp::Gt | BinaryOp::Ge if wish.needed => Some(!wish.outcome),
            _ => None,
        };
        let (a, b) = match order {
            Some(true) => self.settle_in_order(a, b),
            Some(false) => {
                let (b, a) = self.settle_in_order(b, a);
                (a, b)
            }
            None => {
                let a = self.settle(a, matching(&b));
                let wish = matching(&a);
                (a, self.settle(b, wish))
            }
        };
        if a.is_exact() && b.is_exact() && a.target == b.target {
            self.inspect_guard(op, &a, &b, expr.span);
            if self.frame().cfg.blocks.len() > 1 {
                self.ordering = Some((op, a.lanes.clone(), b.lanes.clone()));
            }
        }
        // A lock is compared with a constant; an atomic that is made from a loop, with what was there.
        let lock = if a.is_exact() || b.is_exact() { Taint::empty() } else { Taint::LOCK };
        let result = self.binary(op, a, b, expr.span);
        Value { taint: result.taint - lock, ..result }
    }

    fn dispatch(
        &mut self,
        expr: &'p Expr,
        scope: Scope,
        cases: &[(&'p Expr, BlockId)],
        default: BlockId,
        join: BlockId,
    ) -> Vec<(BlockId, Mask)> {
        self.events += 1;
        let value = self.value(expr, scope);
        let labels: Vec<_> = cases.iter().map(|(label, _)| self.unit.constant(label, scope)).collect();
        let favourite = if self.setup.contrary { cases.len().saturating_sub(1) } else { 0 };
        self.note_choice(&value);
        let value = self.settle(value, labels.get(favourite).copied().flatten());
        if !value.is_exact() || labels.contains(&None) {
            self.doubt(if value.is_data() { Taint::ASSUMED } else { Taint::OPAQUE }, join);
            return vec![(cases.get(favourite).map_or(default, |case| case.1), self.active)];
        }
        self.doubt(value.taint, join);
        let mut rest = self.active;
        let mut sides = Vec::new();
        for (label, (_, to)) in labels.into_iter().zip(cases) {
            let taken = match value.lanes.map(|value| i64::from(Some(value) == label)) {
                Lanes::Same(0) => continue,
                matches => matches.nonzero(rest),
            };
            sides.push((*to, taken));
            rest = rest - taken;
        }
        sides.push((default, rest));
        sides
    }
}

/// How far a test was from failing.
fn margin((op, a, b): (BinaryOp, Lanes, Lanes)) -> Option<Lanes> {
    match op {
        BinaryOp::Lt => Some(b.minus(&a)),
        BinaryOp::Le => Some(b.minus(&a).plus(1)),
        BinaryOp::Gt => Some(a.minus(&b)),
        BinaryOp::Ge => Some(a.minus(&b).plus(1)),
        BinaryOp::Ne => Some(a.minus(&b).map(i64::wrapping_abs)),
        _ => None,
    }
}
