use std::path::Path;

use pragmata_toolchain::Llvm;

/// Each generator of `mlir-tblgen` that we use, and the ending of the file that it writes.
const GENERATORS: [(&str, &str); 6] = [
    ("-gen-dialect-decls", "Dialect.h.inc"),
    ("-gen-dialect-defs", "Dialect.cpp.inc"),
    ("-gen-typedef-decls", "Types.h.inc"),
    ("-gen-typedef-defs", "Types.cpp.inc"),
    ("-gen-op-decls", "Ops.h.inc"),
    ("-gen-op-defs", "Ops.cpp.inc"),
];

fn main() {
    let llvm = Llvm::find();
    let ods = Path::new(env!("CARGO_MANIFEST_DIR")).join("ods");
    println!("cargo::rerun-if-changed=ods");
    println!("cargo::rustc-env=PRAGMATA_ODS={}", ods.display());
    for dialect in ["Hint", "Oacc", "Cache", "Feature"] {
        let source = ods.join(format!("{dialect}.td"));
        for (generator, ending) in GENERATORS {
            llvm.tablegen(&source, &[generator], &format!("{dialect}{ending}"));
        }
    }
    llvm.compile_glue("pragmata_dialects_glue");
}
