//! Running a file's functions as entries.

use super::Machine;
use super::cache::Cache;
use super::environment::Environment;
use super::fields::{Fact, Member, Store};
use super::names::{FileNames, GPU_CONTAINERS, gpu_names};
use super::operand::Operand;
use crate::event::Observer;
use crate::memory::{Object, Space};
use crate::numbers::Definition;
use crate::value::{Pointer, Value};
use cuda_lint_ir::Program;
use cuda_lint_models::Models as Api;
use cuda_lint_preprocess::FileId;
use cuda_lint_preprocess::{Sources, Span, Symbol};
use cuda_lint_sema::{Instance, TypeKind, Unit};
use cuda_lint_syntax::ast::Function;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub pageable_access: bool,
    pub per_thread_stream: bool,
    pub per_thread_stream_files: Vec<FileId>,
}

/// What the runs of all files share.
pub struct Shared {
    pub(super) api: Api,
    pub(super) options: Options,
    pub(super) names: Cache<FileId, Arc<FileNames>>,
    pub(super) stores: Cache<(FileId, Span), Option<Arc<[Store]>>>,
    pub(super) facts: Cache<Vec<Member>, Option<Fact>>,

    /// The files that replace the global `operator new` with one that allocates through CUDA.
    pub(super) replacing_new: OnceLock<Vec<FileId>>,
    cuda_files: FxHashSet<FileId>,
    folders: FxHashMap<PathBuf, Vec<FileId>>,
    stems: FxHashMap<OsString, Vec<FileId>>,
}

impl Shared {
    pub fn new(sources: &Sources, api: Api, options: Options) -> Self {
        let words = GPU_CONTAINERS
            .into_iter()
            .chain(["__global__", "__device__", "__constant__", "__managed__"])
            .map(Symbol::from);
        let mut cuda_files: FxHashSet<_> =
            api.gpu_calls().chain(words).flat_map(|name| sources.files_mentioning(name)).copied().collect();
        let (mut folders, mut stems) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for &file in sources.files() {
            let path = sources.path(file);
            cuda_files
                .extend(path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cu")).then_some(file));
            folders.entry(path.parent().unwrap_or(path).to_owned()).or_default().push(file);
            stems.entry(path.file_stem().unwrap_or_default().to_owned()).or_default().push(file);
        }
        Shared {
            api,
            options,
            names: Cache::default(),
            stores: Cache::default(),
            facts: Cache::default(),

            replacing_new: OnceLock::new(),
            cuda_files,
            folders,
            stems,
        }
    }

    /// Whether the file itself names a kernel, a GPU call or a GPU container.
    pub fn has_cuda(&self, file: FileId) -> bool {
        self.cuda_files.contains(&file)
    }

    /// The project's files that lie beside this one.
    pub fn folder(&self, sources: &Sources, file: FileId) -> &[FileId] {
        sources.path(file).parent().and_then(|folder| self.folders.get(folder)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn files_with_stem(&self, stem: Option<&OsStr>) -> &[FileId] {
        stem.and_then(|stem| self.stems.get(stem)).map_or(&[], Vec::as_slice)
    }

    pub fn has_matched(&self, model: Symbol) -> bool {
        self.api.has_matched(model)
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Whether the function's own body launches a kernel or calls a GPU library.
    pub fn uses_cuda(&self, function: &Function) -> bool {
        function
            .body
            .as_ref()
            .is_some_and(|body| body.launches() > 0 || body.callees().iter().any(|name| self.api.is_gpu_call(*name)))
    }
}

pub struct Analyzer<'a, 'p> {
    pub(super) program: &'a Program<'a, 'p>,
    pub(super) unit: &'a Unit<'p>,
    pub(super) shared: &'a Shared,
    uses_cuda: RefCell<FxHashMap<*const Function, bool>>,
    forwarders: RefCell<FxHashMap<Vec<Symbol>, usize>>,
    gpu_names: OnceCell<FxHashSet<Symbol>>,
    cut_short: Cell<usize>,
    pub(super) environment: Environment,
}

impl<'a, 'p> Analyzer<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, shared: &'a Shared) -> Self {
        let unit = program.unit;
        Analyzer {
            program,
            unit,
            shared,
            uses_cuda: RefCell::default(),
            forwarders: RefCell::default(),
            gpu_names: OnceCell::new(),
            cut_short: Cell::new(0),
            environment: Environment::of(unit, shared),
        }
    }

    /// Runs a function with unknown arguments. Fails, with the limit, if it could not be run to its end.
    pub fn run(&self, entry: &Rc<Instance<'p>>, observer: &mut dyn Observer<'p>) -> Result<(), usize> {
        let mut machine = Machine::new(self, observer);
        machine.run_entry(entry);
        if machine.must_stop() { Err(super::budget::MAX_STEPS) } else { Ok(()) }
    }

    /// Whether the file is written for HIP, and so may run on AMD's GPUs.
    pub fn is_hip(&self) -> bool {
        self.environment.is_hip
    }

    /// Whether the function names anything that may lead to CUDA.
    pub fn is_worth_running(&self, function: &Function) -> bool {
        let names_gpu = |body: &cuda_lint_syntax::Body| body.identifiers().iter().any(|name| self.is_gpu_name(*name));
        self.uses_cuda(function)
            || (!function.traits.device
                && function.body.as_ref().is_some_and(|body| names_gpu(body) && !self.repeats_others(function, body)))
    }

    /// Whether, like a row of generated tests, it only forwards to what a namesake before it did.
    fn repeats_others(&self, function: &Function, body: &cuda_lint_syntax::Body) -> bool {
        let callees = body.callees().iter().copied().filter(|name| self.is_gpu_name(*name));
        let mut seen = self.forwarders.borrow_mut();
        let count = seen.entry(std::iter::once(function.name.last().name).chain(callees).collect()).or_default();
        *count += 1;
        *count > 1 && !body.tokens().iter().any(|token| token.text == "[" || token.text == "->")
    }

    pub(super) fn is_gpu_name(&self, name: Symbol) -> bool {
        self.gpu_names.get_or_init(|| gpu_names(self.unit, self.shared)).contains(&name)
    }

    /// How many calls a budget has kept from being followed.
    pub fn cut_short(&self) -> usize {
        self.cut_short.get()
    }

    pub(super) fn count_cut(&self) {
        self.cut_short.set(self.cut_short.get() + 1);
    }

    pub(super) fn uses_cuda(&self, function: &Function) -> bool {
        *self.uses_cuda.borrow_mut().entry(function).or_insert_with(|| self.shared.uses_cuda(function))
    }
}

impl<'p> Machine<'_, 'p> {
    pub(super) fn run_entry(&mut self, entry: &Rc<Instance<'p>>) {
        let span = entry.function.name_span;
        self.from_main = entry.name() == "main" && entry.owner.is_none();
        self.budget = self.budget_for(entry);
        self.globals_known = self.from_main && !self.has_global_constructors();
        let this = entry.owner.filter(|_| entry.is_method()).map(|owner| {
            let ty = self.unit.intern(TypeKind::Record(owner));
            Operand::place(ty, self.world.fresh(self.unit.intern(TypeKind::Reference(ty)), Definition::Input), span)
        });
        let mut args = Vec::new();
        for (ty, param) in entry.params.iter().zip(&entry.function.params) {
            let referent = self.unit.without_reference(*ty);
            args.push(if referent != *ty || self.unit.as_record(*ty).is_some() {
                let mut object = Object::new(Space::Unknown, referent, self.world.unknown_fill(None));
                (object.distinct, object.escaped, object.written, object.filled) = (false, true, true, true);
                object.is_parameter = referent == *ty;
                let address = Value::Pointer(Pointer::to(self.world.create(object), referent));
                Operand { kind: super::operand::Kind::Temporary, ..Operand::place(referent, address, param.span) }
            } else {
                Operand::value(*ty, self.world.fresh(*ty, Definition::Input), param.span)
            });
        }
        self.enter(entry, this, args, Rc::new([]), span);
        self.report_losses(entry);
        self.report_timings();
    }
}
