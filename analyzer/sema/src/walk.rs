//! Visiting syntax.

use cuda_lint_syntax::ast::*;

/// Every function of these items, of their namespaces and of their classes.
pub fn visit_functions<'p>(items: &'p [Item], visit: &mut dyn FnMut(&'p Function)) {
    for item in items {
        match item {
            Item::Function(function) => visit(function),
            Item::Namespace { items, .. } => visit_functions(items, visit),
            Item::Record(record) => visit_functions(&record.members, visit),
            _ => {}
        }
    }
}

/// An expression and all within it, outermost first. The bodies of lambdas are not entered.
pub fn visit_expr<'p>(expr: &'p Expr, visit: &mut dyn FnMut(&'p Expr)) {
    visit(expr);
    let mut inner = |inner: &'p Expr| visit_expr(inner, visit);
    match &expr.kind {
        ExprKind::Unary(_, a)
        | ExprKind::Cast(_, a)
        | ExprKind::Designated(_, a)
        | ExprKind::Expansion(a)
        | ExprKind::Throw(Some(a))
        | ExprKind::Member { base: a, .. }
        | ExprKind::Delete { operand: a, .. } => inner(a),
        ExprKind::Binary(_, a, b) | ExprKind::Assign(_, a, b) | ExprKind::Index(a, b) => {
            [a, b].into_iter().for_each(|e| inner(e))
        }
        ExprKind::Conditional(a, b, c) => [a, b, c].into_iter().for_each(|e| inner(e)),
        ExprKind::Call(callee, args) => std::iter::once(&**callee).chain(args).for_each(inner),
        ExprKind::Launch { kernel, config, args } => {
            std::iter::once(&**kernel).chain(config).chain(args).for_each(inner)
        }
        ExprKind::Construct(_, args) | ExprKind::List(args) | ExprKind::Unknown(args) => args.iter().for_each(inner),
        ExprKind::New(new) => new.placement.iter().chain(&new.count).chain(new.args.iter().flatten()).for_each(inner),
        ExprKind::Statements(block) => visit_stmt(block, &mut |_| {}, visit),
        _ => {}
    }
}

/// Whether it is declared with a value that is made from a name, a call or `new`, and so may be an address.
pub fn has_initial_value(variable: &Variable) -> bool {
    match &variable.init {
        Init::None => false,
        Init::Value(value) => is_computed(value),
        Init::Args(args) => args.iter().any(is_computed),
    }
}

fn is_computed(expr: &Expr) -> bool {
    let mut found = false;
    visit_expr(expr, &mut |it| found |= matches!(it.kind, ExprKind::Name(_) | ExprKind::New(_) | ExprKind::This));
    found
}

/// Whether the function has a braced list with a value that may be an address.
pub fn fills_list(function: &Function) -> bool {
    let Some(Ok(body)) = function.body.as_ref().map(|body| body.parse()) else { return false };
    let (mut declares, mut makes) = (false, !body.initializers.is_empty());
    let has_args =
        |item: &Item| matches!(item, Item::Variable(it) if matches!(it.init, Init::Args(_)) && has_initial_value(it));
    visit_stmt(
        &body.block,
        &mut |stmt| declares |= matches!(&stmt.kind, StmtKind::Declare(items) if items.iter().any(has_args)),
        &mut |expr| {
            makes |=
                matches!(expr.kind, ExprKind::List(_) | ExprKind::Construct(..) | ExprKind::New(_)) && is_computed(expr)
        },
    );
    declares || makes
}

/// Whether it holds a `return`, a `goto`, or code that cannot be read.
pub fn may_jump(stmt: &Stmt) -> bool {
    let mut jumps = false;
    let mut note =
        |inner: &Stmt| jumps |= matches!(inner.kind, StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Opaque(_));
    visit_stmt(stmt, &mut note, &mut |_| {});
    jumps
}

/// A statement, all statements within it, and all their expressions.
pub fn visit_stmt<'p>(stmt: &'p Stmt, on_stmt: &mut dyn FnMut(&'p Stmt), on_expr: &mut dyn FnMut(&'p Expr)) {
    on_stmt(stmt);
    let init = |variable: &'p Variable| match &variable.init {
        Init::None => &[][..],
        Init::Value(value) => std::slice::from_ref(value),
        Init::Args(args) => &args[..],
    };
    let (mut stmts, mut exprs): (Vec<&'p Stmt>, Vec<&'p Expr>) = (Vec::new(), Vec::new());
    match &stmt.kind {
        StmtKind::Block(block) => stmts.extend(block),
        StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => exprs.push(expr),
        StmtKind::Declare(items) => {
            for item in items {
                if let Item::Variable(variable) = item {
                    exprs.extend(init(variable));
                }
            }
        }
        StmtKind::Destructure(variable, _) => exprs.extend(init(variable)),
        StmtKind::If { init, condition, then, otherwise, .. } => {
            stmts.extend(init.iter().chain([&**then]).chain(otherwise.as_deref()));
            exprs.push(condition);
        }
        StmtKind::For { init, declare, condition, step, body } => {
            stmts.extend(init.as_deref().into_iter().chain(declare.as_deref()).chain([&**body]));
            exprs.extend(condition.iter().chain(step.as_deref()));
        }
        StmtKind::DoWhile { body, condition: expr } | StmtKind::RangeFor { body, range: expr, .. } => {
            stmts.push(body);
            exprs.push(expr);
        }
        StmtKind::Switch { init, value, body } => {
            stmts.extend(init.iter().chain([&**body]));
            exprs.push(value);
        }
        StmtKind::Try { body, handlers } => stmts.extend(std::iter::once(&**body).chain(handlers)),
        StmtKind::Asm { outputs, inputs, .. } => exprs.extend(outputs.iter().chain(inputs)),
        _ => {}
    }
    exprs.into_iter().for_each(|expr| visit_expr(expr, on_expr));
    stmts.into_iter().for_each(|stmt| visit_stmt(stmt, on_stmt, on_expr));
}
