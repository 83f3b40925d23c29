//! `--feature-to-probes`: tests the processor at run time, once for each fact.

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::{pointer, r#struct};
use melior::ir::attribute::{DenseI64ArrayAttribute, TypeAttribute};
use melior::ir::r#type::{FunctionType, MemRefType};
use pragmata_dialects::prelude::*;
use pragmata_targets::probe::{self, Test, Word};
use pragmata_targets::{Architecture, Fact, Target};

use crate::analysis::calls::function_around;
use crate::directives::feature::predicate::{evaluate, formula_of, remove_unused};
use crate::rewrite::atomics;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::address;
use crate::rewrite::symbols::call_library;
use crate::support::atomics::MONOTONIC;
use crate::support::function_target::target_of;

/// The cached answer for a fact. It is 0 until the fact has been tested.
const NO: i64 = 1;
const YES: i64 = 2;

pub fn to_probes(root: Op<'_>, target: &Target) -> Result<(), Reported> {
    let architecture = target.architecture();
    for op in root.all::<feature::ToI1Op>() {
        let own = function_around(*op).map_or(Ok(target.clone()), |it| target_of(it, target))?;
        let (own, formula) = (own.all_features(), formula_of(op.predicate(), architecture));
        let formula = formula.given(&|fact| target.knows(fact, &own, false));
        // Ahead of every loop, where it cannot stand in the vectorizer's way.
        let b = Builder::before(*op).function_entry();
        let answer = evaluate(b, &formula, &mut |fact| {
            b.call(&cached(root, architecture, fact), &[], &[op.result(0).ty()]).result(0)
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
    let (flag, byte) = (context.int_type(1), context.int_type(8));
    let [cache, test] = ["cache", "test"].map(|part| format!("{name}.{part}"));
    let function = |name| outside.function(name, FunctionType::new(context, &[], &[flag]));
    (outside.op(llvm::GlobalOp).regions(1))
        .attribute("sym_name", context.string(&cache))
        .attribute("global_type", TypeAttribute::new(byte).into())
        .attribute("linkage", linkage(context, Linkage::Internal))
        .attribute("value", context.integer_of(byte, 0))
        .build();

    let slow = function(&test);
    slow.set_attribute("no_inline", Attribute::unit(context));
    let (b, _) = outside.enter(slow.region(0), &[]);
    let mut reader = Reader { module: root, builder: b, words: Vec::new() };
    let mut holds = b.zero(flag);
    for tests in probe::of(architecture, fact).unwrap_or_default() {
        let passed = Vec::from_iter(tests.into_iter().map(|test| reader.test(test)));
        holds = b.binary(arith::OrIOp, holds, b.all(passed).expect("a test"));
    }
    b.op(func::ReturnOp::with(&[holds])).build();

    let (b, _) = outside.enter(function(&name).region(0), &[]);
    let draft = b.op(llvm::AddressOfOp).attribute("global_name", context.symbol(&cache));
    let global = draft.value(pointer(context, 0));
    let seen = atomics::load(b, global, byte);
    let state = b.guarded(Some(b.not(b.nonzero(seen))), &[seen], |b| {
        let holds = b.call(&test, &[], &[flag]).result(0);
        let state = b.select(holds, b.integer(byte, YES), b.integer(byte, NO));
        b.op(llvm::StoreOp::with(state, global))
            .attribute("ordering", context.integer(MONOTONIC))
            .attribute("alignment", context.integer(1))
            .build();
        vec![state]
    });
    b.op(func::ReturnOp::with(&[b.compare(state[0], CmpI::Eq, b.integer(byte, YES))])).build();
    name
}

/// Writes the code that reads [`Word`]s, each once and as an `i64`.
struct Reader<'c> {
    module: Op<'c>,
    builder: Builder<'c>,
    words: Vec<(Word, Value<'c>)>,
}

/// Runs an instruction, and returns the `count` registers that it writes.
fn assembly<'c>(
    b: Builder<'c>,
    text: &str,
    constraints: &str,
    inputs: &[Value<'c>],
    count: usize,
) -> Vec<Value<'c>> {
    let (context, wide) = (b.context(), b.context().int_type(64));
    let ty: Type = if count == 1 { wide } else { r#struct(context, &vec![wide; count], false) };
    let all = (b.op(llvm::InlineAsmOp::with(inputs)))
        .attribute("asm_string", context.string(text))
        .attribute("constraints", context.string(constraints))
        .attribute("has_side_effects", Attribute::unit(context))
        .value(ty);
    let member = |index| {
        b.op(llvm::ExtractValueOp::with(all))
            .attribute("position", DenseI64ArrayAttribute::new(context, &[index]).into())
            .value(wide)
    };
    if count == 1 { vec![all] } else { (0..count as i64).map(member).collect() }
}

fn cpuid<'c>(b: Builder<'c>, leaf: u32, subleaf: u32) -> Vec<Value<'c>> {
    let inputs = [leaf, subleaf].map(|number| b.i64(number.into()));
    assembly(b, "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", &inputs, 4)
}

impl<'c> Reader<'c> {
    fn test(&mut self, Test { word, mask, low, high }: Test) -> Value<'c> {
        let b = self.builder;
        let masked = b.binary(arith::AndIOp, self.read(word), b.i64(mask as i64));
        let above = b.subtract(masked, b.i64(low as i64));
        b.compare(above, CmpI::Ult, b.i64((high - low + 1) as i64))
    }

    /// `count` bits of `word`, from bit `first` up.
    fn field(&mut self, word: Word, first: i64, count: i64) -> Value<'c> {
        let (b, value) = (self.builder, self.read(word));
        let shifted = b.binary(arith::ShRUIOp, value, b.i64(first));
        b.binary(arith::AndIOp, shifted, b.i64((1 << count) - 1))
    }

    fn read(&mut self, word: Word) -> Value<'c> {
        /// The bit of `cpuid` that allows `xgetbv`, and Linux's that allows reading `MIDR_EL1`.
        const OSXSAVE: i64 = 27;
        const HWCAP_CPUID: i64 = 11;
        const SYS_RISCV_HWPROBE: i64 = 258;
        if let Some((_, value)) = self.words.iter().find(|(known, _)| *known == word) {
            return *value;
        }
        let (b, zero) = (self.builder, self.builder.i64(0));
        let provided = |condition, read: &dyn Fn(Builder<'c>) -> Value<'c>| {
            b.guarded(Some(condition), &[zero], |b| vec![read(b)])[0]
        };
        let first_leaf = |register| Word::Cpuid { leaf: 1, subleaf: 0, register };
        let value = match word {
            Word::Cpuid { leaf, subleaf, register } => {
                // Past its last leaf, a processor may repeat another.
                let exists =
                    b.compare(b.i64(leaf.into()), CmpI::Sle, cpuid(b, leaf & 0x8000_0000, 0)[0]);
                provided(exists, &|b| cpuid(b, leaf, subleaf)[register])
            }
            Word::Xcr0 => provided(b.nonzero(self.field(first_leaf(2), OSXSAVE, 1)), &|b| {
                assembly(b, "xgetbv", "={ax},={dx},{cx}", &[zero], 2)[0]
            }),
            Word::Model => {
                let [model, family, more_model, more_family] = [(4, 4), (8, 4), (16, 4), (20, 8)]
                    .map(|(first, count)| self.field(first_leaf(0), first, count));
                let high = b.add(b.multiply(b.add(family, more_family), b.i64(16)), more_model);
                b.add(b.multiply(high, b.i64(16)), model)
            }
            Word::Auxv(key) => {
                call_library(b, self.module, "getauxval", &[b.i64(key as i64)], zero.ty())
            }
            Word::Midr => provided(b.nonzero(self.field(probe::HWCAP, HWCAP_CPUID, 1)), &|b| {
                assembly(b, "mrs $0, midr_el1", "=r", &[], 1)[0]
            }),
            Word::Hwprobe(key) => {
                // An older kernel leaves the value alone.
                let ty = MemRefType::new(zero.ty(), &[2], None, None).into();
                let pair = b.op(memref::AllocaOp::with(&[], &[])).value(ty);
                b.store(b.i64(key as i64), pair, &[b.index(0)]);
                b.store(zero, pair, &[b.index(1)]);
                let inputs =
                    [b.i64(SYS_RISCV_HWPROBE), address(b, pair, &[]), b.i64(1), zero, zero, zero];
                let constraints = "={x10},{x17},{x10},{x11},{x12},{x13},{x14},~{memory}";
                assembly(b, "ecall", constraints, &inputs, 1);
                b.load(pair, &[b.index(1)])
            }
        };
        self.words.push((word, value));
        value
    }
}
