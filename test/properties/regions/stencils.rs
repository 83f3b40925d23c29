//! Random stencils over time, with several sweeps, boundary statements and sweeps in place.

use crate::choices::Choices;

const GRIDS: [&str; 3] = ["a", "b", "c"];

pub fn region(choices: &mut Choices) -> String {
    let mut body = match choices.usize(..6) {
        0 => "for (long j = 0; j < n; j++)\na[0][j] = y[t];\n".to_owned(),
        1 => "b[1][2] = a[m][3] + y[t];\n".to_owned(),
        _ => String::new(),
    };
    body.extend((0..choices.usize(1..4)).map(|_| sweep(choices)));
    let steps = choices.pick(&["3", "13", "m % 16"]);
    format!("#pragma pragmata loop auto\nfor (long t = 0; t < {steps}; t++) {{\n{body}}}\n")
}

fn sweep(choices: &mut Choices) -> String {
    let mut head = |name: &str, size: &str| {
        let (from, margin) = (choices.usize(1..3), choices.usize(..2));
        match choices.usize(..12) {
            0 => format!("for (long {name} = {size} - {margin}; {name} > {from}; {name}--)\n"),
            _ => format!("for (long {name} = {from}; {name} < {size} - {margin}; {name}++)\n"),
        }
    };
    let (loops, target) = (head("i", "m") + &head("j", "n"), choices.pick(&GRIDS));
    let is_in_place = choices.chance(5);
    let terms = Vec::from_iter((0..choices.usize(1..4)).map(|_| {
        let grid = choices.pick(&GRIDS);
        let may_shift = is_in_place || grid != target;
        let [row, column] = [(); 2].map(|()| if may_shift { choices.i64(-1..2) } else { 0 });
        format!("{grid}[i + {row}][j + {column}]")
    }));
    format!("{loops}{target}[i][j] = ({}) / 3;\n", terms.join(" + "))
}
