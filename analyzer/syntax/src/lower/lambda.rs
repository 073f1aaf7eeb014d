//! Lambdas.

use super::Lowering;
use super::function::{traits_from, uses_threads};
use super::types::simple_path;
use crate::ast::{Capture, Definition, ExprKind, Function, FunctionTraits, Lambda, Stmt, StmtKind, TypeExpr};
use crate::error::Result;
use crate::grammar::{Field, Syntax};
use crate::kind::Kind;
use crate::names::Role;
use crate::piece::{Meaning, Node};
use cuda_lint_preprocess::Span;

fn call_operator(name_span: Span) -> Function {
    Function {
        name: simple_path("operator()".into()),
        name_span,
        templates: Vec::new(),
        result: TypeExpr::Auto,
        params: Vec::new(),
        variadic: false,
        traits: FunctionTraits { is_const: true, ..FunctionTraits::default() },
        launch_bounds: Vec::new(),
        body: None,
    }
}

/// `[&]`
pub(super) fn by_reference(function: Function) -> ExprKind {
    ExprKind::Lambda(Box::new(Lambda { copies_by_default: false, copies_this: false, captures: Vec::new(), function }))
}

impl Lowering<'_> {
    /// A macro may run the statement that it is given at any time, as a function may a lambda.
    pub(super) fn statement_argument(&mut self, at: usize, end: usize) -> Result<ExprKind> {
        let body = self.body_of(at, end, |l| {
            let statement = l.statement_in(at, end)?;
            let is_block = matches!(statement.kind, StmtKind::Block(_));
            let block = if is_block {
                statement
            } else {
                Stmt { span: statement.span, kind: StmtKind::Block(vec![statement]) }
            };
            Ok(Definition { initializers: Vec::new(), block })
        })?;
        Ok(by_reference(Function { body: Some(body), ..call_operator(self.code.span(at, at + 1)) }))
    }

    /// Declares its parameters in the current scope.
    pub(super) fn lambda(&mut self, node: Node) -> Result<ExprKind> {
        let (introducer, block) = (self.nth(node, 0)?, self.field(node, Field::Body)?);
        let captures = self.each(introducer, Self::capture)?.into_iter().flatten().collect();
        let mut function = call_operator(self.span(introducer));
        if let Some(list) = node.field(Field::TemplateParameters) {
            function.templates.push(self.each(list, Self::template_parameter)?);
        }
        let declarator = node.field(Field::Declarator);
        if let Some(list) = declarator.and_then(|it| it.field(Field::Parameters)) {
            (function.params, function.variadic) = self.parameters(list)?;
        }
        if let Some(result) = declarator.and_then(|it| it.child(Syntax::TypeDescriptor)) {
            function.result = self.type_id(result)?;
        }
        let (mut mutable, mut is_constexpr, mut has_macro) = (false, false, false);
        let gaps = node.children().chain(declarator.and_then(|it| it.field(Field::Parameters)));
        for at in gaps.filter(|it| it.start() < block.start()).flat_map(|it| self.code.top_level(it.end(), it.next())) {
            mutable |= self.code.text(at) == "mutable";
            is_constexpr |= self.kind(at) == Kind::Constexpr;
            has_macro |= self.kind(at) == Kind::Name;
        }
        let marks = self.code.marks(introducer.end(), block.start());
        function.traits = FunctionTraits { is_const: !mutable, is_constexpr, ..traits_from(marks) };
        let body = self.body(block)?;
        function.traits.device |= has_macro && uses_threads(&body);
        function.body = Some(body);
        let copies_by_default = self.kind(introducer.start() + 1) == Kind::Assign;
        let copies_this = introducer.children().any(|capture| self.kind(capture.start()) == Kind::Star);
        Ok(ExprKind::Lambda(Box::new(Lambda { copies_by_default, copies_this, captures, function })))
    }

    /// `None` for a default and for `this`.
    fn capture(&mut self, node: Node) -> Result<Option<Capture>> {
        if !matches!(node.meaning(), Meaning::Name) {
            return Ok(None);
        }
        let (name, init) = (self.code.text(node.start()), self.optional(node, Field::Right)?);
        self.code.names.declare_local(name, Role::Value);
        let before = node.start() - 1 - usize::from(self.code.kind_before(node.start()) == Kind::Ellipsis);
        Ok(Some(Capture { name, by_reference: self.kind(before) == Kind::Amp, init }))
    }
}
