//! The branches that an unknown flag picks over one that handles memory.
//!
//! The flag may well say where the memory lies, as in `if (on_device) cudaMemset(…) else memset(…)`. So in either
//! arm, the space of an object from before the test is in doubt.

use crate::functions::Functions;
use crate::memory::ObjectId;
use crate::signature::effect;
use cuda_lint_ir::{BlockId, Body, Callee, Exit, Instr, Op};
use cuda_lint_models::Effect;
use std::ops::Range;

/// Only this many blocks of an arm are looked at.
const MAX_BLOCKS: usize = 24;

pub(super) struct Selections {
    of_callers: Option<ObjectId>,
    /// Each arm, with the first object made since its test.
    arms: Vec<(Range<BlockId>, ObjectId)>,
}

impl Selections {
    pub fn new(of_callers: Option<ObjectId>) -> Self {
        Selections { of_callers, arms: Vec::new() }
    }

    pub fn at(&self, block: BlockId) -> Option<ObjectId> {
        self.arms.iter().filter(|(arm, _)| arm.contains(&block)).map(|(_, first)| *first).chain(self.of_callers).max()
    }

    /// The test at the end of this block can go either way.
    pub fn note(&mut self, functions: &Functions, body: &Body, test: BlockId, next_object: ObjectId) {
        let Exit::Branch { then, otherwise, .. } = body.blocks[test].exit else { return };
        let (first, second) = (then.min(otherwise), then.max(otherwise));
        let (end, returns) = match body.blocks[second - 1].exit {
            _ if first <= test => return,
            Exit::Jump(end) if end > second => (end, false),
            Exit::Return(..) => (body.blocks.len(), true),
            _ => return,
        };
        // An early return often frees what the rest of the function would.
        let handles_memory = |arm: &Range<BlockId>| {
            body.blocks[arm.clone()].iter().take(MAX_BLOCKS).flat_map(|block| &block.instrs).any(|instr| {
                match effect(instr) {
                    Some(Effect::Free) => !returns,
                    Some(other) => matches!(other, Effect::Copy | Effect::Memset),
                    None => matches!(instr.op, Op::Launch(_)) || hands_to_gpu(functions, instr),
                }
            })
        };
        self.arms.retain(|(arm, _)| arm.end > test && arm.start != first && arm.start != second);
        let arms = [first..second, second..end];
        self.arms.extend(
            [0, 1].into_iter().filter(|own| handles_memory(&arms[1 - own])).map(|own| (arms[own].clone(), next_object)),
        );
    }
}

/// Whether it calls a function of the project's that takes a pointer to the GPU.
fn hands_to_gpu(functions: &Functions, instr: &Instr) -> bool {
    let Op::Call(call) = &instr.op else { return false };
    let (Callee::Function(id) | Callee::Virtual(id)) = call.callee else { return false };
    let is_data = |ty| functions.program.unit.element(ty).is_some_and(|it| it != cuda_lint_sema::Type::CHAR);
    call.args.iter().any(|arg| is_data(arg.operand.ty)) && !functions.program.function(id).is_hidden && {
        let summary = functions.summary(id);
        summary.uses_gpu && !summary.is_check() && (summary.issues_work || !summary.manages)
    }
}
