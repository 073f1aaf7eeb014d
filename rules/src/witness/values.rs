//! Each input's value, from what the host knew and what the run chose.

use super::{Part, Value};
use cuda_lint_ir::Program;
use cuda_lint_kernel::{Choices, Chosen, Input, Number, Root};
use cuda_lint_sema::{Type, TypeKind, Unit};
use std::collections::{BTreeMap, VecDeque};

/// How many pointers deep, and in how many members of one object, pointers are sought that the run needed nothing of.
const MAX_DEPTH: usize = 2;
const MAX_MEMBERS: usize = 1024;

pub(super) struct Describer<'a, 'p> {
    program: &'a Program<'a, 'p>,
    choices: Option<&'a Choices>,
    /// The host's number for each buffer, if it knew of it.
    buffers: Vec<Option<usize>>,
}

impl<'a, 'p> Describer<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, choices: Option<&'a Choices>) -> Self {
        Describer { program, choices, buffers: Vec::new() }
    }

    /// A number of the launch, unless the run did without it.
    pub fn known(&self, number: Option<Number>) -> Option<i64> {
        number.filter(|it| !it.guessed || self.choices.is_none_or(|it| it.keeps_picks)).map(|it| it.value)
    }

    pub fn root(&mut self, root: Root, ty: Type, input: &Input) -> Value {
        let chosen =
            Vec::from_iter(self.choices.iter().flat_map(|it| &it.values).filter(|it| it.location.root == root));
        match input {
            Input::Callable(callable, _) => Value::Function(self.program.name_of(*callable).map(|it| it.to_string())),
            _ if !self.program.unit.is_aggregate(ty) => self.scalar(ty, input, &chosen, 0),
            Input::Record(known) => Value::Parts(self.parts(ty, known, &chosen, 0)),
            _ => Value::Parts(self.parts(ty, &[], &chosen, 0)),
        }
    }

    /// `chosen` lie at the scalar or behind it, and it is reached through `depth` pointers.
    fn scalar(&mut self, ty: Type, input: &Input, chosen: &[&Chosen], depth: usize) -> Value {
        let unit = self.program.unit;
        let (own, behind): (Vec<&Chosen>, _) = chosen.iter().partition(|it| it.location.offsets.len() == depth + 1);
        match (input, own.first()) {
            (Input::Null, _) => Value::Null,
            (Input::Callable(callable, _), _) => {
                Value::Function(self.program.name_of(*callable).map(|it| it.to_string()))
            }
            (_, Some(own)) => Value::Integer { value: unit.wrap(own.value, own.ty), is_chosen: true },
            (Input::Int(number), _) => Value::Integer { value: number.value, is_chosen: number.guessed },
            _ if matches!(input, Input::Pointer(_)) || unit.is_pointer(ty) || !behind.is_empty() => {
                let known = if let Input::Pointer(buffer) = input { Some(buffer) } else { None };
                let id = known.map(|it| it.id);
                let buffer = self.buffers.iter().position(|it| id.is_some() && *it == id).unwrap_or_else(|| {
                    self.buffers.push(id);
                    self.buffers.len() - 1
                });
                let offset = known.and_then(|it| self.known(it.offset)).unwrap_or(0);
                let size = known.and_then(|it| self.known(it.size));
                Value::Pointer { buffer, offset, size, contents: self.parts(ty, &[], &behind, depth + 1) }
            }
            _ => Value::Any,
        }
    }

    /// Of a class or an array, or of what a pointer points to.
    fn parts(&mut self, ty: Type, known: &[(u64, Input)], chosen: &[&Chosen], depth: usize) -> Vec<Part> {
        let unit = self.program.unit;
        let mut found: BTreeMap<i64, (&Input, Vec<&Chosen>)> = BTreeMap::new();
        let whole = if depth > 0 { unit.element(ty) } else { Some(ty) };
        let pointers = whole.filter(|_| depth < MAX_DEPTH).map_or(Vec::new(), |whole| pointers_in(unit, whole));
        found.extend(pointers.into_iter().map(|offset| (offset as i64, (&Input::Unknown, Vec::new()))));
        found.extend(known.iter().map(|(offset, input)| (*offset as i64, (input, Vec::new()))));
        for it in chosen {
            found.entry(it.location.offsets[depth]).or_insert((&Input::Unknown, Vec::new())).1.push(it);
        }
        let part = |(offset, (input, chosen)): (i64, (&Input, Vec<&Chosen>))| {
            let read_as =
                chosen.first().map(|it| if it.location.offsets.len() > depth + 1 { Type::VOID_POINTER } else { it.ty });
            let is_same = |declared: Type| {
                read_as.is_none_or(|it| {
                    (unit.is_integer(it), unit.room_of(it)) == (unit.is_integer(declared), unit.room_of(declared))
                })
            };
            let declared = u64::try_from(offset).ok().and_then(|offset| path_to(unit, ty, offset, depth > 0));
            let (path, declared) = declared.filter(|(_, declared)| is_same(*declared)).unzip();
            // The members of a library's class are its own business, but our model has them in their places.
            let is_of_library =
                |record| unit.is_model(record) && !unit.namespace_of(unit.record(record).scope).is_empty();
            let path = path.filter(|_| !unit.as_record(ty).is_some_and(is_of_library));
            let ty = declared.or(read_as)?;
            let value = self.scalar(ty, input, &chosen, depth);
            (!matches!(value, Value::Any)).then(|| Part { path, offset, bytes: unit.room_of(ty), value })
        };
        found.into_iter().filter_map(part).collect()
    }
}

/// Their offsets.
fn pointers_in(unit: &Unit, ty: Type) -> Vec<u64> {
    let (mut offsets, mut queue) = (Vec::new(), VecDeque::from([(ty, 0)]));
    for _ in 0..MAX_MEMBERS {
        let Some((ty, start)) = queue.pop_front() else { break };
        match unit.kind(ty) {
            TypeKind::Pointer(_) => offsets.push(start),
            TypeKind::Array(element, Some(count)) if unit.is_pointer(element) || unit.is_aggregate(element) => {
                let starts = (0..count.min(MAX_MEMBERS as u64)).map(|index| start + index * unit.room_of(element));
                queue.extend(starts.map(|start| (element, start)));
            }
            TypeKind::Record(record) => {
                let layout = unit.layout(record);
                let parts = layout.bases.iter().copied().chain(layout.fields.iter().map(|it| (it.ty, it.offset)));
                queue.extend(parts.map(|(part, offset)| (part, start + offset)));
            }
            _ => {}
        }
    }
    offsets
}

/// The members and indices that lead to the scalar at an offset, and its type.
fn path_to(unit: &Unit, ty: Type, offset: u64, is_behind: bool) -> Option<(String, Type)> {
    let (step, inner, rest) = match (unit.kind(ty), unit.element(ty)) {
        (kind, Some(element)) if is_behind || matches!(kind, TypeKind::Array(..)) => {
            let room = Some(unit.room_of(element)).filter(|room| *room > 0 && element != Type::VOID)?;
            (format!("[{}]", offset / room), element, offset % room)
        }
        (TypeKind::Record(record), _) => {
            let field = unit.field_at(record, offset).filter(|field| field.ty != ty)?;
            let step = if field.name.is_empty() { String::new() } else { format!(".{}", field.name) };
            (step, field.ty, offset - field.offset)
        }
        _ => return (offset == 0 && !is_behind).then(|| (String::new(), ty)),
    };
    path_to(unit, inner, rest, false).map(|(path, ty)| (step + &path, ty))
}
