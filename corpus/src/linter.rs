//! Runs cuda-lint as its users do.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::tables::{Place, Project};

pub struct Linter(PathBuf);

#[derive(Deserialize)]
struct Finding {
    path: String,
    start: Position,
    rule: String,
    message: String,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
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

    /// The default findings in a project's folder, each with its message.
    pub fn lint(&self, project: &Project, folder: &Path) -> Result<Vec<(Place, String)>> {
        let run = Command::new(&self.0).args(["--format", "json", "."]).current_dir(folder).output();
        let run = run.with_context(|| format!("cannot run {}", self.0.display()))?;
        ensure!(
            matches!(run.status.code(), Some(0 | 1)),
            "cuda-lint failed on {} ({}): {}",
            project.name,
            run.status,
            String::from_utf8_lossy(&run.stderr).trim()
        );
        let findings: Vec<Finding> = serde_json::from_slice(&run.stdout)
            .with_context(|| format!("cannot read cuda-lint's output for {}", project.name))?;
        let placed = findings.into_iter().map(|Finding { path, start, rule, message }| {
            (Place { project: project.name.clone(), path: path.replace('\\', "/"), line: start.line, rule }, message)
        });
        Ok(placed.filter(|(place, _)| place.path.contains(&project.keep)).collect())
    }
}
