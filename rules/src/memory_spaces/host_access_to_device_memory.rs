//! `host-access-to-device-memory`

use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Space};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::HostAccess(access) = event else { return None };
    let id = access.pointer.object;
    let object =
        Some(context.object(id)).filter(|_| context.space(id) == Space::Device && !context.is_space_in_doubt(id))?;
    // Under OpenACC or OpenMP, what looks like host code may run on the device.
    if context.entry().may_be_offloaded || access.site.calls().any(|call| call.callee.may_be_offloaded) {
        return None;
    }
    // A function that knows nothing of CUDA, and is handed the pointer, is innocent.
    let blame = Blame::climb(&access.site, |call| {
        call.args.iter().find(|arg| !call.callee.calls_cuda && arg.value.points_into(id)).map(|arg| arg.span)
    });
    let (verb, place) = (if access.write { "writes" } else { "reads" }, quote(context, blame.span, "this pointer"));
    let message = match access.through {
        Some(function) => format!("`{function}` {verb} device memory on the host, through {place}"),
        None => format!("host code {verb} device memory through {place}"),
    };
    let help = match access.write {
        _ if object.tensor.is_some() => {
            "take the pointer from a copy that `cpu()` makes, or read one value with `item()`"
        }
        true => "prepare the data in host memory and upload it with `cudaMemcpy`, or allocate with `cudaMallocManaged`",
        false => "download the data with `cudaMemcpy` first, or allocate with `cudaMallocManaged`",
    };
    Finding::new(Rule::HostAccessToDeviceMemory, blame, message, "only the GPU can reach this memory")
        .origin(object)
        .explain("the program crashes with a segmentation fault", help)
}
