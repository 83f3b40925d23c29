// A program leaves alone the OpenMP code that it is linked with, and the processes that it starts.
// RUN: split-file %s %t && clang -fopenmp -c -fPIC %t/tasks.c -o %t/tasks.o
// RUN: pragmata build %t/main.mlir --link %t/tasks.o -o %t/main && env -u KMP_TASKING %t/main | FileCheck %s
// RUN: env -u KMP_TASKING pragmata run %t/child.f90 | FileCheck %s --check-prefix=CHILD
// CHECK: deferred 1
// CHILD: unset

// The name of an output says what it is, for a device too.
// RUN: for name in libk.so libk.so.1 k.o k.ll; do \
// RUN:   exits 2 pragmata build %t/main.mlir --device vulkan -o %t/$name 2>&1 | grep 'only the code of the kernels'; \
// RUN:   test ! -e %t/$name; \
// RUN: done

//--- main.mlir
func.func private @tasks()
func.func @main() {
  %a = memref.alloc() : memref<64xindex>
  oacc.parallel_loop [num_gangs(2), gang] {
    affine.for %i = 0 to 64 { affine.store %i, %a[%i] : memref<64xindex> }
  }
  func.call @tasks() : () -> ()
  return
}
//--- tasks.c
#include <omp.h>
#include <stdio.h>
#include <unistd.h>
// A task that is not deferred gives up waiting for the code that follows it.
void tasks(void) {
  _Atomic int has_gone_on = 0, has_seen = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task shared(has_gone_on, has_seen)
    for (int tries = 0; tries < 5000 && !(has_seen = has_gone_on); tries++)
      usleep(1000);
    has_gone_on = 1;
  }
  printf("deferred %d\n", has_seen);
}
//--- child.f90
integer :: a(9)
!$acc parallel loop
do i = 1, 9
  a(i) = i
end do
call execute_command_line('echo ${KMP_TASKING-unset}')
end
