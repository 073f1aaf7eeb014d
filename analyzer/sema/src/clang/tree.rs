//! A safe view of libclang's syntax tree. The only user of clang-sys.
//!
//! Every call needs the library to be set on its thread, which [`Library::parse`] does, and a living
//! translation unit, which the lifetime of a [`Cursor`] or [`Ty`] ensures. None of them can leave the thread.

#![allow(non_upper_case_globals, reason = "libclang's constants are used in patterns")]

use clang_sys::*;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::Arc;

#[derive(Debug)]
pub(super) struct Library(Arc<SharedLibrary>);

pub(super) struct Tree {
    index: CXIndex,
    unit: CXTranslationUnit,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t>(CXCursor, PhantomData<&'t Tree>);

#[derive(Clone, Copy)]
pub(super) struct Ty<'t>(CXType, PhantomData<&'t Tree>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Namespace,
    /// `extern "C" { … }`
    Linkage,
    Struct,
    Union,
    Enum,
    Alias,
    Function,
    FunctionTemplate,
    Variable,
    Parameter,
    Field,
    Constructor,
    Base,
    Other,
}

pub(super) enum Shape<'t> {
    /// `void` or a number, as C++ spells it.
    Builtin(&'static str),
    Pointer(Ty<'t>),
    Reference(Ty<'t>),
    Array(Ty<'t>, Option<u64>),
    Function,
    /// A class, union or enum.
    Declared(Cursor<'t>),
    Unknown,
}

impl Library {
    pub fn load() -> Result<Self, String> {
        let library = load_manually()?;
        if library.version().is_none_or(|version| version < Version::V7_0) {
            return Err(format!("{} is older than version 7", library.path().display()));
        }
        Ok(Library(Arc::new(library)))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Parses the first of `texts`, which all stand in for the files at their paths.
    pub fn parse(&self, texts: &[(&Path, &str)], args: &[CString], with_bodies: bool) -> Option<Tree> {
        set_library(Some(self.0.clone()));
        let names = texts.iter().map(|(path, _)| CString::new(path.as_os_str().as_encoded_bytes()).ok());
        let names: Vec<_> = names.collect::<Option<_>>()?;
        let unsaved = |(name, (_, text)): (&CString, &(&Path, &str))| CXUnsavedFile {
            Filename: name.as_ptr(),
            Contents: text.as_ptr().cast(),
            Length: text.len() as _,
        };
        let mut unsaved: Vec<_> = names.iter().zip(texts).map(unsaved).collect();
        let args: Vec<_> = args.iter().map(|arg| arg.as_ptr()).collect();
        let options = CXTranslationUnit_KeepGoing | if with_bodies { 0 } else { CXTranslationUnit_SkipFunctionBodies };
        // SAFETY: the strings and arrays outlive the call, which copies them.
        let tree = unsafe {
            let index = clang_createIndex(0, 0);
            let (name, count) = (names.first()?.as_ptr(), unsaved.len() as _);
            let (args, arity) = (args.as_ptr(), args.len() as _);
            Tree {
                index,
                unit: clang_parseTranslationUnit(index, name, args, arity, unsaved.as_mut_ptr(), count, options),
            }
        };
        (!tree.unit.is_null()).then_some(tree)
    }
}

impl Tree {
    pub fn root(&self) -> Cursor<'_> {
        Cursor(unsafe { clang_getTranslationUnitCursor(self.unit) }, PhantomData)
    }

    pub fn has_errors(&self) -> bool {
        (0..unsafe { clang_getNumDiagnostics(self.unit) }).any(|index| unsafe {
            let diagnostic = clang_getDiagnostic(self.unit, index);
            let severity = clang_getDiagnosticSeverity(diagnostic);
            clang_disposeDiagnostic(diagnostic);
            severity >= CXDiagnostic_Error
        })
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        unsafe {
            clang_disposeTranslationUnit(self.unit);
            clang_disposeIndex(self.index);
        }
    }
}

impl<'t> Cursor<'t> {
    pub fn kind(self) -> Kind {
        match self.0.kind {
            // Its number changed between versions.
            kind if unsafe { clang_isTranslationUnit(kind) } != 0 => Kind::File,
            CXCursor_Namespace => Kind::Namespace,
            CXCursor_LinkageSpec | CXCursor_UnexposedDecl => Kind::Linkage,
            CXCursor_StructDecl | CXCursor_ClassDecl => Kind::Struct,
            CXCursor_UnionDecl => Kind::Union,
            CXCursor_EnumDecl => Kind::Enum,
            CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => Kind::Alias,
            CXCursor_FunctionDecl => Kind::Function,
            CXCursor_FunctionTemplate => Kind::FunctionTemplate,
            CXCursor_VarDecl => Kind::Variable,
            CXCursor_ParmDecl => Kind::Parameter,
            CXCursor_FieldDecl => Kind::Field,
            CXCursor_Constructor => Kind::Constructor,
            CXCursor_CXXBaseSpecifier => Kind::Base,
            _ => Kind::Other,
        }
    }

    pub fn name(self) -> String {
        text(unsafe { clang_getCursorSpelling(self.0) })
    }

    /// The file and byte offset of its name, or of the macro call that made it.
    pub fn place(self) -> (PathBuf, u32) {
        let (mut file, mut offset) = (null_mut(), 0);
        unsafe {
            clang_getExpansionLocation(clang_getCursorLocation(self.0), &mut file, null_mut(), null_mut(), &mut offset);
            (text(clang_getFileName(file)).into(), offset)
        }
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn collect(child: CXCursor, _: CXCursor, found: CXClientData) -> CXChildVisitResult {
            unsafe { (*found.cast::<Vec<CXCursor>>()).push(child) };
            CXChildVisit_Continue
        }
        let mut found = Vec::new();
        unsafe { clang_visitChildren(self.0, collect, (&raw mut found).cast()) };
        found.into_iter().map(|child| Cursor(child, PhantomData)).collect()
    }

    pub fn parent(self) -> Self {
        Cursor(unsafe { clang_getCursorSemanticParent(self.0) }, PhantomData)
    }

    /// After an error clang puts `int` in place of a type, so nothing of such a declaration holds.
    pub fn is_valid(self) -> bool {
        unsafe { clang_isInvalidDeclaration(self.0) == 0 }
    }

    /// Whether both declare the same thing.
    pub fn is_same(self, other: Self) -> bool {
        unsafe { clang_equalCursors(clang_getCanonicalCursor(self.0), clang_getCanonicalCursor(other.0)) != 0 }
    }

    pub fn ty(self) -> Ty<'t> {
        Ty(unsafe { clang_getCursorType(self.0) }, PhantomData)
    }

    /// What an alias names, or an enum is stored as.
    pub fn underlying(self) -> Ty<'t> {
        let get =
            if self.kind() == Kind::Enum { clang_getEnumDeclIntegerType } else { clang_getTypedefDeclUnderlyingType };
        Ty(unsafe { get(self.0) }, PhantomData)
    }

    /// A field's offset in bytes. None for a bit-field.
    pub fn offset(self) -> Option<u64> {
        let bits = u64::try_from(unsafe { clang_Cursor_getOffsetOfField(self.0) }).ok()?;
        (unsafe { clang_Cursor_isBitField(self.0) } == 0).then_some(bits / 8)
    }
}

impl<'t> Ty<'t> {
    fn part(self, get: unsafe fn(CXType) -> CXType) -> Self {
        Ty(unsafe { get(self.0) }, PhantomData)
    }

    /// Aliases are followed one by one, as any of them may be invalid.
    pub fn shape(self) -> Shape<'t> {
        let declaration = || Cursor(unsafe { clang_getTypeDeclaration(self.0) }, PhantomData);
        Shape::Builtin(match self.0.kind {
            CXType_Void => "void",
            CXType_Bool => "bool",
            CXType_Char_S | CXType_SChar => "signed char",
            CXType_Char_U | CXType_UChar => "unsigned char",
            CXType_Short => "short",
            CXType_UShort | CXType_Char16 => "unsigned short",
            CXType_Int => "int",
            CXType_UInt | CXType_Char32 => "unsigned int",
            CXType_Long => "long",
            CXType_ULong => "unsigned long",
            CXType_LongLong => "long long",
            CXType_ULongLong => "unsigned long long",
            CXType_Float => "float",
            CXType_Double => "double",
            CXType_Pointer => return Shape::Pointer(self.part(clang_getPointeeType)),
            CXType_LValueReference | CXType_RValueReference => {
                return Shape::Reference(self.part(clang_getPointeeType));
            }
            CXType_ConstantArray | CXType_IncompleteArray => {
                let count = u64::try_from(unsafe { clang_getArraySize(self.0) }).ok();
                return Shape::Array(self.part(clang_getArrayElementType), count);
            }
            CXType_FunctionProto | CXType_FunctionNoProto => return Shape::Function,
            CXType_Record | CXType_Enum if declaration().is_valid() => return Shape::Declared(declaration()),
            CXType_Typedef if declaration().is_valid() => return declaration().underlying().shape(),
            CXType_Elaborated => return self.part(clang_Type_getNamedType).shape(),
            CXType_Auto | CXType_Unexposed if self.canonical().0.kind != self.0.kind => {
                return self.canonical().shape();
            }
            _ => return Shape::Unknown,
        })
    }

    pub fn canonical(self) -> Self {
        self.part(clang_getCanonicalType)
    }

    pub fn spelling(self) -> String {
        text(unsafe { clang_getTypeSpelling(self.0) })
    }

    pub fn size(self) -> Option<u64> {
        u64::try_from(unsafe { clang_Type_getSizeOf(self.0) }).ok()
    }

    pub fn alignment(self) -> Option<u64> {
        u64::try_from(unsafe { clang_Type_getAlignOf(self.0) }).ok().filter(|bytes| *bytes > 0)
    }

    pub fn is_const(self) -> bool {
        unsafe { clang_isConstQualifiedType(self.0) != 0 }
    }

    pub fn is_plain_data(self) -> bool {
        unsafe { clang_isPODType(self.0) != 0 }
    }

    /// Unlike a record's children, these include its unnamed structs and unions.
    pub fn fields(self) -> Vec<Cursor<'t>> {
        extern "C" fn collect(field: CXCursor, found: CXClientData) -> CXVisitorResult {
            unsafe { (*found.cast::<Vec<CXCursor>>()).push(field) };
            CXVisit_Continue
        }
        let mut found = Vec::new();
        unsafe { clang_Type_visitFields(self.0, collect, (&raw mut found).cast()) };
        found.into_iter().map(|field| Cursor(field, PhantomData)).collect()
    }

    /// A function's result, its parameters, and whether it takes more.
    pub fn signature(self) -> (Self, Vec<Self>, bool) {
        let count = u32::try_from(unsafe { clang_getNumArgTypes(self.0) }).unwrap_or(0);
        let params = (0..count).map(|index| Ty(unsafe { clang_getArgType(self.0, index) }, PhantomData));
        (self.part(clang_getResultType), params.collect(), unsafe { clang_isFunctionTypeVariadic(self.0) } != 0)
    }
}

fn text(owned: CXString) -> String {
    unsafe {
        let bytes = clang_getCString(owned);
        let text = if bytes.is_null() { String::new() } else { CStr::from_ptr(bytes).to_string_lossy().into_owned() };
        clang_disposeString(owned);
        text
    }
}
