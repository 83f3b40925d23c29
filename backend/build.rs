fn main() {
    pragmata_toolchain::Llvm::find().compile_glue("pragmata_backend_glue");
}
