//! Generates the C++ of our dialects, and the typed views of every dialect that we use.

mod views;

use std::path::Path;
use std::{env, fs};

use pragmata_toolchain::Llvm;
use tblgen::TableGenParser;

const OWN: [&str; 4] = ["Hint", "Oacc", "Cache", "Feature"];

/// Each generator of `mlir-tblgen` that we use, and the suffix of the file that it writes.
const GENERATORS: [(&str, &str); 6] = [
    ("-gen-dialect-decls", "Dialect.h.inc"),
    ("-gen-dialect-defs", "Dialect.cpp.inc"),
    ("-gen-typedef-decls", "Types.h.inc"),
    ("-gen-typedef-defs", "Types.cpp.inc"),
    ("-gen-op-decls", "Ops.h.inc"),
    ("-gen-op-defs", "Ops.cpp.inc"),
];

/// Each upstream dialect, its ODS files under `mlir/Dialect`, and the enums that we need of it.
const UPSTREAM: [(&str, &[&str], &[&str]); 21] = [
    ("acc", &["OpenACC/OpenACCOps"], &[]),
    ("affine", &["Affine/IR/AffineOps"], &[]),
    (
        "arith",
        &["Arith/IR/ArithOps"],
        &["Arith_CmpIPredicateAttr", "Arith_CmpFPredicateAttr", "AtomicRMWKindAttr"],
    ),
    ("bufferization", &["Bufferization/IR/BufferizationOps"], &[]),
    ("builtin", &["../IR/BuiltinOps"], &[]),
    ("cf", &["ControlFlow/IR/ControlFlowOps"], &[]),
    ("complex", &["Complex/IR/ComplexOps"], &[]),
    ("func", &["Func/IR/FuncOps"], &[]),
    ("gpu", &["GPU/IR/GPUOps"], &[]),
    ("index", &["Index/IR/IndexOps"], &[]),
    ("linalg", &["Linalg/IR/LinalgOps", "Linalg/IR/LinalgStructuredOps"], &[]),
    ("llvm", &["LLVMIR/LLVMOps", "LLVMIR/LLVMIntrinsicOps"], &["AtomicOrdering", "AtomicBinOp"]),
    ("math", &["Math/IR/MathOps"], &[]),
    ("memref", &["MemRef/IR/MemRefOps"], &[]),
    ("ml_program", &["MLProgram/IR/MLProgramOps"], &[]),
    ("omp", &["OpenMP/OpenMPOps"], &[]),
    ("scf", &["SCF/IR/SCFOps"], &[]),
    ("spirv", &["SPIRV/IR/SPIRVOps"], &[]),
    ("tensor", &["Tensor/IR/TensorOps"], &[]),
    ("ub", &["UB/IR/UBOps"], &[]),
    ("vector", &["Vector/IR/VectorOps"], &[]),
];

fn main() {
    let llvm = Llvm::find();
    println!("cargo::rerun-if-changed=ods");
    for dialect in OWN {
        let source = Path::new("ods").join(format!("{dialect}.td"));
        for (generator, suffix) in GENERATORS {
            llvm.tablegen(&source, &[generator], &format!("{dialect}{suffix}"));
        }
    }
    llvm.compile_glue("pragmata_dialects_glue");

    let mut code = String::new();
    let mut add = |name: &str, files: &[&str], enums| {
        let parser = TableGenParser::new().add_include_directory("ods");
        let parser = [llvm.include(), llvm.include().join("mlir/Dialect")]
            .iter()
            .fold(parser, |parser, path| parser.add_include_directory(&path.to_string_lossy()));
        let source = String::from_iter(files.iter().map(|file| format!("include \"{file}.td\"\n")));
        let records = parser.add_source(&source).and_then(TableGenParser::parse);
        views::dialect(&mut code, name, &records.expect("valid ODS"), enums).expect("a string");
    };
    OWN.into_iter().for_each(|dialect| add(&dialect.to_lowercase(), &[dialect], &[]));
    UPSTREAM.into_iter().for_each(|(name, files, enums)| add(name, files, enums));
    let output = Path::new(&env::var_os("OUT_DIR").expect("run by Cargo")).join("views.rs");
    fs::write(output, code).expect("the build directory is writable");
}
