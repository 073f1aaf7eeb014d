//! A launch in concrete numbers, for the simulator. Inputs get values that the path allows.

use crate::invariants::members;
use crate::memory::{ObjectId, cells};
use crate::path::Path;
use crate::run::Passed;
use crate::thread::Sizes;
use crate::value::{Pointer, Value};
use cuda_lint_ir::FunctionId;
use cuda_lint_kernel::{Buffer, Input, Launch, Number, Pick};
use cuda_lint_models::Space;
use cuda_lint_numbers::{Poly, Sym, Witness};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::Type;
use std::collections::BTreeSet;

/// Lambdas can capture each other.
const MAX_DEPTH: usize = 4;

struct Description<'d, 'a, 'p> {
    path: &'d Path<'a, 'p>,
    witness: Witness<'d>,
    buffers: Vec<ObjectId>,
    picks: Vec<(Sym, i64)>,
    /// The inputs that the grid is made from.
    of_grid: Vec<Sym>,
}

pub(super) fn describe(
    path: &Path,
    kernel: FunctionId,
    sizes: &Sizes,
    shared_bytes: Option<Poly>,
    args: &[Passed],
    span: Span,
) -> Launch {
    let mut it = Description {
        path,
        witness: Witness::new(&path.world.numbers, &path.state.facts),
        buffers: Vec::new(),
        picks: Vec::new(),
        of_grid: sizes.grid.iter().flatten().flat_map(|size| path.world.numbers.parts(size)).collect(),
    };
    let [grid, block] = [&sizes.grid, &sizes.block].map(|sizes| sizes.each_ref().map(|size| it.number(size.as_ref()?)));
    let shared_bytes = shared_bytes.and_then(|bytes| it.number(&bytes));
    let mut input = |arg: &Passed| match &arg.value {
        Value::Pointer(place) if arg.is_place() && path.unit.as_record(arg.ty).is_some() => it.record(place, arg.ty, 0),
        value => it.scalar(value, arg.ty, 0),
    };
    let args = args.iter().map(&mut input).collect();
    it.picks.sort_unstable();
    it.picks.dedup();
    let picks = it.picks.iter().map(|&(sym, value)| Pick { name: name_of(path, sym), value }).collect();
    let [of_grid, of_block] = [&sizes.grid[0], &sizes.block[0]]
        .map(|size| BTreeSet::from_iter(size.iter().flat_map(|size| it.witness.picks(size))));
    Launch {
        span: Some(span),
        grid,
        block,
        shared_bytes,
        args,
        picks,
        grid_follows_block: !of_grid.is_empty() && of_grid == of_block,
        wide_allocations: it.buffers.iter().filter_map(|id| wide_allocation(path, *id)).collect(),
        ..Launch::unknown(kernel, 0)
    }
}

fn wide_allocation(path: &Path, id: ObjectId) -> Option<Span> {
    let origin = path.object(id).origin.as_ref()?.visible();
    origin.call.as_ref().map_or(&path.entry, |call| &call.callee).widens_product.then_some(origin.span)
}

impl Description<'_, '_, '_> {
    fn number(&mut self, poly: &Poly) -> Option<Number> {
        if let Some(value) = self.path.world.numbers.value(poly, &self.path.state.facts) {
            return Some(Number { value, guessed: false });
        }
        self.picks.extend(self.witness.picks(poly));
        self.witness.of(poly).map(|value| Number { value, guessed: true })
    }

    fn record(&mut self, place: &Pointer, ty: Type, depth: usize) -> Input {
        let (path, mut parts) = (self.path, Vec::new());
        for cell in path.state.contents(place.object).into_iter().flat_map(|contents| &contents.cells) {
            let offset = cell.offset.minus(&place.offset).and_then(|it| u64::try_from(it.as_constant()?).ok());
            parts.extend(
                offset
                    .filter(|at| *at < path.unit.room_of(ty))
                    .map(|at| (at, self.scalar(&cell.value, cell.ty, depth))),
            );
        }
        parts.sort_by_key(|(offset, _)| *offset);
        Input::Record(parts)
    }

    fn scalar(&mut self, value: &Value, ty: Type, depth: usize) -> Input {
        let path = self.path;
        match path.resolve(value.clone()) {
            value if value.is_null() && path.unit.is_pointer(ty) => Input::Null,
            Value::Int(int) if path.unit.is_integer(ty) => self.number(&int.poly).map_or(Input::Unknown, Input::Int),
            Value::Pointer(pointer) => Input::Pointer(self.buffer(&pointer)),
            Value::Function(id, captures) if depth < MAX_DEPTH => {
                Input::Callable(id, captures.iter().map(|it| self.captured(it, depth + 1)).collect())
            }
            _ => Input::Unknown,
        }
    }

    fn captured(&mut self, address: &Value, depth: usize) -> Input {
        match address {
            Value::Pointer(place) if self.path.unit.is_aggregate(place.pointee) => {
                self.record(place, place.pointee, depth)
            }
            Value::Pointer(place) => {
                self.scalar(&cells::stored(self.path, address).unwrap_or_default(), place.pointee, depth)
            }
            _ => Input::Unknown,
        }
    }

    fn buffer(&mut self, pointer: &Pointer) -> Buffer {
        let (path, object) = (self.path, self.path.object(pointer.object));
        let id = self.buffers.iter().position(|known| *known == pointer.object).unwrap_or_else(|| {
            self.buffers.push(pointer.object);
            self.buffers.len() - 1
        });
        let size = object
            .size
            .as_ref()
            .filter(|size| size.is_exact() && !path.is_pageable(pointer.object) && path.at.guessed_rounds == 0);
        // Nothing ties one tensor's size to another's but the program's own checks.
        let is_tied =
            |(sym, _)| path.world.numbers.equals_of(sym, &path.state.facts).iter().any(|it| self.of_grid.contains(it));
        let size = size.filter(|size| object.tensor.is_none() || self.witness.picks(&size.poly).all(is_tied));
        let (offset, size) = (self.number(&pointer.offset), size.and_then(|size| self.number(&size.poly)));
        Buffer { id, offset, size, allocated: object.origin.as_ref().map(|origin| origin.visible().span) }
    }
}

/// The member that the input was read from, or else the oldest variable that holds it.
fn name_of(path: &Path, input: Sym) -> Symbol {
    let member =
        path.world.found(input).and_then(|found| members::locate(path, found.holder, &found.offset)?.members.pop());
    let holds = |id: &ObjectId| {
        let held = cells::stored(path, &Value::pointer(*id, Type::VOID));
        let object = path.object(*id);
        object.space == Space::Stack
            && !object.name.is_empty()
            && !path.unit.is_aggregate(object.ty)
            && held.as_ref().and_then(|it| it.as_int()?.poly.as_sym()) == Some(input)
    };
    let of_tensor = path.world.argument_holding(input).map(|tensor| {
        let what = if member.is_some_and(|it| it.name == "numel_") { "numel()" } else { "size(…)" };
        path.world.name_of(input).unwrap_or_else(|| format!("{tensor}.{what}").as_str().into())
    });
    of_tensor
        .or(member.map(|it| it.name))
        .or(path.world.name_of(input))
        .or_else(|| Some(path.object(path.state.objects().find(holds)?).name))
        .unwrap_or(symbol!(""))
}
