//! Reads and writes that are safe in a stranger's tree.

#[cfg(unix)]
mod interrupt;
mod write;

#[cfg(unix)]
pub use interrupt::uninterrupted;
pub use write::{update, write};

use anyhow::{Context, Result};
use cuda_lint_preprocess::{MAX_FILE_BYTES, SourceProvider};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Contents that stand in for files: standard input, unsaved buffers, fixes not yet written.
pub type Overlay = BTreeMap<PathBuf, Vec<u8>>;

/// Serves sources from an overlay, and otherwise from the disk.
pub struct Provider(pub Overlay);

impl SourceProvider for Provider {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().map_or_else(|| read(path, MAX_FILE_BYTES), Ok)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path) || path.is_file()
    }
}

/// Serves sources from an overlay, and otherwise from another provider.
pub struct Layered(pub Overlay, pub Arc<dyn SourceProvider>);

impl SourceProvider for Layered {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().map_or_else(|| self.1.read(path), Ok)
    }

    fn is_file(&self, path: &Path) -> bool {
        self.0.contains_key(path) || self.1.is_file(path)
    }
}

/// Reads a regular file of at most `limit` bytes. Anything else is refused unopened, since opening a pipe blocks.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit as u64 {
        let message = format!("it exceeds the file size limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    // Files under /proc claim to be empty, and some of them never end.
    File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a config-like file with `\n` line ends: by its byte order mark, and otherwise as UTF-8.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let bytes = read(path, limit).with_context(|| format!("cannot read {}", crate::paths::shown(path)))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() })
}

#[cfg(not(unix))]
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    work()
}
