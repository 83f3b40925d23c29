fn main() {
    pragmata_toolchain::Llvm::find().compile_glue("pragmata_tools_glue");
    // At a fixed address, MLIR's tables need no relocating, which shortens every start.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bin=pragmata-opt=-no-pie");
    }
}
