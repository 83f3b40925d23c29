//! Flattens a kernel operation by operation: the dispatch, control flow, arithmetic and calls.

use melior::ir::attribute::DenseI32ArrayAttribute;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Argument, Kernel, Kind, Predicate};
use pragmata_targets::Architecture;

use super::flattener::{
    Flattener, MemRef, Outcome, positions, scalar_types, shape_of, unsupported,
};
use super::llvm::{build_vector, extract_elements};
use super::machine::{CallArgument, Slot, Space, scalar_type};
use crate::directives::feature::{check, predicate};
use crate::rewrite::builder::Builder;
use crate::support::subgroups::Reduction;

impl<'c> Flattener<'_, 'c> {
    /// Flattens `source`. Returns the feature predicates that became specialization constants.
    pub fn kernel(mut self, source: Op<'c>) -> Outcome<'c, Vec<Predicate>> {
        let (b, values) = self.begin(source.location());
        self.thread = Some(values[1]);
        for (argument, value) in source.body().arguments().into_iter().zip(values) {
            if argument.ty().is_mem_ref() {
                // Only views of a buffer are used, so its size does not matter.
                self.memrefs
                    .insert(argument, MemRef::dense(b, value, Space::Global, vec![b.i64(0)]));
            } else {
                self.define(argument, vec![value]);
            }
        }
        self.statements(source.body(), b)?;
        self.machine.end(b);
        Ok(self.predicates)
    }

    /// Returns what [`Machine::begin`](super::machine::Machine::begin) does, also for packed arguments.
    fn begin(&mut self, location: Location<'c>) -> (Builder<'c>, Vec<Value<'c>>) {
        let kernel = self.description;
        if !kernel.packed {
            return self.machine.begin(kernel, location);
        }
        let block = Argument { kind: Kind::Input, ty: String::new(), value: String::new() };
        let (b, mut values) =
            self.machine.begin(&Kernel { arguments: vec![block], ..kernel.clone() }, location);
        let block = values.pop().expect("it has one parameter");
        for (position, argument) in (0..).zip(&kernel.arguments) {
            let (ty, pointer) = (
                scalar_type(b.context(), argument),
                self.machine.advance(b, block, b.i64(8 * position)),
            );
            let slot = Slot {
                pointer,
                space: Space::Global,
                ty: ty.unwrap_or(b.context().int_type(64)),
                index: b.i64(0),
            };
            let word = self.machine.load(b, slot, 1)[0];
            values.push(if ty.is_some() { word } else { self.machine.pointer_to(b, word) });
        }
        (b, values)
    }

    pub fn statements(&mut self, block: Block<'c>, b: Builder<'c>) -> Outcome<'c> {
        block.statements().iter().try_for_each(|op| self.operation(*op, b.located(op.location())))
    }

    fn operation(&mut self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c> {
        if op.results().iter().any(|result| result.ty().is_predicate()) {
            return Ok(());
        }
        if op.is(llvm::InlineAsmOp) {
            return Err(unsupported(op, "run inline assembly"));
        }
        let types = all_parts(op, &op.results())?;
        let results = match op.opcode() {
            scf::ForOp | scf::WhileOp | scf::IfOp => self.control_flow(op, b, &types)?,
            arith::ConstantOp
            | llvm::ConstantOp
            | complex::ConstantOp
            | index::ConstantOp
            | index::BoolConstantOp => constant(op, b, &types)?,
            ub::PoisonOp => types.iter().map(|ty| b.zero(*ty)).collect(),
            complex::CreateOp => self.pack(op, b, &op.operands())?,
            complex::ReOp => vec![self.scalars(op.cast::<complex::ReOp>().complex())[0]],
            complex::ImOp => vec![self.scalars(op.cast::<complex::ImOp>().complex())[1]],
            feature::ToI1Op => {
                let formula = predicate::formula_of(op.result(0), Architecture::Spirv);
                vec![predicate::evaluate(b, &formula, &mut |fact| {
                    self.machine.predicate(b, self.predicates.push_mut(Predicate::new(fact.name())))
                })]
            }
            _ if let Some(name) = check::intrinsic(op) => self.intrinsic(op, b, name)?,
            func::CallOp => self.call(op, b, &types)?,
            gpu::BarrierOp => {
                self.machine.barrier(b);
                Vec::new()
            }
            gpu::SubgroupIdOp | gpu::NumSubgroupsOp | gpu::LaneIdOp => {
                vec![
                    self.machine
                        .subgroup_number(b, op.opcode())
                        .ok_or_else(|| unsupported(op, "use subgroups"))?,
                ]
            }
            gpu::SubgroupReduceOp => {
                let value = self.scalars(op.cast::<gpu::SubgroupReduceOp>().value())[0];
                let total =
                    Reduction::of(op).and_then(|it| self.machine.subgroup_reduce(b, it, value));
                vec![total.ok_or_else(|| unsupported(op, "reduce this in a subgroup"))?]
            }
            vector::PrintOp => {
                let fix = "store the value, and print it after the construct";
                return Err(unsupported(op, "print").help(fix));
            }
            _ if op.dialect() == "memref" => return self.memref(op, b),
            _ if matches!(op.dialect(), "llvm" | "builtin") => self.llvm(op, b, &types)?,
            _ if op.dialect() == "vector" => self.vector(op, b, &types)?,
            _ if matches!(op.dialect(), "arith" | "math" | "index") => self.elementwise(op, b)?,
            opcode => {
                return Err(unsupported(op, format!("run {opcode}"))
                    .help("use arith, math, complex, memref, vector and scf"));
            }
        };
        self.unpack(op, b, &op.results(), &results)
    }

    fn control_flow(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = self.pack(op, b, &op.operands())?;
        let draft = b.op(op.opcode()).attributes_of(op).operands(&operands).results(types);
        let new = draft.regions(op.regions().len()).build();
        for (old, region) in op.regions().into_iter().zip(new.regions()) {
            let Some(block) = old.entry() else { continue };
            let (inside, arguments) = b.enter(region, &all_parts(op, &block.arguments())?);
            self.unpack(op, inside, &block.arguments(), &arguments)?;
            self.statements(block, inside)?;
            let end = block.terminator();
            let operands = self.pack(end, inside, &end.operands())?;
            inside.located(end.location()).op(end.opcode()).operands(&operands).build();
        }
        Ok(new.results())
    }

    /// Applies `op` element by element. A scalar operand is broadcast.
    fn elementwise(&mut self, op: Op<'c>, b: Builder<'c>) -> Outcome<'c, Vec<Value<'c>>> {
        let operands = op.operands().into_iter().map(|value| self.pack(op, b, &[value]));
        let operands = operands.collect::<Outcome<Vec<_>>>()?;
        let types = op.results().into_iter().map(|value| scalar_types(op, value.ty()));
        let types = types.collect::<Outcome<Vec<_>>>()?;
        let mut results = vec![Vec::new(); types.len()];
        for part in 0..types[0].len() {
            let operands = Vec::from_iter(operands.iter().map(|all| all[part % all.len()]));
            let types = Vec::from_iter(types.iter().map(|all| all[part]));
            let new = match (op.opcode(), &operands[..]) {
                (arith::IndexCastOp | index::CastSOp, &[x]) => vec![b.resize(x, types[0], true)],
                (arith::IndexCastUIOp | index::CastUOp, &[x]) => vec![b.resize(x, types[0], false)],
                (index::SizeOfOp, _) => vec![b.integer(types[0], 64)],
                (index::CmpOp, &[lhs, rhs]) => vec![b.compare(lhs, index_predicate(op), rhs)],
                (opcode, _) => {
                    let draft = b.op(as_arith(opcode)).attributes_of(op).operands(&operands);
                    draft.results(&types).build().results()
                }
            };
            results.iter_mut().zip(new).for_each(|(all, new)| all.push(new));
        }
        Ok(results.concat())
    }

    /// Calls an intrinsic that the target is known to have, with its vectors whole.
    fn intrinsic(&mut self, op: Op<'c>, b: Builder<'c>, name: &str) -> Outcome<'c, Vec<Value<'c>>> {
        let is_plain = |ty: Type| {
            !ty.refers_to_memory()
                && !ty.is_index()
                && ty.as_llvm_struct().is_none()
                && shape_of(ty).len() <= 1
        };
        if !op.operands().iter().chain(&op.results()).all(|value| is_plain(value.ty())) {
            return Err(unsupported(op, format!("call {name} with these types"))
                .help("pass numbers and vectors of one dimension"));
        }
        let arguments = op.operands().into_iter().map(|value| {
            if value.ty().is_vector() {
                build_vector(b, self.scalars(value))
            } else {
                self.scalar(value)
            }
        });
        let call = (b.op(llvm::CallIntrinsicOp::with(&Vec::from_iter(arguments), &[])))
            .attribute("intrin", op.context().string(name))
            .attribute("op_bundle_sizes", DenseI32ArrayAttribute::new(op.context(), &[]).into())
            .results(&types_of(&op.results()))
            .build();
        Ok(call.results().into_iter().flat_map(|result| extract_elements(b, result)).collect())
    }

    fn call(
        &mut self,
        op: Op<'c>,
        b: Builder<'c>,
        types: &[Type<'c>],
    ) -> Outcome<'c, Vec<Value<'c>>> {
        let name = op.attribute("callee").and_then(|name| name.as_symbol()).unwrap_or("");
        let mut arguments = Vec::new();
        for (position, value) in op.operands().into_iter().enumerate() {
            match value.ty().is_mem_ref() {
                true => {
                    arguments.push(CallArgument::Memory(position, self.slot(op, b, value, &[])?))
                }
                false => {
                    arguments.extend(self.scalars(value).iter().copied().map(CallArgument::Scalar))
                }
            }
        }
        let results = (types.len() <= 1)
            .then(|| self.machine.call(b, name, &arguments, types.first().copied()));
        results.flatten().ok_or_else(|| {
            unsupported(op, format!("call @{name}, which has no body"))
                .help("define it in this module")
        })
    }
}

fn all_parts<'c>(op: Op<'c>, values: &[Value<'c>]) -> Outcome<'c, Vec<Type<'c>>> {
    Ok(types_of(values)
        .into_iter()
        .map(|ty| scalar_types(op, ty))
        .collect::<Outcome<Vec<_>>>()?
        .concat())
}

fn constant<'c>(op: Op<'c>, b: Builder<'c>, types: &[Type<'c>]) -> Outcome<'c, Vec<Value<'c>>> {
    let (value, ty) = (op.attribute("value").expect("a constant has a value"), op.result(0).ty());
    let elements: Option<Vec<Attribute>> = match ty.is_vector() {
        true => {
            positions(&shape_of(ty)).iter().map(|position| value.element_at(position)).collect()
        }
        false => value.as_array().or(Some(vec![value])),
    };
    let scalar = |(element, ty): (Attribute<'c>, &Type<'c>)| match element.as_integer() {
        Some(integer) => b.integer(*ty, integer),
        None => b.constant(*ty, element),
    };
    let error = || unsupported(op, "hold this constant").help("write it as dense<...>");
    Ok(elements.ok_or_else(error)?.into_iter().zip(types).map(scalar).collect())
}

/// The predicate of an `index.cmp`, whose cases are spelt like those of `arith.cmpi`.
fn index_predicate(op: Op<'_>) -> CmpI {
    let case = op.attribute("pred").and_then(|predicate| predicate.enum_case()).unwrap_or_default();
    CmpI::ALL.iter().copied().find(|each| each.spelling() == case).unwrap_or(CmpI::Eq)
}

/// The counterpart of an operation of the `index` dialect. Any other is its own.
fn as_arith(opcode: Opcode<'_>) -> Opcode<'_> {
    match opcode {
        index::AddOp => arith::AddIOp,
        index::SubOp => arith::SubIOp,
        index::MulOp => arith::MulIOp,
        index::DivSOp => arith::DivSIOp,
        index::DivUOp => arith::DivUIOp,
        index::CeilDivSOp => arith::CeilDivSIOp,
        index::CeilDivUOp => arith::CeilDivUIOp,
        index::FloorDivSOp => arith::FloorDivSIOp,
        index::RemSOp => arith::RemSIOp,
        index::RemUOp => arith::RemUIOp,
        index::MaxSOp => arith::MaxSIOp,
        index::MaxUOp => arith::MaxUIOp,
        index::MinSOp => arith::MinSIOp,
        index::MinUOp => arith::MinUIOp,
        index::ShlOp => arith::ShLIOp,
        index::ShrSOp => arith::ShRSIOp,
        index::ShrUOp => arith::ShRUIOp,
        index::AndOp => arith::AndIOp,
        index::OrOp => arith::OrIOp,
        index::XOrOp => arith::XOrIOp,
        _ => opcode,
    }
}
