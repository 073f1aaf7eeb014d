//! Copies and memsets.

use super::Machine;
use super::fields::Asking;
use super::library::LibraryCall;
use super::operand::Operand;
use crate::event::{Argument, Buffer, Event, Side, Transfer};
use crate::memory::{Fill, Space};
use crate::numbers::Poly;
use crate::streams::{Extent, Touch, WorkKind};
use crate::value::{Int, Measure, Pointer, Value};
use cuda_lint_models::{Effect, Role};
use cuda_lint_sema::Type;
use cuda_lint_syntax::ast::BinaryOp;

impl<'a, 'p> Machine<'a, 'p> {
    pub(super) fn transfer(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Operand> {
        let described = match call.operand(Role::Parameters) {
            Some(parameters) => self.describe_3d(call, parameters),
            None => self.describe(call),
        };
        let Some(transfer) = described else {
            self.unknown_call(None, &call.operands, call.api.on_host);
            return None;
        };
        let pointers: Vec<_> = transfer.buffers().filter_map(Buffer::pointer).cloned().collect();
        for pointer in &pointers {
            if self.world.object(pointer.object).space == Space::Unknown && self.kernel.is_none() {
                self.learn_space(pointer.object);
            }
            let object = self.world.object_mut(pointer.object);
            object.transferred |= !call.api.on_host;
            object.transfers.push(transfer.site.span);
        }
        let is_empty =
            transfer.bytes().and_then(|size| self.world.numbers.value(&size.poly, &self.state.facts)) == Some(0);

        let fault = (!is_empty
            || transfer
                .fill
                .as_ref()
                .is_some_and(|fill| fill.value.as_int().is_some_and(|fill| fill.measure.is_bytes())))
            && self.emit(Event::Transfer(&transfer));
        let touches_host = call.api.on_host
            && transfer.buffers().enumerate().any(|(index, buffer)| {
                buffer.pointer().is_some_and(|pointer| {
                    !fault && !is_empty && self.touch(pointer, None, index == 0, buffer.argument.span, Some(call.name))
                })
            });
        if fault || touches_host {
            self.excuse(call, &pointers);
        } else {
            if !call.api.on_host {
                self.order_transfer(call, &transfer);
            }
            self.move_contents(call, &transfer);
        }
        call.api
            .on_host
            .then(|| Operand::value(Type::VOID_POINTER, transfer.destination.argument.value.clone(), call.span))
    }

    /// After a faulty call, what it was meant to do is neither known to have happened nor held against the program.
    fn excuse(&mut self, call: &LibraryCall<'a, 'p>, pointers: &[Pointer]) {
        for pointer in pointers {
            let meant = pointer
                .address_of()
                .filter(|taken| self.unit.is_pointer(taken.ty))
                .map(|_| self.world.held(&self.state, pointer, Some(8)));
            for value in meant.into_iter().flatten().chain([Value::Pointer(pointer.clone())]) {
                self.world.escape(&value);
            }
        }
        for operand in &call.operands {
            let held = self.peek(operand);
            if operand.in_memory()
                && self.unit.is_pointer(operand.ty)
                && (held.is_null() || matches!(held, Value::Unknown | Value::Undefined))
            {
                self.forget(operand);
            }
        }
        self.may_wait();
    }

    /// A member that an allocation multiplies looks like a count of elements, unless the project stores bytes in it.
    fn learn_measure(&self, size: &mut Value, call: &LibraryCall<'a, 'p>) {
        let Value::Int(size @ Int { measure: Measure::Plain, .. }) = size else { return };
        let mut totals =
            call.args.iter().filter_map(|arg| self.world.object(arg.value.as_pointer()?.object).size.as_ref());
        let is_multiplied = |total: &Int| total.poly != size.poly && total.poly.divided_exactly(&size.poly).is_some();
        if size.poly.as_sym().is_some() && totals.any(is_multiplied) && self.counts_bytes(&size.poly, Asking::AnyMember)
        {
            size.measure = Measure::Bytes;
        }
    }

    fn describe(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Transfer> {
        let mut size = call.get(Role::Size).cloned().or_else(|| {
            call.api.configured.then(|| Argument { value: Value::Unknown, span: call.span, ty: Type::SIZE })
        })?;
        self.learn_measure(&mut size.value, call);
        let kind = call.get(Role::Kind).cloned();
        let sides = sides(call.api.sides, kind.as_ref());
        let rows = call.api.position(Role::Rows).map(|_| call.int(Role::Rows).map(|rows| rows.poly.clone()));
        let mut buffer = |role, pitch_role, side| {
            let width = size.value.as_int().map(|size| size.poly.clone());
            let reach = match &rows {
                None => width,
                Some(rows) => (|| rows.as_ref()?.minus(&1.into())?.times(&call.int(pitch_role)?.poly)?.plus(&width?))(),
            };
            let mut argument = call.get(role)?.clone();
            if let (Side::Symbol, Value::Pointer(pointer), Some(offset)) =
                (side, &mut argument.value, call.get(Role::Offset))
            {
                let offset = offset.value.as_int().map_or_else(|| self.some_size().poly, |offset| offset.poly.clone());
                pointer.offset = self.world.numbers.binary(BinaryOp::Add, &pointer.offset, &offset);
            }
            Some(Buffer { argument, side, reach })
        };
        let destination = buffer(Role::Destination, Role::DestinationPitch, sides.0)?;
        let source = if call.api.effect == Effect::Copy {
            Some(buffer(Role::Source, Role::SourcePitch, sides.1)?)
        } else {
            None
        };
        Some(self.assemble(call, destination, source, size, kind, rows.is_some()))
    }

    fn describe_3d(&mut self, call: &LibraryCall<'a, 'p>, parameters: &Operand) -> Option<Transfer> {
        let span = parameters.span;
        let argument = |this: &mut Self, whole: &Operand, path: &[&str], ty| {
            let value = this.member_value(whole, path);
            let value = if value.as_int().is_some() { value } else { this.world.settle(&value, &this.state.facts) };
            Argument { value, span: cuda_lint_preprocess::Span { exact: false, ..whole.span }, ty }
        };
        if call.api.effect == Effect::Memset {
            let destination = Buffer {
                argument: argument(self, call.operand(Role::Destination)?, &["ptr"], Type::VOID_POINTER),
                side: Side::Device,
                reach: None,
            };
            let size = argument(self, parameters, &["width"], Type::SIZE);
            return Some(self.assemble(call, destination, None, size, None, true));
        }
        let all = self.dereference(parameters.clone(), span);
        self.unit.as_record(all.ty)?;
        let kind = argument(self, &all, &["kind"], Type::INT);
        let sides = sides(call.api.sides, Some(&kind));
        let mut size = argument(self, &all, &["extent", "width"], Type::SIZE);
        let [destination, source] =
            [("dstPtr", "dstArray", sides.0), ("srcPtr", "srcArray", sides.1)].map(|(pitched, array, side)| {
                let mut pointer = argument(self, &all, &[pitched, "ptr"], Type::VOID_POINTER);
                // With an array on one side, its pointer is null and the width counts elements.
                if !self.member_value(&all, &[array]).is_null() {
                    (pointer.value, size.value) = (Value::Unknown, Value::Unknown);
                }
                Buffer { argument: pointer, side, reach: None }
            });
        Some(self.assemble(call, destination, Some(source), size, Some(kind), true))
    }

    fn assemble(
        &self,
        call: &LibraryCall<'a, 'p>,
        destination: Buffer,
        source: Option<Buffer>,
        size: Argument,
        kind: Option<Argument>,
        has_rows: bool,
    ) -> Transfer {
        let (site, fill) = (self.site(call.span), call.get(Role::Fill).cloned());
        Transfer {
            site,
            function: call.name,
            destination,
            source,
            size,
            has_rows,
            kind,
            fill,
            on_host: call.api.on_host,
            guessed: self.guessing > 0,
        }
    }

    fn order_transfer(&mut self, call: &LibraryCall<'a, 'p>, transfer: &Transfer) {
        let space =
            |buffer: &Buffer| match (buffer.pointer().map(|pointer| self.world.object(pointer.object)), buffer.side) {
                (Some(object), _) if object.registered => Space::Pinned,
                (Some(object), _) if object.space.is_pageable() => Space::Heap,
                (Some(object), _) if matches!(object.space, Space::Pinned | Space::Managed) => object.space,
                (_, Side::Device | Side::Symbol) => Space::Device,
                (Some(object), _) => object.space,
                _ => Space::Unknown,
            };
        let (to, from) = (space(&transfer.destination), transfer.source.as_ref().map(space));
        let on_host = |space| matches!(space, Space::Heap | Space::Pinned | Space::Unknown);
        let waits = match from {
            None => !call.api.asynchronous && matches!(to, Space::Pinned | Space::Unknown),
            Some(from) if call.api.asynchronous => {
                matches!(to, Space::Heap | Space::Unknown) || (on_host(to) && on_host(from))
            }
            Some(from) => {
                to != Space::Device
                    || from != Space::Device
                    || call.api.sides.0 == Side::Symbol
                    || call.api.sides.1 == Side::Symbol
            }
        };
        let mut touches = Vec::new();
        for (index, buffer) in transfer.buffers().enumerate() {
            // A pageable source is staged before the call returns.
            if let Some(pointer) = buffer.pointer().filter(|_| index == 0 || from != Some(Space::Heap)) {
                let extent =
                    Extent { start: pointer.offset.clone(), length: buffer.reach.clone(), dense: !transfer.has_rows };
                touches.push(Touch {
                    object: pointer.object,
                    extent,
                    write: index == 0,
                    atomic: false,
                    placed: true,
                    unbounded: false,
                });
            }
        }
        let kind = if from.is_some() { WorkKind::Copy } else { WorkKind::Memset };
        let mut work = self.work(kind, call.name, call.span, call.get(Role::Stream).map(|stream| &stream.value));
        if call.api.serial {
            work.stream = crate::streams::Stream::Unidentified;
        }
        (work.touches, work.staged) = (touches, call.api.asynchronous && to == Space::Heap);
        self.enqueue(work, waits, !call.api.asynchronous || to == Space::Unknown);
    }

    fn move_contents(&mut self, call: &LibraryCall<'a, 'p>, transfer: &Transfer) {
        let size = transfer.destination.reach.as_ref().and_then(Poly::as_constant).filter(|size| *size >= 0);
        let source = transfer.source.as_ref().and_then(Buffer::pointer);
        if let Some(source) = source {
            let object = self.world.object_mut(source.object);
            (object.consumed, object.written) = (true, object.written || object.space == Space::Device);
        }
        let targets = call.operand(Role::Destination).map(|operand| {
            if operand.in_memory() && self.unit.is_pointer(operand.ty) {
                self.peek(operand)
            } else {
                operand.value.clone()
            }
        });
        if let Some(several @ Value::Choice(_)) =
            targets.filter(|value| self.world.targets(value, &self.state.facts).0.len() > 1)
        {
            several.each_pointer(&mut |target| drop(self.world.scramble(&mut self.state, target, None)));
        }
        let to = transfer.destination.pointer();
        let leaves_host = !call.api.on_host || to.is_none();
        for value in
            source.filter(|_| leaves_host).map_or(Vec::new(), |source| self.world.held(&self.state, source, size))
        {
            // A kernel may reach it from there in ways that we do not follow.
            value.each_pointer(&mut |held| {
                let object = self.world.object_mut(held.object);
                (object.escaped, object.written) = (object.escaped || object.space.is_cuda(), true);
            });
        }
        let Some(to) = to.filter(|to| !self.is_shared_between_threads(to)) else { return };
        match (source, transfer.fill.as_ref()) {
            (Some(source), _) if !transfer.has_rows => self.world.copy(&mut self.state, to, source, size),
            (_, Some(fill)) => {
                let fill =
                    if fill.value.is_null() && !transfer.has_rows { Fill::Zero } else { self.world.unknown_fill(None) };
                self.world.fill(&mut self.state, to, size, fill).iter().for_each(|cell| self.world.escape(&cell.value));
                self.world.object_mut(to.object).written = true;
            }
            _ => drop(self.world.scramble(&mut self.state, to, size)),
        }
        self.world.object_mut(to.object).consumed = true;
    }

    pub(super) fn relocate_bytes(&mut self, call: &LibraryCall<'a, 'p>) {
        let size = call.int(Role::Size).and_then(|size: &Int| size.poly.as_constant());
        match (call.args[0].value.as_pointer(), call.args[1].value.as_pointer()) {
            _ if size == Some(0) => {}
            (Some(to), Some(from)) => self.world.copy(&mut self.state, to, from, size),
            (Some(to), None) => drop(self.world.scramble(&mut self.state, to, size)),
            (None, _) => self.give_away(&call.operands[1]),
        }
    }
}

fn sides(fixed: (Side, Side), kind: Option<&Argument>) -> (Side, Side) {
    let told = match kind.map(|kind| kind.value.as_constant()) {
        None => fixed,
        Some(Some(0)) => (Side::Host, Side::Host),
        Some(Some(1)) => (Side::Device, Side::Host),
        Some(Some(2)) => (Side::Host, Side::Device),
        Some(Some(3)) => (Side::Device, Side::Device),
        Some(_) => (Side::Any, Side::Any),
    };
    let keep = |fixed, told| if fixed == Side::Symbol { fixed } else { told };
    (keep(fixed.0, told.0), keep(fixed.1, told.1))
}
