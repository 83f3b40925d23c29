//! Lowers `scf` to SPIR-V's structured control flow. Upstream's conversion drops loop controls.
//!
//! Values enter and leave a region through variables, which every driver promotes to registers.

use pragmata_dialects::prelude::*;

use super::common::local;
use crate::rewrite::builder::Builder;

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
        let count = self.count.map(|count| context.integer(count));
        the_loop.set_attribute(LOOP_CONTROLS, context.array(names.chain(count)));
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
struct Variables<'c>(Vec<(Value<'c>, Type<'c>)>);

impl<'c> Variables<'c> {
    fn new(b: Builder<'c>, like: &[Value<'c>]) -> Self {
        Self(types_of(like).into_iter().map(|ty| (local(b, ty), ty)).collect())
    }

    fn store(&self, b: Builder<'c>, values: &[Value<'c>]) {
        for ((variable, _), value) in self.0.iter().zip(values) {
            b.op(spirv::StoreOp::with(*variable, *value)).build();
        }
    }

    fn load(&self, b: Builder<'c>) -> Vec<Value<'c>> {
        self.0
            .iter()
            .map(|(variable, ty)| b.op(spirv::LoadOp::with(*variable)).value(*ty))
            .collect()
    }
}

/// Converts the control flow of `function`. Returns the number of each `PartialCount`, in order.
pub fn lower_control_flow(function: Op<'_>) -> Vec<i64> {
    let all = function.select(|op| matches!(op.opcode(), scf::IfOp | scf::ForOp | scf::WhileOp));
    let counts = all.iter().filter_map(|op| Controls::of(*op).count).collect();
    for op in all {
        let results = match op.opcode() {
            scf::IfOp => lower_if(op.cast()),
            scf::ForOp => lower_for(op.cast()),
            _ => lower_while(op.cast()),
        };
        op.replace_with(&results.load(Builder::before(op)));
    }
    counts
}

/// Makes `construct` with `N` blocks, and one more in which they merge.
fn blocks<'c, const N: usize>(construct: Op<'c>) -> ([Builder<'c>; N], Block<'c>) {
    let add = || Builder::before(construct).enter(construct.region(0), &[]).0;
    let (blocks, merge) = ([(); N].map(|()| add()), add());
    merge.op(spirv::MergeOp).build();
    (blocks, merge.block())
}

fn branch<'c>(b: Builder<'c>, to: Block<'c>) {
    b.op(spirv::BranchOp).successors(&[to]).build();
}

fn branch_if<'c>(b: Builder<'c>, condition: Value<'c>, to: [Block<'c>; 2]) {
    b.op(spirv::BranchConditionalOp::with(condition, &[], &[])).successors(&to).build();
}

fn open_selection(b: Builder<'_>) -> Op<'_> {
    let draft = b.op(spirv::SelectionOp).regions(1);
    draft.parsed("selection_control", "#spirv.selection_control<None>").build()
}

fn lower_if(op: scf::IfOp<'_>) -> Variables<'_> {
    let b = Builder::before(*op);
    let results = Variables::new(b, &op.results());
    let ([header, yes, no], merge) = blocks(open_selection(b));
    branch_if(header, op.condition(), [yes.block(), no.block()]);
    for (b, region) in [yes, no].into_iter().zip(op.regions()) {
        if region.entry().is_some() {
            results.store(b, &b.splice(region, &[], scf::YieldOp));
        }
        branch(b, merge);
    }
    results
}

/// Stores `inits` in new variables, and starts a `spirv.mlir.loop` with the controls of `op`.
fn open_loop<'c>(op: Op<'c>, inits: &[Value<'c>]) -> (Variables<'c>, Op<'c>) {
    let b = Builder::before(op);
    let carried = Variables::new(b, inits);
    carried.store(b, inits);
    let names = Some(Controls::of(op).names.join("|")).filter(|names| !names.is_empty());
    let controls = format!("#spirv.loop_control<{}>", names.as_deref().unwrap_or("None"));
    (carried, b.op(spirv::LoopOp).parsed("loop_control", &controls).regions(1).build())
}

fn lower_for(op: scf::ForOp<'_>) -> Variables<'_> {
    let (carried, construct) = open_loop(*op, &[vec![op.lower_bound()], op.init_args()].concat());
    let ([entry, header, body, latch], merge) = blocks(construct);
    let values = carried.load(header);
    let less = match op.has_attribute("unsignedCmp") {
        true => spirv::ULessThanOp::with(values[0], op.upper_bound()),
        false => spirv::SLessThanOp::with(values[0], op.upper_bound()),
    };
    branch_if(header, header.op(less).value(op.context().int_type(1)), [body.block(), merge]);
    let yielded = body.splice(op.region(0), &values, scf::YieldOp);
    let next = latch.binary(spirv::IAddOp, values[0], op.step());
    carried.store(latch, &[vec![next], yielded].concat());
    for (from, to) in [(entry, header), (body, latch), (latch, header)] {
        branch(from, to.block());
    }
    Variables(carried.0[1..].to_vec())
}

/// lavapipe gives wrong values to lanes that exit a loop in its middle, so all exit at its header.
fn lower_while(op: scf::WhileOp<'_>) -> Variables<'_> {
    let (b, context) = (Builder::before(*op), op.context());
    let (carried, construct) = open_loop(*op, &op.inits());
    let ([entry, header, test, latch], merge) = blocks(construct);
    let ahead = Builder::before(construct);
    let (truth, results) = (context.int_type(1), Variables::new(b, &op.results()));
    let always = ahead.op(spirv::ConstantOp).attribute("value", context.boolean(true)).value(truth);
    let running = Variables::new(ahead, &[always]);
    running.store(ahead, &[always]);
    branch_if(header, running.load(header)[0], [test.block(), merge]);
    let tested = test.splice(op.before(), &carried.load(test), scf::ConditionOp);
    running.store(test, &tested[..1]);
    results.store(test, &tested[1..]);
    let ([choice, body], after) = blocks(open_selection(test));
    branch_if(choice, tested[0], [body.block(), after]);
    carried.store(body, &body.splice(op.after(), &tested[1..], scf::YieldOp));
    branch(body, after);
    for (from, to) in [(entry, header), (test, latch), (latch, header)] {
        branch(from, to.block());
    }
    results
}
