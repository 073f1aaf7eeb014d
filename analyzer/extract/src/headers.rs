//! The headers from outside the project that the taken code needs.

use crate::pieces::{Pieces, Want};
use crate::select::Selection;
use cuda_lint_preprocess::Symbol;
use rustc_hash::FxHashSet;

const TABLE: &str = include_str!("headers.txt");
const ALWAYS: [&str; 6] = ["cassert", "cfloat", "climits", "cmath", "cstdint", "cstdio"];
const PYTORCH_FOLDERS: [&str; 4] = ["ATen", "c10", "THC", "torch"];
const PYTORCH_NAMESPACES: [&str; 3] = ["at", "c10", "torch"];

pub struct Headers {
    pub names: Vec<&'static str>,
    /// The rest of those that were not found, which may declare a name that no table or folder tells of.
    pub others: Vec<&'static str>,
    pub needs_pytorch: bool,
    /// The pieces that are a `using namespace` of one of these libraries.
    pub directives: FxHashSet<usize>,
}

fn folder(header: &str) -> &str {
    header.split_once('/').map_or("", |(folder, _)| folder)
}

fn is_of_pytorch(header: &str) -> bool {
    PYTORCH_FOLDERS.contains(&folder(header))
}

pub fn needed(pieces: &Pieces, selection: &Selection) -> Headers {
    let mut missing = Vec::from_iter(pieces.units.iter().flat_map(|unit| &unit.missing).map(Symbol::as_str));
    missing.retain(|header| !header.contains(|c: char| c == '>' || c.is_control()));
    let has_pytorch = missing.iter().any(|it| is_of_pytorch(it));
    let taken = pieces.all.iter().zip(&selection.is_taken).filter(|(_, is_taken)| **is_taken);
    let own = FxHashSet::from_iter(taken.flat_map(|(piece, _)| &piece.wants).filter_map(|want| match want {
        Want::Name(name) | Want::Linked { name, .. } => Some(*name),
        _ => None,
    }));
    // `using cub::BlockScan` and `typedef __half half` declare a name, but their right sides are used too.
    let mut foreign = Vec::from_iter(selection.uses.free_names().filter(|it| !own.contains(it)).map(|it| it.as_str()));
    foreign.extend(
        own.iter()
            .filter(|it| {
                selection
                    .uses
                    .of(**it)
                    .iter()
                    .any(|it| it.qualifier.is_some_and(|it| PYTORCH_NAMESPACES.contains(&it.as_str())))
            })
            .map(Symbol::as_str),
    );
    let directives = Vec::from_iter(pieces.all.iter().enumerate().filter_map(|(id, piece)| match &piece.wants[..] {
        [Want::Directive(path)] if !pieces.namespaces.contains(&path[0]) => Some((id, path[0].as_str())),
        _ => None,
    }));
    let is_listed =
        |name: &str| rows().any(|(header, names)| !is_of_pytorch(header) && names.split(' ').any(|it| it == name));
    foreign.extend(directives.iter().map(|(_, name)| *name).filter(|name| is_listed(name)));

    let is_used = |pattern: &str| match pattern.strip_suffix('*') {
        Some(prefix) => foreign.iter().any(|name| name.starts_with(prefix)),
        None => foreign.contains(&pattern),
    };
    let listed =
        rows().filter(|(header, names)| names.split(' ').any(is_used) && (has_pytorch || !is_of_pytorch(header)));
    let mut names = Vec::from_iter(ALWAYS.into_iter().chain(listed.map(|(header, _)| header)));
    // A library keeps its headers in a folder that is named as its namespace is.
    let is_namespace = |name: &str| foreign.iter().any(|it| it.eq_ignore_ascii_case(name));
    let qualifiers = FxHashSet::from_iter(
        selection.uses.free_names().flat_map(|it| selection.uses.of(it)).filter_map(|it| Some(it.qualifier?.as_str())),
    );
    let is_qualifier = |name: &str| {
        is_namespace(name)
            && (name == "cooperative_groups" || qualifiers.iter().any(|it| it.eq_ignore_ascii_case(name)))
    };
    names.extend(missing.iter().copied().filter(|header| match folder(header) {
        // A header that the project's own build generates is not there.
        folder if is_of_pytorch(header) || pieces.namespaces.contains(&folder.into()) => false,
        "" => !header.contains('.') && foreign.contains(&"std"),
        folder => is_qualifier(folder),
    }));
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(*name));

    let needs_pytorch = names.iter().any(|it| is_of_pytorch(it));
    let is_provided = |name: &str| match PYTORCH_NAMESPACES.contains(&name) {
        true => needs_pytorch,
        false => is_listed(name) || names.iter().any(|it| folder(it).eq_ignore_ascii_case(name)),
    };
    let directives = directives.into_iter().filter(|(_, name)| is_provided(name)).map(|(id, _)| id).collect();
    // PyTorch's own `torch` folder is for the host, and needs Python's headers.
    let others =
        missing.into_iter().filter(|it| it.contains(['.', '/']) && folder(it) != "torch" && seen.insert(it)).collect();
    Headers { names, others, needs_pytorch, directives }
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
}
