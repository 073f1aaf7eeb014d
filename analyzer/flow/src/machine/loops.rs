//! Loops: a few real rounds, then one that stands for all the rest.

use super::Machine;
use super::blocks::Edges;
use super::operand::{Kind, Operand};
use crate::memory::State;
use crate::numbers::{Definition, NATURAL};
use crate::value::{Int, Pointer, Value};
use cuda_lint_models::Effect;
use cuda_lint_preprocess::{Span, symbol};
use cuda_lint_sema::cfg::{BlockId, Cfg, Exit, Loop};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr};

/// A loop of known length runs in full if it has at most this many rounds, by whether it uses the GPU.
const MAX_GPU_ROUNDS: i64 = 16;
const MAX_HOST_ROUNDS: i64 = 4;

impl<'p> Machine<'_, 'p> {
    pub(super) fn run_loop(&mut self, cfg: &Cfg<'p>, header: BlockId, body: &Loop, entry: State) {
        let (guessing, blind) = (self.guessing, self.blind);
        let is_unrolled = self.needs_real_rounds(body, &entry);
        let mut dense = Vec::new();
        let head = if is_unrolled { self.real_rounds(cfg, header, body, entry, &mut dense) } else { Some(entry) };
        if let Some(mut head) = head {
            self.generalise(&mut head, body, is_unrolled, &dense);
            self.blind += usize::from(!is_unrolled);
            self.guessing += 1;
            let tests = matches!(cfg.blocks[header].exit, Exit::Branch { otherwise, .. } | Exit::HasNext { otherwise, .. } if otherwise == body.end);
            let (back, _) =
                self.round(cfg, header, body, head.clone(), if tests { Edges::Inward } else { Edges::Both });
            if tests {
                let facts = head.facts.clone();
                let mut last = match back {
                    Some(back) => self.widen(&head, back),
                    None => head,
                };
                last.facts = facts.clone();
                let earlier = self.frame().waiting[body.end].take();
                self.run_block(&cfg.blocks[header], last, Edges::Outward);
                // That the loop ended says nothing worth keeping, and would hide that what follows always runs.
                let left = self.frame().waiting[body.end].take().map(|left| left.with_facts(facts));
                let joined = self.join(earlier, left);
                self.frame().waiting[body.end] = joined;
            }
        }
        (self.guessing, self.blind) = (guessing, blind);
    }

    fn widen(&mut self, before: &State, after: State) -> State {
        self.steps += 8;
        self.world.widen(before, after)
    }

    fn needs_real_rounds(&self, body: &Loop, entry: &State) -> bool {
        let matters = |name: &_| match self.analyzer.shared.api.get(*name) {
            Some(api) => !api.on_host || matches!(api.effect, Effect::Allocate | Effect::Free | Effect::Copy),
            // From `main` the values are known, so a loop that builds a table is worth its rounds.
            None => {
                (self.from_main && self.guessing == 0) || (self.stores.is_none() && self.analyzer.is_gpu_name(*name))
            }
        };
        let is_eventful = body.callees.as_ref().is_none_or(|callees| callees.iter().any(matters));
        let is_affordable = self.kernel.is_none() && self.stores.is_none() && self.is_within(2);
        is_affordable
            && (is_eventful || !entry.streams.pending.is_empty() || (body.assigned.is_empty() && self.from_main))
    }

    /// Returns the state at the header for the general round, if the loop may go on.
    /// `dense` gets the variables that the last round raised by one.
    fn real_rounds(
        &mut self,
        cfg: &Cfg<'p>,
        header: BlockId,
        body: &Loop,
        mut head: State,
        dense: &mut Vec<usize>,
    ) -> Option<State> {
        let (first_step, gpu_calls) = (self.steps, self.gpu_calls);
        let (mut rounds, mut last_gap) = (0, None);
        loop {
            let (back, (undecided, gap)) = self.round(cfg, header, body, head.clone(), Edges::Both);
            let back = back?;
            rounds += 1;
            self.guessing += usize::from(undecided);
            let most = if self.gpu_calls > gpu_calls { MAX_GPU_ROUNDS } else { MAX_HOST_ROUNDS };
            let is_short = match (last_gap, gap) {
                (Some(last), Some(gap)) if last > gap => gap / (last - gap) + rounds <= most + 1,
                (None, Some(gap)) => most == MAX_GPU_ROUNDS || gap <= most,
                _ => rounds < most.min(6),
            };
            last_gap = gap;
            let go_on = match undecided {
                true => rounds < 2 && self.gpu_calls > gpu_calls,
                false => is_short && rounds <= most,
            };
            if !go_on || !self.affords_round(rounds, first_step) {
                for &slot in &body.rising {
                    let [old, new] = [&head, &back]
                        .map(|state| self.slot_value(state, slot).and_then(|(_, _, value)| value.as_constant()));
                    dense.extend(old.zip(new).filter(|(old, new)| new.checked_sub(*old) == Some(1)).map(|_| slot));
                }
                let risen: Vec<_> = body.rising.iter().filter_map(|slot| self.slot_value(&back, *slot)).collect();
                let mut widened = self.widen(&head, back);
                for (place, ty, value) in risen {
                    self.world.store(&mut widened, &place, ty, value);
                }
                return Some(widened);
            }
            head = back;
        }
    }

    /// Returns the state that comes back to the header, whether its test was undecided, and by how much it held.
    fn round(
        &mut self,
        cfg: &Cfg<'p>,
        header: BlockId,
        body: &Loop,
        head: State,
        edges: Edges,
    ) -> (Option<State>, (bool, Option<i64>)) {
        self.last_gap = None;
        let undecided = self.run_block(&cfg.blocks[header], head, edges);
        let gap = self.last_gap;
        self.run_blocks(cfg, header + 1..body.end);
        (self.frame().waiting[header].take(), (undecided, gap))
    }

    fn slot_value(&mut self, state: &State, slot: usize) -> Option<(Pointer, Type, Value)> {
        let variable = self.frame().slots[slot].clone()?;
        let place = variable.value.as_pointer()?.clone();
        let is_scalar = !matches!(self.unit.kind(variable.ty), TypeKind::Record(_) | TypeKind::Array(..));
        is_scalar.then(|| (place.clone(), variable.ty, self.world.load(state, &place, variable.ty)))
    }

    /// Gives the variables that the loop assigns the values of any round.
    fn generalise(&mut self, head: &mut State, body: &Loop, is_unrolled: bool, dense: &[usize]) {
        for &slot in &body.assigned {
            let Some((place, ty, value)) = self.slot_value(head, slot) else { continue };
            let mut later = |start: &crate::numbers::Poly, step: u64| {
                let rounds = self.world.numbers.fresh(Definition::Round { dense: dense.contains(&slot) }, NATURAL);
                let advance = self.world.numbers.binary(BinaryOp::Mul, &rounds, &(step as i64).into());
                self.world.numbers.binary(BinaryOp::Add, start, &advance)
            };
            let value = match value {
                Value::Int(int) if body.rising.contains(&slot) && !self.unit.is_pointer(ty) => {
                    Value::Int(Int { poly: later(&int.poly, 1), ..int })
                }
                Value::Pointer(pointer) if body.rising.contains(&slot) => {
                    let step = self.unit.element(ty).and_then(|element| self.unit.size_of(element)).unwrap_or(1);
                    Value::Pointer(Pointer { offset: later(&pointer.offset, step), ..pointer })
                }
                // Real rounds have already blurred a pointer that changes.
                Value::Pointer(_) if is_unrolled => {
                    continue;
                }
                value => {
                    self.world.escape(&value);
                    Value::Unknown
                }
            };
            self.world.store(head, &place, ty, value);
        }
    }

    /// The slots from `cursor` hold the first element's address, the number of elements, and the index.
    pub(super) fn begin_range(&mut self, cursor: usize, expr: &'p Expr) {
        let span = expr.span;
        let mut range = self.eval(expr);
        if let Kind::List(items) = range.kind.clone() {
            let element = items.first().map_or(Type::UNKNOWN, |(_, item)| self.unit.decay(item.ty));
            let array =
                self.variable(self.unit.intern(TypeKind::Array(element, Some(items.len() as u64))), symbol!(""), span);
            self.initialize(&array, range);
            range = array;
        }
        self.extend_life(&range);
        let (first, count) = match self.unit.kind(range.ty) {
            TypeKind::Array(_, count) => {
                (self.decayed(&range), count.map_or(Value::Unknown, |count| Value::int(count as i64)))
            }
            _ => {
                match ["begin", "end"].map(|name| self.call_method(&range.as_place(), name.into(), Vec::new(), span)) {
                    [Some(first), Some(last)] if self.unit.is_pointer(first.ty) => {
                        (first.clone(), self.binary(BinaryOp::Sub, last, first, span).value)
                    }
                    _ => {
                        self.give_away(&range);
                        (Operand::unknown(span), Value::Unknown)
                    }
                }
            }
        };
        let count = if count.as_int().is_some() { count } else { self.world.fresh(Type::SIZE, Definition::Blur) };
        let index = self.variable(Type::SIZE, symbol!(""), span);
        self.write(&index, Value::int(0));
        let frame = self.frame();
        frame.slots[cursor..cursor + 3].clone_from_slice(&[
            Some(first),
            Some(Operand::value(Type::SIZE, count, span)),
            Some(index),
        ]);
        frame.owned[cursor + 2] = true;
    }

    pub(super) fn has_next(&mut self, cursor: usize) -> Value {
        match self.frame().slots[cursor + 1..cursor + 3].to_vec()[..] {
            [Some(ref count), Some(ref index)] => {
                self.binary(BinaryOp::Lt, index.clone(), count.clone(), index.span).value
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn next_element(&mut self, cursor: usize, span: Span) -> Operand {
        let (Some(first), Some(index)) = (self.frame().slots[cursor].clone(), self.frame().slots[cursor + 2].clone())
        else {
            return Operand::unknown(span);
        };
        let address = self.binary(BinaryOp::Add, first, index.clone(), span);
        let next = self.binary(BinaryOp::Add, index.clone(), Operand::value(Type::SIZE, Value::int(1), span), span);
        self.write(&index, next.value);
        self.dereference(address, span)
    }
}
