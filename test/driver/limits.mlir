// Past a limit, the refusal is quick and clear under a cap on memory and time. Just within it, all is well.
// RUN: split-file %s %t && cd %t && ulimit -v $((3 << 20)) && \
// RUN: says() { exits "$1" timeout 30 "${@:3}" 2>&1 | cut -c -200 | FileCheck %s --check-prefix="$2"; }; \
// RUN: repeat() { awk -v n="$1" -v text="$2" 'BEGIN { while (n--) print text }'; }; \
// RUN: regions() { echo 'func.func @f(%c: i1) {'; repeat $1 'scf.if %c {'; repeat $1 '}'; echo 'return }'; }; \
// RUN: regions 200000 > deep.mlir; \
// RUN: says 1 DEEP pragmata build deep.mlir -o x.o; \
// RUN: says 1 DEEP pragmata-opt deep.mlir; \
// RUN: regions 255 | pragmata build - -o within.o; \
// RUN: regions 300 | mlir-opt --emit-bytecode -o deep.mlirbc; \
// RUN: says 1 BYTECODE pragmata build deep.mlirbc -o x.o; \
// RUN: { echo 'func.func private @f('; repeat 200000 'tuple<'; } > deep.mlir; \
// RUN: says 1 DEEP pragmata build deep.mlir -o x.o; \
// RUN: { echo '#map = affine_map<(i, j) -> (i'; repeat 200000 '+ j floordiv 3'; echo ')>'; } > long.mlir; \
// RUN: says 1 LONG pragmata build long.mlir -o x.o; \
// RUN: echo 'func.func @f() { return %%r#2147483647 : i1 }' > many.mlir; \
// RUN: says 1 MANY pragmata build many.mlir -o x.o; \
// RUN: says 1 LARGE pragmata build /dev/zero -o x.o; \
// RUN: for file in billion nested jammed; do says 0 ${file^^} pragmata explain $file.mlir; done; \
// RUN: for i in $(seq 40); do sed "s/OUTER/f$i/; s/INNER/f$((i - 1))/" doubles.txt; done >> calls.mlir; \
// RUN: says 0 CALLS pragmata explain -O0 calls.mlir; \
// RUN: says 1 KERNEL pragmata build calls.mlir --target spirv-vulkan -o x.spv; \
// RUN: test ! -e x.o

// DEEP: deep.mlir:257:{{[0-9]+}}: error: brackets are nested over 256 deep [limit]
// BYTECODE: error: regions are nested over 256 deep [limit]
// LONG: long.mlir:2050:1: error: an expression has over 4096 operators [limit]
// MANY: many.mlir:1:27: error: no operation has so many results [limit]
// LARGE: error: it is larger than 256 MiB [limit]

// BILLION: refused: hint.loop [unroll(full)]
// BILLION: 1000000000 trips are above the limit of 4096
//--- billion.mlir
func.func private @use(index)
func.func @f() {
  affine.for %i = 0 to 1000000000 {
    hint.loop %i [unroll(full)]
    func.call @use(%i) : (index) -> ()
  }
  return
}

// NESTED: refused: hint.loop [unroll(full)]
// NESTED: would grow to more than 100000
// NESTED: applied: hint.loop [unroll(full)]
//--- nested.mlir
func.func private @use(index, index, index)
func.func @f() {
  affine.for %i = 0 to 1000 {
    hint.loop %i [unroll(full)]
    affine.for %j = 0 to 1000 {
      hint.loop %j [unroll(full)]
      affine.for %k = 0 to 1000 {
        hint.loop %k [unroll(full)]
        func.call @use(%i, %j, %k) : (index, index, index) -> ()
      }
    }
  }
  return
}

// JAMMED: refused: hint.loop [jam(1000)]
// JAMMED: would grow by more than 100000 operations
//--- jammed.mlir
func.func @f(%a: memref<?x?x?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    hint.loop %i [jam(1000)]
    affine.for %j = 0 to %n {
      hint.loop %j [jam(1000)]
      affine.for %k = 0 to %n {
        affine.store %x, %a[%i, %j, %k] : memref<?x?x?xf32>
      }
    }
  }
  return
}

// Each of 40 functions calls the next twice.
// CALLS: inlining its calls would add more than 100000 operations
// KERNEL: calls.mlir:2:3: error: inlining its calls would add over 100000 operations to this kernel [limit]
//--- calls.mlir
func.func @kernel(%a: memref<?xf32>, %b: memref<f32>, %n: index) {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %x = func.call @f40(%b) : (memref<f32>) -> f32
        affine.store %x, %a[%i] : memref<?xf32>
      }
    }
  }
  return
}
func.func @f0(%b: memref<f32>) -> f32 {
  %x = memref.load %b[] : memref<f32>
  return %x : f32
}
//--- doubles.txt
func.func @OUTER(%b: memref<f32>) -> f32 {
  %x = func.call @INNER(%b) : (memref<f32>) -> f32
  %y = func.call @INNER(%b) : (memref<f32>) -> f32
  %z = arith.addf %x, %y : f32
  return %z : f32
}
