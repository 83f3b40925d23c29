// A few iterations run ahead of a long `vector` loop, so that its stores are aligned.
// RUN: same-as-plain %s
//
// In the optimized code, each store of a whole vector is made to print its place within a cache line. The
// processor's name is then dropped, so that the code runs on any x86-64.
// RUN: watch() { pragmata build %s --cpu $1 --emit llvm-ir -o - | sed -E 's/"target-(cpu|features)"="[^"]*"//g; \
// RUN:   /^define .*@update/,/^}/s/^  store <'$2' x float> .*, (ptr %[^,]*),.*/call void @show_place(\1)\n&/' > %t.ll; }; \
// RUN: prints() { lli --dlopen="$(llvm-config --libdir)/libmlir_c_runner_utils.so" --entry-function=$1 %t.ll | sort -nu; }; \
// RUN: watch x86-64-v3 8; \
// RUN: diff <(prints long_rows) <(seq 0 32 63); diff <(prints short_rows) <(seq 0 4 63); \
// RUN: prints sums | wc -l | grep -x 1; \
// RUN: watch skylake-avx512 16; \
// RUN: diff <(prints long_rows) <(echo 0); diff <(prints short_rows) <(seq 0 4 63); \
// RUN: prints sums | wc -l | grep -x 1
// RUN: pragmata-opt %s --pragmata-to-llvm='cpu=x86-64-v3' | FileCheck %s

!line = memref<?xf32>

func.func @update(%out: !line, %from: index, %to: index) attributes {no_inline} {
  oacc.loop [vector] {
    affine.for %i = %from to %to {
      %x = affine.load %out[%i] : !line
      %whole = arith.index_cast %i : index to i32
      %y = arith.sitofp %whole : i32 to f32
      %sum = arith.addf %x, %y : f32
      affine.store %sum, %out[%i] : !line
    }
  }
  return
}

// The order of this sum must not depend on where the array lies.
// CHECK-LABEL: func {{.*}}@halve_and_sum
// CHECK-NOT: llvm.ptrtoint
// CHECK-LABEL: func @show_place
func.func @halve_and_sum(%out: !line, %to: index) -> f64 attributes {no_inline} {
  %zero = arith.constant 0.0 : f64
  %half = arith.constant 0.5 : f32
  %total = oacc.loop [vector] -> f64 {
    %sum = affine.for %i = 0 to %to iter_args(%old = %zero) -> f64 {
      %x = affine.load %out[%i] : !line
      %less = arith.mulf %x, %half : f32
      affine.store %less, %out[%i] : !line
      %wide = arith.extf %x : f32 to f64
      %new = arith.addf %old, %wide : f64
      affine.yield %new : f64
    }
    oacc.yield %sum : f64
  }
  return %total : f64
}

func.func @show_place(%pointer: !llvm.ptr) {
  %line = arith.constant 64 : i64
  %address = llvm.ptrtoint %pointer : !llvm.ptr to i64
  %place = arith.remui %address, %line : i64
  vector.print %place : i64
  return
}

func.func private @from_each_start(%length: index) -> i32 {
  %zero = arith.constant 0.0 : f32
  %size = arith.constant 300 : index
  %a = memref.alloc(%size) : !line
  linalg.fill ins(%zero : f32) outs(%a : !line)
  affine.for %from = 0 to 16 {
    %to = arith.addi %from, %length : index
    func.call @update(%a, %from, %to) : (!line, index, index) -> ()
  }
  %status = arith.constant 0 : i32
  return %status : i32
}

// A row of 1 KiB is aligned wherever it starts, and one with an element less is left as it lies.
func.func @long_rows() -> i32 {
  %length = arith.constant 256 : index
  %status = func.call @from_each_start(%length) : (index) -> i32
  return %status : i32
}

func.func @short_rows() -> i32 {
  %length = arith.constant 255 : index
  %status = func.call @from_each_start(%length) : (index) -> i32
  return %status : i32
}

// The same terms lie at each place within a cache line. They are so unlike in size that each grouping
// rounds in its own way.
func.func @sums() -> i32 {
  %n = arith.constant 290 : index
  %first = arith.constant 1.0 : f32
  %ratio = arith.constant -1.25 : f32
  %bytes = memref.alloc() : memref<1280xi8>
  affine.for %start = 0 to 64 step 4 {
    %a = memref.view %bytes[%start][%n] : memref<1280xi8> to !line
    affine.for %i = 0 to 290 iter_args(%x = %first) -> f32 {
      affine.store %x, %a[%i * 7 mod 290] : !line
      %next = arith.mulf %x, %ratio : f32
      affine.yield %next : f32
    }
    %sum = func.call @halve_and_sum(%a, %n) : (!line, index) -> f64
    %bits = arith.bitcast %sum : f64 to i64
    vector.print %bits : i64
  }
  %status = arith.constant 0 : i32
  return %status : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c17 = arith.constant 17 : index
  %n = arith.constant 290 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc(%n) : !line
  // Each start within a line, and each length from below none to past the least that is aligned.
  scf.for %from = %c0 to %c17 step %c1 {
    linalg.fill ins(%zero : f32) outs(%a : !line)
    scf.for %to = %c0 to %n step %c1 {
      func.call @update(%a, %from, %to) : (!line, index, index) -> ()
    }
    %sum = func.call @halve_and_sum(%a, %n) : (!line, index) -> f64
    %exact = arith.fptosi %sum : f64 to i64
    vector.print %exact : i64
  }
  return
}
