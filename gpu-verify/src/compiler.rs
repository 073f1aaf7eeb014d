//! Builds programs with nvcc, into a cache addressed by everything that goes into them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use crate::fixture::{Fixture, Variant};
use crate::process;
use crate::pytorch::PyTorch;
use crate::sources::{Sources, digest};

const TIMEOUT: Duration = Duration::from_secs(600);
const STAND_IN: &str = include_str!("../cuda/pinned_for_managed.c");
/// What the stand-in prints when it is used.
pub const STAND_IN_NOTICE: &str = "gpu-verify: pinned memory stands in for managed memory";
const REPLACED_CALLS: [&str; 2] = ["cudaMallocManaged", "cudaFree"];
const IGNORED_HINTS: [&str; 5] = [
    "cudaMemAdvise",
    "cudaMemPrefetchAsync",
    "cudaMemPrefetchAsync_ptsz",
    "cudaStreamAttachMemAsync",
    "cudaStreamAttachMemAsync_ptsz",
];
/// Ways to managed memory that have no stand-in. They are wrapped with nothing, so they do not link.
const REFUSED_CALLS: [&str; 2] = ["__cudaRegisterManagedVar", "cuMemAllocManaged"];
/// Managed pools are asked for by a constant, which the linker cannot see.
const REFUSED_CONSTANTS: [&str; 2] = ["cudaMemAllocationTypeManaged", "CU_MEM_ALLOCATION_TYPE_MANAGED"];
const NEEDS_MANAGED: &str = "it takes managed memory other than by cudaMallocManaged, which needs --allow-managed";

/// The error of a program that nvcc rejects.
#[derive(Debug)]
pub struct DoesNotCompile(String);

impl std::fmt::Display for DoesNotCompile {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DoesNotCompile {}

pub struct Compiler {
    pub nvcc: PathBuf,
    pub version: String,
    pytorch: Option<PyTorch>,
    cache: PathBuf,
    /// What links the stand-in for managed memory. Empty if the real thing is allowed.
    stand_in_flags: Vec<String>,
}

impl Compiler {
    pub fn new(nvcc: &Path, cache: &Path, pytorch: Option<PyTorch>, allow_managed: bool) -> Result<Self> {
        let missing = |_| anyhow!("no nvcc at `{}`: put it on PATH, or name it with --nvcc or NVCC", nvcc.display());
        let nvcc = std::path::absolute(which::which(nvcc).map_err(missing)?)?;
        let banner = process::run(Command::new(&nvcc).arg("--version"), TIMEOUT)?;
        let version = banner.lines().find_map(|line| line.split_once(", V"));
        let version = version.with_context(|| format!("{} is not nvcc", nvcc.display()))?.1.to_owned();
        std::fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
        let cache = std::path::absolute(cache)?;
        let mut compiler = Self { nvcc, version, pytorch, cache, stand_in_flags: Vec::new() };
        if !allow_managed {
            let object = compiler.own_source("stand-in.c", STAND_IN, &["-c"]).context("nvcc does not work")?;
            compiler.stand_in_flags = stand_in_flags(&object);
        }
        Ok(compiler)
    }

    /// Builds a C file of the harness.
    pub fn own_source(&self, name: &str, text: &str, flags: &[&str]) -> Result<PathBuf> {
        let mut sources = Sources::default();
        sources.insert(name, text);
        self.compile(&sources, flags, None, if flags.contains(&"-c") { "o" } else { "bin" })
    }

    /// The PyTorch that the fixture links against.
    pub fn pytorch_for(&self, fixture: &Fixture) -> Option<&PyTorch> {
        self.pytorch.as_ref().filter(|_| fixture.needs_pytorch)
    }

    pub fn can_build(&self, fixture: &Fixture) -> bool {
        !fixture.needs_pytorch || self.pytorch.is_some()
    }

    /// Builds a fixture from its own sources or repaired ones, for a GPU architecture such as `sm_90`.
    pub fn program(&self, fixture: &Fixture, sources: &Sources, variant: Variant, arch: &str) -> Result<PathBuf> {
        let extra = &fixture.nvcc_flags;
        if !self.stand_in_flags.is_empty() && REFUSED_CONSTANTS.iter().any(|name| sources.mention(name)) {
            return Err(DoesNotCompile(NEEDS_MANAGED.into()).into());
        }
        let mut flags = vec!["-arch", arch];
        flags.extend(variant.flags());
        // The device link is a tenth of the time, and only flags such as -rdc call for it.
        flags.extend(extra.is_empty().then_some("--no-device-link"));
        flags.extend(extra.iter().chain(&self.stand_in_flags).map(String::as_str));
        self.compile(sources, &flags, self.pytorch_for(fixture), "bin")
    }

    /// Builds one file that takes at most headers from PyTorch, to a `bin` or to its `ptx`.
    pub fn standalone(
        &self,
        name: &str,
        text: &str,
        flags: &[&str],
        needs_pytorch: bool,
        kind: &str,
    ) -> Result<PathBuf> {
        let mut sources = Sources::default();
        sources.insert(name, text);
        let include = self.pytorch.as_ref().filter(|_| needs_pytorch).map(PyTorch::include_flag);
        ensure!(
            include.is_some() || !needs_pytorch,
            DoesNotCompile("it needs PyTorch's headers; see --pytorch".into())
        );
        let mut flags = Vec::from_iter(flags.iter().copied().chain(include.as_deref()));
        match kind {
            "ptx" => flags.push("-ptx"),
            _ => flags.extend(self.stand_in_flags.iter().map(String::as_str).chain(["--no-device-link"])),
        }
        self.compile(&sources, &flags, None, kind)
    }

    fn compile(
        &self,
        sources: &Sources,
        flags: &[&str],
        pytorch: Option<&PyTorch>,
        extension: &str,
    ) -> Result<PathBuf> {
        let pytorch_flags = pytorch.map(PyTorch::nvcc_flags).unwrap_or_default();
        let flags = Vec::from_iter(flags.iter().copied().chain(pytorch_flags.iter().map(String::as_str)));
        let versions = [self.version.as_str()].into_iter().chain(pytorch.map(|it| it.version.as_str()));
        let key = digest(versions.chain([sources.hash().as_str()]).chain(flags.iter().copied()));
        let cached = self.cache.join(key).with_extension(extension);
        if cached.exists() {
            return Ok(cached);
        }
        let scratch = sources.scratch_copy()?;
        let staging = tempfile::tempdir_in(&self.cache)?;
        let product = staging.path().join("product");
        let mut command = Command::new(&self.nvcc);
        command.current_dir(&scratch).env("TMPDIR", scratch.path());
        command.args(sources.translation_units()).args(flags).arg("-o").arg(&product);
        // nvcc looks in lib64, but NVIDIA's Python packages put the libraries in lib.
        if let Some(lib) = self.nvcc.canonicalize()?.ancestors().nth(2).map(|toolkit| toolkit.join("lib"))
            && lib.join("libcudart_static.a").exists()
        {
            command.arg("-L").arg(lib);
        }
        let output = process::run(&mut command, TIMEOUT).context("nvcc")?;
        let is_refused = REFUSED_CALLS.iter().any(|name| output.stderr.contains(&format!("__wrap_{name}")));
        ensure!(!is_refused, DoesNotCompile(NEEDS_MANAGED.into()));
        ensure!(output.status.success(), DoesNotCompile(output.complaint()));
        std::fs::rename(product, &cached).context("nvcc wrote no output")?;
        Ok(cached)
    }
}

fn stand_in_flags(object: &Path) -> Vec<String> {
    let wrapped =
        REPLACED_CALLS.iter().chain(&IGNORED_HINTS).chain(&REFUSED_CALLS).map(|name| format!("--wrap={name}"));
    let ignored = IGNORED_HINTS.iter().map(|name| format!("--defsym=__wrap_{name}=gpu_verify_ignore_hint"));
    let options = wrapped.chain(ignored).flat_map(|option| ["-Xlinker".to_owned(), option]);
    options.chain([object.display().to_string()]).collect()
}
