//! `vector` loops along long rows, which on x86-64 get aligned stores, whole registers, or stores that
//! pass the caches.

use crate::compare::check_each;
use crate::program::{LENGTH, Writer};

/// The elements in a row of a view.
const COLUMNS: i64 = 1500;

/// With this many rows, which are all the same one, a view counts as huge.
const MANY_ROWS: i64 = 1 << 14;

/// Around the ends of vectors, and the lengths from which stores are aligned.
const TRIPS: [i64; 14] = [0, 1, 15, 16, 17, 63, 127, 128, 129, 255, 256, 257, 700, 1400];

/// Runs the code for this machine and that for AVX-512. Of the latter it prints the instructions that
/// store or prefetch, and the LLVM IR.
const AS_FOR_INTEL: &str = "agrees case.mlir run && \
    same-with-avx512 case.mlir | sed -n '/%zmm[0-9]*, [^%]*(\\|prefetch/p' && \
    pragmata-opt case.mlir --pragmata-to-llvm=cpu=skylake-avx512 | mlir-translate --mlir-to-llvmir";

/// The parts of instructions that some program must have. They store whole registers of floats and of
/// integers: plainly, under a mask, and past the caches.
const INSTRUCTIONS: [&[&str]; 7] = [
    &["vmovups\t%zmm"],
    &["vmovdqu64\t%zmm"],
    &["vmovupd\t%zmm", "{%k"],
    &["vmovdqu32\t%zmm", "{%k"],
    &["vmovntps\t%zmm"],
    &["vmovntdq\t%zmm"],
    &["prefetchw"],
];

struct View {
    name: String,
    ty: String,
}

fn view(writer: &mut Writer, array: &str, element: &str, rows: i64) -> View {
    let offset = writer.random.i64(0..40);
    let [offset, rows, columns] = [offset, rows, COLUMNS].map(|it| writer.number(it, "index"));
    let ty = format!("memref<?x?x{element}, strided<[0, 1], offset: ?>>");
    let name = writer.value(format!(
        "memref.reinterpret_cast {array} to offset: [{offset}], sizes: [{rows}, {columns}], \
         strides: [0, 1] : memref<{LENGTH}x{element}> to {ty}"
    ));
    View { name, ty }
}

fn place(writer: &mut Writer, view: &View, counter: &str, shift: i64) -> String {
    let row = writer.constant(0, "index");
    let column = writer.value(format!("affine.apply affine_map<(i) -> (i + {shift})>({counter})"));
    format!("{}[{row}, {column}] : {}", view.name, view.ty)
}

fn case(writer: &mut Writer) {
    let element = writer.pick(&["i32", "i64", "f32", "f64"]);
    let is_float = element.starts_with('f');
    let operations =
        if is_float { ["addf", "mulf", "maximumf"] } else { ["addi", "muli", "maxui"] };
    let arrays = [(); 2].map(|()| writer.array_of(element));
    let rows = writer.pick(&[1, MANY_ROWS]);
    let (output, input) =
        (view(writer, &arrays[0], element, rows), view(writer, &arrays[1], element, 1));
    let (from, trips) = (writer.random.i64(0..20), writer.pick(&TRIPS));
    let [from, to] = [from, from + trips].map(|bound| writer.number(bound, "index"));
    let step = writer.constant(1, "index");
    let levels = writer.pick(&["vector", "gang, vector", "gang, vector, num_gangs(3)"]);

    // A sum of floats would depend on the order.
    let total = (!is_float && writer.one_in(3)).then(|| {
        let total = writer.value(format!("memref.alloca() : memref<{element}>"));
        let start = writer.constant(5, element);
        writer.line(format!("memref.store {start}, {total}[] : memref<{element}>"));
        total
    });
    let reduction = total.iter().map(|it| format!(", reduction(add: {it} : memref<{element}>)"));
    writer.open(format!("oacc.parallel_loop [{levels}{}]", String::from_iter(reduction)));
    let (counter, shift) = (writer.name(), writer.random.i64(0..3));
    writer.open(format!("scf.for {counter} = {from} to {to} step {step}"));
    let target = place(writer, &output, &counter, shift);
    let neighbour = |writer: &mut Writer| {
        let shift = writer.random.i64(0..9);
        place(writer, &input, &counter, shift)
    };
    let first = if writer.one_in(4) { target.clone() } else { neighbour(writer) };
    let mut value = writer.value(format!("memref.load {first}"));
    for _ in 0..writer.random.usize(1..4) {
        let (source, operation) = (neighbour(writer), writer.pick(&operations));
        let other = writer.value(format!("memref.load {source}"));
        value = writer.value(format!("arith.{operation} {value}, {other} : {element}"));
    }
    writer.line(format!("memref.store {value}, {target}"));
    if let Some(total) = &total {
        let old = writer.value(format!("memref.load {total}[] : memref<{element}>"));
        let new = writer.value(format!("arith.addi {old}, {value} : {element}"));
        writer.line(format!("memref.store {new}, {total}[] : memref<{element}>"));
    }
    writer.close();
    writer.close();

    if let Some(total) = total {
        let sum = writer.value(format!("memref.load {total}[] : memref<{element}>"));
        writer.line(format!("vector.print {sum} : {element}"));
    }
    arrays.iter().for_each(|array| writer.show_of(array, element));
}

pub fn long_rows_get_their_plain_values() {
    let code = check_each(AS_FOR_INTEL, 2, 25, case);
    for parts in INSTRUCTIONS {
        let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
        assert!(code.lines().any(has_all), "no instruction has {parts:?}");
    }
    // Non-temporal stores are aligned to 64 bytes at any width, so their functions do not count.
    let is_gap = |line: &str| line.contains("urem i64") && line.ends_with(", 64");
    let is_peeled = |body: &str| !body.contains("!nontemporal") && body.lines().any(is_gap);
    assert!(code.split("\ndefine ").any(is_peeled), "no loop is peeled for whole registers");
}
