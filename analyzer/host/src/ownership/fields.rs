//! Structs with no destructor, whose fields one function fills and another releases: which field does that one leave out?

use super::flows::{Act, Flows, Root};
use super::{Acquired, LeftOut, MAX_USERS};
use crate::functions::Functions;
use crate::invariants::mentioning;
use crate::summary::Definition;
use cuda_lint_ir::{Body, Call, Callee, Exit, FunctionId, Instr, Op, Operand, Program, Source, Storage};
use cuda_lint_models::Role;
use cuda_lint_preprocess::{Span, Symbol, View};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::Item;
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    name: Symbol,
    /// Where its struct is named, if that is in sight and has no destructor.
    class: Option<Span>,
}

/// What one function does with fields.
#[derive(Default)]
pub(crate) struct FieldUses {
    filled: Vec<(Field, Acquired)>,
    released: Vec<(Field, Span)>,
    /// The names of those whose pointers go where something else may release them.
    handed_on: FxHashSet<Symbol>,
}

pub(crate) fn left_out(functions: &Functions, function: FunctionId) -> Vec<LeftOut> {
    let (program, project) = (functions.program, functions.program.unit.project());
    // What a program loses at its end is no leak, and only a run from its `main` can tell.
    if !functions.summary(function).manages || project.defines_main(program.unit.root()) {
        return Vec::new();
    }
    let Some(body) = program.body(function, View::Host) else { return Vec::new() };
    let own = read(functions, &body, false);
    let filled = Vec::from_iter(own.filled.iter().filter(|(field, _)| field.class.is_some()));
    let users = |name| mentioning(&functions.summaries, project, name).filter(|users| users.len() <= MAX_USERS);
    let manages = |user: &Definition| functions.summaries.of_definition(*user).manages;
    let release_of = |field: Field| {
        let is_elsewhere = |span: &Span| own.released.iter().all(|(_, own)| own != span);
        users(field.name)?.into_iter().filter(manages).find_map(|user| {
            let uses = uses_of(functions, user).filter(|it| it.filled.is_empty())?;
            uses.released.iter().find(|(other, span)| *other == field && is_elsewhere(span)).map(|(_, span)| *span)
        })
    };
    let is_kept = |name: Symbol| {
        let lets_go = |user: &Definition| {
            uses_of(functions, *user).is_none_or(|it| {
                it.handed_on.contains(&name) || it.released.iter().any(|(field, _)| field.name == name)
            })
        };
        let is_dead = |file: &_| {
            let parsed = project.parsed(*file, View::Host);
            parsed.is_err()
                || parsed.is_ok_and(|it| it.left_out.iter().any(|branch| branch.identifiers.contains(&name)))
        };
        let (likely, others): (Vec<_>, Vec<_>) = users(name)?.into_iter().partition(manages);
        Some(
            !likely.iter().chain(&others).any(lets_go) && !project.sources().files_mentioning(name).iter().any(is_dead),
        )
    };
    let mut judged = FxHashSet::default();
    let judge = |&&(field, acquired): &&(Field, Acquired)| {
        let siblings = filled.iter().filter(|(other, _)| other.class == field.class && other.name != field.name);
        (judged.insert(field.name) && siblings.clone().next().is_some() && is_kept(field.name)?).then_some(())?;
        let sibling = siblings.clone().find_map(|(other, _)| release_of(*other))?;
        Some(LeftOut { field: field.name, acquired, sibling })
    };
    filled.iter().filter_map(judge).collect()
}

/// None if the function cannot be read.
fn uses_of(functions: &Functions, user: Definition) -> Option<Arc<FieldUses>> {
    let summaries = &functions.summaries;
    summaries.shared.field_uses.get_or(user, || {
        let (program, id) = summaries.at_home(user)?;
        let functions = Functions::new(program, summaries.homes, summaries.shared);
        Some(Arc::new(read(&functions, &*program.body(id, View::Host)?, true)))
    })
}

/// Unless `follows_values`, only what it fills is sure to be found.
fn read<'p>(functions: &Functions<'_, 'p>, body: &Body<'p>, follows_values: bool) -> FieldUses {
    let mut uses = FieldUses::default();
    Reader::read(functions, &mut Flows::new(functions), body, follows_values, &mut uses);
    uses
}

/// What a register or a local stands for.
#[derive(Clone, Copy, Default)]
enum Holds {
    #[default]
    Other,
    /// A field, its address, its value, or a place in what it points to.
    Field(Field),
    /// The result of a call, which may be new.
    Result(FunctionId, Span),
}

struct Reader<'r, 'f, 'a, 'p> {
    functions: &'f Functions<'a, 'p>,
    program: &'f Program<'a, 'p>,
    flows: &'r mut Flows<'f, 'a, 'p>,
    body: &'r Body<'p>,
    follows_values: bool,
    registers: Vec<Holds>,
    locals: Vec<Holds>,
    uses: &'r mut FieldUses,
}

impl<'r, 'f, 'a, 'p> Reader<'r, 'f, 'a, 'p> {
    fn read(
        functions: &'f Functions<'a, 'p>,
        flows: &'r mut Flows<'f, 'a, 'p>,
        body: &'r Body<'p>,
        follows_values: bool,
        uses: &'r mut FieldUses,
    ) {
        let (registers, locals) = (vec![Holds::Other; body.registers], vec![Holds::Other; body.locals.len()]);
        let mut reader =
            Reader { functions, program: functions.program, flows, body, follows_values, registers, locals, uses };
        for block in &body.blocks {
            for instr in &block.instrs {
                let result = reader.instruction(instr);
                if instr.ty != Type::VOID {
                    reader.registers[instr.dest] = result;
                }
            }
            if let Exit::Return(Some(result), _) = &block.exit {
                reader.hand_on(result);
            }
        }
    }

    fn holds(&self, operand: &Operand) -> Holds {
        match operand.source {
            Source::Register(register) => self.registers[register],
            Source::Local(index) => self.locals[index],
            _ => Holds::Other,
        }
    }

    fn field(&self, operand: &Operand) -> Option<Field> {
        if let Holds::Field(field) = self.holds(operand) { Some(field) } else { None }
    }

    fn hand_on(&mut self, operand: &Operand) {
        self.uses.handed_on.extend(self.field(operand).map(|field| field.name));
    }

    fn instruction(&mut self, instr: &Instr<'p>) -> Holds {
        let unit = self.program.unit;
        match &instr.op {
            Op::Part { whole, offset, .. } => {
                let class = unit.as_record(whole.ty).filter(|class| !unit.is_model(*class));
                let Some(field) = class.and_then(|class| unit.field_at(class, *offset)) else {
                    return self.holds(whole);
                };
                let definition = unit.record(field.owner).definition;
                let is_destructor =
                    |item: &Item| matches!(item, Item::Function(it) if it.name.last().name.starts_with('~'));
                let is_plain =
                    !definition.incomplete && !definition.union && !definition.members.iter().any(is_destructor);
                return Holds::Field(Field { name: field.name, class: is_plain.then_some(definition.name_span) });
            }
            Op::UnseenMember(_, name) | Op::Undeclared(name) => {
                return Holds::Field(Field { name: *name, class: None });
            }
            Op::Load { .. } if matches!(unit.kind(instr.ty), TypeKind::Float { .. } | TypeKind::Bool) => {}
            Op::Load { place: from, .. }
            | Op::Decay(from)
            | Op::AddressOf { place: from, .. }
            | Op::Cast(from)
            | Op::Offset { pointer: from, .. } => return self.holds(from),
            Op::Binary(it) if unit.size_of(instr.ty) == Some(8) => return self.holds(&it.left),
            Op::Bind(index, value) => self.assign(*index, value),
            Op::Store { place: Operand { source: Source::Local(index), .. }, value, .. }
                if self.body.locals[*index].storage == Storage::Own =>
            {
                self.assign(*index, value)
            }
            Op::Store { place, value, .. } => {
                self.hand_on(value);
                if let (Some(field), Holds::Result(callee, call)) = (self.field(place), self.holds(value)) {
                    self.fill_from(field, callee, call);
                }
            }
            Op::Call(call) => return self.call(call, instr.span),
            Op::Closure(id, captures) => {
                captures.iter().for_each(|it| self.hand_on(it));
                if let Some(body) = self.program.lambda(*id).and_then(|id| self.program.body(id, View::Host)) {
                    Reader::read(self.functions, self.flows, &body, self.follows_values, self.uses);
                }
            }
            Op::Unparsed { names, .. } => self.uses.handed_on.extend(names.iter().copied()),
            Op::Launch(_) | Op::Binary(_) => {}
            op => op.each_operand(&mut |operand| self.hand_on(operand)),
        }
        Holds::Other
    }

    /// A local that stands for several fields is not followed.
    fn assign(&mut self, index: usize, value: &Operand) {
        match (self.locals[index], self.field(value)) {
            (Holds::Field(old), Some(new)) if old != new => self.uses.handed_on.extend([old.name, new.name]),
            (_, Some(new)) => self.locals[index] = Holds::Field(new),
            _ => {}
        }
    }

    /// A function that also keeps what it returns is a pool.
    fn fill_from(&mut self, field: Field, callee: FunctionId, call: Span) {
        let Some(acts) = self.functions.summary(callee).allocates.then(|| self.flows.of(callee)).flatten() else {
            return;
        };
        let [made] = &acts.result[..] else { return };
        let is_kept =
            |act: &Act| matches!(act, Act::Copy(it, _) | Act::HandOn(it, _) | Act::Book(it) if it.root == made.root);
        if let (Root::Made(acquired), false) = (made.root, acts.list.iter().any(is_kept)) {
            self.uses.filled.push((field, Acquired { call, ..acquired }));
        }
    }

    fn call(&mut self, call: &Call<'p>, span: Span) -> Holds {
        let fields = call.args.iter().enumerate().filter_map(|(at, arg)| Some((at, self.field(&arg.operand)?)));
        for (at, field) in Vec::from_iter(fields) {
            match &call.callee {
                Callee::Model(it) if it.model.acquires() && it.model.role(at) == Role::Out => {
                    self.uses.filled.push((field, Acquired { span, call: span, allocator: it.model.allocator }))
                }
                Callee::Model(it) if it.model.releases() => self.uses.released.push((field, span)),
                Callee::Model(it)
                    if !it.model.configured && it.model.role(at) != Role::Unknown && !it.model.on_host => {}
                Callee::Function(id) if self.follows_values && !self.program.function(*id).is_hidden => {
                    self.pass(field, *id, at, span)
                }
                _ => _ = self.uses.handed_on.insert(field.name),
            }
        }
        call.this.iter().for_each(|this| self.hand_on(this));
        if let Callee::Function(id) = call.callee { Holds::Result(id, span) } else { Holds::Other }
    }

    fn pass(&mut self, field: Field, callee: FunctionId, position: usize, span: Span) {
        let (acts, root) = (self.flows.of(callee), Root::Parameter(position));
        let Some(acts) = acts.filter(|it| it.result.iter().all(|place| place.root != root)) else {
            self.uses.handed_on.insert(field.name);
            return;
        };
        for act in &acts.list {
            match act {
                Act::Release(it, _) if it.root == root && it.fields.is_empty() => {
                    self.uses.released.push((field, span))
                }
                Act::Copy(it, _) | Act::HandOn(it, _) if it.root == root => _ = self.uses.handed_on.insert(field.name),
                _ => {}
            }
        }
    }
}
