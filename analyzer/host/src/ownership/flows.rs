//! Where a function puts what CUDA makes, and what it releases. Branches are ignored, and so are indices: a member
//! stands for all that its array, vector or table holds.

use super::Acquired;
use crate::functions::Functions;
use crate::summary::Definition;
use cuda_lint_ir::{
    Body, Call, Callee, Exit, FunctionId, Instr, LocalIndex, Op, Operand, Program, Source, Storage, UnseenKind,
};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{Type, TypeKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

/// Guards against extreme input. Past one, what is not followed counts as handed on.
const MAX_DEPTH: usize = 8;
const MAX_FIELDS: usize = 4;
const MAX_PLACES: usize = 64;
const MAX_ACTS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Root {
    This,
    Parameter(usize),
    Global,
    Made(Acquired),
}

/// A member or a global. One that nothing in sight declares has no span.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Field(pub Symbol, pub Option<Span>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Place {
    pub root: Root,
    pub fields: SmallVec<[Field; 2]>,
    is_loaded: bool,
    /// It lies in an object that the root only points to.
    pub is_indirect: bool,
    /// It was taken from a container.
    pub is_element: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Act {
    Copy(Place, Place),
    /// With where the call is written.
    Release(Place, Span),
    /// Code that we cannot read gets it: a function of this name, or something else.
    HandOn(Place, Option<Symbol>),
    /// So does code that releases nothing, but may keep it.
    Lend(Place, Option<Symbol>),
    /// The allocator that returned it also keeps it, as a pool does.
    Book(Place),
}

#[derive(Default)]
pub(crate) struct Acts {
    /// In the order of the text.
    pub(super) list: Vec<Act>,
    pub(super) result: Places,
    pub(super) made: Vec<Acquired>,
}

type Places = SmallVec<[Place; 1]>;

#[derive(Clone, Default)]
struct Flow {
    places: Places,
    /// It is an address within this local.
    local: Option<LocalIndex>,
}

impl Acts {
    /// What it hands to its caller, through its result or a parameter that is no class.
    fn given(&self) -> SmallVec<[Acquired; 2]> {
        let set = self.list.iter().filter_map(|act| match act {
            Act::Copy(from, Place { root: Root::Parameter(_), fields, .. }) if fields.is_empty() => Some(from),
            _ => None,
        });
        let made = |place: &Place| if let Root::Made(made) = place.root { Some(made) } else { None };
        self.result.iter().chain(set).filter_map(made).collect()
    }
}

impl Field {
    pub fn is(self, other: Field) -> bool {
        self.0 == other.0 && self.1.zip(other.1).is_none_or(|(own, other)| own == other)
    }
}

impl Place {
    fn at(root: Root) -> Place {
        Place { root, fields: SmallVec::new(), is_loaded: false, is_indirect: false, is_element: false }
    }

    pub fn made(acquired: Acquired) -> Place {
        Place::at(Root::Made(acquired))
    }

    pub fn ends_in(&self, field: Field) -> bool {
        self.fields.last().is_some_and(|last| last.is(field))
    }

    /// Whether it is the other, or holds it.
    pub fn covers(&self, other: &Place) -> bool {
        self.root == other.root
            && self.fields.len() <= other.fields.len()
            && self.fields.iter().zip(&other.fields).all(|(own, other)| own.is(*other))
    }

    /// What a callee reaches from this one.
    fn extended(&self, inner: &Place) -> Place {
        Place {
            root: self.root,
            fields: self.fields.iter().chain(&inner.fields).copied().take(MAX_FIELDS).collect(),
            is_loaded: inner.is_loaded || (self.is_loaded && inner.fields.is_empty()),
            is_element: self.is_element || inner.is_element,
            is_indirect: self.is_indirect || inner.is_indirect || (self.is_loaded && !inner.fields.is_empty()),
        }
    }
}

fn add(places: &mut Places, more: impl IntoIterator<Item = Place>) {
    for place in more {
        places.extend((places.len() < MAX_PLACES && !places.contains(&place)).then_some(place));
    }
}

/// The functions of one program that have been read.
pub(super) struct Flows<'f, 'a, 'p> {
    functions: &'f Functions<'a, 'p>,
    /// None while it is being read.
    known: FxHashMap<FunctionId, Option<Arc<Acts>>>,
    depth: usize,
    /// The definitions that are being read in their own files' programs.
    open: Vec<Definition>,
    /// cuFFT's handles are the only ones that are an `int`.
    has_int_handles: bool,
}

impl<'f, 'a, 'p> Flows<'f, 'a, 'p> {
    pub fn new(functions: &'f Functions<'a, 'p>) -> Self {
        let has_int_handles =
            !functions.program.unit.project().sources().files_mentioning(symbol!("cufftHandle")).is_empty();
        Flows { functions, known: FxHashMap::default(), depth: 0, open: Vec::new(), has_int_handles }
    }

    /// None if it cannot be read.
    pub fn of(&mut self, id: FunctionId) -> Option<Arc<Acts>> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let Functions { summaries, .. } = self.functions;
        let Some(definition) = self.plain_definition(id) else { return self.read(id) };
        let at_home = summaries.shared.acts.get_or(definition, || {
            let (program, id) = summaries.at_home(definition)?;
            let functions = Functions::new(program, summaries.homes, summaries.shared);
            Some(Flows { open: [&self.open[..], &[definition]].concat(), ..Flows::new(&functions) }.read(id))
        });
        at_home.unwrap_or_else(|| self.read(id))
    }

    /// A function that is the same for every caller, and so is read once for the project. What is read of a cycle of
    /// calls depends on where it is entered.
    fn plain_definition(&self, id: FunctionId) -> Option<Definition> {
        let (program, function) = (self.functions.program, self.functions.program.function(id));
        function
            .instance()
            .filter(|it| program.unit.bound_arguments(it.scope).is_empty() && it.params == function.params)?;
        let definition = crate::summary::definition(program, id).filter(|it| !self.open.contains(it))?;
        (self.functions.summary(id).calls < u32::MAX).then_some(definition)
    }

    fn read(&mut self, id: FunctionId) -> Option<Arc<Acts>> {
        let program = self.functions.program;
        let body = program.body(id, View::Host).filter(|_| self.depth < MAX_DEPTH)?;
        self.known.insert(id, None);
        self.depth += 1;
        let mut held = vec![Places::new(); body.locals.len()];
        (0..body.parameters).for_each(|index| held[index].push(Place::at(Root::Parameter(index))));
        // A lambda's captures follow its parameters.
        let captures = body.captures.iter().enumerate();
        captures.for_each(|(at, index)| held[*index].push(Place::at(Root::Parameter(body.parameters + at))));
        body.this
            .filter(|it| !body.captures.contains(it))
            .into_iter()
            .for_each(|it| held[it].push(Place::at(Root::This)));
        let registers = vec![Flow::default(); body.registers];
        let mut reader = Reader { flows: self, program, body: &body, registers, held, acts: Acts::default() };
        for block in &body.blocks {
            if reader.acts.list.len() >= MAX_ACTS {
                break;
            }
            block.instrs.iter().for_each(|instr| reader.instruction(instr));
            if let Exit::Return(Some(result), _) = &block.exit {
                let places = reader.flow(result).places;
                add(&mut reader.acts.result, places);
            }
        }
        let acts = Some(Arc::new(reader.acts)).filter(|acts| acts.list.len() < MAX_ACTS);
        self.depth -= 1;
        self.known.insert(id, acts.clone());
        acts
    }
}

struct Reader<'r, 'f, 'a, 'p> {
    flows: &'r mut Flows<'f, 'a, 'p>,
    program: &'r Program<'a, 'p>,
    body: &'r Body<'p>,
    registers: Vec<Flow>,
    /// What each local may hold, or refer to.
    held: Vec<Places>,
    acts: Acts,
}

impl<'p> Reader<'_, '_, '_, 'p> {
    fn flow(&self, operand: &Operand) -> Flow {
        match operand.source {
            Source::Register(register) => self.registers[register].clone(),
            Source::Local(index) => {
                let is_own = self.body.locals[index].storage == Storage::Own;
                Flow { places: self.held[index].clone(), local: is_own.then_some(index) }
            }
            _ => Flow::default(),
        }
    }

    fn note(&mut self, act: Act) {
        // A release that is repeated after a copy tells the order.
        let is_new = matches!(act, Act::Release(..) | Act::Copy(..)) || !self.acts.list.contains(&act);
        self.acts.list.extend((is_new && self.acts.list.len() < MAX_ACTS).then_some(act));
    }

    fn hand_on(&mut self, flow: &Flow) {
        flow.places.iter().for_each(|place| self.note(Act::HandOn(place.clone(), None)));
    }

    fn lend(&mut self, flow: &Flow, callee: Option<Symbol>) {
        flow.places.iter().for_each(|place| self.note(Act::Lend(place.clone(), callee)));
    }

    fn write(&mut self, to: &Flow, values: &[Place]) {
        match to.local {
            Some(index) => add(&mut self.held[index], values.iter().cloned()),
            None if to.places.is_empty() => values.iter().for_each(|value| self.note(Act::HandOn(value.clone(), None))),
            None => {
                for place in &to.places {
                    values.iter().for_each(|value| self.note(Act::Copy(value.clone(), place.clone())));
                }
            }
        }
    }

    fn is_number(&self, ty: Type) -> bool {
        match self.program.unit.kind(ty) {
            TypeKind::Int { bytes: ..8, .. } => !self.flows.has_int_handles,
            kind => matches!(kind, TypeKind::Bool | TypeKind::Float { .. } | TypeKind::Enum { .. }),
        }
    }

    fn member(&self, whole: &Operand, field: Option<Field>) -> Flow {
        let mut flow = self.flow(whole);
        if let (Some(field), None) = (field, flow.local) {
            let inner = Place { fields: [field].into_iter().collect(), ..Place::at(Root::This) };
            flow.places = flow.places.iter().map(|place| place.extended(&inner)).collect();
        }
        flow
    }

    fn instruction(&mut self, instr: &Instr<'p>) {
        let unit = self.program.unit;
        self.registers[instr.dest] = match &instr.op {
            Op::Global(_) | Op::Part { .. } if self.is_number(instr.ty) => Flow::default(),
            Op::Global(global) => {
                let fields = [Field(global.variable.name.last().name, None)].into_iter().collect();
                Flow { places: [Place { fields, ..Place::at(Root::Global) }].into(), local: None }
            }
            Op::Part { whole, offset, .. } => {
                let class = unit.as_record(whole.ty).filter(|class| !unit.is_model(*class));
                let field = class.and_then(|class| unit.field_at(class, *offset)).filter(|it| it.ty == instr.ty);
                self.member(whole, field.map(|it| Field(it.name, Some(it.variable.name_span))))
            }
            Op::UnseenMember(whole, name) => self.member(whole, Some(Field(*name, None))),
            // A method of a class whose base we cannot see names its members so.
            Op::Undeclared(name) if self.body.this.is_some() => {
                let fields = [Field(*name, None)].into_iter().collect();
                Flow { places: [Place { fields, ..Place::at(Root::This) }].into(), local: None }
            }
            Op::Decay(from) | Op::AddressOf { place: from, .. } | Op::Cast(from) | Op::Offset { pointer: from, .. } => {
                self.flow(from)
            }
            Op::Load { place, .. } if !self.is_number(instr.ty) => {
                let Flow { mut places, local } = self.flow(place);
                places.iter_mut().for_each(|place| place.is_loaded |= local.is_none());
                Flow { places, local: None }
            }
            // An address may be kept in an integer.
            Op::Binary(it) if unit.size_of(instr.ty) == Some(8) && !self.is_number(instr.ty) => self.flow(&it.left),
            Op::Closure(id, captures) => {
                let lambda = self.program.lambda(*id).and_then(|id| Some((id, self.program.body(id, View::Host)?)));
                let own = lambda.as_ref().map_or(0, |(_, body)| body.parameters);
                let args = std::iter::repeat_n(Flow::default(), own).chain(captures.iter().map(|it| self.flow(it)));
                let args = Vec::from_iter(args);
                self.apply(lambda.map(|(id, _)| id), None, &Flow::default(), &args, instr.span)
            }
            Op::Call(call) => self.call(call, instr.span),
            Op::Bind(index, place) => {
                let places = self.flow(place).places;
                return add(&mut self.held[*index], places);
            }
            Op::Store { value, .. } if self.is_number(value.ty) => return,
            Op::Store { place, value: source, .. } | Op::Copy { to: place, from: source, .. } => {
                return self.write(&self.flow(place), &self.flow(source).places);
            }
            Op::Escape(arg) => return self.hand_on(&self.flow(&arg.operand)),
            Op::Unparsed { names, places } => {
                places.iter().for_each(|place| self.hand_on(&self.flow(place)));
                let member = |name: &Symbol| Place {
                    fields: [Field(*name, None)].into_iter().collect(),
                    ..Place::at(Root::This)
                };
                return self.hand_on(&Flow { places: names.iter().map(member).collect(), local: None });
            }
            _ if instr.ty == Type::VOID => return,
            _ => Flow::default(),
        };
    }

    fn call(&mut self, call: &Call<'p>, span: Span) -> Flow {
        let (program, unit) = (self.program, self.program.unit);
        let this = call.this.map_or(Flow::default(), |this| self.flow(&this));
        let args = Vec::from_iter(call.args.iter().map(|arg| self.flow(&arg.operand)));
        let in_role = |at: Option<usize>| at.and_then(|at| args.get(at));
        match &call.callee {
            Callee::Model(it) if it.model.acquires() => {
                let acquired = Acquired { span, call: span, allocator: it.model.allocator };
                let made = Place::made(acquired);
                self.acts.made.push(acquired);
                in_role(it.model.position(Role::Out))
                    .into_iter()
                    .for_each(|out| self.write(out, std::slice::from_ref(&made)));
            }
            // A free of the wrong kind is another rule's.
            Callee::Model(it) if it.model.releases() || (it.model.effect == Effect::Free && it.model.configured) => {
                let given = in_role(it.model.position(Role::Pointer).or(it.model.position(Role::PointerAt)));
                given.into_iter().flat_map(|it| &it.places).for_each(|it| self.note(Act::Release(it.clone(), span)));
            }
            Callee::Model(it) if matches!(it.model.effect, Effect::Reset | Effect::EndContext) => {
                self.note(Act::HandOn(Place::at(Root::This), None))
            }
            Callee::Model(it) if it.model.effect == Effect::Identity => {
                return args.into_iter().next().unwrap_or_default();
            }
            // The address of a variable that holds it may be copied from, or kept.
            Callee::Model(it) => {
                let is_kept = |(at, arg): &(usize, &Flow)| {
                    matches!(
                        (it.model.role(*at), arg.local),
                        (Role::Unknown, _) | (Role::Source | Role::Parameters, Some(_))
                    )
                };
                args.iter().enumerate().filter(is_kept).for_each(|(_, arg)| self.lend(arg, None));
            }
            Callee::Function(id) if let Some(class) = program.function(*id).owner.filter(|it| unit.is_model(*it)) => {
                let is_sequence = matches!(unit.record(class).name.as_str(), "vector" | "array");
                let is_owner = matches!(unit.record(class).name.as_str(), "unique_ptr" | "shared_ptr");
                // A smart pointer's deleter is taken to be right, so its holder has nothing left to release.
                let given = args.iter().filter(|_| is_owner).flat_map(|arg| &arg.places);
                given.for_each(|place| self.note(Act::Release(place.clone(), span)));
                return self.container(this, call, if is_owner { &[] } else { &args }, is_sequence);
            }
            Callee::Unseen(it) if it.is_standard && call.this.is_some() => {
                return self.container(this, call, &args, true);
            }
            Callee::Unseen(it) if matches!(it.kind, UnseenKind::Operator) && it.name != "operator()" => {
                let Some((first, rest)) = args.split_first() else { return Flow::default() };
                rest.iter().for_each(|arg| self.lend(arg, None));
                return first.clone();
            }
            Callee::Function(id) | Callee::Virtual(id) => {
                return self.apply(Some(*id), Some(program.function(*id).name), &this, &args, span);
            }
            Callee::Unseen(it) if matches!(it.kind, UnseenKind::Function) => {
                return self.apply(None, Some(it.name), &this, &args, span);
            }
            _ => return self.apply(None, None, &this, &args, span),
        }
        Flow::default()
    }

    /// A method of one keeps its arguments, and gives a part of what it holds.
    fn container(&mut self, mut this: Flow, call: &Call, args: &[Flow], holds_elements: bool) -> Flow {
        let name = match &call.callee {
            Callee::Function(id) => self.program.function(*id).name,
            Callee::Unseen(it) => it.name,
            _ => symbol!(""),
        };
        let takes_key = matches!(name.as_str(), "erase" | "find" | "count" | "contains" | "at" | "operator[]");
        let mut kept = Vec::new();
        for (arg, written) in args.iter().zip(&call.args) {
            // A parameter that is a number is an index or a count.
            let is_key =
                takes_key || self.program.unit.is_integer(written.operand.ty) || self.is_number(written.operand.ty);
            let is_kept = |place: &&Place| {
                !is_key || matches!(place.root, Root::Made(_)) || place.is_loaded || !place.fields.is_empty()
            };
            kept.extend(arg.places.iter().filter(is_kept).cloned());
        }
        let elements = this.places.iter().map(|place| Place { is_element: true, ..place.clone() }).collect();
        self.write(&Flow { places: elements, ..this }, &kept);
        this.places.iter_mut().for_each(|place| {
            (place.is_loaded, place.is_element) = (place.is_loaded || !holds_elements, holds_elements)
        });
        this
    }

    fn apply(
        &mut self,
        callee: Option<FunctionId>,
        name: Option<Symbol>,
        this: &Flow,
        args: &[Flow],
        span: Span,
    ) -> Flow {
        let is_given_some = args.iter().chain([this]).any(|arg| !arg.places.is_empty());
        let is_worth_reading = |id: FunctionId| {
            let summary = self.flows.functions.summary(id);
            let may_move = is_given_some || summary.globals.as_ref().is_none_or(|names| !names.is_empty());
            summary.manages || (may_move && summary.calls <= 4) || self.program.function(id).is_hidden
        };
        if callee.is_some_and(|id| !is_worth_reading(id)) {
            args.iter().chain([this]).for_each(|arg| self.lend(arg, name));
            return Flow::default();
        }
        let Some(acts) = callee.and_then(|id| self.flows.of(id)) else {
            let places = args.iter().chain([this]).flat_map(|arg| &arg.places);
            places.for_each(|place| self.note(Act::HandOn(place.clone(), name)));
            return Flow::default();
        };
        let given = acts.given();
        let outer = |place: &Place| match place.root {
            Root::This => extend(this, place),
            Root::Parameter(index) => args.get(index).map_or(Flow::default(), |arg| extend(arg, place)),
            Root::Global => Flow { places: [place.clone()].into(), local: None },
            Root::Made(made) => {
                let root = Root::Made(if given.contains(&made) { Acquired { call: span, ..made } } else { made });
                Flow { places: [Place { root, ..place.clone() }].into(), local: None }
            }
        };
        let returned = Vec::from_iter(acts.result.iter().map(outer));
        for act in &acts.list {
            let (flow, to) = match act {
                Act::Copy(from, to) => (outer(from), Some(outer(to))),
                Act::Release(place, _) | Act::HandOn(place, _) | Act::Lend(place, _) | Act::Book(place) => {
                    (outer(place), None)
                }
            };
            let is_handed_out = |place: &Place| matches!(place.root, Root::Made(_)) && acts.result.contains(place);
            match (act, to) {
                (Act::Copy(from, _) | Act::HandOn(from, _) | Act::Lend(from, _), _) if is_handed_out(from) => {
                    flow.places.into_iter().for_each(|it| self.note(Act::Book(it)))
                }
                (Act::Release(_, span), _) => flow.places.into_iter().for_each(|it| self.note(Act::Release(it, *span))),
                (Act::HandOn(_, callee), _) => {
                    flow.places.into_iter().for_each(|it| self.note(Act::HandOn(it, *callee)))
                }
                (Act::Book(_), _) => flow.places.into_iter().for_each(|it| self.note(Act::Book(it))),
                (Act::Lend(_, callee), _) => self.lend(&flow, *callee),
                (Act::Copy(..), to) => self.write(&to.unwrap_or_default(), &flow.places),
            }
        }
        let mut places = Places::new();
        returned.into_iter().for_each(|flow| add(&mut places, flow.places));
        let made = places.iter().filter_map(|place| if let Root::Made(made) = place.root { Some(made) } else { None });
        self.acts.made.extend(made.filter(|made| made.call == span));
        Flow { places, local: None }
    }
}

fn extend(outer: &Flow, inner: &Place) -> Flow {
    match outer.local {
        Some(_) => outer.clone(),
        None => Flow { places: outer.places.iter().map(|place| place.extended(inner)).collect(), local: None },
    }
}
