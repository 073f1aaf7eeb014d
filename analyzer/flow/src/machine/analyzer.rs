//! Running a file's functions as entries.

use super::Machine;
use super::fields::FieldFacts;
use super::operand::Operand;
use crate::api::Api;
use crate::event::Observer;
use crate::memory::{Object, Space};
use crate::numbers::Definition;
use crate::value::{Pointer, Value};
use cuda_lint_preprocess::FileId;
use cuda_lint_sema::{Instance, TypeKind, Unit};
use cuda_lint_syntax::ast::Function;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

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
    pub(super) fields: FieldFacts,
}

impl Shared {
    pub fn new(api: Api, options: Options) -> Self {
        Shared { api, options, fields: FieldFacts::default() }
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
    pub(super) unit: &'a Unit<'p>,
    pub(super) shared: &'a Shared,
    uses_cuda: RefCell<FxHashMap<*const Function, bool>>,
    cut_short: Cell<usize>,
}

impl<'a, 'p> Analyzer<'a, 'p> {
    pub fn new(unit: &'a Unit<'p>, shared: &'a Shared) -> Self {
        Analyzer { unit, shared, uses_cuda: RefCell::default(), cut_short: Cell::new(0) }
    }

    /// Runs a function with unknown arguments. Fails, with the limit, if it could not be run to its end.
    pub fn run(&self, entry: &Rc<Instance<'p>>, observer: &mut dyn Observer<'p>) -> Result<(), usize> {
        let mut machine = Machine::new(self, observer);
        machine.run_entry(entry);
        if machine.must_stop() { Err(2 * super::MAX_STEPS) } else { Ok(()) }
    }

    pub fn is_worth_running(&self, function: &Function) -> bool {
        self.uses_cuda(function)
            || function.body.as_ref().is_some_and(|body| !body.callees().is_empty() || !function.traits.device)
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
        self.globals_known = is_main(entry) && !self.has_global_constructors();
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
                let address = Value::Pointer(Pointer::to(self.world.create(object), referent));
                Operand { kind: super::operand::Kind::Temporary, ..Operand::place(referent, address, param.span) }
            } else {
                Operand::value(*ty, self.world.fresh(*ty, Definition::Input), param.span)
            });
        }
        self.enter(entry, this, args, Rc::new([]), span);
        self.report_losses(entry);
    }
}

pub(super) fn is_main(function: &Instance) -> bool {
    function.name() == "main" && function.owner.is_none()
}
