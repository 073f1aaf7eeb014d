//! Places in a run: a span, and the calls that led to it.

use crate::event::Argument;
use crate::signature::Signature;
use cuda_lint_numbers::Facts;
use cuda_lint_preprocess::Span;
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
    pub callee: Rc<Signature>,
    /// What the path had assumed before it.
    pub(crate) facts: Facts,
    /// The values that were passed, by value or by reference; then `this`, unless the callee calls CUDA.
    pub args: Vec<Argument>,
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
            Some(call) if call.callee.is_model => call.site.visible(),
            _ => self,
        }
    }
}
