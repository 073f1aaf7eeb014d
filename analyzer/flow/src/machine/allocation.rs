//! Allocating and freeing.

use super::Machine;
use super::library::LibraryCall;
use super::operand::Operand;
use crate::event::{Allocate, Argument, Event, Free};
use crate::memory::{Allocator, Fill, Freed, Life, Object, ObjectId, Space};
use crate::value::{Int, Measure, Pointer, Value};
use cuda_lint_models::{Effect, Role};
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Type, TypeKind};
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, New};
use std::rc::Rc;

/// Rows are padded to at least this many bytes.
const LEAST_PITCH: i64 = 256;

impl<'a, 'p> Machine<'a, 'p> {
    fn new_allocation(
        &mut self,
        space: Space,
        allocator: Allocator,
        size: Option<Int>,
        name: Symbol,
        span: Span,
    ) -> ObjectId {
        let space = self.analyzer.environment.space_of(space, allocator);
        let mut object = Object::new(space, Type::VOID, Fill::Undefined);
        (object.size, object.allocator, object.name, object.origin) =
            (size, Some(allocator), name, Some(self.site(span)));
        if space != Space::Heap {
            object.initial = self.world.unknown_fill(None);
        }
        let id = self.world.create(object);
        self.world.contents_mut(&mut self.state, id);
        if (space.is_cuda() || allocator == Allocator::Device) && self.kernel.is_none() {
            self.allocations.push(id);
            self.note_progress();
        }
        id
    }

    fn product(&mut self, a: &Int, b: &Int) -> Int {
        let measure = [a, b].into_iter().map(|int| &int.measure).find(|measure| !matches!(measure, Measure::Plain));
        Int {
            poly: self.world.numbers.binary(BinaryOp::Mul, &a.poly, &b.poly),
            measure: measure.cloned().unwrap_or(Measure::Plain),
        }
    }

    pub(super) fn allocate(&mut self, call: &LibraryCall<'a, 'p>) -> Option<Operand> {
        let mut size = call.int(Role::Size).cloned();
        if call.api.position(Role::Count).is_some() {
            size = size.zip(call.int(Role::Count)).map(|(size, count)| self.product(&size, count));
        }
        let extent = call.operand(Role::Parameters).cloned();
        let row = match &extent {
            Some(extent) => self.member_int(extent, &["width"]),
            None => size.clone(),
        };
        let pitch = (extent.is_some() || call.api.position(Role::PitchOut).is_some()).then(|| Int {
            poly: self.world.numbers.fresh(crate::numbers::Definition::Blur, (LEAST_PITCH, i64::MAX)),
            measure: Measure::Bytes,
        });
        if let Some(pitch) = &pitch {
            size = call.int(Role::Rows).map(|rows| self.product(pitch, rows));
            self.store_out(call, Role::PitchOut, Type::SIZE, Value::Int(pitch.clone()));
        }
        let pool = call.get(Role::Pool).filter(|_| call.get(Role::Stream).is_some());
        let space = pool.map_or(call.api.space, |pool| self.space_of_pool(&pool.value));
        let id = self.new_allocation(space, call.api.allocator, size, call.name, call.span);
        let object = self.world.object_mut(id);
        (object.size_span, object.row) = (call.get(Role::Size).map(|size| size.span), row.filter(|_| pitch.is_some()));
        let memory = Pointer::to(id, Type::VOID);
        if call.api.zeroes {
            self.world.fill(&mut self.state, &memory, None, Fill::Zero);
            self.world.contents_mut(&mut self.state, id).fill = Fill::Zero;
            self.world.object_mut(id).written = true;
        }
        if call.api.effect == Effect::Reallocate {
            self.give_away(call.operand(Role::Pointer)?);
            self.world.scramble(&mut self.state, &memory, None);
        }
        let Some(out) = call.get(Role::Out) else {
            return Some(Operand::value(Type::VOID_POINTER, Value::Pointer(memory), call.span));
        };
        match extent {
            Some(extent) => self.store_pitched(out, memory, pitch?, &extent),
            None => self.store_allocation(call, out, memory),
        }
        Some(Operand::value(Type::INT, Value::int(0), call.span))
    }

    fn store_pitched(&mut self, out: &Argument, memory: Pointer, pitch: Int, extent: &Operand) {
        let whole = Operand::place(self.unit.element(out.ty).unwrap_or(Type::UNKNOWN), out.value.clone(), out.span);
        let [width, height] =
            ["width", "height"].map(|name| self.member_int(extent, &[name]).map_or(Value::Unknown, Value::Int));
        for (name, value) in
            [("ptr", Value::Pointer(memory)), ("pitch", Value::Int(pitch)), ("xsize", width), ("ysize", height)]
        {
            let field = self.member(whole.clone(), name.into());
            self.write(&field, value);
        }
    }

    fn store_allocation(&mut self, call: &LibraryCall<'a, 'p>, out: &Argument, mut memory: Pointer) {
        let target = Argument { value: self.world.settle(&out.value, &self.state.facts), ..out.clone() };
        let mut uncast = call.api.position(Role::Out).and_then(|index| call.exprs.get(index));
        while let Some(Expr { kind: ExprKind::Cast(_, inner), .. }) = uncast {
            uncast = Some(inner);
        }
        let variable = uncast
            .filter(|expr| matches!(expr.kind, ExprKind::Name(_) | ExprKind::Member { .. } | ExprKind::Index(..)))
            .map(|expr| self.unevaluated(expr));
        let written = variable.as_ref().map(|variable| Argument {
            value: target.value.clone(),
            span: variable.span,
            ty: variable.ty,
        });
        let holder = variable.as_ref().and_then(|variable| variable.value.as_pointer());
        let written_is_copy = holder.is_some_and(|holder| self.world.object(holder.object).is_parameter);
        let event = Allocate {
            site: self.site(call.span),
            function: call.name,
            target: target.clone(),
            written,
            written_is_copy,
        };
        if self.emit(Event::Allocate(&event)) {
            // The intended pointer is never set, and the findings that would follow are the same mistake.
            variable.iter().for_each(|variable| self.forget(variable));
            self.world.escape(&target.value);
            return self.world.escape(&Value::Pointer(memory));
        }
        if let Some(element) = target
            .value
            .as_pointer()
            .and_then(|place| self.unit.element(place.address_of().map_or(place.pointee, |taken| taken.ty)))
        {
            (memory.pointee, self.world.object_mut(memory.object).ty) = (element, element);
        }
        let id = memory.object;
        self.store_out(call, Role::Out, Type::VOID_POINTER, Value::Pointer(memory));
        if call.api.asynchronous || !self.state.streams.capturing.is_empty() {
            self.world.object_mut(id).stream_ordered = true;
        }
    }

    /// Follows a chain of member names from a struct to an integer.
    pub(super) fn member_int(&mut self, whole: &Operand, path: &[&str]) -> Option<Int> {
        self.member_value(whole, path).as_int().cloned()
    }

    pub(super) fn member_value(&mut self, whole: &Operand, path: &[&str]) -> Value {
        let place = path.iter().try_fold(whole.clone(), |place, name| self.field(&place, (*name).into()));
        place.map_or(Value::Unknown, |place| self.read(&place))
    }

    pub(super) fn free_call(&mut self, call: &LibraryCall<'a, 'p>) {
        let Some(pointer) = call.get(Role::Pointer) else { return };
        let waits = !call.api.on_host && !call.api.asynchronous && !pointer.value.is_null();
        let stream_ordered =
            pointer.value.as_pointer().is_some_and(|pointer| self.world.object(pointer.object).stream_ordered);
        if waits && !stream_ordered {
            self.wait_for_device();
        }
        // A captured free happens when the graph runs.
        if call.api.asynchronous && !self.state.streams.capturing.is_empty() {
            return self.world.escape(&pointer.value);
        }
        let free = |pointer, site| Free {
            site,
            function: call.name,
            name_span: Some(call.name_span),
            frees: call.api.allocator,
            pointer,
        };
        self.free(free(pointer.clone(), self.site(call.span)));
        if let Some(value) =
            call.operand(Role::Pointer).and_then(|variable| self.merge_alternatives(variable, &pointer.value))
        {
            self.free(free(Argument { value, ..pointer.clone() }, self.site(call.span)));
        }
    }

    /// Makes a variable that holds one of several allocations hold a stand-in, which is then surely freed whichever it was.
    fn merge_alternatives(&mut self, variable: &Operand, held: &Value) -> Option<Value> {
        let place = variable
            .value
            .as_pointer()
            .filter(|_| variable.in_memory() && self.unit.is_pointer(variable.ty) && self.kernel.is_none())?;
        let (targets, whole) = self.world.targets(held, &self.state.facts);
        if !whole || targets.len() < 2 || targets.iter().any(|target| target.offset.as_constant() != Some(0)) {
            return None;
        }
        let stand_in = self.world.settle(held, &self.state.facts);
        self.world.store(&mut self.state, place, variable.ty, stand_in.clone());
        Some(stand_in)
    }

    fn free(&mut self, mut free: Free) {
        let (targets, whole) = self.world.targets(&free.pointer.value, &self.state.facts);
        let is_certain = !matches!(self.world.resolve(free.pointer.value.clone(), &self.state.facts), Value::Choice(_));
        self.frees += 1;
        let [target] = &targets[..] else {
            if targets.is_empty() && is_certain {
                self.emit(Event::Free(&free));
            }
            for target in targets {
                self.world.escape(&Value::Pointer(target.clone()));
                self.world.contents_mut(&mut self.state, target.object).life = Life::Unsure;
            }
            return;
        };
        // With null as the alternative, the path that freed it may be the one that cleared the pointer.
        let is_judged = is_certain || (whole && self.world.is_alive(&self.state, target.object));
        free.pointer.value = Value::Pointer(target.clone());
        if self.world.object(target.object).space == Space::Unknown {
            self.learn_space(target.object);
        }
        if is_judged && self.emit(Event::Free(&free)) {
            self.world.held(&self.state, target, Some(8)).iter().for_each(|meant| self.world.escape(meant));
            return self.world.escape(&free.pointer.value);
        }
        let object = self.world.object(target.object);
        if matches!(object.space, Space::Stack | Space::Global) {
            return;
        }
        let exact = whole && target.offset.as_constant() == Some(0) && self.kernel.is_none();
        self.suspect_contents(target.object);
        let fill = self.world.unknown_fill(None);
        let freed = Freed { site: free.site, by: free.function, allocator: free.frees, by_owner: self.is_in_owner() };
        let contents = self.world.contents_mut(&mut self.state, target.object);
        contents.life = if exact { Life::Freed(Rc::new(freed)) } else { Life::Unsure };
        if exact {
            (contents.cells, contents.regions, contents.fill) = (Vec::new(), Vec::new(), fill);
        }
    }

    /// Whether a call under way is of a destructor, or of a short function that counts something down.
    fn is_in_owner(&self) -> bool {
        self.frames.iter().skip(1).any(|frame| {
            let tokens = frame.instance.function.body.as_ref().map_or(&[][..], |body| body.tokens());
            frame.instance.name().starts_with('~')
                || (tokens.len() < 200 && tokens.iter().any(|token| token.text == "--" || token.text == "fetch_sub"))
        })
    }

    pub(super) fn reset_device(&mut self, call: &LibraryCall<'a, 'p>) {
        self.wait_for_device();
        let freed =
            Rc::new(Freed { site: self.site(call.span), by: call.name, allocator: Allocator::Device, by_owner: false });
        // With several devices, we cannot tell whose memory goes.
        let certain = !self.switched_device;
        for id in self.allocations.clone() {
            if self.world.is_alive(&self.state, id) {
                self.world.contents_mut(&mut self.state, id).life =
                    if certain { Life::Freed(freed.clone()) } else { Life::Unsure };
            }
        }
    }

    pub(super) fn new_expression(&mut self, new: &'p New, span: Span) -> Operand {
        let ty = self.resolve_type(&new.ty);
        let placement = self.arguments(&new.placement);
        let count = new.count.as_ref().map(|count| self.eval(count));
        let args = new.args.as_ref().map(|args| self.arguments(args));
        let custom = self.unit.as_record(ty).is_some_and(|record| {
            ["operatornew", "operatornew[]"].iter().any(|name| self.unit.member(record, (*name).into()).is_some())
                || !self.unit.layout_is_known(ty)
        });
        let address = match &placement[..] {
            [at] if self.unit.is_pointer(self.unit.decay(at.ty)) => self.convert(at, self.unit.pointer_to(ty)),
            _ if custom || placement.iter().any(|other| other.ty != Type::UNKNOWN) => {
                Value::Pointer(Pointer::to(self.world.outside_object(ty, None), ty))
            }
            _ => {
                let mut size = self.size_of(ty, span);
                if let Some(count) = &count {
                    size = self.binary(BinaryOp::Mul, count.clone(), size, span);
                }
                let (allocator, name) =
                    if count.is_some() { (Allocator::NewArray, "new[]") } else { (Allocator::New, "new") };
                let id = self.new_allocation(Space::Heap, allocator, size.value.as_int().cloned(), name.into(), span);
                self.world.object_mut(id).ty = ty;
                Value::Pointer(Pointer::to(id, ty))
            }
        };
        let length =
            count.as_ref().map(|count| self.read(count).as_constant().and_then(|count| u64::try_from(count).ok()));
        let place = Operand::place(
            length.map_or(ty, |length| self.unit.intern(TypeKind::Array(ty, length))),
            address.clone(),
            span,
        );
        match args {
            args if length.is_some() && (args.is_some() || !self.is_trivial(ty) || self.unit.is_unresolved(ty)) => {
                args.iter().flatten().for_each(|arg| self.give_away(arg));
                address.each_pointer(&mut |array| drop(self.world.scramble(&mut self.state, array, None)));
                if !self.is_trivial(ty) && length.flatten().is_some() {
                    self.default_initialize(&place, false);
                }
            }
            Some(args)
                if self.unit.as_record(ty).is_some_and(|record| self.unit.constructors(record).is_none())
                    && args.first().is_some_and(|first| first.ty != ty) =>
            {
                self.initialize(&place, Operand { kind: super::operand::Kind::list(args), ..Operand::unknown(span) });
            }
            Some(args) => self.construct(&place, args),
            None if self.unit.is_unresolved(ty) => self.forget(&place),
            None => self.default_initialize(&place, false),
        }
        Operand::value(self.unit.pointer_to(ty), address, span)
    }

    pub(super) fn delete_expression(&mut self, array: bool, expr: &'p Expr, span: Span) -> Operand {
        let operand = self.eval(expr);
        let (mut value, ty) = (self.read(&operand), self.unit.element(operand.ty).unwrap_or(Type::UNKNOWN));
        let mut object = Operand::place(ty, value.clone(), span);
        let done = Operand::value(Type::VOID, Value::Unknown, span);
        if self.world.truth(&value, &self.state.facts) == Some(false) {
            return done;
        }
        let is_freed =
            value.as_pointer().is_some_and(|pointer| self.world.freed(&self.state, pointer.object).is_some());
        let record = self.unit.as_record(ty);
        if !self.unit.is_pointer(operand.ty)
            || record.is_some_and(|record| {
                self.unit.member(record, symbol!("operatordelete")).is_some() || !self.unit.layout_is_known(ty)
            })
        {
            self.unknown_call(None, &[operand], false);
            return done;
        }
        if record.is_some_and(|record| self.unit.layout(record).polymorphic) {
            match self.complete_object(&object) {
                Some(whole) => (value, object) = (whole.value.clone(), whole),
                None => {
                    self.unknown_project_call(None, Some(&object), &[]);
                    object.ty = Type::VOID;
                }
            }
        }
        if (array && !self.is_trivial(ty)) || self.unit.is_unresolved(ty) {
            value.each_pointer(&mut |elements| drop(self.world.scramble(&mut self.state, elements, None)));
        } else if !is_freed
            && value.as_pointer().is_none_or(|pointer| !self.world.object(pointer.object).space.is_cuda())
        {
            self.destroy(&object);
        }
        let (function, frees) = if array { ("delete[]", Allocator::NewArray) } else { ("delete", Allocator::New) };
        self.free(Free {
            site: self.site(span),
            function: function.into(),
            name_span: None,
            frees,
            pointer: Argument { value, span: expr.span, ty: operand.ty },
        });
        done
    }
}
