//! Which files are worth running, and whose runs may report on which.

use cuda_lint_flow::Shared;
use cuda_lint_preprocess::{FileId, Sources, Symbol, View, symbol};
use cuda_lint_sema::Project;
use cuda_lint_syntax::ast::Item;
use rustc_hash::FxHashSet;
use std::path::Path;

/// How many of the files that use a file's functions are run on its behalf, nearest first; and then how many of their users.
const MAX_CALLERS: usize = 8;
const MAX_INDIRECT_CALLERS: usize = 4;

pub(crate) struct Reach<'p> {
    project: &'p Project<'p>,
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
        Reach { project, sources, cuda_folders }
    }

    /// Whether the file, or a header that it includes, has CUDA code or lies beside some.
    pub fn may_use_cuda(&self, file: FileId) -> bool {
        let is_near =
            |file: FileId| self.sources.path(file).parent().is_some_and(|folder| self.cuda_folders.contains(folder));
        is_near(file) || self.sources.included(file).iter().any(|header| is_near(*header))
    }

    /// The other files whose functions are run for the findings that they lead to in this one.
    /// A full run keeps only such findings too, so that it agrees with a run on one file.
    pub fn callers(&self, file: FileId) -> Vec<FileId> {
        let mut found = self.direct_callers(file, &[file], MAX_CALLERS);
        let mut known: Vec<_> = found.iter().copied().chain([file]).collect();
        for caller in found.clone() {
            let room = (MAX_CALLERS + MAX_INDIRECT_CALLERS).saturating_sub(found.len()).min(MAX_INDIRECT_CALLERS);
            let more = self.direct_callers(caller, &known, room);
            known.extend(&more);
            found.extend(more);
        }
        found
    }

    fn direct_callers(&self, file: FileId, known: &[FileId], most: usize) -> Vec<FileId> {
        let (Ok(parsed), true) = (self.project.parsed(file, View::Host), most > 0) else { return Vec::new() };
        let mut names = Vec::new();
        defined_names(&parsed.outline.items, &mut names);
        names.sort_unstable();
        names.dedup();
        let users: FxHashSet<_> = names.iter().flat_map(|name| self.sources.files_mentioning(*name)).copied().collect();
        let mut users: Vec<_> = users.into_iter().filter(|user| !known.contains(user)).collect();
        users.sort_by_cached_key(|user| (self.project.distance(file, *user), self.sources.path(*user)));
        let headers = self.sources.included(file);
        let declares = |header: &FileId| names.iter().any(|name| self.sources.mentions(*header, *name));
        let sees = |user: &FileId| {
            let included = self.sources.included(*user);
            if are_two_programs(self.sources, file, *user) {
                return false;
            }
            let is_beside = self.project.are_neighbours(*user, file);
            let is_header = headers.contains(user);
            included.contains(&file)
                || (!is_header
                    && (is_beside || included.iter().any(|header| headers.contains(header) && declares(header))))
        };
        users.into_iter().take(32 * most).filter(|user| sees(user) && self.may_use_cuda(*user)).take(most).collect()
    }
}

/// Each has a `main`, and `user` does not include `file`.
pub(crate) fn are_two_programs(sources: &Sources, file: FileId, user: FileId) -> bool {
    [file, user].iter().all(|file| sources.mentions(*file, symbol!("main"))) && !sources.included(user).contains(&file)
}

/// The names by which other files reach the code in these items.
fn defined_names(items: &[Item], names: &mut Vec<Symbol>) {
    for item in items {
        match item {
            Item::Namespace { items, .. } => defined_names(items, names),
            Item::Record(record)
                if record
                    .members
                    .iter()
                    .any(|member| matches!(member, Item::Function(function) if function.body.is_some())) =>
            {
                names.push(record.name.last().name);
            }
            Item::Function(function) if function.body.is_some() && function.name.last().name != "main" => {
                names.extend(
                    function
                        .name
                        .segments
                        .iter()
                        .rev()
                        .nth(1)
                        .or(function.name.segments.last())
                        .map(|segment| segment.name),
                );
            }
            _ => {}
        }
    }
}
