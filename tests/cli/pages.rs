//! The HTML and Markdown reports.

use crate::programs::*;
use crate::sandbox::Sandbox;
use pulldown_cmark::{Event, Options, Parser, Tag};

pub const MARKUP: &str = r#"</pre></script><img src=x onerror="document.title='run'"> ``` [a](b) &amp; | *a*"#;

/// Two errors and a warning. One has markup on its line and in its file's name.
pub fn project() -> Sandbox {
    let name = if cfg!(unix) { "<b>`\"|[a](b).cu" } else { "`[a](b).cu" };
    let sandbox = Sandbox::repository().with(name, function("odd", &format!("{TOUCH} /* {MARKUP}\n```\n*/")));
    sandbox.write("cuda-lint.toml", format!("severity.{ADDRESS} = 'warning'"));
    sandbox.with("use.cu", CALLER).with("make.cu", ALLOCATOR).with("copy.cu", function("copy", BAD_COPY))
}

#[test]
fn html_has_totals_and_the_path_to_each_finding() {
    let run = project().run("--format html").exits(1).prints("3 findings");
    let page = run.prints(&format!("<td>2</td><td><a href=\"#rule={HOST_ACCESS}\">")).stdout;
    let last = page.rsplit("<article").next().unwrap();
    let [allocation, fault] = ["make.cu:3:5", "<mark>d[0]</mark> = 1;"].map(|part| last.find(part).unwrap());
    assert!(allocation < fault);
    assert!(!["<img", "<b>", "://", "<link"].iter().any(|part| page.contains(part)), "{page}");
    assert_eq!(page.matches("</script>").count(), 1);
    Sandbox::repository().with("a.cu", "").run("--format html").exits(0).prints("no findings");
}

#[test]
fn markdown_keeps_source_text_as_text() {
    let page = project().run("--format markdown").exits(1).prints(&format!("| `{HOST_ACCESS}` | error | 2 |")).stdout;
    let (mut text, mut blocks) = (String::new(), 0);
    for event in Parser::new_ext(&page, Options::all()) {
        match event {
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::Start(Tag::CodeBlock(_)) => blocks += 1,
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis) => {
                panic!("{event:?} in:\n{page}")
            }
            _ => {}
        }
    }
    assert_eq!(blocks, 3);
    assert!(text.contains(MARKUP) && text.contains("[a](b).cu:4:5") && text.contains("make.cu:3:5"), "{text}");
}

#[test]
fn markdown_fits_a_jobs_summary() {
    let body = format!("/* {0} */ {TOUCH} /* {0} */", "a".repeat(300));
    let source = String::from_iter((0..1400).map(|index| function(&format!("f{index}"), &body)));
    let run = Sandbox::repository().with("a.cu", source).run("--format markdown").exits(1);
    assert!(run.prints("| 1400 |").prints("more are left out").stdout.len() < 1 << 20);
}
