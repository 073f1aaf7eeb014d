//! From statements to the graph of blocks.

use crate::cfg::*;
use crate::entity::{Instance, LocalId};
use crate::scope::{Scope, ScopeKind};
use crate::unit::{Unit, address};
use crate::walk::visit_stmt;
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_syntax::ast::*;
use rustc_hash::FxHashMap;
use std::rc::Rc;

impl<'p> Unit<'p> {
    /// None if the function has no body, or one that does not parse.
    pub fn cfg(&self, instance: &Instance<'p>, view: View) -> Option<Rc<Cfg<'p>>> {
        self.graphs.get_or((address(instance.function), instance.scope, view), || {
            let function = match view {
                View::Host => instance.function,
                View::Device => self.project.device_view(instance.file, instance.function),
            };
            let definition = function.body.as_ref()?.parse().ok()?;
            let mut lowering = Lowering::new(self, address(function), instance.scope);
            for param in &function.params {
                lowering.add_local(param.name, param.span, None, Some(&param.ty));
            }
            let entry_scope = lowering.scope;
            let outermost = match &definition.block.kind {
                StmtKind::Try { body, .. } => body,
                _ => &definition.block,
            };
            Some(Rc::new(lowering.finish(outermost, false, &definition.initializers, entry_scope)))
        })
    }

    /// A statement expression, as a function that returns its last value.
    pub fn block_cfg(&self, block: &'p Stmt, scope: Scope) -> Option<Rc<Cfg<'p>>> {
        let lower = || Some(Rc::new(Lowering::new(self, address(block), scope).finish(block, true, &[], scope)));
        self.graphs.get_or((address(block), scope, View::Host), lower)
    }
}

/// A place to jump to, whose block may not exist yet.
type Label = usize;

#[derive(Clone, Copy)]
struct Target {
    label: Label,
    /// How many locals are alive there.
    live: usize,
}

struct Lowering<'u, 'p> {
    unit: &'u Unit<'p>,
    id: usize,
    scope: Scope,
    blocks: Vec<Block<'p>>,
    locals: Vec<Local<'p>>,
    live: Vec<usize>,
    labels: Vec<Option<BlockId>>,
    named: FxHashMap<Symbol, (Label, Option<usize>)>,
    gotos: Vec<(BlockId, Symbol, Option<usize>, Span)>,
    on_break: Option<Target>,
    on_continue: Option<Target>,
    cases: Vec<(Option<&'p Expr>, Label)>,
}

impl<'u, 'p> Lowering<'u, 'p> {
    fn new(unit: &'u Unit<'p>, id: usize, scope: Scope) -> Self {
        Lowering {
            unit,
            id,
            scope,
            blocks: vec![empty_block()],
            locals: Vec::new(),
            live: Vec::new(),
            labels: Vec::new(),
            named: FxHashMap::default(),
            gotos: Vec::new(),
            on_break: None,
            on_continue: None,
            cases: Vec::new(),
        }
    }

    fn finish(mut self, body: &'p Stmt, yields: bool, initializers: &'p [Initializer], entry_scope: Scope) -> Cfg<'p> {
        let mut stmts = match &body.kind {
            StmtKind::Block(stmts) => &stmts[..],
            _ => std::slice::from_ref(body),
        };
        let mut value = None;
        if yields && let [rest @ .., Stmt { kind: StmtKind::Expr(last), .. }] = stmts {
            (stmts, value) = (rest, Some(last));
        }
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.leave(value, closing(body.span));
        self.blocks.pop();
        for block in &mut self.blocks {
            let mut lost = false;
            let mut place = |target: &mut usize| match self.labels[*target] {
                Some(block) => *target = block,
                None => lost = true,
            };
            match &mut block.exit {
                Exit::Jump(target) => place(target),
                Exit::Branch { then, otherwise, .. } | Exit::HasNext { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(place)
                }
                Exit::Switch { cases, default, .. } => {
                    cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(place)
                }
                Exit::Return { .. } | Exit::Lost => {}
            }
            if lost {
                block.exit = Exit::Lost;
            }
        }
        self.connect_gotos();
        Cfg { id: self.id, blocks: self.blocks, locals: self.locals, initializers, entry_scope }
    }

    fn connect_gotos(&mut self) {
        let blocks = self.blocks.iter().enumerate();
        let mut headers: Vec<_> = blocks.filter(|(_, block)| block.header_of.is_some()).map(|(id, _)| id).collect();
        for (from, name, live, span) in std::mem::take(&mut self.gotos) {
            let Some((label, kept)) = self.named.get(&name) else { continue };
            let Some(to) = self.labels[*label] else { continue };
            // Both lists fall, and from the first local that they share they are the same.
            let mut kept = alive(&self.locals, *kept).peekable();
            let ending = alive(&self.locals, live).take_while(|slot| {
                while kept.next_if(|other| other > slot).is_some() {}
                kept.peek() != Some(slot)
            });
            self.blocks[from].instrs.extend(ending.map(|slot| Instr {
                op: Op::Destroy(slot),
                scope: self.scope,
                span,
            }));
            let loops = headers.iter().filter_map(|&header| Some(header..self.blocks[header].header_of.as_ref()?.end));
            let loops: Vec<_> = loops.filter(|blocks| blocks.start != to).collect();
            if loops.iter().any(|blocks| blocks.contains(&to) && !blocks.contains(&from)) {
                continue;
            }
            self.blocks[from].exit = Exit::Jump(to);
            if to <= from {
                let inner = loops.iter().filter(|blocks| blocks.contains(&from) && !blocks.contains(&to));
                let end = inner.map(|blocks| blocks.end).fold(from + 1, usize::max);
                headers.extend(self.blocks[to].header_of.is_none().then_some(to));
                let header = self.blocks[to].header_of.get_or_insert(Loop {
                    end,
                    assigned: Vec::new(),
                    rising: Vec::new(),
                    callees: None,
                });
                header.end = header.end.max(end);
            }
        }
    }

    fn label(&mut self) -> Label {
        self.labels.push(None);
        self.labels.len() - 1
    }

    fn current(&self) -> BlockId {
        self.blocks.len() - 1
    }

    fn exit(&mut self, exit: Exit<'p>) {
        let current = self.current();
        self.blocks[current].exit = exit;
        self.blocks.push(empty_block());
    }

    /// Falls through to a new block.
    fn start(&mut self, label: Label) {
        self.exit(Exit::Jump(label));
        self.labels[label] = Some(self.current());
    }

    /// Names the block that the last exit opened.
    fn place(&mut self, label: Label) {
        self.labels[label] = Some(self.current());
    }

    fn emit(&mut self, op: Op<'p>, span: Span) {
        let current = self.current();
        self.blocks[current].instrs.push(Instr { op, scope: self.scope, span });
    }

    fn add_local(
        &mut self,
        name: Symbol,
        span: Span,
        variable: Option<&'p Variable>,
        ty: Option<&'p TypeExpr>,
    ) -> usize {
        let slot = self.locals.len();
        self.locals.push(Local { name, span, variable, outer: self.live.last().copied() });
        self.live.push(slot);
        if !name.is_empty() {
            self.scope = self
                .unit
                .nest(self.scope, ScopeKind::Local { name, id: LocalId { body: self.id, slot }, variable, ty });
        }
        slot
    }

    fn add_variable(&mut self, variable: &'p Variable) -> usize {
        self.add_local(variable.name.last().name, variable.name_span, Some(variable), None)
    }

    fn destroy_down_to(&mut self, live: usize, span: Span) {
        for index in (live..self.live.len()).rev() {
            self.emit(Op::Destroy(self.live[index]), span);
        }
    }

    fn scoped(&mut self, span: Span, inside: impl FnOnce(&mut Self)) {
        let (scope, live) = (self.scope, self.live.len());
        inside(self);
        self.destroy_down_to(live, closing(span));
        self.live.truncate(live);
        self.scope = scope;
    }

    fn nested(&mut self, stmt: &'p Stmt) {
        self.scoped(stmt.span, |this| this.stmt(stmt));
    }

    fn leave(&mut self, value: Option<&'p Expr>, span: Span) {
        self.exit(Exit::Return { value, scope: self.scope, span, live: self.live.last().copied() });
    }

    fn jump(&mut self, target: Option<Target>, span: Span) {
        let Some(target) = target else { return self.exit(Exit::Lost) };
        self.destroy_down_to(target.live, span);
        self.exit(Exit::Jump(target.label));
    }

    fn bind_parts(&mut self, whole: usize, names: &[Symbol], span: Span) {
        for (index, name) in names.iter().enumerate() {
            let slot = self.add_local(*name, span, None, None);
            self.emit(Op::Bind { slot, whole, index }, span);
        }
    }

    fn stmt(&mut self, stmt: &'p Stmt) {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Block(stmts) => self.scoped(span, |this| stmts.iter().for_each(|stmt| this.stmt(stmt))),
            StmtKind::Expr(expr) => self.emit(Op::Eval(expr), span),
            StmtKind::Declare(items) => {
                for item in items {
                    match item {
                        Item::Variable(variable) if !variable.is_extern || variable.space == MemorySpace::Shared => {
                            let slot = self.add_variable(variable);
                            self.emit(Op::Declare(slot, variable), span);
                        }
                        _ => self.scope = self.unit.nest(self.scope, ScopeKind::Item(item)),
                    }
                }
            }
            StmtKind::Destructure(variable, names) => {
                let whole = self.add_variable(variable);
                self.emit(Op::Declare(whole, variable), span);
                self.bind_parts(whole, names, span);
            }
            StmtKind::If { init, condition, then, otherwise, .. } => self.scoped(span, |this| {
                init.iter().for_each(|stmt| this.stmt(stmt));
                let (yes, no, after) = (this.label(), this.label(), this.label());
                this.exit(Exit::Branch { condition, scope: this.scope, then: yes, otherwise: no });
                this.place(yes);
                this.nested(then);
                this.exit(Exit::Jump(if otherwise.is_some() { after } else { no }));
                this.place(no);
                if let Some(otherwise) = otherwise {
                    this.nested(otherwise);
                    this.start(after);
                }
            }),
            StmtKind::For { init, declare, condition, step, body } => self.scoped(span, |this| {
                init.iter().for_each(|stmt| this.stmt(stmt));
                this.repeat(stmt, |this, header, after| {
                    declare.iter().for_each(|stmt| this.stmt(stmt));
                    if let Some(condition) = condition {
                        let inside = this.label();
                        this.exit(Exit::Branch { condition, scope: this.scope, then: inside, otherwise: after });
                        this.place(inside);
                    }
                    this.loop_body(body, after);
                    step.iter().for_each(|step| this.emit(Op::Eval(step), step.span));
                    this.exit(Exit::Jump(header));
                });
            }),
            // The `do … while (0)` of a macro is no loop.
            StmtKind::DoWhile { body, condition }
                if matches!(condition.kind, ExprKind::Int { value: 0, .. } | ExprKind::Bool(false)) =>
            {
                let after = self.label();
                self.loop_body(body, after);
                self.start(after);
            }
            StmtKind::DoWhile { body, condition } => self.repeat(stmt, |this, header, after| {
                this.loop_body(body, after);
                this.exit(Exit::Branch { condition, scope: this.scope, then: header, otherwise: after });
            }),
            StmtKind::RangeFor { variable, bindings, range, body } => self.scoped(span, |this| {
                let [cursor, ..] = [(); 3].map(|()| this.add_local(symbol!(""), range.span, None, None));
                this.emit(Op::BeginRange { cursor, range }, range.span);
                this.repeat(stmt, |this, header, after| {
                    let inside = this.label();
                    this.exit(Exit::HasNext { cursor, then: inside, otherwise: after });
                    this.place(inside);
                    let live = this.live.len();
                    this.scoped(body.span, |this| {
                        let slot = this.add_variable(variable);
                        this.emit(Op::NextElement { cursor, slot, variable }, range.span);
                        this.bind_parts(slot, bindings, variable.name_span);
                        this.loop_body_from(body, Target { label: after, live });
                    });
                    this.exit(Exit::Jump(header));
                });
            }),
            StmtKind::Switch { init, value, body } => self.scoped(span, |this| {
                init.iter().for_each(|stmt| this.stmt(stmt));
                let (dispatch, scope, after) = (this.current(), this.scope, this.label());
                this.exit(Exit::Lost);
                let outer_cases = std::mem::take(&mut this.cases);
                let outer_break = this.on_break.replace(Target { label: after, live: this.live.len() });
                this.nested(body);
                this.start(after);
                this.on_break = outer_break;
                let all = std::mem::replace(&mut this.cases, outer_cases);
                let default = all.iter().find(|(value, _)| value.is_none()).map_or(after, |(_, label)| *label);
                let cases = all.into_iter().filter_map(|(value, label)| Some((value?, label))).collect();
                this.blocks[dispatch].exit = Exit::Switch { value, scope, cases, default };
            }),
            StmtKind::Case(value) => {
                let label = self.label();
                self.start(label);
                self.cases.push((value.as_ref(), label));
            }
            StmtKind::Label(name) => {
                let label = self.label();
                self.start(label);
                self.named.insert(*name, (label, self.live.last().copied()));
            }
            StmtKind::Goto(name) => {
                self.gotos.push((self.current(), *name, self.live.last().copied(), span));
                self.exit(Exit::Lost);
            }
            StmtKind::Break => self.jump(self.on_break, span),
            StmtKind::Continue => self.jump(self.on_continue, span),
            StmtKind::Return(value) => self.leave(value.as_ref(), span),
            // A path that throws ends there, so no handler is ever reached.
            StmtKind::Try { body, .. } => self.nested(body),
            StmtKind::Asm { text, outputs, inputs } => self.emit(Op::Asm { text: *text, outputs, inputs }, span),
            StmtKind::Opaque(names) => self.emit(Op::Opaque(names), span),
            StmtKind::Empty => {}
        }
    }

    fn repeat(&mut self, whole: &'p Stmt, blocks: impl FnOnce(&mut Self, Label, Label)) {
        let (header, after) = (self.label(), self.label());
        self.start(header);
        let first = self.current();
        let (names, callees) = summarise(whole);
        let changes = |slot: usize| {
            let local = self.locals[slot].name;
            names.iter().filter(move |(name, _)| *name == local)
        };
        let locals = self.live.iter().copied();
        let assigned: Vec<usize> = locals.filter(|slot| changes(*slot).next().is_some()).collect();
        let rising = assigned.iter().copied().filter(|slot| changes(*slot).all(|(_, rises)| *rises)).collect();
        blocks(self, header, after);
        self.place(after);
        self.blocks[first].header_of = Some(Loop { end: self.current(), assigned, rising, callees });
    }

    fn loop_body(&mut self, body: &'p Stmt, after: Label) {
        self.loop_body_from(body, Target { label: after, live: self.live.len() });
    }

    fn loop_body_from(&mut self, body: &'p Stmt, on_break: Target) {
        let next = self.label();
        let outer =
            (self.on_break.replace(on_break), self.on_continue.replace(Target { label: next, live: self.live.len() }));
        self.nested(body);
        (self.on_break, self.on_continue) = outer;
        self.start(next);
    }
}

/// The names that a loop assigns, each with whether that makes it rise, and those that it calls.
fn summarise(whole: &Stmt) -> (Vec<(Symbol, bool)>, Option<Vec<Symbol>>) {
    let (mut assigned, mut callees, mut simple, mut opaque) = (Vec::new(), Vec::new(), true, false);
    let mut on_expr = |expr: &Expr| match &expr.kind {
        ExprKind::Assign(_, target, _)
        | ExprKind::Unary(UnaryOp::PreInc | UnaryOp::PreDec | UnaryOp::PostInc | UnaryOp::PostDec, target) => {
            if let ExprKind::Name(path) = &target.kind {
                let rises = matches!(
                    expr.kind,
                    ExprKind::Assign(Some(BinaryOp::Add), ..) | ExprKind::Unary(UnaryOp::PreInc | UnaryOp::PostInc, _)
                );
                assigned.extend(path.simple().map(|name| (name, rises)));
            }
        }
        ExprKind::Call(callee, _) => match &callee.kind {
            ExprKind::Name(path) => callees.push(path.last().name),
            ExprKind::Member { name, .. } => callees.push(name.name),
            _ => simple = false,
        },
        ExprKind::Launch { .. } | ExprKind::New(_) | ExprKind::Delete { .. } => simple = false,
        _ => {}
    };
    visit_stmt(whole, &mut |stmt| opaque |= matches!(stmt.kind, StmtKind::Opaque(_)), &mut on_expr);
    (assigned, (simple && !opaque).then_some(callees))
}

fn empty_block<'p>() -> Block<'p> {
    Block { instrs: Vec::new(), exit: Exit::Lost, header_of: None }
}

/// The last character of a statement, where its locals die.
fn closing(span: Span) -> Span {
    if span.exact { Span { start: span.end.saturating_sub(1).max(span.start), ..span } } else { span }
}
