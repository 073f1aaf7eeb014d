//! Which members a class must release, and whether anything does. This needs no object of the class in sight.

mod borrowed;
mod fields;
mod flows;
mod growth;
mod lazy;
mod pools;

pub(crate) use borrowed::unreleased;
pub(crate) use fields::{FieldUses, left_out};
pub(crate) use growth::{overwritten, regrown};
pub(crate) use lazy::remade;
pub(crate) use pools::{Pool, pool};

use crate::functions::Functions;
use crate::invariants::mentioning;
use crate::summary::{Definition, Parameters};
use cuda_lint_ir::{FunctionId, Op};
use cuda_lint_models::Allocator;
use cuda_lint_preprocess::{Span, Symbol, View};
use cuda_lint_sema::{RecordId, TypeKind};
use cuda_lint_syntax::ast::{Item, Record};
pub(crate) use flows::Acts;
use flows::{Act, Field, Flows, Place, Root};
use std::sync::Arc;

/// A name that more functions mention is not searched for.
pub(crate) const MAX_USERS: usize = 512;

/// A call that makes memory or a handle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Acquired {
    pub span: Span,
    /// The outermost call that hands it out; with no helper, the same.
    pub call: Span,
    pub allocator: Allocator,
}

/// A member that its class fills, and that the destructor leaves.
pub struct Forgotten {
    pub member: Symbol,
    pub acquired: Acquired,
}

/// Something that is made under a test of a flag which nothing sets.
pub struct Remade {
    pub acquired: Acquired,
    pub flag: Symbol,
    pub test: Span,
}

/// A field that nothing releases, though a function releases another that is filled along with it.
pub struct LeftOut {
    pub field: Symbol,
    pub acquired: Acquired,
    pub sibling: Span,
}

/// A buffer that is replaced, and not released.
pub struct Regrown {
    pub acquired: Acquired,
    pub buffer: Symbol,
    pub earlier: Earlier,
}

/// What shows that there is an old buffer.
pub enum Earlier {
    /// This test finds it to be of the wrong size.
    Test(Span),
    /// A constructor makes it here.
    Constructor(Span),
}

/// A member that the destructor releases, and a move assignment only stores over.
pub struct Overwritten {
    pub member: Symbol,
    pub store: Span,
    pub release: Span,
}

/// Something that a function never releases, though it releases another that it lends to the same code.
pub struct Unreleased {
    pub acquired: Acquired,
    pub sibling: Span,
}

struct Method {
    id: FunctionId,
    acts: Arc<Acts>,
}

struct Class<'f, 'a, 'p> {
    functions: &'f Functions<'a, 'p>,
    record: RecordId,
    methods: Vec<Method>,
    /// Of the destructor, with those of the bases and members.
    end: Arc<Acts>,
}

pub(crate) fn forgotten(functions: &Functions, destructor: FunctionId) -> Vec<Forgotten> {
    let Some(class) = Class::of(functions, destructor) else { return Vec::new() };
    let (mut found, mut judged) = (Vec::new(), Vec::new());
    for method in &class.methods {
        for act in &method.acts.list {
            let Act::Copy(Place { root: Root::Made(acquired), .. }, member) = act else { continue };
            let Some(field) = member.fields.last().filter(|_| member.root == Root::This && !member.is_indirect) else {
                continue;
            };
            if !judged.contains(member) {
                judged.push(member.clone());
                found.extend(
                    class.forgets(member, *acquired).then_some(Forgotten { member: field.0, acquired: *acquired }),
                );
            }
        }
    }
    found
}

/// Whether some function names the global, and releases without allocating.
pub(crate) fn may_be_emptied(functions: &Functions, global: Symbol) -> bool {
    let users = mentioning(&functions.summaries, functions.program.unit.project(), global);
    let empties = |user: &Definition| {
        let summary = functions.summaries.of_definition(*user);
        !summary.allocates && (summary.manages || summary.may_wait && !summary.uses_gpu)
    };
    users.is_none_or(|users| users.len() > MAX_USERS || users.iter().any(empties))
}

/// The releases of a field that are not followed by a new value for it.
fn last_release(acts: &Acts, field: Field) -> Option<Span> {
    acts.list.iter().rev().find_map(|act| match act {
        Act::Release(place, span) if place.ends_in(field) => Some(Some(*span)),
        Act::Copy(_, place) if place.ends_in(field) => Some(None),
        _ => None,
    })?
}

fn releases(acts: &Acts) -> impl Iterator<Item = &Place> {
    acts.list.iter().filter_map(|act| if let Act::Release(place, _) = act { Some(place) } else { None })
}

impl<'f, 'a, 'p> Class<'f, 'a, 'p> {
    /// None unless the function is the destructor of a class that makes something.
    fn of(functions: &'f Functions<'a, 'p>, destructor: FunctionId) -> Option<Self> {
        let (program, unit) = (functions.program, functions.program.unit);
        let function = Some(program.function(destructor)).filter(|it| it.is_destructor())?;
        let is_plain = |class: &Record| !class.incomplete && class.destructors().count() <= 1;
        let record = function.owner.filter(|it| is_plain(unit.record(*it).definition))?;
        let name = |item: &Item| if let Item::Function(it) = item { Some(it.name.last().name) } else { None };
        let mut names = Vec::from_iter(unit.record(record).definition.members.iter().filter_map(name));
        names.sort_by_key(|name| name.as_str());
        names.dedup();
        let all = names.into_iter().filter(|name| *name != function.name).flat_map(|it| unit.own_functions(record, it));
        let ids = all.filter(|it| !it.function.traits.device || it.function.traits.host);
        let ids = Vec::from_iter(ids.map(|it| program.declared(&unit.generic_instance(it))));
        ids.iter().any(|id| functions.summary(*id).manages).then_some(())?;
        let mut flows = Flows::new(functions);
        let methods = ids.into_iter().filter_map(|id| Some(Method { id, acts: flows.of(id)? })).collect();
        // The destructor that is being judged may be one of several, each for another build.
        let whole = flows.of(program.destructor(unit.intern(TypeKind::Record(record)), function.span))?;
        let list = whole.list.iter().chain(&flows.of(destructor)?.list).cloned().collect();
        Some(Class { functions, record, methods, end: Arc::new(Acts { list, ..Acts::default() }) })
    }

    fn forgets(&self, member: &Place, acquired: Acquired) -> bool {
        let ends = |place: &Place| {
            self.end.list.iter().any(|act| match act {
                Act::Lend(..) | Act::Book(_) => false,
                Act::Release(other, _) | Act::HandOn(other, _) | Act::Copy(other, _) => {
                    other.covers(place)
                        || place.covers(other)
                        || place.fields.last().is_some_and(|it| other.ends_in(*it))
                }
            })
        };
        if ends(member) {
            return false;
        }
        // A destructor that releases other members shows that the class means to own what it makes.
        let is_owner = releases(&self.end).any(|place| place.root == Root::This);
        let takes_back =
            self.methods.iter().flat_map(|it| releases(&it.acts)).any(|it| matches!(it.root, Root::Parameter(_)));
        // A container, or a member of unknown type, may merely list what a method frees or is given back later.
        let may_list = member.is_element || member.fields.last().is_some_and(|field| field.1.is_none());
        let mut holders = vec![member.clone()];
        for method in &self.methods {
            let fills = |to: &Place| method.acts.list.contains(&Act::Copy(Place::made(acquired), to.clone()));
            let is_own = |place: &Place| place.root == Root::Made(acquired);
            if may_list && (releases(&method.acts).any(is_own) || (takes_back && method.acts.result.iter().any(is_own)))
            {
                return false;
            }
            for act in &method.acts.list {
                match act {
                    Act::Book(place) if place.root == Root::Made(acquired) && !is_owner => return false,
                    Act::HandOn(place, _) if place.root == Root::Made(acquired) && !is_owner => return false,
                    Act::HandOn(place, _) if !is_owner && place.covers(member) && !place.fields.is_empty() => {
                        return false;
                    }
                    Act::Copy(from, to) if from.root == Root::Made(acquired) && fills(member) && !to.covers(member) => {
                        if to.root != Root::This || to.is_indirect {
                            return false;
                        }
                        holders.push(to.clone());
                    }
                    Act::Copy(from, to) if from.covers(member) && !from.fields.is_empty() => {
                        if to.fields.is_empty() && !is_owner {
                            return false;
                        }
                        holders.extend((!to.fields.is_empty() && !holders.contains(to)).then(|| to.clone()));
                    }
                    _ => {}
                }
            }
        }
        (is_owner || !self.has_static_instance())
            && !holders.iter().any(|it| ends(it) || it.fields.last().is_some_and(|it| self.is_released_elsewhere(*it)))
    }

    /// Where a constructor fills the member, if each surely does and nothing but the destructor gives it up.
    fn made_by_constructors(&self, member: Symbol) -> Option<Span> {
        let (program, unit) = (self.functions.program, self.functions.program.unit);
        let is_member = |it: &Place| it.root == Root::This && matches!(it.fields[..], [only] if only.0 == member);
        let field = *releases(&self.end).find(|it| is_member(it))?.fields.first()?;
        let gives_up = |method: &Method| {
            let takes =
                |act: &Act| matches!(act, Act::Release(it, _) | Act::HandOn(it, _) | Act::Copy(it, _) if is_member(it));
            let changes = || self.functions.summary(method.id).changes.meets(Parameters::THIS);
            method.acts.list.iter().any(takes) || (method.acts.result.iter().any(is_member) && changes())
        };
        let fills = |method: &Method| {
            let body = program.body(method.id, View::Host)?;
            method.acts.list.iter().find_map(|act| match act {
                Act::Copy(Place { root: Root::Made(acquired), .. }, to) if is_member(to) => {
                    growth::always_runs(&body, acquired.span).then_some(acquired.call)
                }
                _ => None,
            })
        };
        let constructors = self.methods.iter().filter(|it| program.function(it.id).is_constructor(unit));
        let made = Vec::from_iter(constructors.filter_map(fills));
        let declared = unit.constructors(self.record)?.iter().filter(|it| !it.function.traits.deleted).count();
        let is_sure = made.len() == declared
            && !self.methods.iter().any(gives_up)
            && !self.is_released_elsewhere(field)
            && !self.outsider(member, field, |acts| releases(acts).any(|it| it.ends_in(field)));
        made.first().copied().filter(|_| is_sure)
    }

    /// Such an object lasts as long as the program.
    fn has_static_instance(&self) -> bool {
        let (program, unit) = (self.functions.program, self.functions.program.unit);
        let is_instance = |ty| unit.as_record(unit.element(ty).unwrap_or(ty)) == Some(self.record);
        let mut bodies = self.methods.iter().filter_map(|method| program.body(method.id, View::Host));
        bodies.any(|body| body.instrs().any(|instr| matches!(instr.op, Op::Global(_)) && is_instance(instr.ty)))
    }

    /// Whether a function other than the destructor is there to release the field for good.
    fn is_released_elsewhere(&self, field: Field) -> bool {
        let program = self.functions.program;
        let is_for_users = |method: &Method| {
            let Some(release) = last_release(&method.acts, field) else { return false };
            let mirrors_destructor = releases(&method.acts).any(|own| releases(&self.end).any(|it| it.covers(own)));
            let makes_room = |other: &Method| {
                last_release(&other.acts, field).is_none()
                    && other.acts.list.iter().any(|act| matches!(act, Act::Release(_, span) if *span == release))
            };
            let is_temporary = method.acts.list.iter().any(|act| matches!(act, Act::Copy(_, to) if to.ends_in(field)));
            let is_called = || self.outsider_releases(program.function(method.id).name, field);
            is_temporary || (!mirrors_destructor && (!self.methods.iter().any(makes_room) || is_called()))
        };
        let gives = |method: &&Method| method.acts.result.iter().any(|place| place.ends_in(field));
        let getters = self.methods.iter().filter(gives).map(|method| program.function(method.id).name);
        self.methods.iter().any(is_for_users)
            || getters.chain([field.0]).any(|name| self.outsider_releases(name, field))
    }

    /// Whether a function outside the class mentions the name and releases the field.
    fn outsider_releases(&self, name: Symbol, field: Field) -> bool {
        self.outsider(name, field, |acts| last_release(acts, field).is_some())
    }

    fn outsider(&self, name: Symbol, field: Field, releases: impl Fn(&Acts) -> bool) -> bool {
        let (summaries, unit) = (&self.functions.summaries, self.functions.program.unit);
        let (sources, class) = (unit.project().sources(), unit.record(self.record).definition);
        let home = field.1.map_or(class.name_span.file, |declared| declared.file);
        let sees = |user: &Definition| user.0 == home || sources.included(user.0).contains(&home);
        let Some(users) = mentioning(summaries, unit.project(), name) else { return name == field.0 };
        let users = Vec::from_iter(users.into_iter().filter(sees));
        if users.len() > MAX_USERS {
            return name == field.0;
        }
        users.into_iter().filter(|user| summaries.of_definition(*user).manages).any(|user| {
            let Some((program, id)) = summaries.at_home(user) else { return false };
            let owner = program.function(id).owner.map(|it| program.unit.record(it).definition.name_span);
            let functions = Functions::new(program, summaries.homes, summaries.shared);
            owner != Some(class.name_span) && Flows::new(&functions).of(id).is_none_or(|acts| releases(&acts))
        })
    }
}
