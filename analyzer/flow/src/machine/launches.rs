//! Launching kernels, and handing work to device libraries.

use super::Machine;
use super::device::Footprint;
use super::library::LibraryCall;
use super::operand::{Kind, Operand};
use crate::event::{Argument, DeviceUse, Event};
use crate::memory::{ObjectId, Space};
use crate::numbers::{Guesses, Poly};
use crate::streams::WorkKind;
use crate::value::{Pointer, Value};
use cuda_lint_kernel::{Buffer, Input, Launch, Number};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Instance, Type, TypeKind};
use cuda_lint_syntax::ast::{Expr, ExprKind};
use std::rc::Rc;

pub(super) type Dimensions = [Option<Poly>; 3];

struct Configuration {
    grid: Dimensions,
    block: Dimensions,
    shared: Option<Poly>,
    stream: Option<Value>,
}

impl<'a, 'p> Machine<'a, 'p> {
    pub(super) fn launch_expression(
        &mut self,
        kernel: &'p Expr,
        config: &'p [Expr],
        args: &'p [Expr],
        span: Span,
    ) -> Operand {
        let function = self.eval(kernel);
        let config = self.arguments(config);
        let args = self.arguments(args);
        let name = match &kernel.kind {
            ExprKind::Name(path) => path.last().name,
            _ => symbol!("kernel"),
        };
        let config = self.configuration(config.first(), config.get(1), config.get(2), config.get(3));
        let instance = self.choose_kernel(&function, Some(&args));
        self.gpu_calls += 1;
        self.launch(instance, name, config, args, span);
        if self.kernel.is_none() && self.state.streams.unchecked.len() < 32 {
            let site = self.site(span);
            Rc::make_mut(&mut self.state.streams).unchecked.push(site);
        }
        Operand::value(Type::VOID, Value::Unknown, span)
    }

    pub(super) fn launch_call(&mut self, call: &LibraryCall<'a, 'p>) {
        let config = match call.operand(Role::Parameters) {
            Some(pointer) => {
                let all = self.dereference(pointer.clone(), pointer.span);
                let parts = ["gridDim", "blockDim", "dynamicSmemBytes", "stream"]
                    .map(|name| self.member(all.clone(), name.into()));
                self.configuration(Some(&parts[0]), Some(&parts[1]), Some(&parts[2]), Some(&parts[3]))
            }
            None => self.configuration(
                call.operand(Role::Grid),
                call.operand(Role::Block),
                call.operand(Role::Size),
                call.operand(Role::Stream),
            ),
        };
        let Some(function) = call.operand(Role::Kernel) else { return };
        let listed = call.operands[call.api.arity().min(call.operands.len())..].to_vec();
        let (instance, args) = match call.operand(Role::Arguments) {
            Some(table) => {
                let instance = self.choose_kernel(function, None);
                let args = instance.as_ref().and_then(|instance| self.unpack(table, &instance.params));
                (instance.filter(|_| args.is_some()), args.unwrap_or_else(|| vec![table.clone()]))
            }
            None => (self.choose_kernel(function, Some(&listed)), listed),
        };
        let name = instance.as_ref().map_or(call.name, |instance| instance.name());
        self.launch(instance, name, config, args, call.span);
    }

    /// The arguments that an array of their addresses points to.
    fn unpack(&mut self, table: &Operand, params: &[Type]) -> Option<Vec<Operand>> {
        let first = Operand::place(Type::VOID_POINTER, self.read(table), table.span);
        let unpack = |(index, ty): (usize, &Type)| {
            let entry = self.part(&first, 8 * index as u64, Type::VOID_POINTER);
            let address = self.read(&entry);
            let span = address
                .as_pointer()
                .filter(|pointer| self.world.object(pointer.object).space.is_pageable())?
                .address_of()
                .map_or(table.span, |taken| taken.operand);
            Some(Operand::place(*ty, address, Span { exact: false, ..span }))
        };
        params.iter().enumerate().map(unpack).collect()
    }

    fn choose_kernel(&mut self, function: &Operand, args: Option<&[Operand]>) -> Option<Rc<Instance<'p>>> {
        let Value::Function(index) = self.read(function) else { return None };
        let callee = self.functions[index].clone();
        let unknown = vec![Operand::unknown(function.span); callee.overloads.first()?.function.params.len()];
        self.choose(&callee.overloads, callee.template_args.as_ref(), args.unwrap_or(&unknown))
    }

    fn configuration(
        &mut self,
        grid: Option<&Operand>,
        block: Option<&Operand>,
        shared: Option<&Operand>,
        stream: Option<&Operand>,
    ) -> Configuration {
        let [grid, block] = [grid, block].map(|size| size.map_or([None, None, None], |size| self.dimensions(size)));
        let shared = shared.map_or(Some(0.into()), |size| {
            self.convert(size, Type::SIZE).as_int().filter(|size| size.is_exact()).map(|size| size.poly.clone())
        });
        Configuration { grid, block, shared, stream: stream.map(|stream| self.convert(stream, Type::VOID_POINTER)) }
    }

    fn dimensions(&mut self, size: &Operand) -> Dimensions {
        let poly = |value: Value| value.as_int().map(|int| int.poly.clone());
        match (&size.kind, self.unit.kind(size.ty)) {
            (Kind::List(items), _) => {
                [0, 1, 2].map(|axis| items.get(axis).map_or(Some(1.into()), |(_, item)| poly(self.read(item))))
            }
            (_, TypeKind::Record(_)) => ["x", "y", "z"].map(|axis| poly(self.member_value(size, &[axis]))),
            (_, TypeKind::Unknown | TypeKind::Opaque(_)) => [None, None, None],
            _ => [poly(self.convert(size, Type::LONG)), Some(1.into()), Some(1.into())],
        }
    }

    fn launch(
        &mut self,
        kernel: Option<Rc<Instance<'p>>>,
        name: Symbol,
        config: Configuration,
        args: Vec<Operand>,
        span: Span,
    ) {
        if self.kernel.is_some() || self.dead {
            return self.unknown_call(None, &args, false);
        }
        // The host makes each argument; from there on it is the kernel's.
        let mut passed = Vec::new();
        for (index, arg) in args.into_iter().enumerate() {
            let declared =
                kernel.as_ref().and_then(|kernel| kernel.params.get(index)).map(|ty| self.unit.without_reference(*ty));
            let ty = declared.filter(|ty| *ty != Type::UNKNOWN).unwrap_or(self.unit.decay(arg.ty));
            let by_reference = kernel
                .as_ref()
                .and_then(|kernel| kernel.params.get(index))
                .is_some_and(|ty| self.unit.referent(*ty).is_some());
            passed.push(match self.unit.as_record(ty) {
                _ if by_reference && matches!(arg.kind, Kind::Place) => {
                    Operand::value(self.unit.pointer_to(ty), arg.value, arg.span)
                }
                Some(_) if arg.ty == ty && arg.in_memory() && self.is_trivial(ty) => {
                    let copy = self.variable(ty, symbol!(""), arg.span);
                    self.relocate(&copy, &arg);
                    copy
                }
                Some(_) => self.cast(arg.clone(), ty, arg.span).as_place(),
                None => {
                    let value = self.convert(&arg, ty);
                    let is_choice = self.unit.is_pointer(ty) && matches!(value, Value::Choice(_));
                    // A kernel may test a pointer that is null on one path, so a choice is passed on whole.
                    Operand::value(
                        ty,
                        if is_choice && self.world.targets(&value, &self.state.facts).0.len() > 1 {
                            self.world.settle(&value, &self.state.facts)
                        } else {
                            value
                        },
                        arg.span,
                    )
                }
            });
        }
        let site = self.site(span);
        let footprint = self.run_kernel(kernel.as_ref(), &config.grid, &config.block, &passed);
        let is_empty = kernel
            .as_ref()
            .and_then(|kernel| kernel.function.body.as_ref())
            .is_some_and(|body| body.tokens().len() <= 2);

        self.judge_uses(&footprint, name, &site);
        if let Some(kernel) = kernel.filter(|kernel| {
            kernel.function.body.is_some()
                && kernel.params.len() == passed.len()
                && self.stores.is_none()
                && (self.from_main
                    || self.frames.len() <= 3
                    || (config.block.iter().all(|size| size.as_ref().is_some_and(|size| size.as_constant().is_some()))))
        }) {
            let launch = self.describe_launch(kernel, &config, &passed, span);
            self.emit(Event::Launch(&site, &launch));
        }
        let mut work = self.work(WorkKind::Kernel, name, span, config.stream.as_ref());
        (work.touches, work.prints) = (footprint.touches.clone(), footprint.prints);
        // Whoever times an empty kernel is timing the launch.
        work.waits_on_request |= is_empty;
        self.enqueue(work, false, false);
        self.apply_footprint(&footprint);
        for copy in passed.iter().filter(|arg| arg.in_memory() && self.is_trivial(arg.ty)).collect::<Vec<_>>() {
            copy.value.each_pointer(&mut |copy| self.state.discard(copy.object));
        }
    }

    fn judge_uses(&mut self, footprint: &Footprint, function: Symbol, site: &crate::Site) {
        for used in &footprint.uses {
            self.emit(Event::DeviceUse(&DeviceUse { site: site.clone(), function, ..used.clone() }));
        }
    }

    fn describe_launch(
        &self,
        kernel: Rc<Instance<'p>>,
        config: &Configuration,
        args: &[Operand],
        span: Span,
    ) -> Launch {
        let dimensions = |sizes: &Dimensions| sizes.each_ref().map(|size| self.number(size.as_ref()?));
        let (mut buffers, passed) = (Vec::new(), args);
        let args = args.iter().map(|arg| match (arg.in_memory(), arg.value.as_pointer()) {
            (true, Some(copy)) => {
                let cells = self.state.contents(copy.object).into_iter().flat_map(|contents| &contents.cells);
                let mut parts: Vec<_> = cells
                    .filter_map(|cell| {
                        Some((
                            u64::try_from(cell.offset.as_constant()?).ok()?,
                            self.input(&cell.value, cell.ty, &mut buffers),
                        ))
                    })
                    .collect();
                parts.sort_by_key(|(offset, _)| *offset);
                Input::Record(parts)
            }
            (true, None) => Input::Unknown,
            _ => self.input(&arg.value, arg.ty, &mut buffers),
        });
        let shared_bytes = config.shared.as_ref().and_then(|size| self.number(size));
        Launch {
            kernel: self.analyzer.program.declared(&kernel),
            span: Some(span),
            grid: dimensions(&config.grid),
            block: dimensions(&config.block),
            shared_bytes,
            args: args.collect(),
            picks: self.picks(config.grid.iter().chain(&config.block).chain([&config.shared]).flatten(), passed),
            is_hip: self.analyzer.environment.is_hip,
        }
    }

    fn number(&self, poly: &Poly) -> Option<Number> {
        match self.world.numbers.value(poly, &self.state.facts) {
            Some(value) => Some(Number { value, guessed: false }),
            None => Guesses::new(&self.world.numbers, &self.state.facts)
                .of(poly)
                .map(|value| Number { value, guessed: true }),
        }
    }

    fn input(&self, value: &Value, ty: Type, buffers: &mut Vec<ObjectId>) -> Input {
        match self.world.resolve(value.clone(), &self.state.facts) {
            value if value.is_null() && self.unit.is_pointer(ty) => Input::Null,
            Value::Int(int) if self.unit.is_integer(ty) => self.number(&int.poly).map_or(Input::Unknown, Input::Int),
            Value::Pointer(pointer) => {
                let object = self.world.object(pointer.object);
                let id = buffers.iter().position(|known| *known == pointer.object).unwrap_or_else(|| {
                    buffers.push(pointer.object);
                    buffers.len() - 1
                });
                let is_sure = !object.is_pageable()
                    && self.guessing == 0
                    && object.size.as_ref().is_some_and(|size| size.is_exact());
                let size = object.size.as_ref().filter(|_| is_sure).and_then(|size| self.number(&size.poly));
                Input::Pointer(Buffer {
                    id,
                    offset: self.number(&pointer.offset),
                    size,
                    allocated: object.origin.as_ref().map(|origin| origin.visible().span),
                })
            }
            _ => Input::Unknown,
        }
    }

    pub(super) fn library_work(&mut self, call: &LibraryCall<'a, 'p>) {
        if call.api.effect == Effect::TwoPhaseWork
            && call.args.first().is_none_or(|storage| storage.value.as_pointer().is_none())
        {
            call.operands.get(1).into_iter().for_each(|size| self.forget(size));
            self.may_wait();
            return call.args.iter().for_each(|arg| self.world.escape(&arg.value));
        }
        let site = self.site(call.span);
        let function =
            site.calls().take_while(|call| call.model).last().map_or(call.name, |outermost| outermost.callee);
        for (index, arg) in call.args.iter().enumerate() {
            let role = call.api.role(index);
            if !matches!(role, Role::DeviceRead | Role::DeviceWrite | Role::DeviceUpdate) {
                continue;
            }
            let Some(pointer) =
                arg.value.as_pointer().filter(|_| self.unit.is_pointer(arg.ty) || self.unit.is_integer(arg.ty))
            else {
                self.give_away(&call.operands[index]);
                continue;
            };
            let argument = Some(Argument::clone(arg));
            let event = DeviceUse {
                site: site.clone(),
                function,
                argument,
                value: arg.value.clone(),
                access: Some(arg.span),
                reads_first: role == Role::DeviceRead,
                reach: None,
                tests: false,
                values_read: Vec::new(),
                certain: true,
            };
            self.emit(Event::DeviceUse(&event));
            self.mark_device_use(pointer, role != Role::DeviceRead);
        }
        self.note_progress();
        // A library's handle may be bound to any stream, and many of its calls wait.
        self.may_wait();
    }

    fn mark_device_use(&mut self, pointer: &Pointer, writes: bool) {
        if writes && self.world.object(pointer.object).space != Space::Handle {
            self.world.scramble_numbers(&mut self.state, pointer.object);
        }
        let object = self.world.object_mut(pointer.object);
        (object.transferred, object.consumed, object.written) = (true, true, true);
    }
}
