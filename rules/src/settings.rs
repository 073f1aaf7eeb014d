//! What a project can tell the analysis.

use crate::{Caller, Rule};
use cuda_lint_preprocess::{FileId, Span};
use cuda_lint_sema::{Clang, Parses};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub rules: Vec<Rule>,
    /// Kernels may use pageable memory, as on HMM and ATS systems.
    pub pageable_access: bool,
    /// Stream 0 is the per-thread stream in every file.
    pub per_thread_stream: bool,
    /// Files that are compiled with `--default-stream per-thread`.
    pub per_thread_stream_files: Vec<FileId>,
    pub models: Vec<Model>,
    /// Supplies declarations from the headers that we do not read.
    pub clang: Option<Arc<Clang>>,
    /// Count the API calls that were and were not seen, which parses more than the rules need.
    pub coverage: bool,
    /// The files to run beside the targets, for faults that they cause there. None for all that use the targets.
    pub callers: Option<BTreeSet<Caller>>,
    /// Only the functions that hold one of these places are run. None for all.
    pub focus: Option<Vec<Span>>,
    /// What earlier analyses of the same sources have parsed.
    pub parses: Option<Arc<Parses>>,
    /// Once set, no further file is begun, and the result is worthless.
    pub is_cancelled: Arc<AtomicBool>,
    /// The process ends after this analysis, so it need not take the time to free its memory.
    pub is_last: bool,
}

/// A project's own function whose source is not in the tree. Arguments count from 0.
#[derive(Clone, Debug)]
pub struct Model {
    /// Plain or qualified, as in `pool::acquire`.
    pub name: String,
    pub kind: ModelKind,
}

#[derive(Clone, Debug)]
pub enum ModelKind {
    /// `space` is `device`, `pinned`, `managed` or `host`. With no `out`, the pointer is returned.
    Allocate {
        space: String,
        out: Option<usize>,
        size: Option<usize>,
    },
    Free {
        pointer: usize,
    },
    /// `direction` is `host-to-device`, `device-to-host`, `device-to-device` or `any`. With a stream it is asynchronous.
    Copy {
        destination: usize,
        source: usize,
        size: Option<usize>,
        direction: String,
        stream: Option<usize>,
    },
    /// With no stream it waits for the whole device.
    Sync {
        stream: Option<usize>,
    },
}
