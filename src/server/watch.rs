//! Hears of changes on the disk. Where the system refuses a watch, they count from the next save.

use super::Event;
use super::files::Files;
use crate::{config, project};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

/// Watches are a resource that all of a user's programs share.
const MAX_FOLDERS: usize = 8192;

pub struct Watch {
    watcher: Option<RecommendedWatcher>,
    folders: BTreeSet<PathBuf>,
}

impl Watch {
    pub fn new(files: Arc<Files>, events: Sender<Event>) -> Self {
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reads are events too.
            let Some(event) = event.ok().filter(|event| !matches!(event.kind, EventKind::Access(_))) else { return };
            if event.need_rescan() || event.paths.iter().any(|path| matters(path, &files)) {
                let _ = events.send(Event::Disk(event.paths));
            }
        });
        Self { watcher: watcher.ok(), folders: BTreeSet::new() }
    }

    /// Each by itself, so that build trees and other ignored folders below them are left out.
    pub fn add(&mut self, folders: impl IntoIterator<Item = PathBuf>) {
        let new = Vec::from_iter(folders.into_iter().filter(|folder| !self.folders.contains(folder)));
        let Some(watcher) = self.watcher.as_mut().filter(|_| !new.is_empty()) else { return };
        let mut watched = watcher.paths_mut();
        for folder in new {
            if self.folders.len() < MAX_FOLDERS && watched.add(&folder, RecursiveMode::NonRecursive).is_ok() {
                self.folders.insert(folder);
            }
        }
        let _ = watched.commit();
    }

    /// A folder that was removed and made again needs a new watch.
    pub fn renew(&mut self, touched: &BTreeSet<PathBuf>) {
        self.folders.retain(|folder| !folder.ancestors().any(|folder| touched.contains(folder)));
    }
}

/// A path with no extension may be a folder that is gone.
fn matters(path: &Path, files: &Files) -> bool {
    let name = Path::new(path.file_name().unwrap_or_default());
    let may_be_folder = path.is_dir() || (path.extension().is_none() && !path.exists());
    crate::paths::is_code(path)
        || files.has_seen(path)
        || [config::FILE_NAME, ".gitignore"].iter().any(|known| name == *known)
        || (may_be_folder && !project::is_in_tool_folder(name))
}
