//! A module for each dialect, as `build/views.rs` writes it.
#![allow(clippy::all, non_camel_case_types, non_upper_case_globals, unused_imports)]

include!(concat!(env!("OUT_DIR"), "/views.rs"));
