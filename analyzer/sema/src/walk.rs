//! Visiting syntax.

use cuda_lint_preprocess::Symbol;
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

/// The names that an item refers to, with repeats, and a class's own. No body is parsed.
pub fn visit_names(item: &Item, visit: &mut dyn FnMut(Symbol)) {
    match item {
        Item::Function(function) => names_in_function(function, visit),
        Item::Record(record) => {
            names_in_segments(&record.name.segments, visit);
            names_in_template(record.template.iter().flatten(), visit);
            record.bases.iter().for_each(|base| names_in_type(base, visit));
            record.members.iter().for_each(|member| visit_names(member, visit));
        }
        Item::Variable(variable) => {
            names_in_segments(&variable.name.segments[..variable.name.segments.len() - 1], visit);
            names_in_type(&variable.ty, visit);
            match &variable.init {
                Init::None => {}
                Init::Value(value) => names_in_expr(value, visit),
                Init::Args(args) => args.iter().for_each(|arg| names_in_expr(arg, visit)),
            }
        }
        Item::Alias(alias) => {
            names_in_template(alias.template.iter().flatten(), visit);
            names_in_type(&alias.ty, visit);
        }
        Item::Enum(list) => list.values.iter().flat_map(|it| &it.1).for_each(|value| names_in_expr(value, visit)),
        _ => {}
    }
}

fn names_in_function(function: &Function, visit: &mut dyn FnMut(Symbol)) {
    names_in_segments(&function.name.segments[..function.name.segments.len() - 1], visit);
    function.name.last().args.iter().flatten().for_each(|arg| names_in_argument(arg, visit));
    names_in_template(function.templates.iter().flatten(), visit);
    function.params.iter().map(|param| &param.ty).chain([&function.result]).for_each(|ty| names_in_type(ty, visit));
    let defaults = function.params.iter().flat_map(|param| &param.default);
    defaults.chain(&function.launch_bounds).for_each(|value| names_in_expr(value, visit));
    function.body.iter().flat_map(|body| body.identifiers()).for_each(|name| visit(*name));
}

fn names_in_template<'p>(params: impl Iterator<Item = &'p TemplateParam>, visit: &mut dyn FnMut(Symbol)) {
    params.flat_map(|param| &param.default).for_each(|default| names_in_argument(default, visit));
}

fn names_in_segments(segments: &[Segment], visit: &mut dyn FnMut(Symbol)) {
    for segment in segments {
        visit(segment.name);
        segment.args.iter().flatten().for_each(|arg| names_in_argument(arg, visit));
    }
}

fn names_in_argument(arg: &TemplateArg, visit: &mut dyn FnMut(Symbol)) {
    match arg {
        TemplateArg::Type(ty) => names_in_type(ty, visit),
        TemplateArg::Expr(value) => names_in_expr(value, visit),
        TemplateArg::Expansion(inner) => names_in_argument(inner, visit),
    }
}

fn names_in_type(ty: &TypeExpr, visit: &mut dyn FnMut(Symbol)) {
    match ty {
        TypeExpr::Named(path) => names_in_segments(&path.segments, visit),
        TypeExpr::Decltype(value) => names_in_expr(value, visit),
        TypeExpr::Const(inner)
        | TypeExpr::Volatile(inner)
        | TypeExpr::Pointer(inner)
        | TypeExpr::Reference(inner)
        | TypeExpr::RvalueReference(inner)
        | TypeExpr::Function(inner) => names_in_type(inner, visit),
        TypeExpr::Array(element, length) => {
            names_in_type(element, visit);
            length.iter().for_each(|length| names_in_expr(length, visit));
        }
        TypeExpr::Builtin(_) | TypeExpr::Auto | TypeExpr::Unknown => {}
    }
}

fn names_in_expr(expr: &Expr, visit: &mut dyn FnMut(Symbol)) {
    visit_expr(expr, &mut |inner| match &inner.kind {
        ExprKind::Name(path) => names_in_segments(&path.segments, visit),
        ExprKind::Cast(ty, _) | ExprKind::Construct(ty, _) | ExprKind::SizeofType(ty) => names_in_type(ty, visit),
        ExprKind::SizeofExpr(operand) => names_in_expr(operand, visit),
        ExprKind::New(new) => names_in_type(&new.ty, visit),
        ExprKind::Lambda(lambda) => names_in_function(&lambda.function, visit),
        _ => {}
    });
}
