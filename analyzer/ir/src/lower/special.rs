//! A class's special members: choosing constructors, assignments and destructors, and writing the compiler's own.

use super::builder::Builder;
use super::conversions::{self, escape, forget};
use super::names::{as_base, part};
use super::term::{Kind, Term};
use super::{calls, objects};
use crate::body::*;
use crate::program::Special;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Callable, Entity, Instance, RecordId, Selection, Type, TypeKind};
use std::rc::Rc;

/// The constructors and destructors of a longer array are not run.
const MAX_ELEMENTS: u64 = 8;
/// A template's members can be of new classes for ever.
const MAX_MEMBER_DEPTH: usize = 48;

#[derive(Clone, Copy)]
pub(crate) struct ClassTraits {
    needs_destructor: bool,
    /// The compiler's copy is one of bytes.
    copies_bytes: bool,
}

const PLAIN: ClassTraits = ClassTraits { needs_destructor: false, copies_bytes: true };

fn traits(b: &Builder, ty: Type, depth: usize) -> ClassTraits {
    let unit = b.unit;
    let record =
        unit.as_record(unit.innermost_element(ty)).filter(|it| !unit.is_trivial(*it) && depth < MAX_MEMBER_DEPTH);
    let Some(record) = record else { return PLAIN };
    if let Some(known) = b.program.classes.borrow().get(&record) {
        return *known;
    }
    b.program.classes.borrow_mut().insert(record, PLAIN);
    let info = unit.record(record);
    let is_own = destructor(b, record).is_some() || may_hide_destructor(b, record);
    let copies_itself = [info.name, symbol!("operator=")].into_iter().any(|name| declares_copying(b, record, name));
    let mut all = ClassTraits { needs_destructor: is_own, copies_bytes: !is_own && !copies_itself };
    for part in parts_of(b, record).into_iter().map(|(ty, _)| traits(b, ty, depth + 1)) {
        all.needs_destructor |= part.needs_destructor && !info.definition.union;
        all.copies_bytes &= part.copies_bytes;
    }
    b.program.classes.borrow_mut().insert(record, all);
    all
}

pub(super) fn needs_destructor(b: &Builder, ty: Type) -> bool {
    traits(b, ty, 0).needs_destructor
}

/// The bases and then the fields, with their offsets.
fn parts_of(b: &Builder, record: RecordId) -> Vec<(Type, u64)> {
    let layout = b.unit.layout(record);
    layout.bases.iter().copied().chain(layout.fields.iter().map(|field| (field.ty, field.offset))).collect()
}

fn destructor<'p>(b: &Builder<'_, 'p>, record: RecordId) -> Option<Rc<Instance<'p>>> {
    let name = b.unit.record(record).definition.destructors().next()?.name.last().name;
    let Entity::Functions(overloads, _) = b.unit.member(record, name)? else { return None };
    let Selection::One(instance) = b.unit.select(&overloads, None, &[]) else { return None };
    (!instance.traits().defaulted).then_some(instance)
}

/// Of several destructors, constraints choose one, and we do not evaluate those.
fn may_hide_destructor(b: &Builder, record: RecordId) -> bool {
    let definition = b.unit.record(record).definition;
    definition.incomplete || definition.destructors().count() > 1
}

fn derives_from(b: &Builder, ty: Type, base: RecordId) -> bool {
    b.unit.as_record(ty).is_some_and(|own| b.unit.base_offset(own, base).is_some())
}

/// Whether the class writes a constructor or an assignment of this name that takes its own kind.
fn declares_copying<'p>(b: &Builder<'_, 'p>, record: RecordId, name: Symbol) -> bool {
    let copies = |own: &Callable<'p>| {
        let takes = own.function.params.first().map(|param| b.unit.decay(b.unit.resolve_type(&param.ty, own.scope)));
        !own.function.traits.defaulted && takes.and_then(|ty| b.unit.as_record(ty)) == Some(record)
    };
    b.unit.own_functions(record, name).iter().any(copies)
}

fn is_defaulted(selection: &Selection) -> bool {
    matches!(selection, Selection::One(instance) if instance.traits().defaulted)
}

pub(super) fn construct(b: &mut Builder, place: &Term, record: RecordId, args: Vec<Term>) {
    let (unit, info) = (b.unit, b.unit.record(record));
    let selection = unit.constructors(record).map_or(Selection::None, |all| calls::choose(b, &all, None, &args));
    let copies = matches!(&args[..], [only] if only.in_memory() && derives_from(b, only.ty(), record));
    let takes_class =
        |instance: &Instance| instance.params.first().and_then(|ty| unit.as_record(unit.decay(*ty))).is_some();
    match &selection {
        Selection::One(instance) if !instance.traits().defaulted && (!copies || takes_class(instance)) => {
            let span = if copies { args[0].span() } else { place.span() };
            if b.nested(|b| calls::invoke(b, instance, Some(place.as_place()), args, span)).is_none() {
                forget(b, place);
            }
        }
        _ if copies
            && !info.definition.incomplete
            && (is_defaulted(&selection) || !declares_copying(b, record, info.name)) =>
        {
            copy(b, place, &args[0], false)
        }
        Selection::One(_) | Selection::None if args.is_empty() && !info.definition.incomplete => {
            call(b, Special::Default, place, None)
        }
        _ if let [only] = &args[..]
            && let Some(converted) = conversions::by_operator(b, only, place.ty())
            && b.nested(|b| objects::initialize(b, place, converted)).is_some() => {}
        _ => {
            let callee = Unseen {
                is_standard: unit.is_model(record) || unit.is_trivial(record),
                ..calls::plain(info.name, UnseenKind::Constructor)
            };
            let args = calls::as_written(b, &args);
            calls::emit(b, Callee::Unseen(callee), Some(place.operand), args, Type::VOID, place.span());
        }
    }
}

/// `place = source`
pub(super) fn assign(b: &mut Builder, place: &Term, source: Term, span: Span) {
    let unit = b.unit;
    let Some(record) = unit.as_record(place.ty()) else { return objects::initialize(b, place, source) };
    let (name, is_own_kind) = (symbol!("operator="), derives_from(b, source.ty(), record));
    let selection =
        match unit.member(record, name).filter(|_| !is_own_kind || !unit.own_functions(record, name).is_empty()) {
            Some(Entity::Functions(overloads, _)) => unit.select(&overloads, None, &[source.shape()]),
            _ => Selection::None,
        };
    let is_beyond_us = (declares_copying(b, record, name) && !is_defaulted(&selection))
        || unit.record(record).definition.incomplete
        || (unit.is_unresolved(source.ty()) && !source.is_list());
    match selection {
        Selection::One(instance) if !instance.traits().defaulted => {
            drop(calls::invoke(b, &instance, Some(place.as_place()), vec![source], span))
        }
        _ if is_beyond_us && !unit.is_trivial(record) => {
            escape(b, &source);
            forget(b, place);
        }
        _ => {
            let source =
                if is_own_kind && source.in_memory() { source } else { conversions::cast(b, source, place.ty(), span) };
            copy(b, place, &source, true);
        }
    }
}

/// What the compiler's own copy constructor or assignment does.
fn copy(b: &mut Builder, place: &Term, source: &Term, assigns: bool) {
    let source = as_base(b, source, place.ty());
    match traits(b, place.ty(), 0).copies_bytes {
        true => b.emit(Op::Copy { to: place.operand, from: source.operand, kind: CopyKind::Bytes }, source.span()),
        false => call(b, Special::Copy { assigns, moves: !source.is_lvalue() }, place, Some(&source)),
    }
}

pub(super) fn destroy(b: &mut Builder, place: &Term) {
    if !needs_destructor(b, place.ty()) {
        return;
    }
    let record = b.unit.as_record(place.ty());
    let own = record
        .filter(|it| !parts_of(b, *it).iter().any(|(ty, _)| needs_destructor(b, *ty)))
        .and_then(|it| destructor(b, it));
    match own {
        Some(destructor) => drop(calls::invoke(b, &destructor, Some(place.as_place()), Vec::new(), place.span())),
        None => call(b, Special::Destroy, place, None),
    }
}

/// Code that we do not follow ends the object.
pub(super) fn destroy_unseen(b: &mut Builder, place: &Term) {
    calls::unseen(b, calls::plain(symbol!("~"), UnseenKind::Method), Some(place.clone()), Vec::new(), place.span());
}

pub(super) fn call(b: &mut Builder, special: Special, place: &Term, source: Option<&Term>) {
    let span = source.unwrap_or(place).span();
    let id = b.program.special(special, place.ty(), span);
    let args = source.map(|source| Argument::place(source.operand)).into_iter().collect();
    calls::emit(b, Callee::Function(id), Some(place.operand), args, Type::VOID, span);
}

/// The body of one that the compiler writes.
pub(super) fn lower(b: &mut Builder, special: Special, this: &Term, source: Option<Term>) {
    let parts = match b.unit.kind(this.ty()) {
        TypeKind::Record(record) if special == Special::Default => {
            objects::parts(b, this, record, &mut |_, _| None, &mut |_, _| None);
            return b.end_statement();
        }
        TypeKind::Record(record) => parts_of(b, record),
        TypeKind::Array(element, Some(count @ 0..=MAX_ELEMENTS)) => {
            (0..count).map(|index| (element, index * b.unit.room_of(element))).collect()
        }
        _ => {
            source.iter().for_each(|source| escape(b, source));
            return forget(b, this);
        }
    };
    match (special, source) {
        (Special::Copy { assigns, moves }, Some(source)) => {
            let source = if moves { Term { kind: Kind::Expiring, ..source } } else { source };
            copy_parts(b, this, &source, &parts, assigns)
        }
        (Special::Destroy, _) => destroy_parts(b, this, &parts),
        _ => parts.iter().for_each(|&(ty, offset)| {
            let element = part(b, this, offset, ty);
            objects::default_initialize(b, &element, false);
        }),
    }
    b.end_statement();
}

fn copy_parts(b: &mut Builder, this: &Term, source: &Term, parts: &[(Type, u64)], assigns: bool) {
    let is_owner = b.unit.as_record(this.ty()).is_some_and(|record| destructor(b, record).is_some());
    for &(ty, offset) in parts {
        let (to, from) = (part(b, this, offset, ty), part(b, source, offset, ty));
        match b.unit.kind(ty) {
            _ if traits(b, ty, 0).copies_bytes => {
                let kind = if is_owner { CopyKind::Shallow } else { CopyKind::Bytes };
                b.emit(Op::Copy { to: to.operand, from: from.operand, kind }, source.span())
            }
            TypeKind::Record(_) if assigns => assign(b, &to, from, source.span()),
            TypeKind::Record(_) => objects::initialize(b, &to, from),
            _ => copy(b, &to, &from, assigns),
        }
        b.end_statement();
    }
}

fn destroy_parts(b: &mut Builder, this: &Term, parts: &[(Type, u64)]) {
    let record = b.unit.as_record(this.ty());
    let definition = record.map(|record| b.unit.record(record).definition);
    match record.and_then(|record| destructor(b, record)) {
        Some(destructor) => drop(calls::invoke(b, &destructor, Some(this.clone()), Vec::new(), this.span())),
        None if record.is_some_and(|it| may_hide_destructor(b, it)) => destroy_unseen(b, this),
        None => {}
    }
    for &(ty, offset) in parts.iter().rev().filter(|_| !definition.is_some_and(|it| it.union)) {
        if needs_destructor(b, ty) {
            let part = part(b, this, offset, ty);
            destroy(b, &part);
            b.end_statement();
        }
    }
}
