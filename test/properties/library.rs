//! The Rust API, as another compiler would use it.

use pragmata::dialect::cache::{self, Atomic, Load, Store, Use};
use pragmata::dialect::feature;
use pragmata::dialect::hint::{self, Factor, Hint, Lanes};
use pragmata::dialect::oacc::{
    self, Clause, Construct, Data, DeviceType, Gang, Operator, Size, Standalone,
};
use pragmata::melior::Context;
use pragmata::melior::ir::operation::OperationLike;
use pragmata::melior::ir::{
    Block, BlockLike, Location, Module, Operation, Region, RegionLike, Type, Value,
};
use pragmata::melior::pass::PassManager;
use pragmata::{Api, DeviceRequest, Error, Options, Program, Status, pass};

fn context() -> Context {
    let context = Context::new();
    pragmata::register(&context);
    context
}

fn ending_in(terminator: Operation<'_>) -> Region<'_> {
    let region = Region::new();
    region.append_block(Block::new(&[])).append_operation(terminator);
    region
}

pub fn builders_make_what_the_parser_makes() {
    let c = &context();
    let head = "func.func @f(%a: memref<8xf32>, %i: index, %x: f32, %v: vector<4xf32>, %b: i1) {";
    let parse =
        |body: &str| Module::parse(c, &format!("{head}\n{body}\nreturn }}")).expect("valid text");
    let (module, at) = (parse(""), Location::unknown(c));
    let function = module.body().first_operation().expect("a function");
    let body = function.region(0).ok().and_then(|region| region.first_block()).expect("a body");
    let [a, i, x, v, b] =
        [0, 1, 2, 3, 4].map(|index| Value::from(body.argument(index).expect("an argument")));
    let mut text = String::new();
    let mut add = |operation, written: &str| {
        text += &format!("{written}\n");
        let added = body.insert_operation_before(body.terminator().expect("a return"), operation);
        Vec::from_iter(added.results().map(Value::from))
    };

    let lanes = Lanes { width: Some(8), scalable: true, predicate: true };
    let hints = [
        Hint::Distribute,
        Hint::Jam(Factor::Count(2)),
        Hint::Vectorize(lanes),
        Hint::Interleave(2),
        Hint::Unroll(Factor::Full),
        Hint::LicmOff,
        Hint::Ivdep,
    ];
    add(
        hint::r#loop(c, Some(i), &hints, at),
        "hint.loop %i [distribute, jam(2), vectorize(width: 8, scalable, predicate), interleave(2), unroll(full), licm(off), ivdep]",
    );
    add(
        hint::r#loop(c, None, &[Hint::Pipeline { interval: 3 }, Hint::VectorizeOff], at),
        "hint.loop [pipeline(interval: 3), vectorize(off)]",
    );
    let parts = add(hint::split(c, i, 4, at), "%outer, %inner = hint.split %i by 4");
    add(hint::order(c, &[parts[1], parts[0]], at), "hint.order %inner, %outer");
    add(hint::pack(c, a, parts[0], at), "hint.pack %a at %outer : memref<8xf32>");

    let gang = Gang { num: None, dim: Some(2), chunk: Some(Size::Any) };
    let clauses = [
        Clause::NumGangs(vec![Size::Constant(2), Size::Value(i)]),
        Clause::If(b),
        Clause::Data(Data::NoCreate, a),
        Clause::DefaultPresent,
        Clause::DeviceType(vec![DeviceType::Nvidia, DeviceType::Host]),
        Clause::Wait(vec![Size::Constant(1)]),
    ];
    let empty = || ending_in(oacc::r#yield(c, &[], at));
    add(
        oacc::construct(c, Construct::Parallel, &clauses, &[], empty(), at),
        "oacc.parallel [num_gangs(2, %i), if(%b : i1), no_create(%a : memref<8xf32>), default(present), device_type(nvidia, host), wait(1)] {}",
    );
    let clauses = [
        Clause::Gang(gang),
        Clause::Vector(Some(Size::Constant(8))),
        Clause::Collapse { count: 2, force: true },
        Clause::Reduction(Operator::Max, a),
    ];
    add(
        oacc::construct(c, Construct::KernelsLoop, &clauses, &[], empty(), at),
        "oacc.kernels_loop [gang(dim: 2, static: *), vector(8), collapse(force: 2), reduction(max: %a : memref<8xf32>)] {}",
    );
    add(
        oacc::standalone(c, Standalone::Wait, &[Clause::Wait(vec![Size::Constant(1)])], at),
        "oacc.wait [wait(1)]",
    );
    add(oacc::routine(c, None, &[Clause::Seq], at), "oacc.routine [seq]");

    let (reads, writes) = ([(0, Load::Uncached), (1, Load::ConstCached)], [(1, Store::WriteBack)]);
    let (read, written) = ("level(0, uncached), level(1, const_cached)", "level(1, write_back)");
    let vector = Type::vector(&[4], Type::float32(c));
    add(
        cache::load(c, Type::float32(c), a, &[i], &reads, at),
        &format!("cache.load %a[%i] [{read}] : memref<8xf32>"),
    );
    add(
        cache::load(c, vector, a, &[i], &reads, at),
        &format!("cache.vector_load %a[%i] [{read}] : memref<8xf32>, vector<4xf32>"),
    );
    add(
        cache::store(c, x, a, &[i], &writes, at),
        &format!("cache.store %x, %a[%i] [{written}] : memref<8xf32>"),
    );
    add(
        cache::store(c, v, a, &[i], &writes, at),
        &format!("cache.vector_store %v, %a[%i] [{written}] : memref<8xf32>, vector<4xf32>"),
    );
    add(
        cache::atomic_rmw(c, Atomic::MinNumF, x, a, &[i], &writes, at),
        &format!("cache.atomic_rmw minnumf %x, %a[%i] [{written}] : memref<8xf32>"),
    );
    add(
        cache::prefetch(c, a, &[i], &reads, at),
        &format!("cache.prefetch %a[%i] [{read}] : memref<8xf32>"),
    );
    add(
        cache::copy(c, (a, &reads), (a, &writes), at),
        &format!(
            "cache.copy %a, %a [source, {read}, target, {written}] : memref<8xf32> to memref<8xf32>"
        ),
    );
    add(
        cache::call(c, "f", &[a, i, x, v, b], &[], &[Use::Writes(0, &writes)], at),
        &format!(
            "cache.call @f(%a, %i, %x, %v, %b) [writes(0), {written}] : (memref<8xf32>, index, f32, vector<4xf32>, i1) -> ()"
        ),
    );

    let p = add(feature::supports(c, "avx2", at), "%p = feature.supports \"avx2\"")[0];
    let q = add(feature::processor_is(c, "gfx942", at), "%q = feature.processor_is \"gfx942\"")[0];
    let r = add(feature::invocable(c, "llvm.trap", at), "%r = feature.invocable \"llvm.trap\"")[0];
    let s = add(feature::all(c, &[p, q], at), "%s = feature.all %p, %q")[0];
    let t = add(feature::any(c, &[r, s], at), "%t = feature.any %r, %s")[0];
    let u = add(feature::not(c, t, at), "%u = feature.not %t")[0];
    add(feature::to_i1(c, u, at), "feature.to_i1 %u");
    add(
        feature::r#if(c, u, &[], ending_in(feature::r#yield(c, &[], at)), Region::new(), at),
        "feature.if %u {}",
    );

    assert_eq!(module.as_operation().to_string(), parse(&text).as_operation().to_string());
}

fn summing(bound: usize, clauses: &str) -> String {
    format!(
        "func.func @main() -> i32 {{
          %zero = arith.constant 0 : i32
          %sum = oacc.parallel_loop [{clauses}] -> i32 {{
            %s = affine.for %i = 0 to {bound} iter_args(%old = %zero) -> i32 {{
              %x = arith.index_cast %i : index to i32
              %new = arith.addi %old, %x : i32
              affine.yield %new : i32
            }}
            oacc.yield %s : i32
          }}
          return %sum : i32
        }}"
    )
}

pub fn each_thread_compiles_in_a_context_of_its_own() {
    let work = |bound: usize| {
        let (context, options) = (context(), Options::default());
        let mut module = Module::parse(&context, &summing(bound, "gang")).expect("valid text");
        let manager = PassManager::new(&context);
        // As written, sealed, and lowered.
        match bound % 3 {
            0 => {}
            1 => pass::add_sealing(&manager)?,
            _ => pass::add_lowering(&manager, &options)?,
        }
        pass::run(&context, &manager, &mut module)?;
        let program = Program::from_module(&context, &module, &options)?;
        assert_eq!(
            Vec::from_iter(program.report().iter().map(|row| (row.line, row.status))),
            [(3, Status::Applied)]
        );
        assert_eq!(program.run(&[])? as usize, bound * (bound - 1) / 2);
        Ok::<_, Error>(())
    };
    std::thread::scope(|scope| {
        (100..112).for_each(|bound| _ = scope.spawn(move || work(bound).expect("it compiles")));
    });
}

pub fn errors_are_typed_and_located() {
    let (context, mut options) = (context(), Options::default());
    let mut module = Module::parse(&context, &summing(9, "gang, seq")).expect("valid text");
    let manager = PassManager::new(&context);
    pass::add_sealing(&manager).expect("a known pass");
    let compiled = Program::from_module(&context, &module, &options).map(drop);
    for outcome in [compiled, pass::run(&context, &manager, &mut module).map(drop)] {
        let Err(Error::Input(faults)) = outcome else { panic!("{outcome:?}") };
        assert_eq!(
            (faults[0].position.line, faults[0].message.ends_with("[seq-with-level]")),
            (3, true)
        );
    }

    let at = Location::new(&context, "mine", 7, 1);
    let mut unsound = Module::new(at);
    unsound.body().append_operation(hint::r#loop(&context, None, &[Hint::Interleave(0)], at));
    let compiled = Program::from_module(&context, &unsound, &options).map(drop);
    for outcome in [compiled, pass::run(&context, &manager, &mut unsound).map(drop)] {
        let Err(Error::Input(faults)) = outcome else { panic!("{outcome:?}") };
        assert_eq!(faults[0].position.to_string(), "mine:7:1");
    }
    let outcome = pass::run(&Context::new(), &manager, &mut unsound);
    assert!(matches!(outcome, Err(Error::ForeignContext)));

    let (manager, mut for_arm) = (PassManager::new(&context), options.clone());
    let mut lowered = Module::new(at);
    for_arm.target.triple = Some("aarch64-linux-gnu".to_owned());
    pass::add_lowering(&manager, &for_arm).expect("a known target");
    pass::run(&context, &manager, &mut lowered).expect("nothing to refuse");
    assert!(Program::from_module(&context, &lowered, &for_arm).is_ok());
    for_arm.target.triple = Some("riscv64-linux-gnu".to_owned());
    let outcome = Program::from_module(&context, &lowered, &for_arm).map(drop);
    let Err(Error::Input(faults)) = outcome else { panic!("{outcome:?}") };
    assert!(faults[0].message.contains("lowered for \"aarch64"), "{faults:?}");

    options.device = Some(DeviceRequest { api: Api::Vulkan, index: None });
    assert!(matches!(pass::add_lowering(&manager, &options), Err(Error::LoweredForDevice)));
    options.target.cpu = Some("no-such-processor".to_owned());
    assert!(matches!(pass::add_lowering(&manager, &options), Err(Error::Target(_))));
}
