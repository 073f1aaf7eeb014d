//! Calls that have no body to step through: those with a model, those with none, and inline assembly.

mod assembly;
mod copies;
mod models;
mod unseen;
mod warp;

pub use assembly::{assembly, effects_of_instruction};
pub use models::{effects_of_model, modelled};
pub use unseen::{may_wait, opaque_call, unseen};

use crate::run::Run;
use crate::values::Value;
use cuda_lint_ir::{Callee, Instr, Op};
use cuda_lint_models::Effect;
use cuda_lint_preprocess::{Span, Symbol};
use cuda_lint_sema::Type;
use smallvec::SmallVec;

/// A call with its arguments evaluated.
pub struct Call {
    pub name: Symbol,
    pub this: Option<Value>,
    pub args: SmallVec<[Argument; 4]>,
    pub result: Type,
    /// It is made for what it does, and not only for its result.
    pub is_for_effect: bool,
    pub span: Span,
}

pub struct Argument {
    /// For a place, its address.
    pub value: Value,
    pub is_place: bool,
    /// It is a place that the callee may take by reference, and change.
    pub may_change: bool,
    /// The place that was read for the value.
    pub origin: Option<Value>,
    pub span: Span,
}

impl Argument {
    pub fn read(&self, run: &mut Run) -> Value {
        if self.is_place { run.load(&self.value, false, self.span) } else { self.value.clone() }
    }
}

/// Whether an instruction ends the kernel with an error.
pub fn aborts(instr: &Instr) -> bool {
    match &instr.op {
        Op::Call(call) => {
            matches!(&call.callee, Callee::Model(it) if matches!(it.model.effect, Effect::Abort | Effect::Exit))
        }
        Op::Asm { code, .. } => code.first().is_some_and(|first| first.is("trap") && !first.is_predicated),
        _ => false,
    }
}
