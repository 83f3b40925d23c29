//! `--oacc-to-runtime`: turns data directives, data clauses and queues into calls.

use melior::ir::r#type::MemRefType;
use pragmata_dialects::clause::{self, Argument, Clause, Term};
use pragmata_dialects::diagnostic::emit_all;
use pragmata_dialects::oacc::names::QUEUES;
use pragmata_dialects::oacc::{Compute, Directive, OaccClause};
use pragmata_dialects::prelude::*;
use pragmata_interface::calls;

use super::image::constructor;
use super::runtime::Runtime;
use crate::analysis::dataflow::inputs;
use crate::directives::oacc::marks::{HOST_ONLY, PARTIAL};
use crate::directives::oacc::structure::around;
use crate::lowering::oacc::dissolve_data;
use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::{Descriptor, Strides, address, reinterpret, view};
use crate::rewrite::directives::set_clauses;
use crate::support::layout::byte_size;
use crate::support::report::{Report, Status, WRITTEN_AS};

/// Imported directives that have left only an empty `oacc.data`.
const NOT_IMPORTED: [Opcode; 6] = [
    acc::EnterDataOp,
    acc::ExitDataOp,
    acc::UpdateOp,
    acc::HostDataOp,
    acc::DeclareOp,
    acc::DeclareEnterOp,
];

/// The clauses that need no size, and so may name a pointer.
const UNSIZED: [&str; 4] = ["deviceptr", "attach", "detach", "use_device"];

pub fn lower_data(root: Op<'_>) -> Result<(), Reported> {
    check(root)?;
    let mut report = Report::of(root);
    let all =
        root.visit().filter_map(Directive::of).filter(|it| it.is_data() || it.compute().is_some());
    for directive in Vec::from_iter(all).into_iter().rev() {
        match directive.op.opcode() {
            oacc::DeclareOp => declare(&directive),
            _ if directive.op.ancestors().any(|op| op.is(oacc::LaunchOp)) => {}
            _ => lower(&directive, &mut report),
        }
    }
    dissolve_data(root, &mut report, |op| {
        let detail = match op.opcode() {
            oacc::WaitOp => "it waits for the device's queues",
            _ if op.operands().is_empty() && !op.is(oacc::DeclareOp) => "nothing moves",
            oacc::DataOp => "its variables stay on the device until it ends",
            oacc::HostDataOp => "its variables have the device's addresses",
            _ => "it acts on the device's memory",
        };
        (Status::Applied, detail)
    });
    report.store(root);
    Ok(())
}

/// Refuses what no device can be asked for.
pub fn check(root: Op<'_>) -> Result<(), Reported> {
    emit_all(root.visit().filter_map(|op| {
        let (what, fix) = obstacle(op)?;
        Some(op.error("device", what).help(format!("{fix}, or compile for a CPU")))
    }))
}

fn obstacle(op: Op<'_>) -> Option<(String, &'static str)> {
    let text = |name| op.attribute(name).and_then(|it| it.as_str());
    if let Some(why) = text(HOST_ONLY) {
        return Some((why.to_owned(), "leave that out"));
    }
    let (directive, written) = (Directive::of(op)?, text(WRITTEN_AS));
    if let Some(name) =
        written.filter(|it| op.is(oacc::DataOp) && NOT_IMPORTED.contains(&Opcode::from(*it)))
    {
        return Some((
            format!("{name} cannot move data to or from a device"),
            "write it in the oacc dialect",
        ));
    } else if written.is_some() && op.has_attribute(PARTIAL) && !directive.is_loop() {
        return Some((
            "a clause with bounds cannot move data to a device".to_owned(),
            "name a subview",
        ));
    } else if directive.is_data()
        && !op.operands().is_empty()
        && op.ancestors().any(|it| it.is(oacc::LaunchOp))
    {
        return Some((
            "a kernel can neither launch another nor move data".to_owned(),
            "use oacc.loop here",
        ));
    }
    let is_movable = |(clause, _, value): &(&str, _, Value)| match value.ty().is_mem_ref() {
        true => is_array(value.ty()),
        false => UNSIZED.contains(clause),
    };
    let (.., value) = listed(&directive).into_iter().find(|it| !is_movable(it))?;
    let what = format!("a {} cannot cross between the host and a device", value.ty());
    Some((what, "use numbers, and ranked memrefs of them with a strided layout"))
}

/// Whether the elements of a memref can be copied to a device.
pub fn is_array(ty: Type<'_>) -> bool {
    let element = ty.element_or_self();
    ty.is_strided() && !element.is_mem_ref() && byte_size(element).is_some()
}

/// Each variable in a data clause, with that clause and its modifier.
fn listed<'c>(directive: &Directive<'c>) -> Vec<(&'c str, Option<&'c str>, Value<'c>)> {
    let clauses = directive.clauses.iter().filter(|(_, it)| matches!(it, OaccClause::Data(_)));
    let variables = clauses.flat_map(|(Clause { name, arguments }, _)| {
        let modifier = arguments.iter().find_map(|it| it.tag);
        arguments.iter().filter_map(move |it| match it.term {
            Term::Value(value) => Some((*name, modifier, value)),
            _ => None,
        })
    });
    variables.collect()
}

/// The arrays that `default(present)` requires. Scalars and the variables of other clauses are exempt.
fn required<'c>(launch: &Directive<'c>) -> Vec<Value<'c>> {
    let default_of = |directive: Directive<'c>| {
        directive
            .meanings()
            .find_map(|it| if let OaccClause::Default(word) = it { Some(*word) } else { None })
    };
    let default = [launch.clone()].into_iter().chain(around(launch.op)).find_map(default_of);
    if launch.compute().is_none() || default != Some("present") {
        return Vec::new();
    }
    let named =
        Vec::from_iter(launch.op.visit().filter_map(Directive::of).flat_map(|it| it.op.operands()));
    let is_required = |it: &Value<'c>| {
        it.ty().is_mem_ref()
            && is_array(it.ty())
            && it.ty().shape() != Some(Vec::new())
            && !named.contains(it)
    };
    inputs(launch.op).into_iter().filter(is_required).collect()
}

/// The queues of the clause `name`, if `directive` has one.
fn queues<'c>(directive: &Directive<'c>, name: &str) -> Option<Vec<Value<'c>>> {
    let b = Builder::before(directive.op);
    let groups = directive.groups().into_iter().take(1).chain(directive.groups_for(&["default"]));
    let clauses = groups.flat_map(|group| group.clauses).filter(|(clause, _)| clause.name == name);
    let queue = |Argument { term, .. }: &Argument<'c>| match *term {
        Term::Value(value) => Some(value),
        Term::Integer(number) => Some(b.i64(number)),
        _ => None,
    };
    let lists =
        clauses.map(|(clause, _)| Vec::from_iter(clause.arguments.iter().filter_map(queue)));
    lists.reduce(|one, other| if name == "async" { other } else { [one, other].concat() })
}

fn lower<'c>(directive: &Directive<'c>, report: &mut Report<'c>) {
    let (op, b) = (directive.op, Builder::before(directive.op));
    let (runtime, settings) = (Runtime(b), directive.settings(&["default"]));
    let (listed, required) = (listed(directive), required(directive));
    let [queue, awaited] = QUEUES.map(|name| queues(directive, name));
    let never = || b.integer(b.context().int_type(1), 0);
    let not_on_host =
        settings.on_host.map(|flag| flag.map_or_else(never, |it| b.not(b.nonzero(it))));
    let condition =
        b.all(settings.condition.map(|flag| b.nonzero(flag)).into_iter().chain(not_on_host));
    let has_data = !listed.is_empty() || !required.is_empty();
    if !has_data
        && queue.is_none()
        && awaited.is_none()
        && condition.is_none()
        && !op.is(oacc::WaitOp)
    {
        return;
    }

    let kind = match (directive.compute(), op.opcode()) {
        (Some(Compute::Kernels), _) => "kernels",
        (Some(_), _) => "parallel",
        (_, oacc::EnterDataOp) => "enter",
        (_, oacc::ExitDataOp) => "exit",
        _ => op.name().trim_start_matches("oacc."),
    };
    let waits_for_all = awaited.as_ref().map_or(op.is(oacc::WaitOp), Vec::is_empty);
    let flags = ["finalize", "if_present"].into_iter().filter(|it| directive.has(it));
    let words =
        Vec::from_iter([kind].into_iter().chain(flags).chain(waits_for_all.then_some("wait_all")));
    let own = queue.map(|all| all.first().copied().unwrap_or(b.i64(calls::DEFAULT_QUEUE)));
    let depth = runtime.open(&words.join(" "), condition, own);
    awaited.into_iter().flatten().for_each(|queue| _ = runtime.call(calls::AWAIT, &[queue], None));
    let all = listed.iter().copied().chain(required.into_iter().map(|it| ("present", None, it)));
    all.for_each(|(clause, modifier, value)| add_variable(runtime, clause, modifier, value));
    runtime.begin();
    Runtime(Builder::after(op)).close(depth);

    for (.., variable) in listed.into_iter().filter(|_| op.is(oacc::HostDataOp)) {
        variable.replace_within(op, on_device(runtime, variable));
    }
    if directive.compute().is_some() {
        for name in QUEUES.into_iter().filter(|it| directive.has(it)) {
            report.record(op, name, Status::Applied, "it orders the work of a device");
        }
        let mut kept = directive.clauses.clone();
        kept.retain(|(_, it)| !matches!(it, OaccClause::Data(_) | OaccClause::Queue));
        // Lowering an inner directive may have replaced an operand.
        let clauses = clause::read(op).unwrap_or_default().into_iter();
        set_clauses(
            op,
            &Vec::from_iter(clauses.filter(|it| kept.iter().any(|(own, _)| own.name == it.name))),
        );
    }
}

fn add_variable<'c>(
    runtime: Runtime<'c>,
    clause: &str,
    modifier: Option<&str>,
    variable: Value<'c>,
) {
    let (b, is_memref) = (runtime.0, variable.ty().is_mem_ref());
    let kind = match clause {
        // The kernel's own use of it makes a copy if need be.
        "no_create" => return,
        "host" => "self",
        _ => clause,
    };
    let words = if modifier == Some("zero") { format!("{kind} zero") } else { kind.to_owned() };
    if matches!(kind, "attach" | "detach") {
        let pointer = if is_memref { address(b, variable, &[]) } else { variable };
        let arguments =
            [runtime.text(&words), runtime.text(""), b.null(), b.i64(0), pointer, b.i64(8)];
        runtime.call(calls::VARIABLE, &arguments, None);
    } else if is_memref {
        runtime.memref(
            &words,
            variable,
            (kind != "use_device").then(|| Descriptor::of(b, variable).base),
        );
    } else {
        runtime.variable(runtime.text(&words), "the pointer", variable, b.i64(0));
    }
}

/// `variable` with the addresses that it has on the device.
fn on_device<'c>(runtime: Runtime<'c>, variable: Value<'c>) -> Value<'c> {
    let (b, ty) = (runtime.0, variable.ty());
    let translate =
        |pointer| runtime.call(calls::USE_DEVICE, &[pointer], Some(b.pointer_type())).result(0);
    if !ty.is_mem_ref() {
        return translate(variable);
    }
    let Descriptor { base, offset, sizes, strides } = Descriptor::of(b, variable);
    let start = Strides::of(b, variable).start;
    let base = b.offset_by(translate(b.to_pointer(start)), b.subtract(base, start));
    reinterpret(b, view(b, base, ty.element_or_self(), &[], &[]), ty, offset, &sizes, &strides)
}

fn declare(directive: &Directive<'_>) {
    let op = directive.op;
    let top = [op].into_iter().chain(op.ancestors()).take_while(|it| it.parent().is_some()).last();
    let b = constructor(Builder::before(top.unwrap_or(op)).located(op.location()));
    let runtime = Runtime(b);
    for (clause, _) in &directive.clauses {
        for argument in &clause.arguments {
            let Term::Symbol(name) = argument.term else { continue };
            let ty = op
                .lookup(name)
                .and_then(|global| MemRefType::try_from(global.attribute("type")?.as_type()?).ok());
            let ty = Type::from(ty.expect("it was checked to be a memref.global"));
            let global =
                b.op(memref::GetGlobalOp).attribute("name", b.context().symbol(name)).value(ty);
            let [words, name] = [clause.name, &format!("@{name}")].map(|it| runtime.text(it));
            let bytes = b.i64(byte_size(ty).unwrap_or(0));
            runtime.call(
                calls::DECLARE,
                &[runtime.site(), words, name, address(b, global, &[]), bytes],
                None,
            );
        }
    }
}
