//! Abstract values.

use crate::memory::ObjectId;
use crate::numbers::{Junction, Poly};
use crate::site::Site;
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
    /// Also when it is held in an integer.
    Pointer(Pointer),
    /// An index into the run's functions and closures.
    Function(usize),
    /// Made from one reading of a host clock, by its index in the run.
    Time(usize),
    Choice(Rc<Choice>),
}

#[derive(Clone, Debug)]
pub struct Int {
    pub poly: Poly,
    pub measure: Measure,
}

/// What an integer counts, going by how it was made.
#[derive(Clone, Debug)]
pub enum Measure {
    /// Made with no `sizeof` or pitch that we saw.
    Plain,
    /// Made from both, or from bytes in a way that we do not follow.
    Mixed,
    /// A pitch, or a sum of different sizes.
    Bytes,
    /// A multiple of one `sizeof`.
    SizeOf(Rc<SizeOf>),
    /// Made from the stand-in size of a class whose layout we do not know. It is as `Bytes`, or else as `Mixed`.
    Rough { bytes: bool },
}

#[derive(Debug)]
pub struct SizeOf {
    /// How many times it has been multiplied.
    pub factors: u32,
    /// The value is a stand-in.
    pub(crate) rough: bool,
    pub ty: Type,
    pub site: Site,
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

impl Measure {
    pub fn is_bytes(&self) -> bool {
        matches!(self, Measure::Bytes | Measure::SizeOf(_) | Measure::Rough { bytes: true })
    }

    fn is_rough(&self) -> bool {
        matches!(self, Measure::Rough { .. }) || matches!(self, Measure::SizeOf(of) if of.rough)
    }

    /// The measure of a result that is no multiple of one `sizeof`.
    pub(crate) fn blend(a: &Measure, b: &Measure, bytes: bool) -> Measure {
        match bytes {
            _ if a.is_rough() || b.is_rough() => Measure::Rough { bytes },
            true => Measure::Bytes,
            false => Measure::Mixed,
        }
    }

    /// The measure of a sum, or of a value that is one or the other. Zero has none.
    pub(crate) fn of_either(a: &Int, b: &Int) -> Measure {
        match (&a.measure, &b.measure) {
            (Measure::Plain, other) if a.poly.as_constant() == Some(0) => other.clone(),
            (other, Measure::Plain) if b.poly.as_constant() == Some(0) => other.clone(),
            (Measure::Plain, Measure::Plain) => Measure::Plain,
            (Measure::SizeOf(x), Measure::SizeOf(y)) if x.ty == y.ty => a.measure.clone(),
            (x, y) => Measure::blend(x, y, x.is_bytes() && y.is_bytes()),
        }
    }
}

impl Int {
    /// False if it rests on the stand-in size of a class whose layout we do not know.
    pub fn is_exact(&self) -> bool {
        !self.measure.is_rough()
    }

    pub(crate) fn plain(poly: impl Into<Poly>) -> Int {
        Int { poly: poly.into(), measure: Measure::Plain }
    }
}

impl Pointer {
    pub(crate) fn to(object: ObjectId, pointee: Type) -> Pointer {
        Pointer { object, offset: Poly::default(), pointee, note: None }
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
            (Value::Function(a), Value::Function(b)) | (Value::Time(a), Value::Time(b)) => a == b,
            (Value::Choice(a), Value::Choice(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}
