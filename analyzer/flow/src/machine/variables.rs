//! Locals, temporaries and globals.

use super::Machine;
use super::operand::{Kind, Operand};
use crate::memory::{Fill, Life, Object, Space};
use crate::numbers::{Definition, NATURAL};
use crate::value::{Int, Measure, Pointer, Value};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{Entity, Global, Type, TypeKind};
use cuda_lint_syntax::ast::*;

/// A template's constant can name new ones for ever. Deeper than this, only an integer constant is worked out.
const MAX_INITIALIZER_DEPTH: usize = 6;

impl<'p> Machine<'_, 'p> {
    /// A new object on the stack, not yet initialised.
    pub(super) fn variable(&mut self, ty: Type, name: Symbol, span: Span) -> Operand {
        let mut object = Object::new(Space::Stack, ty, Fill::Undefined);
        if !matches!(self.unit.kind(ty), TypeKind::Unknown | TypeKind::Array(_, None)) {
            object.size = Some(Int { poly: self.size_poly(ty), measure: Measure::Bytes });
        }
        if self.unit.is_unresolved(self.unit.innermost_element(ty)) {
            (object.initial, object.written, object.filled) = (self.world.unknown_fill(None), true, true);
        }
        (object.name, object.origin) = (name, (!name.is_empty()).then(|| self.site(span)));
        let id = self.world.create(object);
        self.world.contents_mut(&mut self.state, id);
        Operand::place(ty, Value::Pointer(Pointer::to(id, ty)), span)
    }

    /// Has the object destroyed at the end of the statement.
    pub(super) fn temporary(&mut self, object: Operand) -> Operand {
        let object = Operand { kind: Kind::Temporary, ..object };
        if let Some(frame) = self.frames.last_mut() {
            frame.temporaries.push(object.clone());
        }
        object
    }

    /// Returns whether the operand was a temporary of this statement, which is now not destroyed with it.
    pub(super) fn extend_life(&mut self, operand: &Operand) -> bool {
        let Some(frame) = self.frames.last_mut().filter(|_| matches!(operand.kind, Kind::Temporary)) else {
            return false;
        };
        let position = frame.temporaries.iter().position(|other| other.value.is_same(&operand.value));
        position.map(|position| frame.temporaries.remove(position)).is_some()
    }

    pub(super) fn bind_reference(&mut self, referent: Type, source: Operand) -> Operand {
        let (wanted, given) = (self.unit.as_record(referent), self.unit.as_record(source.ty));
        let direct = match wanted.zip(given) {
            _ if !source.in_memory() => false,
            Some((wanted, given)) => {
                self.unit.base_offset(given, wanted).is_some()
                    || self.unit.record(wanted).name == self.unit.record(given).name
            }
            None if self.unit.is_unresolved(referent) => return source.as_place(),
            None => {
                let same_kind = std::mem::discriminant(&self.unit.kind(referent))
                    == std::mem::discriminant(&self.unit.kind(source.ty));
                self.unit.is_unresolved(source.ty)
                    || (same_kind
                        && (self.unit.room_of(referent) == self.unit.room_of(source.ty)
                            || self.unit.element(referent).is_some()))
            }
        };
        if direct {
            return self.as_base(&source, referent).as_place();
        }
        let ty = if referent == Type::UNKNOWN { self.unit.decay(source.ty) } else { referent };
        let made = self.variable(ty, symbol!(""), source.span);
        self.initialize(&made, source);
        self.temporary(made).as_place()
    }

    /// `element` replaces the initialiser in a range `for`.
    pub(super) fn declare(&mut self, slot: usize, variable: &'p Variable, element: Option<Operand>) {
        let (name, span) = (variable.name.last().name, variable.name_span);
        if variable.is_static || variable.space != MemorySpace::Plain {
            let place = self.global(Global { variable, scope: self.scope });
            self.frame().slots[slot] = Some(place.clone());
            return self.initialize_static(&place, variable);
        }
        let mut ty = self.unit.resolve_type(&variable.ty, self.scope);
        let is_auto = self.unit.deduce_auto(&variable.ty, Type::UNKNOWN).is_some();
        if !is_auto && self.unit.referent(ty).is_none() {
            ty = self.unit.variable_type(variable, self.scope);
            // The initialiser may name the variable, as in `T *p = (T *)malloc(sizeof *p)`.
            self.frame().slots[slot] = Some(Operand::place(ty, Value::Unknown, span));
        }
        let mut args = match (element, &variable.init) {
            (Some(element), _) => vec![element],
            (None, Init::None) => Vec::new(),
            (None, Init::Value(value)) => vec![self.eval(value)],
            (None, Init::Args(args)) => self.arguments(args),
        };
        if let (true, [source]) =
            (is_auto || ty == Type::UNKNOWN && matches!(variable.init, Init::Value(_)), &mut args[..])
        {
            if let Kind::List(items) = source.kind.clone()
                && let [(_, only)] = &items[..]
                && is_auto
            {
                *source = only.clone();
            }
            // An alias that we cannot resolve most likely names the type of a pointer that initialises it.
            let fallback = if self.unit.is_pointer(source.ty)
                && source.ty != Type::VOID_POINTER
                && source.ty != self.unit.pointer_to(Type::CHAR)
            {
                source.ty
            } else {
                ty
            };
            ty = self.unit.deduce_auto(&variable.ty, source.ty).unwrap_or(if is_auto { ty } else { fallback });
        }
        let (place, owned) = match (self.unit.referent(ty), args.len()) {
            (Some(referent), 1) => {
                let place = self.bind_reference(referent, args.remove(0));
                let owned = self.extend_life(&Operand { kind: Kind::Temporary, ..place.clone() });
                (place, owned)
            }
            (Some(referent), _) => (Operand::place(referent, Value::Unknown, span), false),
            (None, _) => {
                let place = self.variable(ty, name, span);
                self.size_variable_array(&place, &variable.ty);
                match (&variable.init, args.len()) {
                    (Init::None, 0) => self.default_initialize(&place, false),
                    (Init::Args(_), 1) if self.unit.is_unresolved(ty) && self.kernel.is_none() => {
                        // A constructor that we cannot see may take its argument by reference.
                        self.unknown_call(None, &args, true);
                        self.construct(&place, args)
                    }
                    _ => self.construct(&place, args),
                }
                if let Some(pointer) = place
                    .value
                    .as_pointer()
                    .filter(|_| (variable.is_constexpr || is_const(&variable.ty)) && self.is_trivial(ty))
                {
                    self.world.object_mut(pointer.object).read_only = true;
                }
                (place, true)
            }
        };
        let frame = self.frame();
        (frame.slots[slot], frame.owned[slot]) = (Some(place), owned);
    }

    fn size_variable_array(&mut self, place: &Operand, written: &'p TypeExpr) {
        if let (TypeExpr::Array(_, Some(length)), TypeKind::Array(element, None), Some(pointer)) =
            (written, self.unit.kind(place.ty), place.value.as_pointer())
        {
            let (length, each) = (self.eval(length), self.size_of(element, place.span));
            let size = self.binary(BinaryOp::Mul, length, each, place.span).value.as_int().cloned();
            self.world.object_mut(pointer.object).size = size;
        }
    }

    pub(super) fn bind_part(&mut self, slot: usize, whole: usize, index: usize, span: Span) {
        let whole = self.frame().slots[whole].clone().unwrap_or_else(|| Operand::unknown(span));
        let field = self
            .unit
            .as_record(whole.ty)
            .and_then(|record| self.unit.layout(record).fields.get(index).map(|field| field.name));
        let part = field.and_then(|name| self.field(&whole, name));
        if part.is_none() {
            self.give_away(&whole);
        }
        self.frame().slots[slot] = part;
    }

    pub(super) fn destroy_slot(&mut self, slot: usize, span: Span) {
        let frame = self.frame();
        if let Some(place) = frame.slots[slot].clone().filter(|_| frame.owned[slot]) {
            self.end_life(&place, span);
        }
    }

    /// Runs a variable's destructor and takes its memory away.
    pub(super) fn end_life(&mut self, place: &Operand, span: Span) {
        let Some(object) = place.value.as_pointer().map(|pointer| pointer.object) else { return };
        let Some(contents) = self.state.contents(object) else { return };
        if matches!(contents.life, Life::Live) {
            self.destroy(&place.at(span).as_place());
        }
        if self.world.object(object).space == Space::Stack {
            self.suspect_contents(object);
            self.state.discard(object);
            // A pointer that outlives it must not find a never-set value.
            self.world.object_mut(object).escaped = true;
        }
    }

    pub(super) fn global(&mut self, global: Global<'p>) -> Operand {
        let Global { variable, scope } = global;
        let (name, span) = (variable.name.last().name, variable.name_span);
        let is_constant = variable.is_constexpr || is_const(&variable.ty);
        let at_top = self.unit.is_namespace(scope);
        let key = (
            self.unit.namespace_of(scope),
            name,
            (variable.is_static || is_constant).then_some(span.file),
            (!at_top).then_some(scope),
        );
        if let Some(place) = self.globals.get(&key) {
            return place.clone();
        }
        let ty = self.unit.variable_type(variable, scope);
        if variable.space == MemorySpace::Plain && self.unit.referent(ty).is_some() {
            return Operand::place(self.unit.without_reference(ty), Value::Unknown, span);
        }
        let space = match variable.space {
            MemorySpace::Plain => Space::Global,
            MemorySpace::Managed => Space::Managed,
            // Host code may read a constant that has an initialiser, and shares nothing with a block.
            MemorySpace::Shared => Space::Unknown,
            _ if is_constant => Space::Unknown,
            MemorySpace::Device | MemorySpace::Constant => Space::Symbol,
        };
        let mut object = Object::new(space, ty, self.world.unknown_fill(None));
        (object.name, object.origin, object.written, object.filled) =
            (name, Some(crate::Site { span, call: None }), true, true);
        object.permanent = true;
        self.has_static_destructor |= !self.is_trivial(ty)
            && self
                .unit
                .as_record(ty)
                .is_none_or(|record| self.unit.size_of(ty).is_none() || !self.unit.is_model(record));
        if !matches!(self.unit.kind(ty), TypeKind::Unknown | TypeKind::Array(_, None)) {
            object.size = Some(Int { poly: self.size_poly(ty), measure: Measure::Bytes });
        }
        let id = self.world.create(object);
        let place = Operand::place(ty, Value::Pointer(Pointer::to(id, ty)), span);
        self.globals.insert(key, place.clone());
        if !is_constant {
            self.variable_globals.push((id, place.clone()));
        }
        let untouched = self.globals_known
            && !self.spoiled.contains(&name)
            && !variable.is_extern
            && at_top
            && space == Space::Global;
        self.world.object_mut(id).input = !self.globals_known;
        if (is_constant || untouched) && self.frames.len() < 40 {
            self.in_scope(scope, |this| this.set_initial(&place, variable, untouched));
        }
        self.world.object_mut(id).read_only = is_constant;
        place
    }

    /// Gives a global the contents that it has on every path until one changes it.
    fn set_initial(&mut self, place: &Operand, variable: &'p Variable, zeroed: bool) {
        let Some(id) = place.value.as_pointer().map(|pointer| pointer.object) else { return };
        let is_plain = self.is_trivial(self.unit.innermost_element(place.ty));
        let init = match &variable.init {
            Init::None if zeroed && is_plain => return self.world.object_mut(id).initial = Fill::Zero,
            Init::Value(value) => std::slice::from_ref(value),
            Init::Args(args) => &args[..],
            Init::None => return,
        };
        let mut calls = self.initializing >= MAX_INITIALIZER_DEPTH;
        init.iter().for_each(|expr| {
            cuda_lint_sema::visit_expr(expr, &mut |expr| {
                calls |= matches!(expr.kind, ExprKind::Call(..) | ExprKind::New(_) | ExprKind::Lambda(_))
            })
        });
        let constant = self.unit.constant_entity(&Entity::Global(Global { variable, scope: self.scope }));
        let is_model = self
            .unit
            .as_record(place.ty)
            .is_some_and(|record| self.unit.is_model(record) && self.unit.size_of(place.ty).is_some());
        if self.dead || (calls && constant.is_none()) || !(is_plain || is_model) {
            return;
        }
        let (state, outer) = (self.state.clone(), self.kernel.replace(super::device::KernelRun::silent(self.steps)));
        match constant.filter(|_| calls) {
            Some(constant) => self.write(place, Value::Int(Int { poly: constant.into(), measure: Measure::Mixed })),
            None => {
                self.initializing += 1;
                let args = self.arguments(init);
                self.construct(place, args);
                self.initializing -= 1;
            }
        }
        self.world.object_mut(id).preset = self.state.contents(id).cloned().map(std::rc::Rc::new);
        (self.state, self.kernel, self.dead) = (state, outer, false);
    }

    /// A static local is initialised by the first call, which only a run from `main` can tell.
    fn initialize_static(&mut self, place: &Operand, variable: &'p Variable) {
        let Some(id) = place.value.as_pointer().map(|pointer| pointer.object) else { return };
        let first = self.globals_known && self.state.contents(id).is_none() && self.world.object(id).preset.is_none();
        if !first
            || variable.space != MemorySpace::Plain
            || self.kernel.is_some()
            || self.guessing > 0
            || !self.spoiled.is_empty()
        {
            return;
        }
        match &variable.init {
            Init::None => self.default_initialize(place, true),
            Init::Value(value) => {
                let source = self.eval(value);
                self.initialize(place, source);
            }
            Init::Args(args) => {
                let args = self.arguments(args);
                self.construct(place, args);
            }
        }
    }

    /// Whether code of the entry's own file runs before or after `main`.
    pub(super) fn has_global_constructors(&self) -> bool {
        let (project, scope) = (self.unit.project(), self.unit.root_scope());
        let runs_code = |item: &'p Item| match item {
            Item::Variable(variable) => {
                self.unit.as_record(self.unit.resolve_type(&variable.ty, scope)).is_some_and(|record| {
                    let info = self.unit.record(record);
                    let own = [info.name, format!("~{}", info.name).as_str().into()]
                        .map(|name| self.unit.own_functions(record, name));
                    !self.unit.is_model(record)
                        && own
                            .iter()
                            .flatten()
                            .any(|own| own.function.body.as_ref().is_none_or(|body| !body.callees().is_empty()))
                })
            }
            _ => false,
        };
        project.parsed(self.unit.root(), View::Host).is_ok_and(|parsed| parsed.outline.items.iter().any(runs_code))
    }

    /// A number that no input decides.
    pub(super) fn some_size(&mut self) -> Int {
        Int { poly: self.world.numbers.fresh(Definition::Blur, NATURAL), measure: Measure::Bytes }
    }
}

fn is_const(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::Const(_) => true,
        TypeExpr::Array(element, _) => is_const(element),
        _ => false,
    }
}
