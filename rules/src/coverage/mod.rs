//! How each kernel was checked, and what was not.

mod branches;
mod calls;
mod reason;

pub(crate) use branches::left_out;
pub(crate) use calls::{count, unparsed};
pub use reason::Reason;

use cuda_lint_kernel::Cause;
use cuda_lint_preprocess::{FileId, Span, Symbol};
use cuda_lint_sema::Project;
use rustc_hash::{FxHashMap, FxHashSet};

/// In no order. A function is known by the place of its name, which all instances of a template share.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub kernels: FxHashMap<Span, Kernel>,
    /// Those that lie in no kernel.
    pub gaps: FxHashSet<Gap>,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub name: Symbol,
    /// The closest of its checks.
    pub basis: Basis,
    pub launches: FxHashSet<Span>,
    pub gaps: FxHashSet<(Span, Reason)>,
}

/// What a kernel's simulation was based on, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    #[default]
    NotSimulated,
    /// No launch was found.
    Alone,
    /// A launch whose block is unknown.
    GuessedBlock,
    /// A launch with a known block, and sizes that had to be picked.
    PickedSizes,
    AsLaunched,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// The name of the function that it lies in, and the place of that.
    pub function: Option<(Symbol, Span)>,
    pub span: Span,
    pub reason: Reason,
}

impl Coverage {
    pub(crate) fn tell_left_out_from_unparsed(&mut self, project: &Project) {
        let told = |(span, reason)| match reason {
            Reason::Kernel(Cause::Unparsed) if branches::is_left_out(project, span) => (span, Reason::LeftOut),
            _ => (span, reason),
        };
        self.kernels.values_mut().for_each(|kernel| kernel.gaps = kernel.gaps.drain().map(told).collect());
    }

    /// Adds what one file's analysis tells of the files that are `wanted`.
    pub(crate) fn add(&mut self, other: Coverage, wanted: impl Fn(FileId) -> bool) {
        self.gaps.extend(other.gaps.into_iter().filter(|gap| wanted(gap.function.map_or(gap.span, |it| it.1).file)));
        for (span, kernel) in other.kernels.into_iter().filter(|(span, _)| wanted(span.file)) {
            self.kernels.entry(span).or_default().add(kernel);
        }
    }
}

impl Kernel {
    /// Without a launch a template's arguments are unknown too, so what that check misses counts only if it is the only one.
    pub(crate) fn add(&mut self, other: Kernel) {
        let is_launched = |kernel: &Kernel| !kernel.launches.is_empty();
        match (is_launched(self), is_launched(&other)) {
            (true, false) => {}
            (false, true) => self.gaps = other.gaps,
            _ => self.gaps.extend(other.gaps),
        }
        (self.name, self.basis) = (other.name, self.basis.max(other.basis));
        self.launches.extend(other.launches);
    }
}
