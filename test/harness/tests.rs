//! The harness must not pass what it has not checked.

use std::path::Path;

use crate::script;

fn run(text: &str) -> Result<(), String> {
    script::run(Path::new("/a folder/it's.mlir"), text, None)
}

pub fn a_file_needs_a_run_line() {
    assert_eq!(run("// CHECK: anything\n// RUN:"), Err("the file has no RUN line".to_owned()));
    assert_eq!(run("// RUN: true"), Ok(()));
}

pub fn a_missing_tool_fails_even_where_failure_is_expected() {
    assert!(run("// RUN: ! no-such-tool").unwrap_err().contains("not installed: no-such-tool"));
    assert!(run("// RUN: no-such-tool 2>&1 | cat || true").is_err());
    assert!(run("// RUN: not no-such-tool").is_err());
    assert_eq!(run("// RUN: not false"), Ok(()));
}

pub fn any_failure_fails() {
    assert!(run("// RUN: false | cat").is_err());
    assert!(run("// RUN: false; true").is_err());
    assert!(run("// RUN: true\n// RUN: false").is_err());
    assert!(run("// RUN: true \\").is_err());
}

pub fn substitutions_are_single_words() {
    assert_eq!(run("// RUN: test %s = \"/a folder/it's.mlir\" && test %S = '/a folder'"), Ok(()));
    assert_eq!(run("// RUN: printf '%%s' x > %t\n// RUN: test $(cat %t) \\\n// RUN: = x"), Ok(()));
}

pub fn a_device_runs_only_its_own_lines() {
    let text = "// RUN: false\n// DEVICE: test %d = opencl\n// VULKAN: false";
    assert_eq!(script::run(Path::new("a.mlir"), text, Some("opencl")), Ok(()));
    assert!(script::run(Path::new("a.mlir"), text, Some("vulkan")).is_err());
    assert!(
        script::is_for("// VULKAN: true", "vulkan") && !script::is_for("// VULKAN: true", "opencl")
    );
}
