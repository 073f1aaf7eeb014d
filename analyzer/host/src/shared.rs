//! What the analyses of all files share: the settings, and what is known of the project's functions and members.

use crate::cache::Cache;
use crate::invariants::Knowledge;
use crate::summary::{Definition, Local, Summary};
use cuda_lint_models::Models;
use cuda_lint_preprocess::{FileId, Sources, Symbol};
use rustc_hash::FxHashSet;
use std::sync::{Arc, OnceLock};

const GPU_WORDS: [&str; 11] = [
    "getCurrentCUDAStream",
    "CUDAGuard",
    "__global__",
    "__device__",
    "__constant__",
    "__managed__",
    "device_vector",
    "device_ptr",
    "device_buffer",
    "device_uvector",
    "device_scalar",
];

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub pageable_access: bool,
    pub per_thread_stream: bool,
    pub per_thread_stream_files: Vec<FileId>,
}

pub struct Shared {
    pub models: Models,
    pub(crate) options: Options,
    pub(crate) locals: Cache<Definition, Arc<Local>>,
    pub(crate) summaries: Cache<Definition, Arc<Summary>>,
    pub(crate) invariants: Knowledge,
    /// Whether a class's member may hold a blocking stream, by their names.
    pub(crate) blocking_members: Cache<(Symbol, Symbol), bool>,
    /// Whether the functions of a name are given only blocking streams.
    pub(crate) given_blocking: Cache<Symbol, bool>,
    /// None for a method of a local class, which its file's program cannot name. The inner None cannot be read.
    pub(crate) acts: Cache<Definition, Option<Option<Arc<crate::ownership::Acts>>>>,
    pub(crate) pools: Cache<Definition, Option<crate::ownership::Pool>>,
    pub(crate) field_uses: Cache<Definition, Option<Arc<crate::ownership::FieldUses>>>,
    /// The files that replace the global `operator new` with one that allocates through CUDA.
    pub(crate) replacing_new: OnceLock<Vec<FileId>>,
    /// The names of the functions that each file hands to Python.
    pub(crate) operators: Cache<FileId, Arc<FxHashSet<Symbol>>>,
    cuda_files: FxHashSet<FileId>,
}

impl Shared {
    pub fn new(sources: &Sources, models: Models, options: Options) -> Self {
        let words = models.gpu_calls().chain(GPU_WORDS.map(Symbol::from));
        let is_for_nvcc =
            |file: &&FileId| sources.path(**file).extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("cu"));
        let cuda_files = words
            .flat_map(|name| sources.files_mentioning(name))
            .chain(sources.files().iter().filter(is_for_nvcc))
            .copied()
            .collect();
        let (locals, summaries, invariants, acts, pools, field_uses, replacing_new, operators) = Default::default();
        Shared {
            models,
            options,
            locals,
            summaries,
            invariants,
            blocking_members: Cache::default(),
            given_blocking: Cache::default(),
            acts,
            pools,
            field_uses,
            replacing_new,
            operators,
            cuda_files,
        }
    }

    /// Whether the file itself names a kernel, a GPU call or a GPU container.
    pub fn has_cuda(&self, file: FileId) -> bool {
        self.cuda_files.contains(&file)
    }
}
