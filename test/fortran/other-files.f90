! A procedure in another file may update a shared scalar atomically, or return a value in it.
! RUN: split-file %s %t && same-as-flang %t/callees.f90 %t/main.f90
! RUN: pragmata-fc -O2 -fopenmp --report -c %t/own.f90 2>&1 | not grep 'in order'

#--- callees.f90
subroutine bump(count)
  integer :: count
  !$acc atomic update
  count = count + 1
end subroutine

subroutine halve(whole, half)
  integer :: whole, half
  half = whole/2
end subroutine
#--- main.f90
integer :: a(500000), count, half, i
count = 0
!$acc parallel loop copy(count)
do i = 1, size(a)
  call bump(count)
end do
!$acc kernels loop independent
do i = 1, size(a)
  call bump(count)
  call halve(i, half)
  a(i) = half
  call bump(count)
end do
print *, count, sum(int(a, 8))
end
#--- own.f90
module own
  real :: unused
  !$omp threadprivate(unused)
contains
  subroutine square(x)
    x = x*x
  end subroutine
  subroutine all(a)
    real :: a(:)
    !$acc parallel loop
    do i = 1, size(a)
      call square(a(i))
    end do
  end subroutine
end module
