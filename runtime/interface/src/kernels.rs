//! The description of a module's kernels, and the limits that they are compiled for.

use serde::{Deserialize, Serialize};

/// The failure of a kernel that only an emulated device can have.
pub const LOOPS_CUT_SHORT: &str = "the driver has cut a loop short: lavapipe allows an invocation \
    65535 iterations in all; share the work among more gangs and lanes, or use another device";

/// What the compiler must know of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most invocations in a workgroup.
    pub workgroup_size: u32,
    /// The bytes of memory that a workgroup can share.
    pub shared_bytes: u32,
    /// Whether its subgroups can reduce values without memory.
    pub has_subgroups: bool,
    /// Whether a CPU emulates the device.
    pub is_emulated: bool,
}

/// What is assumed where no device is at hand.
impl Default for Limits {
    fn default() -> Self {
        Self {
            workgroup_size: 1024,
            shared_bytes: 16 * 1024,
            has_subgroups: false,
            is_emulated: false,
        }
    }
}

/// The kernels of one module, in the order of their constructs. `docs/devices.md` explains the
/// fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Description {
    pub version: u32,
    pub target: String,
    pub kernels: Vec<Kernel>,
    /// The specialization constants, each of which is false unless it is set.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub predicates: Vec<Predicate>,
}

impl Description {
    pub fn new(target: &str) -> Self {
        Self { version: 1, target: target.to_owned(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    /// The location of its construct, as `file:line:column`.
    pub source: String,
    /// The function whose arguments the formulas name.
    pub function: String,
    pub workgroup_size: u32,
    /// A formula for the number of workgroups.
    pub gangs: String,
    pub arguments: Vec<Argument>,
    /// What each status from 1 up means.
    pub failures: Vec<String>,
    /// Whether its one parameter is a buffer with eight bytes for each argument, as always on Vulkan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub packed: bool,
    /// Whether it may reach memory that is in none of its buffers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_pointers: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Predicate {
    /// The question and its subject, as in `supports.fp64` and `processor_is.gfx942`.
    pub name: String,
    pub id: u32,
}

impl Predicate {
    /// The id is the 32-bit FNV-1a hash of the name without its top bit, and so the same in every module.
    pub fn new(name: String) -> Self {
        let hash = name
            .bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Self { name, id: hash & 0x7fff_ffff }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub kind: Kind,
    #[serde(rename = "type")]
    pub ty: String,
    /// A formula for what it holds.
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The number of the dispatch's first gang.
    FirstGang,
    /// A buffer that the kernel only reads.
    Input,
    /// A buffer that it may write.
    Buffer,
    /// How many bytes into the buffer before it the memref's base lies.
    Start,
    Scalar,
    /// A buffer with room for each gang of a dispatch. The value is the bytes for one.
    Scratch,
    /// A buffer with an `i32`, which is 0 unless the kernel has failed.
    Status,
}

impl Argument {
    /// The size of a number. A packed kernel gives each argument 8 bytes, whatever its size.
    pub fn bytes(&self) -> usize {
        if self.ty.ends_with("32") { 4 } else { 8 }
    }
}
