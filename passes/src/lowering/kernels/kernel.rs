//! A kernel as a function: its arguments, its description, and the host's call of it.
//!
//! The function starts with the number of its workgroup and of its invocation, which a target
//! turns into built-in values. The arguments of the description follow.

use std::collections::HashMap;

use melior::ir::attribute::TypeAttribute;
use melior::ir::r#type::FunctionType;
use melior::ir::{Type, TypeLike};
use pragmata_dialects::diagnostic::{Diagnostic, Reported};
use pragmata_dialects::ir::{AttributeExt, ContextExt, Op, TypeExt, Value, types_of};
use pragmata_interface::{Argument, Kernel, Kind};
use pragmata_targets::Family;

use super::data;
use super::host::Host;
use super::memory::{Homes, element_at};
use super::prepare::{WHOLE_FUNCTION, simplify};
use crate::analysis::calls::function_around;
use crate::analysis::dataflow::{captures, is_invariant};
use crate::analysis::hints;
use crate::analysis::loops::Loop;
use crate::rewrite::builder::arithmetic::Compare;
use crate::rewrite::builder::insertion::Builder;
use crate::rewrite::builder::loops::LoopNestBuilder;
use crate::rewrite::memref::{Descriptor, Strides, reshape};
use crate::rewrite::motion::{hoist, remove_dead_code};
use crate::rewrite::storage::flat_type;
use crate::rewrite::symbols::fresh_name;
use crate::support::layout::{DYNAMIC, fixed_layout};
use crate::support::report::{Status, place_of};

/// The bytes of a workgroup's memory that are left to the target.
const RESERVED_BYTES: i64 = 64;

const LOOPS_CUT_SHORT: &str = "the driver has cut a loop short: lavapipe allows an invocation 65535 \
    iterations in all; share the work among more gangs and lanes, or use another device";

/// A kernel that is being written. Until it is launched it stands in the host's code, and may use
/// the values there.
pub struct Draft<'c> {
    launch: Op<'c>,
    function: Op<'c>,
    pub inside: Builder<'c>,
    pub gang: Value<'c>,
    pub thread: Value<'c>,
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

impl<'c> Draft<'c> {
    pub fn open(launch: Op<'c>, host: &Host<'_, 'c>) -> Self {
        let (place, context) = (Builder::before(launch), launch.context());
        let home = function_around(launch).expect("a launch stands in a function");
        let written = home.symbol_name().unwrap_or("");
        // Every driver and assembler takes a name from C.
        let stem = written.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let name =
            match launch.has_attribute(WHOLE_FUNCTION) && stem == written && written != "main" {
                true => {
                    home.set_attribute(
                        "sym_name",
                        context.string(&fresh_name(host.module, &format!("{stem}.host"))),
                    );
                    stem
                }
                false => fresh_name(host.module, &format!("{stem}_kernel")),
            };
        let function = place.function(&name, FunctionType::new(context, &[], &[]));
        function.remove_attribute("sym_visibility");
        let (inside, arguments) = place.enter(function.region(0), &[context.index_type(); 3]);
        Self {
            launch,
            function,
            inside,
            gang: inside.add(arguments[2], arguments[0]),
            thread: arguments[1],
        }
    }

    /// Ends the kernel, and has the host run it with `gangs` workgroups.
    pub fn launch(
        self,
        workgroup_size: i64,
        gangs: Value<'c>,
        host: &mut Host<'_, 'c>,
    ) -> Result<(), Reported> {
        let Self { launch, function, inside, thread, .. } = self;
        let limits = host.offload.limits();
        let has_loops =
            function.visit().any(|op| Loop::of(op).is_some() || op.name().contains("atomic"));
        if limits.is_emulated && host.offload.target.family() == Family::Vulkan && has_loops {
            detect_cut_loops(inside, function.body().argument(2));
        }
        inside.op("func.return").build();
        simplify(function);
        let mut homes = Homes {
            kernel: function,
            thread,
            workgroup_size,
            shared_bytes: i64::from(limits.shared_bytes) - RESERVED_BYTES,
        };
        let (lodgers, scratch_bytes) = homes.settle()?;

        let (outside, head) =
            (Builder::before(function), Builder::at_start(function.body(), launch.location()));
        let first_gang =
            Argument { kind: Kind::FirstGang, ty: "i64".to_owned(), value: "0".to_owned() };
        let mut signature = Signature {
            function,
            outside,
            head,
            host,
            arguments: vec![first_gang],
            words: vec![outside.index(0)],
        };
        if !lodgers.is_empty() {
            let formula = signature.host.formulas.of(scratch_bytes);
            let scratch =
                signature.add(Kind::Scratch, "i8", formula, scratch_bytes, signature.bytes_type());
            let start = head.multiply(function.body().argument(0), scratch_bytes);
            lodgers.iter().for_each(|lodger| homes.lodge(lodger, scratch, start));
        }
        let mut failures = Vec::new();
        if !function.find_all("cf.assert").is_empty() {
            let status = signature.add(
                Kind::Status,
                "i32",
                "0".to_owned(),
                outside.index(0),
                signature.bytes_type(),
            );
            failures = report_failures(function, status);
        }
        leave_sizes_to_host(function);
        let motions = data::implicit(function);
        signature.head = Builder::at_start(function.body(), launch.location());
        signature.capture_all()?;

        let Signature { arguments, words, .. } = signature;
        let name = function.symbol_name().unwrap_or("").to_owned();
        let home = function_around(launch).and_then(Op::symbol_name).unwrap_or("");
        let kernel = Kernel {
            source: place_of(launch.location()),
            function: if launch.has_attribute(WHOLE_FUNCTION) && home.contains(".host") {
                name.clone()
            } else {
                home.to_owned()
            },
            workgroup_size: workgroup_size as u32,
            gangs: host.formulas.of(gangs),
            name,
            arguments,
            failures,
        };
        let count = gangs
            .constant()
            .map_or("as many workgroups as the host computes".to_owned(), |count| {
                format!("{count} workgroup{}", if count == 1 { "" } else { "s" })
            });
        host.report.record(
            launch,
            &kernel.name,
            Status::Applied,
            format!("{count}, of size {workgroup_size}"),
        );
        host.surround(function, &motions, None);
        host.launch(outside, kernel, gangs, &words);
        let ty =
            FunctionType::new(function.context(), &types_of(&function.body().arguments()), &[]);
        function.set_attribute("function_type", TypeAttribute::new(ty.into()).into());
        function.move_to_end(host.module.body());
        Ok(())
    }
}

/// Once lavapipe's count of iterations has run out, it leaves every loop after one. So a loop that
/// should go round twice tells. `first_gang` hides that number from the driver's optimizer.
fn detect_cut_loops<'c>(place: Builder<'c>, first_gang: Value<'c>) {
    let [zero, two, three, high] = [0, 2, 3, 62].map(|number| place.index(number));
    let mut stack = LoopNestBuilder::new(place, &[zero]);
    stack.open_range(zero, place.add(two, place.binary("arith.shrui", first_gang, high)));
    let next = stack.inside.add(stack.inside.multiply(stack.carried[0], three), two);
    let is_whole = place.compare(stack.close(&[next])[0], Compare::NotEqual, two);
    place
        .op("cf.assert")
        .operands(&[is_whole])
        .attribute("msg", place.context().string(LOOPS_CUT_SHORT))
        .build();
}

/// Has each assertion that fails leave its number in `status`, and returns their messages.
fn report_failures<'c>(function: Op<'c>, status: Value<'c>) -> Vec<String> {
    let replace = |(number, assertion): (i64, Op<'c>)| {
        let (place, int) = (Builder::before(assertion), function.context().int_type(32));
        place.when(Some(place.not(assertion.operand(0))), |place| {
            let cell = place
                .op("memref.view")
                .operands(&[status, place.index(0), place.index(1)])
                .value(flat_type(int));
            place.store(place.integer(int, number), cell, &[place.index(0)]);
        });
        let message = assertion.attribute("msg").and_then(|text| text.as_str()).unwrap_or("");
        assertion.erase();
        message.to_owned()
    };
    (1..).zip(function.find_all("cf.assert")).map(replace).collect()
}

/// A variable of which a kernel needs only the shape, as for a private copy, need not move.
fn leave_sizes_to_host(function: Op<'_>) {
    let sizes = function.find_all("memref.dim").into_iter().map(|op| op.result(0));
    sizes.filter(|size| is_invariant(*size, function)).for_each(|size| hoist(size, function));
    remove_dead_code(function);
}

impl<'c> Signature<'_, '_, 'c> {
    fn bytes_type(&self) -> Type<'c> {
        flat_type(self.function.context().int_type(8))
    }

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

    /// Gives the kernel its own version of each value that it takes from the host.
    fn capture_all(&mut self) -> Result<(), Diagnostic<'c>> {
        let mut captured = captures(self.function);
        // The function's own arguments come first, in their order.
        captured.sort_by_key(|value| value.definition().map_or(value.position(), |_| usize::MAX));
        let mut inside = HashMap::new();
        for value in captured {
            let own = match value.definition().filter(|op| op.is_constant() || op.is("hint.anchor"))
            {
                Some(constant) => self.head.copy(constant).result(0),
                None if hints::is_name(value) => self.head.op("hint.anchor").value(value.ty()),
                None if value.ty().is_mem_ref() => self.memref(value)?,
                None => {
                    let formula = self.host.formulas.of(value);
                    self.number(value, formula)?
                }
            };
            inside.insert(value, own);
        }
        for op in self.function.walk() {
            op.set_operands(&Vec::from_iter(
                op.operands().iter().map(|value| *inside.get(value).unwrap_or(value)),
            ));
        }
        Ok(())
    }

    fn memref(&mut self, memref: Value<'c>) -> Result<Value<'c>, Diagnostic<'c>> {
        let (ty, name) = (memref.ty(), self.host.formulas.of(memref));
        let short = self.host.formulas.name_of(memref);
        let kind = if data::is_written(memref, self.function) { Kind::Buffer } else { Kind::Input };
        let first = Strides::of(self.outside, memref).start;
        let buffer = self.add(kind, &ty.to_string(), name, first, self.bytes_type());
        let Descriptor { base, offset, sizes, strides } = Descriptor::of(self.outside, memref);
        let start = self.add(Kind::Start, "i64", format!("start({short})"), base, base.ty());

        let mut parts = [Vec::new(), Vec::new(), Vec::new()];
        for ((values, fixed), part) in
            [vec![offset], sizes, strides].into_iter().zip(fixed_layout(ty)).zip(&mut parts)
        {
            for (value, fixed) in values.into_iter().zip(fixed) {
                let formula = self.host.formulas.of(value);
                part.push(if fixed == DYNAMIC {
                    self.number(value, formula)?
                } else {
                    self.head.index(fixed)
                });
            }
        }
        Ok(reshape(
            self.head,
            element_at(self.head, buffer, start, memref),
            ty,
            parts[0][0],
            &parts[1],
            &parts[2],
        ))
    }

    /// Passes a number in 32 or 64 bits, and a complex number or a vector part by part.
    fn number(&mut self, value: Value<'c>, formula: String) -> Result<Value<'c>, Diagnostic<'c>> {
        let (ty, outside, head, context) = (value.ty(), self.outside, self.head, value.context());
        if let Some(half) = ty.as_complex() {
            let mut part = |name: &str| {
                self.number(
                    outside.op(&format!("complex.{name}")).operands(&[value]).value(half),
                    format!("{name}({formula})"),
                )
            };
            return Ok(head.op("complex.create").operands(&[part("re")?, part("im")?]).value(ty));
        }
        if let Some(shape) = ty.shape() {
            let types =
                vec![ty.element_or_self(); shape.into_iter().flatten().product::<i64>() as usize];
            let lanes = outside
                .op("vector.to_elements")
                .operands(&[value])
                .results(&types)
                .build()
                .results();
            let lanes = lanes
                .into_iter()
                .enumerate()
                .map(|(lane, value)| self.number(value, format!("lane({formula}, {lane})")));
            return Ok(head
                .op("vector.from_elements")
                .operands(&lanes.collect::<Result<Vec<_>, _>>()?)
                .value(ty));
        }
        let width = if ty.is_float() { Some(ty.float_width()) } else { ty.integer_width() };
        let Some(width @ ..=64) = width else {
            return Err(self
                .function
                .error("device", format!("a kernel cannot be passed a {ty}"))
                .help("use at most 64 bits"));
        };
        let bitcast = |place: Builder<'c>, value, into| {
            if ty.is_float() { place.bitcast(value, into) } else { value }
        };
        let word = outside.resize(
            bitcast(outside, value, context.int_type(width)),
            context.index_type(),
            false,
        );
        if ty.is_f32() || ty.is_f64() {
            return Ok(self.add(Kind::Scalar, &ty.to_string(), formula, word, ty));
        }
        let passed = context.int_type(width.next_multiple_of(32));
        let bits = self.add(Kind::Scalar, &passed.to_string(), formula, word, passed);
        Ok(bitcast(
            head,
            head.resize(bits, if ty.is_index() { ty } else { context.int_type(width) }, true),
            ty,
        ))
    }
}
