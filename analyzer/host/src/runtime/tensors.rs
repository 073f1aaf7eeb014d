//! The primitives of PyTorch's model, which is C++ in `torch.h`. They tie a tensor's members to its storage.

use super::Host;
use crate::event::{Event, TensorUse};
use crate::measure::{Int, Measure};
use crate::memory::{Fill, Freed, Life, Object, ObjectId, Tensor, bytes, cells};
use crate::path::Path;
use crate::run::library::ModelCall;
use crate::run::{Passed, Side, access, pointers};
use crate::value::{Pointer, Value};
use cuda_lint_ir::BinaryOp;
use cuda_lint_models::{Allocator, Role, Space, TensorEffect};
use cuda_lint_numbers::{Definition, NATURAL, Poly};
use cuda_lint_sema::{Type, Unit};
use std::rc::Rc;

/// The model numbers its element types so that this divides a number into the type's size.
const TYPES_PER_SIZE: i64 = 64;

/// How many sizes the model keeps. Their number and their product follow them.
const MAX_AXES: i64 = 6;
/// How many axes of its tensors a run ties to their counts.
const MAX_FACTORS: usize = 64;

/// Whether it is a tensor, or an optional one.
pub(crate) fn is_tensor(unit: &Unit, ty: Type) -> bool {
    let class = unit.as_record(unit.without_reference(ty)).filter(|class| unit.is_model(*class));
    class.is_some_and(|class| ["owner_", "tensor_"].iter().any(|member| unit.field(class, (*member).into()).is_some()))
}

pub(super) fn apply<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    call: &ModelCall,
    effect: TensorEffect,
) -> Option<Value> {
    let (first, number) =
        (call.passed.first(), |index: usize| Some(call.args.get(index)?.value.as_int()?.poly.clone()));
    let used = match effect {
        TensorEffect::ElementSize => return Some(Value::Int(Int::bytes(element_size(path, number(0))))),
        TensorEffect::DispatchCase => {
            let size = number(0).and_then(|size| size.as_constant());
            (!host.dispatches.should_run(path, size, call.span)).then(|| path.resume(None));
            return None;
        }
        TensorEffect::Make => return make(path, first?, call),
        TensorEffect::View => return view(path, first?, call.passed.get(1)?),
        TensorEffect::Ends => return end(path, first?, call),
        TensorEffect::Data => return use_as(path, first?, number(1)?),
        TensorEffect::Size => {
            let length = size(path, first?, number(1)?)?;
            note_factor(path, first?, &length);
            return Some(length);
        }
        TensorEffect::TakeSizes => return take_sizes(path, first?, &call.args.get(1)?.value, number(2)),
        TensorEffect::AsksDevice => TensorUse::AsksDevice,
        TensorEffect::AsksLayout => TensorUse::AsksLayout,
        TensorEffect::AsksElement => TensorUse::AsksElementSize,
        TensorEffect::MadeDense => TensorUse::MadeDense,
        TensorEffect::Imitated => TensorUse::Imitated,
    };
    let (data, site) = (access::member(path, first?, &["data_"]), path.site(call.span));
    storage(path, first?);
    for pointer in path.targets(&data) {
        let id = path.object(pointer.object).tensor.as_ref().map_or(pointer.object, |tensor| tensor.base);
        host.emit(path, Event::Tensor(used, id, &site));
    }
    None
}

fn member(path: &mut Path, tensor: &Passed, names: &[&str]) -> Poly {
    let value = access::member(path, tensor, names);
    value.as_int().map_or_else(|| path.world.lost_number(), |int| int.poly.clone())
}

fn element_size(path: &mut Path, code: Option<Poly>) -> Poly {
    let numbers = &mut path.world.numbers;
    match code.as_ref().map(|code| (code, numbers.value(code, &path.state.facts))) {
        Some((_, Some(code))) if code >= TYPES_PER_SIZE => (code / TYPES_PER_SIZE).into(),
        Some((code, _)) => numbers.defined(Definition::ElementSize(code.clone()), (1, 16)),
        None => numbers.fresh(Definition::Lost, (1, 16)),
    }
}

/// Gives storage what its tensor's members say.
fn describe(path: &mut Path, tensor: &Passed, id: ObjectId, base: ObjectId) -> Rc<Tensor> {
    let [device, dense, count, code] = [&["device_", "number_"][..], &["dense_"], &["sizes_", "numel_"], &["type_"]]
        .map(|names| member(path, tensor, names));
    let element = element_size(path, Some(code));
    let bytes = path.world.numbers.binary(BinaryOp::Mul, &count, &element);
    let described = Rc::new(Tensor { device, dense, count, element, base });
    let object = path.world.object_mut(id);
    (object.tensor, object.size) =
        (Some(described.clone()), (id == base).then_some(Int { poly: bytes, measure: Measure::Bytes }));
    described
}

/// None if the tensor may be one of several.
fn storage(path: &mut Path, tensor: &Passed) -> Option<ObjectId> {
    let id = access::member(path, tensor, &["data_"]).as_pointer()?.object;
    if path.object(id).tensor.is_none() {
        describe(path, tensor, id, id);
    }
    Some(id)
}

fn set(path: &mut Path, tensor: &Passed, name: &str, object: ObjectId) -> Option<Value> {
    let (place, ty) = access::member_place(path, tensor, &[name])?;
    cells::store(path, &place, ty, Value::pointer(object, Type::VOID));
    Some(Value::Unknown)
}

fn make(path: &mut Path, tensor: &Passed, call: &ModelCall) -> Option<Value> {
    let device = member(path, tensor, &["device_", "number_"]);
    let is_pinned = call.get(Role::Flags).and_then(|flag| path.world.truth(&flag.value, &path.state.facts));
    let space = match (path.world.numbers.is_natural(&device, &path.state.facts), is_pinned) {
        (Some(true), _) => Space::Device,
        (Some(false), Some(true)) => Space::Pinned,
        (Some(false), Some(false)) => Space::Heap,
        _ => Space::Unknown,
    };
    let site = path.site(call.span);
    let name = site.calls().take_while(|it| it.callee.is_model).last().map_or(call.name, |it| it.callee.name);
    let object = Object::new(space, Type::VOID, path.world.unknown_fill(None));
    let id = path.create(Object { name, origin: Some(site), allocator: Some(Allocator::Library), ..object });
    describe(path, tensor, id, id);
    let owner = path.create(Object::new(Space::Handle, Type::VOID, Fill::Zero));
    cells::store(path, &Pointer::to(owner, Type::VOID), Type::VOID_POINTER, Value::pointer(id, Type::VOID));
    set(path, tensor, "owner_", owner);
    set(path, tensor, "data_", id)
}

/// Which elements a view shares with its base is not kept, so it gets storage that stands for them.
fn view(path: &mut Path, view: &Passed, of: &Passed) -> Option<Value> {
    let (base, data) = (storage(path, of), access::member(path, of, &["data_"]));
    crate::run::unseen::pass_by_value(path, &Passed::value(data, Type::VOID_POINTER, of.span));
    let id = path.world.outside_object(Type::VOID, base);
    let root = base.and_then(|base| Some(path.object(base).tensor.as_ref()?.base));
    let root = root.unwrap_or_else(|| path.world.outside_object(Type::VOID, None));
    describe(path, view, id, root);
    set(path, view, "data_", id)
}

/// `data_ptr<T>()` throws unless the elements are of that type. `size` is 0 for a pointer to `void`.
fn use_as(path: &mut Path, tensor: &Passed, size: Poly) -> Option<Value> {
    let id = storage(path, tensor).filter(|_| size.as_constant().is_some_and(|size| size > 0))?;
    let gap = path.object(id).tensor.as_ref()?.element.minus(&size)?;
    if path.world.numbers.decide(BinaryOp::Eq, &gap, &path.state.facts).is_none() {
        path.world.numbers.assume(BinaryOp::Eq, &gap, &mut path.state.facts);
    }
    None
}

/// A negative axis is counted from the last.
fn size(path: &mut Path, sizes: &Passed, axis: Poly) -> Option<Value> {
    let (axis, rank) = (path.world.numbers.value(&axis, &path.state.facts)?, member(path, sizes, &["dim_"]));
    let from_first =
        if axis < 0 { path.world.numbers.value(&rank, &path.state.facts).map(|rank| rank + axis) } else { Some(axis) };
    if let Some(axis) = from_first {
        let place =
            pointers::part(path, &sizes.value, 8 * Some(axis).filter(|it| (0..MAX_AXES).contains(it))?, Type::SIZE);
        return Some(cells::load(path, place.as_pointer()?, Type::SIZE));
    }
    let numbers = &mut path.world.numbers;
    let is_input = rank.as_sym().is_some_and(|sym| *numbers.definition(sym) == Definition::Input);
    is_input.then(|| Value::int(numbers.input_for(rank, axis, NATURAL)))
}

/// The count of an argument's elements is an input of its own, but a multiple of each axis.
fn note_factor(path: &mut Path, sizes: &Passed, length: &Value) {
    let factor = member(path, sizes, &["numel_"]).as_sym().zip(length.as_int().map(|it| it.poly.clone()));
    let factors = &mut path.world.factors;
    factors.extend(factor.filter(|it| factors.len() < MAX_FACTORS && !factors.contains(it)));
}

fn take_sizes(path: &mut Path, sizes: &Passed, items: &Value, count: Option<Poly>) -> Option<Value> {
    let list = sizes.value.as_pointer()?;
    bytes::forget(path, list, Some(8 * (MAX_AXES + 2)));
    let (count, mut product) = (count?.as_constant().filter(|count| *count <= MAX_AXES)?, Poly::from(1));
    let store = |path: &mut Path, slot: i64, number: Poly| {
        let place = Pointer { offset: list.offset.plus(&(8 * slot).into())?, ..list.clone() };
        cells::store(path, &place, Type::SIZE, Value::int(number));
        Some(Value::Unknown)
    };
    for axis in 0..count {
        let item = pointers::part(path, items, 8 * axis, Type::LONG);
        let size = cells::load(path, item.as_pointer()?, Type::LONG).as_int()?.poly.clone();
        product = path.world.numbers.binary(BinaryOp::Mul, &product, &size);
        store(path, axis, size);
    }
    store(path, MAX_AXES, count.into());
    store(path, MAX_AXES + 1, product)
}

/// Storage is freed with the last tensor that holds its owner.
fn end(path: &mut Path, tensor: &Passed, call: &ModelCall) -> Option<Value> {
    let (place, ty) = access::member_place(path, tensor, &["owner_"])?;
    let owner = cells::stored(path, &Value::Pointer(place.clone()))?.as_pointer()?.object;
    let id = cells::stored(path, &Value::pointer(owner, Type::VOID))
        .filter(|_| !path.usage(owner).escaped)?
        .as_pointer()?
        .object;
    cells::store(path, &place, ty, Value::int(0));
    let holds = |holder| {
        path.state.contents(holder).is_some_and(|it| it.cells.iter().any(|cell| cell.value.points_into(owner)))
    };
    let objects = Vec::from_iter(path.state.objects());
    if path.state.is_alive(id) && !objects.iter().copied().any(holds) {
        let freed = Freed { site: path.site(call.span), by: call.name, allocator: Allocator::Device, by_owner: true };
        path.contents_mut(id).life = Life::Freed(Rc::new(freed));
        path.state.memory.remove(owner.0);
    }
    path.world.steps += objects.len() / 16;
    None
}
