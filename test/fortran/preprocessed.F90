! The output of -E keeps the hints that flang takes for comments, and their lines.
! RUN: pragmata-fc -O2 -c %s -o %t.o --report 2>&1 | grep -o 'F90:[0-9]*:\|: [a-z]*: !.*' >%t.direct
! RUN: FileCheck %s <%t.direct
! RUN: pragmata-fc -E %s -o %t.f90 && pragmata-fc -O2 -c %t.f90 -o %t.o --report 2>&1 \
! RUN:   | grep -o 'F90:[0-9]*:\|: [a-z]*: !.*' | diff %t.direct -
! RUN: pragmata-fc -E -P %s -o %t.f90 && pragmata-fc -O2 -c %t.f90 -o %t.o --report 2>&1 | FileCheck %s
! RUN: pragmata-fc -E -fopenmp %s | grep -c 'omp *simd' | grep -x 1
subroutine hinted(n, a, a_name_that_is_long_enough_for_the_line_to_be_continued_in_the_output)
  real :: a(n, n), a_name_that_is_long_enough_for_the_line_to_be_continued_in_the_output
  ! CHECK: applied: !$pragmata loop jam(2)
  !$pragmata loop jam(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = a(i, j) + a_name_that_is_long_enough_for_the_line_to_be_continued_in_the_output
    end do
  end do
  ! CHECK-DAG: applied: !gcc$ unroll 4
  ! CHECK-DAG: applied: !$acc parallel loop
  !GCC$ unroll 4
  !$acc parallel loop
  do 10 i = 1, n
10  a(i, 2) = 2
  ! CHECK-NOT: unroll(3)
#if 0
  !$pragmata loop unroll(3)
#endif
  !
  !
  !
  !
  !
  ! CHECK: applied: !$omp simd
  !$omp simd
  do i = 1, n
    a(i, 3) = a(i, 3) + 2
  end do
end subroutine
