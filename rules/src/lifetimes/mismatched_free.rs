//! `mismatched-free`

use crate::finding::{Blame, Finding, quote, source};
use crate::{Applicability, Fix, Report, Rule, dialect, edits};
use cuda_lint_host::{Allocator, Context, Event, Free, Space};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::Dialect;

pub(crate) fn check(event: &Event, context: &Context) -> Option<Report> {
    let Event::Free(free) = event else { return None };
    let pointer = free
        .pointer
        .value
        .as_pointer()
        .filter(|_| free.frees != Allocator::Library)
        .filter(|pointer| !context.is_space_in_doubt(pointer.object))?;
    let object = context.object(pointer.object);
    let is_cuda = Allocator::is_cuda;
    let owner = match (object.allocator, object.space) {
        (Some(Allocator::Library), Space::Heap) | (None, Space::Stack | Space::Global | Space::Heap) => None,
        (Some(Allocator::Library), _) => return None,
        // One variable may hold either of two kinds of handle.
        (Some(Allocator::Handle(_)), _) if matches!(free.frees, Allocator::Handle(_)) => return None,
        (Some(allocator), _) => Some(allocator),
        (None, Space::Device | Space::Managed) => Some(Allocator::Device),
        (None, Space::Pinned) => Some(Allocator::Pinned),
        _ => return None,
    };
    // Mixing up `free` and `delete` is another tool's business.
    if !is_cuda(free.frees) && !owner.is_some_and(is_cuda) {
        return None;
    }
    let site = free.site.at(free.pointer.span);
    let class = |site: &cuda_lint_host::Site| site.call.as_ref()?.callee.owner;
    // A class that both allocates and frees is at fault itself.
    let is_own = class(&site).is_some() && class(&site) == object.origin.as_ref().and_then(class);
    let blame = if is_own { Blame::at(&site) } else { Blame::of_object(&site, object.origin.as_ref(), pointer.object) };
    let (name, function) = (quote(context, blame.span, "this pointer"), free.function);
    let symptom = if is_cuda(free.frees) {
        "the call fails with `cudaErrorInvalidValue`, and nothing is freed"
    } else {
        "the program crashes"
    };
    if owner == Some(free.frees) {
        (object.distinct && context.holds(&pointer.offset, BinaryOp::Ne, &0.into())).then_some(())?;
        // An arena looks a pointer up, and frees only those that it did not carve from its block.
        free.site.call.as_ref().is_none_or(|call| !context.is_in_doubt_within(call)).then_some(())?;
        return Finding::new(
            Rule::MismatchedFree,
            blame,
            format!("`{function}` is given {name}, which points into the middle of an allocation"),
            "this is not the allocation's start",
        )
        .origin(object)
        .explain(symptom, "free the pointer that the allocation returned, once");
    }
    let api = context.models().dialect(object.name).unwrap_or(Dialect::Runtime);
    let [of_device, of_pinned] = dialect::frees(api);
    let right = owner.map(|owner| match owner {
        Allocator::Device => of_device,
        Allocator::Pinned => of_pinned,
        Allocator::Handle(kind) => {
            context.models().destroyer(object.name, kind).map_or("its own function", |it| it.as_str())
        }
        Allocator::New => "delete",
        Allocator::NewArray => "delete[]",
        _ => "free",
    });
    let (message, help) = match right {
        Some(right) => (
            format!("{name} comes from `{}`, but is freed with `{function}`", object.name),
            format!("free it with `{right}`"),
        ),
        None => (format!("`{function}` is given {name}, which CUDA did not allocate"), "remove the call".to_string()),
    };
    let fix = right
        .filter(|_| blame.is_direct() && object.handle_kind().is_none())
        .and_then(|right| rename(free, right, api, context));
    Finding::new(Rule::MismatchedFree, blame, message, "this is the wrong way to free it")
        .origin(object)
        .fix(fix)
        .explain(symptom, help)
}

fn rename(free: &Free, right: &str, api: Dialect, context: &Context) -> Option<Fix> {
    let name = free
        .name_span
        .filter(|name| source(context, *name) == Some(&free.function) && !free.function.contains("Async"))?;
    let (before, _) = edits::around(context, name)?;
    // `free` returns no status, so it cannot stand inside an error check.
    let is_statement = before.trim_end().ends_with([';', '{', '}']);
    let fits = match context.models().dialect(right.into()) {
        // The driver takes device memory as an integer, and other memory as a pointer.
        Some(Dialect::Driver) if free.function == "cuMemFree" || right == "cuMemFree" => false,
        // One API's status is no success to another's check.
        Some(_) => {
            dialect::of_file(context, name.file) == Some(api)
                && (is_statement || context.models().dialect(free.function).is_none_or(|old| old == api))
        }
        None => {
            right == "free"
                && is_statement
                && context.models().dialect(free.function).is_some_and(|old| old != Dialect::Driver)
        }
    };
    fits.then(|| edits::replace(name, right, format!("Use `{right}`"), Applicability::Safe))?
}
