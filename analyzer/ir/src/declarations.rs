//! What the declarations of variables and functions say, for engines that do not see the syntax tree.

use crate::lower::volatility;
use crate::program::{Callable, CallableId, FunctionId, Program};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{self as sema, Global, Type};
use cuda_lint_syntax::ast::{Init, MemorySpace};

/// A variable that [`crate::Op::Global`] names.
pub struct Variable {
    pub name: Symbol,
    pub span: Span,
    pub space: MemorySpace,
    pub is_extern: bool,
    pub is_volatile: bool,
    /// It always holds what its initialiser gives.
    pub is_fixed: bool,
}

impl<'p> Program<'_, 'p> {
    pub fn variable(&self, Global { variable, .. }: Global<'p>) -> Variable {
        Variable {
            name: variable.name.last().name,
            span: variable.name_span,
            space: variable.space,
            is_extern: variable.is_extern,
            is_volatile: volatility(&variable.ty) & 1 != 0,
            is_fixed: variable.is_constant() && !matches!(variable.init, Init::None),
        }
    }

    /// The names and types of what a lambda captures, in the order of [`crate::Op::Closure`].
    pub fn captures(&self, callee: CallableId) -> Vec<(Symbol, Type)> {
        let Callable::Closure(closure) = self.callable(callee) else { return Vec::new() };
        closure.captures.iter().map(|capture| (capture.name, capture.ty)).collect()
    }

    /// One of the functions of an [`crate::UnseenKind::OneOf`], with its template parameters unbound.
    pub fn candidate(&self, overload: sema::Callable<'p>) -> FunctionId {
        let key = (std::ptr::from_ref(overload.function), overload.scope);
        let known = self.candidates.borrow().get(&key).copied();
        known.unwrap_or_else(|| {
            let id = self.declared(&self.unit.generic_instance(overload));
            self.candidates.borrow_mut().insert(key, id);
            id
        })
    }

    /// The first argument of a kernel's `__launch_bounds__`.
    pub fn launch_bound(&self, kernel: FunctionId) -> Option<i64> {
        let kernel = self.function(kernel).instance()?.clone();
        [(kernel.function, kernel.scope), (kernel.declaration, kernel.declaration_scope)]
            .into_iter()
            .find_map(|(function, scope)| self.unit.constant(function.launch_bounds.first()?, scope))
            .filter(|bound| *bound > 0)
    }
}
