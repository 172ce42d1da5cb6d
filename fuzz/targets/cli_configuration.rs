#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| coder_ls::fuzzing::cli_configuration(input));
