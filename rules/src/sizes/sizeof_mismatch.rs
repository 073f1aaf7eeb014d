//! `sizeof-mismatch`

use super::elements::wide_elements;
use crate::finding::{Blame, Finding};
use crate::uses::uses;
use crate::{Report, Rule};
use cuda_lint_host::{Context, Event, Int, Measure, Object, Pointer, SizeOf};
use cuda_lint_sema::{Type, TypeKind};

const HALVES: [&str; 4] = ["__half", "__nv_bfloat16", "Half", "BFloat16"];

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let uses = uses(event);
    // A table of pointers that is copied to or from what they would point to, or as bytes, may be mere storage.
    let is_storage = |it: &Pointer| {
        let held = context.unit().element(it.pointee).filter(|_| context.unit().is_pointer(it.pointee));
        let is_bytewise = matches!(event, Event::HostAccess(access) if access.through.is_some());
        held.is_some() && (is_bytewise || uses.iter().any(|other| Some(other.pointer.pointee) == held))
    };
    let mut judged = uses.iter().filter(|used| !is_storage(used.pointer));
    judged.find_map(|used| allocation(used.pointer, used.on_host, context)).or_else(|| copy(event, context))
}

/// An allocation is judged when it is first used as what its pointer says.
fn allocation(pointer: &Pointer, on_host: bool, context: &Context) -> Option<Report> {
    let (object, used_as) = (context.object(pointer.object), pointer.pointee);
    let (unit, size) = (context.unit(), object.size.as_ref().filter(|_| object.size_span.is_some())?);
    let Measure::SizeOf(of) = &size.measure else { return None };
    let element = unit.innermost_element(object.ty);
    let (named, each) = (unit.size_of(unit.innermost_element(of.ty))?, unit.size_of(element)?);
    let is_used_as_declared = unit.innermost_element(used_as) == element;
    let concerns_cuda = !on_host || context.concerns_cuda(pointer.object) || unit.is_pointer(element);
    // Too large an allocation wastes memory and breaks nothing.
    if named >= each || !is_used_as_declared || !concerns_cuda || excuses(size, of, element, context) {
        return None;
    }
    report(
        of,
        element,
        object,
        "the buffer is too small, so copies fail with `cudaErrorInvalidValue` or memory is overrun",
        context,
    )
}

fn copy(event: &Event, context: &Context) -> Option<Report> {
    let Event::Transfer(transfer) = event else { return None };
    let (unit, size) = (context.unit(), transfer.bytes()?);
    let Measure::SizeOf(of) = &size.measure else { return None };
    if super::elements::is_container(of.ty, context) && of.factors == 0 && !transfer.on_host {
        let buffer = transfer
            .buffers()
            .filter_map(|buffer| wide_elements(buffer, context))
            .find(|buffer| buffer.ty != of.ty && buffer.object.allocator == Some(cuda_lint_host::Allocator::Library))?;
        let element = unit.spell(buffer.ty);
        return Finding::new(
            Rule::SizeofMismatch,
            Blame::at(&of.site),
            format!("a buffer of `{element}` is sized with `sizeof` of its container"),
            "this does not count the elements",
        )
        .explain("only the first few bytes are copied", format!("use its `size()` times `sizeof({element})`"));
    }
    let named = unit.size_of(unit.innermost_element(of.ty))?;
    let buffers: Vec<_> = transfer.buffers().map(|buffer| wide_elements(buffer, context)).collect::<Option<_>>()?;
    let buffer = buffers
        .iter()
        .find(|buffer| buffer.object.space.is_cuda())
        .or(buffers.first().filter(|_| !transfer.on_host))?;
    let differs = |ty: Type| {
        unit.size_of(ty).is_some_and(|each| each != named)
            && !matches!(unit.kind(ty), TypeKind::Record(_) if named < unit.room_of(ty) && is_first_member(of.ty, ty, context) && size.poly.as_constant() == Some(named as i64))
    };
    if !buffers.iter().all(|buffer| differs(buffer.ty)) {
        return None;
    }
    // The count must be the buffer's own, or the size must be that of the pointer.
    let count = size.poly.divided_exactly(&(named as i64).into())?;
    let totals = || buffers.iter().filter_map(|buffer| Some((buffer, buffer.object.size.as_ref()?)));
    let is_own_count = totals().any(|(buffer, total)| count.times(&buffer.size).as_ref() == Some(&total.poly))
        || buffers.iter().any(|buffer| context.is_length_of(buffer.pointer.object, &count));
    let is_of_pointer = unit.element(of.ty).is_some_and(|pointee| unit.is_pointer(of.ty) && pointee == buffer.ty);
    let fills = totals().any(|(_, total)| total.poly == size.poly) && !is_own_count;
    // With no size to go by, a bare count of one kind of number must be meant for the buffers' own.
    let is_half =
        |ty| unit.as_record(ty).is_some_and(|it| unit.is_model(it) && HALVES.contains(&unit.record(it).name.as_str()));
    let is_number =
        |ty| is_half(ty) || matches!(unit.kind(ty), TypeKind::Int { bytes: 2.., .. } | TypeKind::Float { .. });
    let is_bare_count = totals().next().is_none()
        && buffers.iter().all(|other| other.ty == buffer.ty)
        && is_number(buffer.ty)
        && is_number(of.ty)
        // Halves are often packed in words.
        && !(is_half(buffer.ty) && unit.is_integer(of.ty))
        && (count.stride(), count.constant_part()) == (1, 0)
        && context.is_plain_size(&count);
    if fills || !(is_own_count || is_of_pointer || is_bare_count) {
        return None;
    }
    let symptom = match named < unit.room_of(buffer.ty) || count.as_constant() == Some(1) {
        true => "only the first part of the buffer is written",
        false => "the call runs past the buffer, and fails with `cudaErrorInvalidValue` or overruns host memory",
    };
    report(of, buffer.ty, buffer.object, symptom, context)
}

fn is_first_member(part: Type, whole: Type, context: &Context) -> bool {
    let unit = context.unit();
    unit.as_record(whole)
        .and_then(|record| unit.field_at(record, 0))
        .is_some_and(|field| unit.innermost_element(field.ty) == part)
}

/// `4 * n * sizeof(float)` for `float4`, bytes for anything, and raw storage for the named type.
fn excuses(size: &Int, of: &SizeOf, element: Type, context: &Context) -> bool {
    let unit = context.unit();
    let (named, each) = (unit.room_of(unit.innermost_element(of.ty)), unit.room_of(element));
    let is_whole_elements = size.poly.divided_exactly(&(each as i64).into()).is_some();
    let is_lanes = unit.as_record(element).is_some()
        && !unit.is_pointer(of.ty)
        && (is_whole_elements || !is_first_member(of.ty, element, context) || of.factors > 1);
    named == 1
        || is_lanes
        || (unit.is_integer(element) && unit.is_integer(of.ty) && is_whole_elements && of.factors > 1)
}

fn report(of: &SizeOf, element: Type, object: &Object, symptom: &str, context: &Context) -> Option<Report> {
    let unit = context.unit();
    let (named, wanted) = (unit.spell(of.ty), unit.spell(element));
    let label = format!("this is {} bytes, and a `{wanted}` is {}", unit.room_of(of.ty), unit.room_of(element));
    Finding::new(
        Rule::SizeofMismatch,
        Blame::at(&of.site),
        format!("a buffer of `{wanted}` is sized with `sizeof({named})`"),
        label,
    )
    .origin(object)
    .explain(symptom, format!("use `sizeof({wanted})`, times the number of elements"))
}
