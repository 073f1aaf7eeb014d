//! The files whose findings an edit to other files can change.

use crate::Analysis;
use crate::users::{items, users};

use cuda_lint_models::HEADERS;
use cuda_lint_preprocess::{FileId, Sources, Symbol};
use cuda_lint_sema::Project;
use cuda_lint_syntax::ast::{Item, TypeExpr};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// The analysis draws nothing from a member or global that more files name.
const MAX_POINTER_USERS: usize = 2048;

/// Runs `analyze` on those of `targets` that an edit to `changed` can bear on, and tells which they are.
pub fn analyze_affected(
    sources: &Sources,
    changed: &[FileId],
    targets: &[FileId],
    analyze: impl Fn(&[FileId]) -> Analysis,
) -> (Vec<FileId>, Analysis) {
    sources.build_index();
    let mut affected = affected(&Project::new(sources, HEADERS), changed);
    let files = Vec::from_iter(sources.files().iter().copied().filter(|file| affected.contains(file)));
    let analysis = analyze(&files);
    affected.extend(&analysis.faulty_elsewhere);
    let reported = Vec::from_iter(targets.iter().copied().filter(|file| affected.contains(file)));
    if reported == files { (files, analysis) } else { (reported.clone(), analyze(&reported)) }
}

/// `changed`, their includers, and the files that use what those define, directly or not. It errs towards more.
fn affected(project: &Project, changed: &[FileId]) -> FxHashSet<FileId> {
    let sources = project.sources();
    let found = FxHashSet::from_iter(changed.iter().copied());
    let mut new = changed.to_vec();
    let includes_change = |file: &&FileId| sources.included(**file).iter().any(|header| found.contains(header));
    new.par_extend(sources.files().par_iter().filter(includes_change));
    new.par_extend(changed.par_iter().flat_map_iter(|&file| pointer_users(project, file)));
    new.par_extend(changed.par_iter().flat_map_iter(|&file| macro_users(sources, file)));
    new.sort_unstable();
    new.dedup();
    users(project, &new).into_keys().chain(new).collect()
}

/// A header may use the macros of its includer.
fn macro_users(sources: &Sources, file: FileId) -> impl Iterator<Item = FileId> {
    let defining = FxHashSet::from_iter(sources.macro_names(file).iter().map(|definition| definition.name));
    let naming = FxHashSet::from_iter(defining.into_iter().flat_map(|name| sources.files_mentioning(name)));
    naming.into_iter().copied().filter(move |&user| is_read_with(sources, file, user))
}

/// Whether the macros of `file` may be in force in `user`.
fn is_read_with(sources: &Sources, file: FileId, user: FileId) -> bool {
    let context = sources.context(user);
    context == file || [user, context].iter().any(|&reader| sources.included(reader).contains(&file))
}

/// What one file stores in a pointer member or global is known wherever that is read, with no call between them.
fn pointer_users(project: &Project, file: FileId) -> Vec<FileId> {
    let sources = project.sources();
    let mut found = Vec::new();
    for &header in sources.included(file) {
        for item in items(project, header) {
            let members = match item {
                Item::Record(record) => &record.members[..],
                _ => std::slice::from_ref(item),
            };
            for name in members.iter().filter_map(pointer_name).filter(|name| sources.mentions(file, *name)) {
                let users = Some(sources.files_mentioning(name)).filter(|users| users.len() <= MAX_POINTER_USERS);
                let sees = |user: &&FileId| **user == header || sources.included(**user).contains(&header);
                found.extend(users.into_iter().flatten().filter(sees));
            }
        }
    }
    found
}

fn pointer_name(item: &Item) -> Option<Symbol> {
    fn is_pointer(ty: &TypeExpr) -> bool {
        match ty {
            TypeExpr::Const(inner) | TypeExpr::Volatile(inner) | TypeExpr::Array(inner, _) => is_pointer(inner),
            _ => matches!(ty, TypeExpr::Pointer(_)),
        }
    }
    let Item::Variable(variable) = item else { return None };
    is_pointer(&variable.ty).then(|| variable.name.last().name)
}
