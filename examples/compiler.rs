//! A small compiler on top of Pragmata. It builds a nest that sums `i ^ j` over a square, runs a pass of
//! its own between two of Pragmata's, and runs the result.
//!
//! `cargo run --example compiler`

use std::error::Error;

use pragmata::dialect::hint::{self, Hint, Lanes};
use pragmata::dialect::oacc::{self, Clause, Construct};
use pragmata::melior::Context;
use pragmata::melior::dialect::{arith, func, scf};
use pragmata::melior::ir::attribute::{IntegerAttribute, StringAttribute, TypeAttribute};
use pragmata::melior::ir::operation::{
    OperationBuilder, OperationLike, OperationMutLike, OperationRefMut, WalkOrder, WalkResult,
};
use pragmata::melior::ir::r#type::{FunctionType, IntegerType, TypeId};
use pragmata::melior::ir::{
    Block, BlockLike, Location, Module, Operation, OperationRef, Region, RegionLike, Type, Value,
    ValueLike,
};
use pragmata::melior::pass::{ExternalPass, Pass, PassManager, create_external};
use pragmata::{Options, Program, Status, pass};

/// Marks a constant that only the compiler's own pass fills in.
const PARAMETER: &str = "parameter";
const SIDE: i64 = 100;

fn append<'c, 'a>(block: &'a Block<'c>, operation: Operation<'c>) -> Value<'c, 'a> {
    block.append_operation(operation).result(0).expect("it has a result").into()
}

fn region(block: Block<'_>) -> Region<'_> {
    let region = Region::new();
    region.append_block(block);
    region
}

/// A loop over `range` that adds to `first`. `add` gets the counter and the sum so far.
fn summing<'c>(
    range: [Value<'c, '_>; 3],
    first: Value<'c, '_>,
    ty: Type<'c>,
    at: Location<'c>,
    add: impl for<'a> FnOnce(&'a Block<'c>, Value<'c, 'a>, Value<'c, 'a>) -> Value<'c, 'a>,
) -> Result<Operation<'c>, Box<dyn Error>> {
    let body = Block::new(&[(ty, at), (ty, at)]);
    let next = add(&body, body.argument(0)?.into(), body.argument(1)?.into());
    body.append_operation(scf::r#yield(&[next], at));
    let draft = OperationBuilder::new("scf.for", at);
    Ok(draft
        .add_operands(&range)
        .add_operands(&[first])
        .add_results(&[ty])
        .add_regions([region(body)])
        .build()?)
}

fn build(context: &Context) -> Result<Module<'_>, Box<dyn Error>> {
    let (at, ty) =
        (|line| Location::new(context, "sum.tiny", line, 1), IntegerType::new(context, 32).into());
    let constant = |value| arith::constant(context, IntegerAttribute::new(ty, value).into(), at(1));
    let main = Block::new(&[]);
    let mut side = constant(0);
    side.set_attribute(PARAMETER, StringAttribute::new(context, "side").into());
    let range = [constant(0), side, constant(1)].map(|operation| append(&main, operation));

    let nest = summing(range, range[0], ty, at(2), |outer, i, so_far| {
        let row = summing(range, so_far, ty, at(3), |inner, j, so_far| {
            inner.append_operation(hint::r#loop(
                context,
                Some(j),
                &[Hint::Vectorize(Lanes::default())],
                at(3),
            ));
            let term = append(inner, arith::xori(i, j, at(4)));
            append(inner, arith::addi(so_far, term, at(4)))
        });
        append(outer, row.expect("a well-formed loop"))
    })?;
    let body = Block::new(&[]);
    body.append_operation(oacc::r#yield(context, &[append(&body, nest)], at(2)));
    let construct = oacc::construct(
        context,
        Construct::ParallelLoop,
        &[Clause::GANG],
        &[ty],
        region(body),
        at(2),
    );
    main.append_operation(func::r#return(&[append(&main, construct)], at(5)));

    let (module, name) = (Module::new(at(1)), StringAttribute::new(context, "main"));
    let signature = TypeAttribute::new(FunctionType::new(context, &[], &[ty]).into());
    module.body().append_operation(func::func(context, name, signature, region(main), &[], at(1)));
    Ok(module)
}

/// The compiler's own pass.
fn fill_in_parameters() -> Pass {
    #[repr(align(8))]
    struct Identity;
    static IDENTITY: Identity = Identity;

    let run = |module: OperationRef<'_, '_>, _: ExternalPass<'_>| {
        module.walk(WalkOrder::PreOrder, |operation| {
            if let (true, Ok(result)) = (operation.has_attribute(PARAMETER), operation.result(0)) {
                let value = IntegerAttribute::new(result.r#type(), SIDE);
                // SAFETY: a pass may change the operations that it runs on, which melior only lends.
                #[allow(unsafe_code)]
                unsafe { OperationRefMut::from_raw(operation.to_raw()) }
                    .set_attribute("value", value.into());
            }
            WalkResult::Advance
        });
    };
    create_external(
        run,
        TypeId::create(&IDENTITY),
        "fill-in",
        "fill-in",
        "Fills in parameters",
        "",
        &[],
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let context = Context::new();
    pragmata::register(&context);
    context.load_all_available_dialects();
    let mut module = build(&context)?;

    let (manager, options) = (PassManager::new(&context), Options::default());
    pass::add_sealing(&manager)?;
    manager.add_pass(fill_in_parameters());
    pass::add_lowering(&manager, &options)?;
    pass::run(&context, &manager, &mut module)?;

    let program = Program::from_module(&context, &module, &options)?;
    for row in program.report() {
        println!("{}:{}: {}: {}: {}", row.file, row.line, row.status, row.directive, row.detail);
    }
    assert!(program.report().iter().all(|row| row.status == Status::Applied));
    let sum = program.run(&[])?;
    println!("the sum is {sum}");
    assert_eq!(i64::from(sum), (0..SIDE).flat_map(|i| (0..SIDE).map(move |j| i ^ j)).sum::<i64>());
    Ok(())
}
