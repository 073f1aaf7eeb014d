//! What the whole project stores in a field or global. If it is always device memory, then so is
//! the pointer that a function finds there, though the run never saw it allocated.

use super::Machine;
use super::analyzer::Analyzer;
use crate::event::{Context, Event, Observer};
use crate::memory::{ObjectId, Space};
use crate::numbers::Poly;
use crate::site::Site;
use cuda_lint_preprocess::{FileId, Span, Symbol, View};
use cuda_lint_sema::{TypeKind, Unit, visit_functions};
use cuda_lint_syntax::ast::Function;
use std::sync::Arc;

/// A name that more files or functions may write is not worth the search.
const MAX_FILES: usize = 96;
const MAX_WRITERS: usize = 96;
/// A class that holds itself has no innermost member.
const MAX_PATH: usize = 16;

/// A field by its name and the place that declares it, or a global.
pub(super) type Member = (Symbol, Span);

#[derive(Clone)]
pub(super) struct Store {
    /// From the outermost member to the pointer.
    path: Vec<Member>,
    /// None for any other pointer or number.
    stored: Option<Fact>,
}

#[derive(Clone, Copy)]
pub(super) enum Fact {
    /// With the function that allocates it, and where.
    Memory(Space, Symbol, Span),
    Bytes,
}

impl Fact {
    fn space(self) -> Option<Space> {
        match self {
            Fact::Memory(space, ..) => Some(space),
            Fact::Bytes => None,
        }
    }
}

/// Which members are worth the search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asking {
    NearCuda,
    AnyMember,
}

struct Deaf;

impl<'p> Observer<'p> for Deaf {
    fn observe(&mut self, _: &Event, _: &Context<'_, 'p>) -> bool {
        false
    }
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn learn_space(&mut self, id: ObjectId) {
        let Some((holder, offset)) = self.world.object_mut(id).found_in.take_if(|_| self.stores.is_none()) else {
            return;
        };
        if let Some(Fact::Memory(space, function, span)) = self.member_fact(holder, &offset, Asking::NearCuda) {
            let object = self.world.object_mut(id);
            (object.space, object.name, object.origin) = (space, function, Some(Site { span, call: None }));
        }
    }

    /// Whether each term of the number has a member for a factor in which the project only stores pitches or sizes in bytes.
    pub(super) fn counts_bytes(&self, number: &Poly, asking: Asking) -> bool {
        let is_bytes = |sym| {
            self.world
                .found_in(sym)
                .is_some_and(|(holder, offset)| matches!(self.member_fact(*holder, offset, asking), Some(Fact::Bytes)))
        };
        self.stores.is_none()
            && number.constant_part() == 0
            && !number.terms().is_empty()
            && number.terms().iter().all(|(product, _)| product.iter().any(|sym| is_bytes(*sym)))
    }

    fn member_fact(&self, holder: ObjectId, offset: &Poly, asking: Asking) -> Option<Fact> {
        let path = self.member_path(holder, offset);
        // The innermost member speaks for every object of its class; an outer one may say more of its own.
        let mut asked = (0..path.len())
            .rev()
            .map(|start| &path[start..])
            .filter(|path| asking == Asking::AnyMember || self.analyzer.is_gpu_name(path[0].0));
        asked.find_map(|path| self.analyzer.shared.facts.get_or(path.to_vec(), || self.analyzer.fact(path)))
    }

    /// The members that lead from an object's start to the pointer or integer at an offset.
    pub(super) fn member_path(&self, holder: ObjectId, offset: &Poly) -> Vec<Member> {
        let object = self.world.object(holder);
        let declared = object.origin.as_ref().filter(|_| object.permanent && object.space == Space::Global);
        let mut path: Vec<Member> =
            declared.map(|origin| (object.name, Span { start: 0, end: 0, ..origin.span })).into_iter().collect();
        let (mut ty, mut rest) = (object.ty, offset.constant_part().max(0) as u64);
        let is_whole_elements = offset.as_constant().is_some()
            || offset.stride() % self.unit.room_of(self.unit.innermost_element(ty)).max(1) as i64 == 0;
        if !is_whole_elements {
            return Vec::new();
        }
        while path.len() < MAX_PATH {
            ty = self.unit.innermost_element(ty);
            rest %= self.unit.room_of(ty).max(1);
            match self.unit.kind(ty) {
                TypeKind::Pointer(_) | TypeKind::Int { .. } if rest == 0 => return path,
                TypeKind::Record(record) if !self.unit.record(record).definition.union => {
                    let Some(field) = self.unit.field_at(record, rest) else { break };
                    path.push((field.name, field.variable.name_span));
                    (ty, rest) = (field.ty, rest - field.offset);
                }
                _ => break,
            }
        }
        Vec::new()
    }

    fn collected_stores(&mut self) -> Vec<Store> {
        let mut found = Vec::new();
        for (place, value) in self.stores.take().unwrap_or_default() {
            let path = self.member_path(place.object, &place.offset);
            let (targets, whole) = self.world.targets(&value, &Default::default());
            if path.is_empty() {
                continue;
            }
            if !whole {
                let is_bytes = value.as_int().is_some_and(|int| int.measure.is_bytes());
                found.push(Store { path: path.clone(), stored: is_bytes.then_some(Fact::Bytes) });
            }
            for target in targets {
                let object = self.world.object(target.object);
                let came_from = object.found_in.as_ref().map(|(holder, offset)| self.member_path(*holder, offset));
                // Moving a pointer between two objects' own copies of the member says nothing new.
                if came_from.is_none_or(|from| from.last() != path.last()) {
                    let origin = object.origin.as_ref().filter(|_| object.space.is_cuda());
                    found.push(Store {
                        path: path.clone(),
                        stored: origin.map(|origin| Fact::Memory(object.space, object.name, origin.visible().span)),
                    });
                }
            }
        }
        found
    }
}

impl<'p> Analyzer<'_, 'p> {
    fn fact(&self, path: &[Member]) -> Option<Fact> {
        let (project, (name, declared)) = (self.unit.project(), path[0]);
        let sources = project.sources();
        let is_global = declared.end == 0;
        let sees = |file: &&FileId| {
            **file == declared.file
                || sources.included(**file).contains(&declared.file)
                || (is_global && project.distance(declared.file, **file) == 0)
        };
        let mentioning = sources.files_mentioning(name);
        let files: Vec<_> = mentioning.iter().filter(|_| mentioning.len() <= 8 * MAX_FILES).filter(sees).collect();
        let mut writers = Vec::new();
        for &file in files.iter().copied().filter(|_| files.len() <= MAX_FILES) {
            visit_functions(&project.parsed(file, View::Host).ok()?.outline.items, &mut |function| {
                writers.extend(may_write(function, name, path.len() > 1).then_some((file, function)));
            });
        }
        let mut fact: Option<Fact> = None;
        for &(file, function) in writers.iter().filter(|_| writers.len() <= MAX_WRITERS) {
            let stores = self.shared.stores.get_or((file, function.name_span), || self.stores_of(file, function));
            let same = |a: &Member, b: &Member| a == b || (a.0 == b.0 && a.1.end == 0 && b.1.end == 0);
            let concerns = |store: &&Store| {
                store.path.len() >= path.len()
                    && store.path.iter().rev().zip(path.iter().rev()).all(|(a, b)| same(a, b))
            };
            for store in stores.as_ref()?.iter().filter(concerns) {
                let stored = store.stored?;
                (fact.get_or_insert(stored).space() == stored.space()).then_some(())?;
            }
        }
        fact
    }

    /// None if the function cannot be read. It gets a unit of its own, so the result does not depend on who asks.
    fn stores_of(&self, file: FileId, function: &'p Function) -> Option<Arc<[Store]>> {
        function.body.as_ref()?.parse().ok()?;
        let unit = Unit::new(self.unit.project(), file);
        let entry = unit.functions_of(file, &mut |other| std::ptr::eq(other, function)).pop()?;
        let program = cuda_lint_ir::Program::new(&unit, self.program.models);
        let (analyzer, mut deaf) = (Analyzer::new(&program, self.shared), Deaf);
        let mut machine = Machine::new(&analyzer, &mut deaf);
        machine.stores = Some(Vec::new());
        machine.run_entry(&entry);
        Some(machine.collected_stores().into())
    }
}

/// Whether the name is assigned, initialised, swapped or has its address taken; or, for an object, is given to a method that may fill it.
fn may_write(function: &Function, name: Symbol, is_object: bool) -> bool {
    let Some(body) =
        function.body.as_ref().filter(|body| !function.traits.global && body.identifiers().contains(&name))
    else {
        return false;
    };
    let tokens = body.tokens();
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text.as_str());
    (0..tokens.len()).filter(|index| tokens[*index].text == name).any(|index| {
        let mut start = index;
        while start >= 2 && matches!(text(start - 1), "." | "->") {
            start -= 2;
        }
        let before = |distance: usize| text(start.wrapping_sub(distance));
        let has_arguments = text(index + 3) == "(" && text(index + 4) != ")" && !text(index + 2).starts_with("copy");
        let subscripted = text(index + 1) == "[" && (index..index + 8).any(|at| text(at) == "]" && text(at + 1) == "=");
        matches!(text(index + 1), "=" | "(" | "{")
            || subscripted
            || before(1) == "&"
            || (before(1) == "(" && (before(2) == "&" || before(2) == "swap" || before(2).contains("lloc")))
            || (is_object && text(index + 1) == "." && has_arguments)
    })
}
