//! Shuffles, votes and tensor-core calls.

use crate::calls::Call;
use crate::fault::{Action, Fault, MaskFault};
use crate::lanes::Lanes;
use crate::machine::{Machine, coordinates};
use crate::mask::WARP;
use crate::value::{Operand, Taint, Value};
use cuda_lint_sema::Type;
use cuda_lint_syntax::ast::BinaryOp;

impl<'p> Machine<'_, 'p> {
    pub fn warp_intrinsic(&mut self, call: &Call<'p>) -> Option<Operand> {
        let name = call.name.name.as_str().strip_prefix("__")?;
        let (operation, masked) = name.strip_suffix("_sync").map_or((name, false), |operation| (operation, true));
        let is_vote = matches!(operation, "ballot" | "any" | "all" | "uni" | "activemask" | "syncwarp");
        if !is_vote && !["shfl", "match_", "reduce_"].iter().any(|start| operation.starts_with(start)) {
            return None;
        }
        let mut values = self.arguments(call);
        let mask = (masked && !values.is_empty()).then(|| values.remove(0));
        let width = values.get(2).filter(|_| operation.starts_with("shfl"));
        if self.active != self.alive {
            self.partial_calls.push((call.name.name, call.span, self.active));
        }
        if let Some(fault) = self.mask_fault(mask.as_ref(), width).filter(|_| !self.launch.is_hip) {
            let is_known = |other: &Fault| matches!(other, Fault::WarpMask { call: span, .. } if *span == call.span);
            if !self.faults.iter().any(is_known) {
                self.faults.push(Fault::WarpMask { call: call.span, name: call.name.name, fault });
            }
        }
        Some(Operand::Value(self.warp_operation(operation, &values, WARP as i64)))
    }

    /// Since Volta, a lane that a mask names may make its call of the same intrinsic in another branch.
    pub fn drop_met_masks(&mut self) {
        let [x, y, _] = self.setup.shape;
        self.faults.retain(|fault| {
            let Fault::WarpMask { call, name, fault: MaskFault::Absent { thread: [i, j, k], .. } } = fault else {
                return true;
            };
            let absent = (i + x * (j + y * k)) as usize;
            !self
                .partial_calls
                .iter()
                .any(|(other, span, threads)| other == name && span != call && threads.has(absent))
        });
    }

    /// The tensor-core calls. Whatever its shape, a tile in memory has 4 lines of 4 elements.
    pub fn matrix_intrinsic(&mut self, call: &Call<'p>) -> Option<Operand> {
        let (action, pointer) = match call.name.name.as_str() {
            "load_matrix_sync" if call.operands.len() >= 3 => (Action::Read, 1),
            "store_matrix_sync" if call.operands.len() >= 3 => (Action::Write, 0),
            "mma_sync" | "fill_fragment" => return Some(self.lost(Type::VOID)),
            _ => return None,
        };
        let [pointer, pitch] = [pointer, 2].map(|index| self.value_of(call.operands[index].clone(), call.span));
        let lanes = |of: fn(usize) -> usize| {
            Value::exact(Lanes::from_fn(self.threads, |thread| of(thread % WARP) as i64), Type::INT, Taint::empty())
        };
        // Integers may be packed bits or nibbles, which the pitch then counts.
        let may_be_packed = action == Action::Read
            && self.unit.element(pointer.ty).is_none_or(|it| self.unit.is_integer(it) || it == Type::VOID);
        let (line, column) =
            if may_be_packed { (lanes(|_| 0), lanes(|_| 0)) } else { (lanes(|lane| lane / 8), lanes(|lane| lane % 4)) };
        let start = self.binary(BinaryOp::Mul, line, pitch, call.span);
        let index = self.binary(BinaryOp::Add, start, column, call.span);
        let element = self.advance(pointer, index, 1);
        let element = self.pointee(element);
        self.trace.warp_barrier();
        match action {
            Action::Read => _ = self.load(&element, call.span),
            _ => {
                let value = self.fresh(element.ty, Taint::DATA | Taint::VARIES | Taint::MIXED);
                self.store(&element, value, call.span);
                element.target.into_iter().for_each(|target| self.trace.lose_track(target));
            }
        }
        self.trace.warp_barrier();
        Some(self.lost(Type::VOID))
    }

    fn mask_fault(&self, mask: Option<&Value>, width: Option<&Value>) -> Option<MaskFault> {
        let is_sure = |value: &&Value| value.is_exact() && !value.taint.intersects(Taint::DOUBT - Taint::SHAPE);
        let control = self.control();
        if control.contains(Taint::OPAQUE) {
            return None;
        }
        let width = width.filter(|width| is_sure(width) && !width.taint.contains(Taint::SHAPE));
        if let Some(width) = width.and_then(|width| width.lanes.common(&self.active))
            && !matches!(width, 1 | 2 | 4 | 8 | 16 | 32)
        {
            return Some(MaskFault::Width(width));
        }
        let masks = mask.filter(is_sure).filter(|_| !control.intersects(Taint::ASSUMED | Taint::GUESS))?;
        let elsewhere = self.alive - self.active;
        self.active.threads().find_map(|thread| {
            let (mask, warp) = (masks.lanes.at(thread) as u32, thread / WARP);
            let at = |thread| coordinates(self.setup.shape, thread);
            match mask & elsewhere.warp(warp) {
                _ if mask >> (thread % WARP) & 1 == 0 => Some(MaskFault::LeftOut { thread: at(thread), mask }),
                0 => None,
                absent => Some(MaskFault::Absent { thread: at(warp * WARP + absent.trailing_zeros() as usize), mask }),
            }
        })
    }

    /// `values` follow the mask. `width` is that of a shuffle which names none.
    pub fn warp_operation(&mut self, operation: &str, values: &[Value], width: i64) -> Value {
        if operation != "activemask" {
            self.trace.warp_barrier();
        }
        let values: Vec<_> = values.iter().map(|value| self.settle(value.clone(), None)).collect();
        let taint = values.iter().fold(self.shape_taint(), |all, value| all | value.taint);
        let (threads, active) = (self.threads, self.active);
        self.steps += threads as u32 / 128;
        match (operation, &values[..]) {
            (_, [value, ..]) if self.launch.is_hip => {
                self.fresh(value.ty, Taint::OPAQUE | Taint::VARIES | Taint::MIXED)
            }
            _ if self.launch.is_hip => Value::opaque(Type::UNKNOWN),
            ("activemask", _) => {
                let lanes = Lanes::from_fn(threads, |thread| active.warp(thread / WARP).into());
                Value::exact(lanes, Type::UNSIGNED, taint | self.control())
            }
            ("ballot" | "any" | "all", [vote]) if vote.is_exact() && width == WARP as i64 => {
                let votes =
                    active & crate::mask::Mask::nonzero(&(0..threads).map(|t| vote.lanes.at(t)).collect::<Vec<_>>());
                let result = |thread: usize| match (operation, votes.warp(thread / WARP)) {
                    ("ballot", votes) => votes.into(),
                    ("any", votes) => (votes != 0).into(),
                    (_, votes) => (votes == active.warp(thread / WARP)).into(),
                };
                Value::exact(Lanes::from_fn(threads, result), Type::UNSIGNED, taint)
            }
            (_, [value, from, rest @ ..]) if operation.starts_with("shfl") && values.iter().all(Value::is_exact) => {
                let width = rest.first().map_or(width, |width| width.lanes.at(0)).clamp(1, WARP as i64);
                let source = |thread: usize| {
                    let (lane, from) = (thread as i64 % width, from.lanes.at(thread));
                    let other = match operation {
                        "shfl_up" => lane.wrapping_sub(from),
                        "shfl_down" => lane.wrapping_add(from),
                        "shfl_xor" => ((thread % WARP) as i64 ^ from) - ((thread % WARP) as i64 - lane),
                        _ => from.rem_euclid(width),
                    };
                    // An xor may reach into an earlier group of lanes, but not into a later one.
                    let first = if operation == "shfl_xor" { lane - (thread % WARP) as i64 } else { 0 };
                    let other =
                        if (first..width).contains(&other) { thread as i64 - lane + other } else { thread as i64 };
                    (other as usize).min(threads - 1)
                };
                // What a lane in another branch offers is not known.
                let is_whole = active.threads().all(|thread| active.has(source(thread)));
                let taint = if is_whole { taint } else { taint | Taint::OPAQUE };
                Value {
                    lanes: Lanes::from_fn(threads, |thread| value.lanes.at(source(thread))),
                    taint,
                    ..value.clone()
                }
            }
            (_, [value, ..]) => {
                let ty = if matches!(operation, "ballot" | "any" | "all") { Type::UNSIGNED } else { value.ty };
                let origin = if value.is_data() { Taint::DATA } else { Taint::OPAQUE };
                self.fresh(ty, origin | Taint::VARIES | Taint::MIXED)
            }
            _ => Value::opaque(Type::UNKNOWN),
        }
    }
}
