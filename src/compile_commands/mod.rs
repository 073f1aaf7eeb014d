//! Each file's real flags, from `compile_commands.json`.

mod command_line;
mod dialect;
mod options;
mod words;

pub use command_line::{Compilation, macro_name};

use crate::{disk, paths};
use anyhow::{Context, Result};
use command_line::OptionsFiles;
use cuda_lint_preprocess::Flags;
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

pub struct Database {
    pub path: PathBuf,
    /// For the files that may be, or include, those of the project.
    pub compilations: HashMap<PathBuf, Compilation>,
    /// The file of the first entry, as an example of its paths.
    first: Option<PathBuf>,
}

impl Database {
    /// Why it is of no use, when it compiles no file of the project at `root`.
    pub fn mismatch(&self, root: &Path) -> String {
        let hint = match &self.first {
            Some(first) => format!("it lists paths such as {}", first.display()),
            None => "it is empty".into(),
        };
        format!("no command here compiles a file under {}, so switches are guessed; {hint}", root.display())
    }
}

/// The database that is used unasked.
pub fn find(root: &Path) -> Option<PathBuf> {
    places(root).into_iter().find(|path| path.is_file())
}

pub fn places(root: &Path) -> [PathBuf; 2] {
    [root.join(FILE_NAME), root.join("build").join(FILE_NAME)]
}

/// Reads the database at or in `path`. Of several commands for one file, the first counts.
pub fn read(path: &Path, root: &Path) -> Result<Database> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    let entries: Vec<Entry> = serde_json::from_str(&disk::read_text(&path, MAX_BYTES)?)
        .with_context(|| format!("{} is not a compilation database", paths::shown(&path)))?;
    let folder = path.parent().unwrap_or(&path);
    let real_folder = paths::resolve(folder)?;
    let first = entries.first().map(|entry| entry.directory.join(&entry.file));
    let mut options_files = OptionsFiles::default();
    let mut real_paths = HashMap::new();
    let mut compilations = HashMap::new();
    for entry in entries {
        let directory = folder.join(&entry.directory);
        let Ok(file) = dunce::canonicalize(directory.join(&entry.file)) else { continue };
        // A unity build compiles files in its own folder that include the project's.
        if !file.starts_with(root) && !file.starts_with(&real_folder) {
            continue;
        }
        compilations.entry(file).or_insert_with(|| {
            let arguments = entry.arguments.unwrap_or_else(|| words::split(&entry.command.unwrap_or_default()));
            let mut compilation = Compilation::parse(arguments, &directory, &entry.file, &mut options_files);
            let Flags { includes, forced_includes, .. } = &mut compilation.flags;
            for include in includes.iter_mut().chain(forced_includes).filter(|path| path.is_absolute()) {
                let real = real_paths.entry(include.clone()).or_insert_with(|| paths::resolve(include).ok());
                *include = real.clone().unwrap_or_else(|| include.clone());
            }
            compilation
        });
    }
    Ok(Database { path, compilations, first })
}
