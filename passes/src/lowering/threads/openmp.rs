//! Builds the `omp` operations and the calls of OpenMP's runtime that gangs run on.

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use crate::analysis::calls::has_body;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::symbols::call_library;
use crate::support::marks::GANGS;

/// The most threads that are started for gangs that must all run at once.
pub const MAX_TEAM: i64 = 256;

/// The runtime's functions that we call, each an `int f(void)`.
const RUNTIME_FUNCTIONS: [&str; 3] = [MAX_THREADS, THREAD_NUM, NUM_THREADS];
const MAX_THREADS: &str = "omp_get_max_threads";
const THREAD_NUM: &str = "omp_get_thread_num";
const NUM_THREADS: &str = "omp_get_num_threads";

/// Fails if the program means something else by one of those names. A stub would lose gangs.
pub fn check_names(module: Op<'_>) -> Result<(), Reported> {
    let is_the_runtimes = |symbol: Op| {
        let ty = symbol.attribute("function_type").map(|ty| ty.to_string());
        matches!(ty.as_deref(), Some("() -> i32" | "!llvm.func<i32 ()>")) && !has_body(symbol)
    };
    emit_all(RUNTIME_FUNCTIONS.into_iter().filter_map(|name| {
        let symbol = module.lookup(name).filter(|symbol| !is_the_runtimes(*symbol))?;
        let what = format!("@{name} hides a function of OpenMP's runtime, which gangs need");
        Some(symbol.error("unsupported", what).help("rename it, or only declare it, as () -> i32"))
    }))
}

fn call_runtime<'c>(b: Builder<'c>, module: Op<'c>, name: &str) -> Value<'c> {
    let context = b.context();
    b.resize(call_library(b, module, name, &[], context.int_type(32)), context.index_type(), true)
}

/// How many threads a launch would get.
pub fn max_threads<'c>(b: Builder<'c>, module: Op<'c>) -> Value<'c> {
    call_runtime(b, module, MAX_THREADS)
}

/// A parallel region. It has one thread if there is just one gang, or if it is not `wanted`.
fn parallel<'c>(
    b: Builder<'c>,
    gangs: Value<'c>,
    wanted: Option<Value<'c>>,
    num_threads: Option<Value<'c>>,
) -> Op<'c> {
    let forks = b.all(wanted.into_iter().chain([b.compare(gangs, CmpI::Ne, b.index(1))]));
    b.op(omp::ParallelOp::with(&[], &[], forks, num_threads, &[], &[])).regions(1).build()
}

fn enclose<'c>(b: Builder<'c>, op: Op<'c>, body: impl FnOnce(Builder<'c>)) {
    let (inside, _) = b.enter(op.region(0), &[]);
    body(inside);
    inside.op(omp::TerminatorOp).build();
}

/// Opens a loop over the numbers of gangs. It has few trips, so LLVM must not unroll or vectorize it.
pub fn open_gang_loop<'c>(
    loops: &mut LoopNestBuilder<'c>,
    from: Value<'c>,
    to: Value<'c>,
) -> Value<'c> {
    let (number, context) = (loops.open_range(from, to), from.context());
    let fields = context.dictionary([("disableNonforced", context.boolean(true))]);
    number.block().owner().set_attribute("loop_annotation", context.loop_annotation(fields));
    number
}

/// Builds `call(number, gangs)` for each number below `gangs`. A thread may run many in turn, and does run all
/// unless the launch `is_worth_threads`.
pub fn distribute<'c>(
    b: Builder<'c>,
    gangs: Value<'c>,
    is_worth_threads: Option<Value<'c>>,
    call: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    let range = omp::LoopNestOp::with(&[b.index(0)], &[gangs], &[b.index(1)]);
    let region = parallel(b, gangs, is_worth_threads, None);
    region.set_attribute(GANGS, Attribute::unit(b.context()));
    enclose(b, region, |b| {
        let sharing = b.op(omp::WsloopOp::with(&[], &[], &[], &[], &[], &[], None)).regions(1);
        let nest = b.enter(sharing.build().region(0), &[]).0.op(range).regions(1).build();
        let (inside, numbers) = b.enter(nest.region(0), &[gangs.ty()]);
        call(inside, numbers[0], gangs);
        inside.op(omp::YieldOp).build();
    });
}

/// Runs `gang(number, count)` on up to `gangs` threads at once, so that it may use [`barrier`].
pub fn team<'c>(
    b: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    gang: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    let size = b.resize(b.umin(gangs, b.index(MAX_TEAM)), b.context().int_type(32), true);
    enclose(b, parallel(b, gangs, None, Some(size)), |b| {
        let [thread, threads] = [THREAD_NUM, NUM_THREADS].map(|name| call_runtime(b, module, name));
        gang(b, thread, threads);
    });
}

pub fn barrier(b: Builder<'_>) {
    b.op(omp::BarrierOp).build();
}

/// Builds `body` where one thread at a time runs it.
pub fn critical<'c>(b: Builder<'c>, body: impl FnOnce(Builder<'c>)) {
    enclose(b, b.op(omp::CriticalOp).regions(1).build(), body);
}
