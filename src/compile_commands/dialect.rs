//! The names of compilers, languages, standards and GPU architectures.

use cuda_lint_preprocess::{Architecture, Dialect, Features, Language};
use std::path::Path;

/// What nvcc 13.0 builds for with `-arch=all`, `-arch=all-major` and no option.
const ALL: &[u32] = &[750, 800, 860, 870, 880, 890, 900, 1000, 1030, 1100, 1200, 1210];
const ALL_MAJOR: &[u32] = &[750, 800, 900, 1000, 1100, 1200];
pub const NVCC_DEFAULT: Architecture = Architecture::baseline(750);

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Nvcc,
    Msvc,
    /// `gcc` or `clang`.
    C,
    /// `g++` or `clang++`, which take a `.c` file for C++.
    Cpp,
    /// Such as a wrapper, which may add options of its own.
    Unknown,
}

impl Compiler {
    pub fn of(arguments: &[String]) -> Self {
        if arguments.iter().any(|argument| argument == "--driver-mode=cl") {
            return Self::Msvc;
        }
        // A launcher such as ccache may come first.
        let mut programs = arguments.iter().take(3).take_while(|argument| !argument.starts_with('-'));
        let known = programs.find_map(|program| {
            let name = program.rsplit(['/', '\\']).next()?.to_lowercase();
            // A target may come before the name, and a version after it.
            name.trim_end_matches(".exe").rsplit('-').find_map(|word| match word {
                "nvcc" => Some(Self::Nvcc),
                "cl" => Some(Self::Msvc),
                "cc" | "gcc" | "clang" => Some(Self::C),
                "c++" | "g++" | "clang++" => Some(Self::Cpp),
                _ => None,
            })
        });
        known.unwrap_or(Self::Unknown)
    }

    /// The language of a file when no option names one.
    pub fn language_of(self, file: &Path) -> Option<Language> {
        match (self, file.extension()?.to_str()?) {
            (_, "cu") => Some(Language::Cuda),
            (Self::Unknown, _) => None,
            (Self::Cpp, "c") => Some(Language::Cpp),
            (Self::Msvc, "C") | (_, "c") => Some(Language::C),
            (_, "C" | "cc" | "cp" | "cpp" | "CPP" | "cxx" | "c++") => Some(Language::Cpp),
            _ => None,
        }
    }
}

/// The value of `-x`. HIP is read as CUDA, as hipcc does for NVIDIA's GPUs.
pub fn language(name: &str) -> Option<Language> {
    match name {
        "c" | "c-header" => Some(Language::C),
        "c++" | "c++-header" => Some(Language::Cpp),
        "cu" | "cuda" | "hip" => Some(Language::Cuda),
        _ => None,
    }
}

/// Applies the value of `-std`. One that is not known changes nothing.
pub fn set_standard(dialect: &mut Dialect, name: &str) {
    if name == "ansi" {
        (dialect.c_standard, dialect.cpp_standard) = (c_standard("90"), cpp_standard("98"));
    }
    let Some(version) = ["c", "gnu", "iso9899:"].iter().find_map(|prefix| name.strip_prefix(prefix)) else { return };
    match version.strip_prefix("++") {
        Some(version) => dialect.cpp_standard = cpp_standard(version).or(dialect.cpp_standard),
        None => dialect.c_standard = c_standard(version).or(dialect.c_standard),
    }
}

fn cpp_standard(version: &str) -> Option<u32> {
    Some(match version {
        "98" | "03" => 199711,
        "11" | "0x" => 201103,
        "14" | "1y" => 201402,
        "17" | "1z" => 201703,
        "20" | "2a" => 202002,
        "23" | "2b" | "23preview" => 202302,
        "26" | "2c" | "latest" => 202400,
        _ => return None,
    })
}

fn c_standard(version: &str) -> Option<u32> {
    Some(match version {
        "89" | "90" | "1990" => 0,
        "199409" => 199409,
        "99" | "9x" | "1999" | "199x" => 199901,
        "11" | "1x" | "2011" => 201112,
        "17" | "18" | "2017" | "2018" => 201710,
        "23" | "2x" | "2024" | "latest" => 202311,
        _ => return None,
    })
}

/// Empty for `native`, and for any other name that does not say which of NVIDIA's it is.
pub fn architectures(name: &str) -> Vec<Architecture> {
    match name {
        "all" => ALL.iter().copied().map(Architecture::baseline).collect(),
        "all-major" => ALL_MAJOR.iter().copied().map(Architecture::baseline).collect(),
        _ => Vec::from_iter(architecture(name)),
    }
}

fn architecture(name: &str) -> Option<Architecture> {
    let version = ["sm_", "compute_", "lto_"].iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let (digits, features) = match (version.strip_suffix('a'), version.strip_suffix('f')) {
        (Some(digits), _) => (digits, Features::Specific),
        (_, Some(digits)) => (digits, Features::Family),
        _ => (version, Features::Baseline),
    };
    Some(Architecture { number: u32::from(digits.parse::<u16>().ok()?) * 10, features })
}
