//! The functions that one file's runs meet, with what is known of each.

use crate::shared::Shared;
use crate::signature::Signature;
use crate::summary::{Homes, Summaries, Summary};
use cuda_lint_ir::{Body, FunctionId, Program};
use cuda_lint_preprocess::View;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) struct Functions<'a, 'p> {
    pub program: &'a Program<'a, 'p>,
    pub summaries: Summaries<'a, 'p>,
    signatures: RefCell<FxHashMap<(FunctionId, View), Rc<Signature>>>,
    known_summaries: RefCell<FxHashMap<FunctionId, Arc<Summary>>>,
}

impl<'a, 'p> Functions<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, homes: &'a dyn Homes<'p>, shared: &'a Shared) -> Self {
        let (signatures, known_summaries) = Default::default();
        Functions { program, summaries: Summaries::new(program, homes, shared), signatures, known_summaries }
    }

    pub fn signature(&self, id: FunctionId, view: View, body: &Body) -> Rc<Signature> {
        let mut known = self.signatures.borrow_mut();
        known.entry((id, view)).or_insert_with(|| Rc::new(Signature::of(self.program, id, body))).clone()
    }

    pub fn summary(&self, id: FunctionId) -> Arc<Summary> {
        let known = self.known_summaries.borrow().get(&id).cloned();
        known.unwrap_or_else(|| {
            let summary = self.summaries.of(id);
            self.known_summaries.borrow_mut().insert(id, summary.clone());
            summary
        })
    }
}
