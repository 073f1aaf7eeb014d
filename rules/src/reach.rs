//! Which files are worth running.

use cuda_lint_host::Shared;
use cuda_lint_preprocess::{FileId, Sources};
use cuda_lint_sema::Project;
use rustc_hash::FxHashSet;
use std::path::Path;

pub(crate) struct Reach<'p> {
    sources: &'p Sources,
    cuda_folders: FxHashSet<&'p Path>,
}

impl<'p> Reach<'p> {
    pub fn new(project: &'p Project<'p>, shared: &Shared) -> Self {
        let sources = project.sources();
        let cuda_folders = sources
            .files()
            .iter()
            .filter(|file| shared.has_cuda(**file))
            .filter_map(|file| sources.path(*file).parent())
            .collect();
        Reach { sources, cuda_folders }
    }

    /// Whether the file, or a header that it includes, has CUDA code or lies beside some.
    pub fn may_use_cuda(&self, file: FileId) -> bool {
        let is_near =
            |file: FileId| self.sources.path(file).parent().is_some_and(|folder| self.cuda_folders.contains(folder));
        is_near(file) || self.sources.included(file).iter().any(|header| is_near(*header))
    }
}
