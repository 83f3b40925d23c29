//! The ways in which a kernel is built and called.
#![allow(unsafe_code)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::available_parallelism;

use libloading::Library;

use crate::arrays::Array;
use crate::kernels::{Fill, Kernel};
use crate::{Result, fortran, run, source_of};

pub const PRAGMATA: &str = env!("CARGO_BIN_EXE_pragmata");
pub const PRAGMATA_CC: &str = env!("CARGO_BIN_EXE_pragmata-cc");
pub const CLANG: &str = concat!(env!("PRAGMATA_LLVM_PREFIX"), "/bin/clang");
const PEER_FLAGS: [&str; 6] =
    ["-O3", "-march=native", "-fno-math-errno", "-fopenmp", "-shared", "-fPIC"];

/// Ours approximates functions itself, where the others call glibc's vector library.
const OWN_FLAGS: [&str; 3] = ["-fno-openmp", "-fapprox-func", "--strict"];

/// The hint that `--auto` stands for, in C and in MLIR.
const AUTO: [&str; 2] = ["pragmata loop auto", "[auto]"];

/// Lowers the file `$1` with stock tools, to LLVM IR on standard output.
pub const STOCK: &str = concat!(
    "set -o pipefail; PATH='",
    env!("PRAGMATA_LLVM_PREFIX"),
    "/bin':$PATH; '",
    env!("CARGO_MANIFEST_DIR"),
    "/../test/bin/strip-directives' \"$1\" | ",
    "mlir-opt --lower-affine --convert-scf-to-cf --convert-math-to-llvm --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts | mlir-translate --mlir-to-llvmir"
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    Pragmata,
    Clones,
    /// With `--auto` in place of its hints, and so with threads.
    Auto,
    Clang,
    /// Clang with our flags alone, which is what we are without directives.
    Undirected,
    Polly,
    PollyParallel,
    Gcc,
    /// Without its directives, which no stock pass reads.
    Mlir,
    OpenBlas,
    OpenBlasParallel,
    /// The twin in C, with OpenACC in place of OpenMP.
    PragmataCc,
    PragmataFc,
    /// With OpenMP in place of OpenACC, and with or without its `simd`.
    Flang,
    FlangSimd,
    Gfortran,
    GfortranSimd,
}

impl Contender {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pragmata => "Pragmata",
            Self::Clones => "With clones",
            Self::Clang | Self::Undirected => "clang",
            Self::Polly => "Polly",
            Self::PollyParallel => "Polly, parallel",
            Self::Auto => "--auto",
            Self::OpenBlasParallel => "OpenBLAS, parallel",
            Self::Gcc => "gcc",
            Self::Mlir => "MLIR",
            Self::OpenBlas => "OpenBLAS",
            Self::PragmataCc => "pragmata-cc",
            Self::PragmataFc => "pragmata-fc",
            Self::Flang => "flang",
            Self::FlangSimd => "flang, simd",
            Self::Gfortran => "gfortran",
            Self::GfortranSimd => "gfortran, simd",
        }
    }

    fn takes_mlir(self, kernel: &Kernel) -> bool {
        matches!(self, Self::Pragmata | Self::Clones | Self::Mlir)
            || self == Self::Auto && source_of(kernel.name).with_extension("mlir").exists()
    }

    /// What it adds to the flags of a C compiler.
    fn own_flags(self) -> Vec<&'static str> {
        let for_llvm =
            |options: &[&'static str]| options.iter().flat_map(|it| ["-mllvm", it]).collect();
        match self {
            Self::PragmataCc => OWN_FLAGS.into(),
            Self::Auto => [&OWN_FLAGS[..], &["--auto"]].concat(),
            Self::Polly => for_llvm(&["-polly"]),
            Self::PollyParallel => {
                for_llvm(&["-polly", "-polly-parallel", "-polly-omp-backend=LLVM"])
            }
            _ => Vec::new(),
        }
    }

    /// More flags with which a peer is tried too, since they help on some kernels and hurt on others. None
    /// changes the rules of floating point.
    pub fn tunings(self) -> &'static [&'static [&'static str]] {
        const WIDE: &str = "-mprefer-vector-width=512";
        match self {
            Self::Clang => &[
                &[],
                &[WIDE, "-mllvm", "-enable-loopinterchange", "-mllvm", "-enable-unroll-and-jam"],
            ],
            Self::Polly | Self::PollyParallel => {
                &[&[], &[WIDE, "-mllvm", "-polly-vectorizer=stripmine"]]
            }
            Self::Gcc => &[&[], &[WIDE, "-funroll-loops"]],
            Self::Flang | Self::FlangSimd => &[&[], &["-floop-interchange", "-fstack-arrays"]],
            Self::Gfortran | Self::GfortranSimd => {
                &[&[], &[WIDE, "-funroll-loops", "-fversion-loops-for-strides"]]
            }
            _ => &[&[]],
        }
    }

    /// `kernel` as a shared library, for any size or for just `fixed`, with one of its tunings.
    pub fn build(
        self,
        kernel: &Kernel,
        fixed: Option<usize>,
        tuning: &[&str],
        folder: &Path,
    ) -> Result<PathBuf> {
        let name = kernel.name.replace('/', "-");
        let stem =
            folder.join(format!("{name}-{}-{}-{}", self as u8, fixed.unwrap_or(0), tuning.len()));
        let [library, mlir, lowered] =
            ["so", "mlir", "ll"].map(|ending| stem.with_extension(ending));
        if library.exists() {
            return Ok(library);
        } else if let Some(compiler) = fortran::Compiler::of(self) {
            let source = source_of(kernel.name).with_extension("f90");
            let output = ["-shared".as_ref(), "-fPIC".as_ref(), "-o".as_ref(), library.as_os_str()];
            run(compiler.command(&source, folder)?.args(tuning).args(output))?;
            return Ok(library);
        }
        let mut source = source_of(kernel.name).with_extension("c");
        let read = |path: &Path| -> Result<String> {
            let text = std::fs::read_to_string(path)?;
            let is_kept =
                |line: &&str| self != Self::Auto || !AUTO.iter().any(|it| line.contains(it));
            Ok(text.split_inclusive('\n').filter(is_kept).collect())
        };
        let is_mlir = self.takes_mlir(kernel);
        if self == Self::Auto && !is_mlir {
            std::fs::write(stem.with_extension("c"), read(&source)?)?;
            source = stem.with_extension("c");
        } else if is_mlir {
            let text = read(&source.with_extension("mlir"))?;
            std::fs::write(
                &mlir,
                fixed.map_or(text.clone(), |size| text.replace('?', &size.to_string())),
            )?;
        }

        let mut command = Command::new(match self {
            Self::OpenBlas | Self::OpenBlasParallel => return Ok("libopenblas.so.0".into()),
            Self::Pragmata | Self::Clones => PRAGMATA,
            Self::Auto if is_mlir => PRAGMATA,
            Self::PragmataCc | Self::Auto => PRAGMATA_CC,
            Self::Gcc => "gcc",
            _ => CLANG,
        });
        match self {
            Self::Pragmata => command.args(["build", "--strict", "--cpu", "native"]).arg(mlir),
            Self::Auto if is_mlir => command.args(["build", "--auto", "--cpu", "native"]).arg(mlir),
            Self::Clones => command
                .args(["build", "--strict", "--cpu", "x86-64", "--clones", "x86-64-v3,x86-64-v4"])
                .arg(mlir),
            Self::Mlir => {
                std::fs::write(
                    &lowered,
                    run(Command::new("bash").args(["-c", STOCK, "stock"]).arg(mlir))?,
                )?;
                command.args(PEER_FLAGS).arg(lowered).arg("-lm")
            }
            _ => (command
                .args(PEER_FLAGS)
                .arg(source)
                .arg("-I")
                .arg(source_of("plain"))
                .args(["-lmvec", "-lm"]))
            .arg(format!("-DN={}", fixed.map_or("given".to_owned(), |size| size.to_string())))
            .args((!kernel.fuses).then_some("-ffp-contract=off"))
            .args((self != Self::Gcc).then_some("-fveclib=libmvec"))
            .args(self.own_flags()),
        };
        run(command.args(tuning).arg("-o").arg(&library))?;
        Ok(library)
    }

    /// The kernel in `library`, applied to `arrays`, which must outlive it.
    pub fn load(
        self,
        kernel: &Kernel,
        library: &Path,
        size: usize,
        arrays: &mut [Array],
    ) -> Result<Box<dyn Fn()>> {
        type Twin = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize);
        type Ours = unsafe extern "C" fn(usize, usize, usize, usize, usize);
        let descriptors = Vec::from_iter(arrays.iter_mut().map(Array::descriptor));
        let five = |word: fn(&Vec<usize>) -> usize| {
            [0, 1, 2, 3, 4].map(|index| descriptors.get(index).map_or(0, word))
        };
        let ([a, b, c, d, e], [v, w, x, y, z]) =
            (five(|descriptor| descriptor[1]), five(|descriptor| descriptor.as_ptr() as usize));

        // SAFETY: the functions take at most these arguments, all in registers. The library is never
        // unloaded, since its threads outlive the calls.
        let library = Box::leak(Box::new(unsafe { Library::new(library) }?));
        Ok(match self {
            Self::OpenBlas | Self::OpenBlasParallel => {
                let threads =
                    if self == Self::OpenBlas { 1 } else { available_parallelism()?.get() as i32 };
                match arrays[0].fill {
                    Fill::Single => gemm(library, b"cblas_sgemm", 1f32, threads, arrays)?,
                    _ => gemm(library, b"cblas_dgemm", 1f64, threads, arrays)?,
                }
            }
            _ if self.takes_mlir(kernel) => {
                let ours = unsafe { library.get::<Ours>(b"_mlir_ciface_kernel") }?;
                descriptors.leak();
                Box::new(move || unsafe { ours(v, w, x, y, z) })
            }
            _ => {
                let twin = unsafe { library.get::<Twin>(b"kernel") }?;
                Box::new(move || unsafe { twin(size, a, b, c, d, e) })
            }
        })
    }
}

fn gemm<T: Copy + 'static>(
    library: &'static Library,
    name: &[u8],
    one: T,
    threads: i32,
    arrays: &mut [Array],
) -> Result<Box<dyn Fn()>> {
    const BY_ROWS: i32 = 101;
    const AS_IS: i32 = 111;
    type Gemm<T> = unsafe extern "C" fn(
        i32,
        i32,
        i32,
        i32,
        i32,
        i32,
        T,
        *mut u8,
        i32,
        *mut u8,
        i32,
        T,
        *mut u8,
        i32,
    );
    let [rows, columns, depth] =
        [arrays[0].shape[0], arrays[0].shape[1], arrays[1].shape[1]].map(|size| size as i32);
    let [out, a, b] = [0, 1, 2].map(|index| arrays[index].bytes().as_mut_ptr());
    // SAFETY: these are CBLAS's and OpenBLAS's own declarations.
    let set_threads =
        unsafe { library.get::<unsafe extern "C" fn(i32)>(b"openblas_set_num_threads") }?;
    let gemm = unsafe { library.get::<Gemm<T>>(name) }?;
    Ok(Box::new(move || unsafe {
        set_threads(threads);
        gemm(
            BY_ROWS, AS_IS, AS_IS, rows, columns, depth, one, a, depth, b, columns, one, out,
            columns,
        )
    }))
}
