//! Addresses of code that the host hands to the device: of a function, or of a class's virtual table.

use super::Host;
use crate::event::Event;
use crate::memory::{Object, cells};
use crate::path::Path;
use crate::run::{Passed, Side};
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Callee, Kernel, Launch, Op, Source};
use cuda_lint_models::Space;
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::Type;

/// Tells of each function that a kernel is given and calls.
pub(super) fn note_functions<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    launch: &Launch,
    args: &[Passed],
    span: Span,
) {
    let (program, Kernel::Function(kernel)) = (path.functions.program, &launch.kernel) else { return };
    for (index, arg) in args.iter().enumerate() {
        let Value::Function(function, _) = arg.value else { continue };
        let Some((name, body)) = program.name_of(function).zip(program.body(*kernel, View::Device)) else { continue };
        let is_called = body.blocks.iter().any(|block| {
            block.instrs.iter().enumerate().any(|(at, instr)| {
                let Op::Call(call) = &instr.op else { return false };
                let Callee::Value(callee) = call.callee else { return false };
                let made = block.instrs[..at].iter().rfind(|it| Source::Register(it.dest) == callee.source);
                made.is_some_and(|it| matches!(it.op, Op::Load { place, .. } if place.source == Source::Local(index)))
            })
        });
        if is_called {
            host.emit(path, Event::HostFunction(&path.site(span).at(arg.span), name));
        }
    }
}

/// An object that the host made is copied to the device, with the address of its virtual table in its first bytes.
pub(super) fn copy_table(path: &mut Path, to: &Pointer, from: &Pointer, span: Span) {
    let (source, unit) = (path.object(from.object), path.unit);
    let is_made_here = source.space == Space::Stack || source.allocator == Some(cuda_lint_models::Allocator::New);
    let is_polymorphic = unit.as_record(source.ty).is_some_and(|class| unit.layout(class).polymorphic);
    let is_whole = from.offset.as_constant() == Some(0) && to.offset.as_constant().is_some();
    // One that was downloaded first has the device's table.
    let is_first_transfer = path.usage(from.object).transfers().len() < 2;
    if is_made_here && is_polymorphic && is_whole && is_first_transfer && path.object(to.object).space == Space::Device
    {
        let table = Object::new(Space::Global, Type::VOID, path.world.unknown_fill(None));
        let table = Object { is_virtual_table: true, permanent: true, origin: Some(path.site(span)), ..table };
        let table = Value::pointer(path.world.create(table), Type::VOID);
        cells::store(path, to, Type::VOID_POINTER, table);
    }
}

/// A kernel has had these objects, and may have constructed them again.
pub(super) fn forget_tables(path: &mut Path, args: &[Passed]) {
    for object in Vec::from_iter(args.iter().flat_map(|arg| path.targets(&arg.value))) {
        if cells::virtual_table(path, &object).is_some() {
            cells::store(path, &object, Type::VOID_POINTER, Value::Unknown);
        }
    }
}
