//! The compilers of Fortran, and the twins with OpenMP that the peers get.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::contenders::Contender::{self, Flang, FlangSimd, Gfortran, GfortranSimd, PragmataFc};

pub const CONTENDERS: [Contender; 5] = [PragmataFc, Flang, FlangSimd, Gfortran, GfortranSimd];

/// OpenACC's words, and OpenMP's for the same with and without `simd`. Its other directives are comments.
const SPELLINGS: [(&str, [&str; 2]); 5] = [
    ("!$acc parallel loop gang vector", ["!$omp parallel do simd", "!$omp parallel do"]),
    ("!$acc parallel loop gang", ["!$omp parallel do"; 2]),
    ("!$acc loop vector", ["!$omp simd", "!"]),
    ("!$acc kernels", ["!$omp parallel workshare"; 2]),
    ("!$acc end kernels", ["!$omp end parallel workshare"; 2]),
];

pub struct Compiler {
    pub program: &'static str,
    flags: &'static [&'static str],
    /// Whether its twin has `simd`, if it gets a twin.
    has_simd: Option<bool>,
}

impl Compiler {
    pub fn of(contender: Contender) -> Option<Self> {
        let (program, flags): (_, &[_]) = match contender {
            PragmataFc => (env!("CARGO_BIN_EXE_pragmata-fc"), &["--strict"]),
            Flang | FlangSimd => {
                (concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/flang"), &["-fopenmp"])
            }
            Gfortran | GfortranSimd => ("gfortran", &["-fopenmp", "-fno-semantic-interposition"]),
            _ => return None,
        };
        let has_simd = matches!(contender, FlangSimd | GfortranSimd);
        Some(Self { program, flags, has_simd: (contender != PragmataFc).then_some(has_simd) })
    }

    pub fn flags(&self) -> Vec<&'static str> {
        [&["-O3", "-march=native"], self.flags].concat()
    }

    /// Writes its own version of `source` to `folder`, and returns the path of that.
    pub fn own_version(&self, source: &Path, folder: &Path) -> Result<PathBuf> {
        let mut text = std::fs::read_to_string(source)?;
        if let Some(has_simd) = self.has_simd {
            for (ours, [with, without]) in SPELLINGS {
                text = text.replace(ours, if has_simd { with } else { without });
            }
        }
        let path = folder.join("own").join(source.file_name().ok_or("a source has a name")?);
        std::fs::create_dir_all(folder.join("own"))?;
        std::fs::write(&path, text)?;
        Ok(path)
    }

    pub fn command(&self, source: &Path, folder: &Path) -> Result<Command> {
        let mut command = Command::new(self.program);
        command.args(self.flags()).arg(self.own_version(source, folder)?).current_dir(folder);
        Ok(command)
    }
}
