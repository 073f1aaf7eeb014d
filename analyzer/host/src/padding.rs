//! Signs that the host knows its grid to end elsewhere than its extent, and pads the buffers or does the rest itself.

use crate::functions::Functions;
use crate::invariants::{mentioning, stored_constants};
use crate::ownership::MAX_USERS;
use crate::path::Path;
use crate::summary;
use cuda_lint_ir::{BinaryOp, Block, Callee, FunctionId, Instr, LocalIndex, Op, Operand, Program, Source};
use cuda_lint_numbers::{Definition, Poly};
use cuda_lint_preprocess::{FileId, Symbol, View};
use cuda_lint_syntax::ast::{Expr, ExprKind, Init, Item, Variable};

/// A helper that rounds is this many calls deep at most.
const MAX_HELPERS: usize = 2;
/// The side of a block is one of these, or a number of whole warps.
const SMALL_TILES: [i64; 2] = [8, 16];

/// Notes a quotient that is multiplied by its divisor again, as in `blocks * threads`.
pub(crate) fn note_product(path: &mut Path, factors: [&Poly; 2]) {
    for [count, size] in [factors, [factors[1], factors[0]]] {
        for sym in count.syms() {
            if let Definition::Binary(BinaryOp::Div, _, divisor) = path.world.numbers.definition(sym)
                && size.divided_exactly(divisor).is_some()
            {
                path.world.scaled_quotients.insert(sym);
            }
        }
    }
}

/// Whether a member cannot have just any value: it only ever gets constants of whole blocks, or a function that sets
/// it rounds a number to whole blocks or takes its remainder by one.
pub(crate) fn is_constrained(functions: &Functions, (member, home): (Symbol, FileId)) -> bool {
    let (summaries, project) = (&functions.summaries, functions.program.unit.project());
    let Some(mut users) = mentioning(summaries, project, member) else { return false };
    users.retain(|user| user.0 == home || project.sources().included(user.0).contains(&home));
    let writers = users.iter().copied().take(MAX_USERS).filter(|user| summaries.local(*user).may_write(member));
    let is_rounding = |writer: summary::Definition| {
        let Some((program, id)) = summaries.at_home(writer) else { return false };
        // Code from elsewhere sets a namesake, or one object among many.
        let declared_in = |class| Some(program.unit.field(class, member)?.variable.name_span.file);
        program.function(id).owner.map_or(Some(writer.0), declared_in) == Some(home) && rounds(program, id, MAX_HELPERS)
    };
    writers.clone().any(is_rounding) || {
        let items = project.parsed(home, View::Host).map_or(&[][..], |it| &it.outline.items);
        let Some(declared) = declaration(items, member) else { return false };
        let initial = match &declared.init {
            Init::None => Some(Vec::new()),
            Init::Value(Expr { kind: ExprKind::Int { value, .. }, .. }) => {
                Some(Vec::from_iter(Some(*value as i64).filter(|it| *it != 0)))
            }
            _ => None,
        };
        let all =
            writers.map(|it| stored_constants(summaries, it, member)).chain([initial]).collect::<Option<Vec<_>>>();
        all.map(|all| all.concat()).is_some_and(|all| !all.is_empty() && all.into_iter().all(is_tile))
    }
}

/// Of a global, or of a member of a class with methods. Any code may fill a plain struct.
fn declaration(items: &[Item], name: Symbol) -> Option<&Variable> {
    items.iter().find_map(|item| match item {
        Item::Variable(it) if it.name.last().name == name => Some(&**it),
        Item::Namespace { items, .. } => declaration(items, name),
        Item::Record(class) if class.members.iter().any(|it| matches!(it, Item::Function(_))) => {
            declaration(&class.members, name)
        }
        _ => None,
    })
}

/// A divisor or factor, as far as two uses of one can be told to be the same.
#[derive(PartialEq)]
enum Size {
    Constant(i64),
    Local(LocalIndex),
    Member(u64),
}

fn size(block: &Block, operand: &Operand, before: usize) -> Option<Size> {
    match operand.source {
        Source::Int(value) => is_tile(value).then_some(Size::Constant(value)),
        Source::Local(index) => Some(Size::Local(index)),
        _ => match block.maker(operand, before)? {
            (at, Instr { op: Op::Load { place: from, .. } | Op::Cast(from), .. }) => size(block, from, at),
            (_, Instr { op: Op::Part { offset, .. }, .. }) => Some(Size::Member(*offset)),
            _ => None,
        },
    }
}

fn rounds(program: &Program, id: FunctionId, depth: usize) -> bool {
    let Some(body) = program.body(id, View::Host) else { return false };
    let mut divisors = Vec::new();
    let mut instrs = body.blocks.iter().flat_map(|block| block.instrs.iter().enumerate().map(move |it| (block, it)));
    instrs.any(|(block, (at, instr))| match &instr.op {
        Op::Binary(it) if program.unit.is_integer(it.common) => match it.op {
            BinaryOp::Div => {
                divisors.extend(size(block, &it.right, at));
                false
            }
            BinaryOp::Mul => {
                [it.left, it.right].iter().filter_map(|it| size(block, it, at)).any(|it| divisors.contains(&it))
            }
            // A remainder by a variable more often picks an element.
            BinaryOp::Rem => it.right.as_int().is_some_and(is_tile),
            // `n & (n - 1)` tests for a power of two.
            BinaryOp::BitAnd
                if let Some((_, Instr { op: Op::Binary(less), .. })) = block.maker(&it.right, at)
                    && (less.op, less.right.as_int()) == (BinaryOp::Sub, Some(1)) =>
            {
                true
            }
            // A mask of the low bits, or of the high ones.
            BinaryOp::BitAnd => it
                .right
                .as_int()
                .is_some_and(|mask| is_tile(mask.wrapping_add(1)) || is_tile((mask as i32).wrapping_neg().into())),
            _ => false,
        },
        Op::Call(call) if let Callee::Function(callee) = call.callee => {
            let is_helper = program.unit.is_integer(instr.ty) && !program.function(callee).is_hidden;
            is_helper && depth > 0 && rounds(program, callee, depth - 1)
        }
        _ => false,
    })
}

fn is_tile(size: i64) -> bool {
    SMALL_TILES.contains(&size) || (size > 0 && size % 32 == 0)
}
