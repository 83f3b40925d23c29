//! `--feature-to-probes`: tests the processor at run time, once for each fact.

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::{pointer, r#struct};
use melior::ir::attribute::{DenseI64ArrayAttribute, TypeAttribute};
use melior::ir::r#type::{FunctionType, MemRefType};
use melior::ir::{Attribute, Type};
use pragmata_dialects::diagnostic::Reported;
use pragmata_dialects::ir::{ContextExt, Op, UpstreamExt, Value};
use pragmata_targets::probe::{self, Test, Word};
use pragmata_targets::{Architecture, Fact, Target};

use crate::analysis::calls::function_around;
use crate::directives::feature::predicate::{evaluate, formula_of, remove_unused};
use crate::rewrite::atomics;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::memref::address;
use crate::rewrite::symbols::call_library;
use crate::support::atomics::MONOTONIC;
use crate::support::function_target::target_of;

/// What the cache of a fact holds, once it is no longer 0.
const NO: i64 = 1;
const YES: i64 = 2;

pub fn to_probes(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let architecture = target.architecture();
    for op in root.find_all("feature.to_i1") {
        let own = function_around(op)
            .map_or(Ok(target.clone()), |function| target_of(function, target))?
            .all_features();
        let formula =
            formula_of(op.operand(0), architecture).given(&|fact| target.knows(fact, &own, false));
        // Ahead of every loop, where it cannot stand in the vectorizer's way.
        let place = Builder::before(op).function_entry();
        let answer = evaluate(place, &formula, &mut |fact| {
            place.call(&cached(root, architecture, fact), &[], &[op.result(0).ty()]).result(0)
        });
        op.replace_with(&[answer]);
    }
    remove_unused(root);
    Ok(())
}

/// The name of a function that tells whether `fact` holds. Threads that race get the same answer.
fn cached(root: Op<'_>, architecture: Architecture, fact: &Fact) -> String {
    let name = format!("feature.{}", fact.name());
    if root.lookup(&name).is_some() {
        return name;
    }
    let (context, outside) = (root.context(), Builder::at_end(root.body(), root.location()));
    let (flag, byte, [cache, test]) = (
        context.int_type(1),
        context.int_type(8),
        ["cache", "test"].map(|part| format!("{name}.{part}")),
    );
    let function = |name| outside.function(name, FunctionType::new(context, &[], &[flag]));
    (outside.op("llvm.mlir.global").regions(1))
        .attribute("sym_name", context.string(&cache))
        .attribute("global_type", TypeAttribute::new(byte).into())
        .attribute("linkage", linkage(context, Linkage::Internal))
        .attribute("value", context.integer_of(byte, 0))
        .build();

    let slow = function(&test);
    slow.set_attribute("no_inline", Attribute::unit(context));
    let mut reader =
        Reader { module: root, place: outside.enter(slow.region(0), &[]).0, words: Vec::new() };
    let mut holds = reader.place.zero(flag);
    for tests in probe::of(architecture, fact).unwrap_or_default() {
        let passed = Vec::from_iter(tests.into_iter().map(|test| reader.test(test)));
        holds = reader.place.binary("arith.ori", holds, reader.place.all(passed).expect("a test"));
    }
    reader.place.op("func.return").operands(&[holds]).build();

    let (place, _) = outside.enter(function(&name).region(0), &[]);
    let cell = place
        .op("llvm.mlir.addressof")
        .attribute("global_name", context.symbol(&cache))
        .value(pointer(context, 0));
    let seen = atomics::load(place, cell, byte);
    let state = place.provided(Some(place.not(place.truth(seen))), &[seen], |place| {
        let state = place.select(
            place.call(&test, &[], &[flag]).result(0),
            place.integer(byte, YES),
            place.integer(byte, NO),
        );
        let draft = place.op("llvm.store").operands(&[state, cell]);
        draft
            .attribute("ordering", context.integer(MONOTONIC))
            .attribute("alignment", context.integer(1))
            .build();
        vec![state]
    });
    place
        .op("func.return")
        .operands(&[place.compare(state[0], Compare::Equal, place.integer(byte, YES))])
        .build();
    name
}

/// Writes the code that reads [`Word`]s, each once and as an `i64`.
struct Reader<'c> {
    module: Op<'c>,
    place: Builder<'c>,
    words: Vec<(Word, Value<'c>)>,
}

/// Runs an instruction, and returns the `count` registers that it writes.
fn assembly<'c>(
    place: Builder<'c>,
    text: &str,
    constraints: &str,
    inputs: &[Value<'c>],
    count: usize,
) -> Vec<Value<'c>> {
    let (context, wide) = (place.context(), place.context().int_type(64));
    let ty: Type = if count == 1 { wide } else { r#struct(context, &vec![wide; count], false) };
    let all = (place.op("llvm.inline_asm").operands(inputs))
        .attribute("asm_string", context.string(text))
        .attribute("constraints", context.string(constraints))
        .attribute("has_side_effects", Attribute::unit(context))
        .value(ty);
    let member = |index| {
        place
            .op("llvm.extractvalue")
            .operands(&[all])
            .attribute("position", DenseI64ArrayAttribute::new(context, &[index]).into())
            .value(wide)
    };
    if count == 1 { vec![all] } else { (0..count as i64).map(member).collect() }
}

fn cpuid<'c>(place: Builder<'c>, leaf: u32, subleaf: u32) -> Vec<Value<'c>> {
    let inputs = [leaf, subleaf].map(|number| place.wide(number.into()));
    assembly(place, "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", &inputs, 4)
}

impl<'c> Reader<'c> {
    fn test(&mut self, Test { word, mask, low, high }: Test) -> Value<'c> {
        let place = self.place;
        let above = place.subtract(
            place.binary("arith.andi", self.read(word), place.wide(mask as i64)),
            place.wide(low as i64),
        );
        place.compare(above, Compare::UnsignedLess, place.wide((high - low + 1) as i64))
    }

    /// `count` bits of `word`, from bit `first` up.
    fn field(&mut self, word: Word, first: i64, count: i64) -> Value<'c> {
        let (place, value) = (self.place, self.read(word));
        place.binary(
            "arith.andi",
            place.binary("arith.shrui", value, place.wide(first)),
            place.wide((1 << count) - 1),
        )
    }

    fn read(&mut self, word: Word) -> Value<'c> {
        /// The bit of `cpuid` that allows `xgetbv`, and that of Linux that allows reading `MIDR_EL1`.
        const OSXSAVE: i64 = 27;
        const HWCAP_CPUID: i64 = 11;
        const SYS_RISCV_HWPROBE: i64 = 258;
        if let Some((_, value)) = self.words.iter().find(|(known, _)| *known == word) {
            return *value;
        }
        let (place, zero) = (self.place, self.place.wide(0));
        let provided = |condition, read: &dyn Fn(Builder<'c>) -> Value<'c>| {
            place.provided(Some(condition), &[zero], |place| vec![read(place)])[0]
        };
        let first_leaf = |register| Word::Cpuid { leaf: 1, subleaf: 0, register };
        let value = match word {
            Word::Cpuid { leaf, subleaf, register } => {
                // Past its last leaf, a processor may repeat another.
                let exists = place.compare(
                    place.wide(leaf.into()),
                    Compare::LessOrEqual,
                    cpuid(place, leaf & 0x8000_0000, 0)[0],
                );
                provided(exists, &|place| cpuid(place, leaf, subleaf)[register])
            }
            Word::Xcr0 => provided(place.truth(self.field(first_leaf(2), OSXSAVE, 1)), &|place| {
                assembly(place, "xgetbv", "={ax},={dx},{cx}", &[zero], 2)[0]
            }),
            Word::Model => {
                let [model, family, more_model, more_family] = [(4, 4), (8, 4), (16, 4), (20, 8)]
                    .map(|(first, count)| self.field(first_leaf(0), first, count));
                let high = place.add(
                    place.multiply(place.add(family, more_family), place.wide(16)),
                    more_model,
                );
                place.add(place.multiply(high, place.wide(16)), model)
            }
            Word::Auxv(key) => {
                call_library(place, self.module, "getauxval", &[place.wide(key as i64)], zero.ty())
            }
            Word::Midr => {
                provided(place.truth(self.field(probe::HWCAP, HWCAP_CPUID, 1)), &|place| {
                    assembly(place, "mrs $0, midr_el1", "=r", &[], 1)[0]
                })
            }
            Word::Hwprobe(key) => {
                // An older kernel leaves the value alone.
                let pair = place
                    .op("memref.alloca")
                    .segments(&[&[], &[]])
                    .value(MemRefType::new(zero.ty(), &[2], None, None).into());
                place.store(place.wide(key as i64), pair, &[place.index(0)]);
                place.store(zero, pair, &[place.index(1)]);
                let inputs = [
                    place.wide(SYS_RISCV_HWPROBE),
                    address(place, pair, &[]),
                    place.wide(1),
                    zero,
                    zero,
                    zero,
                ];
                assembly(
                    place,
                    "ecall",
                    "={x10},{x17},{x10},{x11},{x12},{x13},{x14},~{memory}",
                    &inputs,
                    1,
                );
                place.load(pair, &[place.index(1)])
            }
        };
        self.words.push((word, value));
        value
    }
}
