//! The compiler flags that a user or a build may give.

use std::collections::HashMap;
use std::path::PathBuf;

/// What one command line says to the preprocessor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub includes: Vec<PathBuf>,
    /// As written after `-D`: `NAME`, `NAME=value` or `NAME(x)=value`.
    pub defines: Vec<String>,
    pub undefines: Vec<String>,
    /// Read before the first line. A relative one is looked for as in `#include "…"`.
    pub forced_includes: Vec<PathBuf>,
    pub dialect: Dialect,
}

/// Flags for the whole project, and the build's command for single files. `all` wins where they disagree.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ProjectFlags {
    pub all: Flags,
    /// No switch is guessed for these files or for what they include. They need not be files of the project.
    pub per_file: HashMap<PathBuf, Flags>,
}

/// What decides the compiler's own macros. Each part has a default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    pub language: Option<Language>,
    /// The value of `__cplusplus`.
    pub cpp_standard: Option<u32>,
    /// The value of `__STDC_VERSION__`, or 0 for C90, which has none.
    pub c_standard: Option<u32>,
    /// Device code is read as for the newest.
    pub architectures: Vec<Architecture>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Cuda,
}

/// A virtual GPU architecture, such as `compute_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Architecture {
    /// The value of `__CUDA_ARCH__`.
    pub number: u32,
    pub features: Features,
}

/// Each set holds the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Features {
    Baseline,
    /// The suffix `f`.
    Family,
    /// The suffix `a`.
    Specific,
}

impl Architecture {
    pub const fn baseline(number: u32) -> Self {
        Self { number, features: Features::Baseline }
    }
}
