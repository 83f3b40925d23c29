// A construct with little to do wakes no threads, and has the same gangs and the same result.
// `variant` switches on the lines with one mark and sets the size. The runtime announces each team.
// RUN: export OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive; \
// RUN: variant() { sed -e "s|//$1:||" -e "s|constant 10 : index|constant $2 : index|" %s > %t.mlir; }; \
// RUN: threads() { OMP_DISPLAY_AFFINITY=true pragmata run %t.mlir "$@" 2>&1 | awk '/^OMP: pid/ { n++ } END { print n + 0 }'; }; \
// RUN: variant none 10 && test "$(threads)" = 0 && test "$(threads -O0)" = 3 && \
// RUN: diff <(pragmata run %t.mlir) <(pragmata run %t.mlir -O0) && \
// RUN: variant none 100 && test "$(threads)" = 3 && \
// RUN: variant none -4000000000 && test "$(threads)" = 0 && \
// RUN: variant unreached 10 && diff <(pragmata run %t.mlir) <(pragmata run %t.mlir -O0) && \
// RUN: variant triangle 10 && test "$(threads)" = 0 && variant triangle 100 && test "$(threads)" = 3 && \
// RUN: for name in gangs call; do variant $name 10 && test "$(threads)" = 3 || exit 1; done

func.func private @opaque() {
  return
}

// The bits of the sum depend on how the gangs divide it.
func.func @sum(%n: index, %zero: index) -> f32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c99 = arith.constant 99 : index
  %none = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %hits = memref.alloca() : memref<f32>
  memref.store %none, %hits[] : memref<f32>
  %total = oacc.parallel_loop [
    //gangs: num_gangs(3),
    gang
  ] -> f32 {
    %rows = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %none) -> f32 {
      //call: func.call @opaque() : () -> ()
      //triangle: scf.for %k = %c0 to %i step %c1 { memref.atomic_rmw addf %one, %hits[] : (f32, memref<f32>) -> f32 }
      //unreached: %never = arith.cmpi ne, %zero, %c0 : index
      //unreached: scf.if %never {
      //unreached:   %poison = arith.shli %n, %c99 : index
      //unreached:   scf.for %k = %c0 to %poison step %c1 { memref.atomic_rmw addf %one, %hits[] : (f32, memref<f32>) -> f32 }
      //unreached: }
      %last = arith.subi %n, %c1 : index
      %row = scf.for %j = %c0 to %last step %c1 iter_args(%inner = %none) -> f32 {
        %both = arith.addi %i, %j : index
        %whole = arith.index_cast %both : index to i32
        %real = arith.sitofp %whole : i32 to f32
        %positive = arith.addf %real, %one : f32
        %term = arith.divf %one, %positive : f32
        %next = arith.addf %inner, %term : f32
        scf.yield %next : f32
      }
      %next = arith.addf %outer, %row : f32
      scf.yield %next : f32
    }
    oacc.yield %rows : f32
  }
  return %total : f32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 10 : index
  %sum = func.call @sum(%n, %c0) : (index, index) -> f32
  %bits = arith.bitcast %sum : f32 to i32
  vector.print %bits : i32
  return
}
