//! Where bytes come from. This crate never touches the disk itself.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Serves the contents of files, by normalised absolute path.
pub trait SourceProvider: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn is_file(&self, path: &Path) -> bool;
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryProvider(HashMap<PathBuf, Vec<u8>>);

impl<P: AsRef<Path>, T: AsRef<[u8]>> FromIterator<(P, T)> for MemoryProvider {
    fn from_iter<I: IntoIterator<Item = (P, T)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, text)| (path.as_ref().to_owned(), text.as_ref().to_owned())).collect())
    }
}

impl SourceProvider for MemoryProvider {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }
}
