//! What the words of a function say of it, before any of it is parsed.

use cuda_lint_preprocess::symbol;
use cuda_lint_sema::{Callable, Entity, Scope, Template, Unit};
use cuda_lint_syntax::ast::{Function, Item, MemorySpace, Record, TypeExpr};
use rustc_hash::FxHashMap;

const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Survey {
    cooperative: FxHashMap<usize, bool>,
    volatile: FxHashMap<usize, bool>,
}

impl Survey {
    /// Whether one of these functions may use shared memory, a barrier or a warp intrinsic.
    pub fn cooperates<'p>(&mut self, unit: &Unit<'p>, functions: &[Callable<'p>]) -> bool {
        functions.iter().any(|callable| self.function(unit, callable.function, callable.scope, 0))
    }

    pub fn function<'p>(&mut self, unit: &Unit<'p>, function: &'p Function, scope: Scope, depth: usize) -> bool {
        let key = std::ptr::from_ref(function) as usize;
        if let Some(known) = self.cooperative.get(&key) {
            return *known;
        }
        let Some(body) = function.body.as_ref().filter(|_| depth < MAX_DEPTH) else {
            let is_library = unit.project().sources().is_builtin(function.name_span.file);
            return !is_library && !function.traits.defaulted && !function.traits.deleted;
        };
        self.cooperative.insert(key, false);
        let names = body.identifiers();
        // Looking up every name is dear, and pays only where one may be a shared variable or hand one out.
        let has_shared = unit.project().sources().mentions(body.span().file, symbol!("__shared__"));
        let followed = if has_shared { names } else { body.callees() };
        let found = names.iter().any(|name| is_cooperative_word(name))
            || body.callees().iter().any(|name| suggests_waiting(name))
            || followed.iter().any(|name| match unit.lookup_name(*name, scope) {
                Entity::Global(global) => global.variable.space == MemorySpace::Shared,
                Entity::Functions(all, _) if body.callees().contains(name) => {
                    all.iter().any(|other| self.function(unit, other.function, other.scope, depth + 1))
                }
                Entity::Type(ty) => {
                    unit.as_record(ty).is_some_and(|it| has_cooperative_words(unit.record(it).definition))
                }
                Entity::Template(Template::Records(all)) => all.iter().any(|(record, _)| has_cooperative_words(record)),
                _ => false,
            });
        self.cooperative.insert(key, found);
        found
    }

    pub fn says_volatile(&mut self, function: &Function) -> bool {
        *self.volatile.entry(std::ptr::from_ref(function) as usize).or_insert_with(|| says_volatile(function))
    }
}

fn is_cooperative_word(name: &str) -> bool {
    name == "__shared__" || name.starts_with("__sync") || (name.starts_with("__") && name.ends_with("_sync"))
}

pub fn has_cooperative_words(record: &Record) -> bool {
    record.members.iter().any(|member| match member {
        Item::Function(function) => {
            function.body.iter().flat_map(|body| body.identifiers()).any(|it| is_cooperative_word(it))
        }
        _ => false,
    })
}

/// Whether a function that cannot be followed is named like one that makes threads wait for each other.
pub fn suggests_waiting(name: &str) -> bool {
    let has = |word: &str| name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()));
    ["sync", "barrier", "wait", "arrive", "reduce", "scan", "block"].into_iter().any(has)
}

pub fn is_volatile(ty: &TypeExpr) -> bool {
    match ty {
        TypeExpr::Volatile(_) => true,
        TypeExpr::Const(inner) | TypeExpr::Pointer(inner) | TypeExpr::Reference(inner) | TypeExpr::Array(inner, _) => {
            is_volatile(inner)
        }
        _ => false,
    }
}

/// A fence keeps values out of registers just as `volatile` does.
fn says_volatile(function: &Function) -> bool {
    function.params.iter().any(|param| is_volatile(&param.ty))
        || function
            .body
            .iter()
            .flat_map(|body| body.identifiers())
            .any(|name| *name == "volatile" || *name == "__threadfence_block")
}
