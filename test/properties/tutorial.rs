//! Follows `docs/tutorial.md` as a reader would, and checks that each command prints what the page shows.

use crate::shell;

const PAGE: &str = include_str!("../../docs/tutorial.md");

/// The flag of the commands that need a device.
const ON_DEVICE: &str = "--device vulkan";

struct Step {
    /// The contents of `matmul.mlir` at this point of the page.
    source: String,
    command: &'static str,
    output: &'static str,
}

/// An `mlir` block replaces the kernel or `@main`, a `diff` block edits the kernel, and a `console`
/// block holds commands with their output.
fn steps() -> Vec<Step> {
    let (mut kernel, mut main, mut steps) = (String::new(), "", Vec::new());
    for block in PAGE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').expect("a block names its language") {
            ("mlir", text) if text.contains("@main") => main = text,
            ("mlir", text) => kernel = text.to_owned(),
            ("diff", text) => {
                let [old, new] = ['-', '+'].map(|mark| {
                    let lines = text.split_inclusive('\n');
                    String::from_iter(lines.filter_map(|line| line.strip_prefix([' ', mark])))
                });
                assert_eq!(kernel.matches(&old).count(), 1, "this does not apply:\n{text}");
                kernel = kernel.replace(&old, &new);
            }
            ("console", text) => steps.extend(text.split("$ ").skip(1).map(|session| {
                let (command, output) = session.split_once('\n').expect("a whole line");
                Step { source: format!("{kernel}{main}"), command, output }
            })),
            _ => {}
        }
    }
    steps
}

/// Runs the commands that need a device on `device`, or else all the others.
fn follow(device: Option<&str>) {
    let directory = tempfile::tempdir().expect("a temporary directory");
    let mut steps = steps();
    steps.retain(|step| step.command.contains(ON_DEVICE) == device.is_some());
    assert!(!steps.is_empty(), "no commands were found");
    for Step { source, command, output } in steps {
        std::fs::write(directory.path().join("matmul.mlir"), source).expect("room for a file");
        let command = command.replace(ON_DEVICE, &format!("--device {}", device.unwrap_or("cpu")));
        let setup = device.map_or(String::new(), |name| format!("source use-device {name}"));
        let printed = shell::run(&format!("{setup}\nexec 2>&1\n{command}"), directory.path())
            .unwrap_or_else(|failure| panic!("{failure}"));
        assert!(printed == output, "$ {command}\nprints\n{printed}but the page shows\n{output}");
    }
}

pub fn commands_print_what_the_page_shows() {
    follow(None);
}

pub fn commands_print_what_the_page_shows_on_a_device(device: &str) {
    follow(Some(device));
}
