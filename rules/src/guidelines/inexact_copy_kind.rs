//! `inexact-copy-kind`

use crate::finding::{Blame, Finding, memory, quote};
use crate::memory_spaces::copy_direction::kind_fix;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Side, Space};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Transfer(transfer) = event else { return None };
    let kind = transfer.kind.as_ref()?;
    let (buffer, object) = transfer.buffers().find_map(|buffer| {
        let id = buffer.pointer()?.object;
        let object = context.object(id);
        let is_mapped = object.space == Space::Pinned && context.usage(id).registered;
        (matches!((buffer.side, object.space), (Side::Host, Space::Device) | (Side::Device, Space::Pinned))
            && !is_mapped)
            .then_some((buffer, object))
    })?;
    let name = quote(context, buffer.argument.span, "one pointer");
    let fix = kind_fix(transfer, context).filter(|_| transfer.site.call.is_none());
    Finding::new(
        Rule::InexactCopyKind,
        Blame::at(&transfer.site.at(kind.span)),
        format!("the copy's kind contradicts {name}, which is {}", memory(object.space)),
        "this is not the direction of the copy",
    )
    .origin(object)
    .fix(fix)
    .explain(
        "none on today's drivers, but the documentation leaves it undefined",
        "give the kind that matches the pointers, or `cudaMemcpyDefault`",
    )
}
