//! One call of a function: its registers and locals.

use super::{Side, control, pointers, selection::Selections};
use crate::event::Argument;
use crate::measure::Int;
use crate::memory::{Fill, Object, cells};
use crate::path::{Outcome, Path};
use crate::signature::Signature;
use crate::state::State;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{self as ir, Body, FunctionId, LocalIndex, Operand, Passing, Source, Storage};
use cuda_lint_models::Space;
use cuda_lint_numbers::Definition;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Type, TypeKind};
use std::rc::Rc;

/// An evaluated argument. For a place, the value is its address.
#[derive(Clone)]
pub(crate) struct Passed {
    pub value: Value,
    pub ty: Type,
    pub span: Span,
    pub passing: Passing,
    pub is_literal: bool,
    pub is_default: bool,
    pub origin: Option<Origin>,
}

/// The variable or member that was read for an argument, under any casts.
#[derive(Clone)]
pub(crate) struct Origin {
    pub address: Value,
    pub ty: Type,
    pub span: Span,
}

pub(crate) struct Invocation {
    pub function: FunctionId,
    pub this: Option<Passed>,
    pub args: Vec<Passed>,
    pub captures: Option<Rc<[Value]>>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) enum Local {
    /// It lies in memory, at this address.
    At(Value),
    /// It is set once and its address is never taken, so it is the same on every path and needs no object.
    Value(Value),
}

pub(super) struct Frame<'r, 'a, 'p> {
    pub path: &'r mut Path<'a, 'p>,
    pub side: &'r mut dyn Side<'p>,
    pub body: &'r Body<'p>,
    pub registers: Vec<Value>,
    pub locals: Vec<Local>,
    signature: Rc<Signature>,
    /// The state in which each block is waiting to run, and whether it has come straight from a test.
    pub waiting: Vec<Option<Box<(State, bool)>>>,
    pub returned: Outcome,
    pub selections: Selections,
    /// How far apart the constants in the latest test were, from which a loop's length is told.
    pub last_gap: Option<i64>,
    /// For a function that the compiler writes: its own span, and that of the call, which stands for it.
    written_at: Option<(Span, Span)>,
}

impl Passed {
    pub fn value(value: Value, ty: Type, span: Span) -> Passed {
        Passed { value, ty, span, passing: Passing::Value, is_literal: false, is_default: false, origin: None }
    }

    pub fn place(address: Value, ty: Type, span: Span) -> Passed {
        Passed { passing: Passing::Place, ..Passed::value(address, ty, span) }
    }

    pub fn is_place(&self) -> bool {
        self.passing != Passing::Value
    }

    /// The scalar that is passed, with no access by the program.
    pub fn peek(&self, path: &Path) -> Value {
        match self.is_place() {
            true if path.unit.is_aggregate(self.ty) => Value::Unknown,
            true => cells::stored(path, &self.value).unwrap_or_default(),
            false => path.resolve(self.value.clone()),
        }
    }

    /// Likewise for a place that the run has not yet read.
    pub fn read(&self, path: &mut Path) -> Value {
        match &self.value {
            Value::Pointer(place) if self.is_place() && !path.unit.is_aggregate(self.ty) => {
                let value = cells::load(path, place, self.ty);
                path.resolve(value)
            }
            _ => self.peek(path),
        }
    }

    pub fn with_value(&self, value: Value) -> Argument {
        Argument { value, span: self.span, ty: self.ty, is_literal: self.is_literal }
    }
}

impl Local {
    pub fn place(&self) -> Option<&Pointer> {
        if let Local::At(address) = self { address.as_pointer() } else { None }
    }
}

impl Origin {
    pub fn as_place(&self) -> Passed {
        Passed::place(self.address.clone(), self.ty, self.span)
    }
}

/// Runs a body at the path's position, and returns its result.
pub(crate) fn run<'p>(path: &mut Path<'_, 'p>, side: &mut dyn Side<'p>, body: &Body<'p>, call: &Invocation) -> Value {
    let function = path.functions.program.function(call.function);
    let mut frame = Frame {
        selections: Selections::new(path.at.selected_from),
        signature: path.functions.signature(call.function, side.view(), body),
        path,
        side,
        body,
        registers: vec![Value::Unknown; body.registers],
        locals: vec![Local::Value(Value::Unknown); body.locals.len()],
        waiting: vec![None; body.blocks.len()],
        returned: None,
        last_gap: None,
        written_at: function.instance().is_none().then_some((function.span, call.span)),
    };
    frame.bind(call);
    control::run_body(&mut frame);
    let returned = frame.returned.take().filter(|_| !control::must_stop(frame.path));
    let result = frame.path.resume_with(returned);
    own_locals(body).for_each(|index| frame.discard(index));
    result
}

/// Those that end when the function returns.
pub(super) fn own_locals(body: &Body) -> impl Iterator<Item = LocalIndex> {
    (0..body.locals.len())
        .filter(|index| body.locals[*index].storage == Storage::Own && body.result_object != Some(*index))
}

/// A new object on the stack, not yet initialised.
pub(super) fn variable(path: &mut Path, ty: Type, name: Symbol, span: Span) -> Value {
    let mut object = Object::new(Space::Stack, ty, Fill::Undefined);
    if !matches!(path.unit.kind(ty), TypeKind::Unknown | TypeKind::Array(_, None)) {
        object.size = Some(Int::bytes(path.world.size_of(ty)));
    }
    // A class that we cannot see has a constructor.
    let is_made = path.unit.is_unresolved(path.unit.innermost_element(ty));
    if is_made {
        object.initial = path.world.unknown_fill(None);
    }
    (object.name, object.origin) = (name, (!name.is_empty()).then(|| path.site(span)));
    let id = path.create(object);
    if is_made {
        path.contents_mut(id).usage.write();
    }
    Value::pointer(id, ty)
}

impl Frame<'_, '_, '_> {
    fn bind(&mut self, call: &Invocation) {
        let body = self.body;
        for (index, local) in body.locals[..body.parameters].iter().enumerate() {
            let arg = call.args.get(index);
            match (local.storage, arg) {
                (Storage::Own, _) => self.initialize(index, arg.map_or(Value::Unknown, |arg| arg.peek(self.path))),
                (_, Some(arg)) if arg.is_place() => self.locals[index] = Local::At(arg.value.clone()),
                _ => arg.into_iter().for_each(|arg| self.path.escape(&arg.value)),
            }
            if let (Storage::Own | Storage::CallersCopy, Some(copy)) = (local.storage, self.locals[index].place()) {
                self.path.world.object_mut(copy.object).is_parameter = true;
            }
        }
        let this = body.this.zip(call.this.as_ref().map(|this| &this.value));
        let captures = body.captures.iter().copied().zip(call.captures.iter().flat_map(|all| all.iter()));
        this.into_iter().chain(captures).for_each(|(index, address)| self.locals[index] = Local::At(address.clone()));
        body.result_object.into_iter().for_each(|index| self.begin(index));
    }

    pub fn begin(&mut self, index: LocalIndex) {
        let local = &self.body.locals[index];
        self.locals[index] = Local::At(variable(self.path, local.ty, local.name, local.span));
    }

    pub fn is_set_once(&self, index: LocalIndex) -> bool {
        self.signature.is_set_once[index]
    }

    /// Makes a scalar local with its first value.
    pub fn initialize(&mut self, index: LocalIndex, value: Value) {
        let (local, path) = (&self.body.locals[index], &mut *self.path);
        let value = if matches!(value, Value::Unknown) { path.world.fresh(local.ty, Definition::Lost) } else { value };
        // Whether an allocation is still reachable is told from memory, and so is which variable was never set.
        let needs_object = match &value {
            Value::Int(int) => {
                path.world.name_number(&int.poly, local.name);
                path.unit.is_pointer(local.ty)
            }
            Value::Pointer(pointer) => {
                let object = path.object(pointer.object);
                (object.space.is_cuda() || object.handle_kind().is_some()) && object.distinct
            }
            value => {
                matches!(value, Value::Undefined) || (matches!(value, Value::Choice(_)) && value.as_int().is_none())
            }
        };
        if path.unit.is_unresolved(local.ty) {
            path.escape(&value);
        }
        if self.is_set_once(index) && !needs_object {
            return self.locals[index] = Local::Value(value);
        }
        self.begin(index);
        self.locals[index]
            .place()
            .into_iter()
            .for_each(|place| cells::store(self.path, place, local.ty, value.clone()));
    }

    /// The value of a local, where that takes no more than a look. None if it has to be loaded.
    pub fn read_local(&mut self, index: LocalIndex, ty: Type) -> Option<Value> {
        let value = match &self.locals[index] {
            Local::Value(value) => value,
            Local::At(Value::Pointer(place)) if self.body.locals[index].storage == Storage::Own => {
                let contents =
                    self.path.state.contents(place.object).filter(|it| !it.usage.escaped && !it.usage.transferred)?;
                &contents.cells.first().filter(|cell| cell.ty == ty && cell.offset.as_constant() == Some(0))?.value
            }
            Local::At(_) => return None,
        };
        let value = self.path.resolve(value.clone());
        Some(pointers::as_type(self.path, value, ty))
    }

    /// Takes a local's memory away.
    pub fn discard(&mut self, index: LocalIndex) {
        if let Some(place) = self.locals[index].place()
            && self.path.object(place.object).space == Space::Stack
        {
            self.path.state.memory.remove(place.object.0);
        }
    }

    pub fn span(&self, span: Span) -> Span {
        self.written_at.filter(|(own, _)| *own == span).map_or(span, |(_, call)| call)
    }

    pub fn value(&self, operand: &Operand) -> Value {
        match operand.source {
            Source::Register(register) => self.path.resolve(self.registers[register].clone()),
            Source::Local(index) if let Local::At(address) = &self.locals[index] => address.clone(),
            Source::Int(value) => Value::int(value),
            Source::Float(value) => Value::Float(value),
            Source::Local(_) | Source::Unknown => Value::Unknown,
        }
    }

    pub fn passed(&self, arg: &ir::Argument) -> Passed {
        let ir::Argument { operand, passing, origin, is_default } = arg;
        let origin = origin.map(|it| Origin { address: self.value(&it), ty: it.ty, span: self.span(it.span) });
        let is_literal = operand.as_int().is_some() && origin.is_none();
        Passed {
            value: self.value(operand),
            ty: operand.ty,
            span: self.span(operand.span),
            passing: *passing,
            is_literal,
            is_default: *is_default,
            origin,
        }
    }

    pub fn scalar(&self, operand: &Operand) -> Passed {
        Passed::value(self.value(operand), operand.ty, self.span(operand.span))
    }

    pub fn place(&self, operand: &Operand) -> Passed {
        Passed::place(self.value(operand), operand.ty, self.span(operand.span))
    }
}
