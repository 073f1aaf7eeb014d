//! The page of real bugs claims no more than a GPU showed.

use std::collections::BTreeSet;

use serde_json::Value;

#[test]
fn each_listed_bug_was_confirmed_in_a_kernel_of_its_own() {
    let recorded: Value = serde_json::from_str(include_str!("../reproduced.json")).unwrap();
    let section = include_str!("../../docs/real-bugs.md").split("\n## ").nth(1).unwrap();
    let mut kernels = BTreeSet::new();
    for row in section.lines().filter(|line| line.starts_with('|')).skip(2) {
        let cells = Vec::from_iter(row.split('|').map(|cell| cell.trim_matches([' ', '`'])));
        let (path, line) = cells[2].rsplit_once(':').unwrap();
        let (path, line) = (format!("{}/{path}", cells[1]), line.parse::<u64>().unwrap());
        let is_it = |it: &&Value| it["path"] == path && it["line"] == line && it["rule"] == cells[3];
        let finding = recorded["findings"].as_array().unwrap().iter().find(is_it).expect(row);
        assert_eq!(finding["verdict"], "confirmed", "{row}");
        assert!(kernels.insert((path, finding["kernel"].to_string())), "{row}");
    }
    assert!(section.contains(&format!("these {} kernels", kernels.len())));
}
