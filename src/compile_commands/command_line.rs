//! Reads the command lines of nvcc, GCC, Clang and MSVC.

use crate::disk;
use cuda_lint_preprocess::Flags;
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

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Include,
    SystemInclude,
    Define,
    Undefine,
    DefaultStream,
    HostOptions,
    OptionsFile,
    /// Its value is not ours, even if it looks like a flag.
    Other,
}

/// Each option's name, and whether its value may follow with no `=`.
const OPTIONS: &[(&str, bool, Meaning)] = &[
    ("-I", true, Meaning::Include),
    ("-iquote", true, Meaning::Include),
    ("--include-path", false, Meaning::Include),
    ("--include-directory", false, Meaning::Include),
    ("-isystem", true, Meaning::SystemInclude),
    ("-idirafter", true, Meaning::SystemInclude),
    ("--system-include", false, Meaning::SystemInclude),
    ("-D", true, Meaning::Define),
    ("--define-macro", false, Meaning::Define),
    ("-U", true, Meaning::Undefine),
    ("--undefine-macro", false, Meaning::Undefine),
    ("--default-stream", false, Meaning::DefaultStream),
    ("-default-stream", false, Meaning::DefaultStream),
    ("-fgpu-default-stream", false, Meaning::DefaultStream),
    ("-Xcompiler", false, Meaning::HostOptions),
    ("--compiler-options", false, Meaning::HostOptions),
    ("--options-file", false, Meaning::OptionsFile),
    ("-optf", false, Meaning::OptionsFile),
    ("@", true, Meaning::OptionsFile),
    ("-Xptxas", false, Meaning::Other),
    ("-Xlinker", false, Meaning::Other),
    ("-Xcudafe", false, Meaning::Other),
    ("-o", false, Meaning::Other),
];

#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Nvcc,
    Msvc,
    Other,
}

struct Parser<'a> {
    directory: &'a Path,
    options_files: &'a mut OptionsFiles,
    options_files_read: usize,
    system_includes: Vec<PathBuf>,
    compilation: Compilation,
}

impl Compilation {
    pub fn parse(arguments: Vec<String>, directory: &Path, options_files: &mut OptionsFiles) -> Self {
        // A launcher such as ccache may come first.
        let compiler = arguments.iter().take(3).find_map(|argument| {
            match argument.rsplit(['/', '\\']).next()?.to_lowercase().trim_end_matches(".exe") {
                "nvcc" => Some(Compiler::Nvcc),
                "cl" | "clang-cl" => Some(Compiler::Msvc),
                _ => None,
            }
        });
        let compilation = Self::default();
        let mut parser =
            Parser { directory, options_files, options_files_read: 0, system_includes: Vec::new(), compilation };
        parser.read(arguments, compiler.unwrap_or(Compiler::Other));
        let Parser { mut compilation, system_includes, .. } = parser;
        compilation.flags.includes.extend(system_includes);
        compilation.per_thread_stream |= compilation.flags.defines.iter().any(|d| macro_name(d) == PER_THREAD_MACRO);
        compilation
    }
}

impl Parser<'_> {
    fn read(&mut self, arguments: Vec<String>, compiler: Compiler) {
        let mut arguments = arguments.into_iter();
        while let Some(mut argument) = arguments.next() {
            if compiler == Compiler::Msvc && ["/I", "/D", "/U"].iter().any(|name| argument.starts_with(name)) {
                argument.replace_range(..1, "-");
            }
            let Some((meaning, attached)) = option(&argument) else { continue };
            let Some(value) = attached.map(String::from).or_else(|| arguments.next()) else { break };
            let values = if compiler == Compiler::Nvcc { split_list(&value) } else { vec![value] };
            match meaning {
                Meaning::HostOptions if compiler == Compiler::Nvcc => {
                    let host = if cfg!(windows) { Compiler::Msvc } else { Compiler::Other };
                    self.read(values.iter().flat_map(|value| split(value)).collect(), host);
                }
                _ => values.into_iter().for_each(|value| self.apply(meaning, value, compiler)),
            }
        }
    }

    fn apply(&mut self, meaning: Meaning, value: String, compiler: Compiler) {
        let flags = &mut self.compilation.flags;
        match meaning {
            Meaning::Include => flags.includes.push(self.directory.join(value)),
            Meaning::SystemInclude => self.system_includes.push(self.directory.join(value)),
            Meaning::Define | Meaning::Undefine => {
                flags.defines.retain(|earlier| macro_name(earlier) != macro_name(&value));
                flags.undefines.retain(|earlier| earlier != macro_name(&value));
                if meaning == Meaning::Define { &mut flags.defines } else { &mut flags.undefines }.push(value);
            }
            Meaning::DefaultStream => self.compilation.per_thread_stream = value == "per-thread",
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

/// What an argument means, and its value if that is attached.
fn option(argument: &str) -> Option<(Meaning, Option<&str>)> {
    OPTIONS.iter().find_map(|&(name, joins, meaning)| match argument.strip_prefix(name)? {
        "" => Some((meaning, None)),
        rest => Some((meaning, Some(rest.strip_prefix('=').or(joins.then_some(rest))?))),
    })
}

/// The name in `NAME`, `NAME=value` or `NAME(x)=value`.
pub fn macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define).trim()
}

/// Splits a command as a shell would. On Windows a backslash escapes only a quote.
pub fn split(command: &str) -> Vec<String> {
    if cfg!(windows) {
        return shlex::Shlex::new(&command.replace('\\', r"\\").replace(r#"\\""#, r#"\""#)).collect();
    }
    shlex::Shlex::new(command).collect()
}

/// nvcc's options take lists. A comma stays if it is escaped or quoted.
fn split_list(list: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    for c in list.chars() {
        if c == ',' && item.ends_with('\\') {
            item.pop();
        } else if c == ',' && !is_quoted {
            items.push(std::mem::take(&mut item));
            continue;
        }
        is_quoted ^= c == '"';
        item.push(c);
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(command: &str) -> Compilation {
        Compilation::parse(split(command), Path::new("/b"), &mut OptionsFiles::default())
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
        assert_eq!(Compilation::parse(split("nvcc @a.rsp"), Path::new("/b"), &mut files).flags.defines, ["A"]);
    }
}
