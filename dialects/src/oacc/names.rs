//! The names of OpenACC's clauses, by kind.

pub const LEVELS: [&str; 3] = ["gang", "worker", "vector"];
pub const MODES: [&str; 3] = ["seq", "independent", "auto"];
pub const NESTS: [&str; 2] = ["collapse", "tile"];
pub const SIZES: [&str; 3] = ["num_gangs", "num_workers", "vector_length"];
pub const QUEUES: [&str; 2] = ["async", "wait"];
pub const DATA: [&str; 8] =
    ["copy", "copyin", "copyout", "create", "no_create", "present", "deviceptr", "attach"];
/// The data clauses that only directives without compute take.
pub const MOTIONS: [&str; 6] =
    ["delete", "detach", "host", "device", "use_device", "device_resident"];
pub const FLAGS: [&str; 2] = ["finalize", "if_present"];

/// Those that only the sealed form has.
pub(super) const SEALED: [&str; 5] = ["parallel", "serial", "kernels", "counter", "carry"];

/// Every clause that a user may write.
pub(super) fn written() -> Vec<&'static str> {
    let copies = ["private", "firstprivate", "reduction"];
    [
        &LEVELS[..],
        &MODES,
        &NESTS,
        &["device_type"],
        &copies,
        &SIZES,
        &["if", "self", "default"],
        &QUEUES,
        &DATA,
        &MOTIONS,
        &FLAGS,
    ]
    .concat()
}

/// Whether, on a combined construct, the clause `name` is the loop's.
pub fn belongs_to_loop(name: &str) -> bool {
    [&LEVELS[..], &MODES, &NESTS, &["private", "reduction"]].iter().any(|kind| kind.contains(&name))
}
