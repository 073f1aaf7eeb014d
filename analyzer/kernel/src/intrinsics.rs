//! The names that the compiler provides.

use crate::calls::Call;
use crate::control::Wish;
use crate::fault::Action;
use crate::lanes::Lanes;
use crate::machine::Machine;
use crate::mask::WARP;
use crate::value::{Form, Group, Operand, Part, Taint, Value, identity};
use cuda_lint_sema::{Entity, Scope, Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, Path};

const ATOMICS: [&str; 11] = ["Add", "Sub", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor"];

fn atomic(name: &str) -> Option<&str> {
    let operation = name.strip_prefix("atomic")?.trim_end_matches("_block").trim_end_matches("_system");
    ATOMICS.contains(&operation).then_some(operation)
}

/// A project's own function of such a name stands in for the compiler's, on older hardware or other types.
pub fn is_reserved(name: &str) -> bool {
    name.starts_with("__") || atomic(name).is_some()
}

impl<'p> Machine<'_, 'p> {
    /// `threadIdx.x` and its like.
    pub fn coordinate(&mut self, path: &'p Path, axis: &str, scope: Scope) -> Option<Value> {
        let name = path.last().name;
        let axis = ["x", "y", "z"].iter().position(|other| *other == axis)?;
        let is_built_in = matches!(name.as_str(), "threadIdx" | "blockIdx" | "blockDim" | "gridDim");
        (is_built_in && !matches!(self.unit.lookup(path, scope), Entity::Local(..))).then(|| self.built_in(&name, axis))
    }

    pub fn built_in(&mut self, name: &str, axis: usize) -> Value {
        let grid = self.launch.grid[axis].filter(|size| self.setup.keeps_picks || !size.guessed);
        let grid_taint = grid.map_or(Taint::GUESS, |size| if size.guessed { Taint::GRID } else { Taint::empty() });
        let (lanes, taint) = match name {
            "threadIdx" => {
                self.habits.axes[axis] = true;
                (self.thread_index[axis].clone(), self.shape_taint())
            }
            "blockDim" => {
                self.habits.reads_block_size = true;
                (Lanes::Same(self.setup.shape[axis]), self.shape_taint())
            }
            "blockIdx" if self.setup.last_block => (Lanes::Same(self.block_index[axis]), Taint::BLOCK | grid_taint),
            "blockIdx" => (Lanes::Same(0), Taint::BLOCK),
            _ => {
                self.habits.reads_grid_size = true;
                (Lanes::Same(grid.map_or(2, |size| size.value)), grid_taint)
            }
        };
        Value::exact(lanes, Type::UNSIGNED, taint)
    }

    pub fn built_in_vector(&mut self, name: &str, scope: Scope) -> Value {
        let part = |axis: usize| Part { offset: 4 * axis as i64, size: 4, value: self.built_in(name, axis), stored: 0 };
        let parts = [0, 1, 2].map(part);
        match self.unit.lookup_name(if name.ends_with("Dim") { "dim3" } else { "uint3" }.into(), scope) {
            Entity::Type(ty) => Value::of(Form::Record(parts.into()), ty),
            _ => Value::opaque(Type::UNKNOWN),
        }
    }

    pub fn undeclared(&mut self, path: &'p Path, scope: Scope) -> Value {
        let name = path.last().name;
        match name.as_str() {
            "warpSize" if self.launch.is_hip => Value::unknown(identity(name), Type::INT, Taint::OPAQUE),
            "warpSize" => Value::int(WARP as i64, Type::INT),
            "threadIdx" | "blockIdx" | "blockDim" | "gridDim" => self.built_in_vector(&name, scope),
            "INFINITY" | "NAN" | "FLT_MAX" | "FLT_MIN" | "FLT_EPSILON" | "DBL_MAX" | "DBL_MIN" | "M_PI" => {
                Value::unknown(identity(name), Type::DOUBLE, Taint::empty())
            }
            _ if path.segments.len() == 1 => Value::unknown(identity(name), Type::UNKNOWN, Taint::OPAQUE),
            _ => Value::unknown(identity(std::ptr::from_ref(path)), Type::UNKNOWN, Taint::OPAQUE),
        }
    }

    pub fn arguments(&mut self, call: &Call<'p>) -> Vec<Value> {
        call.operands.iter().zip(call.args).map(|(operand, arg)| self.value_of(operand.clone(), arg.span)).collect()
    }

    pub fn intrinsic(&mut self, call: &Call<'p>) -> Option<Operand> {
        let name = call.name.name.as_str();
        if let Some(result) =
            self.warp_intrinsic(call).or_else(|| self.matrix_intrinsic(call)).or_else(|| self.group_function(call))
        {
            return Some(result);
        }
        let count = call.operands.len();
        Some(Operand::Value(match name {
            "__syncthreads" | "__syncthreads_count" | "__syncthreads_and" | "__syncthreads_or" => {
                self.arguments(call);
                self.barrier(call.span);
                let vote = self.fresh(Type::INT, Taint::DATA);
                self.data(vote)
            }
            _ if count >= 2
                && let Some(operation) = atomic(name) =>
            {
                let pointer = self.arguments(call).swap_remove(0);
                let place = self.pointee(pointer);
                self.access(&place, Action::Atomic, None, call.span);
                if let Some(target) = place.target {
                    self.objects[target].parts.clear();
                    self.objects[target].stored = self.steps;
                }
                let lock = if matches!(operation, "CAS" | "Exch") { Taint::LOCK } else { Taint::empty() };
                self.fresh(place.ty, Taint::DATA | Taint::VARIES | lock)
            }
            "__ldg" | "__ldcs" | "__ldca" | "__ldcg" | "__ldlu" | "__ldcv" if count == 1 => {
                let pointer = self.arguments(call).swap_remove(0);
                let place = self.pointee(pointer);
                self.load(&place, call.span)
            }
            "__stcs" | "__stcg" | "__stwb" | "__stwt" if count == 2 => {
                let [pointer, value] = self.arguments(call).try_into().ok()?;
                let place = self.pointee(pointer);
                self.store(&place, value.clone(), call.span);
                value
            }
            "min" | "max" | "umin" | "umax" | "llmin" | "llmax" | "ullmin" | "ullmax" if count == 2 => {
                let [a, b] = self.arguments(call).try_into().ok()?;
                let ty = self.unit.common_type(a.ty, b.ty);
                let [a, b] = [a, b].map(|value| {
                    let value = self.settle(value, None);
                    self.cast(value, ty)
                });
                match (a.is_exact() && b.is_exact(), name.ends_with("min")) {
                    (true, true) => Value::exact(a.lanes.zip(&b.lanes, i64::min), ty, a.taint | b.taint),
                    (true, false) => Value::exact(a.lanes.zip(&b.lanes, i64::max), ty, a.taint | b.taint),
                    _ => Value::derived(name, &[&a, &b], ty).tainted(Taint::MIXED),
                }
            }
            "ceil" | "ceilf" | "floor" | "floorf" if count == 1 => {
                let value = self.arguments(call).swap_remove(0);
                self.real_function(name, &value)
                    .unwrap_or_else(|| Value::derived(name, &[&value], value.ty).tainted(Taint::MIXED))
            }
            "__pipeline_memcpy_async" if count >= 3 => self.copy_async(call),
            "memcpy_async" if count == 4 && self.is_own_pipeline(&call.operands[3], call) => self.copy_async(call),
            "make_pipeline" if count == 0 => Value::of(Form::Group(Group::Thread), Type::UNKNOWN),
            "__mul24" | "__umul24" if count == 2 => {
                let [a, b] = self.arguments(call).try_into().ok()?;
                self.binary(BinaryOp::Mul, a, b, call.span)
            }
            "abs" | "__popc" | "__ffs" | "__clz" | "__brev" if count == 1 => {
                let value = self.arguments(call).swap_remove(0);
                let value = self.settle(value, None);
                let of = |number: i64| match name {
                    "abs" => number.wrapping_abs(),
                    "__popc" => (number as u32).count_ones().into(),
                    "__ffs" => (((number as u32).trailing_zeros() + 1) % 33).into(),
                    "__clz" => (number as u32).leading_zeros().into(),
                    _ => (number as u32).reverse_bits().into(),
                };
                let ty = if matches!(name, "abs" | "__brev") { value.ty } else { Type::INT };
                match value.is_exact() {
                    true => Value::exact(value.lanes.map(of), ty, value.taint),
                    false => Value::derived(name, &[&value], ty).tainted(Taint::MIXED),
                }
            }
            "__trap" | "abort" | "exit" | "__builtin_unreachable" => {
                self.stopped |= !self.control().intersects(Taint::ASSUMED | Taint::OPAQUE | Taint::GUESS);
                Value::opaque(Type::VOID)
            }
            "clock" | "clock64" => self.fresh(Type::LONG, Taint::DATA | Taint::VARIES | Taint::MIXED),
            "printf"
            | "__pipeline_commit"
            | "__pipeline_wait_prior"
            | "__threadfence"
            | "__threadfence_block"
            | "__threadfence_system"
            | "__nanosleep" => {
                self.arguments(call);
                Value::opaque(Type::INT)
            }
            _ if ["tex", "surf", "curand", "sincos", "__sincos"].iter().any(|start| name.starts_with(start))
                || matches!(name, "memcpy" | "memset" | "frexpf" | "frexp" | "modff" | "modf") =>
            {
                let values = self.arguments(call);
                let written = if name == "memcpy" { &values[..1] } else { &values[..] };
                for target in written.iter().filter_map(|value| value.target) {
                    self.forget(target, if name.starts_with("mem") { Taint::OPAQUE } else { Taint::DATA });
                }
                self.fresh(Type::UNKNOWN, Taint::DATA | Taint::VARIES | Taint::MIXED)
            }
            _ => return None,
        }))
    }

    /// A run that fails an assertion is not one that the kernel is meant for.
    pub fn assertion(&mut self, condition: &'p Expr, scope: Scope) {
        let mut taint = Taint::empty();
        let fails = self.test(condition, scope, Wish::to(true), &mut taint) != self.active;
        if fails && !(taint | self.control()).intersects(Taint::ASSUMED | Taint::OPAQUE | Taint::GUESS | Taint::PICK) {
            self.habits.misfit |= taint.contains(Taint::SHAPE);
            self.stopped = true;
        } else if fails {
            self.trace.bad_guess = true;
        }
    }

    pub fn asm(&mut self, text: &str, outputs: &'p [Expr], inputs: &'p [Expr], scope: Scope) {
        let values: Vec<_> = inputs.iter().map(|input| self.value(input, scope)).collect();
        values.iter().for_each(|value| self.escape(&Operand::Value(value.clone()), false));
        if text.contains("exit") || text.contains("trap") {
            self.stopped = true;
        } else if text.contains("bar.warp") {
            self.trace.warp_barrier();
        } else if text.replace("membar", "").contains("bar") || text.contains("wait") {
            self.habits.has_barrier = true;
            self.trace.maybe_barrier();
        } else if text.contains(".sync") {
            self.trace.warp_barrier();
        }
        for output in outputs {
            let place = self.operand(output, scope);
            let place = self.place_of(place);
            let value = match self.unit.kind(place.ty) {
                TypeKind::Int { .. } if text.contains("%laneid") => Value::exact(
                    Lanes::from_fn(self.threads, |thread| (thread % WARP) as i64),
                    place.ty,
                    self.shape_taint(),
                ),
                _ => self.fresh(place.ty, Taint::OPAQUE | Taint::VARIES),
            };
            self.store(&place, value, output.span);
        }
    }
}
