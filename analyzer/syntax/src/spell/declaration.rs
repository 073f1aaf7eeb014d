//! Spells declarations and types.

use super::Speller;
use crate::code::{Base, Context, PathPlace, Place, Specifiers, Tag};
use crate::error::{NESTING, Result};
use crate::kind::Kind;
use crate::names::Role;
use crate::piece::{Meaning, Signature};

/// What spelling a declarator found out.
#[derive(Default)]
struct Declarator {
    name: Option<PathPlace>,
    is_function: bool,
    open_groups: usize,
    end: usize,
}

impl Speller<'_, '_> {
    /// Spells up to the `;`, which may be missing at `end`, or through a function's body.
    pub fn declaration(&mut self, specifiers: Specifiers, end: usize, context: Context) -> Result<usize> {
        let (at, has_body) = self.declarators(specifiers, end, context)?;
        match at == end {
            _ if has_body => Ok(at),
            true => Ok(self.insert(";", at)),
            false => self.expect(";", at, Kind::Semi),
        }
    }

    /// A declaration without its `;`. Also tells whether it ends in a body.
    pub(super) fn declarators(
        &mut self,
        specifiers: Specifiers,
        end: usize,
        context: Context,
    ) -> Result<(usize, bool)> {
        let mut at = self.specifiers(specifiers)?;
        let untyped = matches!(specifiers.base, Base::Missing);
        loop {
            let declarator = self.declarator(at, end, context, untyped)?;
            at = declarator.end;
            if context == Context::Block
                && let Some(name) = declarator.name.filter(|_| !declarator.is_function && !specifiers.keywords.typedef)
            {
                self.code.names.declare_local(self.code.text(name.name), Role::Value);
            }
            match self.kind(at) {
                _ if at >= end => {}
                Kind::LBrace | Kind::Colon | Kind::Try if declarator.is_function => {
                    let stop = self.code.function_end(at, end)?;
                    return Ok((self.word("{}", at, stop, Meaning::Statements), true));
                }
                // `= 0`, `= default` and `= delete("why")`.
                Kind::Assign if declarator.is_function => at = self.code.optional(at + 2, Kind::LParen),
                // C code may define `bool` or `wchar_t` itself.
                Kind::Builtin(_) if specifiers.keywords.typedef && declarator.name.is_none() => at += 1,
                // The width of a bit-field is dropped.
                Kind::Colon if matches!(context, Context::Record(_)) => {
                    let ends = |kind| matches!(kind, Kind::Comma | Kind::Semi | Kind::Assign);
                    at = self.code.seek(at, end, Place::Value, ends);
                    at = self.initializer(at, end)?;
                }
                _ => at = self.initializer(at, end)?,
            }
            if at >= end || self.kind(at) != Kind::Comma {
                return Ok((at, false));
            }
            at = self.token(",", at);
        }
    }

    fn initializer(&mut self, at: usize, end: usize) -> Result<usize> {
        match self.kind(at) {
            Kind::Assign => {
                let stop = self.code.seek(at + 1, end, Place::Value, |kind| matches!(kind, Kind::Comma | Kind::Semi));
                self.token("=", at);
                self.expression(at + 1, stop)
            }
            Kind::LBrace => self.list(at),
            // The grammar takes the parentheses of `T* p(q)` for a function's.
            Kind::LParen => self.enclosed(["{", "}"], at, Self::argument_list),
            _ => Ok(at),
        }
    }

    fn specifiers(&mut self, specifiers: Specifiers) -> Result<usize> {
        let meaning = Meaning::Type(specifiers);
        let Base::Defined(tag) = specifiers.base else {
            return Ok(self.word("auto", specifiers.start, specifiers.end, meaning));
        };
        let is_enum = self.kind(tag.key) == Kind::Enum;
        self.word(if is_enum { "enum" } else { "struct" }, specifiers.start, tag.head_end, meaning);
        self.insert("n", tag.head_end);
        if tag.head_end < tag.open {
            self.token(":", tag.head_end);
            self.separated(tag.head_end + 1, tag.open, Place::Type, Self::base)?;
        }
        self.members(tag, is_enum).map(|_| specifiers.end)
    }

    fn base(&mut self, mut at: usize, end: usize) -> Result<usize> {
        while matches!(self.kind(at), Kind::Access | Kind::Virtual) {
            at += 1;
        }
        // A pack or a macro stands for bases that we cannot name.
        let last = self.kind(end - 1);
        let unknown = last == Kind::Ellipsis || self.kind(at) == Kind::Name && last == Kind::RParen;
        Ok(self.word("n", at, end, if unknown { Meaning::Unknown } else { Meaning::TypeId }))
    }

    fn members(&mut self, tag: Tag, is_enum: bool) -> Result<usize> {
        if !is_enum {
            return Ok(self.word("{}", tag.open, self.code.after(tag.open), Meaning::Statements));
        }
        let enumerator = |s: &mut Self, at, end| {
            s.word("n", at, at + 1, Meaning::Name);
            let equals = s.code.skip_trailing_macros(at + 1, end);
            if equals < end { s.initializer(equals, end) } else { Ok(equals) }
        };
        self.group(tag.open, |s, at, end| s.separated(at, end, Place::Value, enumerator))
    }

    /// A piece that is one type.
    pub fn lone_type(&mut self, specifiers: Specifiers, end: usize) -> Result<usize> {
        for word in ["using", "n", "="] {
            self.insert(word, specifiers.start);
        }
        let stop = self.typed(specifiers, end, Context::TypeId)?;
        self.code.expect_end(stop, end).map(|()| self.insert(";", end))
    }

    /// The longest type that starts here.
    pub(super) fn type_id(&mut self, at: usize, end: usize) -> Result<usize> {
        let specifiers = self.code.specifiers(at, end, Context::TypeId)?;
        self.typed(specifiers, end, Context::TypeId)
    }

    /// A type and one declarator, without an initialiser.
    pub(super) fn variable(&mut self, at: usize, end: usize) -> Result<usize> {
        let specifiers = self.code.specifiers(at, end, Context::Parameter)?;
        self.typed(specifiers, end, Context::Parameter)
    }

    fn typed(&mut self, specifiers: Specifiers, end: usize, context: Context) -> Result<usize> {
        if matches!(specifiers.base, Base::Missing) {
            return Err(self.code.error(specifiers.start));
        }
        let at = self.specifiers(specifiers)?;
        Ok(self.declarator(at, end, context, false)?.end)
    }

    /// Outside a type-id, a declarator is spelt with a name even if it has none.
    fn declarator(&mut self, at: usize, end: usize, context: Context, untyped: bool) -> Result<Declarator> {
        let mut declarator = self.declarator_prefix(at, end, context)?;
        let mut at = declarator.end;
        let mut follows_name = declarator.name.is_some();
        while at < end {
            at = match self.kind(at) {
                Kind::LBracket => self.group(at, Self::extent)?,
                Kind::LParen => {
                    if follows_name && declarator.open_groups == 0 && !untyped && self.code.holds_arguments(at, context)
                    {
                        break;
                    }
                    declarator.is_function |= follows_name;
                    let name = declarator.name.filter(|_| follows_name && untyped);
                    let of_macro = name.is_some_and(|name| self.is_macro_definition(name, at, context));
                    let old_style = follows_name && context == Context::Namespace;
                    let old_style = old_style && self.code.has_old_style_parameters(at, end);
                    self.signature(at, end, Signature { of_macro, old_style, ..Signature::default() })?
                }
                Kind::RParen if declarator.open_groups > 0 => {
                    declarator.open_groups -= 1;
                    self.token(")", at)
                }
                _ => break,
            };
            follows_name = false;
        }
        declarator.end = if declarator.name.is_some() { self.code.skip_trailing_macros(at, end) } else { at };
        Ok(declarator)
    }

    /// Spells up to and including the name.
    fn declarator_prefix(&mut self, mut at: usize, end: usize, context: Context) -> Result<Declarator> {
        let named = context != Context::TypeId;
        let mut declarator = Declarator::default();
        let mut pack = false;
        while at < end && declarator.name.is_none() {
            at = match self.kind(at) {
                Kind::Star => self.token("*", at),
                Kind::Amp | Kind::AndAnd => self.token("&", at),
                Kind::Const if self.follows_pointer() => self.token("const", at),
                Kind::Volatile if self.follows_pointer() => self.token("volatile", at),
                Kind::Const | Kind::Volatile | Kind::Inline | Kind::Specifier => at + 1,
                Kind::Ellipsis if named => {
                    pack = true;
                    at + 1
                }
                Kind::LParen if self.code.opens_pointer_declarator(at) || named && context != Context::Parameter => {
                    declarator.open_groups += 1;
                    NESTING.check(declarator.open_groups)?;
                    self.token("(", at)
                }
                Kind::LBracket if named && self.binds(at) => {
                    let binding = |s: &mut Self, at, _| s.name("n", s.code.optional(at, Kind::Ellipsis), Place::Value);
                    declarator.end = self.group(at, |s, at, end| s.separated(at, end, Place::Value, binding))?;
                    return Ok(declarator);
                }
                // In C it is a name like any other.
                Kind::This if named => {
                    declarator.name = Some(PathPlace { start: at, name: at, qualifier: None, end: at + 1 });
                    at
                }
                _ => {
                    let Some(path) = self.code.scan_path(at, Place::Type) else { break };
                    if self.kind(path.end) == Kind::Scope && self.kind(path.end + 1) == Kind::Star {
                        self.word("*", at, path.end + 2, Meaning::Unknown)
                    } else if self.is_declarator_macro(path, named) {
                        at + 1
                    } else {
                        declarator.name = named.then_some(path);
                        break;
                    }
                }
            };
        }
        declarator.end = if named { self.declared_name(&mut declarator, at, pack) } else { at };
        Ok(declarator)
    }

    fn follows_pointer(&self) -> bool {
        ["* ", "const ", "volatile "].iter().any(|word| self.text.ends_with(word))
    }

    /// Whether this `[` is that of `auto& [a, b]`.
    fn binds(&self, open: usize) -> bool {
        let leads = |at: &usize| self.kind(*at).is_cv() || matches!(self.kind(*at), Kind::Amp | Kind::AndAnd);
        (0..open).rev().find(|at| !leads(at)).is_some_and(|at| self.kind(at) == Kind::Auto)
    }

    /// Whether a word stands for `restrict` or a calling convention.
    fn is_declarator_macro(&self, path: PathPlace, named: bool) -> bool {
        let (code, next) = (&*self.code, self.kind(path.end));
        let before_name = next.starts_path() && (code.is_macro_like(path.start) || !code.is_macro_like(path.end));
        path.is_simple()
            && (next.is_pointer_operator()
                || if named { next.is_cv() || before_name } else { code.has_name_part(path.start, &["restrict"]) })
    }

    fn declared_name(&mut self, declarator: &mut Declarator, start: usize, pack: bool) -> usize {
        let name = declarator.name;
        let name_end = name.map_or(start, |name| name.end);
        let mut at = name_end;
        // The parentheses of `(name)` say nothing.
        while self.text.ends_with("( ") && declarator.open_groups > 0 && self.kind(at) == Kind::RParen && name.is_some()
        {
            self.text.truncate(self.text.len() - "( ".len());
            self.words.pop();
            declarator.open_groups -= 1;
            at += 1;
        }
        self.word("n", start, name_end, Meaning::Declared { name, pack });
        // No function returns a function, so in `NAME(x)(int n)` a macro makes the name.
        let twice = name.is_some() && self.kind(at) == Kind::LParen && self.kind(self.code.after(at)) == Kind::LParen;
        if twice { self.code.after(at) } else { at }
    }

    fn extent(&mut self, at: usize, end: usize) -> Result<usize> {
        let qualifies =
            |at: usize| self.kind(at).is_cv() || self.kind(at) == Kind::Static || self.code.is_word(at, "restrict");
        match (at..end).find(|&at| !qualifies(at)) {
            // A prototype's `[*]` is of variable length.
            Some(size) if self.kind(size) != Kind::Star || size + 1 < end => self.expression(size, end),
            _ => Ok(end),
        }
    }

    /// As in `TEST(Suite, 2d) {`.
    fn is_macro_definition(&mut self, name: PathPlace, open: usize, context: Context) -> bool {
        !self.code.is_special_member(name, context)
            && (self.code.has_literal_part(open)
                || self.code.is_macro_like(name.start) && !self.code.has_certain_parameter(open, Place::Type))
    }

    /// Spells a list of parameters and what follows it.
    fn signature(&mut self, open: usize, end: usize, mut signature: Signature) -> Result<usize> {
        let list = self.words.len();
        let mut at = self.code.after(open);
        if signature.old_style {
            at = self.code.find(at, end, Kind::LBrace).unwrap_or(end);
        }
        if signature.of_macro || signature.old_style {
            self.word("()", open, at, Meaning::Token);
        } else {
            self.parameters(open)?;
        }
        while at < end {
            at = match self.kind(at) {
                Kind::Const => {
                    signature.is_const = true;
                    at + 1
                }
                Kind::Volatile | Kind::Amp | Kind::AndAnd => at + 1,
                Kind::Noexcept | Kind::Throw => self.code.optional(at + 1, Kind::LParen),
                Kind::Arrow => {
                    self.token("->", at);
                    self.nested(|s| s.type_id(at + 1, end))?
                }
                Kind::Name if self.code.is_word(at, "override") || self.code.is_word(at, "final") => {
                    signature.is_virtual = true;
                    at + 1
                }
                Kind::Name if self.code.is_word(at, "requires") => self.code.skip_requires(at),
                _ => match self.code.skip_trailing_macros(at, end) {
                    after if after > at => after,
                    _ => break,
                },
            };
        }
        self.words[list].meaning = Meaning::Parameters(signature);
        Ok(at)
    }

    /// C's `...` is dropped, and so is an explicit object, which no argument stands for.
    pub(super) fn parameters(&mut self, open: usize) -> Result<usize> {
        self.group(open, |s, mut at, close| {
            let variadic = s.code.is_variadic(open);
            if close == at + 1 && s.code.text(at) == "void" {
                return Ok(close);
            }
            if s.kind(at) == Kind::This {
                at = close.min(s.code.seek(at, close, Place::Type, |kind| kind == Kind::Comma) + 1);
            }
            let parameter = |s: &mut Self, at, end| {
                let at = s.variable(at, end)?;
                if at == end {
                    return Ok(end);
                }
                s.expect("=", at, Kind::Assign)?;
                // The grammar takes no `= {}` here.
                let is_list = s.kind(at + 1) == Kind::LBrace;
                if is_list { Ok(s.word("0", at + 1, end, Meaning::Table)) } else { s.expression(at + 1, end) }
            };
            s.separated(at, close - usize::from(variadic), Place::Type, parameter).map(|_| close)
        })
    }

    /// A piece that is one `template <…>`, whose names it declares in the current scope.
    pub fn lone_template(&mut self, at: usize, end: usize) -> Result<usize> {
        self.token("template", at);
        let after = self.template_parameters(at + 1, end)?;
        for word in ["auto", "n", ";"] {
            self.insert(word, after);
        }
        Ok(after)
    }

    pub(super) fn template_parameters(&mut self, open: usize, end: usize) -> Result<usize> {
        let closes = |kind| matches!(kind, Kind::Greater | Kind::HalfShift);
        let mut at = self.expect("<", open, Kind::Less)?;
        while !closes(self.kind(at)) {
            if at > open + 1 {
                at = self.expect(",", at, Kind::Comma)?;
            }
            if self.kind(at) == Kind::Template {
                self.token("template", at);
                at = self.nested(|s| s.scoped(|s| s.template_parameters(at + 1, end)))?;
            }
            let ends = |kind| closes(kind) || matches!(kind, Kind::Comma | Kind::Semi);
            let stop = self.code.seek(at, end, Place::Type, ends);
            at = self.template_parameter(at, stop)?;
        }
        Ok(self.token(">", at))
    }

    fn template_parameter(&mut self, at: usize, end: usize) -> Result<usize> {
        let equals = self.code.seek(at, end, Place::Type, |kind| kind == Kind::Assign);
        let key_end = self.code.type_parameter_key(at);
        let name_at = self.code.optional(key_end.unwrap_or(at), Kind::Ellipsis);
        let is_type = key_end.is_some() && self.code.optional(name_at, Kind::Name) == equals;
        let first = self.words.len();
        if is_type {
            let name = self.code.scan_path(name_at, Place::Type).filter(|_| name_at < equals);
            self.word("typename", at, name_at, Meaning::Token);
            self.word("n", name_at, equals, Meaning::Declared { name, pack: Some(name_at) > key_end });
        } else {
            let stop = self.variable(at, equals)?;
            self.code.expect_end(stop, equals)?;
        }
        let declared = |meaning| if let Meaning::Declared { name, .. } = meaning { Some(name) } else { None };
        if let Some(Some(name)) = self.words[first..].iter().find_map(|word| declared(word.meaning)) {
            self.code.names.declare_local(self.code.text(name.name), if is_type { Role::Type } else { Role::Value });
        }
        if equals < end {
            self.token("=", equals);
            self.word(if is_type { "auto" } else { "0" }, equals + 1, end, Meaning::TemplateArgument);
        }
        Ok(end)
    }

    /// Any kind of `using`, or the alias of a namespace.
    pub fn using(&mut self, at: usize, semi: usize) -> Result<usize> {
        let equals = self.code.skip_trailing_macros(at + 2, semi);
        let is_namespace = self.kind(at) == Kind::Namespace;
        self.token(if is_namespace { "namespace" } else { "using" }, at);
        let stop = match self.kind(at + 1) {
            Kind::Namespace | Kind::Enum => {
                self.token("namespace", at + 1);
                self.name("n", at + 2, Place::Type)?
            }
            Kind::Name if self.kind(equals) == Kind::Assign => {
                self.word("n", at + 1, at + 2, Meaning::Name);
                self.token("=", equals);
                if is_namespace { self.name("n", equals + 1, Place::Type)? } else { self.type_id(equals + 1, semi)? }
            }
            // The grammar takes one name for each `using`.
            _ => {
                let mut at = at;
                loop {
                    at = self.name("n", self.code.optional(at + 1, Kind::Typename), Place::Type)?;
                    at = self.code.optional(at, Kind::Ellipsis);
                    if self.kind(at) != Kind::Comma {
                        break at;
                    }
                    self.insert(";", at);
                    self.token("using", at);
                }
            }
        };
        self.code.expect_end(stop, semi)?;
        self.expect(";", semi, Kind::Semi)
    }

    /// A piece that is a constructor's initialisers, from the colon to the block.
    pub fn initializers(&mut self, colon: usize, block: usize) -> Result<usize> {
        self.insert("n", colon);
        self.insert("()", colon);
        // A left-out branch may have held them all.
        if colon + 1 < block {
            self.token(":", colon);
        }
        self.separated(colon + 1, block, Place::Type, |s, at, _| {
            let open = s.name("n", at, Place::Type)?;
            let after = if s.kind(open) == Kind::LBrace { s.list(open)? } else { s.arguments(open)? };
            Ok(s.code.optional(after, Kind::Ellipsis))
        })?;
        Ok(self.insert("{}", block))
    }
}
