//! CUDA in the strings of Python files.

use crate::programs::*;
use crate::sandbox::{NOTHING, Sandbox, as_unicode};

/// A script in which `@` is a literal with a fault, three lines below its start.
fn script(template: &str) -> Sandbox {
    Sandbox::bare().with("a.py", template.replace('@', &format!("r'''{}'''", program(TOUCH))))
}

#[test]
fn each_compiler_is_given_a_literal_or_a_constant() {
    for template in [
        "load_inline('m', '', @)",
        "torch.utils.cpp_extension.load_inline(name='m', cpp_sources=['void f();'], cuda_sources=['', @])",
        "load_inline('m', cpp_sources=@, cuda_sources=None)",
        "cp.RawKernel(@, 'run')",
        "cupy.RawModule(code=@)",
        "SourceModule(@).get_function('run')",
        "SRC = @\nfrom cupy import RawKernel as K\nK(SRC, 'run')",
        "SRC: str = @\ndef later():\n    return RawModule(code=SRC)",
        "SRC = (@)\nOTHER = SRC\nif ok:\n    RawModule(code='// a\\n' + OTHER)",
        "SRC = textwrap.dedent(@).strip()\nSourceModule('\\n'.join(['', SRC]))",
        "SRC = @\nSRC += '// more'\nSourceModule(SRC)\nSRC = ''\nSourceModule(SRC)",
        "SRC = @\nSourceModule(SRC)\nSourceModule(SRC + '// more')\nSourceModule(SRC)",
        "SRC = @\ndef load(cuda, cpp=''):\n    return load_inline('m', [cpp], [cuda])\nload(SRC)",
        "class A: SRC = @\nSourceModule(A.SRC)",
        "mod = SourceModule(@)\nprint 'Python 2'",
    ] {
        let run = script(template).run("--format concise");
        assert_eq!(run.stdout.lines().count(), 1, "{template}\n{}{}", run.stdout, run.stderr);
        assert!(!run.exits(1).prints("a.py:4:5: ").stderr.contains("string"), "{template}");
    }
    let method = "class A:\n    SRC = @\n    def f(self):\n        self.m = SourceModule(self.SRC)";
    assert_eq!(script(method).places(""), ["a.py:5"]);
}

#[test]
fn a_string_that_is_built_at_run_time_is_passed_over_and_counted() {
    for template in [
        "SourceModule(@ % values)",
        "SourceModule(@.replace('1', n))",
        "SourceModule(f'int n = {n};' @)",
        "SourceModule(prefix + @)",
        "SourceModule(open('a.cu').read())",
        "SRC = @\ndef f(SRC):\n    SourceModule(SRC)",
        "SRC = @\nif other:\n    SRC = other\nSourceModule(SRC)",
        "SRC = @\nfor SRC in sources:\n    SourceModule(SRC)",
        "SRC = @\n[SourceModule(SRC) for SRC in sources]",
        "SRC = @\nwith open('a') as SRC:\n    SourceModule(SRC)",
        "SRC = @\nfrom other import SRC\nSourceModule(SRC)",
        "SRC = @\nwhile more:\n    SourceModule(SRC)\n    SRC = next()",
        "SRC = @\ndef f():\n    global SRC\n    SRC = 1\nf()\nSourceModule(SRC)",
        "SRC = @\ndef f():\n    SourceModule(SRC)\nSRC = other",
        "ALL = [@]\nALL.insert(0, other)\nload_inline('m', '', ALL)",
        "load_inline(**options)",
    ] {
        let run = script(template).run("");
        assert!(run.code == 0 && run.stderr.contains("1 Python string"), "{template}\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_kernel_that_goes_to_an_unknown_function_is_listed() {
    for argument in ["K", "prefix + K", "K.replace('a', b)", "src=K % n"] {
        let sandbox = script(&format!("K = '__global__ void k() {{}}'\nprint(K)\nutils.load_cuda({argument})"));
        sandbox.run("").exits(0).says("1 Python string");
        sandbox.run("coverage").prints("is not followed").prints("a.py:3:").prints("`load_cuda`");
    }
}

#[test]
fn a_model_counts_as_used_if_only_a_script_calls_it() {
    let config = "[[models.allocate]]\nname = 'take'\nspace = 'device'";
    let sandbox = script("SourceModule('void f() { float* d = (float*)take(); d[0] = 1; }')").with("b.cu", "");
    assert!(!sandbox.with("cuda-lint.toml", config).run("").exits(1).stderr.contains("matches no call"));
}

#[test]
fn other_strings_and_files_are_left_alone() {
    for template in ["SRC = @\n# SourceModule(SRC)", "def load_inline(a, b, c): pass\nload_inline(1, 2, @)", "x = (@"] {
        script(template).with("b.cu", "").run("").exits(0).says("Checked 1 file: no findings.\n");
    }
}

#[test]
fn places_are_those_of_the_script_whatever_it_escapes() {
    let escaped = format!("puts(\\\"é\\\\n\\\");\\t{TOUCH}");
    let text = format!("x = 1\nSourceModule(\"\"\"\\\n{}\"\"\")\n", program(&escaped));
    for saved in as_unicode(&text) {
        let found = Sandbox::repository().with("a.py", saved).run("--format json").exits(1).json()[0].take();
        let column = 5 + escaped.chars().count() - TOUCH.len();
        assert_eq!(found["start"], serde_json::json!({ "line": 6, "column": column }));
        assert_eq!((&found["related"][0]["path"], &found["related"][0]["start"]["line"]), (&"a.py".into(), &5.into()));
    }
    let lines = String::from_iter(program(TOUCH).lines().map(|line| format!("  '{line}\\n'  # why\n")));
    assert_eq!(Sandbox::repository().with("a.py", format!("SourceModule(\n{lines})")).places(""), ["a.py:5"]);
    let doubled = program(TOUCH).replace('{', "{{").replace('}', "}}");
    assert_eq!(Sandbox::repository().with("a.py", format!("SourceModule(f'''{doubled}''')")).places(""), ["a.py:4"]);
}

#[test]
fn options_and_includes_count() {
    let call =
        |options: &str| format!("RawModule(code='''#include \"n.h\"\n{}''', options={options})", faulty_at_level_two());
    let sandbox = Sandbox::repository().with("a.py", call("('-DLEVEL=2',)")).with("b.py", call("('-D', 'LEVEL=1')"));
    assert_eq!(sandbox.places(""), ["a.py:6"]);
    let sandbox = Sandbox::repository().with("a.py", call("('-Iinc',)")).with("inc/n.h", "#define LEVEL 2");
    assert_eq!(sandbox.places("--affected inc/n.h"), ["a.py:6"]);
    assert_eq!(sandbox.with("other.py", "").places("--affected other.py"), NOTHING);
}

#[test]
fn fixes_and_comments_are_written_into_the_string() {
    let long = |body: &str| format!("SourceModule('''{}''')\n", program(body));
    let sandbox = Sandbox::repository().with("a.py", long(BAD_COPY));
    sandbox.run("--fix").exits(0);
    assert_eq!(sandbox.read("a.py"), long(GOOD_COPY));
    sandbox.write("a.py", long(TOUCH));
    sandbox.run("--add-ignores").exits(0);
    assert_eq!(sandbox.read("a.py"), long(&format!("// cuda-lint: ignore[{HOST_ACCESS}]\n    {TOUCH}")));

    let short = |body: &str| format!("SourceModule('{}')\n", program(body).replace('\n', "\\n"));
    sandbox.write("a.py", short(TOUCH));
    sandbox.run("--add-ignores").exits(0);
    assert_eq!(sandbox.read("a.py"), short(&format!("/* cuda-lint: ignore[{HOST_ACCESS}] */ {TOUCH}")));
}

#[test]
fn the_config_the_baseline_and_since_know_the_script() {
    let sandbox = script("SourceModule(@)").committed();
    assert_eq!(sandbox.places("--exclude a.py"), NOTHING);
    sandbox.run("--write-baseline known.json").exits(0);
    assert!(sandbox.read("known.json").contains(r#""path":"a.py""#));
    sandbox.write("a.py", format!("RawModule(code='''{}''')\n{}", function("added", BAD_COPY), sandbox.read("a.py")));
    for known in ["--baseline known.json", "--since HEAD"] {
        assert_eq!(sandbox.rules(known), [ADDRESS]);
    }
    assert_eq!(sandbox.with("cuda-lint.toml", "per-path-ignores.'*.py' = ['all']").places(""), NOTHING);
}

#[test]
fn extreme_python_is_skipped_with_its_limit() {
    for (text, limit) in [
        (format!("a = 'x'\n{}SourceModule(a)", "a = a + a\n".repeat(60)), "16 MiB in all"),
        (format!("{}SourceModule(''){}", "[".repeat(5000), "]".repeat(5000)), "levels of nesting"),
        (format!("SourceModule(''){}", " ".repeat(5 << 20)), "4 MiB of Python"),
    ] {
        Sandbox::repository().with("a.py", text).run("").exits(0).says("a.py: skipped this file").says(limit);
    }
}
