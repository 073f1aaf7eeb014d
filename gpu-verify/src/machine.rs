//! The GPU at hand, and running programs on it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::sys::resource::{Resource, setrlimit};
use serde::{Deserialize, Serialize};

use crate::compiler::Compiler;
use crate::process::{self, Output};
use crate::sanitizer::{Report, Tool};

const PROBE: &str = include_str!("../cuda/probe.c");
/// A cold driver can be slow to start.
const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Environment {
    pub gpu: String,
    pub arch: String,
    pub driver: String,
    pub toolkit: String,
    /// How kernels reach pageable memory: `none`, `hmm` or `ats`.
    pub addressing: String,
    /// The version that the fixture was linked against, if it needs PyTorch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pytorch: Option<String>,
}

impl Environment {
    pub fn has_pageable_access(&self) -> bool {
        self.addressing != "none"
    }
}

impl std::fmt::Display for Environment {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { gpu, driver, toolkit, addressing, .. } = self;
        let addressing = if self.has_pageable_access() { addressing.to_uppercase() } else { "no HMM or ATS".into() };
        write!(f, "{gpu}, driver {driver}, nvcc {toolkit}, {addressing}")?;
        self.pytorch.iter().try_for_each(|version| write!(f, ", PyTorch {version}"))
    }
}

/// When a program's kernels are loaded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    Eager,
    /// At a kernel's first launch, which can wait for the GPU and so hide a race.
    Lazy,
}

pub struct Machine {
    pub environment: Environment,
    pub gpus: u32,
    sanitizer: PathBuf,
    timeout: Duration,
}

impl Machine {
    pub fn probe(compiler: &Compiler, sanitizer: Option<&Path>, timeout: Duration) -> Result<Self> {
        // Many fixtures crash on purpose, and a CUDA process's core dump is huge.
        setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        let probe = compiler.own_source("probe.c", PROBE, &[]).context("nvcc does not work")?;
        let output = process::run(&mut Command::new(&probe), PROBE_TIMEOUT).context("no usable GPU")?;
        let [gpu, arch, driver_api, addressing, gpus] = output.stdout.lines().collect::<Vec<_>>()[..] else {
            bail!("no usable GPU: {}", output.complaint());
        };
        let environment = Environment {
            gpu: gpu.to_owned(),
            arch: arch.to_owned(),
            driver: driver_release().unwrap_or_else(|| format!("for {driver_api}")),
            toolkit: compiler.version.clone(),
            addressing: addressing.to_owned(),
            pytorch: None,
        };
        let gpus = gpus.parse().context("the GPUs could not be counted")?;
        let sanitizer = find_sanitizer(sanitizer, &compiler.nvcc)?;
        let machine = Self { environment, gpus, sanitizer, timeout: PROBE_TIMEOUT };
        let output = machine.run(&probe, Some(Tool::Memcheck), Loading::Eager)?;
        let works = output.status.success() && Report::of(Tool::Memcheck, &output) == Report::Clean;
        ensure!(works, "compute-sanitizer does not work here: {}", output.complaint());
        Ok(Self { timeout, ..machine })
    }

    pub fn run(&self, program: &Path, tool: Option<Tool>, loading: Loading) -> Result<Output> {
        self.start(&tool.map_or(Vec::new(), Tool::arguments), program, &[], loading)
    }

    pub fn sanitizer_offers(&self, option: &str) -> Result<bool> {
        Ok(process::run(Command::new(&self.sanitizer).arg("--help"), PROBE_TIMEOUT)?.stdout.contains(option))
    }

    /// Under compute-sanitizer with these arguments, or alone if there are none.
    pub fn run_under(&self, sanitizer: &[String], program: &Path, arguments: &[&str]) -> Result<Output> {
        self.start(&Vec::from_iter(sanitizer.iter().map(String::as_str)), program, arguments, Loading::Lazy)
    }

    fn start(&self, sanitizer: &[&str], program: &Path, arguments: &[&str], loading: Loading) -> Result<Output> {
        let mut command = Command::new(if sanitizer.is_empty() { program } else { &self.sanitizer });
        if !sanitizer.is_empty() {
            // By default only ten sanitizers can run at once.
            command.args(["--max-connections", "256"]).args(sanitizer).arg(program);
        }
        command.args(arguments);
        let folder = tempfile::tempdir()?;
        let loading = if loading == Loading::Eager { "EAGER" } else { "LAZY" };
        // A blocking launch waits for the GPU, which hides races.
        command.current_dir(&folder).env("CUDA_MODULE_LOADING", loading).env_remove("CUDA_LAUNCH_BLOCKING");
        process::run(&mut command, self.timeout)
    }
}

fn find_sanitizer(named: Option<&Path>, nvcc: &Path) -> Result<PathBuf> {
    const NAME: &str = "compute-sanitizer";
    let found = match named {
        Some(path) => which::which(path),
        None => which::which(nvcc.with_file_name(NAME)).or_else(|_| which::which(NAME)),
    };
    let missing = |_| anyhow!("no {NAME}: put it beside nvcc or on PATH, or name it with --sanitizer");
    Ok(std::path::absolute(found.map_err(missing)?)?)
}

fn driver_release() -> Option<String> {
    let mut command = Command::new("nvidia-smi");
    command.args(["--query-gpu=driver_version", "--format=csv,noheader"]);
    let output = process::run(&mut command, PROBE_TIMEOUT).ok().filter(|output| output.status.success())?;
    output.lines().next().map(str::to_owned)
}
