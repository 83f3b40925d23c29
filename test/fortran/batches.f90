! A file with many constructs is compiled in batches. Each loop still gets its own remarks, a routine meets its
! callers, and the code is the same in every run.
! RUN: awk '/^  ! Repeated/ { for (k = 0; k < 4; k++) { getline; text = text $0 "\n" }; for (k = 0; k < 40; k++) print text; next } 1' %s >%t.f90
! RUN: same-as-flang %t.f90
! RUN: pragmata-fc -O2 -c %t.f90 -o %t.1.o --report 2>&1 | grep -v '^ *[0-9]* |' | FileCheck %s
! RUN: pragmata-fc -O2 -c %t.f90 -o %t.2.o -w && cmp %t.1.o %t.2.o
program batches
  implicit none
  integer :: a(1000), i

  a = [(i, i=1, size(a))]
  ! CHECK: refused: !$pragmata loop vectorize
  !$pragmata loop vectorize
  do i = 2, size(a)
    a(i) = mod(a(i - 1)*3 + a(i), 1009)
  end do
  ! CHECK-COUNT-40: vector: vectorized with
  ! Repeated
  !$acc parallel loop gang vector
  do i = 1, size(a)
    a(i) = iand(3*a(i) + i, 1023)
  end do
  ! CHECK: applied: !$acc parallel loop gang
  !$acc parallel loop gang
  do i = 1, size(a)
    a(i) = digits_in(a(i))
  end do
  ! CHECK: applied: !$pragmata loop unroll(2)
  !$pragmata loop unroll(2)
  do i = 2, size(a)
    a(i) = mod(a(i - 1) + a(i), 1009)
  end do
  print *, a(::50)
contains
  recursive integer function digits_in(number) result(total)
    !$acc routine seq
    integer, value :: number
    total = mod(number, 10)
    if (number > 9) total = total + digits_in(number/10)
  end function
end program
