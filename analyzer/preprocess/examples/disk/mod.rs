//! Reads a checkout for the measuring programs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cuda_lint_preprocess::SourceProvider;

const EXTENSIONS: &[&str] =
    &["cu", "cuh", "h", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "tpp", "c", "cc", "cpp", "cxx", "hip"];

pub struct Disk;

impl SourceProvider for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}

pub fn source_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            files.extend(source_files(&path)?);
        } else if path.is_file() && EXTENSIONS.iter().any(|&known| path.extension() == Some(known.as_ref())) {
            files.push(path);
        }
    }
    Ok(files)
}
