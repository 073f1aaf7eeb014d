//! Runs tree-sitter-cpp on normalised text, and keeps its trees: code repeats itself, so most texts recur.

use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use tree_sitter::{Language, ParseOptions, ParseState, Parser};

/// Declares an enum for some of the grammar's names, and the function that reads one.
macro_rules! grammar_names {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant,)* Other }

        impl $name {
            fn named(name: &str) -> Self {
                match name { $($text => Self::$variant,)* _ => Self::Other }
            }
        }
    };
}

grammar_names! {
    /// The kinds of node that are lowered.
    Syntax {
        Word = "identifier" | "field_identifier" | "type_identifier" | "statement_identifier" | "namespace_identifier"
            | "number_literal" | "string_literal" | "primitive_type" | "placeholder_type_specifier" | "this",
        // These hand their children to their parent.
        Transparent = "translation_unit" | "else_clause" | "trailing_return_type" | "field_initializer_list"
            | "gnu_asm_output_operand" | "gnu_asm_input_operand",

        Parenthesized = "parenthesized_expression",
        Prefix = "pointer_expression",
        Infix = "binary_expression" | "assignment_expression" | "comma_expression",
        Conditional = "conditional_expression",
        Call = "call_expression",
        Subscript = "subscript_expression",
        Member = "field_expression",
        Cast = "cast_expression",
        Sizeof = "sizeof_expression",
        New = "new_expression",
        Lambda = "lambda_expression",
        CompoundLiteral = "compound_literal_expression",
        List = "initializer_list",
        Designated = "initializer_pair",
        Expansion = "parameter_pack_expansion",
        Fold = "fold_expression",
        Asm = "gnu_asm_expression",

        Block = "compound_statement",
        ExpressionStatement = "expression_statement",
        InitStatement = "init_statement",
        If = "if_statement",
        Switch = "switch_statement",
        While = "while_statement",
        Do = "do_statement",
        For = "for_statement",
        RangeFor = "for_range_loop",
        Try = "try_statement",
        Catch = "catch_clause",
        Case = "case_statement",
        Label = "labeled_statement",
        Goto = "goto_statement",
        Break = "break_statement",
        Continue = "continue_statement",
        Return = "return_statement",

        Declaration = "declaration" | "function_definition",
        Alias = "alias_declaration",
        Using = "using_declaration",
        NamespaceAlias = "namespace_alias_definition",
        InitDeclarator = "init_declarator",
        Pointer = "pointer_declarator" | "abstract_pointer_declarator",
        Reference = "reference_declarator" | "abstract_reference_declarator",
        Array = "array_declarator" | "abstract_array_declarator",
        Function = "function_declarator" | "abstract_function_declarator",
        Grouped = "parenthesized_declarator" | "abstract_parenthesized_declarator",
        Bindings = "structured_binding_declarator",
        Qualifier = "type_qualifier",
        TypeDescriptor = "type_descriptor",
        Parameter = "parameter_declaration" | "optional_parameter_declaration",
        TypeParameter = "type_parameter_declaration" | "optional_type_parameter_declaration",
        TemplateParameter = "template_template_parameter_declaration",
        Bases = "base_class_clause",
        Initializer = "field_initializer",
    }
}

grammar_names! {
    /// What a node is to its parent.
    Field {
        Arguments = "arguments",
        Base = "base",
        Body = "body",
        Condition = "condition",
        Consequence = "consequence",
        Declarator = "declarator",
        Default = "default_value" | "default_type",
        Initializer = "initializer",
        Inputs = "input_operands",
        Outputs = "output_operands",
        Parameters = "parameters",
        Placement = "placement",
        Right = "right",
        Size = "size" | "length",
        TemplateParameters = "template_parameters",
        Type = "type",
        Update = "update",
        Value = "value",
    }
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub syntax: Syntax,
    pub field: Field,
    /// The words that it covers, both included.
    pub first: u32,
    pub last: u32,
    /// The entry after its last descendant.
    pub next: u32,
}

/// The named nodes of a tree, each before its children.
pub struct Tree {
    pub entries: Vec<Entry>,
    pub height: usize,
}

/// Parses words that each end in a blank. `None` if they are not C++.
pub fn parse(text: &str) -> Option<Arc<Tree>> {
    static OF_ALL_THREADS: LazyLock<Mutex<Trees>> = LazyLock::new(Mutex::default);
    thread_local! { static OWN: RefCell<(Trees, Parser)> = RefCell::new((Trees::default(), new_parser())); }
    let shared = || OF_ALL_THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    OWN.with_borrow_mut(|(own, parser)| {
        own.get(text).unwrap_or_else(|| {
            let known = shared().get(text);
            let tree = known.unwrap_or_else(|| {
                let tree = parse_anew(parser, text).map(Arc::new);
                shared().add(text, tree)
            });
            own.add(text, tree)
        })
    })
}

#[derive(Default)]
struct Trees {
    by_text: FxHashMap<Box<str>, Option<Arc<Tree>>>,
    bytes: usize,
}

impl Trees {
    fn get(&self, text: &str) -> Option<Option<Arc<Tree>>> {
        self.by_text.get(text).cloned()
    }

    fn add(&mut self, text: &str, tree: Option<Arc<Tree>>) -> Option<Arc<Tree>> {
        /// About 30 MB of trees.
        const MOST_BYTES: usize = 4 << 20;
        if self.bytes > MOST_BYTES {
            *self = Trees::default();
        }
        self.bytes += text.len();
        self.by_text.insert(text.into(), tree.clone());
        tree
    }
}

fn new_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("the pinned grammar fits the pinned runtime");
    parser
}

fn parse_anew(parser: &mut Parser, text: &str) -> Option<Tree> {
    // The grammar's error recovery is slow, and a repaired tree may say what the code does not.
    let mut stop_at_error =
        |state: &ParseState| if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let options = ParseOptions::new().progress_callback(&mut stop_at_error);
    let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
    let Some(tree) = parser.parse_with_options(&mut read, None, Some(options)) else {
        parser.reset();
        return None;
    };
    (!tree.root_node().has_error()).then(|| flatten(&tree, text))
}

/// By the grammar's ids.
static MEANINGS: LazyLock<(Vec<Syntax>, Vec<Field>)> = LazyLock::new(|| {
    let language = Language::new(tree_sitter_cpp::LANGUAGE);
    let syntax = |id| match language.node_kind_for_id(id) {
        Some(kind) if language.node_kind_is_named(id) => Syntax::named(kind),
        _ => Syntax::Transparent,
    };
    let field = |id| language.field_name_for_id(id).map_or(Field::Other, Field::named);
    let (kinds, fields) = (language.node_kind_count() as u16, language.field_count() as u16);
    ((0..kinds).map(syntax).collect(), (0..=fields).map(field).collect())
});

fn flatten(tree: &tree_sitter::Tree, text: &str) -> Tree {
    let (kinds, fields) = &*MEANINGS;
    let mut words = 0;
    let word_at = Vec::from_iter(text.bytes().map(|byte| {
        words += u32::from(byte == b' ');
        words - u32::from(byte == b' ')
    }));
    let mut entries: Vec<Entry> = Vec::new();
    let (mut depth, mut height) = (0, 0);
    // For each node above the cursor, its entry if it has one.
    let mut open = Vec::new();
    let mut cursor = tree.walk();
    loop {
        let node = cursor.node();
        let syntax = kinds.get(usize::from(node.kind_id())).copied().unwrap_or(Syntax::Other);
        open.push((syntax != Syntax::Transparent).then(|| {
            let field = cursor.field_id().map_or(Field::Other, |id| fields[usize::from(id.get())]);
            let (first, last) = (word_at[node.start_byte()], word_at[node.end_byte() - 1]);
            entries.push(Entry { syntax, field, first, last, next: 0 });
            depth += 1;
            entries.len() - 1
        }));
        height = height.max(depth);
        if syntax != Syntax::Word && cursor.goto_first_child() {
            continue;
        }
        loop {
            if let Some(Some(finished)) = open.pop() {
                entries[finished].next = entries.len() as u32;
                depth -= 1;
            }
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                entries.shrink_to_fit();
                return Tree { entries, height };
            }
        }
    }
}
