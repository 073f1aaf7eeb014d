//! A thread that indexes outside its allocation or array.

use super::wording::{Context, label, named, spell, verb};
use crate::{Diagnostic, Rule};
use cuda_lint_kernel::{Overrun, Storage};

pub(super) fn report(context: &Context, overrun: &Overrun) -> Diagnostic {
    let Overrun { name, element_size, size, .. } = *overrun;
    let offset = overrun.offset.unwrap_or(0);
    let (unit, scale) =
        if size % element_size == 0 || overrun.is_implied { ("element", element_size) } else { ("byte", 1) };
    let index = if offset < 0 { offset.div_euclid(scale) } else { offset.max(size) / scale };
    let count = size / scale;
    let thread = format!("thread {} of block {}", spell(overrun.by.thread), spell(overrun.block));
    let deed = format!("{thread} {} {unit} {index} of {}", verb(overrun.by.action), named(name));
    let message = match (offset < 0, overrun.example) {
        (true, _) => format!("{deed}, which is before its start"),
        // The extent that the grid is made from may be that of one row among others.
        _ if overrun.is_implied => {
            format!("{deed}, past the end of its row or buffer{}", context.picks(overrun.inputs))
        }
        (false, false) => format!("{deed}, which has {count}"),
        (false, true) => format!("{deed}, which has {count}{}", context.picks(overrun.inputs)),
    };
    let made = if overrun.storage == Storage::Buffer { "allocated" } else { "declared" };
    let origin = overrun.origin.map(|span| match overrun.example {
        true => label(span, format!("{made} here")),
        false => label(span, format!("{made} here with {size} bytes")),
    });
    let call = overrun.by.call.filter(|call| *call != overrun.by.span).map(|call| label(call, "in this call"));
    let test = overrun.loose_test.map(|test| label(test, "this test lets one index too many through"));
    let help = match overrun.storage {
        _ if overrun.is_implied => "the count of threads is rounded up, so test the index with `<` before each use",
        Storage::Buffer => "guard the access with the buffer's length, or allocate enough for every thread",
        _ => "keep the index within the array, or make the array as large as the launch needs",
    };
    Diagnostic {
        rule: Rule::KernelOutOfBounds,
        message,
        primary: label(overrun.by.span, "out of bounds"),
        related: [origin, context.launch_label(), call, test].into_iter().flatten().collect(),
        symptom: "a small overrun uses nearby data with no error; a larger one fails with `cudaErrorIllegalAddress`"
            .into(),
        help: help.into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
