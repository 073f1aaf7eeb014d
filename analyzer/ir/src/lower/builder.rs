//! The body in the making: its blocks, registers, locals and temporaries.

use super::jumps::{Jumps, Label, ResultType};
use super::term::{Kind, Term};
use crate::body::*;
use crate::program::Program;
use cuda_lint_preprocess::{Span, Symbol, View, symbol};
use cuda_lint_sema::{LocalId, Scope, Type, TypeKind, Unit};
use cuda_lint_syntax::ast::{TypeExpr, Variable};
use smallvec::SmallVec;

/// A body with more instructions is given up. Many returns among many objects with destructors can square its size.
const MAX_INSTRUCTIONS: usize = 2_000_000;

/// What a local's name stands for.
#[derive(Clone)]
pub(super) struct Binding {
    pub terms: SmallVec<[Term; 1]>,
    pub is_pack: bool,
}

pub(super) struct Builder<'a, 'p> {
    pub program: &'a Program<'a, 'p>,
    pub unit: &'a Unit<'p>,
    pub view: View,
    pub scope: Scope,
    /// Its exits hold labels until it is finished.
    pub body: Body<'p>,
    pub current: BlockId,
    pub jumps: Jumps,
    pub result: ResultType,
    pub this: Option<Term>,
    /// Those of the current statement, in the order in which they were made.
    pub temporaries: Vec<LocalIndex>,
    /// Which element of the packs an expansion is at.
    pub pack_index: Option<usize>,
    /// In a statement that starts with a macro which we cannot see: its calls so far, by where they are written.
    pub macro_calls: Option<Vec<Span>>,
    /// How many initialisers, default arguments and conversions are being lowered within each other.
    pub nesting: usize,
    pub captured: Vec<(LocalId, Binding)>,
    number: usize,
    bindings: Vec<Binding>,
    /// Registers below the first belong to the statement around a statement expression.
    registers: std::ops::Range<Register>,
    enclosing_expressions: usize,
    instructions: usize,
    span: Span,
}

impl<'a, 'p> Builder<'a, 'p> {
    pub fn new(program: &'a Program<'a, 'p>, view: View, number: usize, span: Span) -> Self {
        let (locals, captures) = Default::default();
        let mut blocks = Vec::with_capacity(8);
        blocks.push(Block { instrs: Vec::with_capacity(16), ..empty_block() });
        Builder {
            program,
            unit: program.unit,
            view,
            scope: program.unit.root_scope(),
            body: Body {
                blocks,
                locals,
                parameters: 0,
                this: None,
                captures,
                result: Type::VOID,
                result_object: None,
                registers: 1,
                repeats_on_failure: Vec::new(),
            },
            current: 0,
            jumps: Jumps::default(),
            result: ResultType::default(),
            this: None,
            temporaries: Vec::new(),
            pack_index: None,
            macro_calls: None,
            nesting: 0,
            captured: Vec::new(),
            number,
            bindings: Vec::new(),
            registers: 0..0,
            enclosing_expressions: 0,
            instructions: 0,
            span,
        }
    }

    pub fn is_too_large(&self) -> bool {
        self.instructions > MAX_INSTRUCTIONS
    }

    /// Adds an instruction that has a result.
    pub fn compute(&mut self, op: Op<'p>, ty: Type, span: Span) -> Operand {
        let dest = self.registers.end;
        self.registers.end += 1;
        self.body.registers = self.body.registers.max(self.registers.end);
        self.push(Instr { op, dest, ty, span, ends_statement: false });
        Operand { source: Source::Register(dest), ty, span }
    }

    /// Adds an instruction that has none.
    pub fn emit(&mut self, op: Op<'p>, span: Span) {
        self.push(Instr { op, dest: 0, ty: Type::VOID, span, ends_statement: false });
    }

    fn push(&mut self, instr: Instr<'p>) {
        self.instructions += 1;
        self.body.blocks[self.current].instrs.push(instr);
    }

    pub fn last_instruction(&mut self) -> Option<&mut Instr<'p>> {
        self.body.blocks[self.current].instrs.last_mut()
    }

    /// Ends the current block, and opens one that nothing leads to yet.
    pub fn exit(&mut self, exit: Exit) {
        let block = &mut self.body.blocks[self.current];
        // The buffer that has grown serves the next block, and this one gets just the room that it needs.
        let mut buffer = std::mem::take(&mut block.instrs);
        block.instrs.reserve_exact(buffer.len());
        block.instrs.append(&mut buffer);
        block.exit = exit;
        self.current = self.body.blocks.len();
        self.body.blocks.push(Block { instrs: buffer, ..empty_block() });
    }

    /// Names the block that the last exit opened.
    pub fn place(&mut self, label: Label) {
        self.jumps.place(label, self.current);
    }

    /// Falls through to a new block.
    pub fn start(&mut self, label: Label) {
        self.exit(Exit::Jump(label));
        self.place(label);
    }

    pub fn add_local(&mut self, name: Symbol, span: Span, ty: Type, storage: Storage) -> (LocalIndex, Term) {
        self.body.locals.push(Local { name, span, ty, storage, is_constant: false });
        let index = self.body.locals.len() - 1;
        (index, Term::place(Operand { source: Source::Local(index), ty, span }))
    }

    /// The next parameter. Parameters come before all other locals.
    pub fn parameter(&mut self, name: Symbol, span: Span, ty: Type) -> Term {
        let (storage, kind) = match self.unit.kind(ty) {
            TypeKind::Reference(_) => (Storage::Alias, Kind::Place),
            TypeKind::RvalueReference(_) => (Storage::Alias, Kind::Forwardable),
            TypeKind::Record(_) => (Storage::CallersCopy, Kind::Place),
            _ => (Storage::Own, Kind::Place),
        };
        self.body.parameters += 1;
        Term { kind, ..self.add_local(name, span, self.unit.without_reference(ty), storage).1 }
    }

    pub fn declare_this(&mut self, ty: Type) -> Term {
        let (index, this) = self.add_local(symbol!("this"), self.span, ty, Storage::Alias);
        (self.body.this, self.this) = (Some(index), Some(this.clone()));
        this
    }

    /// Brings a name into scope. Returns its id, by which [`Self::rebind`] can change what it stands for.
    pub fn bind_name(
        &mut self,
        name: Symbol,
        variable: Option<&'p Variable>,
        ty: Option<&'p TypeExpr>,
        binding: Binding,
    ) -> LocalId {
        let id = LocalId { body: self.number, slot: self.bindings.len() };
        if !name.is_empty() {
            self.scope = self.unit.with_local(self.scope, name, id, variable, ty);
            if let (false, [only]) = (binding.is_pack, &binding.terms[..]) {
                self.unit.set_local_type(self.scope, only.ty());
            }
        }
        self.bindings.push(binding);
        id
    }

    /// For the name that was bound last.
    pub fn rebind(&mut self, id: LocalId, term: Term) {
        self.bindings[id.slot] = Binding::of(term);
    }

    pub fn binding(&self, id: LocalId) -> Option<&Binding> {
        match id.body == self.number {
            true => self.bindings.get(id.slot),
            false => self.captured.iter().find(|(other, _)| *other == id).map(|(_, binding)| binding),
        }
    }

    /// Memory that is not yet initialised. See [`Self::temporary`].
    pub fn scratch(&mut self, ty: Type, span: Span) -> (LocalIndex, Term) {
        let (index, place) = self.add_local(symbol!(""), span, ty, Storage::Own);
        self.emit(Op::Begin(index, None), span);
        (index, place)
    }

    /// Has a finished object destroyed at the end of the statement.
    pub fn temporary(&mut self, (index, place): (LocalIndex, Term)) -> Term {
        self.temporaries.push(index);
        Term { kind: Kind::Temporary(index), ..place }
    }

    /// If the term is a temporary of this statement, it is now not destroyed with it.
    pub fn extend_life(&mut self, term: &Term) -> Option<LocalIndex> {
        let Kind::Temporary(index) = term.kind else { return None };
        Some(self.temporaries.remove(self.temporaries.iter().rposition(|other| *other == index)?))
    }

    /// Runs a local's destructor and takes its memory away.
    pub fn end_life(&mut self, index: LocalIndex, span: Span) {
        super::jumps::destroy_local(self, index, span);
        self.emit(Op::End(index), span);
    }

    /// Destroys the temporaries that were made since there were `kept`.
    pub fn end_temporaries(&mut self, kept: usize) {
        for index in self.temporaries.split_off(kept.min(self.temporaries.len())).into_iter().rev() {
            self.end_life(index, self.body.locals[index].span);
        }
    }

    pub fn end_statement(&mut self) {
        self.end_temporaries(0);
        self.mark_statement_end();
        self.registers.end = self.registers.start;
    }

    pub fn mark_statement_end(&mut self) {
        let is_outermost = self.enclosing_expressions == 0;
        self.last_instruction().into_iter().for_each(|last| last.ends_statement |= is_outermost);
    }

    /// Lowers statements in the midst of an expression, whose registers and temporaries they leave alone.
    pub fn within_expression<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = std::mem::replace(&mut self.registers.start, self.registers.end);
        let (mut temporaries, macro_calls) = (std::mem::take(&mut self.temporaries), self.macro_calls.take());
        self.enclosing_expressions += 1;
        let result = lower(self);
        self.enclosing_expressions -= 1;
        temporaries.append(&mut self.temporaries);
        (self.registers.start, self.temporaries, self.macro_calls) = (first, temporaries, macro_calls);
        result
    }

    pub fn in_scope<T>(&mut self, scope: Scope, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = lower(self);
        self.scope = outer;
        result
    }

    /// Lowers code that is written elsewhere, unless that has gone too deep: templates can name new ones for ever.
    pub fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        const MAX_NESTING: usize = 8;
        (self.nesting < MAX_NESTING && !self.is_too_large()).then(|| {
            self.nesting += 1;
            let result = lower(self);
            self.nesting -= 1;
            result
        })
    }

    /// Lowers an expression only to learn its type.
    pub fn unevaluated(&mut self, lower: impl FnOnce(&mut Self) -> Term) -> Term {
        let (current, blocks, temporaries) = (self.current, self.body.blocks.len(), self.temporaries.len());
        let (instrs, jumps) = (self.body.blocks[current].instrs.len(), self.jumps.mark());
        let macro_calls = self.macro_calls.take();
        let term = lower(self);
        self.body.blocks.truncate(blocks);
        self.body.blocks[current].instrs.truncate(instrs);
        self.temporaries.truncate(temporaries);
        self.jumps.rewind(jumps);
        (self.current, self.macro_calls) = (current, macro_calls);
        term
    }
}

impl Binding {
    pub fn of(term: Term) -> Binding {
        Binding { terms: [term].into(), is_pack: false }
    }
}

fn empty_block<'p>() -> Block<'p> {
    Block { instrs: Vec::new(), exit: Exit::Stop(Stop::Lost), header_of: None }
}
