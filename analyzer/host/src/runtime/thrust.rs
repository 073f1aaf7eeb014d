//! Thrust's algorithms: which side one runs on, on which stream, and what it does to each range.

use super::libraries::{Caller, Covered, use_buffer};
use super::{Host, issuing, ordering};
use crate::event::{Argument, On};
use crate::memory::{bytes, choice};
use crate::path::Path;
use crate::run::library::{ModelCall, touch};
use crate::run::{Passed, access, unseen};
use crate::state::{Extent, Touch, WorkKind};
use crate::value::Value;
use cuda_lint_models::{Role, Space};
use cuda_lint_numbers::Poly;
use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::Type;

/// What an argument says of the side.
#[derive(Clone, Copy, PartialEq, Eq)]
enum System {
    Host,
    Device,
    /// A count, or an iterator with no memory.
    Any,
    Unknown,
}

struct Range<'c> {
    passed: &'c Passed,
    /// The raw pointer, if there is one.
    argument: Argument,
    system: System,
    role: Role,
}

fn model_class(path: &Path, ty: Type) -> Option<Symbol> {
    path.unit.as_record(ty).filter(|class| path.unit.is_model(*class)).map(|class| path.unit.record(class).name)
}

fn range<'c>(path: &mut Path, passed: &'c Passed, arg: &Argument, role: Role) -> Range<'c> {
    let (system, value, ty) = match model_class(path, passed.ty) {
        Some(class) if class == "device_ptr" => {
            let ty = access::member_place(path, passed, &["raw"]).map_or(Type::VOID_POINTER, |(_, ty)| ty);
            (System::Device, access::member(path, passed, &["raw"]), ty)
        }
        Some(class) if class == "counting_iterator" => (System::Any, Value::Unknown, arg.ty),
        _ if path.unit.is_pointer(arg.ty) => (System::Host, arg.value.clone(), arg.ty),
        _ if path.unit.is_integer(arg.ty) => (System::Any, Value::Unknown, arg.ty),
        _ => (System::Unknown, Value::Unknown, arg.ty),
    };
    Range { passed, argument: Argument::new(choice::settle(path, &value), ty, arg.span), system, role }
}

/// With no policy, the iterators choose together.
fn common_system(ranges: &[Range]) -> System {
    let mut systems =
        ranges.iter().filter(|it| it.role.is_device_buffer() && it.system != System::Any).map(|it| it.system);
    let first = systems.next().unwrap_or(System::Device);
    if systems.all(|other| other == first) { first } else { System::Unknown }
}

/// None if we cannot tell where it runs.
pub(super) fn run<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) -> Option<Value> {
    let (model, first) = (call.model, call.passed.first()?);
    let policy = match model_class(path, first.ty).as_ref().map(Symbol::as_str) {
        Some("__on_host") => Some(System::Host),
        Some("__on_device") => Some(System::Device),
        _ => None,
    };
    let skipped = usize::from(policy.is_some());
    let has_second = model.may_have_second_input && call.args.len() - skipped > model.arity();
    let role = |index: usize| match index {
        2 if has_second => Role::DeviceAny,
        3.. if has_second => model.role(index - 1),
        _ => model.role(index),
    };
    let args = call.passed.iter().zip(&call.args).skip(skipped).enumerate();
    let ranges = Vec::from_iter(args.map(|(index, (passed, arg))| range(path, passed, arg, role(index))));
    match policy.unwrap_or_else(|| common_system(&ranges)) {
        System::Host => on_host(path, host, call, &ranges),
        System::Device if !host.analyzer.environment.thrust_on_host => {
            on_device(path, host, call, &ranges, policy.map(|_| first))
        }
        // A copy from one side to the other waits, and keeps neither range.
        System::Unknown if model.crosses && ranges.iter().all(|it| it.system != System::Unknown) => {
            ranges.iter().for_each(|it| touch(path, host, call, &it.argument, Role::Lent));
            host.may_wait(path);
        }
        _ => return None,
    }
    Some(Value::Unknown)
}

fn on_host<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall, ranges: &[Range]) {
    for range in ranges.iter().filter(|it| it.role != Role::Ignored) {
        if range.system == System::Host && range.role.is_device_buffer() {
            let is_read = matches!(range.role, Role::DeviceRead | Role::DeviceAny);
            touch(path, host, call, &range.argument, if is_read { Role::Read } else { Role::Write });
        }
        // Pointers among the elements may be copied, and a function object may write through its argument.
        unseen::pass_by_value(path, range.passed);
    }
}

fn on_device<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    ranges: &[Range],
    policy: Option<&Passed>,
) {
    let mut member = |name, default| policy.map_or(Value::int(default), |policy| access::member(path, policy, &[name]));
    let (stream, on) = match member("has_stream", 0).as_constant() {
        Some(0) => (None, On::Omitted),
        Some(1) => (Some(member("stream", 0)), On::Unknown),
        _ => (Some(Value::Unknown), On::Unknown),
    };
    let (waits, caller) = (!member("waits", 1).is_null(), Caller::of(path, call));
    let buffers = Vec::from_iter(ranges.iter().filter(|it| it.role.is_device_buffer()).map(|it| it.argument.clone()));
    issuing::library(path, host, call, caller.function, on, &buffers);
    let mut work = ordering::work(path, host, WorkKind::Library, caller.function, call.span, stream.as_ref());
    let count = count(path, ranges);
    for (index, range) in ranges.iter().enumerate().filter(|(_, it)| it.role != Role::Ignored) {
        if range.role.is_device_buffer() && range.system != System::Unknown {
            // Those that take storage may write fewer elements than they read.
            let count = count.as_ref().filter(|_| index == 0 || !call.model.has_storage);
            let bytes = count.and_then(|count| count.times(&element_size(path, range)?));
            let covered = bytes.map(|bytes| Covered { bytes, is_dense: true, columns: None });
            work.touches.extend(use_buffer(path, host, &caller, &range.argument, range.role, covered));
        } else {
            work.touches.extend(held_buffers(path, range.passed));
            unseen::pass_by_value(path, range.passed);
        }
    }
    ordering::enqueue_library(path, host, work, waits, true);
    if call.model.has_storage {
        host.may_wait(path);
    }
}

fn element_size(path: &mut Path, range: &Range) -> Option<Poly> {
    let ty = path.unit.element(range.argument.ty)?;
    (path.unit.size_of(ty).is_some() || path.unit.is_placeholder(ty)).then(|| path.world.size_of(ty))
}

/// How many elements the first range has.
fn count(path: &mut Path, ranges: &[Range]) -> Option<Poly> {
    let [first, last, ..] = ranges else { return None };
    let (start, end) = (first.argument.value.as_pointer()?, last.argument.value.as_pointer()?);
    (start.object == end.object).then_some(())?;
    let count = end.offset.minus(&start.offset)?.divided_exactly(&element_size(path, first)?);
    count.filter(|count| count.as_constant() != Some(0))
}

/// A function object is given a pointer to device memory in order to use it, and so at least reads it.
fn held_buffers(path: &Path, object: &Passed) -> Vec<Touch> {
    let place = object.value.as_pointer().filter(|_| object.is_place() && path.unit.as_record(object.ty).is_some());
    let held = place.map_or(Vec::new(), |place| bytes::held(path, place, Some(path.unit.room_of(object.ty) as i64)));
    let pointers = held.iter().filter_map(Value::as_pointer).filter(|it| path.object(it.object).space == Space::Device);
    let read = |pointer: &crate::Pointer| {
        let extent = Extent { start: pointer.offset.clone(), length: None, dense: false };
        Touch { object: pointer.object, extent, write: false, atomic: false, placed: true, unbounded: false }
    };
    pointers.map(read).collect()
}
