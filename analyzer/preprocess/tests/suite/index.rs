//! The identifier index and builtin headers.

use cuda_lint_preprocess::{MacroNames, Sources, Symbol, View};

use crate::support::*;

fn symbols(names: &str) -> Vec<Symbol> {
    names.split(' ').map(Symbol::from).collect()
}

#[test]
fn indexes_code_but_not_comments_or_strings() {
    let text = "#include <header.h>\n#define M(p) body(p)\n#if 0\ndead\n#endif\nf(\"string\", f, 1e5f); // comment";
    let sources = Sources::from_memory(&[("/b.cu", text), ("/a.cu", "f")]);
    let (a, b) = (id(&sources, "/a.cu"), id(&sources, "/b.cu"));
    assert_eq!(sources.files(), [a, b]);
    assert_eq!(sources.identifiers(b), symbols("M p body dead f"));
    assert_eq!(sources.files_mentioning("f".into()), [a, b]);
    assert_eq!(sources.files_mentioning("comment".into()), []);
    assert!(sources.mentions(b, "dead".into()) && !sources.mentions(a, "dead".into()));
    assert_eq!(sources.macro_names(b), [MacroNames { name: "M".into(), identifiers: symbols("body") }]);
}

#[test]
fn builtins_stay_outside_the_project() {
    let sources = Sources::from_memory(&[("/a.cu", "#include \"model.h\"\nN")]);
    let builtin = sources.add_builtin("model.h", "#define N 1\nint modelled = N;");
    assert_eq!(sources.add_builtin("model.h", ""), builtin);
    assert!(sources.is_builtin(builtin) && !sources.is_builtin(sources.files()[0]));
    assert_eq!(sources.files().len(), 1);
    assert_eq!(sources.files_mentioning("modelled".into()), []);
    assert_eq!(spelled(&sources.preprocess(builtin, View::Host).unwrap()), "int modelled = 1 ;");
    assert_eq!(spelled(&expansion(&sources, "/a.cu")), "N");
}
