//! Launching kernels.

use super::{Host, issuing, ordering, witness};
use crate::event::{DeviceUse, Event, Issue, IssueKind, Opening};
use crate::invariants::members;
use crate::memory::{ObjectId, cells, choice};
use crate::path::Path;
use crate::run::{Passed, Side, pointers};
use crate::state::WorkKind;
use crate::thread::{self, Sizes};
use crate::value::Value;
use cuda_lint_ir::{FunctionId, Kernel, Launch, LaunchArguments};
use cuda_lint_numbers::{Fact, Poly, Sym};
use cuda_lint_preprocess::{Span, View};
use cuda_lint_sema::Type;
use cuda_lint_syntax::ast::TypeExpr;

/// `sizes` are the grid, the block, the shared bytes and the stream.
pub(super) fn launch<'p>(
    path: &mut Path<'_, 'p>,
    host: &mut Host<'_, '_, 'p>,
    launch: &Launch,
    named: &Value,
    sizes: &[Value; 8],
    args: &[Passed],
    span: Span,
) {
    let program = path.functions.program;
    let (kernel, mut args) = resolve(path, launch, named, args);
    for arg in args.iter_mut().filter(|arg| !arg.is_place()) {
        // A kernel may test a pointer that is null on one path, so such a choice is passed on whole.
        if path.targets(&arg.value).len() > 1 {
            arg.value = choice::settle(path, &arg.value);
        }
        arg.value.as_pointer().into_iter().for_each(|pointer| host.learn(path, pointer.object));
    }
    let name = kernel.filter(|_| launch.has_status).map_or(launch.name, |kernel| program.function(kernel).name);
    let kernel =
        kernel.filter(|kernel| host.observer.wants_kernels() && program.function(*kernel).params.len() == args.len());
    let number = |at: usize| sizes[at].as_int().filter(|size| at < 6 || size.is_exact()).map(|size| size.poly.clone());
    let (shape, site) = (Sizes { grid: [0, 1, 2].map(number), block: [3, 4, 5].map(number) }, path.site(span));

    let footprint = thread::footprint(path, &mut host.past_runs, kernel, &shape, &args, host.from_main);
    host.is_cut_short |= footprint.is_cut_short;
    if footprint.is_cut_short {
        host.miss(path, span, crate::Cause::Footprint(name));
    }
    for used in &footprint.uses {
        host.emit(path, Event::DeviceUse(&DeviceUse { site: site.clone(), function: name, ..used.clone() }));
    }
    let has_body =
        |kernel: &FunctionId| program.function(*kernel).instance().is_some_and(|it| it.function.body.is_some());
    if let Some(kernel) = kernel.filter(has_body) {
        let described = witness::describe(path, kernel, &shape, number(6), &args, launch.head);
        host.emit(
            path,
            Event::Launch(&site, &cuda_lint_kernel::Launch { is_hip: host.analyzer.environment.is_hip, ..described }),
        );
        if let Some(cut) = cut_count(path, &args) {
            host.emit(path, Event::NarrowCount { launch: &site.at(launch.head), cut });
        }
    } else if host.observer.wants_kernels() {
        host.miss(path, span, crate::Cause::UnseenKernel(name));
    }
    if !kernel.as_ref().is_some_and(has_body) {
        let known = |size: &Option<Poly>| path.world.numbers.value(size.as_ref()?, &path.state.facts);
        let sizes = [&shape.grid, &shape.block].map(|sizes| sizes.each_ref().map(known));
        host.emit(path, Event::BlindLaunch(&site.at(launch.head), name, sizes));
    }
    let on = issuing::on(path, host, Some(&sizes[7]).filter(|_| launch.written == 4));
    let opening = (!launch.has_status && launch.head != span).then_some(Opening::Chevrons(launch.head, launch.written));
    let issue = issuing::issue(
        path,
        IssueKind::Kernel(kernel),
        kernel.map_or(name, |it| program.function(it).name),
        launch.head,
        on,
    );
    host.emit(
        path,
        Event::Issue(&Issue {
            buffers: footprint.buffers.clone(),
            sources: sources(path, kernel, &args),
            opening,
            ..issue
        }),
    );
    let mut work = ordering::work(path, host, WorkKind::Kernel, name, span, Some(&sizes[7]));
    (work.touches, work.prints) = (footprint.touches.clone(), footprint.prints);
    // Only the rule on timing asks.
    let body = kernel.filter(|_| host.clock_readings > 0).and_then(|kernel| program.body(kernel, View::Device));
    work.is_empty = body.is_some_and(|body| body.instrs().next().is_none());
    ordering::enqueue(path, host, work, false, false);
    footprint.apply(path);
    if !launch.has_status {
        host.emit(path, Event::SilentLaunch(&site));
    }
}

/// The buffers that a kernel gets only as pointers to `const`.
fn sources(path: &Path, kernel: Option<FunctionId>, args: &[Passed]) -> Vec<ObjectId> {
    let Some(instance) = kernel.and_then(|it| path.functions.program.function(it).instance().cloned()) else {
        return Vec::new();
    };
    let is_constant = |ty: &TypeExpr| {
        let ty = if let TypeExpr::Const(pointer) = ty { pointer } else { ty };
        matches!(ty, TypeExpr::Pointer(inner) if matches!(**inner, TypeExpr::Const(_)))
    };
    let pointers = args.iter().zip(&instance.function.params);
    let pointers = pointers.filter_map(|(arg, param)| Some((arg.value.as_pointer()?.object, is_constant(&param.ty))));
    let is_source = |id: &ObjectId| pointers.clone().all(|(other, is_constant)| is_constant || other != *id);
    pointers.clone().map(|(id, _)| id).filter(is_source).collect()
}

/// Where a tensor's count of elements was cut to the 32 bits in which a kernel gets it, if it may need more.
fn cut_count(path: &Path, args: &[Passed]) -> Option<Span> {
    let (world, facts) = (&path.world, &path.state.facts);
    let is_passed = |count: Sym| {
        let holds =
            |value: &Value, size: i64| size == 4 && value.as_int().is_some_and(|it| it.poly.as_sym() == Some(count));
        args.iter().any(|arg| match arg.value.as_pointer().filter(|_| arg.is_place()) {
            Some(place) => world.contents(&path.state, place.object).cells.iter().any(|it| holds(&it.value, it.size)),
            None => holds(&arg.value, path.unit.room_of(arg.ty) as i64),
        })
    };
    let is_count = |count: Sym| {
        let found = world.found(count).filter(|found| !world.is_lent(found.fill));
        let member = found.and_then(|found| members::locate(path, found.holder, &found.offset)?.members.pop());
        member.is_some_and(|it| it.name == "numel_")
    };
    let is_unbounded = |count: Sym| {
        let is_checked = |fact: &Fact| matches!(fact, Fact::Checked(number) if number.syms().any(|it| it == count));
        world.numbers.range(&count.into(), facts).1 > u32::MAX.into() && !facts.iter().any(is_checked)
    };
    world.cut_inputs.iter().find(|(it, _)| is_passed(*it) && is_count(*it) && is_unbounded(*it)).map(|(_, span)| *span)
}

/// The kernel, if we can tell which, and its arguments.
fn resolve(path: &mut Path, launch: &Launch, named: &Value, args: &[Passed]) -> (Option<FunctionId>, Vec<Passed>) {
    let program = path.functions.program;
    match (&launch.kernel, named, &launch.args) {
        (Kernel::Function(kernel), ..) => (Some(*kernel), args.to_vec()),
        (_, Value::Function(id, _), LaunchArguments::Listed(_)) => {
            (program.kernel(*id, Some(&Vec::from_iter(args.iter().map(|arg| arg.ty)))), args.to_vec())
        }
        (_, Value::Function(id, _), LaunchArguments::Table(_))
            if let Some(kernel) = program.kernel(*id, None)
                && let Some(args) = unpack(path, &args[0], &program.function(kernel).params) =>
        {
            (Some(kernel), args)
        }
        (.., LaunchArguments::Table(_)) => {
            crate::run::unseen::pass_by_value(path, &args[0]);
            (None, Vec::new())
        }
        _ => (None, args.to_vec()),
    }
}

/// The arguments that an array of their addresses points to.
fn unpack(path: &mut Path, table: &Passed, params: &[Type]) -> Option<Vec<Passed>> {
    let unpack = |(index, ty): (usize, &Type)| {
        let entry = pointers::part(path, &table.value, 8 * index as i64, Type::VOID_POINTER);
        let address = cells::load(path, entry.as_pointer()?, Type::VOID_POINTER);
        let place = address.as_pointer().filter(|place| path.object(place.object).space.is_pageable())?;
        let span = Span { exact: false, ..place.address_of().map_or(table.span, |taken| taken.operand) };
        if path.unit.is_aggregate(*ty) {
            return Some(Passed {
                passing: cuda_lint_ir::Passing::Expiring,
                ..Passed::place(address.clone(), *ty, span)
            });
        }
        let value = cells::load(path, place, *ty);
        Some(Passed::value(path.resolve(value), *ty, span))
    };
    params.iter().enumerate().map(unpack).collect()
}
