fn main() -> std::process::ExitCode {
    coder_ls::run()
}
