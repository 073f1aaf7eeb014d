//! The project's files, and all that is cached about them.

mod reload;

pub use reload::Stale;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use smallvec::SmallVec;
use ustr::UstrMap;

use crate::environment::Options;
use crate::macros::Macro;
use crate::outline::Outline;
use crate::project::{Build, Configuration, Graph, Plan, Resolver};
use crate::store::{File, Store};
use crate::walk::Walk;
use crate::{
    Expansion, FileId, LeftOut, MacroNames, MemoryProvider, Problem, ProjectFlags, SourceProvider, SourceText, Symbol,
    Transcript, View,
};

/// Every file that a run may read. Work is done on demand, and no result depends on the order of calls.
pub struct Sources {
    shared: Arc<Shared>,
    /// The guesses that are taken back.
    switched_off: Vec<Symbol>,
    /// By the id of each of the project's files.
    plans: Box<[OnceLock<Plan>]>,
}

/// All that stays the same when a guess is taken back.
struct Shared {
    store: Store,
    options: Options,
    build: Build,
    resolver: Resolver,
    index: OnceLock<UstrMap<SmallVec<[FileId; 4]>>>,
    graph: OnceLock<Graph>,
}

/// A macro that no flag defines, but that is taken as defined so that CUDA code is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guess {
    pub name: Symbol,
    pub value: i64,
}

impl Sources {
    /// `files` and the paths in `flags` are absolute, without `.` or `..`.
    pub fn new(provider: Box<dyn SourceProvider>, files: Vec<PathBuf>, flags: ProjectFlags) -> Self {
        let store = Store::new(provider, files);
        let mut include_paths = Vec::new();
        let options = Options::new(&[&flags.all], &mut include_paths);
        let commands = BTreeMap::from_iter(&flags.per_file)
            .into_iter()
            .filter_map(|(path, own)| Some((store.find(path)?, Options::new(&[own, &flags.all], &mut include_paths))));
        let build = Build::new(commands.collect());
        let resolver = Resolver::new(include_paths);
        let shared = Shared { store, options, build, resolver, index: OnceLock::new(), graph: OnceLock::new() };
        Self::over(Arc::new(shared), Vec::new())
    }

    /// A project of `(path, text)` pairs, without flags.
    pub fn from_memory(files: &[(&str, &str)]) -> Self {
        let provider: MemoryProvider = files.iter().copied().collect();
        Self::new(Box::new(provider), files.iter().map(|file| file.0.into()).collect(), ProjectFlags::default())
    }

    /// The same files under the same ids, with these switches undefined wherever they were guessed.
    pub fn without_guesses(&self, names: Vec<Symbol>) -> Self {
        Self::over(self.shared.clone(), names)
    }

    fn over(shared: Arc<Shared>, switched_off: Vec<Symbol>) -> Self {
        Self { plans: shared.store.project.iter().map(|_| OnceLock::new()).collect(), shared, switched_off }
    }

    /// The project's files, in path order.
    pub fn files(&self) -> &[FileId] {
        &self.shared.store.project
    }

    /// The id of one of the project's files.
    pub fn id(&self, path: &Path) -> Option<FileId> {
        self.shared.store.id(path)
    }

    /// The file at `path`, within the project or not.
    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.shared.store.find(path)
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.file(file).path
    }

    pub fn text(&self, file: FileId) -> Result<&SourceText, &Problem> {
        self.shared.store.text(file)
    }

    /// Adds a header of our own, once per name. It is not among `files()` or in the index, and no include finds it.
    pub fn add_builtin(&self, name: &str, text: &'static str) -> FileId {
        self.shared.store.add_builtin(name, text)
    }

    pub fn is_builtin(&self, file: FileId) -> bool {
        self.file(file).builtin.is_some()
    }

    /// Reads and scans the project in parallel. Without this call, the first use does the same on one thread.
    pub fn build_index(&self) {
        self.files().par_iter().for_each(|&file| _ = self.outline(file));
        rayon::join(|| self.index(), || self.graph());
        self.build().units().into_par_iter().for_each(|unit| _ = self.plan(unit));
    }

    /// The project's files whose `identifiers` hold `name`, in path order.
    pub fn files_mentioning(&self, name: Symbol) -> &[FileId] {
        self.index().get(&name).map_or(&[], |files| files)
    }

    pub fn mentions(&self, file: FileId, name: Symbol) -> bool {
        self.file(file).identifier_set.get_or_init(|| self.identifiers(file).iter().copied().collect()).contains(&name)
    }

    /// The distinct identifiers of the raw text outside comments, strings and header names, in order of appearance.
    pub fn identifiers(&self, file: FileId) -> &[Symbol] {
        &self.outline(file).identifiers
    }

    /// Every `#define` of the raw text.
    pub fn macro_names(&self, file: FileId) -> &[MacroNames] {
        self.file(file).macro_names.get_or_init(|| self.outline(file).macros().map(Macro::names).collect())
    }

    /// The files that `file` includes in either view, directly or not, in the order in which they are met.
    pub fn included(&self, file: FileId) -> &[FileId] {
        &self.plan(file).included
    }

    /// The file in whose course `file` is preprocessed: an includer, or else itself.
    pub fn context(&self, file: FileId) -> FileId {
        if self.may_be_included(file) { self.plan(file).root } else { file }
    }

    /// The file whose command in the build compiles `file`: itself, or one that includes it.
    pub fn built_as(&self, file: FileId) -> Option<FileId> {
        self.build().unit(self, file)
    }

    /// Whether the build compiles `file`, which mentions `name`, with that macro undefined.
    pub fn is_built_without(&self, name: Symbol, file: FileId) -> bool {
        self.build().leaves_off(self, name, file)
    }

    /// The guesses for the program that `file` is a part of, which may bear on it through other files too.
    pub fn guesses(&self, file: FileId) -> impl Iterator<Item = Guess> {
        self.graph().configuration(self, file).into_iter().flat_map(Configuration::guesses)
    }

    /// The guesses under which `file` itself is preprocessed.
    pub fn assumed(&self, file: FileId) -> impl Iterator<Item = Guess> {
        let root = self.context(file);
        let holds =
            move |guess: &Guess| self.configuration(root).is_some_and(|it| it.assumed(guess.name, root).is_some());
        self.guesses(root).filter(holds)
    }

    /// The file's own tokens. The result is not cached.
    pub fn preprocess(&self, file: FileId, view: View) -> Result<Expansion, Problem> {
        let text = self.text(file).map_err(Problem::clone)?;
        let mut walk = Walk::new(self, self.context(file), file, view);
        if !walk.reach_target()? {
            // Only the host view includes it.
            walk = Walk::new(self, file, file, view);
            walk.reach_target()?;
        }
        let mut expansion = walk.expand()?;
        let branches = text.template().into_iter().flat_map(|rendered| &rendered.left_out);
        expansion
            .left_out
            .extend(branches.filter_map(|range| LeftOut::of(file, text.as_str(), [range.clone()], false)));
        Ok(expansion)
    }

    /// The whole of `unit`, with all that it includes.
    pub fn transcribe(&self, unit: FileId, view: View) -> Result<Transcript<'_>, Problem> {
        self.text(unit).map_err(Problem::clone)?;
        Walk::new(self, unit, unit, view).transcribe()
    }

    /// The file that a compiler is given to compile `file`: that of the build, or the top of its nearest includers.
    pub fn translation_unit(&self, file: FileId) -> FileId {
        let guessed = || self.is_in_project(file).then(|| self.graph().translation_unit(self, file));
        self.built_as(file).or_else(guessed).unwrap_or(file)
    }

    #[inline]
    fn file(&self, file: FileId) -> &File {
        self.shared.store.file(file)
    }

    pub(crate) fn is_in_project(&self, file: FileId) -> bool {
        (file.0 as usize) < self.files().len()
    }

    /// Empty for a file that cannot be read.
    #[inline]
    pub(crate) fn outline(&self, file: FileId) -> &Outline {
        self.file(file).outline.get_or_init(|| Outline::new(file, self.text(file).map_or("", SourceText::code)))
    }

    fn index(&self) -> &UstrMap<SmallVec<[FileId; 4]>> {
        self.shared.index.get_or_init(|| {
            let mut index = UstrMap::<SmallVec<_>>::default();
            for &file in self.files() {
                self.identifiers(file).iter().for_each(|&name| index.entry(name).or_default().push(file));
            }
            index
        })
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.shared.graph.get_or_init(|| Graph::new(self))
    }

    pub(crate) fn build(&self) -> &Build {
        &self.shared.build
    }

    pub(crate) fn resolver(&self) -> &Resolver {
        &self.shared.resolver
    }

    fn plan(&self, file: FileId) -> &Plan {
        let own = self.plans.get(file.0 as usize).filter(|_| self.build().command(file).is_none());
        own.unwrap_or(&self.file(file).plan).get_or_init(|| Plan::new(self, file))
    }

    pub(crate) fn includers(&self, file: FileId) -> &[FileId] {
        if self.is_in_project(file) { self.graph().includers(self, file) } else { &[] }
    }

    /// False for a file that is surely preprocessed alone.
    pub(crate) fn may_be_included(&self, file: FileId) -> bool {
        self.built_as(file).map_or_else(|| !self.includers(file).is_empty(), |unit| unit != file)
    }

    /// The switches that `file` is taken to be built with. None are guessed where the build says how.
    pub(crate) fn configuration(&self, file: FileId) -> Option<&Configuration> {
        self.built_as(file).is_none().then(|| self.graph().configuration(self, file))?
    }

    pub(crate) fn is_switched_off(&self, name: Symbol) -> bool {
        self.switched_off.contains(&name)
    }

    /// Those of the flags for all files.
    pub(crate) fn common_options(&self) -> &Options {
        &self.shared.options
    }

    pub(crate) fn options_for(&self, file: FileId) -> &Options {
        self.built_as(file).and_then(|unit| self.build().command(unit)).unwrap_or(self.common_options())
    }
}
