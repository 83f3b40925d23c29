//! Flang's types, which we have only as text.

use melior::Context;
use melior::ir::Type;
use pragmata_dialects::ir::{ContextExt, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Allocatable,
    Pointer,
}

/// The type of a variable, such as `!fir.ref<!fir.box<!fir.heap<!fir.array<?xf64>>>>`.
#[derive(Clone, Debug)]
pub struct Form {
    /// The type of its descriptor, if it has one.
    pub descriptor: Option<String>,
    pub holder: Option<Holder>,
    /// The type of all its elements together.
    pub data: String,
    pub extents: Vec<Option<i64>>,
    pub element: String,
}

/// The `T` of `!fir.<name><T>`.
pub fn peel<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix("!fir.")?.strip_prefix(name)?.strip_prefix('<')?.strip_suffix('>')
}

impl Form {
    pub fn of(variable: Value<'_>) -> Option<Self> {
        Self::parse(&variable.ty().to_string())
    }

    /// `None` unless it is a reference or a descriptor, of known rank and not volatile.
    pub fn parse(whole: &str) -> Option<Self> {
        let referred = ["ref", "heap", "ptr"].into_iter().find_map(|name| peel(whole, name));
        let outer = referred.unwrap_or(whole);
        let described = peel(outer, "box").or(peel(outer, "class"));
        let inner = described.or(referred)?;
        let (holder, data) = match (peel(inner, "heap"), peel(inner, "ptr")) {
            (Some(data), _) => (Some(Holder::Allocatable), data),
            (_, Some(data)) => (Some(Holder::Pointer), data),
            _ => (None, inner),
        };
        let (mut element, mut extents) = (peel(data, "array").unwrap_or(data), Vec::new());
        while let Some((extent, rest)) = element.split_once('x')
            && (extent == "?" || extent.parse::<i64>().is_ok())
        {
            extents.push(extent.parse().ok());
            element = rest;
        }
        let is_plain =
            !element.starts_with('*') && ![outer, inner].iter().any(|ty| ty.ends_with("volatile"));
        is_plain.then(|| Self {
            descriptor: described.map(|_| outer.to_owned()),
            holder,
            data: data.to_owned(),
            extents,
            element: element.to_owned(),
        })
    }

    /// An element as an integer, a float or a complex number. A logical is an integer.
    pub fn number<'c>(&self, context: &'c Context) -> Option<Type<'c>> {
        match peel(&self.element, "logical") {
            Some(bytes) => Some(context.int_type(8 * u32::from(bytes.parse::<u8>().ok()?))),
            None if self.element.starts_with('!') || self.element == "none" => None,
            // MLIR's parser may stop short of the end.
            None => Type::parse(context, &self.element).filter(|ty| ty.to_string() == self.element),
        }
    }

    /// Whether OpenACC calls it a scalar.
    pub fn is_scalar(&self, context: &Context) -> bool {
        self.descriptor.is_none() && self.extents.is_empty() && self.number(context).is_some()
    }

    pub fn is_logical(&self) -> bool {
        peel(&self.element, "logical").is_some()
    }

    pub fn is_polymorphic(&self) -> bool {
        self.descriptor.as_ref().is_some_and(|descriptor| descriptor.starts_with("!fir.class"))
    }

    pub fn has_dynamic_length(&self) -> bool {
        peel(&self.element, "char").is_some_and(|parameters| parameters.ends_with('?'))
    }

    pub fn has_allocatable_parts(&self) -> bool {
        self.element.contains("!fir.heap<")
    }

    pub fn is_contiguous(&self) -> bool {
        self.descriptor.is_none() || self.holder == Some(Holder::Allocatable)
    }
}
