//! What the build scripts share: running TableGen and compiling C++ glue.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A complete installation of LLVM and MLIR 22.
pub struct Llvm {
    prefix: PathBuf,
}

impl Llvm {
    /// The installation that this crate's build script found. It is passed to the package being
    /// built in `PRAGMATA_LLVM_PREFIX` and `PRAGMATA_LLVM_VERSION`.
    pub fn find() -> Self {
        let prefix = PathBuf::from(env!("PRAGMATA_LLVM_PREFIX"));
        println!("cargo::rustc-env=PRAGMATA_LLVM_PREFIX={}", prefix.display());
        println!("cargo::rustc-env=PRAGMATA_LLVM_VERSION={}", env!("PRAGMATA_LLVM_VERSION"));
        Self { prefix }
    }

    /// The directory of LLVM's and MLIR's headers and ODS files.
    pub fn include(&self) -> PathBuf {
        self.prefix.join("include")
    }

    /// Runs `mlir-tblgen` on `source`, writing `output` into the build's own directory.
    pub fn tablegen(&self, source: &Path, arguments: &[&str], output: &str) {
        let status = Command::new(self.prefix.join("bin/mlir-tblgen"))
            .arg(source)
            .args(arguments)
            .arg("-I")
            .arg(self.include())
            .arg("-I")
            .arg(source.parent().expect("a file has a directory"))
            .arg("-o")
            .arg(out_dir().join(output))
            .status()
            .expect("mlir-tblgen was found");
        assert!(status.success(), "mlir-tblgen refused {}", source.display());
    }

    /// Compiles the package's `cpp/` directory into the static library `name`.
    ///
    /// The compiler is LLVM's own Clang: MLIR identifies traits by their spelling in
    /// `__PRETTY_FUNCTION__`, which differs under g++.
    pub fn compile_glue(&self, name: &str) {
        println!("cargo::rerun-if-changed=cpp");
        self.build().files(sources_in("cpp")).compile(name);
    }

    /// Compiles a plugin for clang, which links no library, and returns its path. Each of `groups`
    /// is compiled as one file, since clang's headers take far longer than our code.
    pub fn compile_plugin(&self, groups: &[Vec<PathBuf>]) -> PathBuf {
        let mut build = self.build();
        for (number, group) in groups.iter().enumerate() {
            let directory = group[0].parent().expect("a file has a directory");
            println!("cargo::rerun-if-changed={}", directory.display());
            let whole = out_dir().join(format!("group{number}.cpp"));
            let include = |file: &PathBuf| format!("#include \"{}\"\n", file.display());
            let text = String::from_iter(group.iter().map(include));
            fs::write(&whole, text).expect("the build directory is writable");
            build.include(".").include(directory).file(whole);
        }
        let objects = build.pic(true).cargo_metadata(false).compile_intermediates();
        let plugin = out_dir().join("plugin.so");
        let mut linker = Command::new(self.prefix.join("bin/clang++"));
        let status = linker.args(["-shared", "-s", "-o"]).arg(&plugin).args(objects).status();
        assert!(status.is_ok_and(|status| status.success()), "the plugin cannot be linked");
        plugin
    }

    fn build(&self) -> cc::Build {
        let mut build = cc::Build::new();
        for dir in [self.include(), out_dir()] {
            build.flag("-isystem").flag(dir);
        }
        build
            .cpp(true)
            .compiler(self.prefix.join("bin/clang++"))
            .std("c++17")
            .flag("-fno-exceptions")
            .define("NDEBUG", None)
            .opt_level(1)
            .debug(false);
        build
    }
}

/// The C++ files in `directory`, in order.
pub fn sources_in(directory: &str) -> Vec<PathBuf> {
    let mut sources: Vec<_> = fs::read_dir(directory)
        .expect("the package has the directory")
        .map(|entry| entry.expect("the directory is readable").path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "cpp"))
        .collect();
    sources.sort();
    sources
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").expect("run by Cargo").into()
}
