//! Makes a test case of each `.mlir` file in `test/` and `examples/`.

mod script;
mod shell;

use std::path::Path;

fn run_file(path: &Path, text: String) -> datatest_stable::Result<()> {
    // The message is shown as it is, where an error would be shown with its newlines escaped.
    script::run(&path.canonicalize()?, &text).map_err(|message| {
        eprintln!("{message}");
        message.lines().next().unwrap_or_default().into()
    })
}

datatest_stable::harness! {
    { test = run_file, root = "../test", pattern = r"\.mlir$" },
    { test = run_file, root = "../examples", pattern = r"\.mlir$" },
}
