//! The files whose findings an edit to other files can change.

use crate::Analysis;

use cuda_lint_models::HEADERS;
use cuda_lint_preprocess::{FileId, Sources, Symbol, View};
use cuda_lint_sema::Project;
use cuda_lint_syntax::ast::{Item, TypeExpr};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ffi::OsStr;

const COMPILED: &[&str] = &["cu", "c", "cc", "cpp", "cxx", "hip"];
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
    new.sort_unstable();
    new.dedup();
    with_users(project, new)
}

/// These files, and those that use what they define, directly or not.
pub(crate) fn with_users(project: &Project, mut new: Vec<FileId>) -> FxHashSet<FileId> {
    let mut found = FxHashSet::default();
    while !new.is_empty() {
        found.extend(&new);
        let users: FxHashSet<_> = new.par_iter().flat_map_iter(|&file| users(project, file, &found)).collect();
        new = users.into_iter().collect();
    }
    found
}

/// The files beyond `known` that name something which `file` defines, and can mean that.
fn users(project: &Project, file: FileId, known: &FxHashSet<FileId>) -> FxHashSet<FileId> {
    let sources = project.sources();
    let mentioning = |name: Symbol| sources.files_mentioning(name).iter().copied().filter(|user| !known.contains(user));
    let mut found = FxHashSet::default();
    for name in sources.macro_names(file).iter().map(|definition| definition.name) {
        found.extend(mentioning(name).filter(|&user| is_read_with(sources, file, user)));
    }
    let mut names = FxHashSet::default();
    visit(project, file, &mut |item| names.extend(definitions(item)));
    for (name, is_linked) in names {
        let sees = |&user: &FileId| {
            let are_two_programs = || project.defines_main(file) && project.defines_main(user);
            let reaches = || is_beside(project, file, user) || (is_linked && links(project, name, file, user));
            sources.included(user).contains(&file) || (!are_two_programs() && reaches())
        };
        let more = Vec::from_iter(mentioning(name).filter(|user| !found.contains(user)).filter(sees));
        found.extend(more);
    }
    found
}

/// A name that nothing declares is sought in the same folder, in includers and in headers.
fn is_beside(project: &Project, file: FileId, user: FileId) -> bool {
    let sources = project.sources();
    let is_compiled = |extension: &OsStr| COMPILED.iter().any(|known| extension.eq_ignore_ascii_case(known));
    project.are_neighbours(file, user)
        && (sources.included(file).contains(&user) || !sources.path(file).extension().is_some_and(is_compiled))
}

/// Whether `user` has a declaration of `name` that the definition in `file` may belong to.
fn links(project: &Project, name: Symbol, file: FileId, user: FileId) -> bool {
    let sources = project.sources();
    let is_near = |other: FileId| project.distance(other, file) <= 1;
    sources.included(user).iter().chain([&user]).any(|&header| {
        let mut declares = false;
        if sources.files_mentioning(name).binary_search(&header).is_ok()
            && (is_near(user) || is_near(header) || sources.included(file).contains(&header))
        {
            visit(project, header, &mut |item| declares |= declared(item) == Some(name));
        }
        declares
    })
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
        visit(project, header, &mut |item| {
            let members = match item {
                Item::Record(record) => &record.members[..],
                _ => std::slice::from_ref(item),
            };
            for name in members.iter().filter_map(pointer_name).filter(|name| sources.mentions(file, *name)) {
                let users = Some(sources.files_mentioning(name)).filter(|users| users.len() <= MAX_POINTER_USERS);
                let sees = |user: &&FileId| **user == header || sources.included(**user).contains(&header);
                found.extend(users.into_iter().flatten().filter(sees));
            }
        });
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

/// Calls `each` with the file's items at namespace level.
fn visit(project: &Project, file: FileId, each: &mut dyn FnMut(&Item)) {
    fn descend(items: &[Item], each: &mut dyn FnMut(&Item)) {
        for item in items {
            match item {
                Item::Namespace { items, .. } => descend(items, each),
                _ => each(item),
            }
        }
    }
    if let Ok(parsed) = project.parsed(file, View::Host) {
        descend(&parsed.outline.items, each);
    }
}

/// The names that an item gives a meaning, each with whether the linker carries it to other files.
fn definitions(item: &Item) -> Vec<(Symbol, bool)> {
    match item {
        Item::Function(function) if function.body.is_some() && function.name.last().name != "main" => {
            // A constructor, destructor or operator runs where only its class is named.
            let names = function.name.segments.iter().rev().take(2);
            names.map(|segment| (segment.name, !function.traits.is_static)).collect()
        }
        Item::Variable(variable) => vec![(variable.name.last().name, !variable.is_static)],
        Item::Record(record) => vec![(record.name.last().name, false)],
        Item::Alias(alias) => vec![(alias.name, false)],
        Item::Enum(list) => {
            list.values.iter().map(|value| value.0).chain([list.name]).map(|name| (name, false)).collect()
        }
        _ => Vec::new(),
    }
}

/// The name that an item may declare for a definition elsewhere.
fn declared(item: &Item) -> Option<Symbol> {
    match item {
        Item::Function(function) if function.body.is_none() => Some(function.name.last().name),
        Item::Variable(variable) if variable.is_extern => Some(variable.name.last().name),
        Item::Record(record) => Some(record.name.last().name),
        _ => None,
    }
}
