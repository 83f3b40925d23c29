//! What the build scripts share: finding LLVM 22, running TableGen and compiling C++ glue.

use std::path::{Path, PathBuf};
use std::process::{Command, exit};
use std::{env, fs};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";

/// One file from each package that the build needs, relative to LLVM's prefix.
const REQUIRED: [(&str, &str); 5] = [
    ("include/llvm/IR/Module.h", "llvm-22-dev"),
    ("include/mlir/IR/OpBase.td", "libmlir-22-dev"),
    ("bin/mlir-tblgen", "mlir-22-tools"),
    ("bin/clang++", "clang-22"),
    ("lib/libPolly.a", "libpolly-22-dev"),
];

/// A complete installation of LLVM and MLIR 22.
pub struct Llvm {
    prefix: PathBuf,
}

impl Llvm {
    /// Finds the installation that `mlir-sys` links, or ends the build saying what to install.
    pub fn find() -> Self {
        println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
        let config = env::var_os(PREFIX_VARIABLE)
            .map_or("llvm-config".into(), |prefix| Path::new(&prefix).join("bin/llvm-config"));
        let ask = |flag| match Command::new(&config).arg(flag).output() {
            Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
            Err(error) => give_up(&format!("cannot run {}: {error}", config.display())),
        };
        let version = ask("--version");
        if !version.starts_with("22.") {
            give_up(&format!("{} is LLVM {version}", config.display()));
        }
        let prefix = PathBuf::from(ask("--prefix"));
        for (file, package) in REQUIRED {
            if !prefix.join(file).exists() {
                let prefix = prefix.display();
                give_up(&format!("{prefix} has no {file} (Debian's {package})"));
            }
        }
        println!("cargo::rustc-env=PRAGMATA_LLVM_PREFIX={}", prefix.display());
        Self { prefix }
    }

    /// Runs `mlir-tblgen` on `source`, writing `output` into the build's own folder.
    pub fn tablegen(&self, source: &Path, arguments: &[&str], output: &str) {
        let status = Command::new(self.prefix.join("bin/mlir-tblgen"))
            .arg(source)
            .args(arguments)
            .arg("-I")
            .arg(self.prefix.join("include"))
            .arg("-I")
            .arg(source.parent().expect("a file has a folder"))
            .arg("-o")
            .arg(out_dir().join(output))
            .status()
            .expect("mlir-tblgen was found");
        assert!(status.success(), "mlir-tblgen refused {}", source.display());
    }

    /// Compiles the package's `cpp/` folder into the static library `name`.
    ///
    /// The compiler is LLVM's own Clang: MLIR identifies traits by their spelling in
    /// `__PRETTY_FUNCTION__`, which differs under g++.
    pub fn compile_glue(&self, name: &str) {
        println!("cargo::rerun-if-changed=cpp");
        let mut sources: Vec<_> = fs::read_dir("cpp")
            .expect("the package has a cpp folder")
            .map(|entry| entry.expect("the folder is readable").path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "cpp"))
            .collect();
        sources.sort();
        let mut build = cc::Build::new();
        for folder in [self.prefix.join("include"), out_dir()] {
            build.flag("-isystem").flag(folder);
        }
        build
            .cpp(true)
            .compiler(self.prefix.join("bin/clang++"))
            .std("c++17")
            .flag("-fno-exceptions")
            .define("NDEBUG", None)
            .opt_level(1)
            .debug(false)
            .files(sources)
            .compile(name);
    }
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("run by Cargo").into()
}

fn give_up(reason: &str) -> ! {
    eprintln!(
        "Pragmata needs LLVM and MLIR 22, but {reason}.\n\
         On Debian, `./dev setup` installs them. Elsewhere, install LLVM, MLIR, Clang, Polly and \
         OpenMP 22 with their static libraries, and set {PREFIX_VARIABLE} and TABLEGEN_220_PREFIX \
         to the output of `llvm-config --prefix`."
    );
    exit(1)
}
