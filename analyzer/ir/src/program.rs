//! The functions that one file's analysis meets, each lowered on demand.

use crate::body::{Argument, Body, Passing};
use crate::lower;
use cuda_lint_models::Models;
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{self as sema, Arg, Global, Instance, LocalId, RecordId, Scope, Selection, Type, TypeKind, Unit};
use cuda_lint_syntax::ast::{self, FunctionTraits};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// How many bodies may be in the making at once, each to learn the result type of a call in the one before.
const MAX_DEDUCTION_DEPTH: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);

/// What a function value can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallableId(pub(crate) u32);

pub struct Function<'p> {
    pub name: Symbol,
    /// Where it is named; for one that the compiler writes, its class or variable.
    pub span: Span,
    pub params: Vec<Type>,
    pub owner: Option<RecordId>,
    pub traits: FunctionTraits,
    /// It has no source of its own to show: one of our models, or one that the compiler writes.
    pub is_hidden: bool,
    pub(crate) origin: Origin<'p>,
    bodies: [OnceCell<Option<Rc<Body<'p>>>>; 2],
    is_being_lowered: Cell<bool>,
}

pub(crate) enum Origin<'p> {
    Written(Rc<Instance<'p>>),
    Lambda(Rc<Instance<'p>>, Rc<Closure<'p>>),
    Special(Special, Type),
    /// Makes the global in `this`.
    Initializer(Global<'p>),
    /// Takes a function value and arguments as they are written, at these places, and makes the call.
    Adapter(CallableId, Rc<[Span]>),
}

/// What the compiler writes for a class or an array. A copy takes its source as the one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Special {
    Default,
    Copy {
        assigns: bool,
        moves: bool,
    },
    /// The class's own destructor, and then those of its parts.
    Destroy,
}

#[derive(Clone)]
pub(crate) enum Callable<'p> {
    Overloads(Rc<[sema::Callable<'p>]>, Option<Rc<[Arg<'p>]>>),
    Closure(Rc<Closure<'p>>),
    Model(Symbol),
}

pub(crate) struct Closure<'p> {
    pub overloads: Rc<[sema::Callable<'p>]>,
    pub captures: Vec<Capture>,
    pub borrows_this: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Capture {
    /// None for `this`. The elements of a pack share theirs.
    pub variable: Option<LocalId>,
    pub name: Symbol,
    pub ty: Type,
    pub volatile: u8,
    pub is_pack: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Written(*const ast::Function, Scope, Vec<Type>),
    Special(Special, Type),
    Initializer(*const ast::Variable, Scope),
    Adapter(CallableId, Span, Box<[(Type, Passing)]>),
}

pub struct Program<'u, 'p> {
    pub unit: &'u Unit<'p>,
    pub models: &'p Models,
    functions: RefCell<Vec<Rc<Function<'p>>>>,
    ids: RefCell<FxHashMap<Key, FunctionId>>,
    callables: RefCell<Vec<Callable<'p>>>,
    pub(crate) candidates: RefCell<FxHashMap<(*const ast::Function, Scope), FunctionId>>,
    pub(crate) classes: RefCell<FxHashMap<RecordId, lower::ClassTraits>>,
    depth: Cell<usize>,
    lowered: Cell<usize>,
}

impl<'p> Function<'p> {
    /// None for one that the compiler writes.
    pub fn instance(&self) -> Option<&Rc<Instance<'p>>> {
        match &self.origin {
            Origin::Written(instance) | Origin::Lambda(instance, _) => Some(instance),
            _ => None,
        }
    }

    pub fn is_lambda(&self) -> bool {
        matches!(self.origin, Origin::Lambda(..))
    }

    /// Whether a program starts here.
    pub fn is_main(&self, unit: &Unit) -> bool {
        self.name == "main"
            && self.owner.is_none()
            && self.instance().is_some_and(|it| unit.namespace_of(it.scope).is_empty())
    }

    pub fn is_constructor(&self, unit: &Unit) -> bool {
        self.owner.is_some_and(|owner| unit.record(owner).name == self.name)
    }

    pub fn is_destructor(&self) -> bool {
        self.name.starts_with('~')
    }

    /// Whether the parameter at this position is a reference to `const`.
    pub fn takes_constant(&self, index: usize) -> bool {
        let written = self.instance().and_then(|instance| instance.declaration.params.get(index));
        written.is_some_and(
            |param| matches!(&param.ty, ast::TypeExpr::Reference(inner) if matches!(**inner, ast::TypeExpr::Const(_))),
        )
    }

    /// Whether only the device can run it.
    pub fn is_device_only(&self) -> bool {
        self.traits.global || (self.traits.device && !self.traits.host)
    }
}

impl<'u, 'p> Program<'u, 'p> {
    pub fn new(unit: &'u Unit<'p>, models: &'p Models) -> Self {
        let (functions, ids, callables, candidates, classes, depth, lowered) = Default::default();
        Program { unit, models, functions, ids, callables, candidates, classes, depth, lowered }
    }

    pub fn function(&self, id: FunctionId) -> Rc<Function<'p>> {
        self.functions.borrow()[id.0 as usize].clone()
    }

    /// None if the function has no body in sight, or one that does not parse or is too large.
    pub fn body(&self, id: FunctionId, view: View) -> Option<Rc<Body<'p>>> {
        let function = self.function(id);
        let slot = &function.bodies[usize::from(view == View::Device)];
        if slot.get().is_none() && !function.is_being_lowered.get() {
            _ = slot.set(self.lower(&function, view));
        }
        slot.get()?.clone()
    }

    /// As [`Self::body`], for a caller that will not ask again: the program does not keep it.
    pub fn body_once(&self, id: FunctionId, view: View) -> Option<Rc<Body<'p>>> {
        let function = self.function(id);
        match function.bodies[usize::from(view == View::Device)].get() {
            None if !function.is_being_lowered.get() => self.lower(&function, view),
            known => known?.clone(),
        }
    }

    fn lower(&self, function: &Function<'p>, view: View) -> Option<Rc<Body<'p>>> {
        function.is_being_lowered.set(true);
        self.depth.set(self.depth.get() + 1);
        let number = self.lowered.replace(self.lowered.get() + 1);
        let body = lower::function(self, function, view, number);
        self.depth.set(self.depth.get() - 1);
        function.is_being_lowered.set(false);
        body.map(Rc::new)
    }

    /// The declared result type; or, where that is `auto` or beyond us, the type of what the body returns.
    pub(crate) fn result(&self, id: FunctionId, view: View) -> Type {
        let function = self.function(id);
        let Some(declared) = function.instance().map(|instance| instance.result) else { return Type::VOID };
        let is_known = function.bodies[usize::from(view == View::Device)].get().is_some();
        if !lower::is_deduced(self.unit, declared) || (!is_known && self.depth.get() >= MAX_DEDUCTION_DEPTH) {
            return declared;
        }
        self.body(id, view).map_or(declared, |body| body.result)
    }

    fn intern(&self, key: Key, make: impl FnOnce() -> Function<'p>) -> FunctionId {
        if let Some(id) = self.ids.borrow().get(&key) {
            return *id;
        }
        let function = Rc::new(make());
        let id = FunctionId(self.functions.borrow().len() as u32);
        self.functions.borrow_mut().push(function);
        self.ids.borrow_mut().insert(key, id);
        id
    }

    /// The function as its declaration has it.
    pub fn declared(&self, instance: &Rc<Instance<'p>>) -> FunctionId {
        self.written(instance, instance.params.clone(), None)
    }

    /// `params` may say more than the instance does, where a call showed the types.
    pub(crate) fn written(
        &self,
        instance: &Rc<Instance<'p>>,
        params: Vec<Type>,
        closure: Option<&Rc<Closure<'p>>>,
    ) -> FunctionId {
        self.intern(Key::Written(instance.function, instance.scope, params.clone()), || Function {
            params,
            owner: instance.owner,
            traits: instance.traits(),
            is_hidden: self.unit.project().sources().is_builtin(instance.file),
            ..hidden(
                instance.name(),
                instance.function.name_span,
                closure.map_or(Origin::Written(instance.clone()), |it| Origin::Lambda(instance.clone(), it.clone())),
            )
        })
    }

    pub(crate) fn special(&self, special: Special, ty: Type, span: Span) -> FunctionId {
        self.intern(Key::Special(special, ty), || {
            let owner = self.unit.as_record(self.unit.innermost_element(ty));
            let span = owner.map_or(span, |owner| self.unit.record(owner).definition.name_span);
            let name = if special == Special::Destroy { symbol!("~") } else { symbol!("") };
            let params = matches!(special, Special::Copy { .. }).then(|| self.unit.intern(TypeKind::Reference(ty)));
            Function { params: params.into_iter().collect(), owner, ..hidden(name, span, Origin::Special(special, ty)) }
        })
    }

    /// A function that ends the object in its `this`: the class's own destructor, and then those of its parts.
    pub fn destructor(&self, ty: Type, span: Span) -> FunctionId {
        self.special(Special::Destroy, ty, span)
    }

    /// A function that makes the global in its `this`.
    pub fn initializer(&self, global: Global<'p>) -> FunctionId {
        let make = || hidden(symbol!(""), global.variable.name_span, Origin::Initializer(global));
        self.intern(Key::Initializer(global.variable, global.scope), make)
    }

    /// For a [`crate::Callee::Value`]: a function that takes the value and then the call's arguments.
    pub fn adapter(&self, callee: CallableId, args: &[Argument], span: Span) -> FunctionId {
        let shapes: Box<[_]> = args.iter().map(|arg| (arg.operand.ty, arg.passing)).collect();
        self.intern(Key::Adapter(callee, span, shapes.clone()), || {
            let passed = |(ty, passing): &(Type, Passing)| match passing {
                Passing::Value => *ty,
                Passing::Place => self.unit.intern(TypeKind::Reference(*ty)),
                Passing::Expiring => self.unit.intern(TypeKind::RvalueReference(*ty)),
            };
            let params = [Type::FUNCTION].into_iter().chain(shapes.iter().map(passed)).collect();
            let places = [span].into_iter().chain(args.iter().map(|arg| arg.operand.span)).collect();
            Function { params, ..hidden(symbol!(""), span, Origin::Adapter(callee, places)) }
        })
    }

    /// The kernel that a function value launches, with these types of arguments if they are known.
    pub fn kernel(&self, callee: CallableId, args: Option<&[Type]>) -> Option<FunctionId> {
        let Callable::Overloads(overloads, written) = self.callable(callee) else { return None };
        let unknown = vec![Type::UNKNOWN; overloads.first()?.function.params.len()];
        let shapes = Vec::from_iter(args.unwrap_or(&unknown).iter().map(|ty| sema::Argument::value(*ty)));
        let Selection::One(instance) = self.unit.select(&overloads, written.as_ref(), &shapes) else { return None };
        Some(self.declared(&instance))
    }

    /// The function that a virtual call reaches on an object of exactly this class.
    pub fn overrider(&self, method: FunctionId, class: Type) -> FunctionId {
        let function = self.function(method);
        let Some(instance) = function.instance() else { return self.special(Special::Destroy, class, function.span) };
        let found = self.unit.as_record(class).and_then(|class| self.unit.overrider(instance, class));
        found.map_or(method, |found| self.declared(&found))
    }

    /// Every function of the project that a virtual call may reach, if they are few and all in sight.
    pub fn overriders(&self, method: FunctionId, class: Type) -> Option<Vec<FunctionId>> {
        let found = self.unit.overriders(self.function(method).instance()?, self.unit.as_record(class)?)?;
        Some(found.iter().map(|instance| self.declared(instance)).collect())
    }

    /// A lambda as a function with no caller.
    pub fn lambda(&self, callee: CallableId) -> Option<FunctionId> {
        let Callable::Closure(closure) = self.callable(callee) else { return None };
        let instance = self.unit.generic_instance(closure.overloads[0]);
        Some(self.written(&instance, instance.params.clone(), Some(&closure)))
    }

    /// None for a lambda.
    pub fn name_of(&self, callee: CallableId) -> Option<Symbol> {
        match self.callable(callee) {
            Callable::Overloads(overloads, _) => Some(overloads.first()?.function.name.last().name),
            Callable::Model(name) => Some(name),
            Callable::Closure(_) => None,
        }
    }

    /// Whether it is a lambda whose last capture is the object that `this` points to, and no copy of it.
    pub fn borrows_this(&self, callee: CallableId) -> bool {
        matches!(self.callable(callee), Callable::Closure(closure) if closure.borrows_this)
    }

    pub(crate) fn callable(&self, id: CallableId) -> Callable<'p> {
        self.callables.borrow()[id.0 as usize].clone()
    }

    pub(crate) fn add_callable(&self, callable: Callable<'p>) -> CallableId {
        self.callables.borrow_mut().push(callable);
        CallableId(self.callables.borrow().len() as u32 - 1)
    }
}

fn hidden<'p>(name: Symbol, span: Span, origin: Origin<'p>) -> Function<'p> {
    let (params, traits, bodies, is_being_lowered) = Default::default();
    Function { name, span, params, owner: None, traits, is_hidden: true, origin, bodies, is_being_lowered }
}
