//! Builds a kernel function, its arguments, its description, and the host's launch of it.
//!
//! Its first two arguments are the ids of the workgroup and of the invocation, which a target turns
//! into built-in values. The arguments of the description follow.

use std::collections::HashMap;

use melior::ir::attribute::{DenseI64ArrayAttribute, TypeAttribute};
use melior::ir::r#type::FunctionType;
use pragmata_dialects::prelude::*;
use pragmata_interface::{Argument, Kernel, Kind, LOOPS_CUT_SHORT};
use pragmata_targets::Family;

use super::address_spaces::{AddressSpaces, element_at};
use super::data;
use super::host::Host;
use super::library::aggregate;
use super::pointers::{follows_pointers, sink_addresses};
use super::prepare::{WHOLE_FUNCTION, simplify};
use crate::analysis::calls::function_around;
use crate::analysis::dataflow::{captures, is_invariant};
use crate::analysis::hint_binding::is_handle;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::{Builder, LoopNestBuilder};
use crate::rewrite::dead_code::remove_dead_code;
use crate::rewrite::descriptor::{Descriptor, Strides, reinterpret};
use crate::rewrite::hoist::hoist;
use crate::rewrite::storage::flat_type;
use crate::rewrite::symbols::fresh_name;
use crate::support::layout::{DYNAMIC, fixed_layout};
use crate::support::members::members_of;
use crate::support::report::{Status, position_of};

/// The bytes of workgroup memory that are reserved for the target's own use.
const RESERVED_BYTES: i64 = 64;

/// The bytes of parameters that every driver of OpenCL accepts, and that the other targets do.
const MAX_PARAMETER_BYTES: [usize; 2] = [1024, 4096];

/// A kernel under construction. Until it is launched it is nested in the host's code, and may use
/// the values there.
pub struct KernelBuilder<'c> {
    launch: Op<'c>,
    function: Op<'c>,
    /// The function in the source that the kernel comes from.
    origin: String,
    pub inside: Builder<'c>,
    pub gang: Value<'c>,
    pub thread: Value<'c>,
    workgroup: Value<'c>,
    /// The gang that is workgroup 0, where a launch takes several dispatches.
    first_gang: Value<'c>,
}

/// The arguments of a kernel, as they are gathered.
struct Signature<'a, 'b, 'c> {
    function: Op<'c>,
    /// Just ahead of the launch, and at the start of the kernel.
    outside: Builder<'c>,
    head: Builder<'c>,
    host: &'a mut Host<'b, 'c>,
    arguments: Vec<Argument>,
    words: Vec<Value<'c>>,
}

impl<'c> KernelBuilder<'c> {
    pub fn open(launch: Op<'c>, host: &Host<'_, 'c>) -> Self {
        let (b, context) = (Builder::before(launch), launch.context());
        let parent = function_around(launch).expect("a launch stands in a function");
        let written = parent.symbol_name().unwrap_or("");
        // Every driver and assembler accepts a C identifier.
        let stem = written
            .split(".unit")
            .next()
            .and_then(|it| it.rsplit('.').next())
            .filter(|_| written.contains(".unit"));
        let stem = stem.unwrap_or(written);
        let stem = stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let takes_name =
            launch.has_attribute(WHOLE_FUNCTION) && stem == written && written != "main";
        if takes_name {
            let renamed = fresh_name(host.module, &format!("{stem}.host"));
            parent.set_attribute("sym_name", context.string(&renamed));
        }
        let name =
            if takes_name { stem } else { fresh_name(host.module, &format!("{stem}_kernel")) };
        let function = b.function(&name, FunctionType::new(context, &[], &[]));
        function.remove_attribute("sym_visibility");
        let (inside, arguments) = b.enter(function.region(0), &[context.index_type(); 3]);
        let (workgroup, thread, first_gang) = (arguments[0], arguments[1], arguments[2]);
        let gang = inside.add(first_gang, workgroup);
        Self {
            launch,
            function,
            origin: written.to_owned(),
            inside,
            gang,
            thread,
            workgroup,
            first_gang,
        }
    }

    /// Ends the kernel, and has the host run it with `gangs` workgroups.
    pub fn launch(
        self,
        workgroup_size: i64,
        gangs: Value<'c>,
        host: &mut Host<'_, 'c>,
    ) -> Result<(), Reported> {
        let Self { launch, function, origin, inside, thread, workgroup, first_gang, .. } = self;
        let limits = host.offload.limits();
        // An atomic may become a compare-and-swap loop.
        let is_atomic = |op: Op| {
            matches!(
                op.opcode(),
                memref::AtomicRMWOp
                    | memref::GenericAtomicRMWOp
                    | cache::AtomicRmwOp
                    | llvm::AtomicRMWOp
            )
        };
        let has_loops = function.visit().any(|op| Loop::of(op).is_some() || is_atomic(op));
        let family = host.offload.target.family();
        if (limits.is_emulated || host.offload.is_portable) && family == Family::Vulkan && has_loops
        {
            detect_cut_loops(inside, first_gang);
        }
        inside.op(func::ReturnOp).build();
        simplify(function);
        let shared_bytes = i64::from(limits.shared_bytes) - RESERVED_BYTES;
        let mut spaces = AddressSpaces { kernel: function, thread, workgroup_size, shared_bytes };
        let (in_scratch, scratch_bytes) = spaces.assign()?;

        let outside = Builder::before(function);
        let head = Builder::at_start(function.body(), launch.location());
        let first = Argument { kind: Kind::FirstGang, ty: "i64".to_owned(), value: "0".to_owned() };
        let (arguments, words) = (vec![first], vec![outside.index(0)]);
        let mut signature = Signature { function, outside, head, host, arguments, words };
        let bytes = flat_type(function.context().int_type(8));
        if !in_scratch.is_empty() {
            let formula = signature.host.formulas.of(scratch_bytes);
            let scratch = signature.add(Kind::Scratch, "i8", formula, scratch_bytes, bytes);
            let start = head.multiply(workgroup, scratch_bytes);
            in_scratch.iter().for_each(|each| spaces.place_in_scratch(each, scratch, start));
        }
        let mut failures = Vec::new();
        if !function.find_all(cf::AssertOp).is_empty() {
            let status =
                signature.add(Kind::Status, "i32", "0".to_owned(), outside.index(0), bytes);
            failures = lower_assertions(function, status);
        }
        hoist_sizes(function);
        sink_addresses(function);
        let (follows_pointers, memrefs) = (follows_pointers(function), data::accessed(function));
        let memrefs =
            Vec::from_iter(memrefs.into_iter().map(|it| (it, data::is_written(it, function))));
        let objects = Vec::from_iter(captures(function).into_iter().filter(|it| is_object(*it)));
        signature.head = Builder::at_start(function.body(), launch.location());
        signature.capture_all()?;

        let Signature { arguments, words, .. } = signature;
        let name = function.symbol_name().unwrap_or("").to_owned();
        let is_opencl = matches!(family, Family::OpenCl | Family::Spirv64);
        let kernel = Kernel {
            source: position_of(launch.location()),
            function: origin,
            workgroup_size: workgroup_size as u32,
            gangs: host.formulas.of(gangs),
            packed: family == Family::Vulkan
                || 8 * arguments.len() > MAX_PARAMETER_BYTES[usize::from(!is_opencl)],
            name,
            arguments,
            failures,
            follows_pointers,
        };
        let count = match gangs.constant() {
            Some(1) => "1 workgroup".to_owned(),
            Some(count) => format!("{count} workgroups"),
            None => "as many workgroups as the host computes".to_owned(),
        };
        let detail = format!("{count}, of size {workgroup_size}");
        host.report.record(launch, &kernel.name, Status::Applied, detail);
        host.map_around(function, |runtime| {
            for (memref, is_written) in memrefs {
                runtime.memref(if is_written { "used written" } else { "used" }, memref, None);
            }
            for object in objects {
                host.footprints
                    .get(&object)
                    .inspect(|footprint| footprint.announce(runtime, object));
            }
        });
        host.launch(outside, kernel, gangs, &words);
        let ty =
            FunctionType::new(function.context(), &types_of(&function.body().arguments()), &[]);
        function.set_attribute("function_type", TypeAttribute::new(ty.into()).into());
        function.move_to_end(host.module.body());
        Ok(())
    }
}

/// Whether a kernel can repeat `op`. The address of a global is the host's.
fn is_constant(op: Op<'_>) -> bool {
    op.is_constant() && !op.is(llvm::AddressOfOp)
        || matches!(op.opcode(), hint::AnchorOp | llvm::UndefOp | llvm::PoisonOp)
}

/// Whether `value` is a pointer for the runtime to translate.
fn is_object(value: Value<'_>) -> bool {
    value.ty().is_llvm_pointer_type() && !value.definition().is_some_and(is_constant)
}

/// Once lavapipe's budget of iterations has run out, it exits every loop after one iteration. So
/// this asserts that a loop of two iterations runs both. The trip count is computed from
/// `first_gang` to hide it from the driver's optimizer.
fn detect_cut_loops<'c>(b: Builder<'c>, first_gang: Value<'c>) {
    let [zero, two, three, high] = [0, 2, 3, 62].map(|number| b.index(number));
    let mut loops = LoopNestBuilder::new(b, &[zero]);
    loops.open_range(zero, b.add(two, b.binary(arith::ShRUIOp, first_gang, high)));
    let next = loops.inside.add(loops.inside.multiply(loops.carried[0], three), two);
    let ran_twice = b.compare(loops.close(&[next])[0], CmpI::Ne, two);
    let message = b.context().string(LOOPS_CUT_SHORT);
    b.op(cf::AssertOp::with(ran_twice)).attribute("msg", message).build();
}

/// Makes each failing assertion store its number in `status`, and returns their messages.
fn lower_assertions<'c>(function: Op<'c>, status: Value<'c>) -> Vec<String> {
    let replace = |(number, assertion): (i64, cf::AssertOp<'c>)| {
        let (b, int) = (Builder::before(*assertion), function.context().int_type(32));
        b.when(Some(b.not(assertion.arg())), |b| {
            let view = b.op(memref::ViewOp::with(status, b.index(0), &[b.index(1)]));
            let slot = view.value(flat_type(int));
            b.store(b.integer(int, number), slot, &[b.index(0)]);
        });
        let message = assertion.attribute("msg").and_then(|text| text.as_str()).unwrap_or("");
        assertion.erase();
        message.to_owned()
    };
    (1..).zip(function.all()).map(replace).collect()
}

/// Computes sizes on the host, so that a variable need not be copied to the device if the kernel
/// needs only its shape, as for a private copy.
fn hoist_sizes(function: Op<'_>) {
    let sizes = function.find_all(memref::DimOp).into_iter().map(|op| op.result(0));
    sizes.filter(|size| is_invariant(*size, function)).for_each(|size| hoist(size, function));
    remove_dead_code(function);
}

impl<'c> Signature<'_, '_, 'c> {
    /// Adds an argument of type `inside`, for which the host passes `word`.
    fn add(
        &mut self,
        kind: Kind,
        ty: &str,
        value: String,
        word: Value<'c>,
        inside: Type<'c>,
    ) -> Value<'c> {
        self.arguments.push(Argument { kind, ty: ty.to_owned(), value });
        self.words.push(word);
        self.function.body().add_argument(inside, self.function.location())
    }

    /// Turns each value that the kernel captures from the host into arguments, or into a constant.
    fn capture_all(&mut self) -> Result<(), Diagnostic<'c>> {
        let mut captured = captures(self.function);
        // The function's own arguments come first, in their order.
        captured.sort_by_key(|value| value.definition().map_or(value.position(), |_| usize::MAX));
        let mut inside = HashMap::new();
        for value in captured {
            let constant = value.definition().filter(|op| is_constant(*op));
            let own = match constant {
                _ if is_object(value) => self.pass_pointer(value),
                Some(constant) => self.head.copy(constant).result(0),
                None if is_handle(value) => self.head.op(hint::AnchorOp).value(value.ty()),
                None if value.ty().is_mem_ref() => self.pass_memref(value)?,
                None => {
                    let formula = self.host.formulas.of(value);
                    self.pass_number(value, formula)?
                }
            };
            inside.insert(value, own);
        }
        for op in self.function.walk() {
            let operands = op.operands().into_iter().map(|it| *inside.get(&it).unwrap_or(&it));
            op.set_operands(&Vec::from_iter(operands));
        }
        Ok(())
    }

    fn pass_pointer(&mut self, pointer: Value<'c>) -> Value<'c> {
        let (name, word) = (self.host.formulas.of(pointer), self.outside.to_address(pointer));
        let is_written = self.host.footprints.get(&pointer).is_none_or(|it| it.is_written);
        let (kind, bytes) = (
            if is_written { Kind::Buffer } else { Kind::Input },
            flat_type(pointer.context().int_type(8)),
        );
        let buffer = self.add(kind, &pointer.ty().to_string(), name.clone(), word, bytes);
        let start = self.add(Kind::Start, "i64", format!("start({name})"), word, word.ty());
        let base =
            self.head.op(memref::ExtractAlignedPointerAsIndexOp::with(buffer)).value(word.ty());
        self.head.to_pointer(self.head.add(base, start))
    }

    fn pass_memref(&mut self, memref: Value<'c>) -> Result<Value<'c>, Diagnostic<'c>> {
        let (ty, name) = (memref.ty(), self.host.formulas.of(memref));
        let short = self.host.formulas.name_of(memref);
        let kind = if data::is_written(memref, self.function) { Kind::Buffer } else { Kind::Input };
        let first = Strides::of(self.outside, memref).start;
        let bytes = flat_type(memref.context().int_type(8));
        let buffer = self.add(kind, &ty.to_string(), name, first, bytes);
        let Descriptor { base, offset, sizes, strides } = Descriptor::of(self.outside, memref);
        let start = self.add(Kind::Start, "i64", format!("start({short})"), base, base.ty());

        let mut parts = [Vec::new(), Vec::new(), Vec::new()];
        let layout = [vec![offset], sizes, strides].into_iter().zip(fixed_layout(ty));
        for ((values, fixed), part) in layout.zip(&mut parts) {
            for (value, fixed) in values.into_iter().zip(fixed) {
                let formula = self.host.formulas.of(value);
                part.push(match fixed {
                    DYNAMIC => self.pass_number(value, formula)?,
                    _ => self.head.index(fixed),
                });
            }
        }
        let ([offset, sizes, strides], base) =
            (parts, element_at(self.head, buffer, start, memref));
        Ok(reinterpret(self.head, base, ty, offset[0], &sizes, &strides))
    }

    /// Passes a number in 32 or 64 bits, and a complex number or a vector part by part.
    fn pass_number(
        &mut self,
        value: Value<'c>,
        formula: String,
    ) -> Result<Value<'c>, Diagnostic<'c>> {
        let (ty, outside, head, context) = (value.ty(), self.outside, self.head, value.context());
        if let Some(half) = ty.as_complex() {
            let mut part = |op, name| {
                self.pass_number(outside.op(op).value(half), format!("{name}({formula})"))
            };
            let real = part(complex::ReOp::with(value), "re")?;
            let imaginary = part(complex::ImOp::with(value), "im")?;
            return Ok(head.op(complex::CreateOp::with(real, imaginary)).value(ty));
        }
        if let Some(mut members) = members_of(ty).map(|all| all.into_iter().zip(0..)) {
            let mut parts = Vec::new();
            members.try_for_each(|(member, at)| {
                let position = DenseI64ArrayAttribute::new(context, &[at]).into();
                let part = outside
                    .op(llvm::ExtractValueOp::with(value))
                    .attribute("position", position)
                    .value(member);
                self.pass_number(part, format!("member({formula}, {at})")).map(|it| parts.push(it))
            })?;
            return Ok(aggregate(head, &parts, ty));
        }
        if let Some(shape) = ty.shape() {
            let count = shape.into_iter().flatten().product::<i64>() as usize;
            let draft = outside.op(vector::ToElementsOp::with(value));
            let mut lanes = draft.results(&vec![ty.element_or_self(); count]).build().results();
            for (index, lane) in lanes.iter_mut().enumerate() {
                *lane = self.pass_number(*lane, format!("lane({formula}, {index})"))?;
            }
            return Ok(head.op(vector::FromElementsOp::with(&lanes)).value(ty));
        }
        let width = if ty.is_float() { Some(ty.float_width()) } else { ty.integer_width() };
        let Some(width @ ..=64) = width else {
            let what = format!("a kernel cannot be passed a {ty}");
            return Err(self.function.error("device", what).help("use at most 64 bits"));
        };
        let integer = if ty.is_float() { context.int_type(width) } else { ty };
        let word = outside.resize(outside.bitcast(value, integer), context.index_type(), false);
        if ty.is_f32() || ty.is_f64() {
            return Ok(self.add(Kind::Scalar, &ty.to_string(), formula, word, ty));
        }
        let passed = context.int_type(width.next_multiple_of(32));
        let bits = self.add(Kind::Scalar, &passed.to_string(), formula, word, passed);
        Ok(head.bitcast(head.resize(bits, integer, true), ty))
    }
}
