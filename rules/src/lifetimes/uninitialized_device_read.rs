//! `uninitialized-device-read`

use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Side, Space};

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let (pointer, site, function, access) = match event {
        Event::DeviceUse(used) if used.reads_first => {
            (used.value.as_pointer()?, used.site.at(used.argument.span), used.function, used.access)
        }
        Event::Transfer(transfer) if !transfer.on_host => {
            // Between device buffers, unwritten memory is only moved, as in a bandwidth test.
            let leaves_device =
                transfer.destination.pointer().is_some_and(|to| match context.object(to.object).space {
                    // So may a download of bare bytes, or one in a loop.
                    Space::Unknown => {
                        let is_typed = context.unit().size_of(to.pointee).is_some_and(|size| size > 1);
                        transfer.destination.side == Side::Host && is_typed && !context.is_in_loop()
                    }
                    space => space != Space::Device,
                });
            let source = transfer.source.as_ref().filter(|_| leaves_device)?;
            (source.pointer()?, transfer.site.at(source.argument.span), transfer.function, None)
        }
        _ => return None,
    };
    let (object, usage) = (context.object(pointer.object), context.usage(pointer.object));
    let is_tensor = object.tensor.is_some() && object.space == Space::Unknown && matches!(event, Event::DeviceUse(_));
    if (object.space != Space::Device && !is_tensor)
        || object.tensor.as_ref().is_some_and(|tensor| context.value_of(&tensor.count) == Some(0))
        || usage.escaped
        || context.has_skipped_rounds()
        || context.is_capturing()
        || usage.written
    {
        return None;
    }
    let blame = Blame::of_object(&site, object.origin.as_ref(), pointer.object);
    let name = quote(context, blame.span, "this buffer");
    let mut finding = Finding::new(
        Rule::UninitializedDeviceRead,
        blame,
        format!("`{function}` reads {name}, which nothing has written"),
        "this memory holds whatever was there before",
    )
    .origin(object);
    if let Some(access) = access {
        finding = finding.related(&site.at(access), "it is read here");
    }
    finding.explain(
        "results depend on what the memory held earlier, which is often zero on a first run and then not",
        match object.tensor {
            Some(_) => "make the tensor with `zeros` instead of `empty`, or fill it first",
            None => "clear it with `cudaMemset`, or upload its contents, first",
        },
    )
}
