//! The files as the editor has them, with a record of what was read from the disk.

use crate::disk;
use cuda_lint_preprocess::{MAX_FILE_BYTES, SourceProvider};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

pub type Buffers = BTreeMap<PathBuf, Arc<str>>;
/// None where there is no file.
type Stamp = Option<(Option<SystemTime>, u64)>;

#[derive(Default)]
pub struct Files {
    buffers: Mutex<Buffers>,
    /// Each path that was read or looked for, as it was then.
    seen: Mutex<HashMap<PathBuf, Stamp>>,
}

#[derive(Default)]
pub struct Changes {
    pub edited: BTreeSet<PathBuf>,
    /// A file came or went, so an include may now mean another.
    pub is_structural: bool,
}

impl SourceProvider for Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.look(path);
        let buffer = lock(&self.buffers).get(path).cloned();
        buffer.map_or_else(|| disk::read(path, MAX_FILE_BYTES), |text| Ok(text.as_bytes().into()))
    }

    fn is_file(&self, path: &Path) -> bool {
        self.look(path).is_some() || lock(&self.buffers).contains_key(path)
    }
}

impl Files {
    /// Returns whether other files are open than before.
    pub fn set_buffers(&self, new: &Buffers, changes: &mut Changes) -> bool {
        let old = std::mem::replace(&mut *lock(&self.buffers), new.clone());
        for path in old.keys().chain(new.keys()) {
            match (old.get(path), new.get(path)) {
                (Some(old), Some(new)) if Arc::ptr_eq(old, new) => continue,
                (Some(_), Some(_)) => {}
                _ => changes.is_structural |= !path.is_file(),
            }
            changes.edited.insert(path.clone());
        }
        !old.keys().eq(new.keys())
    }

    /// A file that is `touched` counts as edited even if its time and size are the same.
    pub fn check_disk(&self, touched: &BTreeSet<PathBuf>, changes: &mut Changes) {
        for (path, known) in lock(&self.seen).iter_mut() {
            let now = stamp(path);
            changes.is_structural |= now.is_some() != known.is_some();
            if std::mem::replace(known, now) != now || touched.contains(path) {
                changes.edited.insert(path.clone());
            }
        }
    }

    /// For a file that is read by other means.
    pub fn note(&self, path: &Path) {
        self.look(path);
    }

    pub fn has_seen(&self, path: &Path) -> bool {
        lock(&self.seen).contains_key(path)
    }

    /// Those that hold a file that was read.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let seen = lock(&self.seen);
        let folders = seen.iter().filter(|(_, stamp)| stamp.is_some()).filter_map(|(path, _)| path.parent());
        BTreeSet::from_iter(folders).into_iter().map(PathBuf::from).collect()
    }

    /// The first stamp stays, since what was read then may still be kept.
    fn look(&self, path: &Path) -> Stamp {
        let now = stamp(path);
        lock(&self.seen).entry(path.into()).or_insert(now);
        now
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata()
        .ok()
        .filter(|metadata| metadata.is_file())
        .map(|metadata| (metadata.modified().ok(), metadata.len()))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic under the lock")
}
