//! `--show-settings`: how a path would be read.

use super::{Project, Root, Workspace};
use crate::args::Options;
use crate::config::DefaultStream;
use crate::disk::{Overlay, Provider};
use crate::escape::printable;
use crate::finding::{Check, Level};
use crate::paths;
use anyhow::{Context, Result};
use cuda_lint_preprocess::{Features, FileId, Flags, Guess, Language, SourceProvider, Sources};
use cuda_lint_rules::Rule;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Rows = Vec<(&'static str, String)>;

pub fn show_settings(given: &[PathBuf], overlay: &Overlay, options: &Options) -> Result<String> {
    let provider: Arc<dyn SourceProvider> = Arc::new(Provider(overlay.clone()));
    let block = |path: &PathBuf| {
        let workspace = Workspace::open(std::slice::from_ref(path), overlay, options)?;
        let path = paths::resolve(path)?;
        let root = Root::find(if path.is_dir() { &path } else { path.parent().unwrap_or(&path) });
        let project = workspace.projects.iter().find(|project| project.root == root).context("no project holds it")?;
        let sources = project.sources(&project.files, &provider);
        let mut rows = vec![("path", paths::shown(&path))];
        rows.extend(of_project(project, options));
        rows.extend(if path.is_dir() {
            of_folder(project, &sources, &path)
        } else {
            of_file(project, &sources, &path)
        });
        rows.extend(of_rules(project, &path));
        rows.extend(workspace.notices.iter().map(|notice| ("warning", notice.shown())));
        Ok(String::from_iter(rows.iter().map(|(name, value)| format!("{name:18}{}\n", printable(value)))))
    };
    Ok(given.iter().map(block).collect::<Result<Vec<_>>>()?.join("\n"))
}

fn of_project(project: &Project, options: &Options) -> Rows {
    let folder = &project.root.folder;
    let mark = [crate::config::FILE_NAME, ".git"].into_iter().find(|name| folder.join(name).symlink_metadata().is_ok());
    let why = mark.map_or("nothing marks a root".into(), |name| format!("it holds {name}"));
    let config = Some(project.config.as_path()).filter(|path| !options.no_config && path.exists());
    let path = |path: Option<&Path>| path.map_or("none".into(), paths::shown);
    vec![
        ("root", format!("{} ({why})", folder.display())),
        ("config", path(config)),
        ("baseline", path(project.baseline.path.as_deref())),
        ("database", path(project.build.as_ref().map(|database| database.path.as_path()))),
        ("flags", list(spell(&project.flags))),
        ("models", list(project.settings.models.iter().map(|model| model.name.clone()))),
        ("pageable access", yes_or_no(project.settings.pageable_access)),
    ]
}

fn of_folder(project: &Project, sources: &Sources, folder: &Path) -> Rows {
    let files =
        Vec::from_iter(project.targets.iter().filter(|it| it.starts_with(folder)).filter_map(|it| sources.id(it)));
    sources.build_index();
    let built = files.iter().filter(|file| sources.built_as(**file).is_some()).count();
    vec![
        ("C and C++ files", format!("{}, of which the database covers {built}", files.len())),
        ("assumed switches", assumed(sources, &files)),
    ]
}

fn of_file(project: &Project, sources: &Sources, path: &Path) -> Rows {
    let reported = if project.targets.contains(path) { "yes" } else { "no: it is excluded" };
    let mut rows = vec![("reported on", reported.into())];
    let Some(file) = sources.id(path) else { return rows };
    sources.build_index();
    let unit = sources.built_as(file).map(|unit| sources.path(unit));
    let compilation = unit.and_then(|unit| project.build.as_ref()?.compilations.get(unit));
    let entry = |unit: &Path| paths::shown(unit) + if unit == path { "" } else { ", which includes it" };
    rows.push(("database entry", unit.map_or("none".into(), entry)));
    rows.extend(compilation.map(|compilation| ("its flags", list(spell(&compilation.flags)))));
    if sources.context(file) != file {
        rows.push(("read as part of", paths::shown(sources.path(sources.context(file)))));
    }
    let as_built = compilation.is_some_and(|compilation| compilation.per_thread_stream);
    let is_per_thread = project.default_stream.map_or(as_built, |mode| mode == DefaultStream::PerThread);
    rows.push(("default stream", if is_per_thread { "per-thread" } else { "legacy" }.into()));
    rows.push(("assumed switches", assumed(sources, &[file])));
    rows
}

fn of_rules(project: &Project, path: &Path) -> Rows {
    let names = |wanted: Option<Level>| {
        let level = |rule: Rule| project.reports(rule, path).then(|| project.severities.of(Check::Rule(rule)));
        list(Rule::ALL.iter().filter(|rule| level(**rule) == wanted).map(|rule| rule.name().into()))
    };
    vec![
        ("errors", names(Some(Level::Error))),
        ("warnings", names(Some(Level::Warning))),
        ("off", names(None)),
        ("fail on", project.fail_on.name().into()),
    ]
}

fn assumed(sources: &Sources, files: &[FileId]) -> String {
    let guesses = BTreeSet::from_iter(files.iter().flat_map(|file| sources.assumed(*file)));
    list(guesses.into_iter().map(|Guess { name, value }| format!("{name}={value}")))
}

/// As they would be given to nvcc.
fn spell(flags: &Flags) -> impl Iterator<Item = String> {
    let dialect = &flags.dialect;
    let language = dialect.language.map(|language| match language {
        Language::C => "-x c",
        Language::Cpp => "-x c++",
        Language::Cuda => "-x cu",
    });
    let architectures = dialect.architectures.iter().map(|architecture| {
        let suffix = match architecture.features {
            Features::Baseline => "",
            Features::Family => "f",
            Features::Specific => "a",
        };
        format!("-arch=sm_{}{suffix}", architecture.number / 10)
    });
    (flags.includes.iter().map(|path| format!("-I{}", paths::shown(path))))
        .chain(flags.forced_includes.iter().map(|path| format!("-include {}", paths::shown(path))))
        .chain(flags.defines.iter().map(|define| format!("-D{define}")))
        .chain(flags.undefines.iter().map(|name| format!("-U{name}")))
        .chain(language.map(String::from))
        .chain(dialect.cpp_standard.map(|value| format!("-D__cplusplus={value}L")))
        .chain(architectures)
}

fn list(words: impl Iterator<Item = String>) -> String {
    Some(Vec::from_iter(words).join(" ")).filter(|text| !text.is_empty()).unwrap_or("none".into())
}

fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.into()
}
