//! `docs/reference`, which is made from the definitions. `PRAGMATA_BLESS=1` writes it anew.

use std::{env, fs};

use pragmata_passes::{CATALOGUE, Definition, PassOption};

use crate::shell;

const NOTICE: &str = "<!-- Generated. To update it: PRAGMATA_BLESS=1 ./dev test reference -->\n\n";

fn dialect(name: &str) -> String {
    let prefix = env!("PRAGMATA_LLVM_PREFIX");
    let command = format!("mlir-tblgen -gen-dialect-doc -I '{prefix}/include' -I . {name}.td");
    let text = shell::run(&command, &shell::repository().join("dialects/ods"))
        .expect("the definitions are sound");
    let lines = text
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.starts_with("<!--") && *line != "[TOC]");
    let mut lines = Vec::from_iter(lines);
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    lines.join("\n").trim().to_owned() + "\n"
}

fn passes() -> String {
    let row = |pass: &Definition| {
        let options =
            Vec::from_iter(pass.options.iter().map(|option| format!("`{}`", option.name)));
        format!("| `--{}` | {} | {} |\n", pass.name, pass.summary, options.join(", "))
    };
    let mut options: Vec<&PassOption> = CATALOGUE.iter().flat_map(|pass| pass.options).collect();
    options.sort_by_key(|option| option.name);
    options.dedup_by_key(|option| option.name);
    format!(
        "# Passes\n\n| Pass | Job | Options |\n|---|---|---|\n{}\n| Option | Meaning |\n|---|---|\n{}",
        String::from_iter(CATALOGUE.iter().map(row)),
        String::from_iter(
            options.iter().map(|option| format!("| `{}` | {} |\n", option.name, option.summary))
        )
    )
}

pub fn is_not_stale() {
    let dialects =
        ["Hint", "Oacc", "Cache", "Feature"].map(|name| (name.to_lowercase(), dialect(name)));
    for (name, text) in dialects.into_iter().chain([("passes".to_owned(), passes())]) {
        let (path, text) = (
            shell::repository().join(format!("docs/reference/{name}.md")),
            NOTICE.to_owned() + &text,
        );
        if env::var_os("PRAGMATA_BLESS").is_some() {
            fs::write(&path, &text).expect("the page can be written");
        }
        assert!(
            fs::read_to_string(&path).is_ok_and(|saved| saved == text),
            "{} is stale. {NOTICE}",
            path.display()
        );
    }
}
