//! `memset-value`

use super::elements::wide_elements;
use crate::finding::{Blame, Finding, quote};
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Value};
use cuda_lint_sema::TypeKind;

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Transfer(transfer) = event else { return None };
    let (unit, fill, function) = (context.unit(), transfer.fill.as_ref()?, transfer.function);
    let object = context.object(transfer.destination.pointer()?.object);
    if transfer.on_host && !object.space.is_cuda() {
        return None;
    }
    let site = transfer.site.at(fill.span);
    if transfer.has_size_for_value()
        && transfer.bytes().is_some_and(|size| {
            size.poly.as_constant().is_some_and(|size| (-1..=255).contains(&size)) && !size.measure.is_bytes()
        })
    {
        return Finding::new(
            Rule::MemsetValue,
            Blame::of_number(&site, |value| value.as_int().is_some_and(|int| int.measure.is_bytes())),
            format!("the value and the size of `{function}` are swapped"),
            "this size stands where the value belongs",
        )
        .explain("the buffer is left as it was", "pass the value first, then the size in bytes");
    }
    let elements = wide_elements(&transfer.destination, context)?;
    let each = unit.size_of(elements.ty).filter(|_| unit.as_record(elements.ty).is_none())?;
    let is_wrong = match fill.value {
        Value::Float(value) => value != 0.0,
        ref value => {
            let value = value.as_constant()?;
            let bytes = &value.to_le_bytes()[..each.min(4) as usize];
            let is_repeated =
                bytes.iter().all(|byte| *byte == bytes[0]) && (value <= 0 || unit.is_integer(elements.ty));
            // A byte with high bits is a pattern that someone chose; a small number is a value.
            !is_repeated && !(0x10..=0xff).contains(&value)
                || (0x10..=0xff).contains(&value)
                    && value % 50 == 0
                    && matches!(unit.kind(elements.ty), TypeKind::Int { .. })
        }
    };
    let one_byte = transfer.bytes().is_some_and(|size| size.poly.as_constant() == Some(1));
    if !is_wrong || one_byte {
        return None;
    }
    let same = |value: &Value| match (value, &fill.value) {
        (Value::Float(a), Value::Float(b)) => a == b,
        (a, b) => a.as_constant().is_some() && a.as_constant() == b.as_constant(),
    };
    let blame = Blame::of_number(&site, same);
    let (value, element) = (quote(context, blame.span, "this value"), unit.spell(elements.ty));
    Finding::new(
        Rule::MemsetValue,
        blame,
        format!("`{function}` sets bytes, so it cannot set each `{element}` to {value}"),
        "its low byte is written to every byte",
    )
    .origin(object)
    .explain(
        "the elements get another value: a memset of 1 makes each `int` 16843009",
        "fill the buffer with a kernel or `thrust::fill`, or copy it from the host",
    )
}
