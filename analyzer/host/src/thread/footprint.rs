//! What a launch does to the memory that its arguments lead to.

use super::{PastRuns, Sizes, Trace, Traced, reuse};
use crate::event::{Argument, DeviceUse};
use crate::memory::{ObjectId, Usage, bytes, cells};
use crate::path::Path;
use crate::run::{Invocation, Passed, unseen};
use crate::state::Touch;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{FunctionId, Passing};
use cuda_lint_models::Space;
use cuda_lint_preprocess::{Span, View, symbol};
use cuda_lint_sema::Type;

/// How many objects are traced from a launch's arguments.
const MAX_REACHED: usize = 64;
/// The most that a kernel's arguments may take.
const MAX_ARGUMENT_BYTES: u64 = 4096;

#[derive(Default)]
pub(crate) struct Footprint {
    pub uses: Vec<DeviceUse>,
    pub touches: Vec<Touch>,
    /// All that its arguments lead to, used or not.
    pub buffers: Vec<Argument>,
    pub prints: Option<Span>,
    pub is_cut_short: bool,
    read: Vec<ObjectId>,
    /// With whether pointers may have been stored.
    changed: Vec<(ObjectId, bool)>,
    escaped: Vec<ObjectId>,
    /// Those that others could reach already, and whose pointers the kernel may keep.
    kept: Vec<ObjectId>,
}

/// An object that a kernel can reach from one of its arguments.
struct Reached {
    object: ObjectId,
    argument: Argument,
    /// The pointer as the host holds it.
    value: Value,
}

pub(crate) fn footprint<'p>(
    path: &mut Path<'_, 'p>,
    past: &mut PastRuns,
    kernel: Option<FunctionId>,
    sizes: &Sizes,
    args: &[Passed],
    wants_prints: bool,
) -> Footprint {
    let (mut reached, mut stand_ins) = (Vec::new(), Vec::new());
    let args = Vec::from_iter(args.iter().map(|arg| reach(path, arg, &mut reached, &mut stand_ins)));
    // With nothing known of its arguments, all that a kernel can tell us is whether it prints.
    let is_known = |it: &Reached| {
        let is_unusual =
            it.value.as_pointer().is_none_or(|it| it.scaled().is_some()) || path.freed(it.object).is_some();
        let object = path.object(it.object);
        is_unusual
            || object.space != Space::Unknown
            || (object.tensor.is_some() && !path.usage(it.object).written)
            || !path.usage(it.object).transfers().is_empty()
    };
    // Work on two streams may meet in any buffer.
    let has_streams = [&path.entry, &path.at.function].iter().any(|it| it.streams.len() > 1 || it.launches_on_two);
    let matters = |kernel: &FunctionId| {
        has_streams || reached.iter().any(is_known) || (wants_prints && !past.is_known_not_to_print(*kernel))
    };
    let body =
        kernel.filter(matters).and_then(|kernel| Some((kernel, path.functions.program.body(kernel, View::Device)?)));
    let run = |path: &mut Path<'_, 'p>| {
        stand_ins.iter().for_each(|(place, ty, value)| cells::store(path, place, *ty, value.clone()));
        let was_exposed = Vec::from_iter(reached.iter().map(|it| path.usage(it.object).escaped));
        let mut trace = match &body {
            Some((function, body)) => {
                let span = path.functions.program.function(*function).span;
                let call = Invocation { function: *function, this: None, args: args.clone(), captures: None, span };
                super::trace(path, body, &call, sizes, wants_prints)
            }
            None => {
                args.iter().for_each(|arg| unseen::pass_by_value(path, arg));
                Trace::default()
            }
        };
        let is_lost = |(it, was_exposed): &(&Reached, bool)| {
            let usage = path.usage(it.object);
            path.is_over || usage.handed_on || (usage.escaped && !was_exposed)
        };
        trace.escaped = reached.iter().zip(was_exposed).filter(is_lost).map(|(it, _)| it.object).collect();
        trace
    };
    let inputs = body.as_ref().map(|(kernel, _)| reuse::Inputs::of(path, *kernel, sizes, &args));
    let trace = inputs.as_ref().and_then(|inputs| past.find(path, inputs)).unwrap_or_else(|| {
        let trace = path.within(path.state.clone(), run).1;
        inputs.into_iter().for_each(|inputs| past.keep(path, inputs, &trace));
        trace
    });
    summarise(path, trace, reached)
}

/// Notes all that an argument leads to. A null or never-set pointer becomes an object, so that its use is seen.
fn reach(
    path: &mut Path,
    arg: &Passed,
    reached: &mut Vec<Reached>,
    stand_ins: &mut Vec<(Pointer, Type, Value)>,
) -> Passed {
    // Any other place is taken by reference.
    let is_struct = arg.passing == Passing::Expiring;
    let ty = if arg.is_place() && !is_struct { path.unit.pointer_to(arg.ty) } else { arg.ty };
    let (argument, mut passed, mut waiting) =
        (Argument { ty, ..arg.with_value(arg.value.clone()) }, arg.clone(), Vec::new());
    let mut stand_in = |path: &mut Path, value: &Value, ty: Type| {
        let pointee = path.unit.element(ty).filter(|_| value.is_empty())?;
        let object = path.world.outside_object(pointee, None);
        if value.is_null() {
            path.world.object_mut(object).address = Some(0.into());
        }
        reached.push(Reached { object, argument: argument.clone(), value: value.clone() });
        Some(Value::pointer(object, pointee))
    };
    match &arg.value {
        Value::Pointer(copy) if is_struct => {
            let contents = path.world.contents(&path.state, copy.object).into_owned();
            for cell in &contents.cells {
                match stand_in(path, &cell.value, cell.ty) {
                    Some(value) => {
                        stand_ins.push((Pointer { offset: cell.offset.clone(), ..copy.clone() }, cell.ty, value))
                    }
                    None => waiting.push(cell.value.clone()),
                }
            }
            let offsets = (0..path.unit.room_of(arg.ty).min(MAX_ARGUMENT_BYTES) as i64).step_by(8);
            waiting.extend(
                offsets.filter_map(|offset| path.world.revealed_pointer(contents.fill_at(offset), offset).cloned()),
            );
        }
        value => match stand_in(path, value, arg.ty) {
            Some(value) => passed.value = value,
            None => waiting.push(value.clone()),
        },
    }
    follow(path, &argument, waiting, reached);
    passed
}

fn follow(path: &mut Path, argument: &Argument, mut waiting: Vec<Value>, reached: &mut Vec<Reached>) {
    let mut closures = 0;
    while let Some(value) = waiting.pop() {
        if let Value::Function(id, captures) = &value
            && closures < MAX_REACHED
        {
            // The kernel gets a copy of each capture, but of the lambda's object only the address.
            let (copied, this) =
                captures.split_at(captures.len().saturating_sub(usize::from(path.functions.program.borrows_this(*id))));
            let places = copied.iter().filter_map(Value::as_pointer);
            waiting.extend(
                places
                    .flat_map(|it| bytes::held(path, it, Some(path.unit.room_of(it.pointee) as i64)))
                    .chain(this.iter().cloned()),
            );
            closures += 1;
        }
        let targets = path.targets(&value);
        for pointer in &targets {
            let object = pointer.object;
            if reached.iter().any(|known| known.object == object)
                && (pointer.scaled().is_none() || reached.len() >= MAX_REACHED / 2)
            {
                continue;
            }
            if reached.len() >= MAX_REACHED {
                path.escape(&value);
                continue;
            }
            waiting.extend(bytes::held(path, &Pointer::to(object, Type::VOID), None));
            path.mark(object, |usage| usage.transferred = true);
            // One of several alternatives is not surely used.
            let value = if targets.len() > 1 { Value::Unknown } else { Value::Pointer(pointer.clone()) };
            reached.push(Reached { object, argument: argument.clone(), value });
        }
    }
}

fn summarise(path: &Path, trace: Trace, reached: Vec<Reached>) -> Footprint {
    let mut footprint = Footprint { prints: trace.prints, is_cut_short: trace.is_cut_short, ..Footprint::default() };
    for Reached { object, argument, value } in reached {
        let (usage, accesses) =
            (path.usage(object), Vec::from_iter(trace.accesses.iter().filter(|it| it.touch.object == object)));
        if !value.is_empty() && !path.is_pageable(object) {
            footprint.buffers.push(Argument { value: Value::pointer(object, Type::VOID), ..argument.clone() });
        }
        let is_lost = if usage.escaped { !trace.is_complete } else { trace.escaped.contains(&object) };
        footprint.kept.extend((usage.escaped && trace.escaped.contains(&object)).then_some(object));
        let first = accesses.iter().find(|access| access.certain).or(accesses.first());
        if first.is_some() || is_lost {
            let read = accesses.iter().find(|access| !access.touch.write && access.certain);
            let read = read.filter(|_| !is_lost && !usage.written && !accesses.iter().any(|access| access.overwrites));
            let end =
                |Traced { touch, .. }: &Traced| touch.extent.start.plus(touch.extent.length.as_ref()?)?.as_constant();
            footprint.uses.push(DeviceUse {
                access: read.or(first).map(|access| access.span),
                reads_first: read.is_some(),
                reach: accesses.iter().filter(|it| it.certain && !it.touch.unbounded).filter_map(|it| end(it)).max(),
                tests: accesses.iter().any(|access| access.is_test),
                values_read: accesses
                    .iter()
                    .filter(|it| !it.touch.write && !it.is_test)
                    .map(|it| it.touch.extent.clone())
                    .collect(),
                bound: accesses.iter().find_map(|access| access.bound.clone()),
                offsets: accesses.iter().map(|access| access.offset.clone()).collect(),
                certain: first.is_some_and(|access| access.certain),
                ..DeviceUse::of(path.site(argument.span), symbol!(""), argument, value)
            });
        }
        if is_lost {
            footprint.escaped.push(object);
            footprint.changed.push((object, true));
        }
    }
    for Traced { touch, .. } in trace.accesses {
        if path.object(touch.object).space == Space::Stack && !path.usage(touch.object).registered {
            continue;
        }
        match touch.write {
            true => footprint.changed.push((touch.object, trace.stores_pointers.contains(&touch.object))),
            false => footprint.read.push(touch.object),
        }
        footprint.touches.push(touch);
    }
    footprint
}

impl Footprint {
    pub fn apply(&self, path: &mut Path) {
        self.escaped.iter().for_each(|id| path.mark(*id, Usage::escape));
        self.kept.iter().for_each(|id| path.mark(*id, |usage| usage.handed_on = true));
        // Only the first read of unwritten memory is worth a finding.
        self.read.iter().for_each(|id| path.mark(*id, |usage| (usage.consumed, usage.written) = (true, true)));
        for &(id, has_pointers) in &self.changed {
            if has_pointers {
                bytes::forget_object(path, id)
            } else {
                bytes::forget_numbers(path, id)
            }
            path.mark(id, |usage| usage.consumed = usage.escaped);
        }
    }
}
