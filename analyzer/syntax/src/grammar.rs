//! Runs tree-sitter on shapes: expressions and declarators with their names and values taken out.
//!
//! Each glyph is spelled so that the grammar has one reading of it. Code repeats few shapes, so their
//! trees are remembered.

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use tree_sitter::{Language, ParseOptions, ParseState, Parser};

/// A part of a shape. One glyph stands for all the operators of a precedence level.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Glyph {
    Operand,
    /// A declared name, or an operand that is assigned to.
    Name,
    /// Also a cast, and a declarator's `*`.
    Prefix,
    /// Also a member access.
    Postfix,
    Product, Sum, Shift, Relation, Equality, BitAnd, BitXor, BitOr, And, Or, Assign,
    Question, Colon, Comma, Ellipsis, LParen, RParen, LBracket, RBracket,
    /// A declarator's `[…]` and `(…)`.
    Extent, Parameters,
}

impl Glyph {
    fn spelling(self) -> &'static str {
        match self {
            Self::Operand => "0 ",
            Self::Name => "n",
            Self::Prefix => "*",
            Self::Postfix => ".n ",
            Self::Product => "%",
            Self::Sum => "- ",
            Self::Shift => "<<",
            Self::Relation => "<=",
            Self::Equality => "!=",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::And => "&&",
            Self::Or => "||",
            Self::Assign => "=",
            Self::Question => "?",
            Self::Colon => ":",
            Self::Comma => ",",
            Self::Ellipsis => "...",
            Self::LParen => "(",
            Self::RParen => ")",
            Self::LBracket => "[",
            Self::RBracket => "]",
            Self::Extent => "[]",
            Self::Parameters => "()",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Goal {
    Expression,
    Declarator,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form { Leaf, Group, Prefix, Postfix, Infix, Conditional, Call, Index, Expansion }

#[derive(Clone, Copy)]
pub struct Node {
    pub form: Form,
    /// The glyphs that it covers, both included.
    pub first: u32,
    pub last: u32,
    pub children: u32,
}

pub struct Tree {
    /// Children come before their parent.
    pub nodes: Vec<Node>,
    pub height: usize,
}

/// `None` if the shape is not valid.
pub fn parse(goal: Goal, shape: &[Glyph]) -> Option<Arc<Tree>> {
    static OF_ALL_THREADS: LazyLock<Mutex<Trees>> = LazyLock::new(Mutex::default);
    thread_local! { static OWN: RefCell<(Trees, Grammar)> = RefCell::new((Trees::default(), Grammar::new())); }
    let shared = || OF_ALL_THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    OWN.with_borrow_mut(|(own, grammar)| {
        own.get(goal, shape).unwrap_or_else(|| {
            let known = shared().get(goal, shape);
            let tree = known.unwrap_or_else(|| {
                let tree = grammar.parse(goal, shape).map(Arc::new);
                shared().add(goal, shape, tree)
            });
            own.add(goal, shape, tree)
        })
    })
}

/// By node kind id. Kinds with no form hand their children to their parent.
static FORMS: LazyLock<Vec<Option<Form>>> = LazyLock::new(|| {
    let language = Language::new(tree_sitter_cpp::LANGUAGE);
    let form = |kind: &str| match kind.trim_start_matches("abstract_") {
        "number_literal" | "identifier" => Some(Form::Leaf),
        "parenthesized_expression" => Some(Form::Group),
        "pointer_expression" | "pointer_declarator" => Some(Form::Prefix),
        "field_expression" => Some(Form::Postfix),
        "binary_expression" | "assignment_expression" | "comma_expression" => Some(Form::Infix),
        "conditional_expression" => Some(Form::Conditional),
        "call_expression" | "function_declarator" => Some(Form::Call),
        "subscript_expression" | "array_declarator" => Some(Form::Index),
        "parameter_pack_expansion" => Some(Form::Expansion),
        _ => None,
    };
    (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id).and_then(form)).collect()
});

#[derive(Default)]
struct Trees {
    by_goal: [FxHashMap<Box<[Glyph]>, Parsed>; 2],
    glyphs: usize,
}

type Parsed = Option<Arc<Tree>>;

impl Trees {
    fn get(&self, goal: Goal, shape: &[Glyph]) -> Option<Parsed> {
        self.by_goal[goal as usize].get(shape).cloned()
    }

    fn add(&mut self, goal: Goal, shape: &[Glyph], tree: Parsed) -> Parsed {
        /// About 16 MB of trees.
        const MOST_GLYPHS: usize = 1 << 20;
        if self.glyphs > MOST_GLYPHS {
            *self = Trees::default();
        }
        self.glyphs += shape.len();
        self.by_goal[goal as usize].insert(shape.into(), tree.clone());
        tree
    }
}

struct Grammar {
    parser: Parser,
}

impl Grammar {
    fn new() -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the pinned grammar fits the pinned runtime");
        Self { parser }
    }

    fn parse(&mut self, goal: Goal, shape: &[Glyph]) -> Option<Tree> {
        let (before, after) = match goal {
            Goal::Expression => ("return ", ";"),
            // Without `const`, `int (*n)[]` could be an expression.
            Goal::Declarator => ("void f(const int ", ");"),
        };
        let mut text = String::from(before);
        let mut glyph_at = vec![None; text.len()];
        for (index, glyph) in shape.iter().enumerate() {
            text.push_str(glyph.spelling());
            glyph_at.resize(text.len(), Some(index as u32));
        }
        text.push_str(after);

        // Error recovery is slow, and its result would not be used.
        let mut stop_at_error =
            |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let options = ParseOptions::new().progress_callback(&mut stop_at_error);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        let Some(tree) = self.parser.parse_with_options(&mut read, None, Some(options)) else {
            self.parser.reset();
            return None;
        };
        (!tree.root_node().has_error()).then(|| flatten(&tree, &glyph_at))
    }
}

fn flatten(tree: &tree_sitter::Tree, glyph_at: &[Option<u32>]) -> Tree {
    let glyph = |byte: usize| glyph_at.get(byte).copied().flatten();
    let mut nodes = Vec::new();
    // The heights of the nodes that have no parent yet, and how many of them each open node found there.
    let mut heights: Vec<usize> = Vec::new();
    let mut open = Vec::new();
    let mut cursor = tree.walk();
    loop {
        while cursor.goto_first_child() {
            open.push(heights.len());
        }
        let mut earlier = heights.len();
        loop {
            let node = cursor.node();
            if let Some(&Some(form)) = FORMS.get(usize::from(node.kind_id()))
                && let (Some(first), Some(last)) = (glyph(node.start_byte()), glyph(node.end_byte() - 1))
            {
                nodes.push(Node { form, first, last, children: (heights.len() - earlier) as u32 });
                let tallest = heights.drain(earlier..).max().unwrap_or(0);
                heights.push(tallest + 1);
            }
            if cursor.goto_next_sibling() {
                break;
            }
            let Some(found) = open.pop() else {
                return Tree { nodes, height: heights.into_iter().max().unwrap_or(0) };
            };
            cursor.goto_parent();
            earlier = found;
        }
    }
}
