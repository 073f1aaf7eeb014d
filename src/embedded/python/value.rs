//! What a Python name is known to hold.

use crate::embedded::compilers::Compiler;
use crate::embedded::syntax::Node;
use crate::excerpt::Excerpt;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value<'a> {
    Text(Rc<Excerpt>),
    /// Text that is built at run time, and has a kernel in it.
    Template,
    List(Rc<[Value<'a>]>),
    None,
    Compiler(&'static Compiler),
    /// A definition, and how many scopes lie around it.
    Function(Node<'a>, usize),
    Unknown,
}

/// The names of a module, a class or one call of a function. An attribute such as `self.code` counts as a name.
#[derive(Default)]
pub struct Scope<'a> {
    pub values: HashMap<String, Value<'a>>,
    /// How often each is assigned in its text.
    pub assignments: HashMap<&'a str, usize>,
    /// Definitions whose bodies are still to be read.
    pub functions: Vec<Node<'a>>,
    /// Likewise the methods of each class, with what they see of it.
    pub classes: Vec<Scope<'a>>,
}

impl<'a> Value<'a> {
    /// The strings of a list, or the one string. None unless all are known.
    pub fn strings(&self) -> Option<Vec<&Excerpt>> {
        match self {
            Value::None => Some(Vec::new()),
            Value::List(items) => items.iter().map(Value::text).collect(),
            _ => Some(vec![self.text()?]),
        }
    }

    /// The items of a list, each if it is a known string.
    pub fn words(&self) -> Vec<Option<&str>> {
        let Value::List(items) = self else { return Vec::new() };
        items.iter().map(|item| item.text().map(Excerpt::text)).collect()
    }

    pub fn text(&self) -> Option<&Excerpt> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    /// Roughly the work of copying it.
    pub fn size(&self) -> usize {
        match self {
            Value::Text(text) => text.text().len(),
            Value::List(items) => items.iter().map(|item| 1 + item.text().map_or(0, |text| text.text().len())).sum(),
            _ => 0,
        }
    }

    pub fn unknown_text(has_kernel: bool) -> Self {
        if has_kernel { Value::Template } else { Value::Unknown }
    }

    pub fn has_kernel(&self) -> bool {
        matches!(self, Value::Template) || self.text().is_some_and(|text| text.text().contains(super::KERNEL))
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Value::Text(first), Value::Text(second)) => Some(Self::joined(&[first, second], &Excerpt::default())),
            (Value::List(first), Value::List(second)) => Some(Value::List([&first[..], second].concat().into())),
            _ => None,
        }
    }

    pub fn joined(parts: &[&Excerpt], separator: &Excerpt) -> Self {
        let mut whole = Excerpt::default();
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                whole.append(separator);
            }
            whole.append(part);
        }
        Value::Text(whole.into())
    }
}

impl<'a> Scope<'a> {
    /// Its own names hide the outer ones from the start.
    pub fn new(assigned: impl IntoIterator<Item = &'a str>) -> Self {
        let mut scope = Self::default();
        for name in assigned {
            *scope.assignments.entry(name).or_default() += 1;
            scope.values.insert(name.into(), Value::Unknown);
        }
        scope
    }

    /// Where it is open which assignments have run, only a name with just one keeps its value.
    pub fn forget_reassigned(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for name in names.into_iter().filter(|name| self.assignments.get(name).is_some_and(|count| *count > 1)) {
            self.values.insert(name.into(), Value::Unknown);
        }
    }
}
