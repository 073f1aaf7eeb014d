use cuda_lint_preprocess::Sources;
use cuda_lint_sema::{Argument, Entity, Project, Selection, Type, Unit};

/// Runs a check on the unit of the first file.
fn with_unit<T>(files: &[(&str, &str)], check: impl for<'p> FnOnce(&Unit<'p>) -> T) -> T {
    let sources = Sources::from_memory(files);
    let project = Project::new(&sources, &[]);
    check(&Unit::new(&project, sources.id(files[0].0.as_ref()).unwrap()))
}

/// The spelling and size of the type that the code names `X`.
fn x_of(code: &str) -> (String, Option<u64>) {
    with_unit(&[("/p/a.cu", code)], |unit| match unit.lookup_name("X".into(), unit.root_scope()) {
        Entity::Type(ty) => (unit.spell(ty), unit.size_of(ty)),
        other => panic!("X is {other:?}"),
    })
}

/// The file and the parameters of the body that `f(int)` reaches.
fn callee_of_f(files: &[(&str, &str)]) -> Option<(String, Vec<String>)> {
    with_unit(files, |unit| {
        let Entity::Functions(overloads, _) = unit.lookup_name("f".into(), unit.root_scope()) else { return None };
        let Selection::One(instance) = unit.select(&overloads, None, &[Argument::value(Type::INT)]) else {
            return None;
        };
        let path = unit.project().sources().path(instance.file).display().to_string();
        instance.function.body.as_ref().map(|_| (path, instance.params.iter().map(|ty| unit.spell(*ty)).collect()))
    })
}

#[test]
fn fields_are_padded_to_their_alignment() {
    assert_eq!(x_of("struct X { char a; double b; short c[3]; };").1, Some(24));
    assert_eq!(x_of("union X { char a[5]; int b; };").1, Some(8));
}

#[test]
fn a_member_of_unknown_type_makes_the_size_unknown() {
    assert_eq!(x_of("struct X { int a; Missing b; };").1, None);
}

#[test]
fn array_lengths_come_from_enums_constants_and_constexpr_calls() {
    let code =
        "enum { A = 2, B }; const int C = B * 2; constexpr int twice(int n) { return 2 * n; } typedef int X[twice(C)];";
    assert_eq!(x_of(code), ("int[12]".into(), Some(48)));
}

#[test]
fn the_most_specialised_template_is_chosen() {
    let templates = "template <class T> struct S { typedef char type; };
        template <class T> struct S<T *> { typedef T type; };
        template <> struct S<int *> { typedef double type; };";
    for (argument, expected) in [("int", "char"), ("float *", "float"), ("int *", "double")] {
        assert_eq!(x_of(&format!("{templates} typedef S<{argument}>::type X;")).0, expected);
    }
}

#[test]
fn endless_template_recursion_is_unknown() {
    assert_eq!(
        x_of("template <int N> struct S { typedef typename S<N + 1>::type type; }; typedef S<0>::type X;").1,
        None
    );
}

#[test]
fn a_derived_class_sees_its_base_by_name() {
    assert_eq!(
        x_of("struct B { B(int); long n; }; struct D : B { typedef B Base; }; typedef D::Base X;"),
        ("B".into(), Some(8))
    );
}

#[test]
fn an_exact_overload_beats_a_conversion_and_a_template() {
    let code = "void f(double) {} template <class T> void f(T *) {} void f(int) {}";
    assert_eq!(callee_of_f(&[("/p/a.cu", code)]).unwrap().1, ["int"]);
}

#[test]
fn a_prototype_reaches_the_nearest_definition() {
    let files =
        [("/p/one/main.cu", "void f(int);"), ("/p/two/f.cu", "void f(int) {}"), ("/p/one/f.cu", "void f(int) {}")];
    assert_eq!(callee_of_f(&files).unwrap().0, "/p/one/f.cu");
}

#[test]
fn two_equally_near_definitions_are_unknown() {
    assert_eq!(
        callee_of_f(&[
            ("/p/main.cu", "void f(int);"),
            ("/p/cpu.cu", "void f(int) {}"),
            ("/p/gpu.cu", "void f(int) {}")
        ]),
        None
    );
}
