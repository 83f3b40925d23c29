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

    /// Compiles each of `groups` as one file, since the headers of clang and flang take far longer than
    /// our code. Returns their objects.
    pub fn compile_groups(&self, groups: &[Vec<PathBuf>], includes: &[&str]) -> Vec<PathBuf> {
        let (mut build, mut stale) = (self.build(), Vec::new());
        let object = |number| out_dir().join(format!("group{number}.o"));
        for (number, group) in groups.iter().enumerate() {
            let directory = group[0].parent().expect("a file has a directory");
            println!("cargo::rerun-if-changed={}", directory.display());
            let whole = object(number).with_extension("cpp");
            let include = |file: &PathBuf| format!("#include \"{}\"\n", file.display());
            let text = String::from_iter(group.iter().map(include));
            if fs::read_to_string(&whole).ok() != Some(text.clone()) {
                fs::write(&whole, text).expect("the build directory is writable");
            }
            if !is_up_to_date(&object(number)) {
                build.file(whole);
                stale.push(object(number));
            }
        }
        build.includes(includes).define("FLANG_LITTLE_ENDIAN", "1").flag("-MD").pic(true);
        for (made, kept) in build.cargo_metadata(false).compile_intermediates().iter().zip(stale) {
            for ending in ["d", "o"] {
                let [made, kept] = [made, &kept].map(|path| path.with_extension(ending));
                fs::rename(made, kept).expect("the build directory is writable");
            }
        }
        (0..groups.len()).map(object).collect()
    }

    /// Makes a plugin for clang or flang, which links no library, and returns its path.
    pub fn link_plugin(&self, name: &str, objects: &[PathBuf]) -> PathBuf {
        let plugin = out_dir().join(name);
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

/// Whether `object` is newer than all the files that the list beside it names.
fn is_up_to_date(object: &Path) -> bool {
    let time = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let list = fs::read_to_string(object.with_extension("d")).unwrap_or_default();
    let mut inputs = list.split_whitespace().skip(1).filter(|word| *word != "\\");
    time(object).is_some_and(|made| inputs.all(|it| time(it.as_ref()).is_some_and(|it| it < made)))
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
