// Each mistake gets one message and its exit status.
// RUN: split-file %s %t && cd %t && \
// RUN: says() { exits "$1" pragmata "${@:3}" 2>&1 | FileCheck %s --check-prefix="$2" --implicit-check-not=error:; }; \
// RUN: says 1 SYNTAX run syntax.mlir; \
// RUN: says 1 ABSENT run absent.mlir; \
// RUN: says 1 NO-MAIN run library.mlir; \
// RUN: says 1 NO-MAIN build library.mlir -o program; \
// RUN: says 1 BAD-MAIN run bad-main.mlir; \
// RUN: says 1 UNDEFINED run undefined.mlir; \
// RUN: says 1 UNDEFINED build undefined.mlir -o program; \
// RUN: says 1 UNWRITABLE build library.mlir -o no/such/folder.o; \
// RUN: says 2 FLAG run library.mlir --stric; \
// RUN: says 2 CPU build library.mlir -o x.o --cpu haswel; \
// RUN: says 2 FEATURE build library.mlir -o x.o --features +avx3; \
// RUN: says 2 NARROW build library.mlir -o x.o --cpu pentium; \
// RUN: says 2 TRIPLE build library.mlir -o x.o --target vax; \
// RUN: says 2 FOREIGN run status.mlir --target aarch64-linux-gnu; \
// RUN: says 2 SAME build library.mlir -o ./library.mlir; \
// RUN: test ! -e program && test ! -e x.o
// RUN: exits 42 pragmata run %t/status.mlir
// RUN: pragmata build %t/status.mlir -o %t/status && exits 42 %t/status
// RUN: echo 'void elsewhere(void) {}' | cc -shared -xc - -o %t/libelse.so
// RUN: pragmata run %t/undefined.mlir --link %t/libelse.so
// RUN: pragmata build %t/undefined.mlir --link %t/libelse.so -o %t/linked && env -i %t/linked

// Libraries and standard input are inputs too.
// RUN: cd %t && exits 2 pragmata build undefined.mlir --link libelse.so -o libelse.so 2>&1 | grep 'is the input'
// RUN: cd %t && exits 2 pragmata build undefined.mlir -L . -lelse -o libelse.so 2>&1 | grep 'is the input'
// RUN: cd %t && exits 2 pragmata build - -o library.mlir <library.mlir 2>&1 | grep 'is the input'

// SYNTAX:      syntax.mlir:2:22: error: expected ')'
// SYNTAX-NEXT: {{^}}  hint.loop [unroll(4]
// SYNTAX-NEXT: ^
// ABSENT: pragmata: error: cannot read 'absent.mlir': No such file
// NO-MAIN: library.mlir: error: there is no function @main to start the program [no-main]
// BAD-MAIN: bad-main.mlir:1:1: error: a program cannot start with a @main of this type
// UNDEFINED: undefined.mlir:1:1: error: nothing defines @elsewhere
// UNWRITABLE: pragmata: error: cannot write 'no/such/folder.o'
// FLAG: error: unexpected argument '--stric'
// FLAG: --strict
// CPU: error: unknown processor 'haswel' for x86_64{{.*}}; did you mean 'haswell'?
// FEATURE: error: unknown feature 'avx3'
// NARROW: error: 'pentium' with these features cannot run 64-bit code
// TRIPLE: error: cannot compile for 'vax'
// FOREIGN: error: a program for aarch64{{.*}} cannot be run here
// SAME: error: './library.mlir' is the input

//--- syntax.mlir
func.func @main() {
  hint.loop [unroll(4]
}
//--- library.mlir
func.func @other() {
  return
}
//--- bad-main.mlir
func.func @main(%n: index) {
  return
}
//--- undefined.mlir
func.func private @elsewhere()
func.func @main() {
  func.call @elsewhere() : () -> ()
  return
}
//--- status.mlir
func.func @main() -> i32 {
  %status = arith.constant 42 : i32
  return %status : i32
}
