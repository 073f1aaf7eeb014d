//! `const` in template arguments. Resolved types carry none, so a specialisation is held against what is written.

use crate::deduce::Match;
use cuda_lint_preprocess::Symbol;
use cuda_lint_syntax::ast::{Record, TemplateArg, TypeExpr};

/// Later arguments count as having none.
const MAX_ARGUMENTS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Constness {
    /// Bit 0 is for the type itself, bit 1 for what it points to, and so on.
    levels: u8,
    /// It holds no name, which could stand for more of them.
    is_whole: bool,
}

/// Of each argument of a template.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Written([Constness; MAX_ARGUMENTS]);

/// With the type that is left once qualifiers and pointers are taken off.
fn of_type(ty: &TypeExpr) -> (u8, &TypeExpr) {
    match ty {
        TypeExpr::Const(inner) | TypeExpr::Volatile(inner) | TypeExpr::Pointer(inner) | TypeExpr::Reference(inner) => {
            let (levels, core) = of_type(inner);
            match ty {
                TypeExpr::Const(_) => (levels | 1, core),
                TypeExpr::Volatile(_) => (levels, core),
                _ => (levels << 1, core),
            }
        }
        core => (0, core),
    }
}

impl Written {
    pub fn of(args: &[TemplateArg]) -> Written {
        let mut written = Written::default();
        let placed = args.iter().take_while(|arg| !matches!(arg, TemplateArg::Expansion(_)));
        for (slot, arg) in written.0.iter_mut().zip(placed) {
            if let TemplateArg::Type(ty) = arg {
                let (levels, core) = of_type(ty);
                *slot = Constness { levels, is_whole: matches!(core, TypeExpr::Builtin(_)) };
            }
        }
        written
    }

    pub fn has_const(&self) -> bool {
        self.0.iter().any(|it| it.levels != 0)
    }

    /// Whether a specialisation can be for these arguments, and by how many `const`s it is the better for that.
    pub fn fit(&self, specialisation: &Record) -> (Match, i32) {
        let patterns = specialisation.name.last().args.iter().flatten();
        let (mut result, mut merit, mut deduced) = (Match::Yes, 0, Vec::<(Symbol, u8, bool)>::new());
        for (pattern, arg) in patterns.zip(self.0) {
            let TemplateArg::Type(pattern) = pattern else { continue };
            let (levels, core) = of_type(pattern);
            let name = if let TypeExpr::Named(path) = core { path.simple() } else { None };
            let parameter = name.filter(|name| specialisation.template.iter().flatten().any(|it| it.name == *name));
            let (missing, spare) = (levels & !arg.levels, arg.levels & !levels);
            // A name may well stand for a pointer to constants, but seldom for a constant.
            if missing & 1 != 0 || (missing != 0 && arg.is_whole) || (spare != 0 && parameter.is_none()) {
                return (Match::No, 0);
            }
            merit += (levels & arg.levels).count_ones() as i32 - missing.count_ones() as i32;
            match deduced.iter().find(|(other, ..)| parameter == Some(*other)) {
                Some((_, first, _)) if *first == spare => {}
                Some((.., is_whole)) => {
                    result = result.min(if *is_whole && arg.is_whole { Match::No } else { Match::Maybe })
                }
                None => deduced.extend(parameter.map(|name| (name, spare, arg.is_whole))),
            }
        }
        (result, merit)
    }
}
