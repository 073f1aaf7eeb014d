//! Finds source files.

use super::root::Root;
use crate::finding::{Notice, NoticeKind};
use crate::{embedded, paths};
use ignore::{DirEntry, WalkBuilder, WalkState};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Folders that tools fill with code that is not the project's.
const TOOL_FOLDERS: &[&str] =
    &[".git", ".hg", ".svn", ".cache", ".venv", ".ipynb_checkpoints", "CMakeFiles", "node_modules", "site-packages"];
/// The most files and folders that are listed only for context, under a marked root.
const MAX_ROOT_ENTRIES: usize = 200_000;
/// The same for a folder that may be no project at all, such as a home folder.
const MAX_NEARBY_ENTRIES: usize = 20_000;

#[derive(Default)]
pub struct Listing {
    pub files: BTreeSet<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// About the folders that could not be listed.
    pub notices: Vec<Notice>,
}

/// Whether a run over a folder reads such a file.
pub fn is_source(path: &Path) -> bool {
    paths::is_code(path) || embedded::is_host(path)
}

pub fn is_in_tool_folder(relative: &Path) -> bool {
    relative.iter().any(|part| TOOL_FOLDERS.iter().any(|name| part == *name))
}

/// Every source file under a folder that was given.
pub fn list(folder: &Path, root: &Root) -> Listing {
    walk(folder, root, None, usize::MAX).unwrap_or_default()
}

/// The files that `targets` are analysed with: all under the root, or if that is huge, those near them.
pub fn context(root: &Root, targets: &BTreeSet<PathBuf>) -> Listing {
    let limit = if root.is_marked { MAX_ROOT_ENTRIES } else { MAX_NEARBY_ENTRIES };
    if let Some(listing) = walk(&root.folder, root, None, limit) {
        return Listing { notices: Vec::new(), ..listing };
    }
    let nearest = paths::common_ancestor(targets.iter().filter_map(|target| target.parent()));
    let nearby = nearest.ancestors().take_while(|folder| *folder != root.folder);
    let widest = nearby.map_while(|folder| walk(folder, root, None, MAX_NEARBY_ENTRIES)).last();
    let listing = widest.or_else(|| walk(nearest, root, Some(1), MAX_NEARBY_ENTRIES)).unwrap_or_default();
    let message = format!(
        "this root exceeds the limit of {limit} files and folders, so only nearby files are read for context; \
         an empty cuda-lint.toml marks a smaller root"
    );
    Listing { notices: vec![Notice::new(NoticeKind::Warning, Some(&root.folder), message)], ..listing }
}

/// Follows no links, so it can neither loop nor leave the folder. Gives up past `limit` entries.
fn walk(folder: &Path, root: &Root, depth: Option<usize>, limit: usize) -> Option<Listing> {
    let (sender, receiver) = mpsc::channel();
    let refusals = sender.clone();
    let entries = AtomicUsize::new(0);
    WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(!folder.ancestors().any(has_irregular_gitignore))
        .parents(root.is_marked)
        .require_git(root.git_root().is_some())
        .max_depth(depth)
        .threads(rayon::current_num_threads().min(8))
        .filter_entry(move |entry| {
            if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                return true;
            }
            if TOOL_FOLDERS.iter().any(|name| entry.file_name() == *name) {
                return false;
            }
            let is_refused = has_irregular_gitignore(entry.path());
            if is_refused {
                let message = "skipped this folder: its .gitignore is not a regular file";
                let _ = refusals.send(Err(Notice::new(NoticeKind::Warning, Some(entry.path()), message)));
            }
            !is_refused
        })
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                if let Some(found) = classify(entry) {
                    let _ = sender.send(found);
                }
                if entries.fetch_add(1, Ordering::Relaxed) < limit { WalkState::Continue } else { WalkState::Quit }
            })
        });
    let mut listing = Listing::default();
    for found in receiver.try_iter() {
        match found {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => listing.folders.push(entry.into_path()),
            Ok(entry) => listing.files.extend([entry.into_path()]),
            Err(notice) => listing.notices.push(notice),
        }
    }
    (entries.into_inner() <= limit).then_some(listing)
}

fn classify(entry: Result<DirEntry, ignore::Error>) -> Option<Result<DirEntry, Notice>> {
    match entry {
        Ok(entry) => {
            let kind = entry.file_type()?;
            (kind.is_dir() || (kind.is_file() && is_source(entry.path()))).then_some(Ok(entry))
        }
        Err(error) => Some(Err(Notice::new(NoticeKind::Warning, None, format!("cannot list files: {error}")))),
    }
}

/// The walker would open it, and a pipe or a link to a device never ends.
fn has_irregular_gitignore(folder: &Path) -> bool {
    folder.join(".gitignore").metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}
