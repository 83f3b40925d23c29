// LLVM cannot select these itself. Negative zero is the lesser one, and NaN wins from either side.
// RUN: for type in f80 f128; do for level in 0 3; do \
// RUN:   sed "s/^!wide = f80/!wide = $type/" %s | pragmata run - -O$level | xargs | FileCheck %s; done; done
// Other processors have f128, and no f80.
// RUN: for cpu in aarch64 riscv64; do \
// RUN:   sed 's/^!wide = f80/!wide = f128/' %s | pragmata build - --target $cpu-linux-gnu --emit asm -o %t; \
// RUN:   not pragmata build %s --target $cpu-linux-gnu --emit asm -o %t 2>&1 | grep "mlir:[0-9]*:[0-9]*: error: $cpu.* has no f80"; done

// CHECK: {{^}}2 1 0 -0 0 -0 nan nan nan nan{{$}}

!wide = f80

func.func @show(%left: f64, %right: f64) attributes {no_inline} {
  %a = arith.extf %left : f64 to !wide
  %b = arith.extf %right : f64 to !wide
  %most = arith.maximumf %a, %b : !wide
  %least = arith.minimumf %a, %b : !wide
  %x = arith.truncf %most : !wide to f64
  %y = arith.truncf %least : !wide to f64
  vector.print %x : f64
  vector.print %y : f64
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f64
  %two = arith.constant 2.0 : f64
  %zero = arith.constant 0.0 : f64
  %minus = arith.constant -0.0 : f64
  %nan = arith.constant 0x7FF8000000000000 : f64
  call @show(%one, %two) : (f64, f64) -> ()
  call @show(%zero, %minus) : (f64, f64) -> ()
  call @show(%minus, %zero) : (f64, f64) -> ()
  call @show(%nan, %one) : (f64, f64) -> ()
  call @show(%one, %nan) : (f64, f64) -> ()
  return
}
