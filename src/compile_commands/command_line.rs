//! Reads the command lines of nvcc, GCC, Clang and MSVC.

use super::dialect::{self, Compiler, NVCC_DEFAULT};
use super::options::{Meaning, RELOCATABLE_MACRO, option};
use super::words::{split, split_list};
use crate::disk;
use cuda_lint_preprocess::{Architecture, Flags, Language};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const MAX_OPTIONS_FILE_BYTES: usize = 1 << 20;
/// For one command. It also ends a file that names itself.
const MAX_OPTIONS_FILES: usize = 32;
const PER_THREAD_MACRO: &str = "CUDA_API_PER_THREAD_DEFAULT_STREAM";

/// The arguments in each options file that was read. Many commands share one.
pub type OptionsFiles = HashMap<PathBuf, Vec<String>>;

/// What one command says about its file.
#[derive(Debug, Default)]
pub struct Compilation {
    pub flags: Flags,
    pub per_thread_stream: bool,
}

struct Parser<'a> {
    directory: &'a Path,
    file: &'a Path,
    options_files: &'a mut OptionsFiles,
    options_files_read: usize,
    found: Found,
}

#[derive(Default)]
struct Found {
    compilation: Compilation,
    system_includes: Vec<PathBuf>,
    forced_macros: Vec<PathBuf>,
    /// What the last `-x` says, and what held for the file if it has been named.
    language: Option<Language>,
    file_language: Option<Option<Language>>,
    /// What the last `-arch` says.
    architectures: Option<Vec<Architecture>>,
}

impl Compilation {
    /// `file` is as the database names it.
    pub fn parse(arguments: Vec<String>, directory: &Path, file: &Path, options_files: &mut OptionsFiles) -> Self {
        let compiler = Compiler::of(&arguments);
        let mut parser = Parser { directory, file, options_files, options_files_read: 0, found: Found::default() };
        parser.read(arguments, compiler);
        let Found { mut compilation, system_includes, forced_macros, language, file_language, architectures } =
            parser.found;
        let flags = &mut compilation.flags;
        flags.includes.extend(system_includes);
        flags.forced_includes.splice(..0, forced_macros);
        let language = file_language.unwrap_or(language).or_else(|| compiler.language_of(file));
        flags.dialect.language = language;
        if compiler == Compiler::Nvcc {
            if architectures.is_none() && flags.dialect.architectures.is_empty() {
                flags.dialect.architectures.push(NVCC_DEFAULT);
            }
            if matches!(language, Some(Language::C | Language::Cpp)) {
                flags.defines.retain(|define| !define.starts_with("__CUDACC_"));
                flags.defines.push("__NVCC__".into());
            }
        }
        flags.dialect.architectures.extend(architectures.into_iter().flatten());
        compilation.per_thread_stream |= flags.defines.iter().any(|define| macro_name(define) == PER_THREAD_MACRO);
        compilation
    }
}

impl Parser<'_> {
    fn read(&mut self, arguments: Vec<String>, compiler: Compiler) {
        let mut arguments = arguments.into_iter().flat_map(unwrapped);
        while let Some(argument) = arguments.next() {
            let Some((meaning, attached)) = option(&argument, compiler == Compiler::Msvc) else {
                // To GCC and Clang, `-x` holds only for the files after it.
                if matches!(compiler, Compiler::C | Compiler::Cpp) && self.is_the_file(&argument) {
                    self.found.file_language = Some(self.found.language);
                }
                continue;
            };
            let Some(value) = attached.map(String::from).or_else(|| arguments.next()) else { break };
            let is_list = compiler == Compiler::Nvcc
                || matches!(meaning, Meaning::GenerateCode | Meaning::AddArchitecture | Meaning::RemoveArchitecture);
            let values = if is_list { split_list(&value) } else { vec![value] };
            match meaning {
                Meaning::HostOptions if compiler == Compiler::Nvcc => {
                    let host = if cfg!(windows) { Compiler::Msvc } else { Compiler::Unknown };
                    self.read(values.iter().flat_map(|value| split(value)).collect(), host);
                }
                _ => values.into_iter().for_each(|value| self.apply(meaning, value, compiler)),
            }
        }
    }

    fn is_the_file(&self, argument: &str) -> bool {
        !argument.starts_with('-') && Path::new(argument).file_name() == self.file.file_name()
    }

    fn apply(&mut self, meaning: Meaning, value: String, compiler: Compiler) {
        let flags = &mut self.found.compilation.flags;
        match meaning {
            Meaning::Include => flags.includes.push(self.directory.join(value)),
            Meaning::SystemInclude => self.found.system_includes.push(self.directory.join(value)),
            Meaning::ForcedInclude | Meaning::ForcedMacros => {
                // The compiler's working folder is searched first.
                let path = Some(self.directory.join(&value)).filter(|path| path.is_file()).unwrap_or(value.into());
                let is_first = meaning == Meaning::ForcedMacros;
                if is_first { &mut self.found.forced_macros } else { &mut flags.forced_includes }.push(path);
            }
            Meaning::Define | Meaning::Undefine => {
                flags.defines.retain(|earlier| macro_name(earlier) != macro_name(&value));
                flags.undefines.retain(|earlier| earlier != macro_name(&value));
                if meaning == Meaning::Define { &mut flags.defines } else { &mut flags.undefines }.push(value);
            }
            Meaning::RelocatableCode => {
                let meaning = if value == "true" { Meaning::Define } else { Meaning::Undefine };
                self.apply(meaning, RELOCATABLE_MACRO.into(), compiler);
            }
            Meaning::Language if value == "none" => self.found.language = None,
            Meaning::Language => self.found.language = dialect::language(&value).or(self.found.language),
            Meaning::FileIn(language) => {
                if self.is_the_file(&value) {
                    self.found.file_language = Some(Some(language));
                }
            }
            Meaning::Standard => dialect::set_standard(&mut flags.dialect, &value),
            Meaning::Architecture => self.found.architectures = Some(dialect::architectures(&value)),
            Meaning::GenerateCode => {
                flags
                    .dialect
                    .architectures
                    .extend(value.strip_prefix("arch=").into_iter().flat_map(dialect::architectures));
            }
            Meaning::AddArchitecture => flags.dialect.architectures.extend(dialect::architectures(&value)),
            Meaning::RemoveArchitecture => {
                let removed = dialect::architectures(&value);
                flags.dialect.architectures.retain(|earlier| value != "all" && !removed.contains(earlier));
            }
            Meaning::DefaultStream => self.found.compilation.per_thread_stream = value == "per-thread",
            Meaning::OptionsFile if self.options_files_read < MAX_OPTIONS_FILES => {
                self.options_files_read += 1;
                // A build tool writes some of these only when it builds, so a missing one is no error.
                let read = |path: &PathBuf| split(&disk::read_text(path, MAX_OPTIONS_FILE_BYTES).unwrap_or_default());
                let arguments = self.options_files.entry(self.directory.join(value)).or_insert_with_key(read).clone();
                self.read(arguments, compiler);
            }
            Meaning::OptionsFile | Meaning::HostOptions | Meaning::Other => {}
        }
    }
}

/// What a driver hands on to its preprocessor, as CMake's `-Xclang -include -Xclang pch.h` does.
fn unwrapped(argument: String) -> Vec<String> {
    match argument.strip_prefix("-Wp,") {
        Some(list) => list.split(',').map(String::from).collect(),
        None if argument == "-Xclang" || argument == "-Xpreprocessor" => Vec::new(),
        None => vec![argument],
    }
}

/// The name in `NAME`, `NAME=value` or `NAME(x)=value`.
pub fn macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(command: &str) -> Compilation {
        Compilation::parse(split(command), Path::new("/b"), Path::new("x.cu"), &mut OptionsFiles::default())
    }

    #[test]
    fn reads_nvcc_spellings() {
        let Compilation { flags, per_thread_stream } = parse(
            "ccache /opt/nvcc -isystem=/s -I a,/c --include-path=d -DA=1,B '-DP=f(1\\,2)' --define-macro C \
             -Xcompiler=-fPIC,-DH -Xcompiler '-I e -O2' -Xptxas -Dno --default-stream per-thread -c x.cu",
        );
        assert_eq!(flags.includes, ["/b/a", "/c", "/b/d", "/b/e", "/s"].map(PathBuf::from));
        assert_eq!(flags.defines, ["A=1", "B", "P=f(1,2)", "C", "H"]);
        assert!(per_thread_stream);
    }

    #[test]
    fn other_compilers_take_no_lists() {
        assert_eq!(parse("g++ -DA=1,2 /Data/x.cpp").flags.defines, ["A=1,2"]);
        assert_eq!(parse("cl.exe /DA /D B").flags.defines, ["A", "B"]);
    }

    #[test]
    fn the_last_word_on_a_macro_wins() {
        let flags = parse("cc -DA=1 -UB -DC -UA -DB=2 -DC=3 -D").flags;
        assert_eq!((flags.defines, flags.undefines), (vec!["B=2".into(), "C=3".into()], vec!["A".into()]));
    }

    #[test]
    fn every_spelling_of_the_per_thread_stream_counts() {
        assert!(parse("nvcc -default-stream=per-thread").per_thread_stream);
        assert!(parse("clang++ -fgpu-default-stream=per-thread").per_thread_stream);
        assert!(parse("g++ -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1").per_thread_stream);
        assert!(!parse("nvcc --default-stream per-thread --default-stream legacy").per_thread_stream);
    }

    #[test]
    fn an_options_file_that_names_itself_ends() {
        let mut files = OptionsFiles::from([("/b/a.rsp".into(), split("-DA -optf a.rsp,a.rsp"))]);
        assert_eq!(
            Compilation::parse(split("nvcc @a.rsp"), Path::new("/b"), Path::new("x.cu"), &mut files).flags.defines,
            ["A"]
        );
    }
}
