//! The `cache` dialect: what its clauses mean, and its verifier.

use melior::ir::TypeLike;
use melior::ir::r#type::FunctionType;

use crate::clause::{self, Term};
use crate::diagnostic::{Diagnostic, unknown};
use crate::ir::{AttributeExt, Op, TypeExt, types_of};
pub use crate::ops::cache::*;
use crate::ops::{cache, func};

const LOAD_POLICIES: [&str; 5] =
    ["uncached", "cached", "streaming", "invalidate_after_read", "const_cached"];
const STORE_POLICIES: [&str; 4] = ["uncached", "write_through", "write_back", "streaming"];
pub const FLOAT_ATOMICS: [&str; 6] = ["addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"];
pub const INTEGER_ATOMICS: [&str; 9] =
    ["addi", "muli", "andi", "ori", "xori", "maxs", "maxu", "mins", "minu"];

/// The reads or the writes that an operation makes through one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub operand: usize,
    pub writes: bool,
}

/// The policy of an access at one cache level, 0 being the closest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control<'c> {
    pub access: Access,
    pub level: u32,
    pub policy: &'c str,
}

/// The policies of stores or of loads, in the order in which SPV_INTEL_cache_controls numbers them.
pub fn policies_for(writes: bool) -> &'static [&'static str] {
    if writes { &STORE_POLICIES } else { &LOAD_POLICIES }
}

const fn reads(operand: usize) -> Access {
    Access { operand, writes: false }
}

const fn writes(operand: usize) -> Access {
    Access { operand, writes: true }
}

/// That of a load, a store or an atomic. Its memref follows any stored value, and precedes the indices.
fn element_access(op: Op<'_>) -> Access {
    let loads = [LoadOp, VectorLoadOp, PrefetchOp];
    if loads.contains(&op.opcode()) { reads(0) } else { writes(1) }
}

/// The controls of a `cache` operation. On a copy or a call, each `level` belongs to the access
/// that was last named before it.
pub fn controls<'c>(op: Op<'c>) -> Result<Vec<Control<'c>>, Diagnostic<'c>> {
    let (mut access, selectors): (_, &[&str]) = match op.opcode() {
        cache::CopyOp => (None, &["source", "target"]),
        cache::CallOp => (None, &["reads", "writes"]),
        _ => (Some(element_access(op)), &[]),
    };
    let known = [&["level"], selectors].concat();
    let mut controls: Vec<Control> = Vec::new();
    for clause in clause::read(op)? {
        if !known.contains(&clause.name) {
            return Err(op.error("clause-unknown", unknown("clause", clause.name, &known)));
        }
        let pointer = |index: i64| {
            let operand = usize::try_from(index).ok().and_then(|i| op.operands().get(i).copied());
            match operand.is_some_and(|operand| operand.ty().refers_to_memory()) {
                true => Ok(index as usize),
                false => {
                    Err(op.error("cache-operand", format!("'{clause}' names no memref or pointer")))
                }
            }
        };
        let arguments: Vec<_> = clause.arguments.iter().map(|a| (a.tag, a.term)).collect();
        match (clause.name, &arguments[..]) {
            ("source", []) => access = Some(reads(0)),
            ("target", []) => access = Some(writes(1)),
            ("reads", [(None, Term::Integer(index))]) => access = Some(reads(pointer(*index)?)),
            ("writes", [(None, Term::Integer(index))]) => access = Some(writes(pointer(*index)?)),
            (
                "level",
                &[(None, Term::Integer(level @ 0..=0xffff_ffff)), (None, Term::Word(policy))],
            ) => {
                let access = access.ok_or_else(|| {
                    let choice = selectors.join("' or '");
                    op.error("cache-operand", format!("'{clause}' must follow '{choice}'"))
                })?;
                let control = Control { access, level: level as u32, policy };
                check_control(op, control, &controls)?;
                controls.push(control);
            }
            (name, _) => {
                let form = match name {
                    "level" => "level(N, policy), with N from 0".to_owned(),
                    "source" | "target" => name.to_owned(),
                    _ => format!("{name}(N), with N the position of an operand"),
                };
                let message = format!("'{clause}' is malformed; write {form}");
                return Err(op.error("clause-argument", message));
            }
        }
    }
    Ok(controls)
}

fn check_control<'c>(op: Op<'c>, new: Control, earlier: &[Control]) -> Result<(), Diagnostic<'c>> {
    let kind = if new.access.writes { "store policy" } else { "load policy" };
    let policies = policies_for(new.access.writes);
    check_storage(op, new.access)?;
    if !policies.contains(&new.policy) {
        return Err(op.error("cache-policy", unknown(kind, new.policy, policies)));
    }
    match earlier.iter().find(|old| (old.access, old.level) == (new.access, new.level)) {
        Some(Control { level, policy, .. }) => {
            let message = format!("level {level} already has the policy '{policy}'; keep one");
            Err(op.error("cache-level-repeated", message))
        }
        None => Ok(()),
    }
}

/// The extension allows controls in Function, CrossWorkgroup and Generic storage, and for loads in
/// UniformConstant. A number is an address space of OpenCL.
fn check_storage<'c>(op: Op<'c>, access: Access) -> Result<(), Diagnostic<'c>> {
    let memref = op.operand(access.operand).ty().as_memref();
    let Some(space) = memref.and_then(|memref| memref.memory_space()) else { return Ok(()) };
    let number = space.as_integer().map(|number| number.to_string());
    match &number.or(space.enum_case()).unwrap_or_default()[..] {
        "0" | "1" | "4" | "5" | "Function" | "CrossWorkgroup" | "Generic" | "global"
        | "private" => Ok(()),
        "2" | "UniformConstant" if !access.writes => Ok(()),
        _ => {
            let kind = if access.writes { "store" } else { "load" };
            let what = format!("a {kind} in the memory space {space} can have no cache policy");
            Err(op
                .error("cache-storage", what)
                .help("only global, generic and private memory can, and constant memory for loads"))
        }
    }
}

pub(crate) fn verify(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    controls(op)?;
    match op.opcode() {
        cache::CopyOp => Ok(()),
        cache::CallOp => verify_call(op),
        cache::AtomicRmwOp => verify_element(op).and_then(|()| verify_atomic(op)),
        _ => verify_element(op),
    }
}

fn verify_element(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    let base = element_access(op).operand;
    let memref = op.operand(base).ty();
    let rank = memref.shape().map_or(0, |shape| shape.len());
    let indices = op.operand_count() - base - 1;
    if indices != rank {
        let message = format!("{memref} takes {rank} indices, but {indices} are given");
        return Err(op.error("cache-indices", message));
    }
    let vector = match op.opcode() {
        cache::VectorLoadOp => op.result(0).ty(),
        cache::VectorStoreOp => op.cast::<VectorStoreOp>().value().ty(),
        _ => return Ok(()),
    };
    match [vector, vector.element_or_self()].contains(&memref.element_or_self()) {
        true => Ok(()),
        false => Err(op.error("cache-type", format!("{memref} does not hold {vector}"))),
    }
}

fn verify_atomic(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    let kind = op.attribute("kind").and_then(|kind| kind.as_str()).unwrap_or("");
    let ty = op.result(0).ty();
    let kinds = if ty.is_float() { &FLOAT_ATOMICS[..] } else { &INTEGER_ATOMICS[..] };
    let kinds = [kinds, &["assign"]].concat();
    if !ty.is_float() && !ty.is_integer() {
        Err(op.error("cache-type", format!("an atomic needs an integer or a float, not {ty}")))
    } else if !kinds.contains(&kind) {
        Err(op.error("cache-atomic", unknown(&format!("atomic on {ty}"), kind, &kinds)))
    } else {
        Ok(())
    }
}

fn verify_call(op: Op<'_>) -> Result<(), Diagnostic<'_>> {
    let name = op.attribute("callee").and_then(|name| name.as_symbol()).unwrap_or("");
    let callee = op.lookup(name).filter(|callee| callee.is(func::FuncOp));
    let Some(declared) = callee.and_then(|callee| callee.attribute("function_type")?.as_type())
    else {
        return Err(op.error("cache-callee", format!("no func.func is called @{name}")));
    };
    let (inputs, outputs) = (types_of(&op.operands()), types_of(&op.results()));
    match declared == FunctionType::new(op.context(), &inputs, &outputs).into() {
        true => Ok(()),
        false => Err(op.error("cache-callee", format!("@{name} has the type {declared}"))),
    }
}
