//! The `// RUN:` lines of a test file.
//!
//! `%s` is the file, `%S` its folder, `%t` a path that does not exist yet in a folder of the
//! test's own, and `%%` a percent sign. A line that ends in `\` goes on in the next RUN line.

use std::path::Path;

use crate::shell::{self, quote};

/// Runs the RUN lines of `text`, which is what `file` holds.
pub fn run(file: &Path, text: &str) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    for command in commands(text)? {
        let expand = |part: &str| {
            part.replace("%s", "\0s")
                .replace("%S", "\0S")
                .replace("%t", &quote(&folder.path().join("t")))
                .replace("\0s", &quote(file))
                .replace("\0S", &quote(file.parent().unwrap_or(file)))
        };
        shell::run(&Vec::from_iter(command.split("%%").map(expand)).join("%"), folder.path())?;
    }
    Ok(())
}

fn commands(text: &str) -> Result<Vec<String>, String> {
    let (mut commands, mut current) = (Vec::new(), String::new());
    for line in text.lines().filter_map(|line| line.trim_start().strip_prefix("//")) {
        let Some(part) = line.trim_start().strip_prefix("RUN:").map(str::trim) else { continue };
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
