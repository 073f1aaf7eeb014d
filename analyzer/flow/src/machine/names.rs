//! The names through which a file's code may reach CUDA, found from tokens alone.
//! They decide which functions are worth running, and which fields are worth asking about.

use super::analyzer::Shared;
use cuda_lint_preprocess::{FileId, Symbol, TokenKind, View};
use cuda_lint_sema::{Project, Unit, visit_functions};
use cuda_lint_syntax::ast::{Function, Item, MemorySpace, TypeExpr};
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// In a larger folder, only the files named like an included header are taken for neighbours.
const MAX_NEIGHBOURS: usize = 160;
pub const GPU_CONTAINERS: [&str; 5] =
    ["device_vector", "device_ptr", "device_buffer", "device_uvector", "device_scalar"];

#[derive(Default)]
pub(super) struct FileNames {
    /// Functions and classes that use CUDA, and those classes' ways to a pointer.
    direct: Vec<Symbol>,
    /// Each other function, and each name that is set from a call, with what it calls.
    indirect: Vec<(Symbol, Symbol)>,
}

pub(super) fn gpu_names(unit: &Unit, shared: &Shared) -> FxHashSet<Symbol> {
    let (project, root) = (unit.project(), unit.root());
    let sources = project.sources();
    let included = sources.included(root);
    let mut files: Vec<FileId> = included
        .iter()
        .copied()
        .filter(|file| shared.has_cuda(*file) || project.are_neighbours(root, *file))
        .chain([root])
        .collect();
    let folder = shared.folder(sources, root);
    files.extend(folder.iter().filter(|_| folder.len() <= MAX_NEIGHBOURS));
    for header in included {
        let stem = sources.path(*header).file_stem();
        files.extend(
            shared
                .files_with_stem(stem)
                .iter()
                .filter(|file| shared.has_cuda(**file) && project.distance(*header, **file) <= 2)
                .take(4),
        );
    }
    files.sort_unstable();
    files.dedup();
    let all: Vec<Arc<FileNames>> =
        files.iter().map(|file| shared.names.get_or(*file, || Arc::new(file_names(project, shared, *file)))).collect();
    let mut names: FxHashSet<Symbol> =
        all.iter().flat_map(|file| &file.direct).copied().chain(GPU_CONTAINERS.map(Symbol::from)).collect();
    for _ in 0..3 {
        let reached: Vec<_> = all
            .iter()
            .flat_map(|file| &file.indirect)
            .filter(|(_, callee)| names.contains(callee))
            .map(|(name, _)| *name)
            .collect();
        names.extend(reached);
    }
    names
}

fn file_names(project: &Project, shared: &Shared, file: FileId) -> FileNames {
    let mut names = FileNames::default();
    let Ok(parsed) = project.parsed(file, View::Host) else { return names };
    classes(&parsed.outline.items, shared, &mut names);
    visit_functions(&parsed.outline.items, &mut |function| {
        let Some(body) = function.body.as_ref().filter(|_| !function.traits.device && !function.traits.global) else {
            return;
        };
        let own = function.name.segments.iter().map(|segment| segment.name);
        if shared.uses_cuda(function) {
            names.direct.extend(own);
        } else if body.callees().len() <= 32 {
            names.indirect.extend(body.callees().iter().map(|callee| (function.name.last().name, *callee)));
        }
        let tokens = body.tokens();
        for (index, _) in
            tokens.iter().enumerate().skip(1).filter(|(_, token)| token.kind == TokenKind::Punct && token.text == "=")
        {
            let rest = tokens[index + 1..].iter().take(10).take_while(|token| token.text != ";").collect::<Vec<_>>();
            let callee = rest
                .windows(2)
                .find(|pair| pair[0].kind == TokenKind::Identifier && (pair[1].text == "(" || pair[1].text == "<"));
            let is_member = index >= 2
                && (tokens[index - 2].text == "." || tokens[index - 2].text == "->" || tokens[index - 2].text == ";");
            names.indirect.extend(callee.filter(|_| is_member).map(|pair| (tokens[index - 1].text, pair[0].text)));
        }
        // What an allocation's out-parameters name.
        for (index, token) in tokens
            .iter()
            .enumerate()
            .filter(|(_, token)| token.kind == TokenKind::Identifier && shared.api.allocates_on_gpu(token.text))
        {
            let arguments = tokens[index + 1..(index + 40).min(tokens.len())].split(|token| token.text == ",");
            let outs = arguments.take(if token.text.contains("Pitch") { 2 } else { 1 });
            names.direct.extend(
                outs.filter_map(|out| out.iter().rfind(|token| token.kind == TokenKind::Identifier))
                    .map(|token| token.text),
            );
        }
    });
    names.indirect.sort_unstable_by_key(|(name, callee)| (name.precomputed_hash(), callee.precomputed_hash()));
    names.indirect.dedup();
    names
}

fn classes(items: &[Item], shared: &Shared, names: &mut FileNames) {
    for item in items {
        match item {
            Item::Namespace { items, .. } => classes(items, shared, names),
            Item::Variable(variable) if variable.space != MemorySpace::Plain => {
                names.direct.push(variable.name.last().name)
            }
            Item::Record(record) => {
                let class = record.name.last().name;
                let uses_cuda =
                    |member: &Item| matches!(member, Item::Function(function) if shared.uses_cuda(function));
                names.direct.extend(record.members.iter().any(uses_cuda).then_some(class));
                for member in &record.members {
                    match member {
                        Item::Function(function) if gives_pointer(function) => {
                            names.indirect.push((function.name.last().name, class))
                        }
                        Item::Variable(field) if let TypeExpr::Named(path) = &field.ty => {
                            names
                                .indirect
                                .extend([(class, path.last().name), (field.name.last().name, path.last().name)]);
                        }
                        _ => {}
                    }
                }
                classes(&record.members, shared, names);
            }
            _ => {}
        }
    }
}

fn gives_pointer(function: &Function) -> bool {
    matches!(function.result, TypeExpr::Pointer(_)) && !function.traits.device
}
