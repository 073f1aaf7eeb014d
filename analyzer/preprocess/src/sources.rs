//! The project's files, and all that is cached about them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use ustr::{UstrMap, UstrSet};

use crate::environment::Options;
use crate::macros::Macro;
use crate::outline::Outline;
use crate::project::{Graph, Plan, Resolver};
use crate::walk::Walk;
use crate::{
    Expansion, FileId, MacroNames, MemoryProvider, Problem, ProjectFlags, SourceProvider, SourceText, Symbol, View,
};

/// Every file that a run may read. Work is done on demand, and no result depends on the order of calls.
pub struct Sources {
    provider: Box<dyn SourceProvider>,
    /// The project's files in path order, then builtin and outside files in the order of their discovery.
    files: boxcar::Vec<File>,
    project: Vec<FileId>,
    project_ids: FxHashMap<PathBuf, FileId>,
    /// Other paths that an include has tried, and the file there if any.
    outside_ids: Mutex<FxHashMap<PathBuf, Option<FileId>>>,
    builtin_ids: Mutex<FxHashMap<String, FileId>>,
    pub(crate) options: Options,
    own_options: FxHashMap<FileId, Options>,
    pub(crate) resolver: Resolver,
    index: OnceLock<UstrMap<SmallVec<[FileId; 4]>>>,
    graph: OnceLock<Graph>,
}

#[derive(Default)]
struct File {
    path: PathBuf,
    builtin: Option<&'static str>,
    text: OnceLock<Result<SourceText, Problem>>,
    outline: OnceLock<Outline>,
    identifier_set: OnceLock<UstrSet>,
    macro_names: OnceLock<Vec<MacroNames>>,
    plan: OnceLock<Plan>,
}

impl Sources {
    /// `files` and the paths in `flags` are absolute, without `.` or `..`.
    pub fn new(provider: Box<dyn SourceProvider>, mut files: Vec<PathBuf>, flags: ProjectFlags) -> Self {
        files.sort_unstable();
        files.dedup();
        let project: Vec<_> = (0..files.len() as u32).map(FileId).collect();
        let mut include_paths = Vec::new();
        let options = Options::new(&[&flags.all], &mut include_paths);
        let own_flags = files.iter().zip(&project).filter_map(|(path, &id)| Some((id, flags.per_file.get(path)?)));
        let own_options =
            own_flags.map(|(id, own)| (id, Options::new(&[own, &flags.all], &mut include_paths))).collect();
        Self {
            provider,
            project_ids: files.iter().cloned().zip(project.iter().copied()).collect(),
            files: files.into_iter().map(|path| File { path, ..File::default() }).collect(),
            project,
            outside_ids: Mutex::default(),
            builtin_ids: Mutex::default(),
            options,
            own_options,
            resolver: Resolver::new(include_paths),
            index: OnceLock::new(),
            graph: OnceLock::new(),
        }
    }

    /// A project of `(path, text)` pairs, without flags.
    pub fn from_memory(files: &[(&str, &str)]) -> Self {
        let provider: MemoryProvider = files.iter().copied().collect();
        Self::new(Box::new(provider), files.iter().map(|file| file.0.into()).collect(), ProjectFlags::default())
    }

    /// The project's files, in path order.
    pub fn files(&self) -> &[FileId] {
        &self.project
    }

    /// The id of one of the project's files.
    pub fn id(&self, path: &Path) -> Option<FileId> {
        self.project_ids.get(path).copied()
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.file(file).path
    }

    pub fn text(&self, file: FileId) -> Result<&SourceText, &Problem> {
        let file = self.file(file);
        let read = || file.builtin.map_or_else(|| self.provider.read(&file.path), |text| Ok(text.into()));
        let decode = || SourceText::decode(read().map_err(|error| Problem::Unreadable(error.to_string()))?);
        file.text.get_or_init(decode).as_ref()
    }

    /// Adds a header of our own, once per name. It is not among `files()` or in the index, and no include finds it.
    pub fn add_builtin(&self, name: &str, text: &'static str) -> FileId {
        let file = || File { path: Path::new("<builtin>").join(name), builtin: Some(text), ..File::default() };
        let mut ids = self.builtin_ids.lock().expect("no panic under the lock");
        *ids.entry(name.into()).or_insert_with(|| self.add(file()))
    }

    pub fn is_builtin(&self, file: FileId) -> bool {
        self.file(file).builtin.is_some()
    }

    /// Reads and scans the project in parallel. Without this call, the first use does the same on one thread.
    pub fn build_index(&self) {
        self.project.par_iter().for_each(|&file| _ = self.outline(file));
        rayon::join(|| self.index(), || self.graph());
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

    /// The file's own tokens. The result is not cached.
    pub fn preprocess(&self, file: FileId, view: View) -> Result<Expansion, Problem> {
        self.text(file).map_err(Problem::clone)?;
        let root = if self.includers(file).is_empty() { file } else { self.plan(file).root };
        let mut walk = Walk::new(self, root, file, view);
        if !walk.reach_target()? {
            // Only the host view includes it.
            walk = Walk::new(self, file, file, view);
        }
        walk.expand()
    }

    #[inline]
    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }

    fn add(&self, file: File) -> FileId {
        FileId(self.files.push(file) as u32)
    }

    fn is_in_project(&self, file: FileId) -> bool {
        (file.0 as usize) < self.project.len()
    }

    /// The file at `path`, within the project or not.
    pub(crate) fn find(&self, path: &Path) -> Option<FileId> {
        self.id(path).or_else(|| {
            let add = || self.provider.is_file(path).then(|| self.add(File { path: path.into(), ..File::default() }));
            *self.outside_ids.lock().expect("no panic under the lock").entry(path.into()).or_insert_with(add)
        })
    }

    /// Empty for a file that cannot be read.
    #[inline]
    pub(crate) fn outline(&self, file: FileId) -> &Outline {
        self.file(file).outline.get_or_init(|| Outline::new(file, self.text(file).map_or("", SourceText::as_str)))
    }

    fn index(&self) -> &UstrMap<SmallVec<[FileId; 4]>> {
        self.index.get_or_init(|| {
            let mut index = UstrMap::<SmallVec<_>>::default();
            for &file in &self.project {
                self.identifiers(file).iter().for_each(|&name| index.entry(name).or_default().push(file));
            }
            index
        })
    }

    pub(crate) fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| Graph::new(self))
    }

    fn plan(&self, file: FileId) -> &Plan {
        self.file(file).plan.get_or_init(|| Plan::new(self, file))
    }

    pub(crate) fn includers(&self, file: FileId) -> &[FileId] {
        if self.is_in_project(file) { self.graph().includers(self, file) } else { &[] }
    }

    /// The value of a switch that the build of `file` is taken to define.
    pub(crate) fn assumed(&self, name: Symbol, file: FileId) -> Option<i64> {
        self.is_in_project(file).then(|| self.graph().configuration(self, file)?.assumed(name, file))?
    }

    pub(crate) fn own_options(&self, file: FileId) -> Option<&Options> {
        self.own_options.get(&file)
    }

    /// A compilation database lists no headers, so a header takes the flags of its translation unit.
    pub(crate) fn options_for(&self, file: FileId) -> &Options {
        if self.own_options.is_empty() || !self.is_in_project(file) {
            return &self.options;
        }
        let inherited = || self.own_options(self.graph().translation_unit(self, file));
        self.own_options(file).or_else(inherited).unwrap_or(&self.options)
    }
}
