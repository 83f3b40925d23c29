//! The kernels in `kernels/`. Each writes one array of `f64` from two others.

pub struct Kernel {
    pub name: &'static str,
    /// The rank of each array, the output first. Every dimension has length `n`.
    pub ranks: [u32; 3],
    /// An `n` whose arrays stay in the cores' own caches, and one whose arrays fit in no cache.
    pub sizes: [usize; 2],
}

pub const KERNELS: [Kernel; 4] = [
    Kernel { name: "triad", ranks: [1, 1, 1], sizes: [40_000, 16_000_000] },
    Kernel { name: "dot", ranks: [1, 1, 1], sizes: [60_000, 16_000_000] },
    Kernel { name: "jacobi", ranks: [2, 2, 2], sizes: [200, 4000] },
    Kernel { name: "matvec", ranks: [1, 2, 1], sizes: [350, 5000] },
];
