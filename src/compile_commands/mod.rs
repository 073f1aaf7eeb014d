//! Each file's real flags, from `compile_commands.json`.

mod command_line;

pub use command_line::{Compilation, macro_name};

use crate::{disk, paths};
use anyhow::{Context, Result};
use command_line::OptionsFiles;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "compile_commands.json";
const MAX_BYTES: usize = 512 << 20;

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The database that is used unasked.
pub fn find(root: &Path) -> Option<PathBuf> {
    [root.join(FILE_NAME), root.join("build").join(FILE_NAME)].into_iter().find(|path| path.is_file())
}

/// Reads the database at or in `path`. Of several commands for one file, the first counts.
pub fn read(path: &Path) -> Result<HashMap<PathBuf, Compilation>> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    let entries: Vec<Entry> = serde_json::from_str(&disk::read_text(&path, MAX_BYTES)?)
        .with_context(|| format!("{} is not a compilation database", paths::shown(&path)))?;
    let folder = path.parent().unwrap_or(&path);
    let mut options_files = OptionsFiles::default();
    let mut real_folders = HashMap::new();
    let mut compilations = HashMap::new();
    for entry in entries {
        let directory = folder.join(&entry.directory);
        let Ok(file) = dunce::canonicalize(directory.join(&entry.file)) else { continue };
        compilations.entry(file).or_insert_with(|| {
            let arguments = entry.arguments.unwrap_or_else(|| command_line::split(&entry.command.unwrap_or_default()));
            let mut compilation = Compilation::parse(arguments, &directory, &mut options_files);
            for include in &mut compilation.flags.includes {
                let real = real_folders.entry(include.clone()).or_insert_with(|| paths::resolve(include).ok());
                *include = real.clone().unwrap_or_else(|| include.clone());
            }
            compilation
        });
    }
    Ok(compilations)
}
