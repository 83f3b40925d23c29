//! The host's side of a program that drives devices. Nothing here depends on the kind of device.
//!
//! ```text
//!                                     open, variable(copy, %a), begin          `data`
//!                                     if select(image) == 0   { launch }       `versions`
//! oacc.launch [copy(%a)] { }    =>    else if select(image) == 1 { launch }
//!                                     else { launch for the CPU }
//!                                     close
//! ```
//!
//! Each device's launches then become kernels, which the module's `image` holds.

pub mod data;
pub mod image;
pub mod runtime;
pub mod versions;
