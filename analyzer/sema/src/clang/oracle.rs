//! Clang as the judge of our types: whatever we claim to know of a declared one must be so.

use super::tree::{Cursor, Kind, Shape, Ty};
use super::{Clang, files_read};
use crate::{Entity, LocalId, Project, Type, TypeKind, Unit, visit_stmt};
use cuda_lint_preprocess::{FileId, Flags, MemoryProvider, ProjectFlags, Sources, Span, View};
use cuda_lint_syntax::ast::{Item, Stmt, StmtKind};
use rustc_hash::FxHashMap;
use std::fs;
use std::path::{Path, PathBuf};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The variables, fields and parameters of one file, by the offsets of their names.
fn clangs_view<'t>(scope: Cursor<'t>, path: &Path, found: &mut FxHashMap<u32, Cursor<'t>>) {
    for cursor in scope.children().into_iter().filter(|cursor| cursor.place().0 == path) {
        if matches!(cursor.kind(), Kind::Variable | Kind::Field | Kind::Parameter) && cursor.is_valid() {
            found.insert(cursor.place().1, cursor);
        }
        clangs_view(cursor, path, found);
    }
}

/// Our types for the same, each with the offset of a field if we claim to know it.
fn our_view<'p>(unit: &Unit<'p>, file: FileId) -> Vec<(Span, Type, Option<u64>)> {
    let (mut found, top) = (Vec::new(), unit.root_scope());
    for item in &unit.project().parsed(file, View::Host).unwrap().outline.items {
        match item {
            Item::Variable(variable) => found.push((variable.name_span, unit.variable_type(variable, top), None)),
            Item::Record(record) => {
                let Entity::Type(ty) = unit.lookup(&record.name, top) else { continue };
                let layout = unit.layout(unit.as_record(ty).unwrap());
                let fields = layout.fields.iter().filter(|field| !field.name.is_empty());
                found.extend(
                    fields.map(|field| (field.variable.name_span, field.ty, layout.exact.then_some(field.offset))),
                );
            }
            _ => {}
        }
    }
    for function in unit.functions_of(file, &mut |_| true) {
        found.extend(function.function.params.iter().zip(&function.params).map(|(param, ty)| (param.span, *ty, None)));
        let Some(Ok(body)) = function.function.body.as_ref().map(|body| body.parse()) else { continue };
        // Names stay in scope past their block's end, which only a fixture that shadows a constant could tell.
        let mut scope = function.scope;
        let mut declare = |stmt: &'p Stmt| {
            let StmtKind::Declare(items) = &stmt.kind else { return };
            for item in items {
                let Item::Variable(variable) = item else {
                    scope = unit.with_item(scope, item);
                    continue;
                };
                let id = LocalId { body: 0, slot: found.len() };
                scope = unit.with_local(scope, variable.name.last().name, id, Some(variable), None);
                found.push((variable.name_span, unit.variable_type(variable, scope), None));
            }
        };
        visit_stmt(&body.block, &mut declare, &mut |_| {});
    }
    found
}

/// None if one of the two does not know.
fn agrees(unit: &Unit, ours: Type, theirs: Ty, decays: bool) -> Option<bool> {
    let inner = |ours, theirs| Some(agrees(unit, ours, theirs, false) != Some(false));
    match (unit.kind(ours), theirs.shape()) {
        (TypeKind::Unknown | TypeKind::Opaque(_) | TypeKind::Function, _) | (_, Shape::Unknown) => None,
        (TypeKind::Pointer(ours), Shape::Pointer(theirs)) => inner(ours, theirs),
        (TypeKind::Pointer(ours), Shape::Array(theirs, _)) if decays => inner(ours, theirs),
        (TypeKind::Reference(ours) | TypeKind::RvalueReference(ours), Shape::Reference(theirs)) => inner(ours, theirs),
        (TypeKind::Array(ours, count), Shape::Array(theirs, length)) => {
            Some(inner(ours, theirs)? && count.is_none_or(|count| length == Some(count)))
        }
        (TypeKind::Void, shape) => Some(matches!(shape, Shape::Builtin("void"))),
        (TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Float { .. }, Shape::Builtin(_) | Shape::Declared(_))
        | (TypeKind::Record(_) | TypeKind::Enum { .. }, Shape::Declared(_)) => {
            Some(unit.size_of(ours)? == theirs.size()?)
        }
        _ => Some(false),
    }
}

/// How many types could be compared, and those that differ.
fn compare(clang: &Clang, project: &Project, file: FileId, outside: Option<FileId>) -> (usize, Vec<String>) {
    let sources = project.sources();
    let unit = Unit::new(project, file).with_outside(outside);
    let tree = clang.parse(sources, &files_read(sources, file), true).unwrap();
    let mut theirs = FxHashMap::default();
    clangs_view(tree.root(), sources.path(file), &mut theirs);
    let (mut compared, mut wrong) = (0, Vec::new());
    for (span, ty, offset) in our_view(&unit, file) {
        let Some(cursor) = theirs.get(&span.start).filter(|_| span.exact) else { continue };
        let Some(is_right) = agrees(&unit, ty, cursor.ty(), cursor.kind() == Kind::Parameter) else { continue };
        compared += 1;
        if !is_right || offset.is_some_and(|offset| cursor.offset() != Some(offset)) {
            let (path, name, spelling) = (sources.path(file).display(), cursor.name(), cursor.ty().spelling());
            let (ours, size) = (unit.spell(ty), unit.size_of(ty));
            wrong.push(format!("{path}: `{name}` is `{spelling}`, not `{ours}` of size {size:?} at {offset:?}"));
        }
    }
    (compared, wrong)
}

#[test]
#[ignore = "needs libclang, and the toolkit's include folder in CUDA_INCLUDE"]
fn clang_agrees_with_our_types_on_the_fixtures() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let toolkit = PathBuf::from(std::env::var_os("CUDA_INCLUDE").expect("CUDA_INCLUDE is not set"));
    assert!(toolkit.join("cuda_runtime.h").is_file(), "CUDA_INCLUDE has no cuda_runtime.h");
    let faulty = Flags { undefines: vec!["FIXED".into()], ..Flags::default() };
    let all = Flags { includes: vec![toolkit], ..faulty.clone() };
    let clang = Clang::load(ProjectFlags { all, ..ProjectFlags::default() }).unwrap();

    let paths = files_under(&root.join("fixtures"));
    let provider: MemoryProvider = paths.iter().map(|path| (path, fs::read(path).unwrap())).collect();
    let sources = Sources::new(Box::new(provider), paths, ProjectFlags { all: faulty, ..ProjectFlags::default() });
    let models = files_under(&root.join("analyzer/models/headers"));
    let model = |path: &PathBuf| &*fs::read_to_string(path).unwrap().leak();
    let models: Vec<_> = models.iter().map(|path| (path.to_str().unwrap(), model(path))).collect();
    let project = Project::new(&sources, &models);

    let (mut compared, mut wrong) = (0, Vec::new());
    for &file in sources.files().iter().filter(|file| sources.path(**file).extension().is_some_and(|end| end == "cu")) {
        let (count, more) = compare(&clang, &project, file, None);
        compared += count;
        wrong.extend(more);
    }
    println!("{compared} types compared");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(compared > 4 * sources.files().len(), "only {compared} types were compared");
}

#[test]
#[ignore = "needs libclang"]
fn declarations_from_outside_keep_their_types() {
    const HEADER: &str = "
        typedef struct { float x, y, z, w; } vec4;
        typedef struct node { struct node *next; char tag; vec4 v[2]; } node, *link_t;
        typedef struct { char tag; vec4 v; } tagged;
        struct variant { int kind; union { double real; struct { short a, b; } pair; }; };
        typedef double matrix[3][3];
        namespace lib::geometry { enum side : char { left }; struct edge { side at; long *const *ends; }; using edges = edge *; }
        struct __attribute__((packed)) packed { char c; int i; };
        struct alignas(32) wide { float f; };
        struct bits { unsigned a : 3, : 0, b : 4; };
        struct holder { char c; wide w; };
        struct owner { owner(); int *p; };
        typedef missing_t broken;
        typedef broken still_broken;
        struct clash { int i; }; int clash(struct clash *);";
    const KNOWN: &str =
        "vec4 a; node b; link_t c; tagged d; variant e; matrix f; lib::geometry::edges g; lib::geometry::edge h;";
    const UNKNOWN: &str = "packed i; wide j; bits k; holder l; owner m; broken n; still_broken o; struct clash p;";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("outside.h"), HEADER).unwrap();
    let all = Flags { includes: vec![folder.path().into()], ..Flags::default() };
    let clang = Clang::load(ProjectFlags { all, ..ProjectFlags::default() }).unwrap();
    let sources = Sources::from_memory(&[("/project/a.cu", &format!("#include <outside.h>\n{KNOWN}{UNKNOWN}"))]);
    let (project, file) = (Project::new(&sources, &[]), sources.files()[0]);

    assert_eq!(compare(&clang, &project, file, None), (0, Vec::new()));
    let outside = clang.outside_declarations(&sources, file);
    let text = sources.text(outside.unwrap()).unwrap().as_str();
    assert_eq!(compare(&clang, &project, file, outside), (KNOWN.matches(';').count(), Vec::new()), "{text}");
    let unit = Unit::new(&project, file).with_outside(outside);
    let sizes: Vec<_> = our_view(&unit, file).iter().map(|(_, ty, _)| unit.size_of(*ty)).collect();
    assert_eq!(sizes[KNOWN.matches(';').count()..], [None; 8], "{text}");
}
