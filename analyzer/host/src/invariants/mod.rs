//! What holds of a member or a global in every object, because every function that stores to it agrees.
//!
//! If only device memory is ever stored in a member, then so is the pointer that a method finds there, though its run
//! never saw an allocation. The same goes for the allocation's size, in terms of the object's other members.

pub(crate) mod members;
mod stores;

use crate::analyzer::Analyzer;
use crate::cache::Cache;
use crate::functions::Functions;
use crate::measure::Int;
use crate::memory::{Found, ObjectId};
use crate::path::Path;
use crate::site::Site;
use crate::summary::{Definition, Summaries};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Space;
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::{FileId, Symbol, View};
use cuda_lint_sema::{Project, fills_list, has_initial_value, visit_functions};
use members::{Location, Member, locate};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use stores::{Collector, Memory, Size, Stored, Stores};

/// A member that more files name, or more functions store to, gets no invariant.
const MAX_FILES: usize = 256;
const MAX_WRITERS: usize = 256;

#[derive(Clone)]
enum Invariant {
    Memory(Memory),
    /// With whether it counts bytes, and the pointer members whose size it gives.
    Number {
        is_bytes: bool,
        sizes: Vec<Member>,
    },
    /// Nothing but zero is ever stored.
    Unset,
}

/// What has been worked out for the project so far.
#[derive(Default)]
pub(crate) struct Knowledge {
    /// A file's functions by the names that they mention.
    mentions: Cache<FileId, Arc<FxHashMap<Symbol, Vec<Definition>>>>,
    /// A file's functions that put a computed value in a braced list.
    with_lists: Cache<FileId, Arc<Vec<Definition>>>,
    /// None for a function that cannot be run.
    stores: Cache<Definition, Option<Arc<Stores>>>,
    invariants: Cache<(Vec<Member>, FileId), Option<Invariant>>,
}

/// Gives an object from outside what holds of the member that its pointer was found in.
pub(crate) fn apply(path: &mut Path, id: ObjectId) {
    let Some(found) = path.world.object_mut(id).unasked() else { return };
    let Some(location) = locate(path, found.holder, &found.offset) else { return };
    let is_memory = |it: &Invariant| matches!(it, Invariant::Memory(_));
    let Some(Invariant::Memory(memory)) = find(path, &location, is_memory) else { return };
    let size = memory.size.as_ref().and_then(|size| size_of(path, id, &found, &location, size));
    let object = path.world.object_mut(id);
    (object.space, object.name, object.origin) =
        (memory.space, memory.function, Some(Site { span: memory.allocated, call: None }));
    (object.allocator, object.size) = (memory.allocator, size.map(Int::bytes));
}

/// Whether an object from outside was found in a global to which nothing is ever stored, so that it is null.
pub(crate) fn is_unset_global(path: &Path, id: ObjectId) -> bool {
    let found = path.object(id).found.as_ref().filter(|found| path.object(found.holder).permanent);
    let location = found.and_then(|found| locate(path, found.holder, &found.offset));
    location.is_some_and(|location| find(path, &location, |it| matches!(it, Invariant::Unset)).is_some())
}

fn size_of(path: &mut Path, id: ObjectId, found: &Found, location: &Location, size: &Size) -> Option<Poly> {
    let mut bytes = Poly::from(size.factor);
    if size.per_element {
        bytes = bytes.times(&path.world.size_of(path.object(id).ty))?;
    }
    for count in &size.counts {
        let (class, start) = location.class.as_ref()?;
        // A count that is ever set without the buffer need not be the buffer's.
        match invariant(&path.functions.summaries, path.unit.project(), &[*count], count.field?.0)? {
            Invariant::Number { sizes, .. } if sizes.contains(location.members.last()?) => {}
            _ => return None,
        }
        let field = path.unit.field(*class, count.name)?;
        let value =
            path.world.reveal(Found { offset: start.plus(&(field.offset as i64).into())?, ..found.clone() }, field.ty);
        bytes = path.world.numbers.binary(BinaryOp::Mul, &bytes, &value.as_int()?.poly);
    }
    Some(bytes)
}

/// Whether each term of the number has a member for a factor in which the project only stores pitches or sizes in bytes.
pub(crate) fn counts_bytes(path: &Path, number: &Poly) -> bool {
    let is_bytes = |sym| {
        let location = path.world.found(sym).and_then(|found| locate(path, found.holder, &found.offset));
        location.is_some_and(|location| {
            find(path, &location, |it| matches!(it, Invariant::Number { is_bytes: true, .. })).is_some()
        })
    };
    number.constant_part() == 0
        && !number.terms().is_empty()
        && number.terms().iter().all(|(product, _)| product.iter().any(|sym| is_bytes(*sym)))
}

/// The innermost member speaks for every object of its class; an outer one may say more of its own.
fn find(path: &Path, location: &Location, is_wanted: impl Fn(&Invariant) -> bool) -> Option<Invariant> {
    let project = path.unit.project();
    let starts =
        (0..location.members.len()).rev().filter(|start| !project.sources().is_builtin(location.files[*start]));
    starts
        .filter_map(|start| {
            invariant(&path.functions.summaries, project, &location.members[start..], location.files[start])
        })
        .find(is_wanted)
}

fn invariant(summaries: &Summaries, project: &Project, members: &[Member], home: FileId) -> Option<Invariant> {
    summaries.shared.invariants.invariants.get_or((members.to_vec(), home), || {
        let (mut all, mut is_moved, mut is_used_on_host) = (Invariant::Unset, false, false);
        if members.iter().any(|member| member.is_preset) {
            return None;
        }
        for (count, writer) in writers(summaries, project, members[0], home)?.enumerate() {
            let stores = stores_of(summaries, writer).filter(|_| count < MAX_WRITERS)?;
            // A store to an outer member is one to all that lies in it.
            let to = |end: usize| {
                stores
                    .get(&members[end - 1].name)
                    .into_iter()
                    .flatten()
                    .filter(move |it| it.members.ends_with(&members[..end]))
            };
            for store in (1..=members.len()).flat_map(to) {
                is_moved |= matches!(store.stored, Stored::Moved);
                is_used_on_host |= matches!(store.stored, Stored::UsedOnHost);
                all = meet(all, &store.stored)?;
            }
        }
        // This parses every file that has the name, so it comes last.
        if is_preset_global(project, members[0]) {
            return None;
        }
        Some(match all {
            Invariant::Memory(Memory { space: Space::Device, .. }) if is_used_on_host => return None,
            // Only a class's own functions are sure to be found among the writers.
            Invariant::Memory(memory) if is_moved || members.len() > 1 => {
                Invariant::Memory(Memory { size: None, allocator: None, ..memory })
            }
            all => all,
        })
    })
}

fn is_preset_global(project: &Project, member: Member) -> bool {
    let presets = |file: &FileId| project.variables(*file, member.name).into_iter().any(has_initial_value);
    member.field.is_none() && project.sources().files_mentioning(member.name).iter().take(8 * MAX_FILES).any(presets)
}

/// What still holds after one more store. None if nothing does.
fn meet(so_far: Invariant, stored: &Stored) -> Option<Invariant> {
    match (so_far, stored.clone()) {
        (so_far, Stored::Moved | Stored::UsedOnHost) => Some(so_far),
        (Invariant::Unset, Stored::Memory(memory)) => Some(Invariant::Memory(memory)),
        (Invariant::Unset, Stored::Number { is_bytes, sizes, .. }) => {
            (is_bytes || !sizes.is_empty()).then_some(Invariant::Number { is_bytes, sizes })
        }
        (Invariant::Memory(old), Stored::Memory(new)) if old.space == new.space => {
            let (size, allocator) = (
                new.size.filter(|it| old.size.as_ref() == Some(it)),
                new.allocator.filter(|it| old.allocator == Some(*it)),
            );
            Some(Invariant::Memory(Memory { size, allocator, ..old }))
        }
        (Invariant::Number { is_bytes, mut sizes }, Stored::Number { is_bytes: also, sizes: others, .. }) => {
            sizes.retain(|pointer| others.contains(pointer));
            meet(Invariant::Unset, &Stored::Number { is_bytes: is_bytes && also, constant: None, sizes })
        }
        _ => None,
    }
}

/// The functions that may store to a member, those of the file that declares it first. They are found as they are
/// asked for, since most members fail at the first. None if too many files name it.
fn writers<'s>(
    summaries: &'s Summaries,
    project: &'s Project,
    member: Member,
    home: FileId,
) -> Option<impl Iterator<Item = Definition> + 's> {
    let sources = project.sources();
    let sees = |file: &FileId| {
        sources.included(*file).contains(&home) || (member.field.is_none() && project.are_neighbours(home, *file))
    };
    let mentioning = Some(sources.files_mentioning(member.name)).filter(|files| files.len() <= 8 * MAX_FILES)?;
    let files =
        Vec::from_iter([home].into_iter().chain(mentioning.iter().copied().filter(|file| *file != home && sees(file))));
    let in_file = move |file| mentions(summaries, project, file).get(&member.name).cloned().unwrap_or_default();
    // A braced list sets the members of an aggregate without naming them.
    let naming_class = member.aggregate.map_or(&[][..], |class| sources.files_mentioning(class));
    let listing = Vec::from_iter(naming_class.iter().copied().filter(|file| *file == home || sees(file)));
    let with_lists = move |file| Vec::clone(&with_lists(summaries, project, file));
    (files.len().max(listing.len()) <= MAX_FILES).then(|| {
        files
            .into_iter()
            .flat_map(in_file)
            .chain(listing.into_iter().flat_map(with_lists))
            .filter(move |it| summaries.local(*it).may_write(member.name))
    })
}

/// The functions of the project that mention a name. None if too many files do.
pub(crate) fn mentioning(summaries: &Summaries, project: &Project, name: Symbol) -> Option<Vec<Definition>> {
    let files = Some(project.sources().files_mentioning(name)).filter(|files| files.len() <= 8 * MAX_FILES)?;
    Some(
        files
            .iter()
            .flat_map(|file| mentions(summaries, project, *file).get(&name).cloned().unwrap_or_default())
            .collect(),
    )
}

fn mentions(summaries: &Summaries, project: &Project, file: FileId) -> Arc<FxHashMap<Symbol, Vec<Definition>>> {
    summaries.shared.invariants.mentions.get_or(file, || {
        let mut index = FxHashMap::<_, Vec<_>>::default();
        visit_functions(
            project.parsed(file, View::Host).map_or(&[], |parsed| &parsed.outline.items),
            &mut |function| {
                let body = function
                    .body
                    .iter()
                    .filter(|_| !function.traits.global && (!function.traits.device || function.traits.host));
                body.flat_map(|body| body.identifiers())
                    .for_each(|name| index.entry(*name).or_default().push(Definition::of(file, function)));
            },
        );
        Arc::new(index)
    })
}

fn with_lists(summaries: &Summaries, project: &Project, file: FileId) -> Arc<Vec<Definition>> {
    summaries.shared.invariants.with_lists.get_or(file, || {
        let (items, mut found) = (project.parsed(file, View::Host).map_or(&[][..], |it| &it.outline.items), Vec::new());
        visit_functions(items, &mut |function| {
            let is_on_host = !function.traits.global && (!function.traits.device || function.traits.host);
            found.extend((is_on_host && fills_list(function)).then(|| Definition::of(file, function)))
        });
        Arc::new(found)
    })
}

/// The constants other than 0 that a function stores to members of this name. None if it may store anything else.
pub(crate) fn stored_constants(summaries: &Summaries, writer: Definition, name: Symbol) -> Option<Vec<i64>> {
    let constant =
        |store: &stores::Store| if let Stored::Number { constant, .. } = store.stored { constant } else { None };
    stores_of(summaries, writer)?.get(&name)?.iter().map(constant).collect()
}

fn stores_of(summaries: &Summaries, writer: Definition) -> Option<Arc<Stores>> {
    summaries.shared.invariants.stores.get_or(writer, || {
        let (program, entry) = summaries.at_home(writer)?;
        program.body(entry, View::Host)?;
        let (functions, mut collector) =
            (Functions::new(program, summaries.homes, summaries.shared), Collector::default());
        let completion = Analyzer::new(functions, false).run(entry, &mut collector);
        (completion == crate::Completion::Whole).then(|| Arc::new(collector.stores))
    })
}
