//! Initialising objects: from values, lists and a constructor's initialisers.

use super::builder::Builder;
use super::conversions::{self, escape, forget};
use super::expressions::arguments;
use super::names::{self, part};
use super::term::{Items, Kind, Term};
use super::{calls, declarations, special};
use crate::body::*;
use crate::program::Special;
use cuda_lint_sema::{Arg, Callable, Entity, RecordId, Selection, Type, TypeKind};
use cuda_lint_syntax::ast::{Init, Initializer};

/// A longer list is a table of data.
const MAX_LIST: usize = 64;

/// Initialises an object from one term.
pub(super) fn initialize(b: &mut Builder, place: &Term, source: Term) {
    let span = source.span();
    let store = |b: &mut Builder, place: Operand, value, is_volatile| {
        b.emit(Op::Store { place, value, update: None, is_volatile }, span)
    };
    match (b.unit.kind(place.ty()), &source.kind) {
        (TypeKind::Reference(referent) | TypeKind::RvalueReference(referent), _) => {
            let bound = conversions::bind_reference(b, referent, source);
            b.extend_life(&bound);
            store(b, place.operand, bound.operand.with_type(place.ty()), false);
        }
        (TypeKind::Record(record), Kind::List(items)) => from_list(b, place, record, items, &source),
        (TypeKind::Record(_), Kind::Temporary(_)) if source.ty() == place.ty() && b.extend_life(&source).is_some() => {
            b.emit(Op::Copy { to: place.operand, from: source.operand, kind: CopyKind::Elided }, span)
        }
        (TypeKind::Record(record), _) => special::construct(b, place, record, vec![source]),
        (TypeKind::Array(element, _), Kind::List(items)) => array(b, place, element, items),
        (TypeKind::Array(..), _) if source.ty() == place.ty() && source.in_memory() => {
            b.emit(Op::Copy { to: place.operand, from: source.operand, kind: CopyKind::Bytes }, span)
        }
        (TypeKind::Array(..), _) => forget(b, place),
        (TypeKind::Unknown | TypeKind::Opaque(_), Kind::List(items)) => {
            construct_unseen(b, place, items.iter().map(|(_, item)| item.clone()).collect())
        }
        _ => {
            // A class that we cannot see may call the closure, as a scope guard does.
            if b.unit.is_callable(source.ty()) && b.unit.is_unresolved(place.ty()) {
                escape(b, &source);
            }
            let value = conversions::convert(b, &source, place.ty());
            store(b, place.operand, value, place.volatile & 1 != 0);
        }
    }
}

/// `T place(args)`
pub(super) fn construct(b: &mut Builder, place: &Term, mut args: Vec<Term>) {
    match (b.unit.as_record(place.ty()), args.len()) {
        (_, 0) => default_initialize(b, place, true),
        (_, 1) => initialize(b, place, args.remove(0)),
        (Some(record), _) => special::construct(b, place, record, args),
        (None, _) if b.unit.is_unresolved(place.ty()) => construct_unseen(b, place, args),
        (None, _) => initialize(b, place, Term::list(args, place.span())),
    }
}

pub(super) fn construct_unseen(b: &mut Builder, place: &Term, args: Vec<Term>) {
    let value = calls::unseen_constructor(b, place.ty(), args, place.span()).operand;
    b.emit(Op::Store { place: place.operand, value, update: None, is_volatile: false }, place.span());
}

pub(super) fn default_initialize(b: &mut Builder, place: &Term, zeroed: bool) {
    let (unit, ty) = (b.unit, place.ty());
    let record = unit.as_record(unit.innermost_element(ty));
    if zeroed && record.is_none_or(|record| unit.constructors(record).is_none()) && !unit.is_unresolved(ty) {
        match unit.is_aggregate(ty) {
            true => b.emit(Op::Zero(place.operand), place.span()),
            false => initialize(b, place, Term::int(0, Type::INT, place.span())),
        }
    }
    match unit.kind(ty) {
        _ if unit.is_plain_data(ty) => {
            if record.is_some_and(|record| !unit.layout(record).exact) && !zeroed {
                forget(b, place);
            }
        }
        TypeKind::Record(record) => special::construct(b, place, record, Vec::new()),
        _ => special::call(b, Special::Default, place, None),
    }
}

fn array(b: &mut Builder, place: &Term, element: Type, items: &Items) {
    let is_zero = matches!(items, [(_, only)] if only.is_null());
    let is_flat = b.unit.is_aggregate(element) && items.iter().any(|(_, item)| !item.is_list() && item.ty() != element);
    if items.len() > MAX_LIST || (is_flat && !is_zero) || b.unit.is_unresolved(element) {
        items.iter().for_each(|(_, item)| escape(b, item));
        return forget(b, place);
    }
    if b.unit.is_plain_data(element) {
        b.emit(Op::Zero(place.operand), place.span())
    } else {
        forget(b, place)
    }
    for (index, (_, item)) in items.iter().enumerate().filter(|_| !is_zero) {
        let element = part(b, place, index as u64 * b.unit.room_of(element), element);
        initialize(b, &element, item.clone());
    }
}

fn from_list(b: &mut Builder, place: &Term, record: RecordId, items: &Items, list: &Term) {
    let (unit, span) = (b.unit, list.span());
    let args: Vec<Term> = items.iter().map(|(_, item)| item.clone()).collect();
    if let [only] = &args[..]
        && only.ty() == place.ty()
    {
        return initialize(b, place, only.clone());
    }
    let is_list = |record| unit.is_model(record) && unit.record(record).name == "initializer_list";
    if let (true, Some(Arg::Type(element))) = (is_list(record), unit.record(record).args.first()) {
        let elements = b.scratch(unit.intern(TypeKind::Array(*element, Some(args.len() as u64))), span).1;
        initialize(b, &elements, list.clone());
        let first = Term::value(conversions::read(b, &elements));
        return aggregate(b, place, record, &[(None, first), (None, Term::int(args.len() as i64, Type::SIZE, span))]);
    }
    let is_provided = |it: &Callable| !it.function.traits.defaulted && !it.function.traits.deleted;
    let Some(constructors) = unit.constructors(record).filter(|all| all.iter().any(is_provided)) else {
        return aggregate(b, place, record, items);
    };
    match unit.select(&constructors, None, &[list.shape()]) {
        Selection::One(instance)
            if !args.is_empty()
                && !is_range(b, &args)
                && instance
                    .params
                    .first()
                    .and_then(|ty| unit.as_record(unit.decay(*ty)))
                    .is_some_and(|it| is_list(it) && !misfits(b, &args, it)) =>
        {
            calls::invoke(b, &instance, Some(place.clone()), vec![list.clone()], span);
        }
        _ => special::construct(b, place, record, args),
    }
}

/// Whether the items are a pair of a library's iterators, which our models make plain pointers.
fn is_range(b: &Builder, items: &[Term]) -> bool {
    let block = &b.body.blocks[b.current];
    let is_iterator = |item: &Term| {
        let mut made = block.maker(&item.operand, block.instrs.len());
        if let Some((at, Instr { op: Op::Offset { pointer, .. }, .. })) = made {
            made = block.maker(pointer, at);
        }
        let Some((_, Instr { op: Op::Call(call), .. })) = made else { return false };
        let name = match &call.callee {
            Callee::Function(id) if b.program.function(*id).is_hidden => b.program.function(*id).name,
            Callee::Unseen(it) if call.this.is_some() => it.name,
            _ => return false,
        };
        matches!(name.as_str(), "begin" | "end" | "cbegin" | "cend" | "rbegin" | "rend")
    };
    matches!(items, [first, last] if first.ty() == last.ty() && (is_iterator(first) || is_iterator(last)))
}

/// Whether one of the items cannot become an element of the list that a constructor takes.
fn misfits(b: &Builder, items: &[Term], list: RecordId) -> bool {
    let unit = b.unit;
    let Some(&Arg::Type(element)) = unit.record(list).args.first() else { return false };
    let is_number = |ty: Type| unit.is_integer(ty) || matches!(unit.kind(ty), TypeKind::Float { .. });
    let takes_number = |class: RecordId| unit.constructors(class).is_some() || unit.record(class).definition.incomplete;
    items.iter().any(|item| match (&item.kind, unit.kind(element)) {
        (Kind::List(inner), _) => inner.len() > 1 && (is_number(element) || unit.is_pointer(element)),
        (_, TypeKind::Pointer(_)) => is_number(item.ty()) && !item.is_null(),
        (_, TypeKind::Record(class)) => is_number(item.ty()) && !takes_number(class),
        _ => is_number(element) && element != Type::BOOL && unit.element(item.ty()).is_some(),
    })
}

fn aggregate(b: &mut Builder, place: &Term, record: RecordId, items: &Items) {
    let (unit, layout) = (b.unit, b.unit.layout(record));
    if let ([only], false) = (&layout.fields[..], items.is_empty() || matches!(items, [(_, first)] if first.is_list()))
        && let TypeKind::Array(element, _) = unit.kind(only.ty)
    {
        let elements = part(b, place, only.offset, only.ty);
        return array(b, &elements, element, items);
    }
    let items = if matches!(items, [(None, only)] if only.is_null()) { &[] } else { items };
    // A value whose type we cannot see may be of this very class.
    let may_be_whole =
        matches!(items, [(None, only)] if !only.is_list() && only.ty() == Type::UNKNOWN) && layout.fields.len() > 1;
    let elides_braces = may_be_whole
        || items.iter().zip(&layout.fields).any(|((name, item), field)| {
            name.is_none()
                && unit.is_aggregate(field.ty)
                && unit.is_plain_data(field.ty)
                && !item.is_list()
                && !unit.is_aggregate(item.ty())
                && !unit.is_unresolved(item.ty())
                && !unit.is_pointer(item.ty())
        });
    let mut given = vec![None; layout.fields.len()];
    let mut next = 0;
    let fits = items.iter().all(|(name, item)| {
        next = name
            .map_or(Some(next), |name| layout.fields.iter().position(|field| field.name == name))
            .unwrap_or(usize::MAX - 1)
            + 1;
        given.get_mut(next - 1).map(|slot| *slot = Some(item.clone())).is_some()
    });
    if elides_braces
        || !fits
        || (!layout.bases.is_empty() && !items.is_empty())
        || unit.record(record).definition.incomplete
    {
        items.iter().for_each(|(_, item)| escape(b, item));
        return forget(b, place);
    }
    b.emit(Op::Zero(place.operand), place.span());
    if b.nested(|b| {
        parts(b, place, record, &mut |_, _| None, &mut |_, index| given[index].take().map(|item| vec![item]))
    })
    .is_none()
    {
        given.iter().flatten().for_each(|item| escape(b, item));
        forget(b, place);
    }
}

type Arguments<'f, 'a, 'p, K> = &'f mut dyn FnMut(&mut Builder<'a, 'p>, K) -> Option<Vec<Term>>;

/// Initialises the bases and then the fields, each from its arguments or by default.
pub(super) fn parts<'a, 'p>(
    b: &mut Builder<'a, 'p>,
    place: &Term,
    record: RecordId,
    for_base: Arguments<'_, 'a, 'p, Type>,
    for_field: Arguments<'_, 'a, 'p, usize>,
) {
    let (unit, layout) = (b.unit, b.unit.layout(record));
    for &(ty, offset) in &layout.bases {
        let (args, base) = (for_base(b, ty), part(b, place, offset, ty).as_place());
        match args {
            Some(args) => construct(b, &base, args),
            None if unit.is_unresolved(ty) => forget(b, &base),
            None => default_initialize(b, &base, false),
        }
    }
    for (index, field) in layout.fields.iter().enumerate() {
        let args = for_field(b, index).or_else(|| {
            let init = Some(&field.variable.init).filter(|init| !matches!(init, Init::None))?;
            let outer = b.this.replace(place.as_place());
            let args = b.in_scope(field.scope, |b| declarations::initializer(b, init));
            b.this = outer;
            Some(args)
        });
        let is_unseen = unit.is_unresolved(unit.innermost_element(field.ty));
        if args.is_none() && unit.is_plain_data(field.ty) && !is_unseen {
            continue;
        }
        let member = part(b, place, field.offset, field.ty).as_place();
        match args {
            Some(args) => construct(b, &member, args),
            None if is_unseen => forget(b, &member),
            None => default_initialize(b, &member, false),
        }
    }
}

/// A constructor's work before its body.
pub(super) fn run_initializers<'p>(
    b: &mut Builder<'_, 'p>,
    this: &Term,
    record: RecordId,
    initializers: &'p [Initializer],
) {
    let (unit, scope, layout) = (b.unit, b.scope, b.unit.layout(record));
    let class_of = |initializer: &'p Initializer| {
        if let Entity::Type(ty) = unit.lookup(&initializer.name, scope) { Some(ty) } else { None }
    };
    if let [only] = initializers
        && class_of(only) == Some(this.ty())
    {
        let args = arguments(b, &only.args);
        return special::construct(b, &this.at(only.span), record, args);
    }
    let mut unused: rustc_hash::FxHashMap<_, _> = initializers.iter().map(|it| (it.name.last().name, it)).collect();
    let mut for_base = |b: &mut Builder<'_, 'p>, base: Type| {
        let found = initializers.iter().find(|initializer| class_of(initializer) == Some(base))?;
        Some(arguments(b, &found.args))
    };
    parts(b, this, record, &mut for_base, &mut |b, index| {
        let (found, ty) = (unused.remove(&layout.fields[index].name)?, layout.fields[index].ty);
        let args = arguments(b, &found.args);
        // We cannot tell braces from parentheses here, and only braces suit an aggregate.
        let needs_braces = match unit.kind(ty) {
            TypeKind::Record(inner) => {
                unit.constructors(inner).is_none() && args.first().is_some_and(|first| first.ty() != ty)
            }
            kind => matches!(kind, TypeKind::Array(..)),
        };
        Some(if needs_braces { vec![Term::list(args, found.span)] } else { args })
    });
    let is_base =
        |initializer| class_of(initializer).is_some_and(|ty| layout.bases.iter().any(|(base, _)| *base == ty));
    for initializer in initializers.iter().filter(|it| unused.contains_key(&it.name.last().name) && !is_base(it)) {
        arguments(b, &initializer.args).iter().for_each(|arg| escape(b, arg));
        let member = initializer.name.simple().and_then(|name| names::field(b, this, name));
        let touched = member.map_or_else(
            || layout.bases.iter().map(|&(ty, offset)| part(b, this, offset, ty)).collect(),
            |it| vec![it],
        );
        touched.iter().for_each(|part| forget(b, part));
    }
}
