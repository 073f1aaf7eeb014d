//! The host's side of a run: what the CUDA runtime does, and the events that it gives.

mod addresses;
mod allocation;
mod capture;
mod copies;
mod dispatch;
mod handles;
mod issuing;
mod launches;
mod libraries;
mod ordering;
mod reachability;
mod shutdown;
mod specialise;
mod tensors;
mod thrust;
mod witness;

pub(crate) use reachability::finish;
pub(crate) use shutdown::destroy_globals;
pub(crate) use specialise::Judged;
pub(crate) use tensors::is_tensor;

pub(crate) use ordering::is_blocking;

use crate::analyzer::Analyzer;
use crate::context::Context;
use crate::event::{Event, HostAccess, Observer};
use crate::gap::{Cause, Gap};
use crate::invariants;
use crate::measure::Int;
use crate::memory::ObjectId;
use crate::path::Path;
use crate::run::library::{self, ModelCall};
use crate::run::{Access, Invocation, Passed, Side};
use crate::signature::effect;
use crate::thread::PastRuns;
use crate::value::{Pointer, Value};
use cuda_lint_ir::{Block, Body, Launch};
use cuda_lint_models::{Allocator, Effect, Role, Space, tells_pageable_access};
use cuda_lint_numbers::{Definition, Poly};
use cuda_lint_preprocess::Span;
use cuda_lint_sema::Type;
use rustc_hash::FxHashSet;

/// One run's counters and lists. All that depends on the path is in its `State`.
pub(crate) struct Host<'r, 'a, 'p> {
    analyzer: &'r Analyzer<'a, 'p>,
    observer: &'r mut dyn Observer<'p>,
    /// The program's work with the GPU is over when the entry returns.
    from_main: bool,
    /// The objects before it are the entry's arguments.
    first_made: ObjectId,
    /// The entry does, or something that it calls.
    uses_gpu: bool,
    /// A member holds memory that both the host and the GPU can reach.
    has_met_shared_memory: bool,
    pub is_cut_short: bool,
    /// That is why.
    pub has_spent_steps: bool,
    gpu_calls: usize,
    /// The id of the latest work.
    latest_work: u32,
    clock_readings: usize,
    /// The framework's current stream when the run began, once that is asked for.
    callers_stream: Option<ObjectId>,
    /// Of CUDA's memory and handles.
    allocations: Vec<ObjectId>,
    /// The calls that a capture would refuse, and that the run has made outside one.
    uncaptured: FxHashSet<Span>,
    /// A function that allocates was not run.
    has_skipped_allocations: bool,
    unloading: shutdown::Unloading,
    suspects: reachability::Suspects,
    /// Since the objects before this one were made, something has run that may have freed those that others can reach.
    first_unexposed: ObjectId,
    past_runs: PastRuns,
    dispatches: dispatch::Dispatches,
}

impl<'r, 'a, 'p> Host<'r, 'a, 'p> {
    pub fn new(
        analyzer: &'r Analyzer<'a, 'p>,
        observer: &'r mut dyn Observer<'p>,
        path: &Path,
        from_main: bool,
    ) -> Self {
        let entry = &path.entry;
        let uses_gpu = entry.calls_cuda || analyzer.functions.summary(entry.id).uses_gpu;
        let (allocations, suspects, past_runs, dispatches) = Default::default();
        Host {
            analyzer,
            observer,
            from_main,
            first_made: path.world.next_object(),
            uses_gpu,
            has_met_shared_memory: false,
            is_cut_short: false,
            has_spent_steps: false,
            gpu_calls: 0,
            latest_work: 0,
            clock_readings: 0,
            callers_stream: None,
            allocations,
            uncaptured: FxHashSet::default(),
            has_skipped_allocations: false,
            unloading: None,
            suspects,
            first_unexposed: path.world.next_object(),
            past_runs,
            dispatches,
        }
    }

    /// Gives an object from outside what holds of every pointer in the member that it was found in.
    fn learn(&mut self, path: &mut Path<'_, 'p>, id: ObjectId) {
        if self.analyzer.uses_invariants && path.object(id).space == Space::Unknown {
            invariants::apply(path, id);
            self.has_met_shared_memory |= matches!(path.object(id).space, Space::Pinned | Space::Managed);
        }
    }

    /// Code has run that may have waited for anything.
    fn may_wait(&mut self, path: &mut Path<'_, 'p>) {
        if !path.state.streams.is_idle() {
            path.state.streams_mut().drain();
        }
        if self.latest_work > 0 {
            self.emit(path, Event::ErrorAsked);
        }
    }

    fn program_ends(&mut self, path: &mut Path<'_, 'p>, span: Span) {
        let (site, is_last) = (path.site(span), !path.state.has_exit_handler);
        self.emit(path, Event::Exit { site: &site, is_last });
    }

    fn read_clock(&mut self, path: &mut Path<'_, 'p>, call: &ModelCall) -> Value {
        let (site, time) = (path.site(call.span), Value::Time(self.clock_readings));
        self.clock_readings += 1;
        self.emit(path, Event::Clock { site: &site, after: self.latest_work });
        let Some(out) = call.get(Role::Write) else { return time };
        for offset in [0, 8] {
            let part = crate::Argument {
                value: crate::run::pointers::part(path, &out.value, offset, Type::LONG),
                ..out.clone()
            };
            library::store_out(path, self, Some(&part), Type::LONG, time.clone());
        }
        Value::int(0)
    }
}

/// Whether the value is, or is made from, the device's answer on pageable memory.
fn is_pageable_access(path: &Path, value: &Value) -> bool {
    let (numbers, Some(int)) = (&path.world.numbers, value.as_int().filter(|int| int.poly.as_constant().is_none()))
    else {
        return false;
    };
    let is_answer = |sym| matches!(numbers.definition(sym), Definition::Named(name) if tells_pageable_access(name));
    numbers.parts(&int.poly).into_iter().any(is_answer)
}

impl<'p> Side<'p> for Host<'_, '_, 'p> {
    fn should_run(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> bool {
        specialise::should_run(path, self, call)
    }

    fn known_result(&mut self, path: &mut Path<'_, 'p>, call: &Invocation) -> Option<Value> {
        self.analyzer.uses_invariants.then(|| allocation::from_pool(path, self, call))?
    }

    fn calls(&mut self, path: &mut Path<'_, 'p>, call: &Invocation, is_run: bool) {
        issuing::function(path, self, call, is_run);
        if !is_run {
            let summary = path.functions.summary(call.function);
            self.has_skipped_allocations |= summary.allocates && path.state.streams.capture.is_none();
            summary.captures.then(|| capture::lose_track(path));
        }
    }

    fn wants_rounds(&mut self, path: &Path<'_, 'p>, blocks: &[Block<'p>], assigns: bool) -> bool {
        specialise::wants_rounds(path, self, blocks, assigns)
    }

    fn miss(&mut self, path: &Path<'_, 'p>, span: Span, cause: Cause) {
        if !path.is_over && !path.at.function.is_model {
            self.analyzer.gaps.borrow_mut().insert(Gap { function: path.at.function.id, span, cause });
        }
    }

    fn gpu_calls(&self) -> usize {
        self.gpu_calls
    }

    fn emit(&mut self, path: &mut Path<'_, 'p>, event: Event) {
        if !path.is_over && self.unloading.is_none() {
            let mut slices = std::mem::take(&mut path.state.slices);
            self.observer.observe(&event, &Context { path, environment: &self.analyzer.environment }, &mut slices);
            path.state.slices = slices;
        }
    }

    fn space(&mut self, path: &mut Path<'_, 'p>, id: ObjectId) -> Space {
        self.learn(path, id);
        path.object(id).space
    }

    fn access(&mut self, path: &mut Path<'_, 'p>, access: Access) -> bool {
        let (Access { place, through, is_volatile, .. }, id) = (access, access.place.object);
        let is_variable = matches!(path.object(id).space, Space::Stack | Space::Global);
        if is_variable && place.scaled().is_none() && !path.state.contents(id).is_some_and(|it| it.usage.transferred) {
            return true;
        }
        self.learn(path, id);
        let (site, size) = (path.site(access.span), access.ty.map(|ty| path.world.size_of(ty)));
        let event =
            HostAccess { site, pointer: place.clone(), size, write: access.writes(), through, volatile: is_volatile };
        self.emit(path, Event::HostAccess(&event));
        path.mark(id, |usage| usage.consumed |= !event.write);
        // Under OpenACC or OpenMP, the device may be the one that writes.
        if event.write && path.at.function.may_be_offloaded {
            path.mark(id, crate::memory::Usage::write);
        }
        // The host cannot reach the device's memory, and memory that was freed holds nothing.
        !matches!(path.object(id).space, Space::Device | Space::Symbol) && path.freed(id).is_none()
    }

    fn overwrite(&mut self, path: &mut Path<'_, 'p>, place: &Passed) {
        // Only the runs that work out invariants ask.
        if !self.analyzer.uses_invariants {
            self.emit(path, Event::Overwrite(&place.with_value(place.value.clone())));
        }
    }

    fn drop_values(&mut self, path: &mut Path<'_, 'p>, place: &Pointer, size: Option<i64>) {
        reachability::drop_values(path, self, place, size);
    }

    fn end_statement(&mut self, path: &mut Path<'_, 'p>, span: Span) {
        reachability::end_statement(path, self, span);
    }

    fn returns(
        &mut self,
        path: &mut Path<'_, 'p>,
        locals: &mut dyn Iterator<Item = &Pointer>,
        result: &Value,
        (body, block): (&Body<'p>, usize),
        span: Span,
    ) {
        reachability::returns(path, self, locals, result, (body, block), span);
        self.dispatches.leave(path);
        if self.from_main && path.at.depth == 0 && result.as_constant().is_none_or(|status| status == 0) {
            self.program_ends(path, span);
        }
    }

    fn tests(&mut self, path: &mut Path<'_, 'p>, values: [&Value; 2], skipped: Option<(&Body<'p>, usize)>) {
        path.state.device.may_use_pageable |= values.iter().any(|value| is_pageable_access(path, value));
        if let Some((body, block)) = skipped.filter(|_| !path.state.streams.pending.is_empty())
            && body.is_arm(block)
            && body.blocks[block].instrs.iter().any(|instr| effect(instr) == Some(Effect::Sync))
        {
            self.emit(path, Event::WaitSkipped);
        }
    }

    fn counts_bytes(&mut self, path: &Path<'_, 'p>, number: &Poly) -> bool {
        self.analyzer.uses_invariants && invariants::counts_bytes(path, number)
    }

    fn model(&mut self, path: &mut Path<'_, 'p>, call: &ModelCall<'p>) -> Option<Value> {
        self.gpu_calls += usize::from(!call.model.on_host);
        let first = call.args.first().map_or(&Value::Unknown, |arg| &arg.value);
        if !call.model.on_host {
            if self.unloading.is_some() && path.functions.program.models.returns_error(call.name) {
                self.unloading = Some(Some((path.site(call.span), call.name)));
                return Some(Value::int(shutdown::UNLOADING));
            }
            capture::check_call(path, self, call);
            handles::note_uses(path, self, call);
        }
        match call.model.effect {
            Effect::Allocate | Effect::Reallocate => return allocation::allocate(path, self, call),
            Effect::Copy | Effect::Memset => return copies::transfer(path, self, call),
            Effect::TextCopy => {
                copies::text(path, self, call);
                return Some(first.clone());
            }
            Effect::Clock => return Some(self.read_clock(path, call)),
            Effect::Query => {
                self.emit(path, Event::Waited);
                return Some(ordering::query(path, self, call));
            }
            Effect::Tensor => return Some(tensors::apply(path, self, call, call.model.tensor?).unwrap_or_default()),
            Effect::CurrentStream => return Some(issuing::current_stream(path, self)),
            Effect::SetCurrentStream => path.state.device.stream = Some(first.clone()),
            Effect::ChooseDevice => {
                let was_chosen = path.state.device.is_chosen;
                if call.args.get(1).is_some_and(|sets| !sets.value.is_null()) {
                    path.state.device.is_chosen = !first.is_null();
                }
                return Some(Value::int(i64::from(was_chosen)));
            }
            Effect::Free => allocation::free_call(path, self, call),
            Effect::Reset | Effect::EndContext => allocation::reset_device(path, self, call),
            Effect::Register | Effect::Unregister | Effect::Alias | Effect::Assume => {
                allocation::declare(path, self, call)
            }
            Effect::SymbolAddress | Effect::SymbolSize => libraries::describe_symbol(path, self, call),
            Effect::ThrustWork => return thrust::run(path, self, call),
            Effect::DeviceWork | Effect::TwoPhaseWork => return libraries::work(path, self, call),
            Effect::Create => handles::create_plain(path, self, call),
            Effect::BindStream | Effect::BoundStream | Effect::SetMode | Effect::GetMode => {
                handles::configure(path, self, call)
            }
            Effect::BeginCapture if call.model.position(Role::Flags).is_none() => {
                capture::lose_track(path);
                capture::begin(path, self, call)
            }
            Effect::BeginCapture => capture::begin(path, self, call),
            Effect::EndCapture => capture::end(path, self, call),
            Effect::MindCapture => capture::lose_track(path),
            Effect::EditGraph => path.state.streams_mut().has_edited_graph = true,
            Effect::LaunchGraph => capture::launch(path, self, call),
            Effect::MayWait => self.may_wait(path),
            Effect::LastError => self.emit(path, Event::ErrorAsked),
            Effect::DeviceAttribute
                if call.args.get(1).is_some_and(|attribute| is_pageable_access(path, &attribute.value)) =>
            {
                let answer = library::pageable_access(path);
                library::store_out(path, self, call.args.first(), Type::INT, answer);
            }
            Effect::SetDevice => {
                let is_number = call.model.role(0) == Role::Ignored;
                let device = first.as_int().filter(|_| is_number).map(|int| int.poly.clone());
                path.state.device.is_chosen = true;
                if device
                    .as_ref()
                    .and_then(Poly::as_sym)
                    .is_some_and(|it| *path.world.numbers.definition(it) == Definition::Input)
                {
                    self.emit(path, Event::ChoosesDevice(&path.site(call.span)));
                }
                // All devices' default streams count as one, and a wait for one device as a wait for all.
                path.state.device.current = device;
            }
            Effect::Exit => {
                first.is_null().then(|| self.program_ends(path, call.span));
                path.resume(None);
            }
            _ => ordering::apply(path, self, call),
        }
        Some(call.success())
    }

    fn launch(
        &mut self,
        path: &mut Path<'_, 'p>,
        launch: &Launch,
        kernel: Value,
        sizes: [Value; 8],
        args: &[Passed],
        span: Span,
    ) -> bool {
        self.gpu_calls += 1;
        let stream = crate::Argument::new(path.resolve(sizes[7].clone()), launch.stream.ty, launch.stream.span);
        handles::note_use(path, self, launch.name, span, &stream, false, path.state.device.chosen());
        addresses::note_functions(path, self, launch, args, span);
        launches::launch(path, self, launch, &kernel, &sizes, args, span);
        addresses::forget_tables(path, args);
        true
    }

    fn new_object(
        &mut self,
        path: &mut Path<'_, 'p>,
        bytes: Option<Int>,
        ty: Type,
        is_array: bool,
        span: Span,
    ) -> Value {
        let (allocator, name) = if is_array { (Allocator::NewArray, "new[]") } else { (Allocator::New, "new") };
        let id = allocation::create(path, self, Space::Heap, allocator, name.into(), span);
        let object = path.world.object_mut(id);
        (object.ty, object.size) = (ty, bytes);
        Value::pointer(id, ty)
    }

    fn delete(&mut self, path: &mut Path<'_, 'p>, pointer: Passed, is_array: bool, span: Span) {
        allocation::delete(path, self, &pointer, is_array, span);
    }

    fn unseen_code(&mut self, path: &mut Path<'_, 'p>, args: &[Passed]) {
        path.state.device.may_use_pageable |= args.iter().any(|arg| is_pageable_access(path, &arg.peek(path)));
        // A check of a status frees nothing.
        if args.is_empty() || !args.iter().all(|arg| path.unit.is_integer(arg.ty)) {
            self.first_unexposed = path.world.next_object();
        }
        path.state.handles.doubt_bindings();
        capture::update(path, |capture| capture.is_followed = false);
        self.may_wait(path);
    }
}
