! RUN: split-file %s %t && mv %t/* .
! RUN: exits 1 pragmata run syntax.f90 2>&1 | FileCheck %s --check-prefix=SYNTAX
! SYNTAX: syntax.f90:2:1: error: No explicit type declared for 'x'
! RUN: exits 1 pragmata run levels.f90 2>&1 | FileCheck %s --check-prefix=LEVELS
! LEVELS: levels.f90:4:{{[0-9]+}}: error:
! RUN: pragmata run lost.f90 2>&1 | FileCheck %s --check-prefix=LOST
! LOST: lost.f90:2:{{.*}} warning: 'x' is firstprivate{{.*}} [firstprivate-lost]
! RUN: pragmata explain lost-in-module.f90 2>&1 | FileCheck %s --check-prefix=MODULE --implicit-check-not=warning:
! MODULE: lost-in-module.f90:6:{{.*}} warning: 'last' is firstprivate
! RUN: exits 2 pragmata build lost.f90 --target spirv-opencl -o %t.spv 2>&1 | grep 'the target of Fortran is a CPU'
! RUN: PRAGMATA_FLANG_PREFIX=%t exits 1 pragmata run lost.f90 2>&1 | grep 'install flang-22'
! RUN: exits 3 pragmata run stops.f90

#--- syntax.f90
implicit none
x = 1
end
#--- levels.f90
real :: a(9, 9)
!$acc parallel loop vector
do j = 1, 9
  !$acc loop gang
  do i = 1, 9
    a(i, j) = 0
  end do
end do
end
#--- lost.f90
x = 0
!$acc serial
x = 1
!$acc end serial
print *, x
end
#--- stops.f90
stop 3
end
#--- lost-in-module.f90
module state
  integer :: last, scratch
contains
  subroutine note(a)
    integer :: a(9)
    !$acc parallel loop
    do i = 1, 9
      scratch = a(i)
      last = 2 * scratch
    end do
  end subroutine
end module
