fn main() {
    pragmata_toolchain::Llvm::find().compile_glue("pragmata_passes_glue");
}
