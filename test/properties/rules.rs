//! Each example in docs/oacc-rules.md breaks its rule as shown, and its repair breaks none.

use std::fs;

use crate::shell;

/// The example with the lines marked `mark`, as a whole module.
fn variant(diff: &str, mark: char, header: &str) -> String {
    let kept = diff.lines().filter_map(|line| line.strip_prefix([' ', mark]));
    let text = Vec::from_iter(kept).join("\n");
    if text.contains("func.func") { text } else { format!("{header}{text}\nreturn\n}}") }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let (_, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in {text}"));
    rest.split_once(end).map_or(rest, |(inside, _)| inside)
}

pub fn each_documented_rule_is_broken_and_repaired_by_its_example() {
    let page = fs::read_to_string(shell::repository().join("docs/oacc-rules.md")).unwrap();
    let header = between(&page, "```mlir\n", "```");
    let folder = tempfile::tempdir().unwrap();
    let sections = Vec::from_iter(page.split("\n### ").skip(1));
    assert!(sections.len() > 60);
    for section in sections {
        let (rule, diff) = (between(section, "`", "`"), between(section, "```diff\n", "```"));
        let (severity, status) =
            if section.contains("\nError. ") { ("error", 1) } else { ("warning", 0) };
        let run = |mark, command: &str| {
            fs::write(folder.path().join("example.mlir"), variant(diff, mark, header)).unwrap();
            shell::run(command, folder.path()).unwrap_or_else(|failure| panic!("{rule}: {failure}"))
        };
        let said = run(
            '-',
            &format!("exits {status} pragmata-opt example.mlir --oacc-check 2>&1 >/dev/null"),
        );
        let names_rule = |line: &str| {
            line.contains(&format!(": {severity}: ")) && line.ends_with(&format!("[{rule}]"))
        };
        assert!(said.lines().any(names_rule) && said.contains(": note: "), "{rule}:\n{said}");
        assert_eq!(
            run('+', "pragmata-opt example.mlir --pragmata-to-llvm 2>&1 >/dev/null"),
            "",
            "{rule}"
        );
    }
}
