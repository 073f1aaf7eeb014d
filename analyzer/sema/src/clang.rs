//! libclang, loaded at run time, as a source of declarations from headers that we do not read.

mod declarations;
#[cfg(test)]
mod oracle;
mod tree;

use cuda_lint_preprocess::{FileId, ProjectFlags, Sources, Symbol};
use std::ffi::CString;
use std::path::Path;
use tree::Library;

/// As plain C++ a CUDA file needs no toolkit. Launches are no C++, but they are in bodies, which are skipped.
const CUDA_AS_CPP: &[&str] = &[
    "-xc++",
    "-std=gnu++17",
    "-D__global__=",
    "-D__device__=",
    "-D__host__=",
    "-D__shared__=",
    "-D__constant__=",
    "-D__managed__=",
    "-D__forceinline__=inline",
    "-D__launch_bounds__(...)=",
];

/// How many folders above a header are searched, for includes that we found by their last parts alone.
const INCLUDE_DEPTH: usize = 3;

#[derive(Debug)]
pub struct Clang {
    library: Library,
    flags: ProjectFlags,
}

impl Clang {
    /// Looks in `LIBCLANG_PATH`, or else in the system's folders.
    pub fn load(flags: ProjectFlags) -> Result<Self, String> {
        let library = Library::load()?;
        let probe = [(Path::new("probe.c"), "#include <stddef.h>")];
        match library.parse(&probe, &[], false) {
            Some(tree) if !tree.has_errors() => Ok(Clang { library, flags }),
            _ => Err(format!("{} cannot find clang's own headers, such as <stddef.h>", library.path().display())),
        }
    }

    /// A header with what the file's other includes declare, for [`crate::Unit::with_outside`].
    /// None if libclang fails; errors in the code only leave declarations out.
    pub fn outside_declarations(&self, sources: &Sources, file: FileId) -> Option<FileId> {
        let read = files_read(sources, file);
        let tree = self.parse(sources, &read, false)?;
        let is_read = |path: &Path| sources.id(path).is_some() || read.iter().any(|own| sources.path(*own) == path);
        let mentioned = read.iter().flat_map(|file| sources.identifiers(*file)).map(Symbol::as_str).collect();
        let text = declarations::write(tree.root(), &mentioned, &is_read);
        // Interned, so that a language server keeps one copy however often it lints the file.
        Some(sources.add_builtin(&format!("outside-{}.h", file.0), Symbol::from(&text).as_str()))
    }

    /// Parses the first of `files`. Their texts are ours, which may be decoded or unsaved.
    fn parse(&self, sources: &Sources, files: &[FileId], with_bodies: bool) -> Option<tree::Tree> {
        let text = |file: FileId| sources.text(file).map_or("", |text| text.as_str());
        let texts: Vec<_> = files.iter().map(|file| (sources.path(*file), text(*file))).collect();
        let path = texts[0].0;
        let language = if path.extension().is_some_and(|extension| extension == "c") { &["-xc"] } else { CUDA_AS_CPP };
        let mut args: Vec<_> = language.iter().chain(&["-ferror-limit=0", "-w"]).map(|arg| arg.to_string()).collect();
        let layers = || self.flags.per_file.get(path).into_iter().chain([&self.flags.all]);
        for flags in layers() {
            args.extend(flags.defines.iter().map(|define| format!("-D{define}")));
            args.extend(flags.undefines.iter().map(|name| format!("-U{name}")));
        }
        args.extend(layers().rev().flat_map(|flags| &flags.includes).map(|folder| format!("-I{}", folder.display())));
        let mut folders: Vec<_> =
            texts[1..].iter().flat_map(|(header, _)| header.ancestors().skip(1).take(INCLUDE_DEPTH)).collect();
        folders.sort_unstable();
        folders.dedup();
        args.extend(folders.iter().map(|folder| format!("-idirafter{}", folder.display())));
        let args: Vec<_> = args.into_iter().filter_map(|arg| CString::new(arg).ok()).collect();
        self.library.parse(&texts, &args, with_bodies)
    }
}

fn files_read(sources: &Sources, file: FileId) -> Vec<FileId> {
    std::iter::once(file).chain(sources.included(file).iter().copied().filter(|other| *other != file)).collect()
}
