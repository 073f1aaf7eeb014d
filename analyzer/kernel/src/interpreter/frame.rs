//! The locals and registers of one call.

use crate::state::{Object, State, arithmetic};
use crate::values::{ObjectId, Space, Value};
use cuda_lint_ir::{Body, LocalIndex, Operand, Place, Source};
use cuda_lint_sema::Type;
use std::borrow::Cow;

pub struct Frame<'b, 'p> {
    pub body: &'b Body<'p>,
    /// The place of each local that has one.
    pub locals: Vec<Option<Value>>,
    pub registers: Vec<Value>,
}

impl<'b, 'p> Frame<'b, 'p> {
    pub fn new(body: &'b Body<'p>) -> Self {
        Frame {
            body,
            locals: vec![None; body.locals.len()],
            registers: vec![Value::opaque(Type::UNKNOWN); body.registers],
        }
    }

    pub fn object_of(&self, local: LocalIndex) -> Option<ObjectId> {
        self.locals[local].as_ref()?.target
    }

    /// Gives a local fresh memory, and returns its place.
    pub fn begin(&mut self, state: &mut State, index: LocalIndex) -> &Value {
        let local = &self.body.locals[index];
        let mut object = Object::new(Space::Private, local.name, local.ty);
        object.origin = Some(local.span);
        let place = state.allocate(object, self.locals[index].as_ref());
        self.locals[index].insert(place)
    }

    #[inline(always)]
    fn source(&self, state: &State, operand: &Operand) -> Cow<'_, Value> {
        match operand.source {
            Source::Register(register) => Cow::Borrowed(&self.registers[register]),
            Source::Local(index) if let Some(place) = &self.locals[index] => Cow::Borrowed(place),
            Source::Int(number) => Cow::Owned(Value::int(number, operand.ty)),
            Source::Float(number) => Cow::Owned(arithmetic::real(state, number, operand.ty)),
            Source::Local(_) | Source::Unknown => Cow::Owned(Value::opaque(operand.ty)),
        }
    }

    /// Where the IR does not know a type, as for a template's parameter, the value keeps its own.
    #[inline(always)]
    pub fn value(&self, state: &State, operand: &Operand) -> Cow<'_, Value> {
        let mut value = self.source(state, operand);
        if value.ty != operand.ty && !state.unit.is_unresolved(operand.ty) {
            value.to_mut().ty = operand.ty;
        }
        value
    }

    /// Likewise, a place of unknown type takes that which its pointer has turned out to point to.
    #[inline(always)]
    pub fn place(&self, state: &State, place: &Place) -> Cow<'_, Value> {
        let mut address = self.source(state, place);
        match (place.ty, place.source) {
            (ty, _) if ty == address.ty => {}
            (Type::UNKNOWN, Source::Register(_)) => {
                address.to_mut().ty = state.unit.element(address.ty).unwrap_or(Type::UNKNOWN)
            }
            (Type::UNKNOWN, _) => {}
            (ty, _) => address.to_mut().ty = ty,
        }
        address
    }
}
