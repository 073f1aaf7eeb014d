//! A project: its files, and what its config, its build and the flags say together.

mod root;
mod show;
mod walk;
mod workspace;

pub use root::Root;
pub use show::show_settings;
pub use walk::{is_in_tool_folder, is_source};
pub use workspace::Workspace;

use crate::args::Options;
use crate::baseline::Baseline;
use crate::compile_commands::{self, Compilation, Database, macro_name};
use crate::config::{self, Config, DefaultStream, Patterns, Selector, Severities};
use crate::disk::{Layered, Overlay};
use crate::finding::{Level, Notice, NoticeKind};
use crate::git::Commit;
use crate::{embedded, paths};
use anyhow::{Result, anyhow};
use cuda_lint_preprocess::{FileId, Flags, ProjectFlags, SourceProvider, Sources};
use cuda_lint_rules::{Clang, Rule, Settings};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Project {
    /// Every C, C++ or CUDA file that may be read for context.
    pub files: BTreeSet<PathBuf>,
    /// Those of them that are reported on, and the Python files and notebooks that are.
    pub targets: BTreeSet<PathBuf>,
    pub baseline: Baseline,
    /// The folder that the baseline's paths are relative to.
    pub baseline_base: PathBuf,
    /// The compilation database, if a flag or the config names one.
    pub database: Option<PathBuf>,
    pub report_unused_suppressions: bool,
    pub severities: Severities,
    /// The least level that makes the exit status 1.
    pub fail_on: Level,
    /// With `--affected`, the files that were given. Only the targets that they bear on are reported on.
    pub changed: Option<BTreeSet<PathBuf>>,
    /// Findings that were there at this commit are not reported.
    pub since: Option<Arc<Commit>>,
    pub root: Root,
    settings: Settings,
    flags: Flags,
    default_stream: Option<DefaultStream>,
    /// Where its config is, if it has one.
    config: PathBuf,
    build: Option<Database>,
    per_path_ignores: Vec<(Patterns, Vec<Selector>)>,
}

impl Project {
    fn open(
        root: &Root,
        mut files: BTreeSet<PathBuf>,
        targets: BTreeSet<PathBuf>,
        options: &Options,
        notices: &mut Vec<Notice>,
    ) -> Result<Self> {
        files.retain(|file| !embedded::is_host(file));
        let config = read_config(root, options)?;
        let chosen = |flag: &Option<PathBuf>, key: &Option<PathBuf>| {
            let from_flag = flag.as_ref().map(|path| paths::working_folder().join(path));
            from_flag.or_else(|| key.as_ref().map(|path| root.folder.join(path)))
        };
        let baseline = match chosen(&options.baseline, &config.baseline) {
            _ if options.no_baseline => None,
            None if options.config.is_none() && !options.no_config => root.inherited_baseline()?,
            named => named,
        };
        let baseline = baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
        let build = match chosen(&options.compile_commands, &config.compile_commands) {
            Some(path) => Some(compile_commands::read(&path, &root.folder)?),
            None => unasked_database(root, notices),
        };
        // An unmarked root changes with the paths that are given, and the working folder does not.
        let is_adrift = !root.is_marked && root.folder.starts_with(paths::working_folder());
        let per_path_ignores = config
            .per_path_ignores
            .iter()
            .map(|(pattern, selectors)| Ok((Patterns::new(&root.folder, [pattern])?, selectors.clone())));
        let mut project = Self {
            files,
            targets,
            baseline,
            baseline_base: if is_adrift { paths::working_folder() } else { root.base() }.into(),
            database: chosen(&options.compile_commands, &config.compile_commands),
            report_unused_suppressions: options.report_unused_suppressions || config.report_unused_suppressions,
            flags: merged_flags(root, &config, options),
            fail_on: options.fail_on.or(config.fail_on).unwrap_or(Level::Warning),
            default_stream: options.default_stream.or(config.default_stream),
            root: root.clone(),
            since: None,
            config: chosen(&options.config, &None).unwrap_or_else(|| root.folder.join(config::FILE_NAME)),
            build,
            changed: None,
            per_path_ignores: per_path_ignores.collect::<Result<_>>()?,
            settings: Settings {
                rules: selected_rules(&config, options),
                pageable_access: options.pageable_access || config.pageable_access,
                models: config.models.into_list(),
                ..Settings::default()
            },
            severities: config.severity,
        };
        if options.clang {
            project.settings.clang = Some(load_clang(project.flags())?.into());
        }
        Ok(project)
    }

    /// The patterns of files that are never reported on. An outer project can exclude a nested one.
    fn exclusions(root: &Root, options: &Options) -> Result<Vec<Patterns>> {
        let configured = read_config(root, options)?.exclude;
        let mut exclusions = vec![Patterns::new(&root.folder, configured.iter().chain(&options.exclude))?];
        if options.config.is_none() && !options.no_config {
            for outer in root.outer_configured_folders() {
                exclusions.push(Patterns::new(outer, &Config::of_root(outer)?.exclude)?);
            }
        }
        Ok(exclusions)
    }

    fn compilations(&self) -> impl Iterator<Item = (&PathBuf, &Compilation)> {
        self.build.iter().flat_map(|database| &database.compilations)
    }

    /// A warning if the database compiles none of the project's files, as one from another machine does.
    pub fn database_mismatch(&self, sources: &Sources) -> Option<Notice> {
        let database = self.build.as_ref()?;
        let is_used = sources.files().iter().any(|file| sources.built_as(*file).is_some());
        (!is_used).then(|| Notice::new(NoticeKind::Warning, Some(&database.path), database.mismatch(&self.root.folder)))
    }

    /// The files beside its sources that say how it is linted. They need not exist.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        let databases =
            self.build.iter().map(|database| database.path.clone()).chain(compile_commands::places(&self.root.folder));
        databases
            .chain(self.baseline.path.clone())
            .chain([self.config.clone()])
            .filter_map(|it| paths::resolve(&it).ok())
    }

    pub fn unmatched_model(&self, name: &str) -> Notice {
        let message = format!("the model of `{name}` matches no call; check its name, namespace and class");
        Notice::new(NoticeKind::Warning, Some(&self.config), message)
    }

    pub fn sources(&self, files: &BTreeSet<PathBuf>, provider: &Arc<dyn SourceProvider>) -> Sources {
        Sources::new(Box::new(Layered(Overlay::new(), provider.clone())), files.iter().cloned().collect(), self.flags())
    }

    /// Those of the config and the command line, without the build's.
    pub fn common_flags(&self) -> &Flags {
        &self.flags
    }

    pub fn flags(&self) -> ProjectFlags {
        let per_file = self.compilations().map(|(file, compilation)| (file.clone(), compilation.flags.clone()));
        ProjectFlags { all: self.flags.clone(), per_file: per_file.collect() }
    }

    pub fn settings(&self, sources: &Sources) -> Settings {
        let as_built = self.compilations().filter(|_| self.default_stream.is_none());
        let per_thread = as_built.filter(|(_, compilation)| compilation.per_thread_stream);
        let mut per_thread_stream_files = Vec::from_iter(per_thread.filter_map(|(file, _)| sources.id(file)));
        per_thread_stream_files.sort();
        let per_thread_stream = self.default_stream == Some(DefaultStream::PerThread);
        Settings { per_thread_stream, per_thread_stream_files, ..self.settings.clone() }
    }

    /// They need not be the project's own, since it may include a header of the project around it.
    pub fn changed(&self, sources: &Sources) -> Option<Vec<FileId>> {
        let changed = self.changed.as_ref()?.iter().filter(|path| !embedded::is_host(path));
        Some(changed.filter_map(|path| sources.find(path)).collect())
    }

    pub fn was_given(&self, file: &Path) -> bool {
        self.targets.contains(file) && self.changed.as_ref().is_none_or(|changed| changed.contains(file))
    }

    pub fn reports(&self, rule: Rule, file: &Path) -> bool {
        let ignores = |(patterns, selectors): &(Patterns, Vec<Selector>)| {
            selectors.iter().any(|selector| selector.matches(rule)) && patterns.matches(file)
        };
        self.settings.rules.contains(&rule) && !self.per_path_ignores.iter().any(ignores)
    }
}

fn load_clang(flags: ProjectFlags) -> Result<Clang> {
    let advice = "install it with its headers (on Debian, libclang-dev), or set LIBCLANG_PATH to its folder";
    Clang::load(flags).map_err(|reason| anyhow!("--clang needs libclang: {advice}: {reason}"))
}

fn read_config(root: &Root, options: &Options) -> Result<Config> {
    match &options.config {
        Some(path) => Config::read(path),
        None if options.no_config => Ok(Config::default()),
        None => Config::of_root(&root.folder),
    }
}

/// A broken database that nobody asked for must not stop the run.
fn unasked_database(root: &Root, notices: &mut Vec<Notice>) -> Option<Database> {
    let database = compile_commands::read(&compile_commands::find(&root.folder)?, &root.folder);
    let warn = |error| notices.push(Notice::new(NoticeKind::Warning, None, format!("{error:#}; going on without it")));
    database.map_err(warn).ok()
}

fn selected_rules(config: &Config, options: &Options) -> Vec<Rule> {
    let default = Vec::from_iter(Rule::ALL.iter().copied().filter(|rule| rule.is_default()));
    let configured = config::refine(&default, config.select.as_deref(), &config.extend_select, &config.ignore);
    config::refine(&configured, options.select.as_deref(), &options.extend_select, &options.ignore)
}

/// The flags' includes come first, and their word on a macro is the last.
fn merged_flags(root: &Root, config: &Config, options: &Options) -> Flags {
    let includes = options.includes.iter().cloned().chain(config.includes.iter().map(|path| root.folder.join(path)));
    let by_flags = Vec::from_iter(options.defines.iter().chain(&options.undefines).map(|define| macro_name(define)));
    let merge = |configured: &[String], given: &[String]| {
        configured.iter().filter(|define| !by_flags.contains(&macro_name(define))).chain(given).cloned().collect()
    };
    Flags {
        includes: includes.filter_map(|path| paths::resolve(&path).ok()).collect(),
        defines: merge(&config.defines, &options.defines),
        undefines: merge(&config.undefines, &options.undefines),
        ..Flags::default()
    }
}
