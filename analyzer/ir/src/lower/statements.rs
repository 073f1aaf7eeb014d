//! Statements.

use super::builder::{Binding, Builder};
use super::conditions::{self, constant_truth};
use super::expressions::{self, lower};
use super::jumps::{self, Handler, Label, Target, scoped};
use super::term::{Kind, Term};
use super::{calls, conversions, declarations, names, objects, operators};
use crate::body::*;
use cuda_lint_preprocess::{Span, Symbol, symbol};
use cuda_lint_sema::{Entity, Type, TypeKind, visit_stmt};
use cuda_lint_syntax::ast::*;

/// How many statements of a `try` lead to its handlers. Each costs a join of states.
const MAX_THROWING_STATEMENTS: usize = 8;

/// The outermost block has no scope of its own: its locals end when the function returns.
pub(super) fn function_body<'p>(b: &mut Builder<'_, 'p>, body: &'p Stmt) {
    match &body.kind {
        StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| statement(b, stmt)),
        _ => statement(b, body),
    }
}

/// GNU's `({ … })`.
pub(super) fn statement_expression<'p>(b: &mut Builder<'_, 'p>, block: &'p Stmt, span: Span) -> Term {
    let StmtKind::Block(stmts) = &block.kind else { return Term::unknown(Type::UNKNOWN, span) };
    b.within_expression(|b| {
        scoped(b, block.span, |b| {
            let [rest @ .., Stmt { kind: StmtKind::Expr(last), .. }] = &stmts[..] else {
                stmts.iter().for_each(|stmt| statement(b, stmt));
                return Term::unknown(Type::VOID, span);
            };
            rest.iter().for_each(|stmt| statement(b, stmt));
            let value = lower(b, last);
            conversions::cast(b, value.clone(), b.unit.decay(value.ty()), span)
        })
    })
}

fn nested<'p>(b: &mut Builder<'_, 'p>, stmt: &'p Stmt) {
    scoped(b, stmt.span, |b| statement(b, stmt));
}

fn statement<'p>(b: &mut Builder<'_, 'p>, stmt: &'p Stmt) {
    let span = stmt.span;
    if b.is_too_large() {
        return;
    }
    match &stmt.kind {
        StmtKind::Block(stmts) => scoped(b, span, |b| stmts.iter().for_each(|stmt| statement(b, stmt))),
        StmtKind::Expr(expr) => {
            may_throw(b, stmt);
            expression_statement(b, expr)
        }
        StmtKind::Declare(items) => {
            may_throw(b, stmt);
            items.iter().for_each(|item| declarations::item(b, item))
        }
        StmtKind::Destructure(variable, names) => {
            let whole = declarations::local(b, variable, None);
            declarations::destructure(b, &whole, names, span);
        }
        StmtKind::If { init, condition, then, otherwise, .. } => scoped(b, span, |b| {
            init.iter().for_each(|stmt| statement(b, stmt));
            choose(b, condition, then, otherwise.as_deref());
        }),
        StmtKind::For { init, declare, condition, step, body } => scoped(b, span, |b| {
            init.iter().for_each(|stmt| statement(b, stmt));
            repeat(b, |b, header, after| {
                declare.iter().for_each(|stmt| statement(b, stmt));
                if let Some(condition) = condition.as_ref().filter(|it| constant_truth(b, it) != Some(true)) {
                    let inside = b.jumps.label();
                    conditions::branch_statement(b, condition, inside, after);
                    b.place(inside);
                }
                let first = condition.as_ref().filter(|it| constant_truth(b, it) != Some(true)).map(|_| b.current);
                loop_body(b, body, Target { label: after, live: b.jumps.live.len() });
                step.iter().for_each(|step| expression_statement(b, step));
                b.exit(Exit::Jump(header));
                first
            });
        }),
        // The `do … while (0)` of a macro is no loop.
        StmtKind::DoWhile { body, condition } if constant_truth(b, condition) == Some(false) => {
            let after = b.jumps.label();
            loop_body(b, body, Target { label: after, live: b.jumps.live.len() });
            b.start(after);
        }
        StmtKind::DoWhile { body, condition } => repeat(b, |b, header, after| {
            loop_body(b, body, Target { label: after, live: b.jumps.live.len() });
            conditions::branch_statement(b, condition, header, after);
            None
        }),
        StmtKind::RangeFor { variable, bindings, range, body } => {
            scoped(b, span, |b| for_each(b, variable, bindings, range, body))
        }
        StmtKind::Switch { init, value, body } => scoped(b, span, |b| {
            init.iter().for_each(|stmt| statement(b, stmt));
            switch(b, value, body);
        }),
        StmtKind::Case(_) => b.jumps.cases.pop().into_iter().for_each(|label| b.start(label)),
        StmtKind::Label(name) => {
            let label = b.jumps.label();
            b.start(label);
            b.jumps.name(*name, label);
        }
        StmtKind::Goto(name) => jumps::goto(b, *name, span),
        StmtKind::Break => jumps::jump(b, b.jumps.on_break, span),
        StmtKind::Continue => jumps::jump(b, b.jumps.on_continue, span),
        StmtKind::Return(value) => {
            let value = value.as_ref().map(|value| lower(b, value));
            jumps::leave(b, value, span);
        }
        StmtKind::Try { body, handlers } => try_block(b, body, handlers),
        StmtKind::Asm { text, outputs, inputs } => {
            let inputs = inputs.iter().map(|input| expressions::scalar(b, input)).collect();
            let outputs = outputs.iter().map(|output| lower(b, output)).collect::<Vec<_>>();
            let outputs = outputs.into_iter().map(|output| conversions::materialize(b, output).operand).collect();
            b.emit(Op::Asm { code: crate::assembly::parse(text), outputs, inputs }, span);
            b.end_statement();
        }
        StmtKind::Opaque(names) => unparsed(b, names, span),
        StmtKind::Empty => {}
    }
}

fn expression_statement<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) {
    b.macro_calls = may_be_check_macro(b, expr).then(Vec::new);
    expressions::discard(b, expr);
    b.macro_calls = None;
    b.end_statement();
}

/// Whether a statement is an undeclared call, perhaps with a message streamed to it.
fn may_be_check_macro<'p>(b: &Builder<'_, 'p>, statement: &'p Expr) -> bool {
    match &statement.kind {
        ExprKind::Binary(BinaryOp::Shl, stream, _) => may_be_check_macro(b, stream),
        ExprKind::Call(callee, _) => {
            matches!(&callee.kind, ExprKind::Name(path) if matches!(b.unit.lookup(path, b.scope), Entity::Unknown))
        }
        _ => false,
    }
}

pub(super) fn unparsed<'p>(b: &mut Builder<'_, 'p>, names: &'p [Symbol], span: Span) {
    let mut places = Vec::new();
    for &name in names {
        if let entity @ (Entity::Local(..) | Entity::Global(_) | Entity::Field(..)) = b.unit.lookup_name(name, b.scope)
        {
            let term = names::entity(b, entity, name, span);
            places.extend(term.in_memory().then_some(term.operand));
        }
    }
    b.emit(Op::Unparsed { names, places: places.into() }, span);
    b.end_statement();
}

fn choose<'p>(b: &mut Builder<'_, 'p>, condition: &'p Expr, then: &'p Stmt, otherwise: Option<&'p Stmt>) {
    // The other arm of an `if constexpr` need not even make sense.
    if let Some(holds) = constant_truth(b, condition) {
        let (taken, left) = if holds { (Some(then), otherwise) } else { (otherwise, Some(then)) };
        if !left.is_some_and(has_label) {
            return taken.into_iter().for_each(|arm| nested(b, arm));
        }
    }
    let (yes, no, after) = (b.jumps.label(), b.jumps.label(), b.jumps.label());
    conditions::branch_statement(b, condition, yes, no);
    b.place(yes);
    nested(b, then);
    b.exit(Exit::Jump(if otherwise.is_some() { after } else { no }));
    b.place(no);
    if let Some(otherwise) = otherwise {
        nested(b, otherwise);
        b.start(after);
    }
}

fn has_label(stmt: &Stmt) -> bool {
    let (mut found, mut cases) = (false, Vec::new());
    visit_stmt(stmt, &mut |inner| found |= matches!(inner.kind, StmtKind::Label(_)), &mut |_| {});
    collect_cases(stmt, &mut cases);
    found || !cases.is_empty()
}

/// `blocks` gets the labels of the header and of what follows, and returns the first block after a test at the top.
fn repeat<'p>(b: &mut Builder<'_, 'p>, blocks: impl FnOnce(&mut Builder<'_, 'p>, Label, Label) -> Option<BlockId>) {
    let (header, after) = (b.jumps.label(), b.jumps.label());
    b.start(header);
    let first = b.current;
    let body = blocks(b, header, after).unwrap_or(first);
    b.place(after);
    b.body.blocks[first].header_of = Some(Loop { body, end: b.current, ..Loop::default() });
}

fn loop_body<'p>(b: &mut Builder<'_, 'p>, body: &'p Stmt, on_break: Target) {
    let next = Target { label: b.jumps.label(), live: b.jumps.live.len() };
    let outer = (b.jumps.on_break.replace(on_break), b.jumps.on_continue.replace(next));
    nested(b, body);
    (b.jumps.on_break, b.jumps.on_continue) = outer;
    b.start(next.label);
}

/// A range `for`, as a loop over an index. A range whose iterators are no pointers has unknown elements.
fn for_each<'p>(b: &mut Builder<'_, 'p>, variable: &'p Variable, bindings: &[Symbol], expr: &'p Expr, body: &'p Stmt) {
    let span = expr.span;
    let (first, count) = bounds(b, expr);
    // An iterator of a class is its own counter.
    let is_class = b.unit.as_record(first.ty()).is_some();
    let mut keep = |value: Term| {
        let (local, place) = b.scratch(value.ty(), span);
        objects::initialize(b, &place, value);
        jumps::keep_alive(b, local);
        place
    };
    let first = keep(first);
    // A constant in the loop's test tells how long the loop is.
    let (count, index) =
        (if count.operand.as_int().is_some() { count } else { keep(count) }, keep(Term::int(0, Type::SIZE, span)));
    b.end_statement();
    repeat(b, |b, header, after| {
        let inside = b.jumps.label();
        let (op, counter) = if is_class { (BinaryOp::Ne, &first) } else { (BinaryOp::Lt, &index) };
        let more = operators::binary(b, op, counter.clone(), count.clone(), span);
        conditions::branch_on(b, &more, 0, inside, after);
        b.place(inside);
        let (start, on_break) = (b.current, Target { label: after, live: b.jumps.live.len() });
        scoped(b, body.span, |b| {
            let element = match b.unit.is_pointer(first.ty()) {
                true => operators::index(b, first.clone(), index.clone(), span),
                false if is_class => operators::dereference(b, first.clone(), span),
                false => Term::unknown_place(Type::UNKNOWN, span),
            };
            let whole = declarations::local(b, variable, Some(element));
            declarations::destructure(b, &whole, bindings, variable.name_span);
            loop_body(b, body, on_break);
        });
        operators::unary(b, UnaryOp::PreInc, counter.clone(), span);
        b.end_statement();
        b.exit(Exit::Jump(header));
        Some(start)
    });
}

/// The address of a range's first element, and their number; or its two iterators.
fn bounds<'p>(b: &mut Builder<'_, 'p>, expr: &'p Expr) -> (Term, Term) {
    let (mut range, span) = (lower(b, expr), expr.span);
    if let Kind::List(items) = &range.kind {
        let element = items.first().map_or(Type::UNKNOWN, |(_, item)| b.unit.decay(item.ty()));
        range = conversions::cast(
            b,
            range.clone(),
            b.unit.intern(TypeKind::Array(element, Some(items.len() as u64))),
            span,
        );
    }
    b.extend_life(&range).into_iter().for_each(|local| jumps::keep_alive(b, local));
    if let TypeKind::Array(_, count) = b.unit.kind(range.ty()) {
        let count = count.map_or(Term::unknown(Type::SIZE, span), |count| Term::int(count as i64, Type::SIZE, span));
        return (Term::value(conversions::read(b, &range)), count);
    }
    match [symbol!("begin"), symbol!("end")].map(|name| calls::method(b, &range.as_place(), name, Vec::new(), span)) {
        [Some(first), Some(last)] if b.unit.is_pointer(first.ty()) => {
            (first.clone(), operators::binary(b, BinaryOp::Sub, last, first, span))
        }
        [Some(first), Some(last)] if b.unit.as_record(first.ty()).is_some_and(|it| !b.unit.is_model(it)) => {
            (first, last)
        }
        _ => {
            conversions::escape(b, &range);
            (Term::unknown(Type::UNKNOWN, span), Term::unknown(Type::SIZE, span))
        }
    }
}

fn switch<'p>(b: &mut Builder<'_, 'p>, value: &'p Expr, body: &'p Stmt) {
    let (value, after) = (expressions::scalar(b, value), b.jumps.label());
    let (mut written, mut cases, mut labels, mut default) = (Vec::new(), Vec::new(), Vec::new(), after);
    collect_cases(body, &mut written);
    for case in written {
        let label = b.jumps.label();
        labels.push(label);
        match case.map(|case| (case, b.unit.constant(case, b.scope))) {
            Some((case, Some(constant))) => cases.push((Term::int(constant, value.ty, case.span).operand, label)),
            Some((case, None)) => cases.push((expressions::scalar(b, case), label)),
            None => default = label,
        }
    }
    b.end_temporaries(0);
    b.exit(Exit::Switch { value, cases, default });
    b.end_statement();
    labels.reverse();
    let outer_cases = std::mem::replace(&mut b.jumps.cases, labels);
    let outer_break = b.jumps.on_break.replace(Target { label: after, live: b.jumps.live.len() });
    nested(b, body);
    b.start(after);
    (b.jumps.on_break, b.jumps.cases) = (outer_break, outer_cases);
}

/// The labels of one `switch`, in order, with None for `default`.
fn collect_cases<'p>(stmt: &'p Stmt, found: &mut Vec<Option<&'p Expr>>) {
    match &stmt.kind {
        StmtKind::Case(value) => found.push(value.as_ref()),
        StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| collect_cases(stmt, found)),
        StmtKind::If { then, otherwise, .. } => {
            [then].into_iter().chain(otherwise).for_each(|arm| collect_cases(arm, found))
        }
        StmtKind::For { body, .. } | StmtKind::DoWhile { body, .. } => collect_cases(body, found),
        _ => {}
    }
}

/// A handler is checked from the states in which its `try` may throw. Its paths do not rejoin the others, so that the
/// code after it is judged as it runs with no error.
fn try_block<'p>(b: &mut Builder<'_, 'p>, body: &'p Stmt, handlers: &'p [Stmt]) {
    let (mut next, after) = (b.jumps.label(), b.jumps.label());
    let outer = b.jumps.on_throw.replace(Handler { label: next, edges: MAX_THROWING_STATEMENTS });
    nested(b, body);
    b.exit(Exit::Jump(after));
    let jumps = &mut b.jumps;
    let saved = (jumps.on_break.take(), jumps.on_continue.take(), std::mem::replace(&mut jumps.in_handler, true));
    jumps.on_throw = None;
    for handler in handlers {
        b.place(next);
        let own = b.jumps.label();
        next = b.jumps.label();
        b.exit(Exit::MayThrow { next: own, handler: next });
        b.place(own);
        nested(b, handler);
        b.exit(Exit::Stop(Stop::Exception));
    }
    b.place(next);
    b.exit(Exit::Stop(Stop::Exception));
    b.place(after);
    (b.jumps.on_break, b.jumps.on_continue, b.jumps.in_handler) = saved;
    b.jumps.on_throw = outer;
}

/// C's functions throw nothing.
fn may_throw<'p>(b: &mut Builder<'_, 'p>, stmt: &'p Stmt) {
    let Some(handler) = b.jumps.on_throw.filter(|handler| handler.edges > 0) else { return };
    let mut throws = false;
    visit_stmt(stmt, &mut |_| {}, &mut |expr| {
        if let ExprKind::Call(callee, _) = &expr.kind {
            throws |= !matches!(&callee.kind, ExprKind::Name(path) if b.program.models.get(path.last().name).is_some());
        }
    });
    if throws {
        b.jumps.on_throw = Some(Handler { edges: handler.edges - 1, ..handler });
        let next = b.jumps.label();
        b.exit(Exit::MayThrow { next, handler: handler.label });
        b.place(next);
    }
}

/// Gives a name to a place that a register holds, for as long as its scope lasts.
pub(super) fn alias(b: &mut Builder, name: Symbol, place: &Term, span: Span) -> Binding {
    let (index, local) = b.add_local(name, span, place.ty(), Storage::Alias);
    b.emit(Op::Bind(index, place.operand), span);
    Binding::of(Term { volatile: place.volatile, ..local })
}
