//! Cuts one kernel, and just the declarations that it needs, out of a project.
//!
//! The result is the project's own text in the configuration that is analysed, with its macros and with `#line`
//! markers. A declaration is taken if its name is used, so there may be an overload too many, but none too few.
//!
//! | module | job |
//! |---|---|
//! | `pieces` | the declarations of a translation unit, and when each is wanted |
//! | `uses` | the names that some tokens use |
//! | `select` | the pieces that a kernel needs |
//! | `headers` | the libraries that those need |
//! | `print` | their text |

mod headers;
mod pieces;
mod print;
mod select;
mod uses;

use cuda_lint_preprocess::{FileId, Problem, Sources, Symbol, View};
use pieces::Pieces;
use select::Selection;

/// How many more files are read for device functions that are compiled apart, and how many are tried for each.
const MAX_UNITS: usize = 8;
const MAX_CANDIDATES: usize = 8;

pub struct Request<'a> {
    /// The kernel's own name, without its namespaces.
    pub name: &'a str,
    /// Where it is defined. Of several kernels of that name in the file, the nearest is meant.
    pub file: FileId,
    pub line: u32,
    /// The file that launches it.
    pub launcher: FileId,
    /// C++ that a launch will use, such as its template arguments.
    pub also: &'a str,
}

/// The name of a file and the line that `#line` is to give for an offset in it. The name is written as it is.
pub type Locate<'a> = &'a dyn Fn(FileId, u32) -> (String, u32);

#[derive(Debug, Default)]
pub struct Extract {
    /// It starts with its includes, and leaves none of the project's macros defined.
    pub code: String,
    pub needs_pytorch: bool,
    /// The headers from outside the project that its file includes and the code does not.
    pub other_headers: Vec<&'static str>,
}

#[derive(Debug)]
pub enum Error {
    Unreadable(Problem),
    NoSuchKernel,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::Unreadable(problem) => problem.fmt(f),
            Error::NoSuchKernel => f.write_str("its file defines no such kernel in this configuration"),
        }
    }
}

impl std::error::Error for Error {}

pub fn extract(sources: &Sources, request: &Request, locate: Locate) -> Result<Extract, Error> {
    // A header may lean on what its includer declares, and a launch may name its own types.
    let (file, launcher) = (request.file, request.launcher);
    let launching = [sources.translation_unit(launcher), launcher];
    let mut units = Vec::from_iter(launching.into_iter().chain([sources.translation_unit(file), file]));
    units.retain(|unit| *unit == file || sources.included(*unit).contains(&file));
    units.dedup();
    let mut error = Error::NoSuchKernel;
    for unit in units {
        let mut pieces = Pieces::default();
        match sources.transcribe(unit, View::Device) {
            Ok(transcript) => pieces.add(transcript),
            Err(problem) => error = Error::Unreadable(problem),
        }
        if let Some(kernel) = pieces.kernel(request, locate) {
            let selection = complete(sources, unit, &mut pieces, kernel, request.also);
            let headers = headers::needed(&pieces, &selection);
            let code = print::print(&pieces, &selection, &headers, locate);
            return Ok(Extract { code, needs_pytorch: headers.needs_pytorch, other_headers: headers.others });
        }
    }
    Err(error)
}

/// Adds the files that define what the kernel's own only declares, as separate compilation would.
fn complete<'a>(sources: &'a Sources, unit: FileId, pieces: &mut Pieces<'a>, kernel: usize, also: &str) -> Selection {
    let (mut read, mut sought) = (vec![unit], Vec::new());
    loop {
        let selection = select::select(pieces, kernel, also);
        let mut undefined = selection.undefined(pieces).into_iter();
        let Some(name) = undefined.find(|name| !sought.contains(name)).filter(|_| read.len() < MAX_UNITS) else {
            return selection;
        };
        sought.push(name);
        for file in nearest_mentioning(sources, unit, name).into_iter().filter(|file| !read.contains(file)) {
            if sources.transcribe(file, View::Device).is_ok_and(|transcript| pieces.add_if_defining(transcript, name)) {
                read.push(file);
                break;
            }
        }
    }
}

fn nearest_mentioning(sources: &Sources, unit: FileId, name: Symbol) -> Vec<FileId> {
    let mut files = sources.files_mentioning(name).to_vec();
    files.retain(|file| !sources.included(unit).contains(file));
    let shared = |file: &FileId| sources.path(*file).iter().zip(sources.path(unit)).take_while(|(a, b)| a == b).count();
    files.sort_by_cached_key(|file| std::cmp::Reverse(shared(file)));
    files.truncate(MAX_CANDIDATES);
    files
}
