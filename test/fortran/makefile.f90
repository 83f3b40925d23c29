! The ways in which a Makefile calls a compiler.
! RUN: split-file %s %t && mv %t/* . && mkdir modules
! RUN: pragmata build -c src/scale.F90 -DFACTOR=3 -I headers -J modules
! RUN: pragmata build -c main.f90 -o main.o -Imodules -O2 -fopenacc
! RUN: cc -c offset.c && ar rc liboffset.a offset.o
! RUN: pragmata build main.o scale.o -L. -loffset -o program && ./program word | FileCheck %s
! RUN: pragmata run src/scale.F90 main.f90 offset.o -DFACTOR=3 -Iheaders -- word | FileCheck %s
! RUN: test ! -e scaling.mod
! CHECK: word 172
! RUN: exits 1 pragmata build main.f90 -Imodules -o program 2>&1 | FileCheck %s --check-prefix=UNDEFINED
! UNDEFINED: error: nothing defines offset
! RUN: exits 1 pragmata build src/scale.F90 -DFACTOR=3 -Iheaders -o program 2>&1 | grep 'no main program'

#--- src/size.inc
integer, parameter :: n = 10
#--- headers/kind.h
#define NUMBER integer
#--- src/scale.F90
#include "kind.h"
module scaling
  include 'size.inc'
contains
  subroutine rescale(a)
    NUMBER :: a(n), i
#ifdef _OPENACC
    !$acc parallel loop
    do i = 1, n
      a(i) = FACTOR * i
    end do
#endif
  end subroutine
end module
#--- main.f90
use scaling
interface
  integer function offset() bind(c)
  end function
end interface
integer :: a(n)
character(4) :: argument
call get_command_argument(1, argument)
call rescale(a)
print *, argument, sum(a) + offset()
end
#--- offset.c
int offset(void) { return 7; }
