//! Choosing among overloads, and binding a function's template arguments.

use crate::deduce::{Deduction, Match};
use crate::entity::{Arg, Callable, Instance};
use crate::resolve::Unqualified;
use crate::scope::Bindings;
use crate::types::{Type, TypeKind};
use crate::unit::Unit;
use cuda_lint_preprocess::symbol;
use cuda_lint_syntax::ast::{Function, TemplateParam, TypeExpr};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub ty: Type,
    pub lvalue: bool,
    /// A literal 0 or `nullptr`.
    pub null: bool,
    /// A braced list.
    pub list: bool,
}

impl Argument {
    pub fn value(ty: Type) -> Self {
        Argument { ty, lvalue: false, null: false, list: false }
    }
}

#[derive(Clone, Debug)]
pub enum Selection<'p> {
    One(Rc<Instance<'p>>),
    /// No overload takes these arguments.
    None,
    Ambiguous,
}

/// How well an argument suits a parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    No,
    UserConversion,
    Unknown,
    Conversion,
    Exact,
}

struct Candidate<'p> {
    callable: Callable<'p>,
    bindings: Bindings<'p>,
    params: Vec<Type>,
    fits: Vec<Fit>,
    /// Breaks ties: moves over copies, plain functions over templates, and so on.
    preference: u32,
}

impl<'p> Unit<'p> {
    /// Picks the overload that a call means, given the template arguments that it writes.
    pub fn select(
        &self,
        functions: &Rc<[Callable<'p>]>,
        written: Option<&Rc<[Arg<'p>]>>,
        args: &[Argument],
    ) -> Selection<'p> {
        const MAX_OVERLOADS: usize = 500;
        if functions.len() > MAX_OVERLOADS {
            return Selection::Ambiguous;
        }
        let key = (Rc::as_ptr(functions).cast::<()>() as usize, written.cloned(), args.into());
        self.selections.get_or(key, || {
            self.overload_sets.borrow_mut().push(functions.clone());
            self.bounded(|| self.select_among(functions, written.map(|written| &written[..]), args))
                .unwrap_or(Selection::Ambiguous)
        })
    }

    fn select_among(
        &self,
        functions: &[Callable<'p>],
        written: Option<&[Arg<'p>]>,
        args: &[Argument],
    ) -> Selection<'p> {
        let mut viable: Vec<_> =
            functions.iter().filter_map(|callable| self.candidate(*callable, functions, written, args)).collect();
        // With one function of the name, a misfit is more likely our mistake than the programmer's.
        let alone = functions.iter().all(|other| other.function.params.len() == functions[0].function.params.len())
            && functions.iter().filter(|other| other.function.body.is_some()).count() <= 1
            && functions.len() <= 2
            && functions.iter().all(|other| other.owner.is_none() && !self.project.sources().is_builtin(other.file))
            && !functions[0].function.name.last().name.starts_with("operator");
        if !alone || viable.iter().any(|candidate| !candidate.fits.contains(&Fit::No)) {
            viable.retain(|candidate| !candidate.fits.contains(&Fit::No));
        }
        // A template stands for its specialisations while its arguments are open, as it does when they are written.
        let is_special = |it: &Candidate| it.callable.function.name.last().args.is_some();
        if viable.iter().any(|it| !is_special(it) && it.callable.function.body.is_some()) {
            viable.retain(|it| !is_special(it) || !it.fits.contains(&Fit::Unknown));
        }
        if let Some(single) = viable.iter().position(|it| self.is_single_precision(it, &viable, args)) {
            let params = viable[single].params.clone();
            viable.retain(|it| it.params == params);
        }
        let rank = |candidate: &Candidate| {
            let fit: u32 = candidate.fits.iter().map(|fit| *fit as u32).sum();
            (fit, candidate.preference, candidate.callable.function.body.is_some())
        };
        let Some(best) = viable.iter().rev().max_by_key(|candidate| rank(candidate)) else { return Selection::None };
        let rivals = |other: &Candidate<'p>| {
            let unsure = (0..args.len()).any(|index| {
                (best.fits[index] == Fit::Unknown
                    || (other.fits[index] == Fit::Unknown && best.fits[index] < Fit::Exact))
                    || self.is_unresolved(args[index].ty) && !args[index].list && self.differ_at(best, other, index)
            });
            let (a, b) = (best.callable.function, other.callable.function);
            if self.same_parameters(best, other) {
                // Two bodies for one signature are told apart by a condition that we do not evaluate.
                let twins = a.body.is_some() && b.body.is_some() && a.traits.is_const == b.traits.is_const;
                let sided = a.traits.device != b.traits.device;
                return twins && !sided && best.preference == other.preference && a.name_span != b.name_span;
            }
            unsure || (rank(other).0, rank(other).1) == (rank(best).0, rank(best).1)
        };
        // A model's overloads come in the order in which they should be tried.
        let is_model = self.project.sources().is_builtin(best.callable.file);
        // What a `dim3` is made from is a number, be its type a template's or out of sight.
        let is_extent = best.callable.function.name.last().name == "dim3"
            && matches!(args, [only] if matches!(self.kind(only.ty), TypeKind::Opaque(_)));
        if viable.iter().any(|other| {
            !std::ptr::eq(other, best)
                && rivals(other)
                && !(is_model && (is_extent || best.fits.iter().all(|fit| *fit != Fit::Unknown)))
        }) {
            return Selection::Ambiguous;
        }
        let prototype =
            viable.iter().find(|other| other.callable.function.body.is_none() && self.same_parameters(best, other));
        Selection::One(self.instance(
            best.callable,
            &best.bindings,
            best.params.clone(),
            prototype.map(|other| other.callable),
        ))
    }

    /// Whether a host function has a twin for `double`, and only an open type's arrays would tell them apart. A template
    /// that calls such twins is meant for both, and no size is too small for `float` alone.
    fn is_single_precision(&self, own: &Candidate, all: &[Candidate], args: &[Argument]) -> bool {
        let differences = |other: &Candidate| {
            Vec::from_iter((0..args.len().min(own.params.len())).filter(|index| self.differ_at(own, other, *index)))
        };
        let is_twin = |other: &Candidate| {
            let is_precision = |index: &usize| {
                let types = [args[*index].ty, own.params[*index], other.params[*index]];
                matches!(
                    types.map(|ty| self.kind(self.innermost(ty))),
                    [TypeKind::Opaque(_), TypeKind::Float { bytes: 4 }, TypeKind::Float { bytes: 8 }]
                )
            };
            other.params.len() == own.params.len() && differences(other).iter().all(is_precision)
        };
        let has_array = |other: &Candidate| differences(other).iter().any(|index| self.is_pointer(own.params[*index]));
        all.len() > 1
            && own.fits.contains(&Fit::Unknown)
            && !own.callable.function.traits.device
            && !self.project.sources().is_builtin(own.callable.file)
            && all.iter().all(is_twin)
            && all.iter().any(has_array)
    }

    /// The type behind all references and pointers.
    fn innermost(&self, ty: Type) -> Type {
        let ty = self.without_reference(ty);
        self.element(ty).filter(|element| *element != ty).map_or(ty, |element| self.innermost(element))
    }

    fn differ_at(&self, a: &Candidate, b: &Candidate, index: usize) -> bool {
        a.params.get(index).map(|ty| self.decay(*ty)) != b.params.get(index).map(|ty| self.decay(*ty))
    }

    fn same_parameters(&self, a: &Candidate, b: &Candidate) -> bool {
        a.params.len() == b.params.len() && (0..a.params.len()).all(|index| !self.differ_at(a, b, index))
    }

    /// The function with its definition found and its template arguments bound.
    pub(crate) fn instance(
        &self,
        callable: Callable<'p>,
        bindings: &Bindings<'p>,
        mut params: Vec<Type>,
        prototype: Option<Callable<'p>>,
    ) -> Rc<Instance<'p>> {
        let rebind = |other: &Callable<'p>| {
            let names = own_template(other.function, other.owner.is_some()).iter().map(|param| param.name);
            self.bind(other.scope, names.zip(bindings.iter()).map(|(name, (_, arg))| (name, arg.clone())).collect())
        };
        let definition = self.definition_of(callable).unwrap_or(callable);
        let declaration = prototype.unwrap_or(callable);
        let scope = rebind(&definition);
        // A public header may only declare the class that the definition sees whole.
        let defined = definition.function.params.iter().filter(|it| definition.file != callable.file && !it.pack);
        for (ty, param) in params.iter_mut().zip(defined).filter(|(ty, _)| self.leads_to_unseen(**ty)) {
            *ty = Some(self.parameter_type(&param.ty, scope)).filter(|it| !self.leads_to_unseen(*it)).unwrap_or(*ty);
        }
        Rc::new(Instance {
            function: definition.function,
            scope,
            file: definition.file,
            declaration: declaration.function,
            declaration_scope: rebind(&declaration),
            owner: callable.owner,
            params,
            result: self.resolve_type(&definition.function.result, scope),
        })
    }

    fn leads_to_unseen(&self, ty: Type) -> bool {
        match self.element(ty).or(self.referent(ty)) {
            Some(inner) => self.leads_to_unseen(inner),
            None => self.is_unresolved(ty) && !self.is_placeholder(ty),
        }
    }

    fn candidate(
        &self,
        callable: Callable<'p>,
        siblings: &[Callable<'p>],
        written: Option<&[Arg<'p>]>,
        args: &[Argument],
    ) -> Option<Candidate<'p>> {
        let function = callable.function;
        let declared = &function.params;
        let has_pack = declared.last().is_some_and(|param| param.pack);
        let fixed = declared.len() - usize::from(has_pack);
        // Defaults are written once, on the first declaration.
        let defaulted = |index: usize| {
            siblings.iter().map(|other| &other.function.params).any(|params| {
                params.len() == declared.len()
                    && params[index].default.is_some()
                    && (std::ptr::eq(params, declared) || callable.owner.is_none())
            })
        };
        if (args.len() > fixed && !has_pack && !function.variadic) || !(args.len()..fixed).all(defaulted) {
            return None;
        }
        let template = own_template(function, callable.owner.is_some());
        let mut deduction = Deduction::new(self, template, callable.scope);
        let mut preference = if template.is_empty() { 1 << 16 } else { 0 };
        if let Some(patterns) = &function.name.last().args {
            if deduction
                .match_list(&patterns[..patterns.len().min(written.map_or(0, <[_]>::len))], written.unwrap_or(&[]))
                != Match::Yes
            {
                return None;
            }
        } else if let Some(written) = written {
            if function.templates.is_empty()
                || (written.len() > template.len() && !template.last().is_some_and(|param| param.pack))
            {
                return None;
            }
            for (index, param) in template.iter().enumerate().take(written.len()) {
                deduction.found[index] =
                    Some(if param.pack { Arg::Pack(written[index..].into()) } else { written[index].clone() });
            }
        }
        let given = deduction.found.clone();
        let mut mismatched = vec![false; args.len()];
        if !template.is_empty() {
            for (index, (param, arg)) in
                declared[..fixed].iter().zip(args).enumerate().filter(|(_, (_, arg))| !arg.list)
            {
                let (pattern, ty) = match param.ty.unqualified() {
                    TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => (&**inner, arg.ty),
                    TypeExpr::Array(inner, _) => (&**inner, self.element(arg.ty).unwrap_or(Type::UNKNOWN)),
                    pattern => (pattern, self.decay(arg.ty)),
                };
                let before = deduction.found.iter().flatten().count();
                let matched = deduction.match_type(pattern, ty);
                // Where nothing was deduced, an ordinary conversion may still apply.
                mismatched[index] =
                    matched == Match::No && before < template.len() && !arg.null && mentions(pattern, &deduction);
            }
            for (found, given) in deduction.found.iter_mut().zip(given) {
                *found = given.or(found.take());
            }
            if has_pack && let Some(index) = template.iter().rposition(|param| param.pack) {
                let rest = args.iter().skip(fixed).map(|arg| Arg::Type(self.decay(arg.ty)));
                deduction.found[index].get_or_insert_with(|| Arg::Pack(rest.collect()));
            }
        }
        let bindings = deduction.finish();
        let scope = self.bind(callable.scope, bindings.clone());
        let mut params: Vec<Type> =
            declared[..fixed].iter().map(|param| self.parameter_type(&param.ty, scope)).collect();
        if has_pack {
            let by_reference = matches!(declared[fixed].ty, TypeExpr::Reference(_) | TypeExpr::RvalueReference(_));
            let pass = |arg: &Argument| {
                if by_reference { self.intern(TypeKind::Reference(arg.ty)) } else { self.decay(arg.ty) }
            };
            params.extend(args.iter().skip(fixed).map(pass));
        }
        let mut fits = Vec::with_capacity(args.len());
        for (index, arg) in args.iter().enumerate() {
            let Some(&param) = params.get(index) else {
                fits.push(Fit::UserConversion);
                continue;
            };
            let forwards = declared.get(index).is_some_and(|param| {
                matches!(&param.ty, TypeExpr::RvalueReference(inner) if matches!(&**inner, TypeExpr::Named(path) if deduction.parameter(path).is_some()))
            });
            let moves = matches!(self.kind(param), TypeKind::RvalueReference(_)) && !forwards;
            preference += u32::from(moves) << 8;
            let refused =
                mismatched[index] || (moves && arg.lvalue && self.may_refer_to(self.without_reference(param), arg.ty));
            fits.push(if refused { Fit::No } else { self.fit(*arg, self.without_reference(param)) });
        }
        preference += (deduction.specificity << 2) + 2 * u32::from(!has_pack) + u32::from(!function.traits.is_const);
        Some(Candidate { callable, bindings, params, fits, preference })
    }

    /// Whether a reference could bind to the object itself. Two instances of one template may turn out the same.
    fn may_refer_to(&self, referent: Type, object: Type) -> bool {
        let is_related = |(wanted, given)| {
            self.base_offset(given, wanted).is_some() || self.record(wanted).name == self.record(given).name
        };
        referent == object || self.as_record(referent).zip(self.as_record(object)).is_some_and(is_related)
    }

    pub(crate) fn parameter_type(&self, ty: &'p TypeExpr, scope: crate::Scope) -> Type {
        let ty = self.resolve_type(ty, scope);
        if self.referent(ty).is_some() { ty } else { self.decay(ty) }
    }

    fn fit(&self, arg: Argument, param: Type) -> Fit {
        use TypeKind::*;
        if arg.list {
            return match self.kind(param) {
                Record(record) if self.record(record).name == "initializer_list" => Fit::Exact,
                Record(_) | Array(..) => Fit::Conversion,
                _ => Fit::UserConversion,
            };
        }
        let from = if matches!(self.kind(param), Array(..)) { arg.ty } else { self.decay(arg.ty) };
        match (self.kind(from), self.kind(param)) {
            (Unknown, _) | (_, Unknown) => Fit::Unknown,
            _ if from == param => Fit::Exact,
            // Whatever a type turns out to be, it is no pointer to itself.
            (Opaque(_), Pointer(_)) if self.innermost(param) == from => Fit::No,
            (Pointer(_), Opaque(_)) if self.innermost(from) == param => Fit::No,
            (Opaque(_), _) | (_, Opaque(_)) => Fit::Unknown,
            (_, Pointer(_) | Function) if arg.null => Fit::Conversion,
            (Bool | Int { .. } | Enum { .. }, Int { .. }) | (Float { .. }, Float { .. }) => Fit::Conversion,
            (Bool | Int { .. } | Enum { .. } | Float { .. }, Bool | Int { .. } | Float { .. }) | (Pointer(_), Bool) => {
                Fit::UserConversion
            }
            // A template's value argument has lost its enum type.
            (Int { .. }, Enum { .. }) => Fit::UserConversion,
            (Pointer(_), Pointer(Type::VOID)) => Fit::Conversion,
            (Pointer(a), Pointer(b)) | (Array(a, _), Array(b, _)) => match (self.as_record(a), self.as_record(b)) {
                (Some(a), Some(b)) if self.base_offset(a, b).is_some() => Fit::Conversion,
                _ if self.same_type(a, b) != Match::No => Fit::Unknown,
                // C converts `void*` unasked.
                _ if a == Type::VOID => Fit::UserConversion,
                _ => Fit::No,
            },
            (Record(a), Record(b)) if self.base_offset(a, b).is_some() => Fit::Conversion,
            (Record(_), Record(_)) if self.same_type(from, param) != Match::No => Fit::Unknown,
            (Record(record), _) if self.converts_to(record, param) => Fit::UserConversion,
            (_, Record(record)) if self.converts_from(record, arg) => Fit::UserConversion,
            (Record(_) | Function | Closure(_), Function) => Fit::UserConversion,
            _ => Fit::No,
        }
    }

    fn converts_to(&self, record: crate::RecordId, target: Type) -> bool {
        let Some(crate::Entity::Functions(conversions, _)) = self.member(record, symbol!("operator")) else {
            return false;
        };
        conversions.iter().filter(|conversion| !conversion.function.traits.explicit).any(|conversion| {
            let result = self.without_reference(self.resolve_type(&conversion.function.result, conversion.scope));
            self.same_type(result, target) != Match::No
                || (self.as_record(result).is_none() && self.fit(Argument::value(result), target) != Fit::No)
        })
    }

    fn converts_from(&self, record: crate::RecordId, arg: Argument) -> bool {
        let takes = |constructor: &Callable<'p>| {
            let function = constructor.function;
            let Some((first, rest)) = function.params.split_first() else { return false };
            let param = self.decay(self.resolve_type(&first.ty, constructor.scope));
            let direct = match self.as_record(param) {
                Some(other) => self.as_record(arg.ty).is_some_and(|from| self.base_offset(from, other).is_some()),
                None => self.fit(arg, param) != Fit::No,
            };
            !function.traits.explicit && rest.iter().all(|param| param.default.is_some() || param.pack) && direct
        };
        self.constructors(record).is_some_and(|constructors| constructors.iter().any(takes))
    }
}

/// The function's own template parameters, without those of its class.
pub(crate) fn own_template(function: &Function, is_member: bool) -> &[TemplateParam] {
    let qualifiers = &function.name.segments[..function.name.segments.len() - 1];
    let of_classes = if is_member { qualifiers.iter().filter(|segment| segment.args.is_some()).count() } else { 0 };
    function.templates.get(of_classes).map_or(&[], Vec::as_slice)
}

/// Whether a pattern holds a template parameter in a place that deduction reaches.
fn mentions(pattern: &TypeExpr, deduction: &Deduction) -> bool {
    match pattern.unqualified() {
        TypeExpr::Pointer(inner) | TypeExpr::Array(inner, _) => mentions(inner, deduction),
        TypeExpr::Named(path) => deduction.parameter(path).is_some() || path.last().args.is_some(),
        _ => false,
    }
}
