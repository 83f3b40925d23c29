//! The C functions by which a program's host code drives a device.
//!
//! Each directive is a sequence of calls, and the directives that a thread has open form a stack:
//!
//! ```text
//! #pragma acc data copyin(s.a[1:n])    depth = open("a.c:7:1", "data", 1, SYNC)
//!                                      variable("copyin", "s.a[1:n]", s.a, 8, &s.a, 8)
//!                                      axis(1, n, 8)
//!                                      begin()
//! { ... }                              ...
//!                                      close(depth)
//! ```
//!
//! Arguments and results are 64-bit integers or pointers, and text is a constant C string. Where the
//! current device is the host, no call moves anything.

/// `(site, words, condition, queue) -> depth` opens a directive. Its first word is `data`, `parallel`,
/// `kernels`, `enter`, `exit`, `update`, `wait` or `host_data`. Then may come `finalize`, `if_present`
/// and `wait_all`.
///
/// The word `launch` opens the implicit data region around kernels. It takes its device and its queue
/// from the compute construct around it.
pub const OPEN: &str = "pragmata_open";

/// `(queue)` has the directive wait for a queue.
pub const AWAIT: &str = "pragmata_await";

/// `(words, name, base, element_bytes, pointer, pointer_bytes)` adds a variable to the directive. `pointer` is
/// where the pointer or the descriptor lies that holds `base`, or else null.
///
/// The first word is a clause, which `zero`, `alwaysin` and `alwaysout` may follow. Or it is one of these:
///
/// | Word | Meaning |
/// |---|---|
/// | `known` | the construct uses it, and no clause names it; with no bytes, only its name is known |
/// | `member` | the construct names this member of a `known` struct, or uses the struct `whole` |
/// | `temporary` | it is device memory for the compiler's own use |
/// | `used` | a kernel takes it as an argument |
///
/// `known` may be `required` to be present, and is `local` if it may not outlast the construct. `used` may be
/// `written`. It is `estimated` if the kernel's accesses may not reach all of it, and `unbounded` if they may go
/// anywhere. It has `pointers` if the kernel follows any that it loads from it.
pub const VARIABLE: &str = "pragmata_variable";

/// `(first, count, stride)` gives that variable another dimension, with its stride in bytes.
pub const AXIS: &str = "pragmata_axis";

/// `()` says that its elements so far are pointers, and that the following axes are those of their targets.
pub const ROWS: &str = "pragmata_rows";

/// `()` does what the directive does on entry.
pub const BEGIN: &str = "pragmata_begin";

/// `(depth)` ends a directive, and any that a jump has left open within it.
pub const CLOSE: &str = "pragmata_close";

/// The same, given the address of the depth, as C's clean-ups are.
pub const CLOSE_AT: &str = "pragmata_close_at";

/// `() -> flag` says whether the innermost compute construct runs on a device.
pub const IS_OFFLOADED: &str = "pragmata_is_offloaded";

/// `(address) -> address` translates a variable of the innermost `host_data`.
pub const USE_DEVICE: &str = "pragmata_use_device";

/// `(image)` announces the [kernels](crate::Image) of a module, before a device is chosen.
pub const REGISTER: &str = "pragmata_register";

/// `(image) -> variant` says which of those are for the construct's device, or -1 for the host.
pub const SELECT: &str = "pragmata_select";

/// `(image, kernel, gangs, words, count)` starts a kernel. There is a word for each argument: the bits
/// of a scalar, the `base` of a `used` variable, the host address that `start` counts to, or the bytes
/// of scratch for one gang.
pub const LAUNCH: &str = "pragmata_launch";

/// `(address, bytes, is_pointer) -> bits` reads a number as the construct's device sees it. A pointer
/// is given as the host knows its target. An address that cannot be read gives 0.
pub const PEEK: &str = "pragmata_peek";

/// `(variable, copy, bytes)` gets the value of a scalar on the construct's device, or sets it.
pub const READ: &str = "pragmata_read";
pub const WRITE: &str = "pragmata_write";

/// `(site, words, name, address, bytes)` keeps a global variable on every device.
pub const DECLARE: &str = "pragmata_declare";

/// The queues that `async` names with no argument, and that a directive without it has.
pub const DEFAULT_QUEUE: i64 = -1;
pub const SYNC: i64 = -2;

/// Values of `acc_device_t`.
pub const DEVICE_HOST: i64 = 2;
pub const DEVICE_NOT_HOST: i64 = 4;

/// The `acc_device_t` of the devices that run kernels for `triple`.
pub fn device_type(triple: &str) -> Option<i64> {
    let all = [
        ("nvptx64-nvidia-cuda", 5),
        ("amdgcn-amd-amdhsa", 8),
        ("spirv-vulkan", 16),
        ("spirv-opencl", 17),
    ];
    all.into_iter().find(|(own, _)| *own == triple).map(|(_, kind)| kind)
}
