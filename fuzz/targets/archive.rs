#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| coder_ls::fuzzing::archive(input));
