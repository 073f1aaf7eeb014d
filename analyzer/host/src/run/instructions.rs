//! One instruction at a time.

use super::frame::{Frame, Local};
use super::{AccessKind, Passed, access, arithmetic, calls, globals, pointers, unseen};
use crate::measure::{Int, Measure, SizeOf};
use crate::memory::{Fill, Object, bytes};
use crate::path::Path;
use crate::value::Value;
use cuda_lint_ir::{Instr, Kernel, Launch, LaunchArguments, Op, Operand, Source};
use cuda_lint_models::Space;
use cuda_lint_numbers::{ANY, Definition};
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;

pub(super) fn execute<'p>(frame: &mut Frame<'_, '_, 'p>, instr: &Instr<'p>) {
    let (ty, span) = (instr.ty, frame.span(instr.span));
    frame.registers[instr.dest] = match &instr.op {
        Op::String(text) => literal(frame.path, *text),
        Op::SizeOf(of) => Value::Int(size_of(frame.path, *of, span)),
        Op::Derived(value) => Value::Int(Int::mixed(*value)),
        Op::Undeclared(name) => Value::Int(Int::mixed(frame.path.world.numbers.defined(Definition::Named(*name), ANY))),
        Op::Symbolic(name) => Value::int(frame.path.world.numbers.defined(Definition::Named(*name), ANY)),
        Op::Builtin(builtin, axis) => frame.side.builtin(*builtin, *axis),
        Op::Global(global) => globals::address(frame.path, *global, ty),
        Op::IsFirstUse(place) => Value::int(i64::from(globals::is_first_use(frame.path, &frame.value(place)))),
        Op::Function(id) => Value::Function(*id, [].into()),
        Op::Closure(id, captures) => Value::Function(*id, captures.iter().map(|place| frame.value(place)).collect()),
        Op::New { bytes, is_array } => {
            let (bytes, element) =
                (frame.value(bytes).as_int().cloned(), frame.path.unit.element(ty).unwrap_or(Type::UNKNOWN));
            frame.side.new_object(frame.path, bytes, element, *is_array, span)
        }
        Op::Part { whole, offset, .. } => {
            let whole = frame.value(whole);
            pointers::part(frame.path, &whole, *offset as i64, ty)
        }
        Op::UnseenMember(whole, name) => {
            let whole = frame.value(whole);
            pointers::unseen_member(frame.path, whole, *name)
        }
        Op::Decay(array) => {
            let array = frame.place(array);
            pointers::decay(frame.path, &array)
        }
        Op::AddressOf { place, is_element } => {
            let place = frame.place(place);
            pointers::address_of(frame.path, &place, *is_element, span)
        }
        Op::Offset { pointer, count, subtracts, .. } => {
            let (pointer, count) = (frame.scalar(pointer), frame.scalar(count));
            pointers::offset(frame.path, frame.side, &pointer, &count, *subtracts, span)
        }
        Op::Load { place: Operand { source: Source::Local(index), .. }, .. }
            if let Some(value) = frame.read_local(*index, ty) =>
        {
            value
        }
        Op::Load { place, is_volatile } => {
            let place = frame.place(place);
            access::load(frame.path, frame.side, &place, *is_volatile)
        }
        Op::Binary(binary) => {
            let (left, right) = (frame.scalar(&binary.left), frame.scalar(&binary.right));
            arithmetic::binary(frame.path, frame.side, binary, [&left, &right], span)
        }
        Op::Cast(operand) => {
            let value = frame.value(operand);
            arithmetic::note_width(frame.path, &value, [operand.ty, ty], span);
            arithmetic::cast(frame.path, &value, operand.ty, ty)
        }
        Op::Call(call) => calls::call(frame, call, ty, span),
        _ => return perform(frame, instr, span),
    };
}

/// The instructions that have no result.
fn perform<'p>(frame: &mut Frame<'_, '_, 'p>, instr: &Instr<'p>, span: Span) {
    match &instr.op {
        Op::Begin(index, _) if frame.is_set_once(*index) => frame.locals[*index] = Local::Value(Value::Unknown),
        Op::Store { place: Operand { source: Source::Local(index), .. }, value, .. } if frame.is_set_once(*index) => {
            let value = frame.value(value);
            frame.initialize(*index, value)
        }
        Op::Begin(index, bytes) => {
            frame.begin(*index);
            if let (Some(bytes), Local::At(Value::Pointer(array))) = (bytes, &frame.locals[*index]) {
                frame.path.world.object_mut(array.object).size = frame.value(bytes).as_int().cloned();
            }
        }
        Op::Bind(index, place) => frame.locals[*index] = Local::At(frame.value(place)),
        Op::End(index) => {
            if let Some(place) = frame.locals[*index].place() {
                frame.side.drop_values(frame.path, place, None);
            }
            frame.discard(*index);
        }
        Op::Delete { pointer, is_array } => {
            let pointer = frame.scalar(pointer);
            let whole = calls::complete_object(
                frame.path,
                &pointer.value,
                frame.path.unit.element(pointer.ty).unwrap_or(Type::UNKNOWN),
            );
            let pointer = Passed { value: whole.map_or(pointer.value, |(address, _)| address), ..pointer };
            frame.side.delete(frame.path, pointer, *is_array, span)
        }
        Op::Store { place, value, update, is_volatile } => {
            let (place, value) = (frame.place(place), frame.value(value));
            let kind = if update.is_some() { AccessKind::Update } else { AccessKind::Write };
            access::store(frame.path, frame.side, &place, value, kind, *is_volatile)
        }
        Op::Copy { to, from, kind } => {
            let (to, from) = (frame.place(to), frame.place(from));
            access::copy(frame.path, frame.side, &to, &from, *kind)
        }
        Op::Zero(place) => {
            let (size, targets) = (frame.path.unit.room_of(place.ty) as i64, frame.path.targets(&frame.value(place)));
            for target in &targets {
                bytes::fill(frame.path, target, Some(size), Fill::Zero);
            }
        }
        Op::Forget(place) => {
            let place = frame.place(place);
            unseen::forget(frame.path, &place)
        }
        Op::Escape(arg) => {
            let arg = frame.passed(arg);
            unseen::pass_by_value(frame.path, &arg)
        }
        Op::Launch(launch) => self::launch(frame, launch, span),
        Op::Asm { outputs, inputs, .. } => {
            for input in inputs {
                let input = frame.scalar(input);
                unseen::pass_by_value(frame.path, &input);
            }
            for output in outputs {
                let output = frame.place(output);
                unseen::pass_by_reference(frame.path, &output);
            }
        }
        Op::Unparsed { names, places } => {
            let places = Vec::from_iter(places.iter().map(|place| (frame.place(place), is_constant(frame, place))));
            unseen::statement(frame.path, frame.side, names, &places)
        }
        _ => {}
    }
}

/// Whether the place is a local that nothing can change.
pub(super) fn is_constant(frame: &Frame, place: &Operand) -> bool {
    matches!(place.source, Source::Local(index) if frame.body.locals[index].is_constant)
}

fn launch(frame: &mut Frame, launch: &Launch, span: Span) {
    let [[a, b, c], [d, e, f]] = [&launch.grid, &launch.block];
    let sizes = [a, b, c, d, e, f, &launch.shared_bytes, &launch.stream].map(|operand| frame.value(operand));
    let kernel = if let Kernel::Value(kernel) = &launch.kernel { frame.value(kernel) } else { Value::Unknown };
    let args = match &launch.args {
        LaunchArguments::Listed(args) => args.iter().map(|arg| frame.passed(arg)).collect(),
        LaunchArguments::Table(table) => vec![frame.scalar(table)],
    };
    if !frame.side.launch(frame.path, launch, kernel, sizes, &args, span) {
        unseen::call(frame.path, frame.side, None, &args, false);
    }
}

fn literal(path: &mut Path, text: Symbol) -> Value {
    let object = Object::new(Space::Global, Type::CHAR, path.world.unknown_fill(None));
    Value::pointer(path.world.create(Object { name: text, permanent: true, read_only: true, ..object }), Type::CHAR)
}

fn size_of(path: &mut Path, ty: Type, span: Span) -> Int {
    // A type that we know nothing of has an unknown for its size, which is no stand-in.
    let rough = path.unit.size_of(ty).is_none() && !path.unit.is_unresolved(path.unit.innermost_element(ty));
    let measure = Measure::SizeOf(SizeOf { factors: 0, rough, ty, site: path.site(span) }.into());
    Int { poly: path.world.size_of(ty), measure }
}
