! An allocatable scalar is reduced like any other, and its sum has the same bits on any number of threads.
! RUN: pragmata-fc -O2 %s -o %t && OMP_NUM_THREADS=1 %t | tee %t.one | FileCheck %s
! RUN: OMP_NUM_THREADS=3 %t | diff - %t.one
! RUN: pragmata explain %s 2>&1 | FileCheck %s --check-prefix=ROW --implicit-check-not=warning
! DEVICE: pragmata run %s --device %d | FileCheck %s

program allocatable_reduction
  real(8), allocatable :: total, a(:, :)
  integer, allocatable :: most
  integer :: i, j
  allocate (total, most, a(500, 400))
  a = reshape([(1d0/i, i=1, size(a))], shape(a))
  total = 1
  most = 0
  ! ROW: applied: !$acc parallel loop gang reduction
  !$acc parallel loop gang reduction(+:total) reduction(max:most)
  do j = 1, size(a, 2)
    ! ROW: applied: !$acc loop vector reduction
    !$acc loop vector reduction(+:total) reduction(max:most)
    do i = 1, size(a, 1)
      total = total + a(i, j)
      most = max(most, i + j)
    end do
  end do
  ! CHECK: 13.78329081{{.*}} 900
  print *, total, most
end program
