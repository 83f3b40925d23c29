//! Open MPI as a distribution builds it, for gfortran. Flang can call its library, but can read
//! neither `mpi.mod` nor all of `mpif.h`, so they are made again from its headers.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::resources;

const SIZEOF: &str = "mpif-sizeof.h";

/// How gzip starts a file, as gfortran's modules are.
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The directory to search ahead of `includes`, if one of those is such an Open MPI's.
pub fn adapt(includes: &[PathBuf], flang: &Path) -> Result<Option<PathBuf>, String> {
    let is_gfortrans = |directory: &&PathBuf| {
        directory.join(SIZEOF).exists()
            && fs::read(directory.join("mpi.mod")).is_ok_and(|bytes| bytes.starts_with(&GZIP))
    };
    let Some(original) = includes.iter().find(is_gfortrans) else { return Ok(None) };
    let failed =
        |error: io::Error| format!("cannot adapt the MPI in {}: {error}", original.display());
    let original = original.canonicalize().map_err(failed)?;
    let mut version = DefaultHasher::new();
    (&original, fs::read(original.join("mpif-config.h")).map_err(failed)?).hash(&mut version);
    let name = format!("mpi-{:016x}", version.finish());
    resources::directory(&name, |draft| write(&original, draft, flang)).map(Some).map_err(failed)
}

fn write(original: &Path, draft: &Path, flang: &Path) -> io::Result<()> {
    let read = |name| fs::read_to_string(original.join(name));
    fs::write(draft.join("mpif.h"), read("mpif.h")?)?;
    // Flang may have no reals of 128 bits.
    let sizes = read(SIZEOF)?;
    let sizes = sizes.split("\n\n").filter(|procedure| !procedure.contains("REAL128"));
    fs::write(draft.join(SIZEOF), Vec::from_iter(sizes).join("\n\n"))?;
    fs::write(draft.join("mpi.f90"), module(&read("mpi.h")?, &read("mpif-externals.h")?))?;
    resources::run(
        Command::new(flang).args(["-fsyntax-only", "mpi.f90", "-I"]).arg(original),
        draft,
    )
}

/// The source of the module `mpi`, with each procedure of `header` that `externals` lacks.
fn module(header: &str, externals: &str) -> String {
    let mut text = "module mpi\ninclude 'mpif.h'\nexternal MPI_F_sync_reg\n".to_owned();
    let mut seen = Vec::from_iter(externals.split([' ', ',', '\n']).map(str::to_uppercase));
    for declaration in header.split("OMPI_DECLSPEC") {
        let prototype = declaration.trim_start().strip_prefix("int ").and_then(|rest| {
            let (name, rest) = rest.split_once('(')?;
            Some((name.trim(), rest.split_once(')')?.0))
        });
        let is_wanted = |(name, _): &(&str, _)| {
            name.starts_with("MPI_") && !name.starts_with("MPI_T_") && !name.contains(['2', ';'])
        };
        if let Some((name, parameters)) = prototype.filter(is_wanted)
            && !seen.contains(&name.to_uppercase())
        {
            seen.push(name.to_uppercase());
            _ = writeln!(
                text,
                "{}",
                interface(name, parameters).unwrap_or(format!("external {name}"))
            );
        }
    }
    text + "end module\n"
}

/// One that gives keywords to the arguments and checks no type, if they are C's and then `ierror`.
fn interface(name: &str, parameters: &str) -> Option<String> {
    if ["char", "function", "_fn", "..."].iter().any(|word| parameters.contains(word)) {
        return None;
    }
    let own = parameters.split(',').filter(|it| it.trim() != "void");
    let names =
        own.map(|it| it.split('[').next()?.trim().rsplit_once([' ', '*', '\t']).map(|it| it.1));
    let names = names.chain([Some("ierror")]).collect::<Option<Vec<_>>>()?;
    let each = |line: fn(&str) -> String| String::from_iter(names.iter().map(|name| line(name)));
    Some(format!(
        "interface\nsubroutine {name}({})\n{}{}end subroutine\nend interface",
        names.join(", &\n"),
        each(|name| format!("type(*) :: {name}(*)\n")),
        each(|name| format!("!dir$ ignore_tkr(tkr) {name}\n")),
    ))
}
