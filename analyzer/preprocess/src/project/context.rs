//! Decides whether a header is preprocessed alone or where its includer includes it.

use rustc_hash::FxHashSet;

use crate::walk::{Trace, Walk};
use crate::{FileId, Sources, Symbol, View};

/// How many of a header's nearest includers are tried, in case the include is dead in some.
const MAX_INCLUDERS: usize = 3;

const SOURCE_SUFFIXES: [&str; 6] = ["cu", "hip", "c", "cc", "cpp", "cxx"];

pub(crate) struct Plan {
    /// The file from whose first line the walk starts.
    pub root: FileId,
    pub included: Vec<FileId>,
}

impl Plan {
    pub fn new(sources: &Sources, file: FileId) -> Self {
        let mut alone = Walk::new(sources, file, file, View::Host);
        // At a limit, the includes up to there stand. `preprocess` meets the same limit and reports it.
        let _ = alone.run_directives();
        let Trace { mut included, asked, .. } = alone.into_trace();
        if !sources.may_be_included(file) {
            return Self { root: file, included };
        }
        let mut own: FxHashSet<_> = included.iter().copied().chain([file]).collect();
        let context = match sources.built_as(file) {
            Some(unit) => reach(sources, unit, file),
            None => context(sources, file, &own, asked),
        };
        let Some((root, mut walk)) = context else { return Self { root: file, included } };
        let _ = walk.run_directives();
        included.extend(walk.into_trace().included.into_iter().filter(|&found| own.insert(found)));
        Self { root, included }
    }
}

/// A walk that has reached `file` with a macro that it uses, or that its includes test, from beyond `own`.
fn context<'a>(
    sources: &'a Sources,
    file: FileId,
    own: &FxHashSet<FileId>,
    mut names: Vec<Symbol>,
) -> Option<(FileId, Walk<'a>)> {
    let graph = sources.graph();
    names.extend(sources.identifiers(file));
    names.retain(|&name| graph.definers(name).iter().any(|&by| !own.contains(&by) && graph.same_program(by, file)));
    if names.is_empty() {
        return None;
    }
    let mut includers = Vec::from_iter(sources.includers(file).iter().take(MAX_INCLUDERS));
    // A header that no source includes is left over, and its macros are in no build.
    let suffix = |&file: &FileId| sources.path(graph.translation_unit(sources, file)).extension();
    includers.sort_by_key(|it| !suffix(it).is_some_and(|suffix| SOURCE_SUFFIXES.iter().any(|it| suffix == *it)));
    let roots = includers.into_iter().flat_map(|&includer| [graph.translation_unit(sources, includer), includer]);
    let (root, walk) = roots.filter(|&root| root != file).find_map(|root| reach(sources, root, file))?;
    let is_borrowed = |&name: &Symbol| {
        walk.definer(name).is_some_and(|by| !own.contains(&by) && graph.definers(name).binary_search(&by).is_ok())
    };
    names.iter().any(is_borrowed).then_some((root, walk))
}

fn reach(sources: &Sources, root: FileId, file: FileId) -> Option<(FileId, Walk<'_>)> {
    let mut walk = Walk::new(sources, root, file, View::Host);
    (walk.reach_target() == Ok(true)).then_some((root, walk))
}
