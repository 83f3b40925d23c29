! Routines and `declare` data of other objects and archives, in C, C++ and Fortran, and kernels in a shared library.

! RUN: split-file %s %t && cd %t && pragmata-cc -O2 --offload=cuda -c main.c
! RUN: cd %t && not pragmata-cc --offload=cuda main.o 2>&1 | grep scaled
! DEVICE: split-file %s %t && cd %t && export F="-O2 --offload=%d" && \
! DEVICE: pragmata-cc $F -c main.c table.c && ar rc libtable.a table.o && pragmata-c++ $F -shared -fPIC add.cpp -o libadd.so && \
! DEVICE: pragmata-cc $F main.o -L. -ltable -ladd -Wl,-rpath,$PWD -o c && ./c | grep -x '0 90' && \
! DEVICE: pragmata-fc $F -c table.f90 -o module.o && pragmata-fc $F -c main.f90 && pragmata-fc $F main.o module.o -o fortran && \
! DEVICE: ./fortran | grep -x '0 60'

!--- table.c
int table[4] = {1, 2, 3, 4};
#pragma acc declare copyin(table)

#pragma acc routine seq
int scaled(int i) { return 5 * table[i]; }

!--- add.cpp
#include <vector>

extern "C" void add(int *a) {
  std::vector<int> tens(4, 10);
#pragma acc parallel loop present(a[0 : 4])
  for (int i = 0; i < 4; i++)
    a[i] += tens[i];
}

!--- main.c
#include <stdio.h>

extern int table[4];
#pragma acc routine seq
int scaled(int i);
void add(int *a);

int main(void) {
  int a[4] = {0};
#pragma acc data copy(a)
  {
    table[0] = 100;
#pragma acc parallel loop
    for (int i = 0; i < 4; i++)
      a[i] = scaled(i);
    add(a);
    printf("%d ", a[0]);
  }
  printf("%d\n", a[0] + a[1] + a[2] + a[3]);
}

!--- table.f90
module tables
  integer, allocatable :: table(:)
  !$acc declare create(table)
contains
  subroutine scale(row, factor)
    !$acc routine vector
    integer :: row(:), factor, i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = factor * table(i)
    end do
  end subroutine
end module

!--- main.f90
use tables
integer :: a(4, 3) = 0
allocate(table(4))
table(:) = [1, 2, 3, 4]
!$acc update device(table)
table(:) = 0
!$acc parallel loop gang
do j = 1, 3
  call scale(a(:, j), j)
end do
print '(i0, 1x, i0)', sum(table), sum(a)
end
