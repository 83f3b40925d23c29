//! Programs in all four dialects at once, which must print the same on every device and at every level.
//!
//! Each is a kernel on three strided views of some arrays. If it promises that its iterations are
//! independent, then they are. If it promises nothing, the views may overlap and be used in any way.

mod directives;
mod loops;
mod statements;

use crate::compare::check_each;
use crate::program::{LENGTH, Writer};

/// The programs in a file.
const CASES: u64 = 25;

/// A view has this many rows and columns.
const SIDE: i64 = 32;

/// The strides of views whose elements are distinct, and then of some that repeat theirs.
const STRIDES: [[i64; 2]; 9] =
    [[64, 1], [32, 1], [1, 64], [64, 2], [100, 3], [-64, 1], [33, -1], [0, 1], [1, 1]];
const DISTINCT: usize = 7;

#[derive(Clone)]
struct View {
    name: String,
    ty: String,
}

/// What the code at some place in the kernel can use.
#[derive(Clone)]
struct Scope {
    element: &'static str,
    /// The first is the output.
    views: [View; 3],
    is_independent: bool,
    /// The loops around this place.
    counters: Vec<loops::Counter>,
    /// Elements that have been computed.
    values: Vec<String>,
    /// An operator of OpenACC's by which `%total` is reduced, with the operation that applies it.
    reduction: Option<(&'static str, &'static str)>,
    /// Whether `%count` is updated by atomics.
    counts: bool,
    /// The levels that a loop directive may still name; `None` if none may stand here.
    levels: Option<&'static [&'static str]>,
}

impl Scope {
    fn is_float(&self) -> bool {
        self.element.starts_with('f')
    }

    fn scalar(&self) -> String {
        format!("memref<{}>", self.element)
    }
}

fn view(writer: &mut Writer, array: &str, element: &str, strides: [i64; 2]) -> View {
    let backwards: i64 = strides.iter().map(|stride| (SIDE - 1) * (-stride).max(0)).sum();
    let offset = backwards + writer.pick(&[0, 0, 1, 2, 64, 65, 700]);
    let [(offset, offset_type), (row, row_type), (column, column_type)] =
        [offset, strides[0], strides[1]].map(|number| match number < 0 || writer.one_in(3) {
            true => {
                let hidden = writer.hidden(number);
                (writer.convert(&hidden, "i64", "index"), "?".to_owned())
            }
            false => (number.to_string(), number.to_string()),
        });
    let (size, extent) = match writer.random.bool() {
        true => (writer.number(SIDE, "index"), "?".to_owned()),
        false => (SIDE.to_string(), SIDE.to_string()),
    };
    let ty = format!(
        "memref<{extent}x{extent}x{element}, strided<[{row_type}, {column_type}], offset: {offset_type}>>"
    );
    let name = writer.value(format!(
        "memref.reinterpret_cast {array} to offset: [{offset}], sizes: [{size}, {size}], \
         strides: [{row}, {column}] : memref<{LENGTH}x{element}> to {ty}"
    ));
    View { name, ty }
}

/// A variable that holds a value of `ty` from the start.
fn variable(writer: &mut Writer, ty: &str, starts: &[&str]) -> String {
    let (name, start) =
        (writer.value(format!("memref.alloca() : memref<{ty}>")), writer.pick(starts));
    let start = writer.value(format!("arith.constant {start} : {ty}"));
    writer.line(format!("memref.store {start}, {name}[] : memref<{ty}>"));
    name
}

pub fn case(writer: &mut Writer) {
    let element = writer.pick(&["i32", "i64", "i8", "i16", "f32", "f32", "f64", "f64"]);
    let is_independent = writer.random.bool();
    writer.room = if writer.one_in(12) { 32 } else { 6 };
    let arrays = [(); 2].map(|()| writer.array_of(element));
    let views = [0, 1, 2].map(|position| {
        let is_twin = position == 0 || !is_independent && writer.one_in(4);
        let is_promised = position == 0 && is_independent;
        let strides = writer.pick(&STRIDES[..if is_promised { DISTINCT } else { STRIDES.len() }]);
        view(writer, &arrays[usize::from(!is_twin)], element, strides)
    });
    let starts = if element.starts_with('f') { ["0.0", "-0.0", "3.0"] } else { ["0", "-1", "5"] };
    let (total, count) = (variable(writer, element, &starts), variable(writer, "i32", &["0"]));
    let zero = writer.hidden(0);

    let names = ["%out", "%a", "%b"];
    let scope = Scope {
        element,
        views: [0, 1, 2].map(|at| View { name: names[at].to_owned(), ty: views[at].ty.clone() }),
        is_independent,
        counters: Vec::new(),
        values: Vec::new(),
        reduction: writer.random.bool().then(|| directives::operator(writer, element)),
        counts: writer.one_in(6),
        levels: None,
    };
    let ([out, a, b], scalar, number) = (&views, scope.scalar(), writer.number);
    let head = format!(
        "private @kernel{number}(%out: {}, %a: {}, %b: {}, %total: {scalar}, %count: memref<i32>, %zero: i64){}",
        out.ty,
        a.ty,
        b.ty,
        writer.pick(&[" attributes {no_inline}", ""])
    );
    writer.function(&head, |writer| loops::kernel(writer, scope));
    writer.line(format!(
        "func.call @kernel{number}({}, {}, {}, {total}, {count}, {zero}) : ({}, {}, {}, {scalar}, memref<i32>, i64) -> ()",
        out.name, a.name, b.name, out.ty, a.ty, b.ty
    ));

    // No view reaches the last element.
    let (last, total) = (
        writer.constant(LENGTH - 1, "index"),
        writer.value(format!("memref.load {total}[] : {scalar}")),
    );
    writer
        .line(format!("memref.store {total}, {}[{last}] : memref<{LENGTH}x{element}>", arrays[1]));
    let count = writer.value(format!("memref.load {count}[] : memref<i32>"));
    writer.line(format!("vector.print {count} : i32"));
    arrays.iter().for_each(|array| writer.show_of(array, element));
}

/// Those for a CPU. `build` is for the baseline, and so asks about the processor at run time.
pub const WAYS: [&str; 4] = ["run -O0", "run -O1", "build -O2", "run -O3"];

pub fn programs_agree(way: &str) {
    check_each(&format!("agrees case.mlir '{way}'"), 2, CASES, case);
}

pub fn programs_agree_on_a_device(device: &str) {
    check_each(
        &format!("source use-device {device}; agrees case.mlir 'run -O0 --device {device}'"),
        2,
        CASES,
        case,
    );
}

/// Those whose code is compiled and not run.
pub const TARGETS: [&str; 3] = ["spirv64", "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"];

pub fn programs_build(target: &str) {
    check_each(&format!("pragmata build case.mlir --target {target} -o case.s"), 1, CASES, case);
}

/// The comparisons above would prove little if the directives were mostly refused.
pub fn every_dialect_has_its_effect() {
    let reports = check_each("pragmata explain case.mlir -O1 2>&1", 1, CASES, case);
    for kind in ["hint.loop", "hint.split", "oacc.", "cache.", "feature."] {
        let count = |status| reports.matches(&format!(": {status}: {kind}")).count();
        assert!(3 * count("applied") > count("refused"), "{kind} is mostly refused");
    }
}
