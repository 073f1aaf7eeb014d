//! Prints trees as short S-expressions.

use cuda_lint_syntax::ast::*;

pub trait Dump {
    fn dump(&self) -> String;
}

/// `(head part…)`, without the empty parts.
macro_rules! list {
    ($($part:expr),*) => {
        format!("({})", [$($part.dump()),*].iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" "))
    };
}

fn flag(set: bool, word: &str) -> &str {
    if set { word } else { "" }
}

fn flags(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect::<Vec<_>>().join(" ")
}

fn wrap<T: Dump>(open: &str, parts: &[T], close: &str) -> String {
    format!("{open}{}{close}", parts.dump())
}

fn labelled<T: Dump>(label: &str, parts: &[T]) -> String {
    if parts.is_empty() { String::new() } else { list!(label, parts) }
}

fn template(parameters: &Option<Vec<TemplateParam>>) -> Option<String> {
    parameters.as_ref().map(|parameters| wrap("<", parameters, ">"))
}

impl Dump for str {
    fn dump(&self) -> String {
        self.to_owned()
    }
}

impl Dump for String {
    fn dump(&self) -> String {
        self.clone()
    }
}

impl Dump for cuda_lint_preprocess::Symbol {
    fn dump(&self) -> String {
        if self.starts_with('$') { "$".to_owned() } else { self.to_string() }
    }
}

impl<T: Dump> Dump for [T] {
    fn dump(&self) -> String {
        self.iter().map(T::dump).collect::<Vec<_>>().join(" ")
    }
}

impl<T: Dump> Dump for Box<T> {
    fn dump(&self) -> String {
        T::dump(self)
    }
}

impl<T: Dump> Dump for Option<T> {
    fn dump(&self) -> String {
        self.as_slice().dump()
    }
}

impl Dump for Segment {
    fn dump(&self) -> String {
        self.name.dump() + &self.args.as_ref().map(|args| wrap("<", args, ">")).dump()
    }
}

impl Dump for Path {
    fn dump(&self) -> String {
        flag(self.global, "::").to_owned() + &self.segments.iter().map(Segment::dump).collect::<Vec<_>>().join("::")
    }
}

impl Dump for TemplateArg {
    fn dump(&self) -> String {
        match self {
            Self::Type(ty) => ty.dump(),
            Self::Expr(expr) => format!("={}", expr.dump()),
            Self::Expansion(pattern) => pattern.dump() + "...",
        }
    }
}

/// Reads from left to right: `i32*[4]` is an array of pointers.
impl Dump for TypeExpr {
    fn dump(&self) -> String {
        match self {
            Self::Builtin(Builtin::Void) => "void".into(),
            Self::Builtin(Builtin::Bool) => "bool".into(),
            Self::Builtin(Builtin::Int { bytes, signed }) => integer(*bytes, *signed),
            Self::Builtin(Builtin::Float { bytes }) => format!("f{}", u32::from(*bytes) * 8),
            Self::Named(path) => path.dump(),
            Self::Auto => "auto".into(),
            Self::Decltype(expr) => list!("decltype", expr),
            Self::Const(ty) => ty.dump() + ".const",
            Self::Volatile(ty) => ty.dump() + ".volatile",
            Self::Pointer(ty) => ty.dump() + "*",
            Self::Reference(ty) => ty.dump() + "&",
            Self::RvalueReference(ty) => ty.dump() + "&&",
            Self::Array(ty, size) => format!("{}[{}]", ty.dump(), size.dump()),
            Self::Function(result) => result.dump() + "()",
            Self::Unknown => "?".into(),
        }
    }
}

fn integer(bytes: u8, signed: bool) -> String {
    format!("{}{}", if signed { 'i' } else { 'u' }, u32::from(bytes) * 8)
}

impl Dump for Expr {
    fn dump(&self) -> String {
        use ExprKind::*;
        match &self.kind {
            Int { value, bytes: 4, signed: true } => value.to_string(),
            Int { value, bytes, signed } => format!("{value}{}", integer(*bytes, *signed)),
            Float { value, bytes } => format!("{value}f{}", u32::from(*bytes) * 8),
            Bool(value) => value.to_string(),
            Str(text) => format!("'{text}'"),
            Null => "null".into(),
            This => "This".into(),
            Name(path) => path.dump(),
            Unary(op, operand) => list!(format!("{op:?}"), operand),
            Binary(op, left, right) => list!(format!("{op:?}"), left, right),
            Assign(op, left, right) => list!(op.map_or("=".into(), |op| format!("{op:?}=")), left, right),
            Conditional(condition, then, otherwise) => list!("?:", condition, then, otherwise),
            Index(base, index) => list!("[]", base, index),
            Member { base, arrow, name, qualifier } => list!(if *arrow { "->" } else { "." }, base, qualifier, name),
            Call(callee, args) => list!("call", callee, args),
            Launch { kernel, config, args } => list!("launch", kernel, wrap("[", config, "]"), args),
            Cast(ty, operand) => list!("cast", ty, operand),
            Construct(ty, args) => list!("construct", ty, args),
            List(elements) => wrap("{", elements, "}"),
            Designated(name, value) => list!(format!(".{name}"), value),
            SizeofType(ty) => list!("sizeof-type", ty),
            SizeofExpr(operand) => list!("sizeof", operand),
            SizeofPack(name) => list!("sizeof...", name),
            New(new) => {
                let args = new.args.as_ref().map(|args| wrap("(", args, ")"));
                list!("new", labelled("at", &new.placement), new.ty, labelled("count", new.count.as_slice()), args)
            }
            Delete { array, operand } => list!(if *array { "delete[]" } else { "delete" }, operand),
            Lambda(lambda) => list!("lambda", flag(lambda.copies_by_default, "="), lambda.captures, lambda.function),
            Throw(value) => list!("throw", value),
            Expansion(pattern) => pattern.dump() + "...",
            Statements(block) => list!("statements", block),
            Unknown(operands) => list!("unknown", operands),
        }
    }
}

impl Dump for Capture {
    fn dump(&self) -> String {
        format!("{}{}{}{}", flag(self.by_reference, "&"), self.name, flag(self.init.is_some(), "="), self.init.dump())
    }
}

impl Dump for Stmt {
    fn dump(&self) -> String {
        use StmtKind::*;
        match &self.kind {
            Block(statements) => wrap("{", statements, "}"),
            Expr(expr) => expr.dump(),
            Declare(items) => items.dump(),
            Destructure(variable, names) => list!("bind", names, variable),
            If { init, condition, constexpr, then, otherwise } => {
                list!("if", flag(*constexpr, "constexpr"), init, condition, then, otherwise)
            }
            For { init, declare, condition, step, body } => {
                list!("for", init, ";", declare, condition, ";", step, body)
            }
            DoWhile { body, condition } => list!("do", body, condition),
            RangeFor { variable, bindings, range, body } => list!("each", variable, bindings, range, body),
            Switch { init, value, body } => list!("switch", init, value, body),
            Case(value) => list!("case", value),
            Label(name) => list!("label", name),
            Goto(name) => list!("goto", name),
            Break => "break".into(),
            Continue => "continue".into(),
            Return(value) => list!("return", value),
            Try { body, handlers } => list!("try", body, handlers),
            Asm { text, outputs, inputs } => list!("asm", text, labelled("out", outputs), labelled("in", inputs)),
            Opaque(names) => list!("opaque", names),
            Empty => ";".into(),
        }
    }
}

impl Dump for TemplateParam {
    fn dump(&self) -> String {
        list!(self.name, flag(self.pack, "..."), self.value_type, flag(self.default.is_some(), "default"), self.default)
    }
}

impl Dump for Param {
    fn dump(&self) -> String {
        list!(self.name, flag(self.pack, "..."), self.ty, self.default)
    }
}

impl Dump for Initializer {
    fn dump(&self) -> String {
        list!("init", self.name, self.args)
    }
}

impl Dump for Function {
    fn dump(&self) -> String {
        let t = self.traits;
        #[rustfmt::skip]
        let traits = flags(&[
            (t.global, "global"), (t.host, "host"), (t.device, "device"), (t.is_static, "static"),
            (t.is_virtual, "virtual"), (t.is_const, "const"), (t.is_constexpr, "constexpr"), (t.explicit, "explicit"),
            (t.deleted, "deleted"), (t.defaulted, "defaulted"), (t.noreturn, "noreturn"), (self.variadic, "variadic"),
        ]);
        let templates: Vec<_> = self.templates.iter().map(|parameters| wrap("<", parameters, ">")).collect();
        let body = self.body.as_ref().map(|body| match body.parse() {
            Ok(definition) => definition.initializers.dump() + &definition.block.dump(),
            Err(_) => "ERROR".into(),
        });
        let bounds = labelled("bounds", &self.launch_bounds);
        list!("fn", self.name, templates, traits, bounds, self.params, "->", self.result, body)
    }
}

impl Dump for Variable {
    fn dump(&self) -> String {
        let space = if self.space == MemorySpace::Plain { String::new() } else { format!("{:?}", self.space) };
        let storage =
            flags(&[(self.is_static, "static"), (self.is_extern, "extern"), (self.is_constexpr, "constexpr")]);
        let init = match &self.init {
            Init::None => String::new(),
            Init::Value(value) => value.dump(),
            Init::Args(args) => list!("args", args),
        };
        list!("var", self.name, template(&self.template), space, storage, self.ty, init)
    }
}

impl Dump for Item {
    fn dump(&self) -> String {
        match self {
            Self::Namespace { name, items } => list!("namespace", name, items),
            Self::NamespaceAlias { name, target } => list!("namespace-alias", name, target),
            Self::UsingNamespace(path) => list!("using-namespace", path),
            Self::Using(path) => list!("using", path),
            Self::Function(function) => function.dump(),
            Self::Variable(variable) => variable.dump(),
            Self::Alias(alias) => list!("alias", alias.name, template(&alias.template), alias.ty),
            Self::Record(r) => {
                let state = flags(&[(r.irregular, "irregular"), (r.incomplete, "incomplete")]);
                let key = if r.union { "union" } else { "record" };
                list!(key, r.name, template(&r.template), state, labelled("bases", &r.bases), r.members)
            }
            Self::Enum(e) => {
                let values: Vec<_> = e.values.iter().map(|(name, value)| list!(name, value)).collect();
                list!("enum", e.name, flag(e.scoped, "scoped"), e.underlying, values)
            }
        }
    }
}
