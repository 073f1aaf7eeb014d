//! Calls: of the compilers, of a script's own wrappers around them, and of methods that keep a string's code.

use super::Reader;
use super::value::Value;
use crate::embedded::compilers::{self, Compiler, Parameter};
use crate::embedded::syntax::Node;
use crate::embedded::{PassedOver, Program, Reason, unnamed};
use crate::excerpt::Excerpt;
use crate::paths;
use cuda_lint_preprocess::Flags;
use std::path::Path;

#[derive(Default)]
struct Arguments<'a> {
    /// Those before any `*list`.
    positional: Vec<(Node<'a>, Value<'a>)>,
    named: Vec<(&'a str, Node<'a>, Value<'a>)>,
    /// A `*list` or `**dict`, which may hold any.
    splat: Option<Node<'a>>,
}

impl<'a> Arguments<'a> {
    fn get(&self, (keyword, position): (&str, Option<usize>)) -> Option<(Node<'a>, Value<'a>)> {
        let named =
            self.named.iter().find(|(name, ..)| *name == keyword).map(|(_, node, value)| (*node, value.clone()));
        named.or_else(|| self.positional.get(position?).cloned())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Option<Value<'a>> {
        let function = node.field("function")?;
        let name = function.field("attribute").unwrap_or(function).text();
        let object = function.field("object");
        let (receiver, callee) = match object {
            Some(object) => (self.read(object), compilers::named(name).map_or(Value::Unknown, Value::Compiler)),
            None => (Value::Unknown, self.read(function)),
        };
        let arguments = self.arguments(node.field("arguments")?);
        let first = arguments.positional.first().map(|(_, value)| value.clone());
        match (callee, receiver, name) {
            (Value::Compiler(compiler), ..) => self.compile(compiler, node, &arguments),
            (Value::Function(definition, scopes), ..) if self.is_wrapper(definition) => {
                self.follow(definition, scopes, &arguments)
            }
            // White space is all that these take away.
            (_, text @ Value::Text(_), "strip" | "lstrip" | "rstrip") if first.is_none() => return Some(text),
            (_, _, "dedent" | "cleandoc") => return first,
            (_, Value::Text(separator), "join") => {
                let list = first.filter(|list| matches!(list, Value::List(_)))?;
                let parts = list.strings()?;
                self.work += list.size() + parts.len() * separator.text().len();
                return (self.work <= super::MAX_WORK).then(|| Value::joined(&parts, &separator));
            }
            // The method may change the list.
            (_, Value::List(_), _) => self.bind(object?.text(), Value::Unknown),
            (_, receiver, "format" | "replace" | "strip" | "substitute" | "render") => {
                return Some(Value::unknown_text(receiver.has_kernel()));
            }
            (_, _, "Template") => return Some(Value::unknown_text(first?.has_kernel())),
            (_, _, "print" | "len") => {}
            _ => self.hand_over(name, &arguments),
        }
        None
    }

    /// A function that we cannot follow may compile a kernel that it is given.
    fn hand_over(&mut self, name: &str, arguments: &Arguments<'a>) {
        let named = arguments.named.iter().map(|(_, node, value)| (node, value));
        for (node, value) in arguments.positional.iter().map(|(node, value)| (node, value)).chain(named) {
            self.work += value.size() / 64;
            if value.has_kernel() {
                self.pass_over(*node, name, Reason::UnknownCompiler);
            }
        }
    }

    fn pass_over(&mut self, node: Node<'a>, compiler: &str, reason: Reason) {
        let function = self.stack.last().filter(|(_, is_called)| !is_called).map(|(function, _)| *function);
        self.passed_over.push((PassedOver { place: node.place(), compiler: compiler.into(), reason }, function));
    }

    fn arguments(&mut self, list: Node<'a>) -> Arguments<'a> {
        let mut arguments = Arguments::default();
        for node in if list.kind() == "argument_list" { list.children() } else { vec![list] } {
            let keyword = node.field("name").zip(node.field("value")).filter(|_| node.kind() == "keyword_argument");
            let value = self.read(keyword.map_or(node, |(_, value)| value));
            match keyword {
                Some((name, node)) => arguments.named.push((name.text(), node, value)),
                None if node.kind().ends_with("splat") => arguments.splat = Some(node),
                None if arguments.splat.is_none() => arguments.positional.push((node, value)),
                None => {}
            }
        }
        arguments
    }

    fn is_wrapper(&mut self, definition: Node<'a>) -> bool {
        *self.wrappers.entry(definition.id()).or_insert_with(|| compilers::mentioned(definition.text()).is_some())
    }

    /// Reads a function with these arguments.
    fn follow(&mut self, definition: Node<'a>, scopes: usize, arguments: &Arguments<'a>) {
        let is_running = self.stack.iter().any(|(function, _)| *function == definition.id());
        if is_running || scopes > self.scopes.len() {
            return;
        }
        let callers = self.scopes.split_off(scopes);
        let values = definition.parameters().into_iter().enumerate().map(|(position, (name, default))| {
            match (arguments.get((name, Some(position))), default) {
                (Some((_, value)), _) => value,
                (None, Some(default)) if arguments.splat.is_none() => self.read(default),
                _ => Value::Unknown,
            }
        });
        let values = values.collect();
        self.called.insert(definition.id());
        self.read_function(definition, Some(values));
        self.scopes.extend(callers);
    }

    fn compile(&mut self, compiler: &'static Compiler, call: Node<'a>, arguments: &Arguments<'a>) {
        let host = &call.file.path;
        let mut program = Program { flags: flags(compiler, arguments, host), ..Program::default() };
        for (index, (parameter, extension)) in compiler.sources.iter().enumerate() {
            let hidden = || arguments.splat.filter(|_| index == 0).map(|splat| (splat, Value::Unknown));
            let Some((node, value)) = arguments.get(*parameter).or_else(hidden) else { continue };
            let Some(strings) = value.strings() else {
                self.pass_over(node, compiler.name, Reason::BuiltAtRunTime);
                continue;
            };
            self.work += value.size();
            let mut text = Excerpt::default();
            for string in strings.into_iter().filter(|_| self.work <= super::MAX_WORK) {
                text.append(string);
                text.end_line();
            }
            program.files.extend((!text.text().is_empty()).then(|| (unnamed(host, extension), text)));
        }
        if !program.files.is_empty() {
            self.programs.push(program);
        }
    }
}

/// The macros and include folders among a call's constant options. Folders are taken from the script's own.
fn flags(compiler: &Compiler, arguments: &Arguments, host: &Path) -> Flags {
    let lists =
        |parameters: &[Parameter]| Vec::from_iter(parameters.iter().filter_map(|it| Some(arguments.get(*it)?.1)));
    let folder = |name: &str| paths::resolve(&host.with_file_name(name)).ok();
    let mut flags = Flags::default();
    for list in lists(compiler.folders) {
        flags.includes.extend(list.words().into_iter().flatten().filter_map(folder));
    }
    for list in lists(compiler.options) {
        let mut words = list.words().into_iter();
        while let Some(word) = words.next() {
            let Some((option, value)) = word.and_then(|word| word.split_at_checked(2)) else { continue };
            let mut value = || if value.is_empty() { words.next().flatten() } else { Some(value.trim_start()) };
            match option {
                "-D" => flags.defines.extend(value().map(String::from)),
                "-U" => flags.undefines.extend(value().map(String::from)),
                "-I" => flags.includes.extend(value().and_then(folder)),
                _ => {}
            }
        }
    }
    flags
}
