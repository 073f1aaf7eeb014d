//! The Python functions that compile a string as CUDA.

/// A keyword, and the position at which it may be left out.
pub type Parameter = (&'static str, Option<usize>);

pub struct Compiler {
    pub name: &'static str,
    /// Each with the extension of the file that its strings make.
    pub sources: &'static [(Parameter, &'static str)],
    /// Lists of compiler options.
    pub options: &'static [Parameter],
    /// Lists of include folders.
    pub folders: &'static [Parameter],
}

const PYCUDA: Compiler = Compiler {
    name: "SourceModule",
    sources: &[(("source", Some(0)), "cu")],
    options: &[("options", Some(2))],
    folders: &[("include_dirs", None)],
};

/// Those of PyTorch, CuPy and PyCUDA.
const COMPILERS: &[Compiler] = &[
    Compiler {
        name: "load_inline",
        sources: &[(("cuda_sources", Some(2)), "cu"), (("cpp_sources", Some(1)), "cpp")],
        options: &[("extra_cflags", None), ("extra_cuda_cflags", None)],
        folders: &[("extra_include_paths", None)],
    },
    Compiler {
        name: "RawKernel",
        sources: &[(("code", Some(0)), "cu")],
        options: &[("options", Some(2))],
        folders: &[],
    },
    Compiler { name: "RawModule", sources: &[(("code", Some(0)), "cu")], options: &[("options", None)], folders: &[] },
    PYCUDA,
    Compiler { name: "DynamicSourceModule", ..PYCUDA },
];

pub fn named(name: &str) -> Option<&'static Compiler> {
    COMPILERS.iter().find(|compiler| compiler.name == name)
}

pub fn mentioned(text: &str) -> Option<&'static Compiler> {
    COMPILERS.iter().find(|compiler| text.contains(compiler.name))
}

/// Where the text seems to call each.
pub fn calls(text: &str) -> impl Iterator<Item = (usize, &'static Compiler)> {
    COMPILERS.iter().flat_map(move |compiler| {
        let is_call = |(at, name): &(usize, &str)| text[at + name.len()..].starts_with('(');
        text.match_indices(compiler.name).filter(is_call).map(move |(at, _)| (at, compiler))
    })
}
