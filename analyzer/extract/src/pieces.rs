//! The declarations of translation units, each with what would make it wanted.

use crate::{Locate, Request};
use cuda_lint_preprocess::{Span, Symbol, Token, TokenKind, Transcript};
use cuda_lint_syntax::Declaration;
use cuda_lint_syntax::ast::{Function, Init, Item, MemorySpace, Path, Variable};
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::rc::Rc;

#[derive(Default)]
pub struct Pieces<'a> {
    pub units: Vec<Transcript<'a>>,
    /// In order, a class before its members.
    pub all: Vec<Piece>,
    /// The names of the project's namespaces and of their aliases.
    pub namespaces: FxHashSet<Symbol>,
    pub namespace_aliases: FxHashSet<Symbol>,
    /// Of its classes and enumerations.
    pub classes: FxHashSet<Symbol>,
    /// Each class with the names of its methods that only the host can run.
    pub host_methods: FxHashSet<(Symbol, Symbol)>,
    /// The first and last token of each declaration of the earlier units.
    seen: FxHashSet<[Span; 2]>,
}

pub struct Piece {
    pub unit: usize,
    pub tokens: Range<usize>,
    pub scope: Rc<Scope>,
    /// The piece of which it is a member.
    pub class: Option<usize>,
    pub members: Vec<usize>,
    /// Any of them is enough.
    pub wants: Vec<Want>,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// Such as `namespace a::b` and `extern "C"`, outermost first.
    pub heads: Vec<String>,
    /// Without the unnamed and inline ones.
    pub names: Vec<Symbol>,
}

pub enum Want {
    /// With its class.
    Always,
    /// A type, an alias or a constant.
    Name(Symbol),
    /// A function or a variable of the device, which another file may define.
    Linked {
        name: Symbol,
        is_function: bool,
        is_defined: bool,
    },
    Kernel {
        name: Symbol,
        span: Span,
        is_defined: bool,
        is_special: bool,
    },
    /// Of a class template, with the names in its arguments.
    Specialisation(Symbol, Vec<Symbol>),
    /// With its sign, and the names in its parameters' types.
    Operator(Symbol, Vec<Symbol>),
    /// A method in its class.
    Method(Symbol),
    /// A member that is defined outside its class, or a namespace's outside that. No name if it is called without one.
    Outside {
        class: Symbol,
        name: Option<Symbol>,
        is_marked: bool,
        own_name: Symbol,
    },
    /// `using namespace`, with the parts of the name.
    Directive(Vec<Symbol>),
    /// `private:` and `protected:`
    Never,
}

impl<'a> Pieces<'a> {
    pub fn add(&mut self, transcript: Transcript<'a>) {
        let declarations = cuda_lint_syntax::declarations(&transcript.tokens);
        self.add_parsed(transcript, &declarations);
    }

    pub fn add_if_defining(&mut self, transcript: Transcript<'a>, name: Symbol) -> bool {
        let declarations = cuda_lint_syntax::declarations(&transcript.tokens);
        let is_defining = defines(&declarations, name);
        if is_defining {
            self.add_parsed(transcript, &declarations);
        }
        is_defining
    }

    fn add_parsed(&mut self, transcript: Transcript<'a>, declarations: &[Declaration]) {
        let first = self.all.len();
        self.add_scope(&transcript.tokens, declarations, &Rc::default());
        self.seen.extend(self.all[first..].iter().map(|piece| ends(&transcript.tokens[piece.tokens.clone()])));
        self.units.push(transcript);
    }

    pub fn tokens(&self, piece: &Piece) -> &[Token] {
        &self.units[piece.unit].tokens[piece.tokens.clone()]
    }

    pub fn kernel(&self, request: &Request, locate: Locate) -> Option<usize> {
        let distance = |want: &Want| match want {
            Want::Kernel { name, span, is_defined: true, .. } if *name == request.name && span.file == request.file => {
                Some(locate(span.file, span.start).1.abs_diff(request.line))
            }
            _ => None,
        };
        let kernels =
            self.all.iter().enumerate().filter_map(|(id, it)| Some((it.wants.iter().find_map(distance)?, id)));
        kernels.min().map(|(_, id)| id)
    }

    fn add_scope(&mut self, tokens: &[Token], declarations: &[Declaration], scope: &Rc<Scope>) {
        for declaration in declarations.iter().filter(|it| !it.tokens.is_empty()) {
            let own = &tokens[declaration.tokens.clone()];
            if declaration.is_scope {
                let inner = scope.within(own);
                self.namespaces.extend(&inner.names);
                self.add_scope(tokens, &declaration.inner, &Rc::new(inner));
            } else if !self.seen.contains(&ends(own)) {
                let mut wants = Vec::new();
                declaration.items.iter().for_each(|item| self.wants_of(item, own, &mut wants));
                wants.extend(bare_name(own).filter(|_| declaration.items.is_empty()).map(Want::Name));
                self.push(tokens, declaration, scope, None, wants);
            }
        }
    }

    fn push(&mut self, tokens: &[Token], it: &Declaration, scope: &Rc<Scope>, class: Option<usize>, wants: Vec<Want>) {
        let (id, unit) = (self.all.len(), self.units.len());
        self.all.push(Piece {
            unit,
            tokens: it.tokens.clone(),
            scope: scope.clone(),
            class,
            members: Vec::new(),
            wants,
        });
        let Some(Item::Record(record)) = it.items.iter().find(|item| matches!(item, Item::Record(_))) else { return };
        let (name, cuts) = (record.name.last().name, &it.inner);
        self.classes.insert(name);
        for member in cuts.iter().filter(|member| !member.tokens.is_empty()) {
            let wants = match (&member.items[..], &tokens[member.tokens.clone()]) {
                ([Item::Function(method)], _) => self.want_of_method(name, method),
                (_, [word, _]) if word.text == "private" || word.text == "protected" => Want::Never,
                _ => Want::Always,
            };
            let next = self.all.len();
            self.all[id].members.push(next);
            self.push(tokens, member, scope, Some(id), vec![wants]);
        }
    }

    fn want_of_method(&mut self, class: Symbol, method: &Function) -> Want {
        let (name, traits) = (method.name.last().name, method.traits);
        // A shared or device variable may have an empty constructor of the host's.
        let is_empty =
            name == class && method.params.is_empty() && method.body.as_ref().is_some_and(|it| it.tokens().len() == 2);
        if traits.defaulted || traits.deleted || is_empty {
            Want::Always
        } else if !serves_device(method) {
            self.host_methods.insert((class, name));
            Want::Never
        } else if traits.is_virtual || is_called_unnamed(class, name) {
            Want::Always
        } else {
            Want::Method(name)
        }
    }

    fn wants_of(&mut self, item: &Item, tokens: &[Token], wants: &mut Vec<Want>) {
        match item {
            Item::Namespace { .. } => {}
            Item::NamespaceAlias { name, .. } => {
                self.namespace_aliases.insert(*name);
                wants.push(Want::Name(*name));
            }
            Item::UsingNamespace(path) => wants.push(Want::Directive(path.segments.iter().map(|it| it.name).collect())),
            Item::Using(path) => wants.push(Want::Name(path.last().name)),
            Item::Alias(alias) => wants.push(Want::Name(alias.name)),
            Item::Enum(it) => {
                self.classes.insert(it.name);
                let values = it.values.iter().filter(|_| !it.scoped).map(|(name, _)| *name);
                wants.extend(values.chain([it.name]).map(Want::Name));
            }
            Item::Record(record) => wants.push(match (record.name.last(), qualifier(&record.name)) {
                (last, _) if last.args.is_some() => Want::Specialisation(last.name, names_after(last.name, tokens)),
                (last, Some(class)) => {
                    Want::Outside { class, name: Some(last.name), is_marked: true, own_name: last.name }
                }
                (last, None) => Want::Name(last.name),
            }),
            // A friend that is defined in its class comes with that.
            Item::Function(_) if wants.iter().any(|it| matches!(it, Want::Name(_) | Want::Specialisation(..))) => {}
            Item::Function(function) => wants.extend(want_of_function(function, tokens)),
            Item::Variable(variable) => wants.extend(want_of_variable(variable)),
        }
    }
}

impl Scope {
    fn within(&self, tokens: &[Token]) -> Scope {
        let head = Vec::from_iter(tokens.iter().map(|it| it.text).take_while(|text| *text != "{"));
        let mut inner = self.clone();
        // What follows the name is an attribute, or a macro for one.
        let is_name = |at: &usize| {
            matches!(head[at - 1].as_str(), "namespace" | "::")
                && head[*at] != "inline"
                && !head[*at].starts_with("__attribute")
        };
        if head.first().is_some_and(|first| *first == "namespace") {
            inner.names.extend((1..head.len()).filter(is_name).map(|at| head[at]));
        }
        inner.heads.push(Vec::from_iter(head.iter().map(Symbol::as_str)).join(" ").replace(" :: ", "::"));
        inner
    }
}

fn ends(tokens: &[Token]) -> [Span; 2] {
    [tokens[0].span, tokens[tokens.len() - 1].span]
}

fn qualifier(path: &Path) -> Option<Symbol> {
    Some(path.segments[path.segments.len().checked_sub(2)?].name)
}

/// Whether device code can call it, or ask for its type.
fn serves_device(function: &Function) -> bool {
    let traits = function.traits;
    traits.device
        || traits.is_constexpr
        || traits.unknown_macro
        || (function.body.is_none() && !function.templates.is_empty())
}

fn is_called_unnamed(class: Symbol, name: Symbol) -> bool {
    name == class
        || name.starts_with('~')
        || sign_of(name).is_some()
        || matches!(name.as_str(), "begin" | "end" | "get")
}

/// Of an operator.
fn sign_of(name: Symbol) -> Option<&'static str> {
    let rest = name.as_str().strip_prefix("operator")?;
    (matches!(rest, "new" | "delete") || !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')).then_some(rest)
}

fn want_of_function(function: &Function, tokens: &[Token]) -> Option<Want> {
    let (name, is_defined) = (function.name.last().name, function.body.is_some());
    if function.traits.global {
        let is_special = function.templates.last().is_some_and(Vec::is_empty);
        return Some(Want::Kernel { name, span: function.name_span, is_defined, is_special });
    }
    if let Some(class) = qualifier(&function.name) {
        let called_as = (!is_called_unnamed(class, name)).then_some(name);
        return Some(Want::Outside { class, name: called_as, is_marked: serves_device(function), own_name: name });
    }
    serves_device(function).then(|| match sign_of(name) {
        Some(sign) => Want::Operator(sign.into(), parameter_types(function, tokens)),
        None => Want::Linked { name, is_function: true, is_defined: is_defined || !function.traits.device },
    })
}

fn want_of_variable(variable: &Variable) -> Option<Want> {
    let (name, is_declared_only) =
        (variable.name.last().name, variable.is_extern && matches!(variable.init, Init::None));
    match (variable.space, qualifier(&variable.name)) {
        (MemorySpace::Plain, _) if !variable.is_constant() || is_declared_only => None,
        (_, Some(class)) => Some(Want::Outside { class, name: Some(name), is_marked: true, own_name: name }),
        (MemorySpace::Plain | MemorySpace::Shared, None) => Some(Want::Name(name)),
        _ => Some(Want::Linked { name, is_function: false, is_defined: !is_declared_only }),
    }
}

fn defines(declarations: &[Declaration], name: Symbol) -> bool {
    let is_it = |item: &Item| match item {
        Item::Function(it) => it.name.last().name == name && it.body.is_some() && it.traits.device,
        Item::Variable(it) => it.name.last().name == name && !it.is_extern && it.space != MemorySpace::Plain,
        _ => false,
    };
    declarations.iter().any(|it| if it.is_scope { defines(&it.inner, name) } else { it.items.iter().any(is_it) })
}

/// What `struct S;` or a concept declares.
fn bare_name(tokens: &[Token]) -> Option<Symbol> {
    let is_key = |token: &Token| matches!(token.text.as_str(), "struct" | "class" | "union" | "enum");
    match tokens {
        [.., key, name, end] if is_key(key) && end.text == ";" => Some(name.text),
        _ => tokens.windows(3).find(|it| it[0].text == "concept" && it[2].text == "=").map(|it| it[1].text),
    }
}

/// The names between a class's own and its bases or its body.
fn names_after(name: Symbol, tokens: &[Token]) -> Vec<Symbol> {
    let arguments =
        tokens.iter().skip_while(|it| it.text != name).skip(1).take_while(|it| it.text != "{" && it.text != ":");
    arguments.filter(|it| it.kind == TokenKind::Identifier).map(|it| it.text).collect()
}

/// The names in them that are no qualifier, no template's parameter and not the parameter's own.
fn parameter_types(function: &Function, tokens: &[Token]) -> Vec<Symbol> {
    let own = Vec::from_iter(
        function.params.iter().map(|it| it.name).chain(function.templates.iter().flatten().map(|it| it.name)),
    );
    let list = tokens.iter().skip_while(|it| it.text != "operator").skip_while(|it| it.text != "(");
    let list = Vec::from_iter(list.take_while(|it| it.text != ")"));
    let is_type = |at: &usize| {
        list[*at].kind == TokenKind::Identifier
            && !own.contains(&list[*at].text)
            && list.get(at + 1).is_none_or(|it| it.text != "::")
    };
    (0..list.len()).filter(is_type).map(|at| list[at].text).collect()
}
