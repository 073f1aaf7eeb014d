//! `copy-direction`

use crate::finding::{Blame, Finding, quote, source};
use crate::{Applicability, Fix, Report, Rule, edits};
use cuda_lint_host::{Buffer, Context, Event, Object, Side, Space, Transfer};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Transfer(transfer) = event else { return None };
    if transfer.on_host { None } else { wrong_side(transfer, context).or_else(|| swapped(transfer, context)) }
}

fn object<'a>(buffer: &Buffer, context: &'a Context) -> Option<&'a Object> {
    Some(context.object(buffer.pointer()?.object))
}

fn wrong_side(transfer: &Transfer, context: &Context) -> Option<Report> {
    let is_wrong = |buffer: &&Buffer| {
        buffer.side == Side::Device && buffer.pointer().is_some_and(|it| context.is_pageable(it.object))
    };
    let buffer = transfer.buffers().find(is_wrong)?;
    let (id, memory) =
        (Some(buffer.pointer()?.object).filter(|id| !context.is_space_in_doubt(*id))?, object(buffer, context)?);
    let blame = Blame::of_object(&transfer.site.at(buffer.argument.span), memory.origin.as_ref(), id);
    let name = quote(context, blame.span, "this pointer");
    let (message, help) = match &transfer.kind {
        Some(_) => (
            format!("the copy's kind takes {name} for device memory, but it is host memory"),
            "give the kind that matches the pointers, or `cudaMemcpyDefault`; the destination comes first",
        ),
        None if transfer.source.is_none() => (
            format!("`{}` needs device memory, but {name} is host memory", transfer.function),
            "clear host memory with `memset`",
        ),
        None => (
            format!("`{}` needs device memory, but {name} is host memory", transfer.function),
            "use the copy function for this direction; the destination comes first",
        ),
    };
    let fix = kind_fix(transfer, context).filter(|_| blame.is_direct());
    Finding::new(Rule::CopyDirection, blame, message, "this is pageable host memory")
        .origin(memory)
        .fix(fix)
        .explain("the call fails with `cudaErrorInvalidValue`, and nothing is written", help)
}

/// The kind that both pointers call for, if we know where they point.
pub(crate) fn kind_fix(transfer: &Transfer, context: &Context) -> Option<Fix> {
    let side = |buffer: &Buffer| match object(buffer, context)?.space {
        Space::Device | Space::Symbol => Some("Device"),
        Space::Stack | Space::Global | Space::Heap | Space::Pinned => Some("Host"),
        _ => None,
    };
    let (kind, from) = (transfer.kind.as_ref()?, transfer.source.as_ref()?);
    let written = source(context, kind.span)?;
    let prefix = ["cudaMemcpy", "hipMemcpy"].into_iter().find(|prefix| written.starts_with(prefix))?;
    let target = transfer.destination.pointer()?.object;
    let (to, origin) = (context.usage(target), context.usage(from.pointer()?.object));
    let right = format!("{prefix}{}To{}", side(from)?, side(&transfer.destination)?);
    // The pointers may be the ones in the wrong order, unless the data plainly flows the way that they say.
    let overwrites_nothing =
        !to.filled || (!origin.consumed && to.consumed) || context.object(target).space == Space::Symbol;
    edits::replace(kind.span, &right, format!("Use `{right}`"), Applicability::Safe)
        .filter(|_| (origin.filled && overwrites_nothing) || (origin.written && !to.written))
}

fn swapped(transfer: &Transfer, context: &Context) -> Option<Report> {
    let source = transfer.source.as_ref()?;
    let [source_id, target] = [source.pointer()?.object, transfer.destination.pointer()?.object];
    let (from, read, written) = (context.object(source_id), context.usage(source_id), context.usage(target));
    let is_blank = context.is_pageable(source_id)
        && !read.filled
        && !read.escaped
        && from.allocator.is_some() == (from.space == Space::Heap);
    // Uploading cleared memory is how many programs reset a buffer that only kernels have used.
    let is_reset = read.written && (transfer.guessed || read.transfers().len() > 1 || written.transfers().len() > 1);
    if !is_blank || is_reset || context.object(target).space != Space::Device || written.consumed {
        return None;
    }
    let blame = Blame::of_object(&transfer.site.at(source.argument.span), from.origin.as_ref(), source_id);
    let name = quote(context, blame.span, "the source");
    Finding::new(
        Rule::CopyDirection,
        blame,
        format!("this copy overwrites a kernel's unread results with {name}, which holds no data"),
        "the destination and the source look swapped",
    )
    .origin(from)
    .explain(
        "the results are lost, and the host buffer is never filled",
        "put the destination first, and copy with `cudaMemcpyDeviceToHost`",
    )
}
