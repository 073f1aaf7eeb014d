//! The files whose code can lead to that of given files.
//!
//! It goes by names, one declaration at a time, and errs towards more. A class counts as a whole, since a template or
//! a virtual call reaches a method without naming it, but an object only comes from something that names its class.

use cuda_lint_preprocess::{FileId, Sources, Span, Symbol, View};
use cuda_lint_sema::{MAX_FILES_OF_BASE, Project, visit_functions, visit_names};
use cuda_lint_syntax::ast::{Item, Record, TypeExpr};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;

const COMPILED: &[&str] = &["cu", "c", "cc", "cpp", "cxx", "hip"];

/// A name that leads to the given files, where it means what `file` declares.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Lead {
    name: Symbol,
    file: FileId,
    link: Link,
}

/// The declarations in other files that have the same meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Link {
    None,
    /// With its namespace, unless its name is qualified, and its number of parameters.
    Function(Option<Symbol>, usize),
    Variable,
    Class,
}

/// A file's items by the names in them. A name is taken out once it has been followed.
type Uses<'p> = FxHashMap<Symbol, Vec<&'p Item>>;

/// The other files that use what these declare, directly or not, each with the names of its functions that do.
pub(crate) fn users(project: &Project, files: &[FileId]) -> FxHashMap<FileId, Vec<Span>> {
    let (mut found, mut seen, mut followed) =
        (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default(), FxHashSet::default());
    let mut uses = FxHashMap::from_iter(files.iter().map(|file| (*file, Uses::default())));
    let all_leads = |&file: &FileId| items(project, file).into_iter().flat_map(move |item| leads(project, file, item));
    let mut new = Vec::from_par_iter(files.par_iter().flat_map_iter(all_leads));
    while !new.is_empty() {
        new.retain(|lead| seen.insert(*lead));
        let reached = |lead: &Lead| {
            let is_open = |user: &FileId| uses.get(user).is_none_or(|uses| uses.contains_key(&lead.name));
            let users = naming(project.sources(), lead.name).into_iter().filter(is_open);
            Vec::from_iter(users.filter(|user| sees(project, *user, lead)).map(|user| (user, lead.name)))
        };
        let reached = Vec::from_par_iter(new.par_iter().flat_map_iter(reached));
        let unread = FxHashSet::from_iter(reached.iter().map(|it| it.0).filter(|user| !uses.contains_key(user)));
        uses.par_extend(unread.into_par_iter().map(|user| (user, uses_of(project, user))));
        new.clear();
        for (user, name) in reached {
            let items = uses.get_mut(&user).and_then(|uses| uses.remove(&name)).unwrap_or_default();
            for item in items.into_iter().filter(|item| followed.insert(std::ptr::from_ref(*item))) {
                let functions = found.entry(user).or_default();
                visit_functions(std::slice::from_ref(item), &mut |function| functions.push(function.name_span));
                new.extend(leads(project, user, item));
            }
        }
    }
    found
}

/// The file's items at namespace level.
pub(crate) fn items<'p>(project: &'p Project, file: FileId) -> Vec<&'p Item> {
    let mut waiting = Vec::from_iter(project.parsed(file, View::Host).map(|parsed| &parsed.outline.items));
    let mut found = Vec::new();
    while let Some(items) = waiting.pop() {
        for item in items {
            if let Item::Namespace { items, .. } = item { waiting.push(items) } else { found.push(item) }
        }
    }
    found
}

fn uses_of<'p>(project: &'p Project, file: FileId) -> Uses<'p> {
    let mut uses = Uses::default();
    for item in items(project, file) {
        visit_names(item, &mut |name| {
            let users = uses.entry(name).or_default();
            users.extend(users.last().is_none_or(|last| !std::ptr::eq(*last, item)).then_some(item));
        });
    }
    uses
}

/// The files that write the name, or a macro that expands to it.
fn naming(sources: &Sources, name: Symbol) -> FxHashSet<FileId> {
    let (mut found, mut waiting, mut words) = (FxHashSet::default(), vec![name], FxHashSet::default());
    while let Some(word) = waiting.pop() {
        for &file in sources.files_mentioning(word) {
            found.insert(file);
            let macros = sources.macro_names(file).iter().filter(|it| it.identifiers.contains(&word));
            waiting.extend(macros.map(|it| it.name).filter(|name| words.insert(*name)));
        }
    }
    found
}

/// The names by which other code comes to an item.
fn leads(project: &Project, file: FileId, item: &Item) -> Vec<Lead> {
    let lead = |name, link| Lead { name, file, link };
    let mut found = Vec::new();
    match item {
        Item::Function(function) if function.name.last().name != "main" => {
            let (name, qualifier) = (function.name.last().name, function.name.segments.iter().rev().nth(1));
            let own = project.items_named(file, name).find(|(_, other)| std::ptr::eq(*other, item));
            let link = Link::Function(own.filter(|_| qualifier.is_none()).map(|it| it.0), function.params.len());
            found.push(lead(
                name,
                if function.body.is_some() && !function.traits.is_static { link } else { Link::None },
            ));
            found.extend(qualifier.map(|class| lead(class.name, Link::Class)));
            // An operator is reached through its operands.
            if qualifier.is_none() && name.starts_with("operator") {
                let classes = function.params.iter().filter_map(|param| class_name(&param.ty));
                found.extend(classes.filter(|it| *it != "ostream" && *it != "istream").map(|it| lead(it, Link::Class)));
            }
        }
        Item::Variable(variable) => {
            let is_own = variable.is_static || variable.is_extern;
            found.push(lead(variable.name.last().name, if is_own { Link::None } else { Link::Variable }))
        }
        Item::Record(record) => {
            let bases = record.bases.iter().filter_map(class_name).filter(|it| may_dispatch(project, *it, record));
            found.extend(bases.map(|base| lead(base, Link::Class)).chain([lead(record.name.last().name, Link::None)]));
        }
        Item::Alias(alias) => found.push(lead(alias.name, Link::None)),
        Item::Enum(list) => {
            found.extend(list.values.iter().map(|it| it.0).chain([list.name]).map(|it| lead(it, Link::None)))
        }
        _ => {}
    }
    found
}

/// Whether a virtual call on an unknown object of the base may be followed into the derived class.
fn may_dispatch(project: &Project, base: Symbol, derived: &Record) -> bool {
    let method =
        |item: &Item| if let Item::Function(it) = item { Some((it.name.last().name, it.traits)) } else { None };
    let is_overridden = |name| derived.members.iter().filter_map(method).any(|it| it.0 == name);
    let dispatches = |(_, item): (Symbol, &Item)| match item {
        Item::Record(base) => {
            !base.bases.is_empty()
                || base.members.iter().filter_map(method).any(|(name, it)| it.is_virtual && is_overridden(name))
        }
        _ => false,
    };
    let files = project.sources().files_mentioning(base);
    derived.template.is_none()
        && files.len() <= MAX_FILES_OF_BASE
        && files.iter().any(|file| project.items_named(*file, base).any(dispatches))
}

fn class_name(ty: &TypeExpr) -> Option<Symbol> {
    match ty {
        TypeExpr::Named(path) => Some(path.last().name),
        TypeExpr::Const(inner) | TypeExpr::Reference(inner) | TypeExpr::RvalueReference(inner) => class_name(inner),
        _ => None,
    }
}

/// Whether the name can have the lead's meaning in `user`.
fn sees(project: &Project, user: FileId, lead: &Lead) -> bool {
    let are_two_programs = || project.defines_main(lead.file) && project.defines_main(user);
    let reaches = || is_beside(project, lead.file, user) || (lead.link != Link::None && links(project, user, lead));
    user == lead.file || project.sources().included(user).contains(&lead.file) || (reaches() && !are_two_programs())
}

/// A name that nothing declares is sought in the same folder, in includers and in headers.
fn is_beside(project: &Project, file: FileId, user: FileId) -> bool {
    let sources = project.sources();
    let is_compiled = |extension: &OsStr| COMPILED.iter().any(|known| extension.eq_ignore_ascii_case(known));
    project.are_neighbours(file, user)
        && (sources.included(file).contains(&user) || !sources.path(file).extension().is_some_and(is_compiled))
}

/// Whether `user` has a declaration that the lead's definition may belong to.
fn links(project: &Project, user: FileId, &Lead { name, file, link }: &Lead) -> bool {
    let sources = project.sources();
    let is_near = |other: FileId| project.distance(other, file) <= 1;
    let declares = |(namespace, item): (Symbol, &Item)| match (item, link) {
        (Item::Function(function), Link::Function(own, params)) => {
            function.body.is_none() && function.params.len() == params && own.is_none_or(|own| own == namespace)
        }
        (Item::Variable(variable), Link::Variable) => variable.is_extern,
        (item, link) => matches!((item, link), (Item::Record(_), Link::Class)),
    };
    let mentioning = sources.files_mentioning(name);
    sources.included(user).iter().chain([&user]).any(|&header| {
        mentioning.binary_search(&header).is_ok()
            && (is_near(user) || is_near(header) || sources.included(file).contains(&header))
            && project.items_named(header, name).any(declares)
    })
}
