//! What a file's macros and its program's other files change about the libraries.

use crate::shared::Shared;
use cuda_lint_models::{Allocator, Dialect, Space};
use cuda_lint_preprocess::{FileId, Symbol, View, symbol};
use cuda_lint_sema::{Project, Unit, visit_functions};

pub(crate) struct Environment {
    pub pageable_access: bool,
    per_thread_stream: bool,
    per_thread_stream_files: Vec<FileId>,
    pub thrust_on_host: bool,
    pub is_hip: bool,
    /// The program has its own global `operator new`, which may hand out pinned or managed memory.
    replaces_new: bool,
}

impl Environment {
    pub fn of(unit: &Unit, shared: &Shared) -> Self {
        let (project, root) = (unit.project(), unit.root());
        let modes = project.parsed(root, View::Host).map(|parsed| parsed.library_modes).unwrap_or_default();
        let (is_program, options) = (|file| project.defines_main(file), &shared.options);
        let replacing = shared.replacing_new.get_or_init(|| files_replacing_new(project, shared));
        Environment {
            pageable_access: options.pageable_access,
            per_thread_stream: modes.per_thread_stream
                || options.per_thread_stream
                || options.per_thread_stream_files.contains(&root),
            per_thread_stream_files: options.per_thread_stream_files.clone(),
            thrust_on_host: modes.thrust_on_host,
            is_hip: is_hip(project, shared, root),
            // The linker gives it to every file of its program.
            replaces_new: replacing.iter().any(|file| *file == root || !is_program(*file) || !is_program(root)),
        }
    }

    /// Whether stream 0 is the per-thread stream in a call that is written in this file.
    pub fn has_per_thread_stream(&self, file: FileId) -> bool {
        self.per_thread_stream || self.per_thread_stream_files.contains(&file)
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
    let candidates = candidates.filter(|file| shared.has_cuda(*file) && sources.mentions(*file, symbol!("new")));
    let replaces = |file: &FileId| {
        let names = [symbol!("operatornew"), symbol!("operatornew[]")];
        let mut operators = names.into_iter().flat_map(|name| project.global_functions(*file, name));
        // One that calls only the C library gives pageable memory, as the usual one does.
        let is_other = |name: &Symbol| shared.models.get(*name).is_none_or(|model| !model.on_host);
        operators
            .any(|it| it.params.len() == 1 && it.body.as_ref().is_some_and(|body| body.callees().iter().any(is_other)))
    };
    candidates.filter(replaces).collect()
}

/// Whether one of the file's globals has a constructor or a destructor that calls something, and so runs outside `main`.
pub(crate) fn has_global_constructors(unit: &Unit) -> bool {
    let runs_code = |record| {
        let name = unit.record(record).name;
        let own = [name, format!("~{name}").as_str().into()].map(|name| unit.own_functions(record, name));
        own.iter().flatten().any(|own| own.function.body.as_ref().is_none_or(|body| !body.callees().is_empty()))
    };
    let classes = unit
        .globals_of(unit.root())
        .into_iter()
        .filter_map(|it| unit.as_record(unit.resolve_type(&it.variable.ty, it.scope)));
    classes.filter(|record| !unit.is_model(*record)).any(runs_code)
}

/// Whether the file's live code calls HIP and not CUDA. With no call of either, its suffix tells.
fn is_hip(project: &Project, shared: &Shared, file: FileId) -> bool {
    let (sources, mut dialects) = (project.sources(), Vec::new());
    let mentions_hip = sources.identifiers(file).iter().any(|name| shared.models.dialect(*name) == Some(Dialect::Hip));
    if let (true, Ok(parsed)) = (mentions_hip, project.parsed(file, View::Host)) {
        visit_functions(&parsed.outline.items, &mut |function| {
            let callees = function.body.iter().flat_map(|body| body.callees());
            dialects.extend(callees.filter_map(|name| shared.models.dialect(*name)));
        });
    }
    match dialects[..] {
        [] => sources.path(file).extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("hip")),
        _ => dialects.iter().all(|dialect| *dialect == Dialect::Hip),
    }
}
