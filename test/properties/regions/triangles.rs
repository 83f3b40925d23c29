//! Random updates of a triangle, some of whose columns depend on others.

use super::AUTO;
use crate::choices::Choices;

pub fn region(choices: &mut Choices) -> String {
    let rows =
        choices.pick(&["0; i < m; i++", "0; i < m; i++", "2; i < n; i++", "m - 1; i >= 0; i--"]);
    let columns = choices.pick(&[
        "0; j <= i; j++",
        "0; j < i; j++",
        "3; j < i - 5; j++",
        "i; j < n; j++",
        "i + 1; j < m; j++",
        "0; j < n - i; j++",
        "SIDE - 3 - i; j < n; j++",
        "0; j < i / 2; j++",
        "n - 1; j > i; j--",
        "i; j >= 0; j--",
    ]);
    let [rows, columns] =
        [("i", rows), ("j", columns)].map(|(it, range)| format!("for (long {it} = {range})"));
    let steps = format!("for (long k = 0; k < {}; k++)", choices.pick(&["n", "m", "7"]));
    let term = |choices: &mut Choices| {
        let one = choices.pick(&["b[i][k]", "c[i][k]", "b[k][i]", "y[k] * c[i][k]"]);
        let other =
            choices.pick(&["b[j][k]", "c[j][k]", "c[k][j]", "b[j + 1][k]", "b[j][k]", "a[j][k]"]);
        format!("{one} * {other} / 64")
    };
    let sum = Vec::from_iter((0..choices.pick(&[1, 1, 2])).map(|_| term(choices))).join(" + ");
    let last = choices.pick(&[
        "",
        "",
        "a[j][i] = a[i][j];",
        "x[i] += a[i][j];",
        "a[i][j] += a[i][j + 1];",
    ]);
    let body = match choices.usize(..3) {
        0 => format!("{columns}\na[i][j] /= 3;\n{steps}\n{columns}\na[i][j] -= {sum};"),
        1 => format!("{columns} {{\n{steps}\na[i][j] -= {sum};\n{last}\n}}"),
        _ => format!(
            "{columns} {{\ndouble sum = 0;\n{steps}\nsum += {sum};\na[i][j] = sum;\n{last}\n}}"
        ),
    };
    format!("{AUTO}{rows} {{\n{body}\n}}\n")
}
