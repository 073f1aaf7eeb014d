//! A parsed declaration or statement: the grammar's tree, and the code that each of its words stands for.

use crate::code::{PathPlace, Specifiers};
use crate::grammar::{Entry, Field, Syntax, Tree};
use std::sync::Arc;

pub struct Piece {
    pub words: Vec<Word>,
    pub tree: Arc<Tree>,
}

/// A word that the grammar needs and the code lacks covers no lexeme.
#[derive(Clone, Copy)]
pub struct Word {
    pub start: usize,
    pub end: usize,
    pub meaning: Meaning,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// A keyword, a mark or a literal, which its lexeme explains.
    Token,
    Name,
    /// Adjacent literals, and the macros among them.
    String,
    /// The name in a declarator, if it has one.
    Declared {
        name: Option<PathPlace>,
        pack: bool,
    },
    Type(Specifiers),
    /// The `(` of a function's parameters, with what follows the list.
    Parameters(Signature),
    /// Braces or a body, which become pieces of their own when they are lowered. So do the next six.
    Statements,
    TypeId,
    TemplateArgument,
    Expression,
    /// A declaration as the test of a `for`.
    Condition,
    /// A row of macros, as the cases of a dispatch are.
    Cases,
    /// Too long a list for one piece.
    Table,
    Unknown,
}

#[derive(Clone, Copy, Default)]
pub struct Signature {
    pub is_const: bool,
    pub is_virtual: bool,
    /// The parameters are declared between the list and the body.
    pub old_style: bool,
    /// It holds the arguments of a macro such as `TEST`.
    pub of_macro: bool,
}

impl Piece {
    /// The block that every piece is put in.
    pub fn root(&self) -> Node<'_> {
        Node { piece: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'p> {
    piece: &'p Piece,
    index: u32,
}

impl<'p> Node<'p> {
    fn entry(self) -> &'p Entry {
        &self.piece.tree.entries[self.index as usize]
    }

    pub fn syntax(self) -> Syntax {
        self.entry().syntax
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let (mut index, end) = (self.index + 1, self.entry().next);
        std::iter::from_fn(move || {
            let child = (index < end).then_some(Self { index, ..self })?;
            index = child.entry().next;
            Some(child)
        })
    }

    pub fn fields(self, field: Field) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.entry().field == field)
    }

    pub fn field(self, field: Field) -> Option<Self> {
        self.fields(field).next()
    }

    pub fn child(self, syntax: Syntax) -> Option<Self> {
        self.children().find(|child| child.syntax() == syntax)
    }

    pub fn first_word(self) -> &'p Word {
        &self.piece.words[self.entry().first as usize]
    }

    pub fn meaning(self) -> &'p Meaning {
        &self.first_word().meaning
    }

    /// The place of its first lexeme.
    pub fn start(self) -> usize {
        self.first_word().start
    }

    pub fn end(self) -> usize {
        self.piece.words[self.entry().last as usize].end
    }

    /// Where the next word starts: after any qualifiers and macros that were dropped.
    pub fn next(self) -> usize {
        self.piece.words.get(self.entry().last as usize + 1).map_or(self.end(), |word| word.start)
    }
}
