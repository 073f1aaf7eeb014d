//! The project's files, parsed on demand and shared between threads.

use crate::lookup::index_word;
use crate::walk::visit_functions;
use cuda_lint_preprocess::{FileId, LeftOut, LibraryModes, Problem, Sources, Symbol, View, symbol};
use cuda_lint_syntax::ast::{Function, Item, Variable};
use cuda_lint_syntax::{Outline, outline};
use elsa::sync::FrozenMap;
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub struct Project<'s> {
    sources: &'s Sources,
    /// Our own C++ models of the libraries, which every file sees.
    pub(crate) models: Vec<FileId>,
    /// Those of them that count only for names which the project does not declare.
    pub(crate) fallbacks: Vec<FileId>,
    models_by_name: OnceLock<FxHashMap<Symbol, Vec<FileId>>>,
    parses: Arc<Parses>,
    /// For each file that mentions a name, whether it is known to declare nothing by it.
    only_uses: FrozenMap<Symbol, Box<[AtomicBool]>>,
    /// A number for each own file's folder.
    folders: Vec<u32>,
}

/// The parsed files, which may outlive a [`Project`].
pub struct Parses {
    /// The host view of each of the project's own files, by id.
    own: Vec<Slot>,
    others: FrozenMap<(FileId, View), Box<Slot>>,
}

impl Parses {
    pub fn new(sources: &Sources) -> Self {
        Parses { own: sources.files().iter().map(|_| Slot::new()).collect(), others: FrozenMap::new() }
    }

    pub fn forget(&mut self, is_stale: impl Fn(FileId) -> bool) {
        let parsed = self.own.iter_mut().zip(0..).filter(|(slot, _)| slot.get().is_some());
        parsed.filter(|(_, id)| is_stale(FileId(*id))).for_each(|(slot, _)| drop(slot.take()));
        self.others.as_mut().retain(|(file, _), _| !is_stale(*file));
    }
}

impl std::fmt::Debug for Parses {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Parses").finish_non_exhaustive()
    }
}

type Slot = OnceLock<Result<ParsedFile, Problem>>;

pub struct ParsedFile {
    pub outline: Outline,
    pub left_out: Vec<LeftOut>,
    pub library_modes: LibraryModes,
    offloaded: Vec<cuda_lint_preprocess::Span>,
    packs: cuda_lint_preprocess::Packs,
    depends_on_view: bool,
    /// Namespace-level items by the last part of their name.
    by_name: FxHashMap<Symbol, Vec<Position>>,
    /// The last part of each namespace that a `using namespace` names.
    pub(crate) used_namespaces: Vec<Symbol>,
    /// Each namespace with one that it uses, as that is written.
    directives: Vec<(Symbol, Symbol)>,
}

struct Position {
    namespace: Symbol,
    /// Indices through the nested namespaces.
    indices: Box<[u32]>,
}

/// A namespace-level item and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Declaration<'p> {
    pub item: &'p Item,
    pub namespace: Symbol,
    pub file: FileId,
}

impl<'s> Project<'s> {
    /// `models` are the names and texts of headers that stand in for libraries outside the tree.
    pub fn new(sources: &'s Sources, models: &[(&str, &'static str)]) -> Self {
        Self::with(sources, models, None)
    }

    /// `parses` are of the same sources.
    pub fn with(sources: &'s Sources, models: &[(&str, &'static str)], parses: Option<Arc<Parses>>) -> Self {
        let files = Vec::from_iter(models.iter().map(|(name, text)| sources.add_builtin(name, text)));
        let fallbacks = files.iter().zip(models).filter(|(_, (name, _))| name.starts_with("fallback/"));
        let (fallbacks, models) = (fallbacks.map(|(file, _)| *file).collect(), files);
        let (mut numbers, mut folders) = (FxHashMap::default(), vec![0; sources.files().len()]);
        for &file in sources.files() {
            let next = numbers.len() as u32;
            folders[file.0 as usize] = *numbers.entry(sources.path(file).parent()).or_insert(next);
        }
        Project {
            sources,
            models,
            fallbacks,
            models_by_name: OnceLock::new(),
            parses: parses.unwrap_or_else(|| Parses::new(sources).into()),
            only_uses: FrozenMap::new(),
            folders,
        }
    }

    pub fn sources(&self) -> &'s Sources {
        self.sources
    }

    pub fn parsed(&self, file: FileId, view: View) -> Result<&ParsedFile, &Problem> {
        let key = (file, view);
        let own = self.parses.own.get(file.0 as usize).filter(|_| view == View::Host);
        let slot = own
            .or_else(|| self.parses.others.get(&key))
            .unwrap_or_else(|| self.parses.others.insert(key, Box::default()));
        slot.get_or_init(|| {
            let expansion = self.sources.preprocess(file, view)?;
            let mut parsed = ParsedFile {
                outline: Outline { items: Vec::new(), unparsed: Vec::new() },
                left_out: expansion.left_out,
                library_modes: expansion.library_modes,
                offloaded: expansion.offloaded,
                packs: expansion.packs,
                depends_on_view: expansion.depends_on_view,
                by_name: FxHashMap::default(),
                used_namespaces: Vec::new(),
                directives: Vec::new(),
            };
            let outline = outline(expansion.tokens);
            parsed.index(&outline.items, symbol!(""), &mut Vec::new());
            parsed.outline = outline;
            Ok(parsed)
        })
        .as_ref()
    }

    /// The functions of this name that the file declares outside any namespace or class.
    pub fn global_functions(&self, file: FileId, name: Symbol) -> Vec<&Function> {
        let mut found = Vec::new();
        self.declarations(file, name, &mut found);
        let functions = found.into_iter().filter_map(|declared| match declared.item {
            Item::Function(function) if declared.namespace.is_empty() && function.name.segments.len() == 1 => {
                Some(&**function)
            }
            _ => None,
        });
        functions.collect()
    }

    /// The variables of this name that the file declares outside any class or function.
    pub fn variables(&self, file: FileId, name: Symbol) -> Vec<&Variable> {
        let items = self.items_named(file, name);
        items.filter_map(|(_, item)| if let Item::Variable(it) = item { Some(&**it) } else { None }).collect()
    }

    /// The items of this name that the file declares outside any class or function, each with its namespace.
    pub fn items_named(&self, file: FileId, name: Symbol) -> impl Iterator<Item = (Symbol, &Item)> {
        let mut found = Vec::new();
        self.declarations(file, name, &mut found);
        found.into_iter().map(|declared| (declared.namespace, declared.item))
    }

    pub(crate) fn declarations<'p>(&'p self, file: FileId, name: Symbol, into: &mut Vec<Declaration<'p>>) {
        let Ok(parsed) = self.parsed(file, View::Host) else { return };
        for position in parsed.by_name.get(&name).into_iter().flatten() {
            let mut item = &parsed.outline.items[position.indices[0] as usize];
            for &index in &position.indices[1..] {
                if let Item::Namespace { items, .. } = item {
                    item = &items[index as usize];
                }
            }
            into.push(Declaration { item, namespace: position.namespace, file });
        }
    }

    /// Those of the `wanted` own files that declare the name. Every unit asks, and most files that have a name only use it.
    pub(crate) fn files_declaring(
        &self,
        name: Symbol,
        wanted: impl Fn(FileId) -> bool,
    ) -> impl Iterator<Item = FileId> {
        let files = self.sources.files_mentioning(index_word(name));
        let known = self.only_uses.get(&name);
        let known = known.unwrap_or_else(|| self.only_uses.insert(name, files.iter().map(|_| false.into()).collect()));
        files.iter().zip(known).filter_map(move |(&file, only_uses)| {
            if only_uses.load(Ordering::Relaxed) || !wanted(file) {
                return None;
            }
            let declares = self.parsed(file, View::Host).is_ok_and(|parsed| parsed.by_name.contains_key(&name));
            if !declares {
                only_uses.store(true, Ordering::Relaxed);
            }
            declares.then_some(file)
        })
    }

    pub(crate) fn models_declaring(&self, name: Symbol) -> &[FileId] {
        let index = self.models_by_name.get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for &model in &self.models {
                let names = self.parsed(model, View::Host).into_iter().flat_map(|parsed| parsed.by_name.keys());
                names.for_each(|name| index.entry(*name).or_default().push(model));
            }
            index
        });
        index.get(&name).map_or(&[], Vec::as_slice)
    }

    /// Whether our models make one namespace repeat the names of another.
    pub(crate) fn repeats(&self, namespace: Symbol, other: Symbol) -> bool {
        let mut models = self.models.iter().filter_map(|model| self.parsed(*model, View::Host).ok());
        models.any(|model| model.directives.contains(&(namespace, other)))
    }

    /// The same function as device code sees it, with `__CUDA_ARCH__` set.
    pub fn device_view<'p>(&'p self, file: FileId, function: &'p Function) -> &'p Function {
        if !self.parsed(file, View::Host).is_ok_and(|parsed| parsed.depends_on_view) {
            return function;
        }
        let Ok(parsed) = self.parsed(file, View::Device) else { return function };
        let mut found = function;
        visit_functions(&parsed.outline.items, &mut |other| {
            if other.name_span == function.name_span
                && other.name.last().name == function.name.last().name
                && other.params.len() == function.params.len()
            {
                found = other;
            }
        });
        found
    }

    /// Whether OpenACC or OpenMP may run some of the function on the device.
    pub fn may_be_offloaded(&self, file: FileId, function: &Function) -> bool {
        let (Ok(parsed), Some(body)) = (self.parsed(file, View::Host), &function.body) else { return false };
        parsed
            .offloaded
            .iter()
            .any(|it| it.file == body.span().file && it.start < body.span().end && body.span().start < it.end)
    }

    /// Whether a `#pragma pack` holds for a class that is named here.
    pub(crate) fn may_be_packed(&self, name: cuda_lint_preprocess::Span) -> bool {
        self.parsed(name.file, View::Host).is_ok_and(|parsed| parsed.packs.hold_at(name.start))
    }

    /// Whether the file defines a program's `main`.
    pub fn defines_main(&self, file: FileId) -> bool {
        self.global_functions(file, symbol!("main")).iter().any(|main| main.body.is_some())
    }

    /// Whether the file is one of those that the project was given, and so in the index of identifiers.
    pub(crate) fn is_own(&self, file: FileId) -> bool {
        (file.0 as usize) < self.folders.len()
    }

    pub fn are_neighbours(&self, a: FileId, b: FileId) -> bool {
        self.is_own(a) && self.folders.get(a.0 as usize) == self.folders.get(b.0 as usize)
    }

    /// How many folders one leaves to get from the first file to the second.
    pub fn distance(&self, from: FileId, to: FileId) -> usize {
        let (from, to) = (self.sources.path(from).as_os_str(), self.sources.path(to).as_os_str());
        let (from, to) = (from.as_encoded_bytes(), to.as_encoded_bytes());
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        from[shared..].iter().filter(|&&byte| std::path::is_separator(byte.into())).count()
    }
}

impl ParsedFile {
    fn index(&mut self, items: &[Item], namespace: Symbol, indices: &mut Vec<u32>) {
        for (index, item) in items.iter().enumerate() {
            indices.push(index as u32);
            for name in declared_names(item) {
                self.by_name.entry(name).or_default().push(Position { namespace, indices: indices[..].into() });
            }
            match item {
                Item::Namespace { name, items } => {
                    self.index(items, name.map_or(namespace, |name| qualify(namespace, name)), indices)
                }
                Item::UsingNamespace(path) => {
                    self.used_namespaces.push(path.last().name);
                    let written = path.segments.iter().fold(symbol!(""), |outer, segment| qualify(outer, segment.name));
                    self.directives.push((namespace, written));
                }
                _ => {}
            }
            indices.pop();
        }
    }
}

pub(crate) fn declared_names(item: &Item) -> impl Iterator<Item = Symbol> + '_ {
    let (own, values) = match item {
        Item::Namespace { name, .. } => (*name, &[][..]),
        Item::NamespaceAlias { name, .. } => (Some(*name), &[][..]),
        Item::UsingNamespace(_) => (None, &[][..]),
        Item::Using(path) => (Some(path.last().name), &[][..]),
        Item::Function(function) => (Some(function.name.last().name), &[][..]),
        Item::Record(record) => (Some(record.name.last().name), &[][..]),
        Item::Enum(list) => (Some(list.name), if list.scoped { &[][..] } else { &list.values[..] }),
        Item::Alias(alias) => (Some(alias.name), &[][..]),
        Item::Variable(variable) => (Some(variable.name.last().name), &[][..]),
    };
    own.into_iter().chain(values.iter().map(|(name, _)| *name))
}

pub(crate) fn qualify(namespace: Symbol, name: Symbol) -> Symbol {
    if namespace.is_empty() { name } else { Symbol::from(&format!("{namespace}::{name}")) }
}
