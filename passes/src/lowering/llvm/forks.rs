//! `--pragmata-share-forks`: starts the gangs of all launches through one function.
//!
//! ```text
//! omp.parallel if(%forks)
//!   omp.wsloop %g in 0..%gangs          =>      @__pragmata_fork13(@f.gang, %gangs, %forks, %a, %n, null, ...)
//!     @f.gang(%g, %gangs, %a, %n)
//! ```
//!
//! LLVM takes as long over a parallel region as over a small nest. And in its runtime a worksharing loop doubles
//! what a region costs, and a region is slow even with its `if` false. So the shared function divides the gangs
//! itself, and runs them in turn where it does not fork.
//!
//! Every gang gets the same signature: its number, the count of gangs, and *words*, which are pointers so that
//! they can stay `noalias`.

use std::collections::{BTreeMap, HashMap};

use melior::dialect::llvm::r#type::{function, void};
use melior::ir::Module;
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::prelude::*;

use crate::analysis::calls::has_body;
use crate::rewrite::builder::Builder;
use crate::support::marks::GANGS;

/// With the gang and the count of gangs, as many words as OpenMP's runtime hands on by value. Gangs that need
/// more get a multiple.
const WORDS: usize = 13;

/// The arguments of a gang that come ahead of its words.
const LEADING: usize = 2;

/// A parallel region that runs gangs.
#[derive(Clone, Copy)]
struct Fork<'c> {
    region: Op<'c>,
    condition: Value<'c>,
    call: Op<'c>,
    gang: &'c str,
    gangs: Value<'c>,
}

pub fn share_forks(root: Op<'_>) -> Result<(), Reported> {
    let functions =
        root.body().ops().into_iter().filter(|op| op.is(llvm::LLVMFuncOp) && has_body(*op));
    let functions =
        HashMap::<_, _>::from_iter(functions.filter_map(|op| Some((op.symbol_name()?, op))));
    let (mut by_gang, mut launchers) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for fork in root.visit().filter_map(Fork::of).filter(|it| functions.contains_key(it.gang)) {
        by_gang.entry(fork.gang).or_default().push(fork);
    }
    for (name, forks) in by_gang {
        let used = take_words(functions[name]);
        let words = padded(used.len());
        let location = forks[0].region.location();
        let launcher = launchers.entry(words).or_insert_with(|| define(root, words, location));
        forks.into_iter().for_each(|fork| fork.replace(launcher, &used));
    }
    Ok(())
}

fn padded(words: usize) -> usize {
    words.max(1).next_multiple_of(WORDS)
}

/// Gives `gang` words in place of its arguments, and returns the positions of those that it uses.
fn take_words(gang: Op<'_>) -> Vec<usize> {
    let (body, context) = (gang.body(), gang.context());
    let (b, old) = (Builder::at_start(body, gang.location()), body.arguments());
    let used = Vec::from_iter((LEADING..old.len()).filter(|at| !old[*at].is_unused()));
    let words = (0..padded(used.len())).map(|_| body.add_argument(b.pointer_type(), b.location));
    for (word, at) in Vec::from_iter(words).into_iter().zip(&used) {
        old[*at].replace_with(from_word(b, word, old[*at].ty()));
    }
    old[LEADING..].iter().rev().for_each(|argument| body.erase_argument(*argument));

    let ty = function(void(context), &types_of(&body.arguments()), false);
    gang.set_attribute("function_type", TypeAttribute::new(ty).into());
    if let Some(all) = gang.attribute("arg_attrs").and_then(|it| it.as_array()) {
        let mut kept = Vec::from_iter((0..LEADING).chain(used.clone()).map(|at| all[at]));
        kept.resize(body.arguments().len(), context.dictionary([]));
        gang.set_attribute("arg_attrs", context.array(kept));
    }
    used
}

impl<'c> Fork<'c> {
    /// One that other passes have reshaped stays as it is.
    fn of(region: Op<'c>) -> Option<Self> {
        let marked = region.dyn_cast::<omp::ParallelOp>().filter(|it| it.has_attribute(GANGS));
        let condition = marked?.if_expr()?;
        let [call] = region.find_all(llvm::CallOp)[..] else { return None };
        let [number, gangs, ..] = call.operands()[..] else { return None };
        let gang = call.attribute("callee")?.as_symbol()?;
        (call.block().arguments() == [number]).then_some(Self {
            region,
            condition,
            call,
            gang,
            gangs,
        })
    }

    fn replace(self, launcher: &str, used: &[usize]) {
        let Self { region, condition, call, gang, gangs } = self;
        // They take descriptors apart.
        for op in call.block().ops().into_iter().take_while(|op| *op != call) {
            op.move_before(region);
        }
        let b = Builder::before(region);
        let (pointer, values) = (b.pointer_type(), used.iter().map(|at| call.operand(*at)));
        let spills = values.clone().any(|it| it.ty() != pointer && bits_of(it.ty()).is_none());
        let stack = spills.then(|| b.op(llvm::StackSaveOp).value(pointer));
        let mut words = Vec::from_iter(values.map(|it| to_word(b, it)));
        words.resize(padded(used.len()), b.null());
        let head = [b.address_of(gang), gangs, condition];
        b.call_llvm(launcher, &[&head[..], &words].concat(), &[]);
        stack.inspect(|top| _ = b.op(llvm::StackRestoreOp::with(*top)).build());
        region.erase();
    }
}

/// The width of a number that fits a word.
fn bits_of(ty: Type<'_>) -> Option<u32> {
    let bits = if ty.is_float() { Some(ty.float_width()) } else { ty.integer_width() };
    bits.filter(|bits| *bits <= 64)
}

fn cast<'c>(b: Builder<'c>, opcode: Opcode<'_>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    if value.ty() == ty { value } else { b.op(opcode).operands(&[value]).value(ty) }
}

/// What fits no word is put on the stack.
fn to_word<'c>(b: Builder<'c>, value: Value<'c>) -> Value<'c> {
    let (context, pointer) = (b.context(), b.pointer_type());
    match bits_of(value.ty()) {
        _ if value.ty() == pointer => value,
        Some(bits) => {
            let integer = cast(b, llvm::BitcastOp, value, context.int_type(bits));
            cast(b, llvm::IntToPtrOp, integer, pointer)
        }
        None => {
            let slot = b.stack_slot(value.ty());
            b.op(llvm::StoreOp::with(value, slot)).build();
            slot
        }
    }
}

fn from_word<'c>(b: Builder<'c>, word: Value<'c>, ty: Type<'c>) -> Value<'c> {
    match bits_of(ty) {
        _ if ty == word.ty() => word,
        Some(bits) => {
            let integer = cast(b, llvm::PtrToIntOp, word, b.context().int_type(bits));
            cast(b, llvm::BitcastOp, integer, ty)
        }
        None => b.op(llvm::LoadOp::with(word)).value(ty),
    }
}

/// Adds to `root` the function that starts gangs of so many `words`, and returns its name.
fn define<'c>(root: Op<'c>, words: usize, location: Location<'c>) -> String {
    let list = |each: fn(usize) -> String| Vec::from_iter((0..words).map(each)).join(", ");
    let text = include_str!("fork.mlir.in")
        .replace("$COUNT", &words.to_string())
        .replace("$PARAMETERS", &list(|at| format!("%word{at}: !llvm.ptr")))
        .replace("$WORDS", &list(|at| format!("%word{at}")))
        .replace("$TYPES", &list(|_| "!llvm.ptr".to_owned()));
    let module = Module::parse(root.context(), &text).expect("the text is valid");
    let functions = Op::from_module(root.context(), &module).body().ops();
    let is_new = |it: &&Op| it.symbol_name().is_some_and(|name| root.lookup(name).is_none());
    for function in functions.iter().filter(is_new) {
        let copy = Builder::at_end(root.body(), location).copy(*function);
        copy.visit().for_each(|op| op.relocate(location));
    }
    format!("__pragmata_fork{words}")
}
