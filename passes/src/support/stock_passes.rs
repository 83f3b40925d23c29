//! Which of upstream's passes lower the dialects that we do not compile.

const LOWERINGS: [(&str, &str); 8] = [
    ("async", "--async-to-async-runtime and --convert-async-to-llvm"),
    ("gpu", "--gpu-kernel-outlining and --gpu-to-llvm"),
    ("ptr", "--convert-to-llvm"),
    ("quant", "--lower-quant-ops and --strip-func-quant-types"),
    ("shape", "--shape-to-shape-lowering, --remove-shape-constraints and --convert-shape-to-std"),
    ("shard", "--shard-partition and --convert-shard-to-mpi"),
    ("sparse_tensor", "--sparsifier"),
    ("x86vector", "--convert-vector-to-llvm=enable-x86vector"),
];

/// What to do about an operation or a type of `dialect`, if stock passes can help.
pub fn lowering_of(dialect: &str) -> Option<String> {
    if dialect == "tosa" {
        let why = "--tosa-to-linalg-pipeline has no conversion for it with these types and sizes";
        return Some(format!("{why}; write it in linalg"));
    }
    let (_, passes) = LOWERINGS.iter().find(|(name, _)| *name == dialect)?;
    Some(format!("run {passes} first"))
}
