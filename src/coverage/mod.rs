//! What a run checked and what it did not, with places that a report can show.

mod json;
mod text;

use crate::args::{CoverageArgs, CoverageFormat};
use crate::disk::Overlay;
use crate::finding::NoticeKind;
use crate::lint::{self, Pass};
use crate::place::Place;
use crate::project::Workspace;
use crate::{Status, output, report};
use anyhow::Result;
use cuda_lint_rules::coverage::Basis;
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Debug, Default)]
pub struct Coverage {
    pub kernels: Vec<Kernel>,
    pub gaps: Vec<Gap>,
}

#[derive(Debug)]
pub struct Kernel {
    pub function: Function,
    pub basis: Basis,
    pub launches: Vec<Place>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Empty if it could not be read.
    pub name: String,
    pub place: Place,
}

/// Something that was not checked.
#[derive(Debug)]
pub struct Gap {
    /// `file`, `function`, `statement`, `branch`, `call`, `launch` or `string`.
    pub kind: &'static str,
    pub path: PathBuf,
    /// None for a whole file.
    pub place: Option<Place>,
    /// Of the callee, or of the launched kernel.
    pub name: Option<String>,
    /// The kernel or function that is incomplete for it.
    pub within: Option<Function>,
    pub reason: String,
    pub help: &'static str,
}

/// How many were not checked in full.
pub struct Shortfall {
    pub kernels: usize,
    pub functions: usize,
    pub strings: usize,
}

impl Gap {
    pub fn at(place: &Place, [kind, reason, help]: [&'static str; 3]) -> Self {
        let place = place.visible();
        Self {
            kind,
            path: place.path().into(),
            place: Some(place),
            name: None,
            within: None,
            reason: reason.into(),
            help,
        }
    }

    pub fn of_file(path: PathBuf, reason: String) -> Self {
        let help = "exclude it if it is generated, or else bring it within the limits";
        Self { kind: "file", path, place: None, name: None, within: None, reason, help }
    }

    /// Equal for a gap that several kernels reach.
    fn subject(&self) -> impl Ord {
        (&self.path, self.place.as_ref().map(Place::order), &self.reason, &self.name)
    }

    fn order(&self) -> impl Ord {
        (self.subject(), self.within.as_ref().map(Function::order))
    }
}

impl Function {
    /// A macro may define several at one place.
    fn order(&self) -> impl Ord {
        (self.place.order(), &self.name)
    }
}

impl Coverage {
    /// Sorts by place. Programs in one Python file may share a kernel, whose closest check counts.
    pub fn sort(&mut self) {
        self.kernels.sort_by(|a, b| a.function.order().cmp(&b.function.order()).then(b.basis.cmp(&a.basis)));
        self.kernels.dedup_by(|a, b| a.function.order() == b.function.order());
        self.gaps.sort_by(|a, b| a.order().cmp(&b.order()));
        self.gaps.dedup_by(|later, first| {
            // A left-out branch is met in its file, and again in its kernel.
            if first.within.is_none() && first.subject() == later.subject() {
                first.within = later.within.clone();
            }
            first.order() == later.order()
        });
    }

    /// Each kernel, with whether it was checked in full.
    pub fn verdicts(&self) -> impl Iterator<Item = (&Kernel, bool)> {
        let partial = BTreeSet::from_iter(self.gaps.iter().flat_map(|gap| &gap.within).map(Function::order));
        self.kernels
            .iter()
            .map(move |it| (it, it.basis != Basis::NotSimulated && !partial.contains(&it.function.order())))
    }

    pub fn shortfall(&self) -> Shortfall {
        let kernels = BTreeSet::from_iter(self.kernels.iter().map(|kernel| kernel.function.order()));
        let partial = BTreeSet::from_iter(self.gaps.iter().flat_map(|gap| &gap.within).map(Function::order));
        Shortfall {
            kernels: self.verdicts().filter(|(_, is_whole)| !is_whole).count(),
            functions: partial.difference(&kernels).count(),
            strings: self.gaps.iter().filter(|gap| gap.kind == "string").count(),
        }
    }
}

/// A name for scripts, and words for people.
fn words(basis: Basis) -> [&'static str; 2] {
    match basis {
        Basis::AsLaunched => ["as-launched", "simulated as launched"],
        Basis::PickedSizes => ["picked-sizes", "simulated with a launch's block, and sizes picked for unknown inputs"],
        Basis::GuessedBlock => ["guessed-block", "simulated with a launch's arguments, and usual blocks"],
        Basis::Alone => ["alone", "simulated with usual blocks and unknown buffers, since no launch was found"],
        Basis::NotSimulated => ["not-simulated", "not simulated"],
    }
}

/// `cuda-lint coverage`. Findings do not change its exit status.
pub fn run(args: &CoverageArgs) -> Result<Status> {
    lint::thread_pool(args.jobs)?.install(|| {
        let (given, overlay) = (if args.paths.is_empty() { &[".".into()][..] } else { &args.paths }, Overlay::new());
        let workspace = Workspace::open(given, &overlay, &args.options)?;
        let outcome = lint::lint(&workspace, &overlay, Pass { coverage: false, is_only: true }, &|_, _| {});
        let report = match args.format {
            CoverageFormat::Text => text::render(&outcome),
            CoverageFormat::Json => report::json_text(&json::render(&outcome))?,
        };
        output::print(report.as_bytes())?;
        for notice in &outcome.notices {
            match notice.kind {
                NoticeKind::Error => output::error(&notice.shown()),
                NoticeKind::Warning => output::warning(&notice.shown()),
                NoticeKind::SkippedFile | NoticeKind::SkippedFunction => {}
            }
        }
        Ok(if outcome.count(NoticeKind::Error) > 0 { Status::Error } else { Status::Clean })
    })
}
