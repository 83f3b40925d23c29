use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use pragmata_toolchain::{Llvm, sources_in};

/// The passes that the back end shares with the plugins.
const SHARED: [&str; 7] =
    ["Cores", "Forks", "Hints", "Pipeline", "Remarks", "Selection", "Unrolling"];

/// The slowest come first.
const FLANG: [&str; 4] = ["cpp/flang/tree", "cpp/flang/hlfir", "cpp/flang", "cpp/flang/walk"];

const EMBEDDED: [&str; 10] = [
    "fortran/openacc.f90",
    "fortran/openacc_lib.h",
    "fortran/routines.f90",
    "include/openacc.h",
    "include/openacc_host.h",
    "include/pragmata.h",
    "src/mpi.rs",
    "src/offload.rs",
    "src/resources.rs",
    "../../backend/src/gomp.c",
];

fn main() {
    let (llvm, backend) = (Llvm::find(), PathBuf::from("../../backend/cpp"));
    let shared = SHARED.iter().map(|name| backend.join(name).with_extension("cpp")).collect();
    // Without flang's headers, its plugin lacks the part that needs them, and the launcher says so.
    let has_flang = llvm.include().join("flang/Frontend").exists();
    println!("cargo::rustc-check-cfg=cfg(has_flang)");
    has_flang.then(|| println!("cargo::rustc-cfg=has_flang"));
    let mut groups = Vec::from_iter(FLANG.into_iter().filter(|_| has_flang).map(sources_in));
    groups.extend([sources_in("cpp/llvm"), shared, sources_in("cpp/clang")]);
    let objects = llvm.compile_groups(&groups, &[".", "cpp/llvm", "../../backend/cpp"]);
    let plugins = [
        llvm.link_plugin("clang.so", &objects[objects.len() - 3..]),
        llvm.link_plugin("flang.so", &objects[..objects.len() - 1]),
    ];

    // It names the directory of these files, so that no build ever reads another's.
    let mut fingerprint = DefaultHasher::new();
    for file in EMBEDDED.map(PathBuf::from).into_iter().chain(plugins) {
        fingerprint.write(&std::fs::read(file).expect("a file of the package"));
    }
    EMBEDDED.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    println!("cargo::rustc-env=PRAGMATA_FINGERPRINT={:016x}", fingerprint.finish());
}
