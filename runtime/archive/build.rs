//! Has Cargo build the runtime again, as one optimized object.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use pragmata_toolchain::Llvm;

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "{command:?} has failed");
}

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("run by Cargo"));
    let tools = Llvm::find().include().with_file_name("bin");
    for input in ["../src", "../Cargo.toml", "../interface"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // All profiles and checks share it.
    let target = out.ancestors().nth(4).expect("a directory in Cargo's own").join("runtime");
    let (whole, object, archive) =
        (target.join("runtime.o"), out.join("runtime.o"), out.join("libpragmata.a"));
    let mut cargo = Command::new(env::var_os("CARGO").expect("run by Cargo"));
    cargo.args([
        "rustc",
        "--package=pragmata-runtime",
        "--profile=archive",
        "--crate-type=staticlib",
    ]);
    cargo.arg("--target-dir").arg(&target).arg("--").arg(format!("--emit=obj={}", whole.display()));
    run(cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_ENCODED_RUSTFLAGS"));

    let mut objcopy = Command::new(tools.join("llvm-objcopy"));
    objcopy.args(["--wildcard", "--keep-global-symbol=pragmata_*", "--keep-global-symbol=acc_*"]);
    run(objcopy.args(["--strip-unneeded", "--remove-section=.llvmbc"]).args([&whole, &object]));
    run(Command::new(tools.join("llvm-ar")).arg("rcsD").args([&archive, &object]));

    let mut fingerprint = DefaultHasher::new();
    fingerprint.write(&fs::read(archive).expect("it was just made"));
    println!("cargo::rustc-env=PRAGMATA_ARCHIVE_FINGERPRINT={:016x}", fingerprint.finish());
}
