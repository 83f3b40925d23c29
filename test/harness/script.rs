//! The `// RUN:` lines of a test file, which in Fortran are `! RUN:` lines.
//!
//! `%s` is the file, `%S` its folder, `%t` a path that does not exist yet in a folder of the
//! test's own, and `%%` a percent sign. A line that ends in `\` goes on in the next RUN line.
//!
//! `// DEVICE:` lines run once for each device, whose name is `%d`. `// VULKAN:`, `// OPENCL:` and
//! `// CUDA:` lines run for that one, and `// SPIRV:` lines for the first two.

use std::path::Path;

use crate::shell::{self, quote};

/// Whether `text` has lines for `device`.
pub fn is_for(text: &str, device: &str) -> bool {
    parts(text, Some(device)).next().is_some()
}

/// Runs the RUN lines of `text`, which is what `file` holds, or else those for `device`.
pub fn run(file: &Path, text: &str, device: Option<&str>) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    for command in commands(text, device)? {
        let expand = |part: &str| {
            part.replace("%d", device.unwrap_or("%d"))
                .replace("%s", "\0s")
                .replace("%S", "\0S")
                .replace("%t", &quote(&folder.path().join("t")))
                .replace("\0s", &quote(file))
                .replace("\0S", &quote(file.parent().unwrap_or(file)))
        };
        let setup = device.map_or(String::new(), |name| format!("source use-device {name}; "));
        shell::run(
            &(setup + &Vec::from_iter(command.split("%%").map(expand)).join("%")),
            folder.path(),
        )?;
    }
    Ok(())
}

fn parts<'a>(text: &'a str, device: Option<&str>) -> impl Iterator<Item = &'a str> + use<'a> {
    let labels: &[&str] = match device {
        None => &["RUN"],
        Some("vulkan") => &["DEVICE", "SPIRV", "VULKAN"],
        Some("opencl") => &["DEVICE", "SPIRV", "OPENCL"],
        Some(_) => &["DEVICE", "CUDA"],
    };
    let comments = (text.lines().map(str::trim_start))
        .filter_map(|line| line.strip_prefix("//").or(line.strip_prefix('!'))?.split_once(':'));
    comments
        .filter(move |(label, _)| labels.contains(&label.trim_start()))
        .map(|(_, part)| part.trim())
}

fn commands(text: &str, device: Option<&str>) -> Result<Vec<String>, String> {
    let (mut commands, mut current) = (Vec::new(), String::new());
    for part in parts(text, device) {
        current += part.strip_suffix('\\').unwrap_or(part);
        if !part.ends_with('\\') && !current.is_empty() {
            commands.push(std::mem::take(&mut current));
        }
    }
    match (commands.is_empty(), current.is_empty()) {
        (_, false) => Err("the last RUN line ends in a backslash".to_owned()),
        (true, _) => Err("the file has no RUN line".to_owned()),
        _ => Ok(commands),
    }
}
