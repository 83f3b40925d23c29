//! From `scf` to SPIR-V's structured control flow. Upstream's conversion drops loop controls.
//!
//! Whatever crosses the edge of a region passes through a variable, which every driver promotes.

use melior::ir::Type;
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, Value, types_of};

use super::words::local;
use crate::rewrite::builder::insertion::Builder;

/// The attribute of a loop that holds its [`Controls`].
const LOOP_CONTROLS: &str = "hint.controls";

#[derive(Clone, Debug, Default)]
pub struct Controls<'a> {
    /// As SPIR-V names them.
    pub names: Vec<&'a str>,
    /// The number that goes with `PartialCount`.
    pub count: Option<i64>,
}

impl Controls<'_> {
    pub fn attach(&self, the_loop: Op<'_>) {
        let context = the_loop.context();
        let names = self.names.iter().map(|name| context.string(name));
        the_loop.set_attribute(
            LOOP_CONTROLS,
            context.array(names.chain(self.count.map(|count| context.integer(count)))),
        );
    }

    fn of(the_loop: Op<'_>) -> Controls<'_> {
        let all =
            the_loop.attribute(LOOP_CONTROLS).and_then(|list| list.as_array()).unwrap_or_default();
        Controls {
            names: all.iter().filter_map(|each| each.as_str()).collect(),
            count: all.iter().find_map(|each| each.as_integer()),
        }
    }
}

/// One variable for each of some values.
struct Cells<'c>(Vec<(Value<'c>, Type<'c>)>);

impl<'c> Cells<'c> {
    fn new(place: Builder<'c>, like: &[Value<'c>]) -> Self {
        Self(types_of(like).into_iter().map(|ty| (local(place, ty), ty)).collect())
    }

    fn store(&self, place: Builder<'c>, values: &[Value<'c>]) {
        self.0.iter().zip(values).for_each(|((cell, _), value)| {
            _ = place.op("spirv.Store").operands(&[*cell, *value]).build()
        });
    }

    fn load(&self, place: Builder<'c>) -> Vec<Value<'c>> {
        self.0
            .iter()
            .map(|(cell, ty)| place.op("spirv.Load").operands(&[*cell]).value(*ty))
            .collect()
    }
}

/// Converts the control flow of `function`. Returns the number of each `PartialCount`, in order.
pub fn structure(function: Op<'_>) -> Vec<i64> {
    let all = Vec::from_iter(
        function
            .walk()
            .into_iter()
            .filter(|op| matches!(op.name(), "scf.if" | "scf.for" | "scf.while")),
    );
    let counts = all.iter().filter_map(|op| Controls::of(*op).count).collect();
    for op in all {
        let results = if op.is("scf.if") { selection(op) } else { repetition(op) };
        op.replace_with(&results.load(Builder::before(op)));
    }
    counts
}

/// Makes `construct` with `N` blocks, and one more in which they merge.
fn blocks<'c, const N: usize>(construct: Op<'c>) -> ([Builder<'c>; N], Block<'c>) {
    let add = || Builder::before(construct).enter(construct.region(0), &[]).0;
    let (blocks, merge) = ([(); N].map(|()| add()), add());
    merge.op("spirv.mlir.merge").build();
    (blocks, merge.block())
}

fn jump<'c>(place: Builder<'c>, to: Block<'c>) {
    place.op("spirv.Branch").successors(&[to]).build();
}

fn fork<'c>(place: Builder<'c>, condition: Value<'c>, to: [Block<'c>; 2]) {
    place.op("spirv.BranchConditional").segments(&[&[condition], &[], &[]]).successors(&to).build();
}

fn open_selection(place: Builder<'_>) -> Op<'_> {
    place
        .op("spirv.mlir.selection")
        .spelt("selection_control", "#spirv.selection_control<None>")
        .regions(1)
        .build()
}

fn selection(op: Op<'_>) -> Cells<'_> {
    let place = Builder::before(op);
    let results = Cells::new(place, &op.results());
    let ([header, yes, no], merge) = blocks(open_selection(place));
    fork(header, op.operand(0), [yes.block(), no.block()]);
    for (place, region) in [yes, no].into_iter().zip(op.regions()) {
        if region.entry().is_some() {
            results.store(place, &place.splice(region, &[], "scf.yield"));
        }
        jump(place, merge);
    }
    results
}

fn repetition(op: Op<'_>) -> Cells<'_> {
    let (place, operands, context) = (Builder::before(op), op.operands(), op.context());
    let first =
        if op.is("scf.for") { [&operands[..1], &operands[3..]].concat() } else { operands.clone() };
    let carried = Cells::new(place, &first);
    carried.store(place, &first);
    let names = Some(Controls::of(op).names.join("|")).filter(|names| !names.is_empty());
    let controls = format!("#spirv.loop_control<{}>", names.as_deref().unwrap_or("None"));
    let construct = place.op("spirv.mlir.loop").spelt("loop_control", &controls).regions(1).build();

    if op.is("scf.for") {
        let ([entry, header, body, latch], merge) = blocks(construct);
        let values = carried.load(header);
        let less =
            if op.has_attribute("unsignedCmp") { "spirv.ULessThan" } else { "spirv.SLessThan" };
        fork(
            header,
            header.op(less).operands(&[values[0], operands[1]]).value(context.int_type(1)),
            [body.block(), merge],
        );
        let yielded = body.splice(op.region(0), &values, "scf.yield");
        carried.store(
            latch,
            &[&[latch.binary("spirv.IAdd", values[0], operands[2])], &yielded[..]].concat(),
        );
        [(entry, header), (body, latch), (latch, header)]
            .into_iter()
            .for_each(|(from, to)| jump(from, to.block()));
        return Cells(carried.0[1..].to_vec());
    }
    // lavapipe gives wrong values to lanes that leave a loop in its middle, so all leave at its head.
    let ([entry, header, test, latch], merge) = blocks(construct);
    let ahead = Builder::before(construct);
    let (truth, results) = (context.int_type(1), Cells::new(place, &op.results()));
    let always = ahead.op("spirv.Constant").attribute("value", context.boolean(true)).value(truth);
    let running = Cells::new(ahead, &[always]);
    running.store(ahead, &[always]);
    fork(header, running.load(header)[0], [test.block(), merge]);
    let tested = test.splice(op.region(0), &carried.load(test), "scf.condition");
    running.store(test, &tested[..1]);
    results.store(test, &tested[1..]);
    let ([choice, body], after) = blocks(open_selection(test));
    fork(choice, tested[0], [body.block(), after]);
    carried.store(body, &body.splice(op.region(1), &tested[1..], "scf.yield"));
    jump(body, after);
    [(entry, header), (test, latch), (latch, header)]
        .into_iter()
        .for_each(|(from, to)| jump(from, to.block()));
    results
}
