//! Runs the examples of `docs/schedules.md`.

use crate::shell;

const PAGE: &str = include_str!("../../docs/schedules.md");

/// Calls `@example` for several sizes, once with all three grids the same, and prints what it leaves.
const DRIVER: &str = "
!grid = memref<?x?xi64>
func.func private @grid(%seed: index) -> !grid {
  %size = arith.constant 24 : index
  %grid = memref.alloc(%size, %size) : !grid
  affine.for %i = 0 to 24 {
    affine.for %j = 0 to 24 {
      %k = affine.apply affine_map<(i, j)[seed] -> (i * 50 + j * 2 + seed)>(%i, %j)[%seed]
      %x = arith.index_cast %k : index to i64
      affine.store %x, %grid[%i, %j] : !grid
    }
  }
  return %grid : !grid
}
func.func private @show(%grid: !grid) {
  affine.for %i = 0 to 24 {
    %row = affine.vector_load %grid[%i, 0] : !grid, vector<24xi64>
    vector.print %row : vector<24xi64>
  }
  return
}
func.func private @try(%m: index, %n: index) {
  %a = func.call @grid(%m) : (index) -> !grid
  %b = func.call @grid(%n) : (index) -> !grid
  %c = func.call @grid(%n) : (index) -> !grid
  func.call @example(%a, %b, %c, %m, %n) : (!grid, !grid, !grid, index, index) -> ()
  // TWINS func.call @example(%a, %a, %a, %m, %n) : (!grid, !grid, !grid, index, index) -> ()
  func.call @show(%a) : (!grid) -> ()
  func.call @show(%b) : (!grid) -> ()
  func.call @show(%c) : (!grid) -> ()
  return
}
func.func @main() {
  affine.for %m = 0 to 10 step 3 {
    affine.for %n = 0 to 22 step 7 {
      func.call @try(%m, %n) : (index, index) -> ()
    }
  }
  return
}
";

pub fn each_hint_does_what_its_plain_loops_do() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let write = |name: &str, driver: &str, body: &str| {
        let head = "func.func @example(%a: !grid, %b: !grid, %c: !grid, %m: index, %n: index) attributes {no_inline}";
        std::fs::write(folder.path().join(name), format!("{driver}{head} {{\n{body}return\n}}\n"))
            .expect("room for a file");
    };
    let mut examples = 0;
    for section in PAGE.split("\n## ") {
        let blocks = Vec::from_iter(
            section.split("```mlir\n").skip(1).filter_map(|block| block.split("```").next()),
        );
        let Some(hinted) = blocks.first() else { continue };
        write("hinted.mlir", DRIVER, hinted);
        write("plain.mlir", DRIVER, blocks[blocks.len() - 1]);
        write("twins.mlir", &DRIVER.replace("// TWINS", ""), hinted);
        let command = "diff <(pragmata run hinted.mlir --strict) <(run-plain plain.mlir) && diff <(pragmata run twins.mlir) <(run-plain twins.mlir)";
        if let Err(failure) = shell::run(command, folder.path()) {
            panic!("{}\n{failure}", section.lines().next().unwrap_or(""));
        }
        examples += 1;
    }
    assert!(examples >= 8, "only {examples} examples were found");
}
