//! Allocating and freeing.

use super::{Host, ordering, reachability};
use crate::event::{Allocate, Argument, Event, Free};
use crate::measure::{Int, Measure};
use crate::memory::{Fill, Freed, Life, Object, ObjectId, Usage, bytes, cells, choice};
use crate::path::Path;
use crate::run::library::{ModelCall, store_out};
use crate::run::{Invocation, Passed, Side, access, unseen};
use crate::state::{Extent, Touch, WorkKind};
use crate::value::{Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{Allocator, Effect, HandleKind, Role, Space};
use cuda_lint_numbers::{Definition, Fact, Poly};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::{Type, TypeKind};
use std::rc::Rc;

/// Rows are padded to at least this many bytes.
const LEAST_PITCH: i64 = 256;

pub(super) fn create<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    space: Space,
    allocator: Allocator,
    name: Symbol,
    span: Span,
) -> ObjectId {
    let space = host.analyzer.environment.space_of(space, allocator);
    let mut object = Object::new(
        space,
        Type::VOID,
        if space == Space::Heap { Fill::Undefined } else { path.world.unknown_fill(None) },
    );
    (object.allocator, object.name, object.origin) = (Some(allocator), name, Some(path.site(span)));
    (object.device, object.is_placed) =
        (path.state.device.current.clone(), path.state.device.is_chosen || host.from_main);
    let id = path.create(object);
    if space.is_cuda() || allocator.is_cuda() {
        host.allocations.push(id);
        host.emit(path, Event::GpuUsed);
    }
    id
}

fn product(path: &mut Path, a: &Int, b: &Int) -> Int {
    let measure = [a, b].into_iter().map(|int| &int.measure).find(|measure| !matches!(measure, Measure::Plain));
    Int {
        poly: path.world.numbers.binary(BinaryOp::Mul, &a.poly, &b.poly),
        measure: measure.cloned().unwrap_or(Measure::Plain),
    }
}

/// The 32-bit product of which a size is a multiple, and whether that is known not to fit.
fn narrow_factor(path: &Path, size: &Poly) -> Option<(Span, bool)> {
    let (numbers, facts) = (&path.world.numbers, &path.state.facts);
    let is_input = |sym| *numbers.definition(sym) == Definition::Input;
    let is_free = |it: &Poly| it.syms().all(is_input) && numbers.range(it, facts).1 >= 1 << 16;
    let (_, factors, span) = path.world.narrow_products.iter().find(|(product, factors, _)| {
        let is_rest = |rest: Poly| rest.as_constant().map_or(factors.is_some(), |each| (1..=64).contains(&each));
        size.divided_exactly(product).is_some_and(is_rest)
            && factors
                .as_ref()
                .is_none_or(|it| it.iter().all(is_free) && numbers.range(product, facts).1 > i32::MAX.into())
    })?;
    Some((*span, factors.is_none()))
}

pub(super) fn allocate<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) -> Option<Value> {
    let (model, extent) = (call.model, call.passed(Role::Parameters));
    let mut size = call.int(Role::Size).cloned();
    if model.position(Role::Count).is_some() {
        size = size.zip(call.int(Role::Count)).map(|(size, count)| product(path, &size, count));
    }
    let row = extent.map_or(size.clone(), |extent| access::member(path, extent, &["width"]).as_int().cloned());
    let has_pitch = extent.is_some() || model.position(Role::PitchOut).is_some();
    let pitch = has_pitch.then(|| Int::bytes(path.world.numbers.fresh(Definition::Lost, (LEAST_PITCH, i64::MAX))));
    if let Some(pitch) = &pitch {
        size = call.int(Role::Rows).map(|rows| product(path, pitch, rows));
        store_out(path, host, call.get(Role::PitchOut), Type::SIZE, Value::Int(pitch.clone()));
    }
    let pool = call.get(Role::Pool).filter(|_| call.get(Role::Stream).is_some());
    let space = pool.map_or(model.space, |pool| ordering::space_of_pool(path, &pool.value));
    let id = create(path, host, space, model.allocator, call.name, call.span);
    if let Some((product, wraps)) =
        size.as_ref().filter(|_| space.is_cuda()).and_then(|it| narrow_factor(path, &it.poly))
    {
        host.emit(path, Event::NarrowSize { allocation: &path.site(call.span), product, wraps });
    }
    let stream_ordered = model.asynchronous || !path.state.streams.capturing.is_empty();
    let object = path.world.object_mut(id);
    (object.size, object.size_span) = (size, call.get(Role::Size).map(|size| size.span));
    (object.row, object.stream_ordered) = (row.filter(|_| has_pitch), stream_ordered);
    object.pitch = pitch.as_ref().map(|pitch| pitch.poly.clone());
    if model.zeroes {
        let contents = path.contents_mut(id);
        (contents.fill, contents.usage.written) = (Fill::Zero, true);
    }
    if model.effect == Effect::Reallocate {
        unseen::pass_by_value(path, call.passed(Role::Pointer)?);
        bytes::forget_object(path, id);
    }
    let Some(out) = call.passed(Role::Out) else { return Some(Value::pointer(id, Type::VOID)) };
    match extent.zip(pitch) {
        Some((extent, pitch)) => {
            let [width, height] = ["width", "height"].map(|name| access::member(path, extent, &[name]));
            for (name, value) in [
                ("ptr", Value::pointer(id, Type::VOID)),
                ("pitch", Value::Int(pitch)),
                ("xsize", width),
                ("ysize", height),
            ] {
                match access::member_place(path, out, &[name]) {
                    Some((place, ty)) => store_out(path, host, Some(&out.with_value(Value::Pointer(place))), ty, value),
                    None => path.escape(&value),
                }
            }
        }
        None => store_pointer(path, host, call, out, id),
    }
    Some(Value::int(0))
}

/// A block from a pool of the project's own, if the call is of one. The pool still knows it, and may have filled it.
pub(super) fn from_pool<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &Invocation) -> Option<Value> {
    let (pool, function) =
        (crate::ownership::pool(path.functions, call.function)?, path.functions.program.function(call.function));
    let (ty, size) = (path.unit.element(function.instance()?.result)?, pool.size.and_then(|at| call.args.get(at)));
    let bytes = size.and_then(|size| size.peek(path).as_int().cloned());
    let id = create(path, host, pool.space, Allocator::Library, function.name, call.span);
    let object = path.world.object_mut(id);
    (object.ty, object.size, object.size_span, object.is_placed) = (ty, bytes, size.map(|size| size.span), false);
    object.is_pooled = true;
    path.mark(id, Usage::escape);
    Some(Value::pointer(id, ty))
}

fn store_pointer<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    out: &Passed,
    id: ObjectId,
) {
    let (unit, target) = (path.unit, out.with_value(choice::settle(path, &out.value)));
    let written = out.origin.as_ref().map(|variable| Argument::new(target.value.clone(), variable.ty, variable.span));
    let holder = out.origin.as_ref().and_then(|variable| variable.address.as_pointer());
    let written_is_copy = holder.is_some_and(|holder| path.object(holder.object).is_parameter);
    let event = Allocate { site: path.site(call.span), function: call.name, target, written, written_is_copy };
    host.emit(path, Event::Allocate(&event));
    let place = event.target.value.as_pointer();
    let held = place.map(|place| place.address_of().map_or(place.pointee, |taken| taken.ty));
    let is_number = |ty| {
        matches!(unit.kind(unit.innermost_element(ty)), TypeKind::Float { .. } | TypeKind::Int { bytes: 2..8, .. })
    };
    let is_misplaced = event.written.as_ref().and_then(|it| unit.element(it.ty)).or(held).is_some_and(is_number);
    if event.target.value.is_empty() || is_misplaced {
        // The call fails or overwrites a number, and we cannot tell which pointer it was meant to set.
        out.origin.iter().for_each(|variable| unseen::forget(path, &variable.as_place()));
        return [event.target.value, Value::pointer(id, Type::VOID)].iter().for_each(|value| path.escape(value));
    }
    let element = held.and_then(|ty| unit.element(ty)).unwrap_or(Type::VOID);
    path.world.object_mut(id).ty = element;
    store_out(path, host, call.get(Role::Out), Type::VOID_POINTER, Value::pointer(id, element));
}

/// The calls that say something of memory that exists.
pub(super) fn declare<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let Some(memory) = call.get(Role::Pointer) else { return };
    if call.model.effect == Effect::Assume {
        let (space, site) =
            (host.analyzer.environment.space_of(call.model.space, Allocator::Library), path.site(call.span));
        // Storage that took the place of registered memory may be that same memory.
        let is_sure = space != Space::Heap || !path.state.has_registered;
        return memory.value.each_pointer(&mut |pointer| {
            let object = path.world.object_mut(pointer.object);
            if object.space == Space::Unknown && is_sure {
                (object.space, object.origin) = (space, Some(site.clone()));
            }
        });
    }
    if call.model.effect == Effect::Unregister {
        let whole = memory.value.as_pointer().filter(|pointer| pointer.offset.as_constant() == Some(0));
        whole.into_iter().for_each(|pointer| path.mark(pointer.object, |usage| usage.registered = false));
        return host.may_wait(path);
    }
    path.state.has_registered = true;
    memory.value.each_pointer(&mut |pointer| path.mark(pointer.object, |usage| usage.registered = true));
    store_out(path, host, call.get(Role::Out), Type::VOID_POINTER, memory.value.clone());
}

pub(super) fn free_call<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    let held = call.get(Role::PointerAt).and_then(|place| {
        let value = cells::load(path, place.value.as_pointer()?, Type::VOID_POINTER);
        Some(Argument::new(path.resolve(value), Type::VOID_POINTER, place.span))
    });
    let (Some(pointer), model) = (call.get(Role::Pointer).or(held.as_ref()), call.model) else { return };
    let stream_ordered = pointer.value.as_pointer().is_some_and(|pointer| path.object(pointer.object).stream_ordered);
    let waits = model.waits || (!model.on_host && !model.asynchronous && model.handle_kind().is_none());
    if waits && !pointer.value.is_null() && !stream_ordered {
        path.state.streams_mut().drain();
    }
    // A captured free happens when the graph runs.
    if model.asynchronous && !path.state.streams.capturing.is_empty() {
        return path.escape(&pointer.value);
    }
    if let Some(freed) = pointer.value.as_pointer().filter(|it| model.asynchronous && path.freed(it.object).is_none()) {
        let stream = call.get(Role::Stream).map(|it| &it.value);
        let mut work = ordering::work(path, host, WorkKind::Free, call.name, call.span, stream);
        let length = path.object(freed.object).size.as_ref().map(|size| size.poly.clone());
        let extent = Extent { start: 0.into(), length, dense: true };
        let object = freed.object;
        work.touches.push(Touch { object, extent, write: true, atomic: false, placed: true, unbounded: false });
        ordering::enqueue(path, host, work, false, false);
    }
    let event = |path: &Path, pointer| Free {
        site: path.site(call.span),
        function: call.name,
        name_span: Some(call.name_span),
        frees: model.allocator,
        pointer,
    };
    let first = event(path, pointer.clone());
    free(path, host, first);
    if let Some(value) = call.passed(Role::Pointer).and_then(|passed| merge_alternatives(path, passed)) {
        let second = event(path, Argument { value, ..pointer.clone() });
        free(path, host, second);
    }
}

/// Makes a variable that holds one of several allocations hold a stand-in, which is then surely freed whichever it was.
fn merge_alternatives(path: &mut Path, freed: &Passed) -> Option<Value> {
    let variable = freed.origin.as_ref().filter(|variable| path.unit.is_pointer(variable.ty))?;
    let (place, (targets, whole)) =
        (variable.address.as_pointer()?, path.world.targets(&freed.value, &path.state.facts));
    if !whole || targets.len() < 2 || targets.iter().any(|target| target.offset.as_constant() != Some(0)) {
        return None;
    }
    let stand_in = choice::settle(path, &freed.value);
    cells::store(path, place, variable.ty, stand_in.clone());
    Some(stand_in)
}

pub(super) fn delete<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    pointer: &Passed,
    is_array: bool,
    span: Span,
) {
    let (function, frees) = if is_array { ("delete[]", Allocator::NewArray) } else { ("delete", Allocator::New) };
    let pointer = pointer.with_value(pointer.value.clone());
    let event = Free { site: path.site(span), function: function.into(), name_span: None, frees, pointer };
    free(path, host, event);
}

fn free<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, mut free: Free) {
    let (targets, whole) = path.world.targets(&free.pointer.value, &path.state.facts);
    let is_certain = !matches!(path.resolve(free.pointer.value.clone()), Value::Choice(_));
    path.state.has_freed = true;
    // A pointer from outside may be one that the run has put there by another route.
    if !whole || targets.iter().any(|it| !path.object(it.object).distinct) {
        host.first_unexposed = path.world.next_object();
    }
    let [target] = &targets[..] else {
        if targets.is_empty() && is_certain {
            host.emit(path, Event::Free(&free));
        }
        for target in targets {
            path.escape(&Value::Pointer(target.clone()));
            path.contents_mut(target.object).life = Life::Unsure;
        }
        return;
    };
    free.pointer.value = Value::Pointer(target.clone());
    let found_in = path.object(target.object).found.as_ref().map(|found| found.holder);
    host.learn(path, target.object);
    // With null as the alternative, the path that freed it may be the one that cleared the pointer.
    if is_certain || (whole && path.state.is_alive(target.object)) {
        host.emit(path, Event::Free(&free));
    }
    if is_refused(path, target, free.frees) {
        // It may have been meant to free the pointer that it was given the address of.
        bytes::escape_held(path, target, Some(8));
        return path.escape(&free.pointer.value);
    }
    // Unseen code is likely to replace a global that points to freed memory.
    found_in
        .filter(|holder| path.object(*holder).permanent)
        .into_iter()
        .for_each(|global| _ = path.contents_mut(global));
    reachability::drop_values(path, host, &Pointer::to(target.object, Type::VOID), None);
    let freed = Freed { by_owner: may_count_owners(path), site: free.site, by: free.function, allocator: free.frees };
    let (fill, contents) = (path.world.unknown_fill(None), path.contents_mut(target.object));
    contents.life = Life::Unsure;
    if whole && target.offset.as_constant() == Some(0) {
        (contents.life, contents.cells, contents.regions, contents.fill) =
            (Life::Freed(Rc::new(freed)), Vec::new(), Vec::new(), fill);
    }
}

/// Whether a free leaves the object as it is: the memory is gone already, or is not that function's to free.
fn is_refused(path: &Path, target: &Pointer, frees: Allocator) -> bool {
    let object = path.object(target.object);
    let owner = match (object.allocator, object.space) {
        (_, Space::Stack | Space::Global) => return true,
        (Some(Allocator::Library), Space::Heap) | (None, Space::Heap) => Some(Allocator::Malloc),
        (None, Space::Device | Space::Managed) => Some(Allocator::Device),
        (None, Space::Pinned) => Some(Allocator::Pinned),
        (allocator, _) => allocator.filter(|it| *it != Allocator::Library),
    };
    let is_foreign = frees != Allocator::Library
        && owner.is_some_and(|owner| owner != frees && (owner.is_cuda() || frees.is_cuda()));
    is_foreign || path.freed(target.object).is_some_and(|first| object.allocator.is_some() || first.allocator == frees)
}

/// Whether the free lies in a destructor, or in a callee that came here by testing what it read or computed. A count of
/// owners is tested so, and the code that goes on may know that it is not the last.
fn may_count_owners(path: &Path) -> bool {
    let (site, numbers) = (path.site(path.functions.program.function(path.at.function.id).span), &path.world.numbers);
    let is_unknown_to_caller = |sym| *numbers.definition(sym) == Definition::Lost || path.world.found(sym).is_some();
    let tested = site.calls().last().into_iter().flat_map(|outermost| path.state.facts.since(&outermost.facts));
    let is_counted = |fact: &Fact| match fact {
        Fact::Within(core, ..) | Fact::Differs(core, _) => numbers.parts(core).into_iter().any(is_unknown_to_caller),
        _ => false,
    };
    site.calls().any(|call| call.callee.name.starts_with('~')) || tested.into_iter().any(is_counted)
}

pub(super) fn reset_device<'p>(path: &mut Path<'_, 'p>, host: &mut Host<'_, '_, 'p>, call: &ModelCall) {
    path.state.streams_mut().drain();
    let freed =
        Rc::new(Freed { site: path.site(call.span), by: call.name, allocator: Allocator::Device, by_owner: false });
    for &id in &host.allocations {
        let current = &path.state.device.current;
        // A library's own state is on the host.
        let is_of_device =
            path.object(id).handle_kind().is_none_or(|it| matches!(it, HandleKind::Stream | HandleKind::Event));
        let is_ended = call.model.effect == Effect::Reset && is_of_device;
        let life = if is_ended && current.is_some() && path.object(id).device == *current {
            Life::Freed(freed.clone())
        } else {
            Life::Unsure
        };
        if path.state.is_alive(id) {
            path.contents_mut(id).life = life;
        }
    }
}
