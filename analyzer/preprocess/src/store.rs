//! The files of a run by id, each read and scanned at most once.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxHashMap;
use ustr::UstrSet;

use crate::outline::Outline;
use crate::project::Plan;
use crate::{FileId, MacroNames, Problem, SourceProvider, SourceText};

pub(crate) struct Store {
    provider: Box<dyn SourceProvider>,
    /// The project's files in path order, then builtin and outside files in the order of their discovery.
    files: boxcar::Vec<File>,
    pub project: Vec<FileId>,
    project_ids: FxHashMap<PathBuf, FileId>,
    /// Other paths that have been tried, and the file there if any.
    outside_ids: Mutex<FxHashMap<PathBuf, Option<FileId>>>,
    builtin_ids: Mutex<FxHashMap<String, FileId>>,
}

#[derive(Default)]
pub(crate) struct File {
    pub path: PathBuf,
    pub builtin: Option<&'static str>,
    text: OnceLock<Result<SourceText, Problem>>,
    pub outline: OnceLock<Outline>,
    pub identifier_set: OnceLock<UstrSet>,
    pub macro_names: OnceLock<Vec<MacroNames>>,
    /// For a file that no guess bears on.
    pub plan: OnceLock<Plan>,
}

impl Store {
    pub fn new(provider: Box<dyn SourceProvider>, mut files: Vec<PathBuf>) -> Self {
        files.sort_unstable();
        files.dedup();
        let project: Vec<_> = (0..files.len() as u32).map(FileId).collect();
        Self {
            provider,
            project_ids: files.iter().cloned().zip(project.iter().copied()).collect(),
            files: files.into_iter().map(|path| File { path, ..File::default() }).collect(),
            project,
            outside_ids: Mutex::default(),
            builtin_ids: Mutex::default(),
        }
    }

    #[inline]
    pub fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }

    /// The file is read anew when it is next needed.
    pub fn forget(&mut self, file: FileId) {
        let file = self.file_mut(file);
        *file = File { path: std::mem::take(&mut file.path), ..File::default() };
    }

    fn file_mut(&mut self, file: FileId) -> &mut File {
        self.files.get_mut(file.0 as usize).expect("the id is one of ours")
    }

    pub fn forget_plans(&mut self) {
        (0..self.files.count() as u32).for_each(|id| drop(self.file_mut(FileId(id)).plan.take()));
    }

    pub fn id(&self, path: &Path) -> Option<FileId> {
        self.project_ids.get(path).copied()
    }

    pub fn known(&self, path: &Path) -> Option<FileId> {
        self.id(path).or_else(|| *self.outside_ids.lock().expect("no panic under the lock").get(path)?)
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.id(path).or_else(|| {
            let add = || self.provider.is_file(path).then(|| self.add(File { path: path.into(), ..File::default() }));
            *self.outside_ids.lock().expect("no panic under the lock").entry(path.into()).or_insert_with(add)
        })
    }

    pub fn add_builtin(&self, name: &str, text: &'static str) -> FileId {
        let file = || File { path: Path::new("<builtin>").join(name), builtin: Some(text), ..File::default() };
        let mut ids = self.builtin_ids.lock().expect("no panic under the lock");
        *ids.entry(name.into()).or_insert_with(|| self.add(file()))
    }

    pub fn text(&self, file: FileId) -> Result<&SourceText, &Problem> {
        let file = self.file(file);
        let read = || file.builtin.map_or_else(|| self.provider.read(&file.path), |text| Ok(text.into()));
        let decode = || SourceText::decode(read().map_err(|error| Problem::Unreadable(error.to_string()))?);
        file.text.get_or_init(decode).as_ref()
    }

    fn add(&self, file: File) -> FileId {
        FileId(self.files.push(file) as u32)
    }
}
