//! Python's syntax tree, from tree-sitter.

use crate::excerpt::{Excerpt, Quoting};
use crate::place::{Place, SourceFile};
use std::sync::Arc;
use tree_sitter::{Parser, Tree};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub file: &'a Arc<SourceFile>,
    node: tree_sitter::Node<'a>,
}

pub fn parse(file: &SourceFile) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar fits the library");
    let mut text = Vec::new();
    for line in file.text().split_inclusive('\n') {
        text.extend(if file.cell.is_some() { without_magic(line) } else { line.into() }.bytes());
    }
    // To Python a lone carriage return ends a line too.
    for at in 0..text.len() {
        if text[at] == b'\r' && text.get(at + 1) != Some(&b'\n') {
            text[at] = b'\n';
        }
    }
    parser.parse(text, None).expect("nothing cancels it")
}

/// Python of the same length for a line that IPython takes as a command.
fn without_magic(line: &str) -> String {
    let (indent, code) = line.split_at(line.len() - line.trim_start().len());
    match code.as_bytes() {
        _ if code.starts_with("%time ") => format!("{indent}pass;{}", &code["%time".len()..]),
        [b'!' | b'%', next, ..] if !matches!(next, b'=' | b' ' | b'(') => format!("{indent}#{}", &code[1..]),
        _ => line.into(),
    }
}

impl<'a> Node<'a> {
    pub fn root(file: &'a Arc<SourceFile>, tree: &'a Tree) -> Self {
        Self { file, node: tree.root_node() }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn text(self) -> &'a str {
        self.file.text().get(self.node.byte_range()).unwrap_or("")
    }

    pub fn place(self) -> Place {
        Place::new(self.file, self.node.byte_range())
    }

    /// Unique among the nodes of all trees that are alive.
    pub fn id(self) -> usize {
        self.node.id()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        Some(Self { node: self.node.child_by_field_name(name)?, ..self })
    }

    /// Without punctuation and comments.
    pub fn children(self) -> Vec<Self> {
        let mut cursor = self.node.walk();
        let named = self
            .node
            .named_children(&mut cursor)
            .filter(|node| !matches!(node.kind(), "comment" | "line_continuation"));
        named.map(|node| Self { node, ..self }).collect()
    }

    /// Whether the text at `offset` is in something that did not parse, and is no comment or string.
    pub fn is_broken_at(self, offset: usize) -> bool {
        let leaf = self.node.descendant_for_byte_range(offset, offset + 1).filter(|leaf| leaf.kind() == "identifier");
        let mut around = std::iter::successors(leaf, |node| node.parent()).take(3);
        self.node.has_error()
            && leaf.is_some()
            && !around.any(|node| node.kind() == "call" || node.kind() == "function_definition")
    }

    /// The value of a `string`. None for one with a placeholder.
    pub fn literal(self) -> Option<Excerpt> {
        let parts = self.children();
        let (start, end) = (parts.first()?, parts.last()?);
        let is_whole = (start.kind(), end.kind()) == ("string_start", "string_end");
        if !is_whole || parts.iter().any(|part| part.kind() == "interpolation") {
            return None;
        }
        let opener = start.text().to_ascii_lowercase();
        let quotes = opener.trim_start_matches(char::is_alphabetic).len();
        let quoting =
            Quoting::Python { is_raw: opener.contains('r'), is_triple: quotes == 3, is_format: opener.contains('f') };
        let contents = start.node.end_byte()..end.node.end_byte().checked_sub(quotes)?;
        self.file.text().get(contents.clone()).map(|_| Excerpt::of(self.file, contents, quoting))
    }

    /// The names that it assigns, once for each time. Functions and classes are entered only if `is_deep`.
    pub fn assigned(self, is_deep: bool) -> Vec<&'a str> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            names.extend(node.targets());
            if is_deep || !matches!(node.kind(), "function_definition" | "class_definition") {
                pending.extend(node.children());
            }
        }
        names
    }

    /// The names that functions within it may assign in the scopes around them.
    pub fn declared_global(self) -> Vec<&'a str> {
        let (mut names, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "global_statement" | "nonlocal_statement" => names.extend(node.children().into_iter().map(Node::text)),
                _ => pending.extend(node.children()),
            }
        }
        names
    }

    /// The names and attributes that this very node assigns.
    pub fn targets(self) -> Vec<&'a str> {
        let targets = match self.kind() {
            "assignment" if self.field("right").is_none() => Vec::new(),
            "assignment" | "augmented_assignment" | "for_statement" | "for_in_clause" => {
                Vec::from_iter(self.field("left"))
            }
            "named_expression" | "function_definition" | "class_definition" => Vec::from_iter(self.field("name")),
            "as_pattern" | "aliased_import" => Vec::from_iter(self.field("alias")),
            "import_from_statement" => {
                self.children().into_iter().skip(1).filter(|it| it.kind() == "dotted_name").collect()
            }
            _ => Vec::new(),
        };
        let (mut names, mut pending) = (Vec::new(), targets);
        while let Some(target) = pending.pop() {
            match target.kind() {
                "identifier" | "attribute" => names.push(target.text()),
                "subscript" => pending.extend(target.field("value")),
                _ => pending.extend(target.children()),
            }
        }
        names
    }

    /// Of a function or a lambda, each with its default.
    pub fn parameters(self) -> Vec<(&'a str, Option<Self>)> {
        let parameter = |node: Self| {
            let name = std::iter::successors(Some(node), |it| it.children().first().copied()).last()?;
            (name.kind() == "identifier").then(|| (name.text(), node.field("value")))
        };
        self.field("parameters").into_iter().flat_map(Node::children).filter_map(parameter).collect()
    }
}
