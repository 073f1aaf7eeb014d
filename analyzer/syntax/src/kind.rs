//! What each spelling means to the parser.

use crate::ast::BinaryOp;
use cuda_lint_preprocess::{Symbol, Token, TokenKind};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name, Number, Char, Str, True, False, Null, This,

    LParen, RParen, LBracket, RBracket, LBrace, RBrace, LaunchOpen, LaunchClose,
    Semi, Comma, Colon, Scope, Question, Dot, Arrow, Ellipsis,
    Less, Greater,
    /// The first half of `>>`. A `Greater` follows.
    HalfShift,
    Star, Amp, AndAnd, Plus, Minus, Not, Tilde, Increment, Decrement,
    Assign, Compound(BinaryOp),
    /// An operator that has no other use.
    Binary(BinaryOp),
    /// `.*` and `->*`
    MemberPointer,
    Spaceship,

    Builtin(Word), Auto, Decltype, Typename, Class, Enum, Const, Volatile, Atomic,
    Static, Extern, Constexpr, Virtual, Explicit, Friend, Typedef, Inline,
    /// One that the tree does not record.
    Specifier,
    Namespace, Using, Template, Operator, Access, StaticAssert, Noexcept,
    If, Else, For, While, Do, Switch, Case, Default, Break, Continue, Return, Goto, Try, Catch, Asm,
    Sizeof, NamedCast, New, Delete, Throw,
    /// Such as `alignof`: its operand is not evaluated and its value is unknown.
    Query,
    Generic,
    /// An operator that the tree has no node for.
    UnknownPrefix,

    /// Removed before parsing, leaving a mark.
    Qualifier(Marks),
    /// The same, with the parentheses after it.
    Attribute(Marks),
    /// A bracket with no partner, or a character that C++ has no use for.
    Stray,
    End,
}

/// A word of a built-in type.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word { Void, Bool, Char, Short, Int, Long, Signed, Unsigned, Float, Double, Char16, Char32, WideChar, Int128, Complex }

bitflags::bitflags! {
    /// What the qualifiers and attributes in front of a token said.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const GLOBAL = 1;
        const DEVICE = 1 << 1;
        const HOST = 1 << 2;
        const SHARED = 1 << 3;
        const CONSTANT = 1 << 4;
        const MANAGED = 1 << 5;
        const NORETURN = 1 << 6;
        /// Alignment or packing.
        const LAYOUT = 1 << 7;
        /// The type is not the one written, as with `vector_size`.
        const RETYPED = 1 << 8;
        const LAUNCH_BOUNDS = 1 << 9;
        const LEFT_OUT = 1 << 10;
        const CLEANUP = 1 << 11;
    }
}

impl Marks {
    /// The meaning of a word inside `__attribute__((…))`, `__declspec(…)` or `[[…]]`.
    pub fn of_attribute(word: &str) -> Self {
        match word.trim_matches('_') {
            "global" => Self::GLOBAL,
            "device" => Self::DEVICE,
            "host" => Self::HOST,
            "shared" => Self::SHARED,
            "constant" => Self::CONSTANT,
            "managed" => Self::MANAGED,
            "noreturn" => Self::NORETURN,
            "cleanup" => Self::CLEANUP,
            "aligned" | "align" | "packed" | "no_unique_address" => Self::LAYOUT,
            "vector_size" | "ext_vector_type" | "mode" => Self::RETYPED,
            _ => Self::empty(),
        }
    }
}

impl Kind {
    pub fn of(token: &Token) -> Self {
        match token.kind {
            TokenKind::Identifier => SPELLINGS.get(&token.text).copied().unwrap_or(Self::Name),
            TokenKind::Punct => SPELLINGS.get(&token.text).copied().unwrap_or(Self::Stray),
            TokenKind::Number => Self::Number,
            TokenKind::Char => Self::Char,
            TokenKind::String => Self::Str,
            TokenKind::LeftOut => Self::Qualifier(Marks::LEFT_OUT),
        }
    }

    pub fn opens(self) -> bool {
        matches!(self, Self::LParen | Self::LBracket | Self::LBrace | Self::LaunchOpen)
    }

    pub fn closes(self) -> bool {
        matches!(self, Self::RParen | Self::RBracket | Self::RBrace | Self::LaunchClose)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::Number | Self::Char | Self::Str | Self::True | Self::False | Self::Null)
    }

    pub fn is_cv(self) -> bool {
        matches!(self, Self::Const | Self::Volatile)
    }

    pub fn is_pointer_operator(self) -> bool {
        matches!(self, Self::Star | Self::Amp | Self::AndAnd)
    }

    /// A keyword that can only begin a type.
    pub fn starts_type(self) -> bool {
        use Kind::*;
        matches!(self, Builtin(_) | Auto | Decltype | Typename | Class | Enum | Const | Volatile)
    }

    /// A keyword that can only begin a declaration.
    pub fn is_specifier(self) -> bool {
        use Kind::*;
        matches!(self, Static | Extern | Constexpr | Virtual | Explicit | Friend | Typedef | Inline | Specifier)
    }

    pub fn starts_path(self) -> bool {
        matches!(self, Self::Name | Self::Scope | Self::Operator)
    }

    /// Begins an operand, and cannot follow one.
    pub fn only_starts_operand(self) -> bool {
        use Kind::*;
        self.is_literal()
            || matches!(
                self,
                Name | This | Not | Tilde | Sizeof | NamedCast | New | Query | Builtin(_) | Typename | Decltype
            )
    }

    /// The operator between two operands that the tree has a node for.
    pub fn binary_op(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Comma => BinaryOp::Comma,
            Self::Star => BinaryOp::Mul,
            Self::Plus => BinaryOp::Add,
            Self::Minus => BinaryOp::Sub,
            Self::Amp => BinaryOp::BitAnd,
            Self::AndAnd => BinaryOp::And,
            Self::Less => BinaryOp::Lt,
            Self::Greater => BinaryOp::Gt,
            Self::HalfShift => BinaryOp::Shr,
            Self::Binary(op) => op,
            _ => return None,
        })
    }

    /// A keyword of a statement that changes the flow of control.
    pub fn is_control(self) -> bool {
        use Kind::*;
        matches!(
            self,
            If | Else | For | While | Do | Switch | Case | Default | Break | Continue | Return | Goto | Try | Catch
        )
    }
}

static SPELLINGS: LazyLock<FxHashMap<Symbol, Kind>> = LazyLock::new(|| {
    TABLE.iter().flat_map(|&(words, kind)| words.split(' ').map(move |word| (Symbol::from(word), kind))).collect()
});

#[rustfmt::skip]
const TABLE: &[(&str, Kind)] = {
    use BinaryOp as Op;
    use Kind::*;
    &[
        ("(", LParen), (")", RParen), ("[", LBracket), ("]", RBracket), ("{", LBrace), ("}", RBrace),
        (";", Semi), (",", Comma), (":", Colon), ("::", Scope), ("?", Question), (".", Dot), ("->", Arrow),
        ("...", Ellipsis), ("<", Less), (">", Greater), (">>", HalfShift), ("*", Star), ("& bitand", Amp),
        ("&& and", AndAnd), ("+", Plus), ("-", Minus), ("! not", Not), ("~ compl", Tilde), ("++", Increment),
        ("--", Decrement), ("=", Assign), (".* ->*", MemberPointer), ("<=>", Spaceship),
        ("/", Binary(Op::Div)), ("%", Binary(Op::Rem)), ("<<", Binary(Op::Shl)), ("| bitor", Binary(Op::BitOr)),
        ("^ xor", Binary(Op::BitXor)), ("|| or", Binary(Op::Or)), ("==", Binary(Op::Eq)),
        ("!= not_eq", Binary(Op::Ne)), ("<=", Binary(Op::Le)), (">=", Binary(Op::Ge)),
        ("+=", Compound(Op::Add)), ("-=", Compound(Op::Sub)), ("*=", Compound(Op::Mul)), ("/=", Compound(Op::Div)),
        ("%=", Compound(Op::Rem)), ("<<=", Compound(Op::Shl)), (">>=", Compound(Op::Shr)),
        ("&= and_eq", Compound(Op::BitAnd)), ("|= or_eq", Compound(Op::BitOr)), ("^= xor_eq", Compound(Op::BitXor)),

        ("true", True), ("false", False), ("nullptr NULL __null", Null), ("this", This),
        ("void", Builtin(Word::Void)), ("bool _Bool", Builtin(Word::Bool)), ("char __int8", Builtin(Word::Char)),
        ("short __int16", Builtin(Word::Short)), ("int __int32", Builtin(Word::Int)),
        ("long __int64", Builtin(Word::Long)), ("signed __signed__", Builtin(Word::Signed)),
        ("unsigned", Builtin(Word::Unsigned)), ("float", Builtin(Word::Float)), ("double", Builtin(Word::Double)),
        ("char16_t", Builtin(Word::Char16)), ("char32_t", Builtin(Word::Char32)), ("wchar_t", Builtin(Word::WideChar)),
        ("__int128", Builtin(Word::Int128)), ("_Complex __complex__", Builtin(Word::Complex)),
        ("auto __auto_type", Auto), ("decltype typeof __typeof __typeof__ __decltype", Decltype),
        ("_Atomic", Atomic), ("typename", Typename), ("class struct union", Class), ("enum", Enum),
        ("const __const __const__", Const), ("volatile __volatile __volatile__", Volatile),
        ("static thread_local _Thread_local __thread", Static), ("extern", Extern), ("constexpr consteval", Constexpr),
        ("virtual", Virtual), ("explicit", Explicit), ("friend", Friend), ("typedef", Typedef), ("inline", Inline),
        ("register mutable constinit __inline __inline__ __forceinline __forceinline__ __inline_hint__", Specifier),
        ("namespace", Namespace), ("using", Using), ("template", Template), ("operator", Operator),
        ("public private protected", Access), ("static_assert _Static_assert", StaticAssert), ("noexcept", Noexcept),
        ("if", If), ("else", Else), ("for", For), ("while", While), ("do", Do), ("switch", Switch), ("case", Case),
        ("default", Default), ("break", Break), ("continue", Continue), ("return co_return", Return), ("goto", Goto),
        ("try", Try), ("catch", Catch), ("asm __asm __asm__", Asm), ("sizeof", Sizeof),
        ("static_cast reinterpret_cast const_cast dynamic_cast", NamedCast), ("new", New), ("delete", Delete),
        ("throw", Throw), ("alignof _Alignof __alignof __alignof__ typeid offsetof __builtin_offsetof", Query),
        ("_Generic", Generic), ("co_await co_yield __real__ __imag__ __real __imag", UnknownPrefix),

        ("__global__", Qualifier(Marks::GLOBAL)), ("__device__", Qualifier(Marks::DEVICE)),
        ("__host__", Qualifier(Marks::HOST)), ("__shared__", Qualifier(Marks::SHARED)),
        ("__constant__", Qualifier(Marks::CONSTANT)), ("__managed__", Qualifier(Marks::MANAGED)),
        ("_Noreturn", Qualifier(Marks::NORETURN)),
        ("__restrict __restrict__ __extension__ __noinline__ __grid_constant__ __unaligned _Nonnull _Nullable",
            Qualifier(Marks::empty())),
        ("__cdecl __stdcall __fastcall __thiscall __vectorcall CUDART_CB CUDA_CB CUDARTAPI CUDAAPI",
            Qualifier(Marks::empty())),
        ("__launch_bounds__", Attribute(Marks::LAUNCH_BOUNDS)),
        ("alignas _Alignas __align__ __builtin_align__", Attribute(Marks::LAYOUT)),
        ("__attribute__ __attribute __declspec _Pragma __pragma __cluster_dims__ __maxnreg__ __block_size__",
            Attribute(Marks::empty())),
    ]
};
