//! The part of `pragmata-c/Pragmata.h` that is written in Rust. The dialects' handles come with their
//! own glue.
#![allow(unsafe_code)]

#[unsafe(no_mangle)]
extern "C" fn pragmataRegisterPasses() {
    pragmata_passes::register_own_passes();
}
