//! Finds the file that an `#include` means, with or without `-I`.

use std::path::{Component, Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use rustc_hash::FxHashMap;

use super::header::Owner;
use super::{Header, distance};
use crate::{FileId, Sources};

/// Where shared headers are kept. It settles which of several equally near files is meant.
const HEADER_FOLDERS: &[&str] = &["include", "inc", "common"];

pub(crate) struct Resolver {
    include_paths: Vec<Vec<PathBuf>>,
    /// The project's files by lower-case name.
    by_name: OnceLock<FxHashMap<String, Vec<FileId>>>,
    answers: RwLock<FxHashMap<(FileId, Header, usize), Option<FileId>>>,
}

impl Resolver {
    pub fn new(include_paths: Vec<Vec<PathBuf>>) -> Self {
        Self { include_paths, by_name: OnceLock::new(), answers: RwLock::default() }
    }

    /// `slot` is the directive's own cache, which spares the commonest case a lock.
    #[inline]
    pub fn resolve(
        &self,
        sources: &Sources,
        from: FileId,
        header: Header,
        include_path: usize,
        slot: Option<&OnceLock<Option<FileId>>>,
    ) -> Option<FileId> {
        let search = || self.search(sources, from, header, &self.include_paths[include_path]);
        if let Some(slot) = slot.filter(|_| include_path == 0) {
            return *slot.get_or_init(search);
        }
        let key = (from, header, include_path);
        let known = self.answers.read().expect("no panic under the lock").get(&key).copied();
        known.unwrap_or_else(|| {
            let found = search();
            self.answers.write().expect("no panic under the lock").insert(key, found);
            found
        })
    }

    fn search(&self, sources: &Sources, from: FileId, header: Header, folders: &[PathBuf]) -> Option<FileId> {
        let is_system = header.owner != Owner::Unknown;
        if sources.is_builtin(from) || header.owner == Owner::Runtime || (is_system && !header.quoted) {
            return None;
        }
        let own_folder = sources.path(from).parent()?;
        let in_folder = |folder: &Path| normalise(&folder.join(header.name.as_str()));
        let other_in = |folder: &Path| sources.find(&in_folder(folder)).filter(|&found| found != from);
        let on_path = |skipped| folders.iter().skip(skipped).find_map(|folder| other_in(folder));
        if header.next {
            let own = folders.iter().position(|folder| in_folder(folder) == sources.path(from));
            return on_path(own.map_or(0, |own| own + 1));
        }
        let beside = || sources.find(&in_folder(own_folder)).filter(|&found| !is_system || found != from);
        let found =
            if header.quoted { beside().or_else(|| on_path(0)) } else { on_path(0).or_else(|| other_in(own_folder)) };
        if is_system {
            return found.filter(|&found| !sources.mentions(found, "__cuda_cuda_h__".into()));
        }
        found.or_else(|| self.by_suffix(sources, from, &header.name, &in_folder(own_folder)))
    }

    /// The nearest file of the project whose path ends in `name`, in any letter case.
    fn by_suffix(&self, sources: &Sources, from: FileId, name: &str, beside: &Path) -> Option<FileId> {
        let suffix = normalise(Path::new(name));
        let suffix: PathBuf = suffix.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let named = self.by_name(sources).get(&lower_case_name(&suffix))?.iter().copied();
        let candidates: Vec<_> = named.filter(|&file| file != from && ends_with(sources.path(file), &suffix)).collect();
        if let [only] = candidates[..] {
            return Some(only);
        }
        let rank = |file: FileId| {
            let path = sources.path(file);
            let (shared, depth) = distance(sources.path(from), path);
            let in_header_folder =
                path.iter().skip(shared.0).any(|part| HEADER_FOLDERS.iter().any(|name| part == *name));
            (!ends_with(path, beside), shared, !path.ends_with(&suffix), !in_header_folder, depth)
        };
        let ranked: Vec<_> = candidates.into_iter().map(|file| (rank(file), file)).collect();
        let &(best, nearest) = ranked.iter().min()?;
        // Equally near files of other programs would only mislead, unless they are copies.
        let text = |file| sources.text(file).ok().map(|text| text.as_str());
        ranked.iter().all(|&(rank, file)| rank != best || text(file) == text(nearest)).then_some(nearest)
    }

    fn by_name(&self, sources: &Sources) -> &FxHashMap<String, Vec<FileId>> {
        self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for &file in sources.files() {
                by_name.entry(lower_case_name(sources.path(file))).or_default().push(file);
            }
            by_name
        })
    }
}

fn lower_case_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn ends_with(path: &Path, suffix: &Path) -> bool {
    let mut parts = path.iter().rev();
    suffix.iter().rev().all(|wanted| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(wanted)))
}

/// Takes out `.` and `..` without asking the file system.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() || normal.has_root() => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}
