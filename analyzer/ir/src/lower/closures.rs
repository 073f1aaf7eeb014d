//! Lambdas: what they capture, and how their bodies see it.

use super::builder::{Binding, Builder};
use super::expressions::lower;
use super::term::Term;
use super::{conversions, objects};
use crate::body::*;
use crate::program::{Callable, Capture, Closure};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Entity, TypeKind};
use cuda_lint_syntax::ast::Lambda;
use std::rc::Rc;

pub(super) fn lambda<'p>(b: &mut Builder<'_, 'p>, lambda: &'p Lambda, span: Span) -> Term {
    let outer = b.scope;
    for capture in &lambda.captures {
        if let Some(init) = &capture.init {
            let value = lower(b, init);
            b.bind_name(capture.name, None, None, Binding::of(value));
        }
    }
    let (mut captures, mut places) = (Vec::new(), Vec::new());
    let mut uses_this = false;
    for &name in lambda.function.body.as_ref().map_or(&[][..], |body| body.identifiers()) {
        let (id, binding) = match b.unit.lookup_name(name, b.scope) {
            // A constant needs no capture, and so is known wherever the lambda runs.
            found @ Entity::Local(_, Some(_), _) if b.unit.constant_entity(&found).is_some() => continue,
            Entity::Local(id, variable, _) if let Some(binding) = b.binding(id) => {
                let is_common =
                    variable.is_some_and(|it| it.is_static || it.space != cuda_lint_syntax::ast::MemorySpace::Plain);
                (id, (binding.clone(), is_common))
            }
            found => {
                uses_this |= name == "this"
                    || matches!(found, Entity::Field(..))
                    || matches!(found, Entity::Functions(all, _) if all[0].owner.is_some());
                continue;
            }
        };
        let (Binding { terms, is_pack }, is_common) = binding;
        let written = lambda.captures.iter().find(|capture| capture.name == name);
        let copies = !is_common && written.map_or(lambda.copies_by_default, |capture| !capture.by_reference);
        let is_new = written.is_some_and(|capture| capture.init.is_some());
        for term in terms {
            // A name in the body need not be a use, so no constructor runs for a plain one.
            let place = if (copies && (is_new || b.unit.is_plain_data(term.ty()))) || !term.in_memory() {
                copy(b, name, term.at(span))
            } else {
                term
            };
            captures.push(Capture { variable: Some(id), name, ty: place.ty(), volatile: place.volatile, is_pack });
            places.push(place.operand);
        }
    }
    if let Some(this) = b.this.clone().filter(|_| uses_this) {
        let this = if lambda.copies_this { bytes_of(b, &this, span) } else { this };
        captures.push(Capture { variable: None, name: symbol!("this"), ty: this.ty(), volatile: 0, is_pack: false });
        places.push(this.operand);
    }
    let overloads = b.unit.lambda(&lambda.function, b.scope);
    b.scope = outer;
    let id = b.program.add_callable(Callable::Closure(Rc::new(Closure {
        overloads,
        captures,
        borrows_this: uses_this && b.this.is_some() && !lambda.copies_this,
    })));
    Term::value(b.compute(Op::Closure(id, places.into()), b.unit.intern(TypeKind::Closure(id.0)), span))
}

fn copy(b: &mut Builder, name: Symbol, term: Term) -> Term {
    let (span, volatile) = (term.span(), term.volatile & !1);
    let (index, place) = b.add_local(name, span, term.ty(), Storage::Captured);
    b.emit(Op::Begin(index, None), span);
    match term.in_memory() && b.unit.is_plain_data(term.ty()) {
        true => b.emit(Op::Copy { to: place.operand, from: term.operand, kind: CopyKind::Bytes }, span),
        false => {
            objects::initialize(b, &place, term);
            // Its destructor runs with the lambda's, which is not followed.
            if !b.unit.is_plain_data(place.ty()) {
                conversions::escape(b, &place);
            }
        }
    }
    Term { volatile, ..place }
}

fn bytes_of(b: &mut Builder, object: &Term, span: Span) -> Term {
    let (index, place) = b.add_local(symbol!(""), span, object.ty(), Storage::Captured);
    b.emit(Op::Begin(index, None), span);
    b.emit(Op::Copy { to: place.operand, from: object.operand, kind: CopyKind::Bytes }, span);
    place
}

/// In the lambda's own body.
pub(super) fn receive_captures(b: &mut Builder, closure: &Closure) {
    for capture in &closure.captures {
        let (index, place) =
            b.add_local(capture.name, closure.overloads[0].function.name_span, capture.ty, Storage::Alias);
        let place = Term { volatile: capture.volatile, ..place };
        b.body.captures.push(index);
        match (capture.variable, b.captured.last_mut()) {
            (None, _) => b.this = Some(place),
            (Some(id), Some((last, pack))) if *last == id => pack.terms.push(place),
            (Some(id), _) => b.captured.push((id, Binding { is_pack: capture.is_pack, ..Binding::of(place) })),
        }
    }
}
