//! Follows constant strings through Python code, to the functions that compile them. Nothing is run.

mod calls;
mod value;

use super::syntax::{self, Node};
use super::{Embedded, PassedOver, Program, Reason, compilers};
use crate::excerpt::Excerpt;
use crate::place::{Place, SourceFile};
use anyhow::{Result, ensure};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use value::{Scope, Value};

const KERNEL: &str = "__global__";
const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 400;
/// Bytes that may be copied, since strings can double at each statement. A node counts as one.
const MAX_WORK: usize = 16 << 20;

#[derive(Default)]
struct Reader<'a> {
    /// The outermost first.
    scopes: Vec<Scope<'a>>,
    /// The names that some function may assign from within.
    global: HashSet<&'a str>,
    depth: usize,
    /// A compiler is named below `MAX_DEPTH`.
    is_too_deep: bool,
    work: usize,
    /// The functions that are being read, each with whether that is for a call.
    stack: Vec<(usize, bool)>,
    /// The functions that were read for a call.
    called: HashSet<usize>,
    /// Whether each function names a compiler.
    wrappers: HashMap<usize, bool>,
    programs: Vec<Program>,
    /// Each with the function that it was met in, if that was read without its arguments.
    passed_over: Vec<(PassedOver, Option<usize>)>,
}

pub fn is_of_interest(text: &str) -> bool {
    text.contains(KERNEL) || compilers::mentioned(text).is_some()
}

/// `parts` share their names, as the cells of a notebook do.
pub fn extract(parts: &[Arc<SourceFile>]) -> Result<Embedded> {
    if !parts.iter().any(|part| is_of_interest(part.text())) {
        return Ok(Embedded::default());
    }
    let bytes: usize = parts.iter().map(|part| part.text().len()).sum();
    ensure!(bytes <= MAX_BYTES, "it exceeds the limit of {} MiB of Python", MAX_BYTES >> 20);
    let trees = Vec::from_iter(parts.iter().map(|part| syntax::parse(part)));
    let roots = Vec::from_iter(parts.iter().zip(&trees).map(|(part, tree)| Node::root(part, tree)));
    let global = roots.iter().flat_map(|root| root.declared_global()).collect();
    let mut reader = Reader { global, ..Reader::default() };
    reader.run(Scope::new(roots.iter().flat_map(|root| root.assigned(false))), &roots);
    ensure!(!reader.is_too_deep, "it exceeds the limit of {MAX_DEPTH} levels of nesting in Python");
    ensure!(reader.work <= MAX_WORK, "its strings exceed the limit of {} MiB in all", MAX_WORK >> 20);

    let is_met_with_arguments = |function: &Option<usize>| function.is_some_and(|it| reader.called.contains(&it));
    let unknown = reader.passed_over.into_iter().filter(|(_, function)| !is_met_with_arguments(function));
    let mut passed_over = Vec::from_iter(unknown.map(|(passed_over, _)| passed_over));
    for root in roots {
        for (at, compiler) in compilers::calls(root.file.text()).filter(|(at, _)| root.is_broken_at(*at)) {
            let place = Place::new(root.file, at..at + compiler.name.len());
            passed_over.push(PassedOver { place, compiler: compiler.name.into(), reason: Reason::BadSyntax });
        }
    }
    passed_over.sort_by(|a, b| a.place.order().cmp(&b.place.order()));
    passed_over.dedup_by(|a, b| a.place.order() == b.place.order());
    Ok(Embedded { programs: reader.programs, passed_over })
}

impl<'a> Reader<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("code is read in a scope")
    }

    /// Reads `body`, and then the functions that it defines, which see only the names that never change.
    fn run(&mut self, scope: Scope<'a>, body: &[Node<'a>]) {
        self.scopes.push(scope);
        body.iter().for_each(|node| drop(self.read(*node)));
        self.settle();
        self.read_functions();
        self.scopes.pop();
    }

    fn settle(&mut self) {
        let names = Vec::from_iter(self.scope().assignments.keys().copied());
        self.scope().forget_reassigned(names);
    }

    fn read_functions(&mut self) {
        for function in std::mem::take(&mut self.scope().functions) {
            self.read_function(function, None);
        }
        for class in std::mem::take(&mut self.scope().classes) {
            self.run(class, &[]);
        }
    }

    /// Without `arguments`, the parameters are unknown.
    fn read_function(&mut self, function: Node<'a>, arguments: Option<Vec<Value<'a>>>) {
        let Some(body) = function.field("body") else { return };
        let parameters = Vec::from_iter(function.parameters().into_iter().map(|(name, _)| name));
        let mut scope = Scope::new(body.assigned(false).into_iter().chain(parameters.iter().copied()));
        self.stack.push((function.id(), arguments.is_some()));
        scope.values.extend(parameters.into_iter().map(String::from).zip(arguments.unwrap_or_default()));
        self.run(scope, &[body]);
        self.stack.pop();
    }

    /// Its constants are known to its methods through `self` and `cls`, and outside through its name.
    fn read_class(&mut self, class: Node<'a>) -> Option<()> {
        let (name, body) = (class.field("name")?.text(), class.field("body")?);
        self.scopes.push(Scope::new(body.assigned(false)));
        self.read(body);
        self.settle();
        let Scope { values, functions, classes, .. } = self.scopes.pop()?;
        let changed = body.assigned(true);
        let constants = |owner: &'a str| {
            let constants = values.iter().filter(|(member, _)| !member.contains('.'));
            let constants = constants.map(move |(member, value)| (format!("{owner}.{member}"), value.clone()));
            constants.filter(|(name, value)| !matches!(value, Value::Function(..)) && !changed.contains(&name.as_str()))
        };
        self.scope().values.extend(constants(name));
        let values = constants("self").chain(constants("cls")).collect();
        self.scope().classes.push(Scope { values, functions, classes, ..Scope::default() });
        Some(())
    }

    fn read(&mut self, node: Node<'a>) -> Value<'a> {
        self.work += 1;
        if self.depth >= MAX_DEPTH || self.work > MAX_WORK {
            self.is_too_deep |= self.depth >= MAX_DEPTH && compilers::mentioned(node.text()).is_some();
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.evaluate(node).unwrap_or(Value::Unknown);
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, node: Node<'a>) -> Option<Value<'a>> {
        match node.kind() {
            "string" => Some(
                node.literal().map_or(Value::unknown_text(node.text().contains(KERNEL)), |it| Value::Text(it.into())),
            ),
            "concatenated_string" => {
                let parts = node.children().into_iter().map(Node::literal).collect::<Option<Vec<_>>>()?;
                Some(Value::joined(&Vec::from_iter(&parts), &Excerpt::default()))
            }
            "none" => Some(Value::None),
            "parenthesized_expression" => Some(self.read(*node.children().first()?)),
            "list" | "tuple" => Some(Value::List(node.children().into_iter().map(|item| self.read(item)).collect())),
            "identifier" | "attribute" => self.look_up(node),
            "binary_operator" => self.operate(node, "+"),
            "call" => self.call(node),
            "assignment" | "augmented_assignment" | "named_expression" => self.assign(node),
            "import_from_statement" => {
                for name in node.children().into_iter().skip(1) {
                    let compiler = compilers::named(name.field("name").unwrap_or(name).text());
                    self.bind(
                        name.field("alias").unwrap_or(name).text(),
                        compiler.map_or(Value::Unknown, Value::Compiler),
                    );
                }
                None
            }
            "function_definition" => {
                self.scope().functions.push(node);
                self.bind(node.field("name")?.text(), Value::Function(node, self.scopes.len()));
                None
            }
            "lambda" => {
                self.scope().functions.push(node);
                Some(Value::Function(node, self.scopes.len()))
            }
            "class_definition" => self.read_class(node).and(None),
            kind @ ("if_statement" | "try_statement" | "match_statement" | "for_statement" | "while_statement") => {
                self.branch(node, matches!(kind, "for_statement" | "while_statement"));
                None
            }
            kind => {
                // A comprehension names its variables after their use.
                let clauses = node.children().into_iter().filter(|child| child.kind() == "for_in_clause");
                let unknown = clauses.chain([node]).flat_map(Node::targets);
                Vec::from_iter(unknown).into_iter().for_each(|name| self.bind(name, Value::Unknown));
                if kind == "case_clause" {
                    self.branch(node, true);
                } else {
                    node.children().into_iter().for_each(|child| drop(self.read(child)));
                }
                None
            }
        }
    }

    /// Any of its parts may run or not, and in a loop after any other.
    fn branch(&mut self, node: Node<'a>, repeats: bool) {
        if repeats {
            self.scope().forget_reassigned(node.assigned(false));
        }
        for part in node.children() {
            self.read(part);
            self.scope().forget_reassigned(part.assigned(false));
        }
    }

    fn look_up(&mut self, node: Node<'a>) -> Option<Value<'a>> {
        let known = self.scopes.iter().rev().find_map(|scope| scope.values.get(node.text())).cloned();
        if known.is_none() {
            node.field("object").map(|object| self.read(object));
        }
        // What shares a compiler's name is that compiler, unless we see that it is something else.
        let compiler = || compilers::named(node.field("attribute").unwrap_or(node).text()).map(Value::Compiler);
        known.filter(|value| !matches!(value, Value::Unknown)).or_else(compiler)
    }

    fn operate(&mut self, node: Node<'a>, plus: &str) -> Option<Value<'a>> {
        let (left, right) = (self.read(node.field("left")?), self.read(node.field("right")?));
        self.work += left.size() + right.size();
        let sum = (node.field("operator")?.text() == plus).then(|| left.plus(&right)).flatten();
        Some(sum.unwrap_or_else(|| Value::unknown_text(left.has_kernel() || right.has_kernel())))
    }

    fn assign(&mut self, node: Node<'a>) -> Option<Value<'a>> {
        let value = match node.kind() {
            "augmented_assignment" => self.operate(node, "+=").unwrap_or(Value::Unknown),
            _ => self.read(node.field("right").or(node.field("value"))?),
        };
        let is_single = matches!(node.field("left").or(node.field("name"))?.kind(), "identifier" | "attribute");
        for name in node.targets() {
            self.bind(name, if is_single { value.clone() } else { Value::Unknown });
        }
        Some(value)
    }

    fn bind(&mut self, name: &'a str, value: Value<'a>) {
        let value = if self.global.contains(name) { Value::Unknown } else { value };
        self.scope().values.insert(name.into(), value);
    }
}
