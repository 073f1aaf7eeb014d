//! The `extract` command: adds to each finding of a report its kernel's code, as the files are now.

use crate::args::ExtractArgs;
use crate::disk::{self, Overlay, Provider};
use crate::place::{Place, SourceFile};
use crate::project::{Project, Workspace};
use crate::{Status, embedded, lint, output, paths, report};
use anyhow::{Context, Result, anyhow};
use cuda_lint_extract::{Extract, Request};
use cuda_lint_preprocess::{FileId, SourceProvider, SourceText, Sources};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::sync::Arc;

const MAX_REPORT_BYTES: usize = 512 << 20;

/// What is read of a witness.
#[derive(Deserialize)]
struct Kernel {
    kernel: String,
    definition: Option<Definition>,
    launcher: Option<PathBuf>,
    template_arguments: Vec<TemplateArgument>,
    accesses: Vec<Definition>,
}

#[derive(Deserialize)]
struct Definition {
    path: PathBuf,
    cell: Option<usize>,
    start: Line,
}

#[derive(Deserialize)]
struct Line {
    line: u32,
}

#[derive(Deserialize)]
struct TemplateArgument {
    value: Option<String>,
}

struct Extractor<'a> {
    projects: Vec<(&'a Project, Sources)>,
    provider: Arc<dyn SourceProvider>,
}

pub fn run(args: &ExtractArgs) -> Result<Status> {
    let (mut findings, kernels) =
        read(args).with_context(|| format!("cannot read the report {}", args.report.display()))?;
    let files = kernels.iter().flat_map(|it| it.definition.iter().map(|it| &it.path).chain(&it.launcher));
    let files = Vec::from_iter(files.filter(|path| path.is_file()).cloned());
    let options = crate::args::Options { no_baseline: true, ..args.options.clone() };
    let workspace = (!files.is_empty()).then(|| Workspace::open(&files, &Overlay::default(), &options)).transpose()?;
    let provider: Arc<dyn SourceProvider> = Arc::new(Provider(Overlay::default()));
    lint::thread_pool(None)?.install(|| {
        let projects = workspace.iter().flat_map(|it| &it.projects);
        let projects = Vec::from_iter(projects.map(|project| (project, project.sources(&project.files, &provider))));
        projects.iter().for_each(|(_, sources)| sources.build_index());
        let extractor = Extractor { projects, provider };
        findings.par_iter_mut().zip(&kernels).for_each(|(finding, kernel)| {
            let extract = lint::catch_panic(|| extractor.extract(kernel)).unwrap_or_else(|bug| Err(anyhow!(bug)));
            let files = kernel.accesses.iter().map(|it| marker(&it.path.to_string_lossy(), it.cell));
            finding["extract"] = match extract {
                Ok(it) => json!({
                    "code": it.code,
                    "needs_pytorch": it.needs_pytorch,
                    "other_headers": it.other_headers,
                    "access_files": Value::from_iter(files),
                }),
                Err(error) => json!({ "error": format!("{error:#}") }),
            };
        });
    });
    let is_whole = findings.iter().all(|finding| finding["extract"]["error"].is_null());
    output::print(report::json_text(&findings.into())?.as_bytes())?;
    Ok(if is_whole { Status::Clean } else { Status::Findings })
}

/// The findings that have a witness.
fn read(args: &ExtractArgs) -> Result<(Vec<Value>, Vec<Kernel>)> {
    let mut findings: Vec<Value> = serde_json::from_str(&disk::read_text(&args.report, MAX_REPORT_BYTES)?)?;
    findings.retain(|finding| !finding["witness"].is_null());
    let kernels = findings.iter().map(|finding| Kernel::deserialize(&finding["witness"])).collect::<Result<_, _>>()?;
    Ok((findings, kernels))
}

/// A file's name for `#line`. Compilers and tools pass it on unquoted, so it keeps only plain characters.
fn marker(path: &str, cell: Option<usize>) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "/._-+".contains(c) { c } else { '_' };
    String::from_iter(path.chars().map(plain)) + &cell.map_or(String::new(), |cell| format!(".cell{cell}"))
}

impl Extractor<'_> {
    fn extract(&self, kernel: &Kernel) -> Result<Extract> {
        let Some(definition) = &kernel.definition else {
            return Ok(Extract::default());
        };
        let path = paths::resolve(&definition.path)?;
        let launcher = kernel.launcher.as_deref().map_or(Ok(path.clone()), paths::resolve)?;
        let holds = |(project, _): &&(&Project, Sources)| {
            project.targets.contains(&launcher) || project.files.contains(&launcher)
        };
        let owner = self
            .projects
            .iter()
            .find(holds)
            .or_else(|| self.projects.iter().find(|(it, _)| it.targets.contains(&path)));
        let (project, sources) =
            owner.filter(|_| path.is_file()).with_context(|| format!("cannot read {}", paths::shown(&path)))?;
        let also = Vec::from_iter(kernel.template_arguments.iter().filter_map(|it| it.value.as_deref())).join(" ");
        let name = kernel.kernel.rsplit("::").next().unwrap_or_default();
        let request = |file, launcher| Request { name, file, line: definition.start.line, launcher, also: &also };
        if !embedded::is_host(&path) {
            let file = sources.find(&path).with_context(|| format!("cannot read {}", paths::shown(&path)))?;
            return cut(sources, &[], &request(file, sources.id(&launcher).unwrap_or(file)));
        }
        // Of the programs in a Python file, the one whose text holds the definition is meant.
        let host = Arc::new(SourceFile::new(&path, SourceText::decode(self.provider.read(&path)?)?));
        let mut found = Vec::new();
        for program in embedded::extract(&host)?.programs {
            let (sources, files) = lint::sources_of(program, project, &self.provider)?;
            for (file, id) in files.iter().filter_map(|file| Some((file, sources.id(&file.path)?))) {
                let places =
                    file.text().match_indices(name).map(|(at, _)| Place::new(file, at..at + name.len()).visible());
                let distance = places
                    .map(|it| (it.file.cell != definition.cell, it.start.line.abs_diff(definition.start.line)))
                    .min();
                found.extend(
                    distance.and_then(|distance| Some((distance, cut(&sources, &files, &request(id, id)).ok()?))),
                );
            }
        }
        Ok(found.into_iter().min_by_key(|(distance, _)| *distance).ok_or(cuda_lint_extract::Error::NoSuchKernel)?.1)
    }
}

/// `extracted` are the files whose text is taken from a Python file or a notebook.
fn cut(sources: &Sources, extracted: &[Arc<SourceFile>], request: &Request) -> Result<Extract> {
    let locate = |file: FileId, offset: u32| match extracted.iter().find(|it| it.path == sources.path(file)) {
        Some(text) => {
            let place = Place::new(text, offset as usize..offset as usize).visible();
            (marker(&paths::shown(place.path()), place.file.cell), place.start.line)
        }
        None => {
            (marker(&paths::shown(sources.path(file)), None), sources.text(file).map_or(1, |text| text.line(offset)))
        }
    };
    Ok(cuda_lint_extract::extract(sources, request, &locate)?)
}
