//! Writes a kernel anew, with only plain numbers as values.
//!
//! An index becomes an `i64`, a vector or a complex number its parts, and a memref a pointer with
//! an offset, sizes and strides.

use std::collections::HashMap;

use melior::ir::attribute::DenseI32ArrayAttribute;
use melior::ir::{Attribute, Type, TypeLike};
use pragmata_dialects::diagnostic::Diagnostic;
use pragmata_dialects::ir::{AttributeExt, Block, ContextExt, Op, TypeExt, Value, types_of};
use pragmata_interface::{Kernel, Predicate};
use pragmata_targets::Architecture;

use super::llvm::{join, lanes};
use super::machine::{Machine, Passed};
use super::memrefs::Memory;
use crate::directives::feature::{check, predicate};
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;

pub type Outcome<'c, T = ()> = Result<T, Diagnostic<'c>>;

/// The most numbers in one vector.
const MAX_LANES: i64 = 4096;

pub struct Flattener<'a, 'c> {
    pub machine: &'a mut dyn Machine<'c>,
    pub description: &'a Kernel,
    /// The number of the invocation in its workgroup.
    pub thread: Option<Value<'c>>,
    predicates: Vec<Predicate>,
    numbers: HashMap<Value<'c>, Vec<Value<'c>>>,
    pub memories: HashMap<Value<'c>, Memory<'c>>,
}

pub fn unsupported<'c>(op: Op<'c>, what: impl std::fmt::Display) -> Diagnostic<'c> {
    op.error("device", format!("a kernel cannot {what}"))
}

/// The plain numbers that make up a `ty` in `op`. Those of a memref start with its address.
pub fn parts<'c>(op: Op<'c>, ty: Type<'c>) -> Outcome<'c, Vec<Type<'c>>> {
    let wide = op.context().int_type(64);
    if let (true, Some(shape)) = (ty.is_mem_ref() && ty.is_strided(), ty.shape()) {
        return Ok(vec![wide; 2 + 2 * shape.len()]);
    }
    let count = ty.shape().map(|shape| shape.into_iter().flatten().fold(1, i64::saturating_mul));
    match (count, ty.as_complex(), ty.integer_width()) {
        (Some(count @ ..=MAX_LANES), ..) if ty.is_vector() && !ty.is_scalable_vector() => Ok(parts(op, ty.element_or_self())?.repeat(count as usize)),
        (_, Some(half), _) => Ok(parts(op, half)?.repeat(2)),
        (.., Some(width @ (1 | 8 | 16 | 32 | 64))) => Ok(vec![op.context().int_type(width)]),
        _ if ty.is_f16() || ty == Type::bfloat16(op.context()) || ty.is_f32() || ty.is_f64() => Ok(vec![ty]),
        _ => Err(unsupported(op, format!("hold a {ty}"))
            .help("use i1, i8, i16, i32, i64, index, f16, f32 or f64, or complex numbers, vectors or strided memrefs of them")),
    }
}

impl<'a, 'c> Flattener<'a, 'c> {
    pub fn new(machine: &'a mut dyn Machine<'c>, description: &'a Kernel) -> Self {
        Self {
            machine,
            description,
            thread: None,
            predicates: Vec::new(),
            numbers: HashMap::new(),
            memories: HashMap::new(),
        }
    }

    /// Returns the predicates that it leaves open.
    pub fn kernel(mut self, source: Op<'c>) -> Outcome<'c, Vec<Predicate>> {
        let (place, values) = self.machine.begin(self.description, source.location());
        self.thread = Some(values[1]);
        for (argument, value) in source.body().arguments().into_iter().zip(values) {
            match argument.ty().is_mem_ref() {
                true => _ = self.memories.insert(argument, Memory::bytes(place, value)),
                false => self.define(argument, vec![value]),
            }
        }
        self.statements(source.body(), place)?;
        self.machine.end(place);
        Ok(self.predicates)
    }

    pub fn numbers(&self, value: Value<'c>) -> &[Value<'c>] {
        &self.numbers[&value]
    }

    pub fn number(&self, value: Value<'c>) -> Value<'c> {
        self.numbers(value)[0]
    }

    pub fn define(&mut self, value: Value<'c>, numbers: Vec<Value<'c>>) {
        self.numbers.insert(value, numbers);
    }

    /// The parts of all `values`, which `op` uses.
    pub fn pack(
        &self,
        op: Op<'c>,
        place: Builder<'c>,
        values: &[Value<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let mut all = Vec::new();
        for value in values {
            match self.memories.get(value) {
                Some(memory) => all.extend(memory.pack(op, place, self.machine)?),
                None => all.extend(self.numbers(*value)),
            }
        }
        Ok(all)
    }

    /// Defines `values` by the parts that [`Self::pack`] would give.
    pub fn unpack(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        values: &[Value<'c>],
        mut all: &[Value<'c>],
    ) -> Outcome<'c> {
        for value in values {
            let own;
            (own, all) = all.split_at(parts(op, value.ty())?.len());
            match value.ty().is_mem_ref() {
                true => _ = self.memories.insert(*value, Memory::unpack(place, own, self.machine)),
                false => self.define(*value, own.to_vec()),
            }
        }
        Ok(())
    }

    pub fn statements(&mut self, block: Block<'c>, place: Builder<'c>) -> Outcome<'c> {
        block
            .statements()
            .into_iter()
            .try_for_each(|op| self.operation(op, place.located(op.location())))
    }

    fn operation(&mut self, op: Op<'c>, place: Builder<'c>) -> Outcome<'c> {
        if op.results().iter().any(|result| result.ty().is_predicate()) {
            return Ok(());
        }
        let types = all_parts(op, &op.results())?;
        let results = match op.name() {
            "scf.for" | "scf.while" | "scf.if" => self.control_flow(op, place, &types)?,
            "arith.constant" | "complex.constant" | "index.constant" | "index.bool.constant" => {
                constant(op, place, &types)?
            }
            "ub.poison" => types.iter().map(|ty| place.zero(*ty)).collect(),
            "complex.create" => self.pack(op, place, &op.operands())?,
            "complex.re" => vec![self.numbers(op.operand(0))[0]],
            "complex.im" => vec![self.numbers(op.operand(0))[1]],
            "feature.to_i1" => vec![predicate::evaluate(
                place,
                &predicate::formula_of(op.operand(0), Architecture::Spirv),
                &mut |fact| {
                    self.machine
                        .predicate(place, self.predicates.push_mut(Predicate::new(fact.name())))
                },
            )],
            _ if let Some(name) = check::intrinsic(op) => self.intrinsic(op, place, name)?,
            "func.call" => self.call(op, place, &types)?,
            "gpu.barrier" => {
                self.machine.barrier(place);
                Vec::new()
            }
            "vector.print" => {
                return Err(unsupported(op, "print")
                    .help("store the value, and print it after the construct"));
            }
            _ if op.dialect() == "memref" => return self.memref(op, place),
            _ if op.dialect() == "vector" => self.vector(op, place, &types)?,
            _ if matches!(op.dialect(), "arith" | "math" | "index") => {
                self.elementwise(op, place)?
            }
            name => {
                return Err(unsupported(op, format!("run {name}"))
                    .help("use arith, math, complex, memref, vector and scf"));
            }
        };
        self.unpack(op, place, &op.results(), &results)
    }

    fn control_flow(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = self.pack(op, place, &op.operands())?;
        let new = place
            .op(op.name())
            .like(op)
            .operands(&operands)
            .results(types)
            .regions(op.regions().len())
            .build();
        for (old, region) in op.regions().into_iter().zip(new.regions()) {
            let Some(block) = old.entry() else { continue };
            let (inside, arguments) = place.enter(region, &all_parts(op, &block.arguments())?);
            self.unpack(op, inside, &block.arguments(), &arguments)?;
            self.statements(block, inside)?;
            let end = block.terminator();
            let operands = self.pack(end, inside, &end.operands())?;
            inside.located(end.location()).op(end.name()).operands(&operands).build();
        }
        Ok(new.results())
    }

    /// Applies `op` part by part. An operand of one part goes with all of them.
    fn elementwise(&mut self, op: Op<'c>, place: Builder<'c>) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = op
            .operands()
            .into_iter()
            .map(|value| self.pack(op, place, &[value]))
            .collect::<Outcome<Vec<_>>>()?;
        let types = op
            .results()
            .into_iter()
            .map(|value| parts(op, value.ty()))
            .collect::<Outcome<Vec<_>>>()?;
        let mut results = vec![Vec::new(); types.len()];
        for part in 0..types[0].len() {
            let operands = Vec::from_iter(operands.iter().map(|all| all[part % all.len()]));
            let types = Vec::from_iter(types.iter().map(|all| all[part]));
            let new = match op.name() {
                "arith.index_cast" | "index.casts" => {
                    vec![place.resize(operands[0], types[0], true)]
                }
                "arith.index_castui" | "index.castu" => {
                    vec![place.resize(operands[0], types[0], false)]
                }
                "index.sizeof" => vec![place.integer(types[0], 64)],
                "index.cmp" => vec![compare_indices(op, place, &operands)],
                name => place
                    .op(as_arith(name))
                    .like(op)
                    .operands(&operands)
                    .results(&types)
                    .build()
                    .results(),
            };
            results.iter_mut().zip(new).for_each(|(all, new)| all.push(new));
        }
        Ok(results.concat())
    }

    /// Calls an intrinsic that the target is known to have, with its vectors whole.
    fn intrinsic(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        name: &str,
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let is_plain = |value: &Value| {
            !value.ty().refers_to_memory()
                && !value.ty().is_index()
                && shape_of(value.ty()).len() <= 1
        };
        if !op.operands().iter().chain(&op.results()).all(is_plain) {
            return Err(unsupported(op, format!("call {name} with these types"))
                .help("pass numbers and vectors of one dimension"));
        }
        let arguments = op.operands().into_iter().map(|value| {
            if value.ty().is_vector() {
                join(place, self.numbers(value))
            } else {
                self.number(value)
            }
        });
        let call = (place.op("llvm.call_intrinsic").segments(&[&Vec::from_iter(arguments), &[]]))
            .attribute("intrin", op.context().string(name))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(op.context(), &[]).into())
            .results(&types_of(&op.results()))
            .build();
        Ok(call.results().into_iter().flat_map(|result| lanes(place, result)).collect())
    }

    fn call(
        &mut self,
        op: Op<'c>,
        place: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let name = op.attribute("callee").and_then(|name| name.as_symbol()).unwrap_or("");
        let mut arguments = Vec::new();
        for (position, value) in op.operands().into_iter().enumerate() {
            match value.ty().is_mem_ref() {
                true => arguments.push(Passed::Memory(position, self.slot(op, place, value, &[])?)),
                false => arguments.extend(self.numbers(value).iter().copied().map(Passed::Number)),
            }
        }
        let results = (types.len() <= 1)
            .then(|| self.machine.call(place, name, &arguments, types.first().copied()));
        results.flatten().ok_or_else(|| {
            unsupported(op, format!("call @{name}, which has no body"))
                .help("define it in this module")
        })
    }
}

fn all_parts<'c>(op: Op<'c>, values: &[Value<'c>]) -> Outcome<'c, Vec<Type<'c>>> {
    Ok(types_of(values).into_iter().map(|ty| parts(op, ty)).collect::<Outcome<Vec<_>>>()?.concat())
}

/// Every position in a vector of `shape`, with the last dimension running fastest.
pub fn positions(shape: &[i64]) -> Vec<Vec<i64>> {
    let extend = |all: Vec<Vec<i64>>, size: &i64| {
        all.iter().flat_map(|start| (0..*size).map(|last| [start, &[last][..]].concat())).collect()
    };
    shape.iter().fold(vec![Vec::new()], extend)
}

pub fn shape_of(ty: Type<'_>) -> Vec<i64> {
    ty.shape().into_iter().flatten().flatten().collect()
}

fn constant<'c>(op: Op<'c>, place: Builder<'c>, types: &[Type<'c>]) -> Outcome<'c, Vec<Value<'c>>> {
    let (value, ty) = (op.attribute("value").expect("a constant has a value"), op.result(0).ty());
    let elements: Option<Vec<Attribute>> = match ty.is_vector() {
        true => {
            positions(&shape_of(ty)).iter().map(|position| value.element_at(position)).collect()
        }
        false => value.as_array().or(Some(vec![value])),
    };
    let number = |(element, ty): (Attribute<'c>, &Type<'c>)| match element.as_integer() {
        Some(integer) => place.integer(*ty, integer),
        None => place.constant(*ty, element),
    };
    Ok(elements
        .ok_or_else(|| unsupported(op, "hold this constant").help("write it as dense<...>"))?
        .into_iter()
        .zip(types)
        .map(number)
        .collect())
}

fn compare_indices<'c>(op: Op<'c>, place: Builder<'c>, operands: &[Value<'c>]) -> Value<'c> {
    let case = op.attribute("pred").and_then(|predicate| predicate.enum_case()).unwrap_or_default();
    let number = Compare::NAMES.iter().position(|name| *name == case).unwrap_or(0);
    let draft = place
        .op("arith.cmpi")
        .operands(operands)
        .attribute("predicate", op.context().integer(number as i64));
    draft.value(op.context().int_type(1))
}

/// The counterpart of an operation of the `index` dialect.
fn as_arith(name: &str) -> &str {
    const ALL: [&str; 20] = [
        "arith.addi",
        "arith.subi",
        "arith.muli",
        "arith.divsi",
        "arith.divui",
        "arith.ceildivsi",
        "arith.ceildivui",
        "arith.floordivsi",
        "arith.remsi",
        "arith.remui",
        "arith.maxsi",
        "arith.maxui",
        "arith.minsi",
        "arith.minui",
        "arith.shli",
        "arith.shrsi",
        "arith.shrui",
        "arith.andi",
        "arith.ori",
        "arith.xori",
    ];
    let stem = name.strip_prefix("index.").map(|stem| format!("arith.{stem}i"));
    ALL.into_iter().find(|known| Some(*known) == stem.as_deref()).unwrap_or(name)
}
