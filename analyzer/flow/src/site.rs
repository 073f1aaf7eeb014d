//! Places in a run: a span, and the calls that led to it.

use crate::value::Value;
use cuda_lint_preprocess::{Span, Symbol};
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    /// The call that entered the function which holds the span; none in the entry function.
    pub call: Option<Rc<Call>>,
}

#[derive(Debug)]
pub struct Call {
    pub site: Site,
    pub callee: Symbol,
    /// What the path had assumed before it.
    pub(crate) facts: crate::numbers::Facts,
    /// The values that were passed, by value or by reference, and where each is written; then `this`, unless the callee uses CUDA.
    pub args: Vec<(Value, Span)>,
    /// The names of the parameters that take them.
    pub names: SmallVec<[Symbol; 4]>,
    /// The callee is one of our models, and has no source to show.
    pub model: bool,
    /// The callee itself launches a kernel or calls the CUDA API.
    pub uses_cuda: bool,
    pub owner: Option<cuda_lint_sema::RecordId>,
    pub method: bool,
    /// It returns a pointer, or has a `T**` or `T*&` parameter.
    pub allocates_for_caller: bool,
    /// Which of `args` are pointers.
    pub pointers: SmallVec<[bool; 16]>,
    /// It takes or returns a `void*`, and so measures in bytes.
    pub untyped: bool,
}

impl Site {
    pub fn at(&self, span: Span) -> Site {
        Site { span, call: self.call.clone() }
    }

    /// The calls that led here, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Rc<Call>> {
        std::iter::successors(self.call.as_ref(), |call| call.site.call.as_ref())
    }

    /// Whether this happened during that call.
    pub fn is_within(&self, call: &Rc<Call>) -> bool {
        self.calls().any(|own| Rc::ptr_eq(own, call))
    }

    /// The nearest place in the user's own code.
    pub fn visible(&self) -> &Site {
        match &self.call {
            Some(call) if call.model => call.site.visible(),
            _ => self,
        }
    }
}
