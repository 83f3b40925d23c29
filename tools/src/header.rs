//! C declarations for the public functions of a module.

use std::collections::{BTreeMap, HashSet};

use pragmata_dialects::prelude::{Op, Type, TypeExt, TypeLike, Value, func};
use pragmata_passes::analysis::calls::{C_INTERFACE, Signature, is_public};

use crate::diagnostic::{Diagnostic, Position};
use crate::error::Error;
use crate::frontend::Frontend;
use crate::limits;
use crate::options::Options;
use crate::source::Source;

const START: &str = "\
// Written by Pragmata. Arrays of tensors are dense and in row-major order, and no buffer for a result may
// overlap another argument.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {
#endif
";

const END: &str = "\n#ifdef __cplusplus\n}\n#endif\n";

/// A header for C and C++, by which they can call a library that is built of the same source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Header {
    pub text: String,
    /// One for each function that C cannot call.
    pub warnings: Vec<Diagnostic>,
}

impl Header {
    pub fn compile(source: &Source, options: &Options) -> Result<Self, Error> {
        limits::check(source)?;
        limits::with_deep_stack(|| {
            let frontend = Frontend::new(source, options)?;
            let module = source.parse(&frontend.context).ok_or(()).map_err(frontend.refusal())?;
            let mut writer = Writer { source, descriptors: BTreeMap::new() };
            let is_exported = |op: &Op| {
                is_public(*op)
                    && (op.symbol_name() != Some("main") || Signature::of(*op).has_tensors())
            };
            let functions = frontend.root(&module).body().ops().into_iter();
            let mut declarations = String::new();
            for function in functions.filter(|op| op.is(func::FuncOp)).filter(is_exported) {
                match writer.declare(function) {
                    Ok(text) => declarations += &text,
                    Err(why) => {
                        _ = function
                            .warning("header", format!("it is left out, since {why}"))
                            .emit()
                    }
                }
            }
            let types = String::from_iter(writer.descriptors.into_values());
            let text = format!("{START}{types}{declarations}{END}");
            Ok(Self { text, warnings: frontend.diagnostics.take() })
        })
    }
}

struct Writer<'a> {
    source: &'a Source,
    /// The definition of each descriptor type, by its name.
    descriptors: BTreeMap<String, String>,
}

/// The reason why C has no counterpart.
type Spelled = Result<String, String>;

impl Writer<'_> {
    fn declare(&mut self, function: Op<'_>) -> Spelled {
        let (name, signature) =
            (function.symbol_name().unwrap_or_default(), Signature::of(function));
        if !is_identifier(name) {
            return Err(format!("'{name}' is no name in C"));
        }
        let has_wrapper = signature.has_tensors() || function.has_attribute(C_INTERFACE);
        let (buffers, results): (Vec<Type>, Vec<Type>) =
            signature.results.iter().partition(|it| it.is_tensor());
        let mut taken = HashSet::new();
        let mut unique = |name: String| {
            (0..)
                .map(|count| name.clone() + &"_".repeat(count))
                .find(|it| taken.insert(it.clone()))
                .unwrap_or_default()
        };

        let mut parameters = Vec::new();
        let mut types = String::new();
        let result = match &results[..] {
            [] => "void".to_owned(),
            [only] if !is_array(*only) => scalar_result(*only)?,
            _ if !has_wrapper => return Err(format!("its results need {C_INTERFACE}")),
            [only] => {
                parameters.push(format!(
                    "{} *{}",
                    self.descriptor(*only)?,
                    unique("result".into())
                ));
                "void".to_owned()
            }
            several => {
                let member = |(at, ty): (usize, &Type)| {
                    Ok(format!("  {} result{at};\n", self.by_value(*ty)?))
                };
                let members = several.iter().enumerate().map(member).collect::<Spelled>()?;
                types = format!("typedef struct {{\n{members}}} {name}_results;\n");
                parameters.push(format!("{name}_results *{}", unique("results".into())));
                "void".to_owned()
            }
        };
        let mut named = Vec::new();
        for argument in function.body().arguments() {
            named.push((unique(self.name_of(argument)), argument.ty()));
        }
        for (at, ty) in buffers.iter().enumerate() {
            named.push((
                unique(if buffers.len() == 1 { "result".into() } else { format!("result{at}") }),
                *ty,
            ));
        }
        for (name, ty) in &named {
            parameters.push(match is_array(*ty) {
                true => format!("const {} *{name}", self.descriptor(*ty)?),
                false => format!("{} {name}", scalar(*ty)?),
            });
        }

        let shapes = named.iter().filter(|(_, ty)| is_array(*ty));
        let shapes = String::from_iter(shapes.map(|(name, ty)| format!("// {name}: {ty}\n")));
        let wrapper = format!("{result} _mlir_ciface_{name}({})", list(&parameters));
        Ok(match (has_wrapper, shapes.is_empty()) {
            (true, _) => format!("\n{types}{shapes}{wrapper};\n"),
            (false, true) => format!("\n{result} {name}({});\n", list(&parameters)),
            (false, false) => {
                let parts = named.iter().map(|(name, ty)| expand(name, *ty));
                let (types, values): (Vec<_>, Vec<_>) =
                    parts.collect::<Result<Vec<_>, _>>()?.concat().into_iter().unzip();
                let exit = if results.is_empty() { "" } else { "return " };
                format!(
                    "\n{result} {name}({});\n{shapes}static inline {wrapper} {{\n  {exit}{name}({});\n}}\n",
                    list(&types),
                    list(&values)
                )
            }
        })
    }

    /// What the text calls it, unless that could be a keyword or a macro of C.
    fn name_of(&self, argument: Value<'_>) -> String {
        let Position { line, column, .. } = Position::of(argument.location(), self.source.name());
        let text = self.source.line(line).unwrap_or_default();
        let written = text
            .get(column.saturating_sub(1)..)
            .and_then(|it| it.strip_prefix('%')?.split([':', ' ']).next());
        match written.filter(|it| is_identifier(it)) {
            Some(name) => format!(
                "arg_{}",
                name.strip_prefix("arg").filter(|it| it.parse::<u32>().is_ok()).unwrap_or(name)
            ),
            None => format!("arg_{}", argument.position()),
        }
    }

    fn by_value(&mut self, ty: Type<'_>) -> Spelled {
        if is_array(ty) { self.descriptor(ty) } else { scalar_result(ty) }
    }

    /// The name of its descriptor type, which is then defined.
    fn descriptor(&mut self, ty: Type<'_>) -> Spelled {
        let (name, definition) = match ty.shape() {
            Some(shape) => ranked(ty.element_or_self(), shape.len())?,
            None => {
                let name = "pragmata_memref_unranked".to_owned();
                (
                    name.clone(),
                    format!(
                        "typedef struct {{\n  int64_t rank;\n  void *descriptor;\n}} {name};\n"
                    ),
                )
            }
        };
        let guard = name.to_uppercase();
        self.descriptors.insert(
            name.clone(),
            format!("\n#ifndef {guard}\n#define {guard}\n{definition}#endif\n"),
        );
        Ok(name)
    }
}

/// The name of a descriptor type, and its definition with a function that describes a dense array.
fn ranked(element: Type<'_>, rank: usize) -> Result<(String, String), String> {
    let stem = element.to_string().replace(['<', '.'], "_").replace(['>', '!'], "");
    let (name, element) = (format!("pragmata_memref_{rank}d_{stem}"), element_type(element)?);
    let sizes = Vec::from_iter((0..rank).map(|axis| format!("size{axis}")));
    let strides = (1..=rank)
        .map(|next| if next == rank { "1".to_owned() } else { sizes[next..].join(" * ") });
    let (arrays, values) = match rank {
        0 => Default::default(),
        _ => (
            format!(", sizes[{rank}], strides[{rank}]"),
            format!(", {{{}}}, {{{}}}", list(&sizes), list(&Vec::from_iter(strides))),
        ),
    };
    let parameters = String::from_iter(sizes.iter().map(|size| format!(", int64_t {size}")));
    let definition = format!(
        "typedef struct {{
  {element} *allocated;
  {element} *aligned;
  int64_t offset{arrays};
}} {name};

static inline {name} pragmata_dense_{rank}d_{stem}({element} const *data{parameters}) {{
  {name} array = {{({element} *)data, ({element} *)data, 0{values}}};
  return array;
}}
"
    );
    Ok((name, definition))
}

/// The type and the value of each argument that stands for one of `ty`, where no wrapper takes descriptors.
fn expand(name: &str, ty: Type<'_>) -> Result<Vec<(String, String)>, String> {
    let member = |ty: &str, member: &str| (ty.to_owned(), format!("{name}->{member}"));
    Ok(match ty.shape() {
        _ if !is_array(ty) => vec![(scalar(ty)?, name.to_owned())],
        None => vec![member("int64_t", "rank"), member("void *", "descriptor")],
        Some(shape) => {
            let lists = ["sizes", "strides"]
                .map(|list| (0..shape.len()).map(move |axis| format!("{list}[{axis}]")));
            let head = [
                member("void *", "allocated"),
                member("void *", "aligned"),
                member("int64_t", "offset"),
            ];
            head.into_iter()
                .chain(lists.into_iter().flatten().map(|it| member("int64_t", &it)))
                .collect()
        }
    })
}

fn is_array(ty: Type<'_>) -> bool {
    ty.is_shaped() && !ty.is_vector()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

fn list(items: &[String]) -> String {
    if items.is_empty() { "void".to_owned() } else { items.join(", ") }
}

fn scalar(ty: Type<'_>) -> Spelled {
    let name = ty.to_string();
    Ok(match name.as_str() {
        "f16" => "_Float16".to_owned(),
        "f32" => "float".to_owned(),
        "f64" => "double".to_owned(),
        "i1" => "bool".to_owned(),
        "index" => "int64_t".to_owned(),
        "!llvm.ptr" => "void *".to_owned(),
        _ => match name.split_once('i') {
            Some(("" | "s", bits @ ("8" | "16" | "32" | "64"))) => format!("int{bits}_t"),
            Some(("u", bits @ ("8" | "16" | "32" | "64"))) => format!("uint{bits}_t"),
            _ => return Err(format!("C has no type that is passed as {name} is")),
        },
    })
}

/// LLVM defines only the lowest bit of an `i1` that it returns, so that is no `bool`.
fn scalar_result(ty: Type<'_>) -> Spelled {
    match ty.integer_width() {
        Some(1) => Err("C cannot read a result of type i1; extend it to i8".to_owned()),
        _ => scalar(ty),
    }
}

/// Few C compilers have `bf16`, so an array holds its bits.
fn element_type(ty: Type<'_>) -> Spelled {
    match ty.as_complex() {
        Some(half) => Ok(format!("{} _Complex", scalar(half)?)),
        None if ty.to_string() == "bf16" => Ok("uint16_t".to_owned()),
        None => scalar(ty),
    }
}
