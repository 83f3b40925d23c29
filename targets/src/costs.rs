//! The one table of what each processor has and what things cost on it. LLVM's models lack all of this.

use crate::tables::Architecture::{self, Aarch64, Riscv, X86};

/// Times count simple operations, such as additions, and sizes count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Costs {
    /// No vector is wider.
    pub cache_line: i64,
    /// The second-level cache of one core.
    pub l2_cache: i64,
    /// The largest cache that delivers vectors as fast as a register block of sums consumes them.
    pub panel_cache: i64,
    /// An array of this size fits no cache, and is best written with non-temporal stores.
    pub beyond_caches: i64,
    /// Whether a gather is slower than scalar loads, although LLVM's model says otherwise.
    pub has_slow_gathers: bool,
    /// Whether a masked store takes as long as a store for each lane, or longer.
    pub has_slow_masked_stores: bool,
    /// The greatest stride, in elements, at which loading those between costs less than a gather.
    pub max_dense_stride: i64,
    /// How far ahead of a store its row is prefetched.
    pub store_prefetch_distance: i64,
    /// The shortest row of stores for which alignment peeling pays.
    pub min_peeled_row: i64,
    /// The accesses of the loop that this length holds for. A loop with more needs longer rows.
    pub accesses_per_peel: i64,
    /// The time of a division or a square root.
    pub division: i64,
    /// The time of a function such as `exp`.
    pub math_function: i64,
    /// The time to start and join a team of threads.
    pub fork: i64,
    /// How many iterations of a vectorized loop take the time of a scalar one.
    pub vector_speedup: i64,
    /// How many independent chains of arithmetic keep all units busy: their number times their latency.
    pub chains: i64,
    /// How many simple operations start in one cycle, and how many loads.
    pub units: i64,
    /// The cycles to fetch a cache line of a row that was used a moment ago, and any other in a stream.
    pub line_fetch: [i64; 2],
    /// The cycles until a load has what a store has just written.
    pub forwarding: i64,
    /// How many vectors evaluate a polynomial side by side.
    pub polynomial_chains: i64,
    /// The rows of a tile.
    pub tile_rows: i64,
    /// A row of a tile where all accesses go along the rows, and where one goes across them.
    pub tile_row: [i64; 2],
    /// The elements in a row of a tile whose rows are jammed.
    pub jammed_tile_columns: i64,
    /// The same where the strides are not known. A shorter row can lose to the plain loops.
    pub strided_tile_columns: i64,
}

impl Costs {
    /// For a processor with no row of its own, and for the passes that run before one is chosen.
    pub const GENERIC: Self = Self {
        cache_line: 64,
        l2_cache: 512 << 10,
        panel_cache: 512 << 10,
        beyond_caches: 48 << 20,
        has_slow_gathers: false,
        has_slow_masked_stores: false,
        max_dense_stride: 4,
        store_prefetch_distance: 128,
        min_peeled_row: 1024,
        accesses_per_peel: 5,
        division: 10,
        math_function: 16,
        fork: 8192,
        vector_speedup: 8,
        chains: 8,
        units: 2,
        line_fetch: [2, 3],
        forwarding: 10,
        polynomial_chains: 2,
        tile_rows: 32,
        tile_row: [2048, 256],
        jammed_tile_columns: 128,
        strided_tile_columns: 1024,
    };

    const fn caches(l2_kib: i64, panel_kib: i64) -> Self {
        Self { l2_cache: l2_kib << 10, panel_cache: panel_kib << 10, ..Self::GENERIC }
    }
}

/// Intel's fix for the flaw called Downfall slows the gathers of these families.
const DOWNFALL: &[&str] = &[
    "skylake",
    "skx",
    "cascadelake",
    "cooperlake",
    "cannonlake",
    "icelake",
    "tigerlake",
    "rocketlake",
];
const ANY: &[&str] = &[""];

/// The first row holds whose architecture, start of a processor's name and feature all match. Up to
/// Zen 4 the units take 256 bits at a time, and the third-level cache keeps up with that.
pub const PROCESSORS: &[(Architecture, &[&str], Option<&str>, Costs)] = &[
    (X86, &["znver4"], None, Costs::caches(1024, 4096)),
    (
        X86,
        &["znver5"],
        None,
        Costs { polynomial_chains: 4, has_slow_gathers: true, ..Costs::caches(1024, 1024) },
    ),
    (X86, DOWNFALL, Some("avx512f"), Costs { has_slow_gathers: true, ..Costs::caches(1024, 1024) }),
    (X86, DOWNFALL, None, Costs { has_slow_gathers: true, ..Costs::caches(256, 256) }),
    (X86, ANY, Some("avx512f"), Costs::caches(1024, 1024)),
    (
        X86,
        &["znver"],
        None,
        Costs { polynomial_chains: 4, has_slow_masked_stores: true, ..Costs::caches(512, 4096) },
    ),
    (X86, ANY, None, Costs::caches(256, 256)),
];

/// The bits and the number of the vector registers, by the first row whose features are all there.
pub const VECTOR_REGISTERS: &[(Architecture, &[&str], u32, u32)] = &[
    (X86, &["avx512f"], 512, 32),
    (X86, &["avx"], 256, 16),
    (X86, &["sse2"], 128, 16),
    (Aarch64, &[], 128, 32),
    (Riscv, &["v", "zvl256b"], 256, 32),
    (Riscv, &["v"], 128, 32),
];

/// The most trips of a loop that is unrolled fully, by our passes or by LLVM.
pub const MAX_TRIPS: i64 = 4096;

/// What suits every GPU, where the program has no clause for it.
pub mod gpu {
    /// The lanes of a gang that has one worker.
    pub const DEFAULT_VECTOR_LENGTH: i64 = 128;
    /// The same with several workers, private data of unknown size, or many barriers on an emulated GPU.
    pub const SHORT_VECTOR_LENGTH: i64 = 32;
    /// The workers of a gang that has a worker loop.
    pub const DEFAULT_NUM_WORKERS: i64 = 4;
    /// The size of a tile along the innermost loop, and along the others.
    pub const DEFAULT_TILE: [i64; 2] = [32, 8];
    /// The most bytes of one variable that an invocation keeps in its private memory.
    pub const MAX_PRIVATE_BYTES: i64 = 256;
    /// The most private bytes that are cheap to give each gang, or each lane that no clause requested.
    pub const SMALL_PRIVATE_BYTES: i64 = 4096;
}
