! An allocatable that is assigned as a whole gets a temporary only if it is read elsewhere.
! RUN: pragmata-fc -O2 -S -emit-llvm %s -o - | FileCheck %s
! CHECK-LABEL: define {{.*}} @scale_(
! CHECK-NOT: @malloc(
! CHECK-LABEL: define {{.*}} @reverse_(
! CHECK: @malloc(
subroutine scale(x, y)
  real, allocatable :: x(:), y(:)
  !$acc kernels
  y = 3*x + y
  !$acc end kernels
end subroutine

subroutine reverse(y)
  real, allocatable :: y(:)
  !$acc kernels
  y(:) = 3*y(size(y):1:-1)
  !$acc end kernels
end subroutine
