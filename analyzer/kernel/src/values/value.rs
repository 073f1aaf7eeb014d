//! A scalar in every thread of the block, and what it rests on.

use super::{Lanes, Mask, Taint};
use cuda_lint_ir::CallableId;
use cuda_lint_sema::Type;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Each thread has its own.
    Private,
    Shared,
    DynamicShared,
    /// A `__device__` or `__constant__` variable.
    Static,
    /// An allocation that the host knows.
    Buffer,
    /// The target of an unknown pointer, which may also be null.
    Unsized,
}

impl Space {
    pub fn is_shared(self) -> bool {
        matches!(self, Space::Shared | Space::DynamicShared)
    }

    pub fn is_global(self) -> bool {
        matches!(self, Space::Static | Space::Buffer | Space::Unsized)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId {
    pub index: u32,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The lanes hold the number, or a pointer's offset in its target.
    Exact,
    /// An unknown integer that the block shares. It gets a value when one is needed.
    Free,
    /// The lanes plus an amount that depends on each thread's data.
    Partial,
    /// Threads whose lanes differ read it from different places.
    Unknown,
    /// Never assigned.
    Unset,
    /// A floating-point number that the whole block knows. Loops count with them, and sizes are rounded through them.
    Real(f64),
    /// A class or an array, all of whose bytes are zero.
    Zeroes,
    /// A function or a lambda. The target holds the addresses of what it captured.
    Callable(CallableId),
}

/// Used as a place, it is an address, and `ty` is the type of what lies there.
#[derive(Clone, Debug)]
pub struct Value {
    pub form: Form,
    pub lanes: Lanes,
    /// Equal for unknowns that were made in the same way. A negation differs in the lowest bit.
    pub id: u64,
    pub target: Option<ObjectId>,
    pub ty: Type,
    pub taint: Taint,
}

impl Value {
    pub fn exact(lanes: Lanes, ty: Type, taint: Taint) -> Value {
        Value { form: Form::Exact, lanes, id: 0, target: None, ty, taint }
    }

    pub fn int(value: i64, ty: Type) -> Value {
        Value::exact(Lanes::Same(value), ty, Taint::empty())
    }

    pub fn real(number: f64, ty: Type) -> Value {
        Value { id: identity(number.to_bits()), ..Value::of(Form::Real(number), ty) }
    }

    pub fn of(form: Form, ty: Type) -> Value {
        Value { form, ..Value::int(0, ty) }
    }

    pub fn unknown(id: u64, ty: Type, taint: Taint) -> Value {
        Value { form: Form::Unknown, lanes: Lanes::Same(0), id, target: None, ty, taint }
    }

    pub fn opaque(ty: Type) -> Value {
        Value::unknown(0, ty, Taint::OPAQUE | Taint::VARIES)
    }

    pub fn pointer(target: ObjectId, ty: Type) -> Value {
        Value { target: Some(target), ..Value::int(0, ty) }
    }

    pub fn with_type(self, ty: Type) -> Value {
        Value { ty, ..self }
    }

    pub fn tainted(mut self, taint: Taint) -> Value {
        self.taint |= taint;
        self
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.form, Form::Exact)
    }

    pub fn is_null(&self) -> bool {
        self.is_exact() && self.target.is_none() && matches!(self.lanes, Lanes::Same(0))
    }

    /// Unknown only because it comes from memory.
    pub fn is_data(&self) -> bool {
        self.taint.contains(Taint::DATA) && !self.taint.contains(Taint::OPAQUE)
    }

    pub fn space(&self) -> Option<Space> {
        self.target.map(|target| target.space)
    }

    pub fn is_private(&self) -> bool {
        self.space() == Some(Space::Private)
    }

    pub fn is_shared(&self) -> bool {
        self.space().is_some_and(Space::is_shared)
    }

    /// The number or offset on which these threads agree.
    pub fn common(&self, threads: &Mask) -> Option<i64> {
        self.is_exact().then(|| self.lanes.common(threads))?
    }

    pub fn as_real(&self) -> Option<f64> {
        match (self.form, &self.lanes) {
            (Form::Exact, Lanes::Same(number)) if self.target.is_none() => Some(*number as f64),
            (Form::Real(number), _) => Some(number),
            _ => None,
        }
    }

    /// The place at a fixed distance from this one.
    pub fn part(self, offset: i64, ty: Type) -> Value {
        let moves = offset != 0 && matches!(self.form, Form::Exact | Form::Partial);
        let id = if self.is_exact() { 0 } else { identity((self.id, offset)) };
        Value { lanes: if moves { self.lanes.plus(offset) } else { self.lanes }, ty, id, ..self }
    }

    /// What stands for it in the identity of an unknown that is made from it.
    pub fn fingerprint(&self) -> u64 {
        match (self.form, &self.lanes) {
            (Form::Exact | Form::Partial, Lanes::Same(value)) => identity((self.id, self.target, value)),
            (Form::Exact | Form::Partial, lanes) => {
                let samples = [0, lanes.threads() / 2, lanes.threads() - 1].map(|thread| lanes.at(thread));
                identity((self.id, self.target, samples))
            }
            _ => self.id,
        }
    }

    /// The taint of an unknown that is made from it.
    pub fn derived_taint(&self) -> Taint {
        let varies = self.lanes.is_each() || self.taint.contains(Taint::ASSUMED);
        if varies { self.taint | Taint::VARIES } else { self.taint }
    }

    /// The result of an operation that is not computed.
    pub fn derived<'v>(operation: impl Hash, operands: impl IntoIterator<Item = &'v Value>, ty: Type) -> Value {
        let mut result = Value::unknown(identity(operation), ty, Taint::empty());
        for operand in operands {
            result.id = identity((result.id, operand.fingerprint()));
            result.taint |= operand.derived_taint();
            match operand.form {
                Form::Unknown if !result.lanes.is_each() => result.lanes = operand.lanes.clone(),
                // It may follow the thread id in a way that we no longer see.
                Form::Exact | Form::Partial if operand.lanes.is_each() => result.taint |= Taint::OPAQUE,
                _ => {}
            }
        }
        result
    }

    /// This value in the threads of `mask`, and `other` in the rest.
    pub fn merge(self, other: &Value, mask: &Mask, threads: usize) -> Value {
        match (self.form, other.form) {
            (Form::Callable(a), Form::Callable(b)) if a == b => self,
            (Form::Exact, Form::Exact) if self.target == other.target || other.is_null() => {
                let lanes = self.lanes.blend(&other.lanes, mask, threads);
                // A pointer that only some threads set is null in the others, which the target cannot say.
                let lost = if self.target == other.target { Taint::empty() } else { Taint::OPAQUE };
                Value { lanes, taint: self.taint | other.taint | lost, ..self }
            }
            forms => {
                let mut merged = Value::derived("merge", [&self, other], self.ty).tainted(Taint::VARIES);
                if !matches!(forms, (Form::Unknown | Form::Real(_), Form::Unknown | Form::Real(_))) {
                    merged.taint |= Taint::MIXED;
                }
                if self.target.is_some() || other.target.is_some() {
                    merged.taint |= Taint::OPAQUE;
                    merged.target = self.target.filter(|_| self.target == other.target);
                }
                merged
            }
        }
    }
}

pub fn identity(of: impl Hash) -> u64 {
    FxBuildHasher.hash_one(of) << 1
}
