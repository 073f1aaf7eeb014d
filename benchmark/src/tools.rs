//! The commands that run cuda-lint and the bare parse.

use std::env;
use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::usage::Usage;

/// Fixed, so that machines of any size give comparable figures.
pub const THREADS: usize = 2;

pub struct Tools {
    linter: PathBuf,
    this_program: PathBuf,
    runs: NonZeroUsize,
}

impl Tools {
    pub fn new(linter: Option<PathBuf>, runs: NonZeroUsize) -> Result<Self> {
        let this_program = env::current_exe()?;
        let linter = path::absolute(linter.unwrap_or_else(|| this_program.with_file_name("cuda-lint")))?;
        Ok(Tools { linter, this_program, runs })
    }

    pub fn lint(&self, folder: &Path, threads: usize, paths: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.linter);
        command.current_dir(folder).args(["--jobs", &threads.to_string()]).args(paths);
        command
    }

    pub fn server(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.linter);
        command.current_dir(folder).env("RAYON_NUM_THREADS", THREADS.to_string()).arg("server");
        command
    }

    pub fn bare_parse(&self, folder: &Path, paths: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.this_program);
        command.current_dir(folder).env("RAYON_NUM_THREADS", THREADS.to_string()).arg("bare-parse").args(paths);
        command
    }

    /// The median cost of each command. They take turns, so that a busy spell of the machine slows them alike.
    pub fn measure<const N: usize>(&self, mut commands: [Command; N]) -> Result<[Usage; N]> {
        let mut runs = [const { Vec::new() }; N];
        for _ in 0..self.runs.get() {
            for (command, runs) in commands.iter_mut().zip(&mut runs) {
                runs.push(Usage::of(command)?);
            }
        }
        Ok(runs.map(|runs| Usage::median(&runs)))
    }
}
