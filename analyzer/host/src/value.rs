//! Abstract values.

use crate::measure::Int;
use crate::memory::ObjectId;
use crate::site::Site;
use cuda_lint_ir::CallableId;
use cuda_lint_numbers::{Junction, Poly};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use std::rc::Rc;

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Unknown,
    /// Never set.
    Undefined,
    /// A null pointer is the integer 0.
    Int(Int),
    Float(f64),
    /// A floating-point number that is one integer over another.
    Ratio(Rc<[Poly; 2]>),
    /// Also when it is held in an integer.
    Pointer(Pointer),
    /// A function or a lambda, with the address of each thing that it captured.
    Function(CallableId, Rc<[Value]>),
    /// Made from one reading of a host clock, by its index in the run.
    Time(usize),
    Choice(Rc<Choice>),
}

#[derive(Clone, Debug)]
pub struct Pointer {
    pub object: ObjectId,
    /// In bytes.
    pub offset: Poly,
    /// The last type other than `void` that it pointed to.
    pub pointee: Type,
    pub note: Option<Rc<Note>>,
}

/// How a pointer was made.
#[derive(Debug)]
pub enum Note {
    AddressOf(AddressOf),
    Scaled(Scaled),
    /// It came from an array that covers these bytes of a struct.
    Window(i64, i64),
}

/// `&x`
#[derive(Debug)]
pub struct AddressOf {
    pub site: Site,
    pub operand: Span,
    pub ty: Type,
    /// `x` is an element of an array, so its neighbours may be meant too.
    pub element: bool,
}

/// A byte count was added to a pointer to wider elements.
#[derive(Debug)]
pub struct Scaled {
    pub site: Site,
    pub offset_span: Span,
    pub bytes: Int,
    pub element: Type,
}

/// One value or another, by the path that the run took to a junction.
#[derive(Debug)]
pub struct Choice {
    pub(crate) junction: Junction,
    pub(crate) first: Value,
    pub(crate) second: Value,
    pub(crate) depth: u32,
    /// Stands for either in arithmetic.
    pub(crate) number: Option<Int>,
}

impl Pointer {
    pub(crate) fn to(object: ObjectId, pointee: Type) -> Pointer {
        Pointer { object, offset: Poly::default(), pointee, note: None }
    }

    /// The bytes of a struct to which it is confined.
    pub(crate) fn window(&self) -> Option<(i64, i64)> {
        match self.note.as_deref()? {
            Note::Window(start, end) => Some((*start, *end)),
            _ => None,
        }
    }

    pub fn address_of(&self) -> Option<&AddressOf> {
        match self.note.as_deref()? {
            Note::AddressOf(taken) => Some(taken),
            _ => None,
        }
    }

    pub fn scaled(&self) -> Option<&Scaled> {
        match self.note.as_deref()? {
            Note::Scaled(scaled) => Some(scaled),
            _ => None,
        }
    }
}

impl Value {
    pub(crate) fn int(poly: impl Into<Poly>) -> Value {
        Value::Int(Int::plain(poly))
    }

    pub(crate) fn pointer(object: ObjectId, pointee: Type) -> Value {
        Value::Pointer(Pointer::to(object, pointee))
    }

    /// Whether it is null, or was never set.
    pub fn is_empty(&self) -> bool {
        self.is_null() || matches!(self, Value::Undefined)
    }

    pub fn as_pointer(&self) -> Option<&Pointer> {
        match self {
            Value::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<&Int> {
        match self {
            Value::Int(int) => Some(int),
            Value::Choice(choice) => choice.number.as_ref(),
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.as_int()?.poly.as_constant()
    }

    pub fn is_null(&self) -> bool {
        self.as_constant() == Some(0)
    }

    /// Whether it is, or may be, a pointer into this object.
    pub fn points_into(&self, object: ObjectId) -> bool {
        let mut found = false;
        self.each_pointer(&mut |pointer| found |= pointer.object == object);
        found
    }

    pub(crate) fn each_pointer(&self, visit: &mut dyn FnMut(&Pointer)) {
        match self {
            Value::Pointer(pointer) => visit(pointer),
            Value::Choice(choice) => {
                [&choice.first, &choice.second].into_iter().for_each(|side| side.each_pointer(visit))
            }
            Value::Function(_, captures) => captures.iter().for_each(|capture| capture.each_pointer(visit)),
            _ => {}
        }
    }

    pub(crate) fn depth(&self) -> u32 {
        match self {
            Value::Choice(choice) => choice.depth,
            _ => 0,
        }
    }

    pub(crate) fn is_same(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Unknown, Value::Unknown) | (Value::Undefined, Value::Undefined) => true,
            (Value::Int(a), Value::Int(b)) => a.poly == b.poly && a.measure.is_bytes() == b.measure.is_bytes(),
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Pointer(a), Value::Pointer(b)) => a.object == b.object && a.offset == b.offset,
            (Value::Function(a, x), Value::Function(b, y)) => {
                a == b && x.iter().zip(y.iter()).all(|(x, y)| x.is_same(y))
            }
            (Value::Ratio(a), Value::Ratio(b)) => a == b,
            (Value::Time(a), Value::Time(b)) => a == b,
            (Value::Choice(a), Value::Choice(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
