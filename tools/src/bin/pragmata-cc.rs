fn main() -> std::process::ExitCode {
    pragmata_launcher::main()
}
