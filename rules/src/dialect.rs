//! Which API's names a fix may write into a file.

use cuda_lint_host::Context;
use cuda_lint_models::Dialect;
use cuda_lint_preprocess::FileId;

/// The one that the file itself spells out. None if it has several, or reaches them through macros of its own.
pub(crate) fn of_file(context: &Context, file: FileId) -> Option<Dialect> {
    let sources = context.unit().project().sources();
    let uses = |dialect| sources.identifiers(file).iter().any(|name| context.models().dialect(*name) == Some(dialect));
    let is_for_nvcc = sources.path(file).extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("cu"));
    match [Dialect::Runtime, Dialect::Hip, Dialect::Driver].map(uses) {
        [true, false, _] => Some(Dialect::Runtime),
        [false, true, false] => Some(Dialect::Hip),
        [false, false, true] => Some(Dialect::Driver),
        [false, false, false] if context.is_hip() => Some(Dialect::Hip),
        [false, false, false] if is_for_nvcc => Some(Dialect::Runtime),
        _ => None,
    }
}

pub(crate) fn device_wait(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Runtime => "cudaDeviceSynchronize",
        Dialect::Driver => "cuCtxSynchronize",
        Dialect::Hip => "hipDeviceSynchronize",
    }
}

/// The functions that free device memory and pinned memory.
pub(crate) fn frees(dialect: Dialect) -> [&'static str; 2] {
    match dialect {
        Dialect::Runtime => ["cudaFree", "cudaFreeHost"],
        Dialect::Driver => ["cuMemFree", "cuMemFreeHost"],
        Dialect::Hip => ["hipFree", "hipHostFree"],
    }
}
