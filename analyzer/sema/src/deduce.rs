//! Template argument deduction: matching a written pattern against a resolved type.

use crate::entity::{Arg, Entity};
use crate::scope::{Bindings, Scope};
use crate::types::{RecordId, Type, TypeKind};
use crate::unit::Unit;
use cuda_lint_syntax::ast::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    No,
    /// It depends on something unknown.
    Maybe,
    Yes,
}

pub(crate) struct Deduction<'u, 'p> {
    unit: &'u Unit<'p>,
    params: &'p [TemplateParam],
    scope: Scope,
    pub found: Vec<Option<Arg<'p>>>,
    /// How much of the pattern was more than a bare parameter: the higher, the more specialised.
    pub specificity: u32,
}

impl<'u, 'p> Deduction<'u, 'p> {
    pub fn new(unit: &'u Unit<'p>, params: &'p [TemplateParam], scope: Scope) -> Self {
        Deduction { unit, params, scope, found: vec![None; params.len()], specificity: 0 }
    }

    pub fn parameter(&self, path: &Path) -> Option<usize> {
        let name = path.simple()?;
        self.params.iter().position(|param| param.name == name)
    }

    /// Everything deduced so far, with defaults for the rest.
    pub fn finish(&self) -> Bindings<'p> {
        let mut bound = Vec::with_capacity(self.params.len());
        for (param, found) in self.params.iter().zip(&self.found) {
            let arg = match (found, &param.default) {
                (Some(arg), _) => arg.clone(),
                (None, _) if param.pack => Arg::Pack([].into()),
                (None, Some(default)) => self.unit.template_arg(default, self.unit.bind(self.scope, bound[..].into())),
                (None, None) => Arg::Unknown,
            };
            bound.push((param.name, arg));
        }
        bound.into()
    }

    fn assign(&mut self, index: usize, arg: Arg<'p>) -> Match {
        match &self.found[index] {
            None => {
                self.found[index] = Some(arg);
                Match::Yes
            }
            // The known argument is the better binding, but the two may differ.
            Some(Arg::Unknown) => {
                self.found[index] = Some(arg);
                Match::Maybe
            }
            Some(earlier) => {
                self.specificity += 1;
                self.compare(earlier, &arg)
            }
        }
    }

    fn compare(&self, a: &Arg<'p>, b: &Arg<'p>) -> Match {
        match (a, b) {
            (Arg::Type(a), Arg::Type(b)) => self.unit.same_type(*a, *b),
            (Arg::Unknown, _) | (_, Arg::Unknown) => Match::Maybe,
            _ if a == b => Match::Yes,
            (Arg::Value(_), Arg::Value(_)) | (Arg::Template(_), Arg::Template(_)) => Match::No,
            _ => Match::Maybe,
        }
    }

    pub fn match_list(&mut self, patterns: &'p [TemplateArg], args: &[Arg<'p>]) -> Match {
        let mut result = Match::Yes;
        for (position, pattern) in patterns.iter().enumerate() {
            if let TemplateArg::Expansion(inner) = pattern {
                let Some(index) = self.bare(inner) else { return result.min(Match::Maybe) };
                self.found[index] = Some(Arg::Pack(args.get(position..).unwrap_or(&[]).into()));
                return result;
            }
            let Some(arg) = args.get(position) else { return Match::No };
            result = result.min(match (self.bare(pattern), pattern, arg) {
                (Some(index), ..) => self.assign(index, arg.clone()),
                (None, TemplateArg::Type(pattern), Arg::Type(ty)) => self.match_type(pattern, *ty),
                _ => {
                    self.specificity += 1;
                    let expected = self.unit.template_arg(pattern, self.unit.bind(self.scope, self.finish()));
                    self.compare(&expected, arg)
                }
            });
            if result == Match::No {
                break;
            }
        }
        result
    }

    fn bare(&self, pattern: &TemplateArg) -> Option<usize> {
        match pattern {
            TemplateArg::Type(TypeExpr::Named(path)) | TemplateArg::Expr(Expr { kind: ExprKind::Name(path), .. }) => {
                self.parameter(path)
            }
            _ => None,
        }
    }

    pub fn match_type(&mut self, pattern: &'p TypeExpr, ty: Type) -> Match {
        if let TypeExpr::Named(path) = pattern
            && let Some(index) = self.parameter(path)
        {
            return self.assign(index, if ty == Type::UNKNOWN { Arg::Unknown } else { Arg::Type(ty) });
        }
        match (pattern, self.unit.kind(ty)) {
            (TypeExpr::Const(inner) | TypeExpr::Volatile(inner), _) => return self.match_type(inner, ty),
            (_, TypeKind::Unknown) => return Match::Maybe,
            _ => self.specificity += 1,
        }
        match (pattern, self.unit.kind(ty)) {
            (TypeExpr::Pointer(pattern), TypeKind::Pointer(inner))
            | (TypeExpr::Reference(pattern), TypeKind::Reference(inner))
            | (TypeExpr::RvalueReference(pattern), TypeKind::RvalueReference(inner)) => self.match_type(pattern, inner),
            (TypeExpr::Array(pattern, length), TypeKind::Array(inner, count)) => {
                if let Some(Expr { kind: ExprKind::Name(path), .. }) = length.as_deref()
                    && let Some(index) = self.parameter(path)
                {
                    self.assign(index, count.map_or(Arg::Unknown, |count| Arg::Value(count as i64)));
                }
                self.match_type(pattern, inner)
            }
            (TypeExpr::Named(path), TypeKind::Record(record))
                if let Some(matched) = self.match_template(path, record) =>
            {
                matched
            }
            _ => {
                let expected = self.unit.resolve_type(pattern, self.unit.bind(self.scope, self.finish()));
                self.unit.same_type(expected, ty)
            }
        }
    }

    /// Matches `Name<patterns>` against an instance of that template, or a class derived from one.
    fn match_template(&mut self, path: &'p Path, record: RecordId) -> Option<Match> {
        let patterns = path.last().args.as_ref()?;
        let info = self.unit.record(record);
        if info.name == path.last().name {
            return Some(self.match_list(patterns, &info.args));
        }
        let unit = self.unit;
        let bases = unit.bases(record);
        let mut records = bases.iter().filter_map(|base| unit.as_record(*base));
        let inherited = unit
            .bounded(|| records.find_map(|base| self.match_template(path, base).filter(|found| *found != Match::No)))?;
        let is_class = matches!(
            unit.lookup_name(path.last().name, self.scope),
            Entity::Template(crate::entity::Template::Records(_))
        );
        inherited.or(is_class.then_some(Match::No))
    }
}

impl Unit<'_> {
    pub(crate) fn same_type(&self, a: Type, b: Type) -> Match {
        match (self.kind(a), self.kind(b)) {
            (TypeKind::Unknown, _) | (_, TypeKind::Unknown) => Match::Maybe,
            (TypeKind::Record(record), _) if a == b && self.record(record).args.contains(&Arg::Unknown) => Match::Maybe,
            _ if a == b => Match::Yes,
            (TypeKind::Opaque(_), _) | (_, TypeKind::Opaque(_)) => Match::Maybe,
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) | (TypeKind::Reference(a), TypeKind::Reference(b)) => {
                self.same_type(a, b)
            }
            (TypeKind::Array(a, m), TypeKind::Array(b, n)) if m.is_none() || n.is_none() => self.same_type(a, b),
            (TypeKind::Record(a), TypeKind::Record(b)) => {
                let (a, b) = (self.record(a), self.record(b));
                let differ = |(a, b): (&Arg, &Arg)| match (a, b) {
                    (Arg::Type(a), Arg::Type(b)) => self.bounded(|| self.same_type(*a, *b)) == Some(Match::No),
                    (Arg::Value(a), Arg::Value(b)) => a != b,
                    _ => false,
                };
                if a.name != b.name || a.args.iter().zip(b.args.iter()).any(differ) { Match::No } else { Match::Maybe }
            }
            _ => Match::No,
        }
    }
}
