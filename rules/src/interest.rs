//! What a file is analysed for, when only some files' findings are wanted.

use cuda_lint_ir::Program;
use cuda_lint_kernel::{Input, Launch};
use cuda_lint_preprocess::{FileId, Span};
use cuda_lint_sema::{Arg, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy)]
pub(crate) enum Interest<'a> {
    Whole,
    /// The functions that hold these places.
    Places(&'a [Span]),
    /// The functions that lead to other files. `users` has their names' places, for every file.
    Leading {
        targets: &'a FxHashSet<FileId>,
        users: &'a FxHashMap<FileId, Vec<Span>>,
    },
}

impl<'a> Interest<'a> {
    /// None if all of the file's functions are wanted.
    pub fn places(self, file: FileId) -> Option<&'a [Span]> {
        match self {
            Interest::Whole => None,
            Interest::Places(places) => Some(places),
            Interest::Leading { users, .. } => users.get(&file).map(Vec::as_slice),
        }
    }

    /// Whether simulating the launch can give a finding that is wanted.
    pub fn covers(self, program: &Program, launch: &Launch) -> bool {
        let Interest::Leading { targets, users } = self else { return true };
        let (unit, kernel) = (program.unit, program.function(launch.kernel));
        // A class or a lambda brings code that the kernel does not name.
        let may_bring_code = |arg: &Arg| match arg {
            Arg::Type(ty) => match unit.kind(*ty) {
                TypeKind::Record(class) => !unit.is_model(class) || !unit.record(class).args.is_empty(),
                kind => !matches!(kind, TypeKind::Float { .. }) && !unit.is_integer(*ty) && !unit.is_unresolved(*ty),
            },
            arg => !matches!(arg, Arg::Value(_) | Arg::Symbolic(_)),
        };
        launch.span.iter().chain([&kernel.span]).any(|span| targets.contains(&span.file))
            || users.get(&kernel.span.file).is_some_and(|names| names.contains(&kernel.span))
            || kernel.instance().is_none_or(|it| unit.bound_arguments(it.scope).iter().any(may_bring_code))
            || launch.args.iter().any(|arg| matches!(arg, Input::Callable(..)))
    }
}
