//! Paths as they are compared and shown.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

const EXTENSIONS: &[&str] =
    &["cu", "cuh", "h", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "tpp", "c", "cc", "cpp", "cxx", "hip"];
const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

static WORKING_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| dunce::canonicalize(".").unwrap_or_default());

pub fn working_folder() -> &'static Path {
    &WORKING_FOLDER
}

/// Whether it is named as C, C++ or CUDA.
pub fn is_code(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The one absolute name of a path, without links. The path need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    dunce::canonicalize(&path).or_else(|error| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        _ => Err(error),
    })
}

/// The deepest folder that holds all of `folders`.
pub fn common_ancestor<'a>(folders: impl IntoIterator<Item = &'a Path>) -> &'a Path {
    let shared = |a: &'a Path, b: &'a Path| a.ancestors().find(|folder| b.starts_with(folder)).unwrap_or(a);
    folders.into_iter().reduce(shared).unwrap_or(working_folder())
}

/// `path` with forward slashes, relative to `base` if it lies there.
pub fn relative(path: &Path, base: &Path) -> String {
    let relative = path.strip_prefix(base).unwrap_or(path).to_string_lossy();
    if relative.is_empty() { ".".into() } else { relative.replace(MAIN_SEPARATOR, "/") }
}

/// `path` as a user in the working folder would type it.
pub fn shown(path: &Path) -> String {
    relative(path, working_folder())
}

/// A relative path as a URI reference.
pub fn relative_uri(path: &Path) -> String {
    let segments = path.components().filter_map(|part| match part {
        Component::RootDir => None,
        Component::Prefix(drive) => Some(drive.as_os_str().to_string_lossy().replace('\\', "/")),
        part => Some(percent_encode(part.as_os_str().as_encoded_bytes(), URI_PATH).to_string()),
    });
    segments.collect::<Vec<_>>().join("/")
}

/// An absolute path as a `file:` URI.
pub fn file_uri(path: &Path) -> String {
    format!("file:///{}", relative_uri(path))
}
