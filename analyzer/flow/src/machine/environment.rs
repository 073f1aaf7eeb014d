//! What a file's macros and its program's other files change about the libraries.

use super::analyzer::Shared;
use crate::memory::{Allocator, Space};
use cuda_lint_models::Dialect;
use cuda_lint_preprocess::{FileId, View, symbol};
use cuda_lint_sema::{Project, Unit, visit_functions};

pub(super) struct Environment {
    pub per_thread_stream: bool,
    pub thrust_on_host: bool,
    pub is_hip: bool,
    /// The program has its own global `operator new`, which may hand out pinned or managed memory.
    replaces_new: bool,
}

impl Environment {
    pub fn of(unit: &Unit, shared: &Shared) -> Self {
        let (project, root) = (unit.project(), unit.root());
        let modes = project.parsed(root, View::Host).map(|parsed| parsed.library_modes).unwrap_or_default();
        let is_program = |file| !project.global_functions(file, symbol!("main")).is_empty();
        let replacing = shared.replacing_new.get_or_init(|| files_replacing_new(project, shared));
        Environment {
            per_thread_stream: modes.per_thread_stream,
            thrust_on_host: modes.thrust_on_host,
            is_hip: is_hip(project, shared, root),
            // The linker gives it to every file of its program.
            replaces_new: replacing.iter().any(|file| *file == root || !is_program(*file) || !is_program(root)),
        }
    }

    /// Where the memory lies that an allocator usually takes from `space`.
    pub fn space_of(&self, space: Space, allocator: Allocator) -> Space {
        match (space, allocator) {
            (Space::Heap, Allocator::New | Allocator::NewArray | Allocator::Library) if self.replaces_new => {
                Space::Unknown
            }
            (Space::Device, Allocator::Library) if self.thrust_on_host => Space::Unknown,
            _ => space,
        }
    }
}

fn files_replacing_new(project: &Project, shared: &Shared) -> Vec<FileId> {
    let sources = project.sources();
    let candidates = sources.files_mentioning(symbol!("operator")).iter().copied();
    let candidates = candidates.filter(|file| {
        shared.has_cuda(*file) && sources.mentions(*file, symbol!("new")) && sources.mentions(*file, symbol!("delete"))
    });
    let replaces = |file: &FileId| {
        let names = [symbol!("operatornew"), symbol!("operatornew[]")];
        let mut operators = names.into_iter().flat_map(|name| project.global_functions(*file, name));
        operators.any(|operator| operator.params.len() == 1 && operator.body.is_some())
    };
    candidates.filter(replaces).collect()
}

/// Whether the file's live code calls HIP and not CUDA. With no call of either, its suffix tells.
fn is_hip(project: &Project, shared: &Shared, file: FileId) -> bool {
    let (sources, mut dialects) = (project.sources(), Vec::new());
    let mentions_hip = sources.identifiers(file).iter().any(|name| shared.api.dialect(*name) == Some(Dialect::Hip));
    if let (true, Ok(parsed)) = (mentions_hip, project.parsed(file, View::Host)) {
        visit_functions(&parsed.outline.items, &mut |function| {
            let callees = function.body.iter().flat_map(|body| body.callees());
            dialects.extend(callees.filter_map(|name| shared.api.dialect(*name)));
        });
    }
    match dialects[..] {
        [] => sources.path(file).extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("hip")),
        _ => dialects.iter().all(|dialect| *dialect == Dialect::Hip),
    }
}
