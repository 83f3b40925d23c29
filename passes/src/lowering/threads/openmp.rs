//! Builds the `omp` operations and the calls of OpenMP's runtime that gangs run on.

use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::prelude::*;

use crate::analysis::calls::has_body;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::share::Share;
use crate::rewrite::symbols::call_library;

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

/// Builds `body(thread, threads)` in a parallel region. For one gang, that has one thread.
fn parallel<'c>(
    b: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    num_threads: Option<Value<'c>>,
    body: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    let forks = b.compare(gangs, CmpI::Ne, b.index(1));
    let spec = omp::ParallelOp::with(&[], &[], Some(forks), num_threads, &[], &[]);
    let region = b.op(spec).regions(1).build();
    enclose(b, region, |b| {
        let [thread, threads] = [THREAD_NUM, NUM_THREADS].map(|name| call_runtime(b, module, name));
        body(b, thread, threads);
    });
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

/// Runs `gang(number, gangs)` for each number below `gangs`. A thread may run many in turn.
///
/// An `omp.wsloop` would do the same, and double what the region costs in LLVM's runtime.
pub fn distribute<'c>(
    b: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    gang: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    parallel(b, module, gangs, None, |b, position, count| {
        let mut loops = LoopNestBuilder::new(b, &[]);
        let (first, end) =
            Share { position, count, chunk: None, spreads: false }.open(&mut loops, gangs);
        let number = open_gang_loop(&mut loops, first, end);
        gang(loops.inside, number, gangs);
        loops.close(&[]);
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
    parallel(b, module, gangs, Some(size), gang);
}

pub fn barrier(b: Builder<'_>) {
    b.op(omp::BarrierOp).build();
}

/// Builds `body` where one thread at a time runs it.
pub fn critical<'c>(b: Builder<'c>, body: impl FnOnce(Builder<'c>)) {
    enclose(b, b.op(omp::CriticalOp).regions(1).build(), body);
}
