//! `check-macro-repeats-call`

use crate::{Diagnostic, Label, Rule};
use cuda_lint_ir::{BlockId, Body, Callee, Op};
use cuda_lint_models::Models;
use cuda_lint_preprocess::{Span, Symbol};
use rustc_hash::FxHashMap;

/// A call that a macro expands twice appears twice with one span. It is repeated if every path to one copy has made
/// another, which the arms of a dispatch have not.
pub(crate) fn check(body: &Body, models: &Models) -> Vec<Diagnostic> {
    let (dominators, mut repeats) = (body.dominators(), body.repeats_on_failure.clone());
    let mut made: FxHashMap<Span, Vec<BlockId>> = FxHashMap::default();
    for (id, block) in body.blocks.iter().enumerate() {
        for instr in &block.instrs {
            let Op::Call(call) = &instr.op else { continue };
            let Callee::Model(callee) = &call.callee else { continue };
            let earlier = made.entry(callee.name_span).or_default();
            let mut above = std::iter::successors(Some(id), |at| (Some(at) > earlier.first()).then(|| dominators[*at]));
            if callee.name_span.exact && !earlier.is_empty() && above.any(|at| earlier.binary_search(&at).is_ok()) {
                repeats.push((callee.name, instr.span));
            }
            earlier.push(id);
        }
    }
    repeats.into_iter().filter(|(name, _)| models.returns_error(*name)).map(|(name, span)| report(name, span)).collect()
}

fn report(name: Symbol, span: Span) -> Diagnostic {
    Diagnostic {
        rule: Rule::CheckMacroRepeatsCall,
        message: format!("the macro around `{name}` evaluates it more than once"),
        primary: Label { span, text: "this call is expanded twice".into() },
        related: Vec::new(),
        symptom: "a call that fails is made again, and the error that is reported may be the second one's".into(),
        help: "have the macro store the status in a variable, and use that".into(),
        fix: None,
        consequences: Vec::new(),
        witness: None,
    }
}
