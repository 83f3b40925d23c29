use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use pragmata_toolchain::{Llvm, sources_in};

/// The passes that the back end shares with the plugin.
const SHARED: [&str; 6] = ["Forks", "Hints", "Pipeline", "Remarks", "Selection", "Unrolling"];

const EMBEDDED: [&str; 4] =
    ["include/openacc.h", "include/pragmata.h", "src/resources.rs", "../../backend/src/gomp.c"];

fn main() {
    let backend = PathBuf::from("../../backend/cpp");
    let shared = SHARED.iter().map(|name| backend.join(name).with_extension("cpp")).collect();
    let plugin =
        Llvm::find().compile_plugin(&[sources_in("cpp/clang"), sources_in("cpp/llvm"), shared]);

    // It names the directory of these files, so that no build ever reads another's.
    let mut fingerprint = DefaultHasher::new();
    for file in EMBEDDED.map(PathBuf::from).into_iter().chain([plugin]) {
        fingerprint.write(&std::fs::read(file).expect("a file of the package"));
    }
    EMBEDDED.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    println!("cargo::rustc-env=PRAGMATA_FINGERPRINT={:016x}", fingerprint.finish());
}
