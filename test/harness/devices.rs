//! Tests that need a device. Without it they are reported as ignored, unless `CI` is set.

use std::env;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::shell;

pub const ALL: [&str; 3] = ["vulkan", "opencl", "cuda"];

pub fn trial(
    name: &str,
    device: &str,
    test: impl FnOnce() -> Result<(), Failed> + Send + 'static,
) -> Trial {
    static LISTING: LazyLock<String> =
        LazyLock::new(|| shell::run("pragmata targets", &env::temp_dir()).unwrap_or_default());
    let is_usable = |line: &str| {
        line.trim_start().starts_with(&format!("{device}:"))
            && !line.contains(": none")
            && !line.contains("unusable")
    };
    let is_there = match device {
        "cuda" => shell::run("command -v ptxas", &env::temp_dir()).is_ok(),
        _ => LISTING.lines().any(is_usable),
    };
    let is_skipped = env::var_os("CI").is_none() && !is_there;
    Trial::test(format!("{name} on {device}"), test).with_ignored_flag(is_skipped)
}
