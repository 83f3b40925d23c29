fn main() -> std::process::ExitCode {
    pragmata::cli::pragmata_lsp()
}
