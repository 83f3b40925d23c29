fn main() -> std::process::ExitCode {
    pragmata_launcher::main(pragmata_launcher::Language::Fortran)
}
