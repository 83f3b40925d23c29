//! The harness must not pass what it has not checked.

use std::path::Path;

use crate::script;

fn run(text: &str) -> Result<(), String> {
    script::run(Path::new("/a folder/it's.mlir"), text)
}

#[test]
fn a_file_needs_a_run_line() {
    assert_eq!(run("// CHECK: anything\n// RUN:"), Err("the file has no RUN line".to_owned()));
    assert_eq!(run("// RUN: true"), Ok(()));
}

#[test]
fn a_missing_tool_fails_even_where_failure_is_expected() {
    assert!(run("// RUN: ! no-such-tool").unwrap_err().contains("not installed: no-such-tool"));
    assert!(run("// RUN: no-such-tool 2>&1 | cat || true").is_err());
    assert!(run("// RUN: not no-such-tool").is_err());
    assert_eq!(run("// RUN: not false"), Ok(()));
}

#[test]
fn any_failure_fails() {
    assert!(run("// RUN: false | cat").is_err());
    assert!(run("// RUN: false; true").is_err());
    assert!(run("// RUN: true\n// RUN: false").is_err());
    assert!(run("// RUN: true \\").is_err());
}

#[test]
fn substitutions_are_single_words() {
    assert_eq!(run("// RUN: test %s = \"/a folder/it's.mlir\" && test %S = '/a folder'"), Ok(()));
    assert_eq!(run("// RUN: printf '%%s' x > %t\n// RUN: test $(cat %t) \\\n// RUN: = x"), Ok(()));
}
