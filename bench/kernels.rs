//! The kernels in `kernels/`, and the arrays that each is called with.

use Fill::{Bins, Columns, Double, Single, Starts};

/// What an array holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    /// Random numbers from 0 to 1.
    Single,
    Double,
    /// Counts, as `i32`.
    Bins,
    /// Of a sparse matrix with `n` rows, whose entries lie near the diagonal.
    Columns,
    Starts,
}

/// The mean entries in a row of the sparse matrix.
pub const ENTRIES: usize = 24;

#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static str,
    /// The arrays for `n`, the output first.
    pub arrays: fn(usize) -> Vec<(Fill, Vec<usize>)>,
    pub sizes: &'static [usize],
    /// Whether each `?` in it stands for `n`. It is then compiled for the first size as a constant.
    pub can_be_static: bool,
    /// Whether multiplications and additions may be fused, in it and in its twin.
    pub fuses: bool,
}

const fn kernel(
    name: &'static str,
    sizes: &'static [usize],
    arrays: fn(usize) -> Vec<(Fill, Vec<usize>)>,
) -> Kernel {
    Kernel { name, arrays, sizes, can_be_static: true, fuses: true }
}

const fn dynamic(
    name: &'static str,
    sizes: &'static [usize],
    arrays: fn(usize) -> Vec<(Fill, Vec<usize>)>,
) -> Kernel {
    Kernel { can_be_static: false, ..kernel(name, sizes, arrays) }
}

/// Arrays of one kind whose every dimension is `n`.
fn cubes(fill: Fill, ranks: &[usize], n: usize) -> Vec<(Fill, Vec<usize>)> {
    ranks.iter().map(|rank| (fill, vec![n; *rank])).collect()
}

/// With OpenACC, against twins with OpenMP. The first size stays in the cores' own caches.
pub const DIRECTIVES: [Kernel; 13] = [
    kernel("triad", &[40_000, 16_000_000], |n| cubes(Double, &[1, 1, 1], n)),
    kernel("dot", &[60_000, 16_000_000], |n| cubes(Double, &[1, 1, 1], n)),
    kernel("jacobi", &[200, 4000], |n| cubes(Double, &[2, 2, 2], n)),
    kernel("stencil", &[44, 250], |n| cubes(Double, &[3, 3], n)),
    kernel("matvec", &[350, 5000], |n| cubes(Double, &[1, 2, 1], n)),
    kernel("transpose", &[250, 4000], |n| cubes(Double, &[2, 2], n)),
    dynamic("sparse", &[4000, 1_000_000], |n| {
        vec![
            (Double, vec![n]),
            (Double, vec![n]),
            (Double, vec![ENTRIES * n]),
            (Columns, vec![ENTRIES * n]),
            (Starts, vec![n + 1]),
        ]
    }),
    kernel("histogram", &[100_000, 30_000_000], |n| vec![(Bins, vec![256]), (Single, vec![n])]),
    kernel("black_scholes", &[50_000, 10_000_000], |n| cubes(Single, &[1, 1, 1], n)),
    dynamic("filter", &[50_000, 10_000_000], |n| {
        vec![(Single, vec![n]), (Single, vec![n + 63]), (Single, vec![64])]
    }),
    dynamic("horner", &[20_000, 100_000], |n| {
        vec![(Single, vec![n]), (Single, vec![n]), (Single, vec![n / 1000])]
    }),
    kernel("nbody", &[1000, 6000], |n| vec![(Single, vec![n]), (Single, vec![4, n])]),
    Kernel { fuses: false, ..kernel("mandelbrot", &[256, 1000], |n| vec![(Bins, vec![n, n])]) },
];

/// Plain nests with `auto`, against plain twins.
pub const NESTS: [Kernel; 3] = [
    kernel("transposed", &[200, 700], |n| cubes(Single, &[2, 2, 2], n)),
    kernel("batched", &[48, 130], |n| cubes(Single, &[3, 3, 3], n)),
    dynamic("convolution", &[300, 3000], |n| {
        vec![(Single, vec![n, n]), (Single, vec![n + 6, n + 6]), (Single, vec![7, 7])]
    }),
];

/// In Fortran, against the same with OpenMP. Those with columns have `n` of them.
pub const FORTRAN: [Kernel; 9] = [
    dynamic("rain", &[500, 100_000], |n| columns(4, n)),
    dynamic("tridiagonal", &[500, 100_000], |n| columns(3, n)),
    dynamic("adjustment", &[500, 100_000], |n| columns(3, n)),
    dynamic("diffusion", &[36, 200], |n| cubes(Double, &[3, 3, 3], n)),
    dynamic("fluxes", &[120, 1500], |n| vec![(Double, vec![4, n, n]); 2]),
    dynamic("ocean", &[180, 2500], |n| cubes(Double, &[2, 2, 2, 2], n)),
    dynamic("norms", &[250, 3500], |n| {
        [vec![(Double, vec![3])], cubes(Double, &[2, 2], n)].concat()
    }),
    dynamic("courant", &[200, 3000], |n| {
        [vec![(Double, vec![1])], cubes(Double, &[2; 3], n)].concat()
    }),
    dynamic("vortices", &[1000, 8000], |n| vec![(Single, vec![n]), (Single, vec![n, 4])]),
];

fn columns(arrays: usize, n: usize) -> Vec<(Fill, Vec<usize>)> {
    const LEVELS: usize = 60;
    vec![(Double, vec![LEVELS, n]); arrays]
}

/// Against OpenBLAS. An odd `n` stands for three unequal sizes.
pub const PRODUCTS: [Kernel; 3] = [
    dynamic("scheduled", &[1024], |n| matrices(Single, n)),
    dynamic("sgemm", &[1000, 1024, 1001, 2000, 1999], |n| matrices(Single, n)),
    dynamic("dgemm", &[1000, 1024, 1001, 2000, 1999], |n| matrices(Double, n)),
];

fn matrices(fill: Fill, n: usize) -> Vec<(Fill, Vec<usize>)> {
    let [rows, columns, depth] = if n % 2 == 1 { [n, n + 102, n - 54] } else { [n; 3] };
    vec![(fill, vec![rows, columns]), (fill, vec![rows, depth]), (fill, vec![depth, columns])]
}

/// In C with `auto`. Nothing is fused, so all compilers give the same bits.
const fn plain(
    name: &'static str,
    sizes: &'static [usize],
    arrays: fn(usize) -> Vec<(Fill, Vec<usize>)>,
) -> Kernel {
    Kernel { fuses: false, ..dynamic(name, sizes, arrays) }
}

/// Those that the scheduler is tuned on.
pub const TUNED: [Kernel; 18] = [
    plain("plain/rank_update", &[100, 501], |n| cubes(Double, &[2, 2], n)),
    plain("plain/rank_two_update", &[100, 501], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/triangular_product", &[100, 501], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/symmetric_product", &[100, 501], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/two_layers", &[100, 501], |n| cubes(Double, &[2, 2, 2, 2, 2], n)),
    plain("plain/mode_product", &[30, 131], |n| cubes(Double, &[3, 1, 3, 2], n)),
    plain("plain/normal_equations", &[150, 2001], |n| cubes(Double, &[1, 2, 1], n)),
    plain("plain/both_products", &[150, 2001], |n| cubes(Double, &[1, 1, 2, 1, 1], n)),
    plain("plain/substitution", &[150, 2001], |n| cubes(Double, &[1, 2, 1], n)),
    plain("plain/doolittle", &[100, 501], |n| cubes(Double, &[2, 2], n)),
    plain("plain/cholesky", &[100, 501], |n| cubes(Double, &[2, 2], n)),
    plain("plain/gram_schmidt", &[100, 501], |n| cubes(Double, &[2, 2, 2, 2], n)),
    plain("plain/covariance", &[100, 501], |n| cubes(Double, &[2, 1, 2, 2], n)),
    plain("plain/relaxation", &[100, 1001], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/nine_points", &[100, 1001], |n| cubes(Double, &[2, 2], n)),
    plain("plain/alignment", &[150, 2001], |n| cubes(Double, &[2, 1, 1], n)),
    plain("plain/thomas", &[150, 2001], |n| cubes(Double, &[2, 2, 2, 2], n)),
    plain("plain/shortest_paths", &[100, 501], |n| cubes(Double, &[2, 2], n)),
];

/// Those that are only measured when a tuning is finished.
pub const SET_ASIDE: [Kernel; 9] = [
    plain("plain/many_solves", &[100, 501], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/distances", &[100, 501], |n| cubes(Double, &[2, 2], n)),
    plain("plain/elimination", &[100, 501], |n| cubes(Double, &[2, 2], n)),
    plain("plain/two_matrices", &[150, 2001], |n| cubes(Double, &[1, 2, 2, 1], n)),
    plain("plain/smoothing", &[150, 2001], |n| cubes(Double, &[2, 2, 2], n)),
    plain("plain/conduction", &[24, 131], |n| cubes(Double, &[3, 3, 3], n)),
    plain("plain/gauss_seidel", &[100, 1001], |n| cubes(Double, &[2, 2], n)),
    plain("plain/waves", &[100, 1001], |n| cubes(Double, &[2, 2, 2, 2], n)),
    plain("plain/warping", &[150, 2001], |n| cubes(Double, &[2, 1, 1], n)),
];
