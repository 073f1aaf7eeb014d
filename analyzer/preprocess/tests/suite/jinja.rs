use crate::support::{alone, expansion};
use cuda_lint_preprocess::Sources;

#[test]
fn variables_are_false_and_loops_run_once() {
    let branches = "{% if a %} x {% elif not b and (c or d != 1) %} y {%- else -%} z {% endif %}";
    assert_eq!(alone(branches), "y");
    assert_eq!(alone("{% if a %} {% if not b %} x {% else %} y {% endif %} {% else %} z {% endif %}"), "z");
    assert_eq!(alone("{% for t in u %} x {% endfor %} {% macro m() %} y {% endmacro %} {# it's #} z"), "x z");
}

#[test]
fn what_is_inserted_is_an_unknown_name_or_statement() {
    assert_eq!(alone("{% set a = 1 %} f_{{a}}({{ 8 // b }});\n{{c}}\nx"), "f___a__ ( ___8____b___ ) ; __c_ ; x");
}

#[test]
fn a_line_of_tags_does_not_end_a_macro() {
    assert_eq!(alone("#define M a \\\n{%- if x %}\n b \\\n{%- else %}\n c \\\n{%- endif %}\n d\nM e"), "a c d e");
}

#[test]
fn a_branch_that_is_not_taken_counts_as_left_out() {
    let sources = Sources::from_memory(&[("/p/a.cu", "{% if a %} k<<<1, 1>>>(p); {% endif %}")]);
    let [branch] = &expansion(&sources, "/p/a.cu").left_out[..] else { panic!("one branch") };
    assert_eq!((branch.launches, &branch.identifiers[..]), (1, &["k".into(), "p".into()][..]));
}

#[test]
fn tags_in_comments_and_literals_make_no_template() {
    assert_eq!(alone("// {% if a %}\nR\"({% if a %})\" {{1}}"), "R\"({% if a %})\" { { 1 } }");
}
