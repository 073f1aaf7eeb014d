//! What the shape of a function's graph says about its branches and loops.

use cuda_lint_preprocess::Symbol;
use cuda_lint_sema::cfg::{BlockId, Cfg, Exit, Op};
use cuda_lint_sema::visit_expr;
use cuda_lint_syntax::ast::{BinaryOp, Expr, ExprKind, UnaryOp};
use smallvec::{SmallVec, smallvec};
use std::cell::OnceCell;

/// Facts about a graph in which each back edge leads out of its loop instead.
pub struct Graph {
    /// The first block that all paths from each block meet in; the block count for the function's end.
    pub joins: Vec<BlockId>,
    pub loops: Vec<Option<LoopShape>>,
    reached: Vec<bool>,
    weights: Vec<OnceCell<[usize; 2]>>,
    stays: Vec<OnceCell<[bool; 2]>>,
}

pub struct LoopShape {
    /// The header tests something other than a literal, and leaves the loop if it fails.
    pub tested: bool,
    pub other_exits: bool,
    pub statements: usize,
    /// Locals that change once in every round, by an addition.
    pub counters: Vec<usize>,
    /// The test compares counters with things that the loop does not assign.
    pub counted: bool,
    /// It calls a barrier under a test of what it assigns, so rounds may wait though the first ones do not.
    pub waits_in_some_rounds: bool,
}

fn targets(exit: &Exit) -> SmallVec<[BlockId; 2]> {
    match exit {
        Exit::Jump(to) => smallvec![*to],
        Exit::Branch { then, otherwise, .. } | Exit::HasNext { then, otherwise, .. } => smallvec![*then, *otherwise],
        Exit::Switch { cases, default, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
        Exit::Return { .. } | Exit::Lost => smallvec![],
    }
}

impl Graph {
    pub fn new(cfg: &Cfg) -> Graph {
        let count = cfg.blocks.len();
        let mut reached = vec![false; count + 1];
        reached[0] = true;
        for block in 0..count {
            if reached[block] {
                targets(&cfg.blocks[block].exit).into_iter().for_each(|to| reached[to.min(count)] = true);
            }
        }
        let mut joins = vec![count; count + 1];
        for block in (0..count).rev() {
            let forward = |to: BlockId| match cfg.blocks.get(to).and_then(|header| header.header_of.as_ref()) {
                Some(around) if to <= block => around.end.max(block + 1),
                _ => to.max(block + 1),
            };
            let meet = |mut a: BlockId, mut b: BlockId| {
                while a != b {
                    if a < b { a = joins[a] } else { b = joins[b] }
                }
                a
            };
            let next = targets(&cfg.blocks[block].exit).into_iter().map(|to| forward(to).min(count));
            joins[block] = next.reduce(meet).unwrap_or(count);
        }
        let mut graph = Graph {
            joins,
            loops: Vec::new(),
            reached,
            weights: vec![OnceCell::new(); count],
            stays: vec![OnceCell::new(); count],
        };
        graph.loops = (0..count).map(|header| graph.loop_shape(cfg, header)).collect();
        graph
    }

    /// How many statements each side of a branch has before they meet.
    pub fn weights(&self, cfg: &Cfg, block: BlockId, sides: [BlockId; 2]) -> [usize; 2] {
        let weight = |side| {
            let blocks = Graph::explore(cfg, side, self.joins[block], None).0;
            let instrs = blocks.iter().flat_map(|block| &cfg.blocks[*block].instrs);
            instrs.filter(|instr| !matches!(instr.op, Op::Destroy(_))).count()
        };
        *self.weights[block].get_or_init(|| sides.map(weight))
    }

    /// Whether each side of a branch can go round its innermost loop again.
    pub fn stays(&self, cfg: &Cfg, block: BlockId, sides: [BlockId; 2], around: std::ops::Range<BlockId>) -> [bool; 2] {
        let stays = |side| side == around.start || Graph::explore(cfg, side, around.end, Some(around.start)).1;
        *self.stays[block].get_or_init(|| sides.map(stays))
    }

    /// The blocks that can run from `start` before `end`, and whether one of them jumps back to `header`.
    fn explore(cfg: &Cfg, start: BlockId, end: BlockId, header: Option<BlockId>) -> (Vec<BlockId>, bool) {
        let end = end.min(cfg.blocks.len());
        let mut seen = vec![false; end.saturating_sub(start)];
        let (mut blocks, mut repeats) = (Vec::new(), false);
        for block in start..end {
            if block == start || seen[block - start] {
                blocks.push(block);
                for to in targets(&cfg.blocks[block].exit) {
                    repeats |= Some(to) == header && to <= block;
                    if (block..end).contains(&to) {
                        seen[to - start] = true;
                    }
                }
            }
        }
        (blocks, repeats)
    }

    fn loop_shape(&self, cfg: &Cfg, header: BlockId) -> Option<LoopShape> {
        let around = cfg.blocks[header].header_of.as_ref()?;
        let test = match cfg.blocks[header].exit {
            Exit::Branch { condition, otherwise, .. } if otherwise == around.end => {
                Some(condition).filter(|test| !matches!(test.kind, ExprKind::Int { .. } | ExprKind::Bool(_)))
            }
            _ => None,
        };
        let inside = header..around.end.min(cfg.blocks.len());
        let leaves = |block: BlockId| {
            let next = targets(&cfg.blocks[block].exit);
            self.reached[block] && (next.is_empty() || next.iter().any(|to| !inside.contains(to)))
        };
        let other_exits = inside.clone().skip(1).any(leaves);
        let instrs = cfg.blocks[inside.clone()].iter().flat_map(|block| &block.instrs);
        let statements = instrs.filter(|instr| !matches!(instr.op, Op::Destroy(_))).count();
        // The last block holds a `for` loop's step, which runs in every round that goes on.
        let mut always: Vec<_> =
            std::iter::successors(Some(header + 1), |block| self.joins.get(*block).copied().filter(|to| to > block))
                .collect();
        always.push(inside.end - 1);
        let mut changes: Vec<(Symbol, bool)> = Vec::new();
        for block in inside.clone() {
            let mut note = |root: &Expr, regular: bool| {
                let plain = !has_choice(root);
                visit_expr(root, &mut |expr| {
                    changes.extend(change(expr).map(|(name, adds)| (name, adds && regular && plain)));
                });
            };
            for instr in &cfg.blocks[block].instrs {
                if let Op::Eval(expr) = instr.op {
                    note(expr, always.contains(&block));
                }
            }
            if let Exit::Branch { condition, .. } = cfg.blocks[block].exit {
                note(condition, false);
            }
        }
        let is_counter = |slot: &usize| {
            let mut own = changes.iter().filter(|(name, _)| *name == cfg.locals[*slot].name);
            matches!((own.next(), own.next()), (Some((_, true)), None))
        };
        let counters: Vec<_> = around.assigned.iter().copied().filter(is_counter).collect();
        let mut tested_slots = Vec::new();
        test.inspect(|test| {
            visit_expr(test, &mut |expr| {
                tested_slots.extend(around.assigned.iter().filter(|slot| name(expr) == Some(cfg.locals[**slot].name)));
            })
        });
        let counted = !tested_slots.is_empty() && tested_slots.iter().all(|slot| counters.contains(slot));
        let is_assigned = |expr: &Expr| around.assigned.iter().any(|slot| name(expr) == Some(cfg.locals[*slot].name));
        let guards_barrier = |block: BlockId| {
            matches!(cfg.blocks[block].exit, Exit::Branch { condition, .. } if holds(condition, is_assigned))
                && cfg.blocks[block + 1..self.joins[block].clamp(block + 1, inside.end)]
                    .iter()
                    .flat_map(|block| &block.instrs)
                    .any(|instr| matches!(instr.op, Op::Eval(expr) if is_barrier(expr)))
        };
        let waits_in_some_rounds = inside.clone().skip(1).any(guards_barrier);
        Some(LoopShape { tested: test.is_some(), other_exits, statements, counters, counted, waits_in_some_rounds })
    }
}

fn name(expr: &Expr) -> Option<Symbol> {
    match &expr.kind {
        ExprKind::Name(path) => path.simple(),
        _ => None,
    }
}

fn holds(root: &Expr, wanted: impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    visit_expr(root, &mut |expr| found |= wanted(expr));
    found
}

fn has_choice(root: &Expr) -> bool {
    holds(root, |expr| {
        matches!(expr.kind, ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..))
    })
}

fn is_barrier(expr: &Expr) -> bool {
    let ExprKind::Call(callee, _) = &expr.kind else { return false };
    let called = match &callee.kind {
        ExprKind::Name(path) => path.last().name,
        ExprKind::Member { name, .. } => name.name,
        _ => return false,
    };
    called != "__syncwarp" && crate::survey::suggests_waiting(&called)
}

/// The variable that an expression assigns, and whether it adds to it.
fn change(expr: &Expr) -> Option<(Symbol, bool)> {
    match &expr.kind {
        ExprKind::Unary(UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec, target) => {
            Some((name(target)?, true))
        }
        ExprKind::Assign(op, target, value) => {
            let adds = match (op, &value.kind) {
                (Some(BinaryOp::Add | BinaryOp::Sub), _) => true,
                (None, ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, old, _)) => name(old) == name(target),
                _ => false,
            };
            Some((name(target)?, adds))
        }
        _ => None,
    }
}
