//! The values of `device_type` that apply to a target.

use pragmata_targets::Family;

/// The device types that match a target, the most specific first.
pub const fn device_types(family: Family) -> &'static [&'static str] {
    match family {
        Family::Cpu => &["multicore", "host", "default"],
        Family::Amdgpu => &["radeon", "default"],
        Family::Nvptx => &["nvidia", "default"],
        _ => &["default"],
    }
}

pub const CPU: &[&str] = device_types(Family::Cpu);
