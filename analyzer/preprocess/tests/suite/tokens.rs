//! Spellings, origins, the predefined macros and the two views.

use cuda_lint_preprocess::{Sources, Token, TokenKind, View};

use crate::support::*;

/// For the first token spelled `wanted`: the text at its span, and whether that is exact.
fn origin<'a>(text: &'a str, wanted: &str) -> (&'a str, bool) {
    let tokens = expansion(&Sources::from_memory(&[("/a.cu", text)]), "/a.cu").tokens;
    let span = tokens.iter().find(|token| token.text == wanted).unwrap().span;
    (&text[span.start as usize..span.end as usize], span.exact)
}

#[test]
fn tokens_are_compact_and_have_kinds() {
    assert!(size_of::<Token>() <= 32);
    let tokens = expansion(&Sources::from_memory(&[("/a.cu", "int 1'000 u'a' R\"(\")\" ->*")]), "/a.cu").tokens;
    use TokenKind::*;
    assert_eq!(tokens.iter().map(|token| token.kind).collect::<Vec<_>>(), [Identifier, Number, Char, String, Punct]);
}

#[test]
fn splits_cpp_tokens() {
    assert_eq!(alone("k<<<1'024,.5e+3f>>>(a::b.*c<=>größe)"), "k << < 1'024 , .5e+3f >> > ( a :: b .* c <=> größe )");
    assert_eq!(alone(r#""a"_name "b"sv "%"PRId64"#), r#""a"_name "b"sv "%" "ld""#);
    assert_eq!(alone("int\u{a0}a;\u{3000}b\u{1a}"), "int a ; b");
}

#[test]
fn blanks_may_follow_a_continuing_backslash() {
    assert_eq!(alone("#define A 1 \\ \t\r\n + 2\nA fo\\ \no // c \\ \nhidden\nb"), "1 + 2 foo b");
}

#[test]
fn spans_are_where_the_user_wrote() {
    let text = "#define N 64\n#define CHECK(c) if (c) die(#c)\n#define ALIAS CHECK\nCHECK(foo(N)); tail";
    assert_eq!(origin(text, "tail"), ("tail", true));
    assert_eq!(origin(text, "foo"), ("foo", true));
    assert_eq!(origin(text, "64"), ("N", false));
    assert_eq!(origin(text, "die"), ("CHECK(foo(N))", false));
    assert_eq!(origin(text, "\"foo(N)\""), ("CHECK(foo(N))", false));
    assert_eq!(origin(&text.replace("\nCHECK", "\nALIAS"), "die"), ("ALIAS(foo(N))", false));
}

#[test]
fn nested_bodies_take_the_outermost_invocation() {
    let text = "#define IN(a) inner(a, a##_id)\n#define OUT(f, b) f(b)\nOUT(IN, x)";
    assert_eq!(origin(text, "inner"), ("OUT(IN, x)", false));
    assert_eq!(origin(text, "x_id"), ("OUT(IN, x)", false));
    assert_eq!(origin(text, "x"), ("x", true));
}

#[test]
fn survives_faulty_directives_and_invocations() {
    assert_eq!(alone("#include <absent.h>\n#error it's bad\n#endif\n#else\n#define\n#define F(\na"), "a");
    assert_eq!(alone("#if 1 +\nb\n#else\nc\n#endif\n#if 1\nd"), "c d");
    assert_eq!(alone("a\n#if 0\nb"), "a");
    assert_eq!(alone("#if MISSING(1, (2)) || 1\na\n#endif"), "a");
    assert_eq!(alone("#define max(a, b) b\nmax() max(1, 2, 3) max(4"), "max ( ) max ( 1 , 2 , 3 ) max ( 4");
    assert_eq!(alone("#define M(o, f) o.##f\nM(a, b)"), "a . b");
}

#[test]
fn the_language_follows_the_file() {
    let text = "__CUDACC__ __cplusplus";
    assert_eq!(first(&[("/a.CU", text)]), "1 201703L");
    assert_eq!(first(&[("/a.h", text)]), "1 201703L");
    assert_eq!(first(&[("/a.cpp", text)]), "__CUDACC__ 201703L");
    assert_eq!(first(&[("/a.c", text)]), "__CUDACC__ __cplusplus");
    assert_eq!(first(&[("/a.cpp", "__global__ __CUDACC__")]), "__global__ 1");
    assert_eq!(alone("INT_MAX EXIT_FAILURE CUDART_VERSION __FILE__"), "2147483647 1 13000 \"/p/main.cu\"");
    assert_eq!(alone("#if true and not false\na\n#endif"), "a");
}

#[test]
fn toolkit_headers_define_their_guards() {
    let test = "#ifdef __DRIVER_TYPES_H__\nyes\n#endif\n";
    assert_eq!(first(&[("/a.cpp", &format!("{test}#include <cuda_runtime.h>\n{test}"))]), "yes");
}

#[test]
fn cuda_names_are_left_as_they_are() {
    let defines = "#define __global__\n#define __launch_bounds__(n)\n#define NULL 0\n";
    assert_eq!(
        alone(&format!("{defines}__global__ __launch_bounds__(1) NULL")),
        "__global__ __launch_bounds__ ( 1 ) NULL"
    );
    assert_eq!(
        alone("#define cudaFree hipFree\n#define cuMemFree cuMemFree_v2\ncudaFree cuMemFree"),
        "cudaFree cuMemFree"
    );
    assert_eq!(
        alone("#define cudaMalloc cudaMallocManaged\n#define gpuFree cudaFree\ncudaMalloc gpuFree"),
        "cudaMallocManaged cudaFree"
    );
}

#[test]
fn only_the_device_view_has_an_architecture() {
    let files = [("/p/a.cu", "#ifdef __CUDA_ARCH__\n__CUDA_ARCH__\n#else\nhost\n#endif")];
    for (line, architecture) in [("", "900"), ("-D__CUDA_ARCH__=700", "700")] {
        let sources = with_flags(&files, for_all(line));
        assert_eq!(spelled(&expansion(&sources, "/p/a.cu")), "host");
        assert_eq!(spelled(&sources.preprocess(sources.files()[0], View::Device).unwrap()), architecture);
    }
}

#[test]
fn dependence_on_the_view_follows_macros() {
    let depends = |text: &str| {
        let header = "#if __CUDA_ARCH__ > 0\n#define FAST 1\n#include \"device.h\"\n#endif\n\
                      #ifdef FAST\n#define SYNC sync\n#endif\n#define PLAIN 1";
        let text = format!("#include \"a.h\"\n{text}");
        let sources = Sources::from_memory(&[("/a.cu", &text), ("/a.h", header), ("/device.h", "#define DEEP 1")]);
        expansion(&sources, "/a.cu").depends_on_view
    };
    assert!(!depends("PLAIN\n#if PLAIN\nb\n#endif"));
    for text in ["FAST", "SYNC", "DEEP", "#ifndef FAST\nb\n#endif", "#if __CUDA_ARCH__\nb\n#endif"] {
        assert!(depends(text), "{text}");
    }
}
