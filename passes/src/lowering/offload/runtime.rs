//! Builds calls into the runtime. [`pragmata_interface::calls`] describes them.

use std::hash::{DefaultHasher, Hash, Hasher};

use melior::dialect::llvm::attributes::{Linkage, linkage};
use melior::dialect::llvm::r#type::{array, function, void};
use melior::ir::attribute::TypeAttribute;
use pragmata_dialects::prelude::*;
use pragmata_interface::calls;

use crate::rewrite::builder::Builder;
use crate::rewrite::descriptor::Strides;
use crate::support::report::position_of;

/// The calls go where the builder is.
#[derive(Clone, Copy)]
pub struct Runtime<'c>(pub Builder<'c>);

impl<'c> Runtime<'c> {
    fn module(self) -> Op<'c> {
        let owner = self.0.block().owner();
        owner.ancestors().last().unwrap_or(owner)
    }

    pub fn at_top(self) -> Builder<'c> {
        Builder::at_start(self.module().body(), self.module().location())
    }

    /// Calls the function `name` with pointers and integers.
    pub fn call(self, name: &str, arguments: &[Value<'c>], result: Option<Type<'c>>) -> Op<'c> {
        let (b, context) = (self.0, self.0.context());
        let widen = |value: &Value<'c>| match value.ty().integer_width() {
            Some(width) => b.resize(*value, context.int_type(64), width > 1),
            None => *value,
        };
        let arguments = Vec::from_iter(arguments.iter().map(widen));
        if self.module().lookup(name).is_none() {
            let ty = function(result.unwrap_or(void(context)), &types_of(&arguments), false);
            (self.at_top().op(llvm::LLVMFuncOp).regions(1))
                .attribute("sym_name", context.string(name))
                .attribute("function_type", TypeAttribute::new(ty).into())
                .build();
        }
        b.call_llvm(name, &arguments, result.as_slice())
    }

    /// The same for a function that returns a number.
    pub fn ask(self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        self.call(name, arguments, Some(self.0.context().int_type(64))).result(0)
    }

    /// Defines a constant of the module's own, with so many `bytes`.
    pub fn define(self, name: &str, bytes: usize, value: Attribute<'c>) {
        let context = self.0.context();
        (self.at_top().op(llvm::GlobalOp).regions(1))
            .attribute("sym_name", context.string(name))
            .attribute(
                "global_type",
                TypeAttribute::new(array(context.int_type(8), bytes as u32)).into(),
            )
            .attribute("linkage", linkage(context, Linkage::Private))
            .attribute("constant", Attribute::unit(context))
            .attribute("value", value)
            .build();
    }

    /// A C string.
    pub fn text(self, text: &str) -> Value<'c> {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let name = format!("pragmata_text.{:x}", hasher.finish());
        if self.module().lookup(&name).is_none() {
            self.define(&name, text.len() + 1, self.0.context().string(&format!("{text}\0")));
        }
        self.0.address_of(&name)
    }

    pub fn site(self) -> Value<'c> {
        self.text(&position_of(self.0.location))
    }

    /// Opens a directive, and returns its depth.
    pub fn open(
        self,
        words: &str,
        condition: Option<Value<'c>>,
        queue: Option<Value<'c>>,
    ) -> Value<'c> {
        let (condition, queue) =
            (condition.unwrap_or(self.0.i64(1)), queue.unwrap_or(self.0.i64(calls::SYNC)));
        self.ask(calls::OPEN, &[self.site(), self.text(words), condition, queue])
    }

    /// Adds the `bytes` at `base` to the open directive.
    pub fn variable(self, words: Value<'c>, name: &str, base: Value<'c>, bytes: Value<'c>) {
        self.call(
            calls::VARIABLE,
            &[words, self.text(name), base, bytes, self.0.null(), self.0.i64(0)],
            None,
        );
    }

    pub fn axis(self, first: Value<'c>, count: Value<'c>, stride: Value<'c>) {
        self.call(calls::AXIS, &[first, count, stride], None);
    }

    /// Adds a memref, which the runtime then knows by the address `base`, or else by its first element.
    pub fn memref(self, words: &str, memref: Value<'c>, base: Option<Value<'c>>) {
        let (b, Strides { start, sizes, strides, element }) = (self.0, Strides::of(self.0, memref));
        self.variable(
            self.text(words),
            &name_of(memref),
            b.to_pointer(base.unwrap_or(start)),
            element,
        );
        base.inspect(|base| self.axis(b.subtract(start, *base), b.i64(1), b.i64(1)));
        sizes.into_iter().zip(strides).for_each(|(size, stride)| self.axis(b.i64(0), size, stride));
    }

    pub fn begin(self) {
        self.call(calls::BEGIN, &[], None);
    }

    pub fn close(self, depth: Value<'c>) {
        self.call(calls::CLOSE, &[depth], None);
    }
}

/// What a message calls `variable`.
fn name_of(variable: Value<'_>) -> String {
    let global =
        variable.defined_by(memref::GetGlobalOp).and_then(|op| op.attribute("name")?.as_symbol());
    match (variable.name(), global, variable.location().position()) {
        (Some(name), ..) => name.to_owned(),
        (_, Some(name), _) => format!("@{name}"),
        (.., Some((_, line, _))) => format!("the {} of line {line}", variable.ty()),
        _ => format!("the {}", variable.ty()),
    }
}
