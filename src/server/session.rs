//! The thread that analyses, and what it keeps of the projects from one edit to the next.

use super::Event;
use super::files::{Buffers, Changes, Files};
use super::watch::Watch;
use crate::args::Options;
use crate::finding::{Finding, NoticeKind};
use crate::lint::{self, Outcome, Tree};
use crate::project::{Project, Workspace};
use anyhow::Result;
use cuda_lint_preprocess::{FileId, ProjectFlags, SourceProvider, Sources, Stale};
use cuda_lint_rules::{Parses, Settings};
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};

pub struct Job {
    pub buffers: Buffers,
    /// For a quick pass, the buffers that were edited. Other files are run only if they caused a finding before.
    pub edited: Option<BTreeSet<PathBuf>>,
    /// If the disk may have changed, the paths at which it surely did.
    pub touched: Option<BTreeSet<PathBuf>>,
    pub is_cancelled: Arc<AtomicBool>,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub errors: BTreeSet<String>,
}

struct Session {
    options: Options,
    files: Arc<Files>,
    watch: Watch,
    workspace: Option<Workspace>,
    /// By root.
    kept: HashMap<PathBuf, Kept>,
}

struct Kept {
    flags: ProjectFlags,
    sources: Sources,
    parses: Arc<Parses>,
    /// The files whose runs gave findings in the buffers, in the last thorough pass.
    callers: RefCell<BTreeSet<cuda_lint_rules::Caller>>,
}

/// Each job comes back as an event, with its report.
pub fn start(options: Options, events: Sender<Event>) -> Result<Sender<Job>> {
    let (pool, (sender, jobs)) = (lint::thread_pool(None)?, mpsc::channel::<Job>());
    std::thread::spawn(move || {
        let files = Arc::<Files>::default();
        let watch = Watch::new(files.clone(), events.clone());
        let mut session = Session { options, files, watch, workspace: None, kept: HashMap::new() };
        jobs.into_iter().try_for_each(|job| {
            let report = pool.install(|| lint::catch_panic(|| session.run(&job).map_err(|error| format!("{error:#}"))));
            let report = report.flatten().unwrap_or_else(|error| {
                session.kept.clear();
                Report { errors: [error].into(), ..Report::default() }
            });
            events.send(Event::Done(job, report)).ok()
        })
    });
    Ok(sender)
}

impl Session {
    fn run(&mut self, job: &Job) -> Result<Report> {
        self.catch_up(job)?;
        let (provider, mut outcome): (Arc<dyn SourceProvider>, _) = (self.files.clone(), Outcome::default());
        for project in self.workspace.iter().flat_map(|workspace| &workspace.projects) {
            let targets = job.edited.as_ref().map_or(project.targets.clone(), |edited| edited & &project.targets);
            if !targets.is_empty() {
                let kept =
                    self.kept.entry(project.root.folder.clone()).or_insert_with(|| Kept::new(project, &provider));
                let tree = Tree { sources: &kept.sources, provider: &provider };
                lint::lint_project(
                    project,
                    tree,
                    &targets,
                    &|_, files, settings| kept.analyze(files, settings, job),
                    &mut outcome,
                );
            }
        }
        if job.edited.is_none() {
            self.watch.add(self.files.folders());
        }
        outcome.sort();
        let errors = outcome.notices.iter().filter(|notice| notice.kind == NoticeKind::Error);
        Ok(Report { errors: errors.map(|notice| notice.shown()).collect(), findings: outcome.findings })
    }

    fn catch_up(&mut self, job: &Job) -> Result<()> {
        let mut changes = Changes::default();
        let has_other_buffers = self.files.set_buffers(&job.buffers, &mut changes);
        if let Some(touched) = &job.touched {
            self.files.check_disk(touched, &mut changes);
            self.watch.renew(touched);
        }
        if changes.is_structural {
            self.kept.clear();
        }
        for kept in self.kept.values_mut() {
            changes.edited.iter().for_each(|path| kept.reload(path));
        }
        if has_other_buffers || job.touched.is_some() || self.workspace.is_none() {
            self.open(&job.buffers)?;
        }
        Ok(())
    }

    /// Lists the files and reads the configs again. What was parsed stays, unless a project's files or flags differ.
    fn open(&mut self, buffers: &Buffers) -> Result<()> {
        self.workspace = None;
        // Even a broken config is watched, so that mending it counts.
        let roots =
            buffers.keys().filter_map(|path| path.parent()).map(|folder| crate::project::Root::find(folder).folder);
        self.watch.add(roots);
        let overlay = buffers.keys().map(|path| (path.clone(), Vec::new())).collect();
        let workspace = Workspace::open(&Vec::from_iter(buffers.keys().cloned()), &overlay, &self.options)?;
        self.watch.add(workspace.folders.iter().cloned());
        for input in workspace.projects.iter().flat_map(Project::inputs) {
            self.files.note(&input);
            self.watch.add(input.parent().map(PathBuf::from));
        }
        self.kept.retain(|root, kept| workspace.projects.iter().any(|it| it.root.folder == *root && kept.fits(it)));
        self.workspace = Some(workspace);
        Ok(())
    }
}

impl Kept {
    fn new(project: &Project, provider: &Arc<dyn SourceProvider>) -> Self {
        let sources = project.sources(&project.files, provider);
        Self { flags: project.flags(), parses: Parses::new(&sources).into(), sources, callers: RefCell::default() }
    }

    fn fits(&self, project: &Project) -> bool {
        self.sources.files().iter().map(|file| self.sources.path(*file)).eq(&project.files)
            && self.flags == project.flags()
    }

    fn reload(&mut self, path: &Path) {
        let Some(edited) = self.sources.known(path) else { return };
        let (stale, sources) = (self.sources.reload(edited), &self.sources);
        Arc::get_mut(&mut self.parses).expect("no analysis is running").forget(|file| match stale {
            Stale::None => false,
            Stale::OwnTokens => file == edited,
            Stale::Readers => sources.reads(file, edited),
            Stale::All => true,
        });
    }

    fn analyze(&self, targets: &[FileId], settings: Settings, job: &Job) -> cuda_lint_rules::Analysis {
        let callers = job.edited.is_some().then(|| self.callers.borrow().clone());
        let (parses, is_cancelled) = (Some(self.parses.clone()), job.is_cancelled.clone());
        let settings = Settings { callers, parses, is_cancelled, ..settings };
        let analysis = cuda_lint_rules::analyze(&self.sources, targets, &settings, &|_, _| {});
        if job.is_cancelled.load(Ordering::Relaxed) {
            return Default::default();
        }
        if job.edited.is_none() {
            self.callers.replace(analysis.callers.clone());
        }
        analysis
    }
}
