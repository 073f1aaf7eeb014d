//! The macros and include paths in force before a file's first line.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::macros::Macros;
use crate::outline::{Kind, Outline};
use crate::project::Header;
use crate::{FileId, Flags, Language, Sources, View};

/// Stands for the command line and the compiler as the origin of a macro.
const NO_FILE: FileId = FileId(u32::MAX);

static PLATFORM: LazyLock<Outline> = LazyLock::new(|| Outline::new(NO_FILE, include_str!("predefined/platform.h")));
static CPP: LazyLock<Outline> = LazyLock::new(|| Outline::new(NO_FILE, include_str!("predefined/cpp.h")));
static TORCH: LazyLock<Outline> = LazyLock::new(|| Outline::new(NO_FILE, include_str!("predefined/torch.h")));
static NVCC: LazyLock<Outline> = LazyLock::new(|| Outline::new(NO_FILE, include_str!("predefined/nvcc.h")));

/// The include guards of toolkit headers, by which projects test what has been included.
const GUARD_NAMES: &[(&str, &[&str])] = &[
    ("cuda_runtime.h", &["__CUDA_RUNTIME_H__", "__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__"]),
    ("cuda_runtime_api.h", &["__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__"]),
    ("driver_types.h", &["__DRIVER_TYPES_H__"]),
    ("cuda_gl_interop.h", &["__CUDA_RUNTIME_API_H__", "__DRIVER_TYPES_H__"]),
    ("cuda.h", &["__cuda_cuda_h__"]),
    ("cublas_v2.h", &["CUBLAS_API_H_", "__DRIVER_TYPES_H__"]),
    ("cublas.h", &["CUBLAS_API_H_", "__DRIVER_TYPES_H__"]),
    ("cufft.h", &["_CUFFT_H_", "__DRIVER_TYPES_H__"]),
    ("curand.h", &["CURAND_H_", "__CUDA_RUNTIME_H__", "__DRIVER_TYPES_H__"]),
    ("cusparse.h", &["CUSPARSEAPI", "__DRIVER_TYPES_H__"]),
    ("cusparse_v2.h", &["CUSPARSEAPI", "__DRIVER_TYPES_H__"]),
    ("cusolverDn.h", &["CUSOLVER_COMMON_H_"]),
    ("cusolverSp.h", &["CUSOLVER_COMMON_H_"]),
    ("cusolverRf.h", &["CUSOLVER_COMMON_H_"]),
    ("nvjpeg.h", &["NVJPEGAPI"]),
];

static GUARDS: LazyLock<Vec<(&str, Outline)>> = LazyLock::new(|| {
    let text = |names: &[&str]| names.iter().map(|name| format!("#define {name}\n")).collect::<String>();
    GUARD_NAMES.iter().map(|(header, names)| (*header, Outline::new(NO_FILE, &text(names)))).collect()
});

/// An include defines such a name, so it is no switch of the build.
pub(crate) fn is_toolkit_guard(name: &str) -> bool {
    GUARD_NAMES.iter().any(|(_, names)| names.contains(&name))
}

impl Language {
    /// For a file of which no command says it. Headers count as CUDA, since that is the case in which they matter.
    pub(crate) fn of(sources: &Sources, file: FileId) -> Self {
        let extension = sources.path(file).extension().unwrap_or_default().to_string_lossy();
        match extension.to_ascii_lowercase().as_str() {
            _ if sources.outline(file).needs_nvcc => Self::Cuda,
            "c" if extension == "c" => Self::C,
            "c" | "cc" | "cpp" | "cxx" | "c++" => Self::Cpp,
            _ => Self::Cuda,
        }
    }
}

/// One set of flags, ready for use.
pub(crate) struct Options {
    /// Which of the project's distinct include paths is searched. 0 is that of the flags for all files.
    pub include_path: usize,
    pub forced_includes: Vec<Header>,
    pub language: Option<Language>,
    macros: Outline,
    macros_text: String,
    c: Outline,
    cpp: Outline,
    cuda: Outline,
    device: Outline,
}

impl Options {
    /// Later layers win, and the first gives the dialect. Adds the include path to `include_paths` unless it is there.
    pub fn new(layers: &[&Flags], include_paths: &mut Vec<Vec<PathBuf>>) -> Self {
        let mut text = String::new();
        for flags in layers {
            for define in &flags.defines {
                let (name, value) = define.split_once('=').unwrap_or((define, "1"));
                text += &format!("#define {name} {}\n\n", value.replace(['\r', '\n'], " "));
            }
            text.extend(flags.undefines.iter().map(|name| format!("#undef {name}\n")));
        }
        let folders: Vec<_> = layers.iter().rev().flat_map(|flags| flags.includes.iter().cloned()).collect();
        let include_path = include_paths.iter().position(|known| *known == folders).unwrap_or_else(|| {
            include_paths.push(folders);
            include_paths.len() - 1
        });
        let forced = layers.iter().flat_map(|flags| &flags.forced_includes);
        let dialect = &layers[0].dialect;
        Self {
            include_path,
            forced_includes: forced.map(|path| Header::new(&path.to_string_lossy(), true, false)).collect(),
            language: dialect.language,
            macros: Outline::new(NO_FILE, &text),
            macros_text: text,
            c: Outline::new(NO_FILE, &dialect.c_macros()),
            cpp: Outline::new(NO_FILE, &dialect.cpp_macros()),
            cuda: Outline::new(NO_FILE, &dialect.cuda_macros()),
            device: Outline::new(NO_FILE, &dialect.device_macros()),
        }
    }

    /// The flags' `-D` and `-U` as directives, and their text.
    pub fn definitions(&self) -> (&Outline, &str) {
        (&self.macros, &self.macros_text)
    }
}

pub(crate) fn initial_macros<'a>(
    sources: &'a Sources,
    language: Language,
    view: View,
    options: &'a Options,
) -> Macros<'a> {
    let mut macros = Macros::new(sources);
    apply(&PLATFORM, &mut macros);
    let compiler: &[&Outline] = match language {
        Language::C => &[&options.c],
        Language::Cpp => &[&CPP, &TORCH, &options.cpp],
        Language::Cuda => &[&CPP, &TORCH, &options.cpp, &NVCC, &options.cuda],
    };
    compiler.iter().for_each(|outline| apply(outline, &mut macros));
    apply(&options.device, &mut macros);
    apply(&options.macros, &mut macros);
    for name in options.device.macros().map(|definition| definition.name) {
        // `-D__CUDA_ARCH__=700` picks the architecture, but must not turn host code into device code.
        if view == View::Host {
            macros.undefine(name);
        }
        macros.mark_by_view(name);
    }
    macros
}

/// Defines what a toolkit header, which is never read, would have defined.
pub(crate) fn include_toolkit_header(header: Header, macros: &mut Macros) {
    if let Some((_, guards)) = GUARDS.iter().find(|(name, _)| *name == header.name.as_str()) {
        apply(guards, macros);
    }
}

fn apply<'a>(outline: &'a Outline, macros: &mut Macros<'a>) {
    for directive in &outline.directives {
        match &directive.kind {
            Kind::Define(definition) => macros.define(definition),
            Kind::Undefine(name) => macros.undefine(*name),
            _ => {}
        }
    }
}
