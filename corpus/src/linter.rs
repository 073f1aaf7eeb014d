//! Runs cuda-lint as its users do.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use serde_json::{Map, Value};

use crate::tables::Place;

pub struct Linter(PathBuf);

#[derive(PartialEq)]
pub struct Finding {
    pub place: Place,
    pub message: String,
    /// The rest of its JSON, but for the fingerprint, which says nothing of the analysis.
    pub details: Map<String, Value>,
}

#[derive(Deserialize)]
struct Entry {
    path: String,
    start: Position,
    rule: String,
    message: String,
    #[serde(flatten)]
    details: Map<String, Value>,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
    column: Option<u32>,
}

impl Linter {
    pub fn find(given: Option<PathBuf>) -> Result<Self> {
        // Absolute, because it runs in each project's folder.
        if let Some(given) = given {
            return Ok(Self(path::absolute(given)?));
        }
        let name = format!("cuda-lint{}", env::consts::EXE_SUFFIX);
        let beside = env::current_exe()?.with_file_name(&name);
        Ok(Self(if beside.is_file() { beside } else { name.into() }))
    }

    /// Runs in `folder`, which holds the project called `name`.
    pub fn lint(&self, name: &str, folder: &Path, arguments: &[&str]) -> Result<Vec<Finding>> {
        let program = self.0.display();
        let run = Command::new(&self.0).args(["--format", "json"]).args(arguments).current_dir(folder).output();
        let run = run.with_context(|| format!("cannot run {program}"))?;
        ensure!(
            matches!(run.status.code(), Some(0 | 1)),
            "{program} failed on {name} ({}): {}",
            run.status,
            String::from_utf8_lossy(&run.stderr).trim()
        );
        let entries: Vec<Entry> = serde_json::from_slice(&run.stdout)
            .with_context(|| format!("cannot read {program}'s output for {name}"))?;
        let placed = entries.into_iter().map(|Entry { path, start, rule, message, mut details }| {
            details.remove("fingerprint");
            details.insert("column".into(), start.column.into());
            let place = Place { project: name.into(), path: path.replace('\\', "/"), line: start.line, rule };
            Finding { place, message, details }
        });
        Ok(placed.collect())
    }
}
