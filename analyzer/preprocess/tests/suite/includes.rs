//! Finding headers, splicing them in, and preprocessing them where they are included.

use cuda_lint_preprocess::{ProjectFlags, Sources};

use crate::support::*;

/// Which of `headers` the file `/p/app/src/main.cu` gets for `#include written`.
fn found(written: &str, headers: &[&str], line: &str) -> Option<String> {
    let main = format!("#include {written}");
    let mut files = vec![("/p/app/src/main.cu", main.as_str())];
    files.extend(headers.iter().map(|&path| (path, path)));
    let sources = with_flags(&files, for_all(line));
    sources.included(id(&sources, files[0].0)).first().map(|&file| sources.path(file).display().to_string())
}

#[test]
fn looks_beside_then_on_the_path_then_nearest() {
    let headers = ["/p/app/src/a.h", "/outside/a.h", "/p/app/include/a.h", "/p/other/a.h"];
    for skipped in 0..headers.len() {
        assert_eq!(found("\"a.h\"", &headers[skipped..], "-I/outside").unwrap(), headers[skipped]);
    }
    assert_eq!(found("<a.h>", &headers, "-I/outside").unwrap(), "/outside/a.h");
    assert_eq!(found("<lib/a.h>", &["/p/app/a.h", "/p/x/lib/a.h"], "").unwrap(), "/p/x/lib/a.h");
    assert_eq!(found("\"../../../outside/./a.h\"", &headers, "").unwrap(), "/outside/a.h");
}

#[test]
fn takes_windows_spellings() {
    assert_eq!(found(r#""..\Util\Timer.H""#, &["/p/app/util/timer.h"], "").unwrap(), "/p/app/util/timer.h");
    assert_eq!(found("\"A.h\"", &["/p/app/src/a.h", "/p/app/src/sub/A.h"], "").unwrap(), "/p/app/src/a.h");
}

#[test]
fn an_ambiguous_header_is_missing_unless_all_are_copies() {
    assert_eq!(found("\"a.h\"", &["/p/one/a.h", "/p/two/a.h"], ""), None);
    let copy = "#define A 1";
    assert_eq!(first(&[("/app/m.cu", "#include \"a.h\"\nA"), ("/one/a.h", copy), ("/two/a.h", copy)]), "1");
}

#[test]
fn system_headers_are_not_the_projects() {
    assert_eq!(found("<string.h>", &["/p/app/src/string.h"], ""), None);
    assert_eq!(found("\"cuda.h\"", &["/p/vendors/cuda.h"], ""), None);
    assert_eq!(found("\"cuda_runtime.h\"", &["/p/app/src/cuda_runtime.h"], ""), None);
    assert_eq!(found("\"cuda.h\"", &["/p/app/src/cuda.h"], "").unwrap(), "/p/app/src/cuda.h");
}

#[test]
fn each_file_has_its_own_include_path() {
    let main = "#include \"../shared.h\"\nA";
    let files = [
        ("/p/a/m.cu", main),
        ("/p/b/m.cu", main),
        ("/p/shared.h", "#include <x.h>"),
        ("/one/x.h", "#include_next <x.h>"),
        ("/two/x.h", "#define A two"),
        ("/three/x.h", "#define A three"),
    ];
    let per_file = [("/p/a/m.cu".into(), flags("-I/one -I/two")), ("/p/b/m.cu".into(), flags("-I/three"))].into();
    let sources = with_flags(&files, ProjectFlags { per_file, ..ProjectFlags::default() });
    assert_eq!(spelled(&expansion(&sources, "/p/a/m.cu")), "two");
    assert_eq!(spelled(&expansion(&sources, "/p/b/m.cu")), "three");
}

#[test]
fn lists_live_includes_once_in_order() {
    let main = "#include \"z.h\"\n#if 0\n#include \"dead.h\"\n#endif\n#include \"b.h\"\n\
                #ifdef __CUDA_ARCH__\n#include \"device.h\"\n#endif";
    let sources = Sources::from_memory(&[
        ("/m.cu", main),
        ("/z.h", "#pragma once\n#include \"b.h\""),
        ("/b.h", "#ifndef B\n#define B\n#include \"z.h\"\n#endif"),
        ("/dead.h", ""),
        ("/device.h", ""),
    ]);
    assert_eq!(sources.included(id(&sources, "/m.cu")), ["/z.h", "/b.h", "/device.h"].map(|path| id(&sources, path)));
    assert_eq!(sources.included(id(&sources, "/b.h")), [id(&sources, "/z.h")]);
}

#[test]
fn splices_only_within_a_declaration() {
    let around =
        |before: &str| first(&[("/a.cu", &format!("{before}\n#include \"x.inc\"\nX")), ("/x.inc", "#define X 1\nx")]);
    for before in ["", "namespace a::b {", "extern \"C\" {", "namespace { void f() { }"] {
        assert!(!around(before).ends_with("x 1") && around(before).ends_with('1'), "{before}");
    }
    for before in ["void f() {", "using namespace a; struct S {", "namespace a { int t[] = {", "auto s ="] {
        assert!(around(before).ends_with("x 1"), "{before}");
    }
}

#[test]
fn spliced_tokens_keep_their_file() {
    let sources = Sources::from_memory(&[("/a.cu", "{\n#include \"x.h\"\n}"), ("/x.h", "x")]);
    let files = expansion(&sources, "/a.cu").tokens.iter().map(|token| token.span.file).collect::<Vec<_>>();
    assert_eq!(files, ["/a.cu", "/x.h", "/a.cu"].map(|path| id(&sources, path)));
}

#[test]
fn a_header_gets_its_nearest_includers_macros() {
    let near = "#define N 1\nint a;\n#include \"kernel.cu\"\n#define LATE 2";
    let far = "#define N 3\n#include \"../z/kernel.cu\"";
    assert_eq!(first(&[("/z/kernel.cu", "N LATE"), ("/z/main.cu", near), ("/a/main.cu", far)]), "1 LATE");
    let default = "#ifndef N\n#define N 0\n#endif\nN";
    assert_eq!(
        first(&[("/k.h", default), ("/mid.h", "#include \"k.h\""), ("/m.cu", "#define N 1\n#include \"mid.h\"")]),
        "1"
    );
}

#[test]
fn the_includers_macros_reach_the_headers_includes() {
    let types = "#pragma once\n#ifdef WIDE\n#define REAL double\n#else\n#define REAL float\n#endif";
    let main = "#define WIDE\n#include \"types.h\"\n#include \"k.h\"";
    let sources = Sources::from_memory(&[("/k.h", "#include \"types.h\"\nREAL"), ("/types.h", types), ("/m.cu", main)]);
    assert_eq!(spelled(&expansion(&sources, "/k.h")), "double");
    assert_eq!(sources.included(id(&sources, "/k.h")), [id(&sources, "/types.h")]);
}

#[test]
fn a_dead_include_gives_no_context() {
    let dead = "#define N 1\n#if 0\n#include \"k.h\"\n#endif";
    assert_eq!(first(&[("/k.h", "N"), ("/a.cu", dead), ("/b.cu", "#define N 2\n#include \"k.h\"")]), "2");
}

#[test]
fn the_order_of_calls_changes_nothing() {
    let files = [
        ("/a.cu", "#define N 1\n#include \"k.h\"\n#ifdef GPU\ncudaFree M\n#endif"),
        ("/b.cu", "#define N 2\n#include \"k.h\"\nM __COUNTER__"),
        ("/k.h", "#define M N\n#ifdef GPU\nN\n#endif"),
    ];
    let shared = Sources::from_memory(&files);
    shared.build_index();
    for (path, _) in files.iter().rev() {
        assert_eq!(expansion(&shared, path), expansion(&Sources::from_memory(&files), path));
    }
}
