//! All that we ask of OpenMP.

use pragmata_dialects::diagnostic::{Reported, emit_all};
use pragmata_dialects::ir::{ContextExt, Op, Value};

use crate::analysis::calls::has_body;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::share::Share;
use crate::rewrite::symbols::call_library;

/// The most threads that are started for gangs that must all run at once.
pub const MAX_TEAM: i64 = 256;

/// The runtime's functions that we call, each an `int f(void)`.
const QUESTIONS: [&str; 3] = [AVAILABLE, THREAD, THREADS];
const AVAILABLE: &str = "omp_get_max_threads";
const THREAD: &str = "omp_get_thread_num";
const THREADS: &str = "omp_get_num_threads";

/// Fails if the program means something else by one of those names. A stub would lose gangs.
pub fn check_names(module: Op<'_>) -> Result<(), Reported> {
    let is_the_runtimes = |symbol: Op| {
        let ty = symbol.attribute("function_type").map(|ty| ty.to_string());
        matches!(ty.as_deref(), Some("() -> i32" | "!llvm.func<i32 ()>")) && !has_body(symbol)
    };
    emit_all(QUESTIONS.into_iter().filter_map(|name| {
        let symbol = module.lookup(name).filter(|symbol| !is_the_runtimes(*symbol))?;
        let what = format!("@{name} hides a function of OpenMP's runtime, which gangs need");
        Some(symbol.error("unsupported", what).help("rename it, or only declare it, as () -> i32"))
    }))
}

fn ask<'c>(place: Builder<'c>, module: Op<'c>, name: &str) -> Value<'c> {
    let context = place.context();
    place.resize(
        call_library(place, module, name, &[], context.int_type(32)),
        context.index_type(),
        true,
    )
}

/// How many threads a launch would get.
pub fn available<'c>(place: Builder<'c>, module: Op<'c>) -> Value<'c> {
    ask(place, module, AVAILABLE)
}

/// Builds `body(thread, threads)` within a parallel region, which has one thread if there is but one gang.
fn parallel<'c>(
    place: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    team: &[Value<'c>],
    body: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    let forks = place.compare(gangs, Compare::NotEqual, place.index(1));
    let region =
        place.op("omp.parallel").segments(&[&[], &[], &[forks], team, &[], &[]]).regions(1).build();
    enclose(place, region, |place| {
        let [thread, threads] = [THREAD, THREADS].map(|name| ask(place, module, name));
        body(place, thread, threads);
    });
}

fn enclose<'c>(place: Builder<'c>, op: Op<'c>, body: impl FnOnce(Builder<'c>)) {
    let (inside, _) = place.enter(op.region(0), &[]);
    body(inside);
    inside.op("omp.terminator").build();
}

/// Runs `gang(number, gangs)` for each number below `gangs`. A thread may run many in turn.
///
/// An `omp.wsloop` would deal them the same way, and double what the region costs in LLVM's runtime.
pub fn deal<'c>(
    place: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    gang: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    parallel(place, module, gangs, &[], |place, position, count| {
        let mut stack = LoopNestBuilder::new(place, &[]);
        let (first, end) = Share { position, count, chunk: None }.open(&mut stack, gangs);
        let number = stack.open_range(first, end);
        gang(stack.inside, number, gangs);
        stack.close(&[]);
    });
}

/// Runs `gang(number, count)` on up to `gangs` threads at once, so that it may use [`barrier`].
pub fn team<'c>(
    place: Builder<'c>,
    module: Op<'c>,
    gangs: Value<'c>,
    gang: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) {
    let size =
        place.resize(place.least(gangs, place.index(MAX_TEAM)), place.context().int_type(32), true);
    parallel(place, module, gangs, &[size], gang);
}

pub fn barrier(place: Builder<'_>) {
    place.op("omp.barrier").build();
}

/// Builds `body` where one thread at a time runs it.
pub fn critical<'c>(place: Builder<'c>, body: impl FnOnce(Builder<'c>)) {
    enclose(place, place.op("omp.critical").regions(1).build(), body);
}
