//! Resolved types. They carry no `const` or `volatile`.

use crate::entity::Arg;
use crate::unit::Unit;
use cuda_lint_preprocess::{Symbol, symbol};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Unknown,
    /// Known only by name: declared outside the project, or an unbound template parameter.
    Opaque(Symbol),
    Void,
    Bool,
    Int {
        bytes: u8,
        signed: bool,
    },
    Enum {
        name: Symbol,
        bytes: u8,
    },
    Float {
        bytes: u8,
    },
    Pointer(Type),
    Reference(Type),
    RvalueReference(Type),
    Array(Type, Option<u64>),
    Record(RecordId),
    /// A function, or a pointer to one.
    Function,
    /// A lambda, by the number that lowering gave it.
    Closure(u32),
}

impl Type {
    pub const UNKNOWN: Type = Type(0);
    pub const VOID: Type = Type(1);
    pub const BOOL: Type = Type(2);
    pub const CHAR: Type = Type(3);
    pub const INT: Type = Type(4);
    pub const UNSIGNED: Type = Type(5);
    pub const LONG: Type = Type(6);
    pub const SIZE: Type = Type(7);
    pub const DOUBLE: Type = Type(8);
    pub const VOID_POINTER: Type = Type(9);
    pub const FUNCTION: Type = Type(10);
}

pub(crate) struct TypeTable {
    kinds: Vec<TypeKind>,
    /// The pointer and the reference to each type, once they are made.
    derived: Vec<[Option<Type>; 2]>,
    ids: FxHashMap<TypeKind, Type>,
}

impl TypeTable {
    pub fn new() -> Self {
        let int = |bytes, signed| TypeKind::Int { bytes, signed };
        // In the order of the constants of `Type`.
        let kinds = vec![
            TypeKind::Unknown,
            TypeKind::Void,
            TypeKind::Bool,
            int(1, true),
            int(4, true),
            int(4, false),
            int(8, true),
            int(8, false),
            TypeKind::Float { bytes: 8 },
            TypeKind::Pointer(Type::VOID),
            TypeKind::Function,
        ];
        let ids = kinds.iter().enumerate().map(|(id, kind)| (*kind, Type(id as u32))).collect();
        TypeTable { derived: vec![[None; 2]; kinds.len()], kinds, ids }
    }

    fn intern(&mut self, kind: TypeKind) -> Type {
        *self.ids.entry(kind).or_insert_with(|| {
            self.kinds.push(kind);
            self.derived.push([None; 2]);
            Type(self.kinds.len() as u32 - 1)
        })
    }

    fn derive(&mut self, from: Type, slot: usize, kind: TypeKind) -> Type {
        let ty = self.derived[from.0 as usize][slot].unwrap_or_else(|| self.intern(kind));
        *self.derived[from.0 as usize][slot].insert(ty)
    }
}

impl Unit<'_> {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.types.borrow().kinds[ty.0 as usize]
    }

    #[inline]
    pub fn intern(&self, kind: TypeKind) -> Type {
        match kind {
            TypeKind::Int { bytes: 4, signed: true } => Type::INT,
            TypeKind::Int { bytes: 4, signed: false } => Type::UNSIGNED,
            TypeKind::Int { bytes: 8, signed: true } => Type::LONG,
            TypeKind::Int { bytes: 8, signed: false } => Type::SIZE,
            TypeKind::Pointer(ty) => self.types.borrow_mut().derive(ty, 0, kind),
            TypeKind::Reference(ty) => self.types.borrow_mut().derive(ty, 1, kind),
            _ => self.types.borrow_mut().intern(kind),
        }
    }

    pub fn pointer_to(&self, ty: Type) -> Type {
        if ty == Type::FUNCTION { ty } else { self.intern(TypeKind::Pointer(ty)) }
    }

    /// What a pointer points to, or an array holds.
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer(element) | TypeKind::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// The type with all array dimensions taken off.
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    pub fn referent(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Reference(inner) | TypeKind::RvalueReference(inner) => Some(inner),
            _ => None,
        }
    }

    pub fn without_reference(&self, ty: Type) -> Type {
        self.referent(ty).unwrap_or(ty)
    }

    /// The type that a value has once it is passed by value.
    pub fn decay(&self, ty: Type) -> Type {
        let ty = self.without_reference(ty);
        match self.kind(ty) {
            TypeKind::Array(element, _) => self.pointer_to(element),
            _ => ty,
        }
    }

    pub fn as_record(&self, ty: Type) -> Option<RecordId> {
        match self.kind(ty) {
            TypeKind::Record(record) => Some(record),
            _ => None,
        }
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Pointer(_))
    }

    pub fn is_callable(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Record(record) => self.member(record, symbol!("operator()")).is_some(),
            kind => matches!(kind, TypeKind::Function | TypeKind::Closure(_)),
        }
    }

    /// Whether it is a class or an array, which is handled by its address.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Record(_) | TypeKind::Array(..))
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Bool | TypeKind::Int { .. } | TypeKind::Enum { .. })
    }

    pub fn is_unresolved(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Unknown | TypeKind::Opaque(_))
    }

    /// The type of `a + b` for numbers.
    pub fn common_type(&self, a: Type, b: Type) -> Type {
        let rank = |ty| match self.kind(ty) {
            TypeKind::Float { bytes } => Some((100 + bytes, ty)),
            TypeKind::Int { bytes, signed } if bytes >= 4 => Some((2 * bytes + u8::from(!signed), ty)),
            TypeKind::Int { .. } | TypeKind::Bool | TypeKind::Enum { .. } => Some((8, Type::INT)),
            _ => None,
        };
        rank(a).zip(rank(b)).map_or(Type::UNKNOWN, |(a, b)| a.max(b).1)
    }

    /// A constant as a variable of this type would hold it.
    pub fn wrap(&self, value: i64, ty: Type) -> i64 {
        match self.kind(ty) {
            TypeKind::Bool => i64::from(value != 0),
            TypeKind::Int { bytes: bytes @ 1..8, signed } => {
                let spare = 64 - 8 * u32::from(bytes);
                if signed { value << spare >> spare } else { ((value as u64) << spare >> spare) as i64 }
            }
            _ => value,
        }
    }

    /// The type as a message should name it.
    pub fn spell(&self, ty: Type) -> String {
        match self.kind(ty) {
            TypeKind::Unknown => "T".into(),
            TypeKind::Opaque(name) | TypeKind::Enum { name, .. } => name.to_string(),
            TypeKind::Void => "void".into(),
            TypeKind::Bool => "bool".into(),
            TypeKind::Int { bytes, signed } => {
                let name = match bytes {
                    1 => "char",
                    2 => "short",
                    4 => "int",
                    8 => "long",
                    _ => "__int128",
                };
                if signed { name.into() } else { format!("unsigned {name}") }
            }
            TypeKind::Float { bytes: 2 } => "half".into(),
            TypeKind::Float { bytes: 4 } => "float".into(),
            TypeKind::Float { bytes: 8 } => "double".into(),
            TypeKind::Float { .. } => "long double".into(),
            TypeKind::Pointer(inner) => format!("{}*", self.spell(inner)),
            TypeKind::Reference(inner) | TypeKind::RvalueReference(inner) => format!("{}&", self.spell(inner)),
            TypeKind::Array(inner, Some(count)) => format!("{}[{count}]", self.spell(inner)),
            TypeKind::Array(inner, None) => format!("{}[]", self.spell(inner)),
            TypeKind::Function | TypeKind::Closure(_) => "function".into(),
            TypeKind::Record(record) => {
                let record = self.record(record);
                match &record.args[..] {
                    _ if record.name.starts_with('$') => "struct".into(),
                    [] => record.name.to_string(),
                    [Arg::Type(only)] if self.as_record(*only).is_none() => {
                        format!("{}<{}>", record.name, self.spell(*only))
                    }
                    _ => format!("{}<…>", record.name),
                }
            }
        }
    }
}
