fn main() {
    pragmata_toolchain::Llvm::find().compile_glue("pragmata_frontends_glue");
}
