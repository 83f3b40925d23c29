fn main() {
    pragmata_toolchain::Llvm::find().compile_glue("pragmata_targets_glue");
}
