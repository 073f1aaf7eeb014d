//! A launch for the simulator: its numbers as formulas over the inputs, with values that the path allows.

use crate::invariants::members;
use crate::memory::{ObjectId, cells};
use crate::path::Path;
use crate::run::Passed;
use crate::thread::Sizes;
use crate::value::{Pointer, Value};
use cuda_lint_ir::FunctionId;
use cuda_lint_kernel::{Buffer, Formulas, Input, Launch, Number};
use cuda_lint_models::Space;
use cuda_lint_numbers::{Builder, Definition, Fact, Formula, Poly, Sym};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::Type;
use std::rc::Rc;

/// Lambdas can capture each other.
const MAX_DEPTH: usize = 4;

struct Description<'d, 'a, 'p> {
    path: &'d Path<'a, 'p>,
    builder: Builder<'d>,
    buffers: Vec<ObjectId>,
    numbers: Vec<Formula>,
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
        builder: Builder::new(&path.world.numbers, &path.state.facts),
        buffers: Vec::new(),
        numbers: Vec::new(),
        of_grid: sizes.grid.iter().flatten().flat_map(|size| path.world.numbers.parts(size)).collect(),
    };
    path.world.factors.iter().for_each(|(count, axis)| it.builder.add_factor(*count, axis));
    let [grid, block] = [&sizes.grid, &sizes.block].map(|sizes| sizes.each_ref().map(|size| it.number(size.as_ref()?)));
    // A threshold may keep small sizes from this launch.
    let is_guarded = || assumes_setting(path, |setting| path.world.thresholds.contains(&setting));
    let grid = grid.map(|size| size.filter(|size| *size != Number::sure(0) || !is_guarded()));
    let shared_bytes = shared_bytes.and_then(|bytes| it.number(&bytes));
    let mut input = |arg: &Passed| match &arg.value {
        Value::Pointer(place) if arg.is_place() && path.unit.as_record(arg.ty).is_some() => it.record(place, arg.ty, 0),
        value => it.scalar(value, arg.ty, 0),
    };
    let args = args.iter().map(&mut input).collect();
    let of_block = block.map(|size| Some(it.numbers[usize::from(size?.formula?)].clone()));
    let of_block_size = sizes.block.iter().flatten().flat_map(|size| path.world.numbers.parts(size));
    let found = it.of_grid.iter().copied().chain(of_block_size).filter_map(|sym| path.world.found(sym));
    let found = found.chain(it.buffers.iter().filter_map(|id| path.object(*id).found.as_ref()));
    let members = found.filter_map(|found| members::holder(path, found)).collect();
    let (system, values, inputs) = it.builder.finish();
    let widened = inputs.iter().enumerate().filter(|(_, input)| path.world.widened_inputs.contains(input));
    let formulas = Formulas {
        widened: widened.fold(0, |all, (index, _)| all | 1 << index),
        system,
        numbers: it.numbers,
        block: of_block,
        names: inputs.into_iter().map(|input| name_of(path, input)).collect(),
        has_unseen_tests: path.state.facts.all().any(|fact| matches!(fact, Fact::Opaque)),
        tests_addresses: path.world.tests_addresses,
        is_in_loop: path.at.is_in_loop,
    };
    // The outermost, so that a dispatch's lambdas count with their function.
    let site = path.site(span);
    let bodies = site.calls().map(|call| call.callee.body).chain([path.entry.body]);
    let (launcher, formulas) = (bodies.flatten().filter(|body| body.contains(span)).last(), Rc::new(formulas));
    let (span, of_grid) = (Some(span), it.of_grid);
    Launch { span, launcher, grid, block, shared_bytes, args, formulas, of_grid, members, ..Launch::unknown(kernel, 0) }
        .with(&values)
}

/// Whether the path needs certain values of a number that the program keeps in memory, and that we did not see set.
fn assumes_setting(path: &Path, counts: impl Fn(Sym) -> bool) -> bool {
    let is_setting =
        |sym: Sym| path.world.found(sym).is_some() || *path.world.numbers.definition(sym) == Definition::Lost;
    path.state.facts.all().any(|fact| {
        matches!(fact, Fact::Within(core, ..) | Fact::Differs(core, _) if core.syms().any(|it| is_setting(it) && counts(it)))
    })
}

impl Description<'_, '_, '_> {
    fn number(&mut self, poly: &Poly) -> Option<Number> {
        if let Some(value) = self.path.world.numbers.value(poly, &self.path.state.facts) {
            return Some(Number::sure(value));
        }
        let formula = self.builder.formula(poly);
        let index = self.numbers.iter().position(|other| *other == formula).unwrap_or_else(|| {
            self.numbers.push(formula);
            self.numbers.len() - 1
        });
        Some(Number { value: 0, guessed: true, formula: Some(index.try_into().ok()?) })
    }

    fn record(&mut self, place: &Pointer, ty: Type, depth: usize) -> Input {
        let (path, mut parts) = (self.path, Vec::new());
        let contents = path.world.contents(&path.state, place.object);
        let within = |offset: &Poly| {
            u64::try_from(offset.minus(&place.offset)?.as_constant()?).ok().filter(|at| *at < path.unit.room_of(ty))
        };
        let mut members =
            Vec::from_iter(contents.cells.iter().filter_map(|it| Some((within(&it.offset)?, &it.value, it.ty))));
        // What the launcher has read of a struct that it was given, the kernel finds in its copy.
        for fill in contents.regions.iter().map(|region| region.fill).chain([contents.fill]) {
            let is_stored = |at: i64| {
                contents
                    .cells
                    .iter()
                    .any(|it| it.offset.as_constant().is_none_or(|start| (start..start + it.size).contains(&at)))
            };
            let read =
                path.world.revealed_numbers(fill).filter(|(at, _)| contents.fill_at(*at) == fill && !is_stored(*at));
            members.extend(read.filter_map(|(at, value)| Some((within(&at.into())?, value, Type::INT))));
        }
        members.sort_by_key(|(offset, ..)| *offset);
        members.dedup_by_key(|(offset, ..)| *offset);
        parts.extend(members.into_iter().map(|(offset, value, ty)| (offset, self.scalar(value, ty, depth))));
        Input::Record(parts)
    }

    fn scalar(&mut self, value: &Value, ty: Type, depth: usize) -> Input {
        let path = self.path;
        match path.resolve(value.clone()) {
            value if value.is_null() && path.unit.is_pointer(ty) => Input::Null,
            Value::Int(int)
                if path.unit.is_integer(ty) || (path.unit.is_unresolved(ty) && self.sizes_grid(&int.poly)) =>
            {
                self.number(&int.poly).map_or(Input::Unknown, Input::Int)
            }
            Value::Pointer(pointer) => Input::Pointer(self.buffer(&pointer)),
            Value::Function(id, captures) if depth < MAX_DEPTH => {
                Input::Callable(id, captures.iter().map(|it| self.captured(it, depth + 1)).collect())
            }
            _ => Input::Unknown,
        }
    }

    /// A value of unknown type is a number if the grid is made from it.
    fn sizes_grid(&self, poly: &Poly) -> bool {
        poly.syms().all(|sym| self.of_grid.contains(&sym))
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
        // A setting that picks the type of a `void*` was most likely made along with the buffer.
        let is_untyped = || path.calls().any(|it| it.callee.is_untyped);
        let picks_type = || is_untyped() && assumes_setting(path, |_| true);
        let widths = path.unit.size_of(pointer.pointee).zip(path.unit.size_of(object.ty));
        let size = size.filter(|_| widths.is_none_or(|(used, made)| used <= made || made == 1) || !picks_type());
        // Nothing ties one tensor's size to another's but the program's own checks.
        let (numbers, facts) = (&path.world.numbers, &path.state.facts);
        let is_tied = |sym: Sym| {
            *numbers.definition(sym) != Definition::Input
                || numbers.value(&sym.into(), facts).is_some()
                || numbers.equals_of(sym, facts).iter().any(|it| self.of_grid.contains(it))
        };
        let size = size.filter(|size| object.tensor.is_none() || numbers.parts(&size.poly).into_iter().all(is_tied));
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
