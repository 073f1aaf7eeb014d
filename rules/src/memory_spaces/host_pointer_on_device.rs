//! `host-pointer-on-device`

use crate::finding::{Blame, Finding, quote};
use crate::uses::uses;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    if let Event::HostFunction(site, function) = *event {
        let message = format!("the kernel calls `{function}` through an address that the host took");
        return Finding::new(Rule::HostPointerOnDevice, Blame::at(site), message, "this is the address of host code")
            .explain(
                "the kernel fails with `cudaErrorInvalidPc`",
                "pass a lambda, or read the address from a `__device__` variable with `cudaMemcpyFromSymbol`",
            );
    }
    let Event::DeviceUse(device) = event else { return None };
    let (access, used) = (device.access.filter(|_| !context.has_pageable_access())?, uses(event).pop()?);
    let object = Some(context.object(used.pointer.object)).filter(|_| context.is_pageable(used.pointer.object))?;
    if object.is_virtual_table {
        let message = format!("`{}` makes a virtual call on an object that the host constructed", device.function);
        return Finding::new(
            Rule::HostPointerOnDevice,
            Blame::at(&used.site),
            message,
            "its virtual table is the host's",
        )
        .about(object)
        .related(object.origin.as_ref()?, "its bytes are copied to the device here")
        .related(&device.site.at(access), "the call is made here")
        .explain(
            "the kernel fails with `cudaErrorIllegalAddress`",
            "construct the object in a kernel, with placement `new`",
        );
    }
    let is_argument = device.argument.value.as_pointer().is_some_and(|it| it.object == used.pointer.object);
    let blame = Blame::of_object(&used.site, object.origin.as_ref(), used.pointer.object);
    let name = quote(context, blame.span, "this argument");
    let (message, label) = match is_argument {
        true => (
            format!("`{}` dereferences {name}, which points to host memory", device.function),
            "the GPU cannot reach this memory",
        ),
        false => (
            format!("`{}` dereferences a host pointer that it finds through {name}", device.function),
            "a pointer in here is to host memory",
        ),
    };
    Finding::new(Rule::HostPointerOnDevice, blame, message, label)
        .origin(object)
        .related(&device.site.at(access), "the GPU uses it here")
        .explain(
            "the kernel fails with `cudaErrorIllegalAddress`, except on HMM and ATS systems",
            match object.tensor {
                Some(_) => "make the tensor on the GPU, with another tensor's `options()`, or move it there with `to`",
                None => {
                    "copy the data to memory from `cudaMalloc` and pass that, or allocate it with `cudaMallocManaged`"
                }
            },
        )
}
