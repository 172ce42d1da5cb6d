/// An analysis makes many small values and soon drops them, which the system's allocator is slow at.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    coder_ls::run()
}
