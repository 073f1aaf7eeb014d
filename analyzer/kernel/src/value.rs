//! What an expression holds in every thread of the block at once.

use crate::lanes::Lanes;
use crate::mask::Mask;
use cuda_lint_sema::Type;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

bitflags::bitflags! {
    /// What a value, or the fact that a statement runs, rests on.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Taint: u16 {
        /// The contents of memory, which may be anything.
        const DATA = 1;
        /// Something that the simulation could not follow.
        const OPAQUE = 1 << 1;
        /// An unknown that may differ between threads.
        const VARIES = 1 << 2;
        /// Threads may agree on it though they computed it from different things.
        const MIXED = 1 << 3;
        /// A side of a branch taken for each thread's own data.
        const ASSUMED = 1 << 4;
        /// A value of ours for something unknown that the whole block shares.
        const GUESS = 1 << 5;
        /// An argument for which the host picked a value.
        const PICK = 1 << 6;
        /// A grid size that follows from the host's picks.
        const GRID = 1 << 7;
        /// A block shape of ours.
        const SHAPE = 1 << 8;
        /// The stand-in size of an unknown type.
        const NOMINAL = 1 << 9;
        /// `blockIdx`.
        const BLOCK = 1 << 10;
        /// A 32-bit product of `blockIdx`.
        const NARROW = 1 << 11;
        /// Such a product, which did not fit.
        const WRAPPED = 1 << 12;
        /// Such a product, which meets a 64-bit size.
        const WIDENED = 1 << 13;
        /// The result of an atomic that can take a lock.
        const LOCK = 1 << 14;

        /// All that keeps a concrete value from being certain.
        const DOUBT = Self::OPAQUE.bits() | Self::ASSUMED.bits() | Self::GUESS.bits() | Self::PICK.bits()
            | Self::GRID.bits() | Self::SHAPE.bits() | Self::NOMINAL.bits();
    }
}

pub type ObjectId = usize;

#[derive(Clone, Debug)]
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
    Record(Rc<[Part]>),
    Closure(usize),
    Group(Group),
    /// One of CUB's collectives, on the storage that it points to.
    Collective,
}

/// A cooperative group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Grid,
    Block,
    Tile(i64),
    /// Some threads of one warp.
    Coalesced,
    /// One thread, or a pipeline of its own.
    Thread,
}

/// A stretch of an object. Later parts lie over earlier ones.
#[derive(Clone, Debug)]
pub struct Part {
    pub offset: i64,
    pub size: i64,
    pub value: Value,
    /// The step at which it was stored.
    pub stored: u32,
}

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

    pub fn of(form: Form, ty: Type) -> Value {
        Value { form, ..Value::int(0, ty) }
    }

    pub fn unknown(id: u64, ty: Type, taint: Taint) -> Value {
        Value { form: Form::Unknown, lanes: Lanes::Same(0), id, target: None, ty, taint }
    }

    pub fn float(value: f64, ty: Type) -> Value {
        Value::unknown(identity(value.to_bits()), ty, Taint::empty())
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

    /// Unknown only because it comes from memory.
    pub fn is_data(&self) -> bool {
        self.taint.contains(Taint::DATA) && !self.taint.contains(Taint::OPAQUE)
    }

    /// What stands for it in the identity of an unknown that is made from it.
    pub fn fingerprint(&self) -> u64 {
        match (&self.form, &self.lanes) {
            (Form::Record(parts), _) => parts.iter().fold(0, |all, part| identity((all, part.value.fingerprint()))),
            (Form::Exact | Form::Partial, Lanes::Same(value)) => identity((self.id, self.target, value)),
            (Form::Exact | Form::Partial, lanes) => identity((
                self.id,
                self.target,
                lanes.at(0),
                lanes.at(lanes.threads() / 2),
                lanes.at(lanes.threads() - 1),
            )),
            _ => self.id,
        }
    }

    /// The taint of an unknown that is made from it.
    pub fn legacy(&self) -> Taint {
        match &self.form {
            Form::Record(parts) => parts.iter().fold(self.taint, |all, part| all | part.value.legacy()),
            _ if self.lanes.is_each() || self.taint.contains(Taint::ASSUMED) => self.taint | Taint::VARIES,
            _ => self.taint,
        }
    }

    /// The result of an operation that is not computed.
    pub fn derived(operation: impl Hash, operands: &[&Value], ty: Type) -> Value {
        let mut result = Value::unknown(identity(operation), ty, Taint::empty());
        for operand in operands {
            result.id = identity((result.id, operand.fingerprint()));
            result.taint |= operand.legacy();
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
        match (&self.form, &other.form) {
            (_, Form::Unset) | (Form::Group(_) | Form::Closure(_), _) => self,
            (Form::Exact, Form::Exact) if self.target == other.target || other.is_null() => {
                let pick = |thread| if mask.has(thread) { self.lanes.at(thread) } else { other.lanes.at(thread) };
                let lanes = if self.lanes == other.lanes { other.lanes.clone() } else { Lanes::from_fn(threads, pick) };
                // A pointer that only some threads set is null in the others, which the target cannot say.
                let lost = if self.target == other.target { Taint::empty() } else { Taint::OPAQUE };
                Value { lanes, taint: self.taint | other.taint | lost, ..self }
            }
            _ => {
                let mut merged = Value::derived("merge", &[&self, other], self.ty).tainted(Taint::VARIES);
                if !matches!((&self.form, &other.form), (Form::Unknown, Form::Unknown)) {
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

    fn is_null(&self) -> bool {
        self.target.is_none() && self.lanes == Lanes::Same(0)
    }
}

pub fn identity(of: impl Hash) -> u64 {
    FxBuildHasher.hash_one(of) << 1
}

/// What an expression gives.
#[derive(Clone, Debug)]
pub enum Operand {
    Value(Value),
    /// An address, whose `ty` is that of what lies there.
    Place(Value),
}

impl Operand {
    pub fn inner(&self) -> &Value {
        match self {
            Operand::Value(value) | Operand::Place(value) => value,
        }
    }

    pub fn ty(&self) -> Type {
        self.inner().ty
    }
}
