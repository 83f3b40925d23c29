//! Writes the Rust module of a dialect from its ODS: a typed view of each operation, and some enums.

use std::fmt::{Result, Write};

use heck::{ToSnakeCase, ToUpperCamelCase};
use tblgen::record::Record;
use tblgen::record_keeper::RecordKeeper;

/// A named operand, or a list of them.
struct Operand {
    name: String,
    /// The variant of `Arity`.
    arity: &'static str,
}

pub fn dialect(out: &mut String, name: &str, records: &RecordKeeper, enums: &[&str]) -> Result {
    writeln!(out, "/// The `{name}` dialect.\npub mod {name} {{\nuse crate::ops::view::*;")?;
    for op in records.all_derived_definitions("Op") {
        if op.def_value("opDialect").and_then(|dialect| dialect.str_value("name")) == Ok(name) {
            view(out, name, op)?;
        }
    }
    for record in enums {
        enumeration(out, records.def(record).expect("an enum of the dialect"))?;
    }
    writeln!(out, "}}")
}

fn text<'a>(record: Record<'a>, field: &str) -> &'a str {
    record.str_value(field).expect("a field that ODS requires")
}

fn identifier(name: &str) -> String {
    match name.to_snake_case() {
        name if name == "in" => "input".to_owned(),
        name if name == "self" => "this".to_owned(),
        name => name,
    }
}

/// The named entries of the DAG `field`, each with its constraint.
fn entries<'a>(op: Record<'a>, field: &str) -> Vec<(String, Record<'a>)> {
    let dag = op.dag_value(field).expect("a field that ODS requires");
    let entry = |(index, (name, value)): (usize, (Option<&str>, _))| {
        let record = Record::try_from(value).expect("a constraint");
        let name = name.map_or(format!("operand{index}"), identifier);
        (name, record.def_value("constraint").unwrap_or(record))
    };
    dag.args().enumerate().map(entry).collect()
}

fn operands(op: Record) -> Vec<Operand> {
    let values = entries(op, "arguments").into_iter();
    let operand = |(name, constraint): (String, Record)| {
        let arity = ["Variadic", "Optional"].into_iter().find(|it| constraint.subclass_of(it));
        Operand { name, arity: arity.unwrap_or("Single") }
    };
    values.filter(|(_, constraint)| constraint.subclass_of("TypeConstraint")).map(operand).collect()
}

fn has_segments(record: Record) -> bool {
    record.name() == Ok("AttrSizedOperandSegments")
        || record.list_of_defs_value("traits").is_ok_and(|all| all.into_iter().any(has_segments))
}

fn view(out: &mut String, dialect: &str, op: Record) -> Result {
    let record = op.name().expect("a named operation");
    let class = record.split_once('_').map_or(record, |(_, class)| class);
    let (name, operands) = (format!("{dialect}.{}", text(op, "opName")), operands(op));
    let list = |each: fn(&Operand) -> String| Vec::from_iter(operands.iter().map(each)).join(", ");
    let arities = list(|operand| format!("Arity::{}", operand.arity));
    writeln!(out, "view!({class} {name:?} [{arities}] {});", has_segments(op))?;
    writeln!(out, "impl<'c> {class}<'c> {{")?;
    for (index, Operand { name, arity }) in operands.iter().enumerate() {
        writeln!(out, "operand!({arity} {index} r#{name} set_{name});")?;
    }
    let regions = entries(op, "regions");
    for (index, (name, constraint)) in regions.iter().enumerate() {
        if regions.len() > 1 && !constraint.subclass_of("VariadicRegion") {
            writeln!(out, "pub fn r#{name}(self) -> Region<'c> {{ self.region({index}) }}")?;
        }
    }
    let parameters = list(|operand| format!("r#{}: {}", operand.name, operand.arity));
    writeln!(out, "constructor!({class}({parameters}));\n}}")
}

fn enumeration(out: &mut String, record: Record) -> Result {
    let cases = record.list_of_defs_value("enumerants").expect("the cases of an enum");
    write!(out, "enumeration!({}", text(record, "className"))?;
    for case in cases {
        let value = case.int_value("value").expect("the number of a case");
        let variant = text(case, "symbol").to_upper_camel_case();
        write!(out, ", {variant} {:?} = {value}", text(case, "str"))?;
    }
    writeln!(out, ");")
}
