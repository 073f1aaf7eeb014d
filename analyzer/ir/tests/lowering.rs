//! Lowers the function `f` of small programs, and looks at what the body spells out.

use cuda_lint_ir::{Body, Program};
use cuda_lint_models::{HEADERS, Models};
use cuda_lint_preprocess::{Sources, View};
use cuda_lint_sema::{Project, Unit};

const GUARD: &str = "struct G { G(int n = 3); G(const G &); ~G(); int get(); };";

fn with_body<T>(text: &str, look: impl FnOnce(&Body, String) -> T) -> T {
    with_view(text, View::Host, look)
}

fn with_view<T>(text: &str, view: View, look: impl FnOnce(&Body, String) -> T) -> T {
    let sources = Sources::from_memory(&[("/test.cu", text)]);
    let (project, models, file) = (Project::new(&sources, HEADERS), Models::default(), sources.files()[0]);
    let unit = Unit::new(&project, file);
    let program = Program::new(&unit, &models);
    let function = unit.functions_of(file, &mut |function| function.name.last().name == "f").remove(0);
    let body = program.body(program.declared(&function), view).unwrap();
    for (id, block) in body.blocks.iter().enumerate() {
        for target in block.exit.targets().into_iter().filter(|target| *target <= id) {
            assert!(
                body.blocks[target].header_of.as_ref().is_some_and(|it| it.end > id),
                "{id} jumps back to {target}"
            );
        }
    }
    look(&body, program.display(&body))
}

/// The instructions that start with one of the words, without their registers.
fn lines(text: &str, words: &[&str]) -> Vec<String> {
    let shown = with_body(text, |_, shown| shown);
    let bare = shown.lines().map(|line| line.split_once(" = ").map_or(line, |it| it.1).trim());
    bare.filter(|line| words.iter().any(|word| line.starts_with(word))).map(String::from).collect()
}

fn callees(text: &str) -> Vec<String> {
    let calls = lines(text, &["call", "virtual", "model", "unseen", "indirect"]);
    calls.iter().map(|line| line.split('(').next().unwrap().trim_start_matches("call ").to_string()).collect()
}

#[test]
fn default_arguments_are_passed() {
    assert_eq!(lines(&format!("{GUARD} void f() {{ G g; }}"), &["call"]), ["call G(g, 3)", "call ~G(g)"]);
}

#[test]
fn a_temporary_ends_with_its_statement_unless_a_reference_holds_it() {
    let text = format!("{GUARD} void next(); void f() {{ G(1).get(); const G &kept = G(2); next(); }}");
    assert_eq!(callees(&text), ["G", "get", "~G", "G", "next", "~G"]);
}

#[test]
fn every_way_out_of_a_scope_runs_its_destructors() {
    let text = "void f(int n) { for (;;) { G g; if (n == 1) break; if (n == 2) continue; if (n == 3) goto out; if (n) return; } out:; }";
    assert_eq!(lines(&format!("{GUARD} {text}"), &["call ~G"]).len(), 5);
}

#[test]
fn a_returned_local_is_not_copied_or_destroyed() {
    assert_eq!(callees(&format!("{GUARD} G f() {{ G g; return g; }}")), ["G"]);
}

#[test]
fn a_class_taken_by_value_is_copied_and_destroyed_by_the_caller() {
    assert_eq!(callees(&format!("{GUARD} void take(G); void f(G &g) {{ take(g); }}")), ["G", "take", "~G"]);
}

#[test]
fn a_lambda_copies_what_it_captures_by_value() {
    let text = "void f(int a, int b) { auto l = [a, &b] { return a + b; }; }";
    assert_eq!(lines(text, &["copy", "closure"]), ["copy a, a (Bytes)", "closure a, b"]);
}

#[test]
fn a_pack_is_spread_over_parameters() {
    let text = "template <class... A> void all(A... a); void f() { all(1, 2, 3); }";
    assert_eq!(lines(text, &["call"]), ["call all(1, 2, 3)"]);
}

#[test]
fn constants_are_converted_as_their_types_say() {
    assert_eq!(lines("long f() { return -1 < 1u ? 5 : 0u - 1; }", &["return"]), ["return 4294967295"]);
}

#[test]
fn a_conversion_operator_is_a_call() {
    let text = "struct B { operator float *(); }; void f(B b) { cudaFree(b); }";
    assert_eq!(callees(text), ["operator", "model cudaFree"]);
}

#[test]
fn a_function_of_the_project_goes_before_a_model() {
    assert_eq!(
        callees("namespace own { void free(void *) {} } void f(void *p) { own::free(p); free(p); }"),
        ["free", "model free"]
    );
}

#[test]
fn a_handler_is_a_side_path() {
    let text = "void work(); void f(int *p) { try { work(); } catch (...) { cudaFree(p); } }";
    assert_eq!(
        lines(text, &["call", "model", "stop"]),
        ["call work()", "model cudaFree(%0)", "stop Exception", "stop Exception"]
    );
}

#[test]
fn a_loop_knows_what_it_assigns() {
    with_body("void f(int n, int up, int down) { again: up += 2; down--; if (up < n) goto again; }", |body, _| {
        let around = body.blocks.iter().find_map(|block| block.header_of.as_ref()).unwrap();
        assert_eq!((&around.assigned[..], &around.rising[..]), (&[1, 2][..], &[1][..]));
    });
}

#[test]
fn a_loop_tells_its_test_from_its_body() {
    with_body("void g(); void f(int a, int b) { while (a || b) g(); }", |body, shown| {
        let around = body.blocks.iter().find_map(|block| block.header_of.as_ref()).unwrap();
        assert!(shown.contains(&format!("{}:\n  call g()", around.body)), "{shown}");
    });
}

#[test]
fn a_constant_is_not_captured() {
    assert_eq!(
        lines("void f(int a) { const int n = 4; auto l = [&] { return a + n; }; }", &["closure"]),
        ["closure a"]
    );
}

#[test]
fn code_that_nothing_reaches_is_dropped() {
    assert_eq!(callees("void a(); void b(); void f() { if constexpr (sizeof(int) == 2) a(); return; b(); }"), [""; 0]);
}

#[test]
fn a_model_takes_what_the_overloads_of_the_project_do_not() {
    let own = "float2 fminf(float2 a, float2 b) { return a; } float3 fminf(float3 a, float3 b) { return a; }";
    assert_eq!(
        callees(&format!("{own} void f(float2 v) {{ fminf(v, v); fminf(v.x, v.y); }}")),
        ["fminf", "model fminf"]
    );
}

#[test]
fn an_intrinsic_goes_before_the_stand_in_of_a_project() {
    assert_eq!(callees("int __any(int v) { return v; } void f() { __any(1); }"), ["model __any"]);
}

#[test]
fn a_namespace_in_use_goes_before_that_of_a_model() {
    let text = "namespace own { namespace thrust { void run(); } } using namespace own; void f() { thrust::run(); }";
    assert_eq!(callees(text), ["run"]);
}

#[test]
fn a_class_that_hands_out_shared_memory_is_its_primary_template() {
    let text = "template <class T> struct S { T *get() { extern __shared__ int raw[]; return (T *)raw; } };
        template <> struct S<double> { double *get(); };
        template <class T> void f() { S<T>().get(); }";
    assert_eq!(callees(text), ["get"]);
    assert_eq!(callees(&text.replace("extern __shared__", "static")), ["unseen ", "unseen get"]);
}

#[test]
fn a_half_is_read_where_it_is_converted_on_the_device() {
    let text = "float f(half *h) { return h[1]; }";
    assert!(with_view(text, View::Device, |_, shown| shown.contains("float = unseen operator(%1)")));
}

#[test]
fn a_vector_is_read_where_it_is_chosen_on_the_device() {
    let text = "float f(float2 *a, float2 *b, bool c) { return (c ? *a : *b).x; }";
    assert_eq!(with_view(text, View::Device, |_, shown| shown.matches("copy").count()), 2);
}
