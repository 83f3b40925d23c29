! pragmata-fc takes what flang takes, and the usual spellings of other compilers.
! RUN: split-file %s %t && mv %t/* . && mkdir modules
! RUN: for flag in -march=native -Wall -w -std=f2018 -Ofast -O -g3 -pthread -Wl,-z,now -UX -S -m64 -mcmodel=medium -fsyntax-only -ffree-line-length-none -fallow-argument-mismatch -acc; do pragmata build $flag -c empty.f90; done
! RUN: pragmata-fc --version | grep 'flang version 22'
! RUN: exits 1 pragmata-fc -fcheck=bounds -c empty.f90 2>&1 | grep -e '-fcheck=bounds'
!
! RUN: pragmata-fc -O2 -r8 -acc -Minfo=accel -module modules -c field.F90 2>&1 | FileCheck %s --check-prefix=INFO
! INFO: field.F90:6:5: applied: !$acc parallel loop
! RUN: flang -I modules -fdefault-real-8 -c main.f90 && pragmata-fc main.o field.o -o program && ./program | FileCheck %s
! CHECK: 8 500500.
! RUN: pragmata-fc -E field.F90 | FileCheck %s --check-prefix=PREPROCESSED
! PREPROCESSED: !$acc parallel loop
! PREPROCESSED: 202211
!
! RUN: for ending in f for fpp ftn f77 F FOR; do cp fixed.txt fixed.$ending && pragmata-fc fixed.$ending -o fixed && ./fixed | grep 45; done
! RUN: for ending in f95 f03 f08 f18 F95; do cp empty.f90 free.$ending && pragmata-fc -c free.$ending && pragmata run free.$ending; done
!
! RUN: pragmata build -g -O0 -c field.F90 && llvm-dwarfdump field.o | grep '"pressure"'
! RUN: exits 1 pragmata build large.f90 -o large 2>&1 | grep 'compile with -mcmodel=medium'
! RUN: pragmata build -mcmodel=medium large.f90 -o large && ./large | grep '3\.'
!
! RUN: FC=pragmata-fc cmake -S . -B build -DOpenACC_Fortran_FLAGS=-fopenacc -DCMAKE_BUILD_TYPE=Release
! RUN: cmake --build build && build/program | grep '4 500500.'
!
! RUN: printf 'GFORTRAN module' | gzip >modules/field.mod && rm field.mod
! RUN: exits 1 pragmata-fc -I modules -c main.f90 2>&1 | FileCheck %s --check-prefix=FOREIGN --implicit-check-not=main.f90:
! FOREIGN: main.f90:1:5: error: gfortran has written modules/field.mod, {{.*}} compile the source of 'field' with pragmata-fc

#--- empty.f90
end
#--- field.F90
module field
contains
  subroutine fill(pressure)
    real :: pressure(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(pressure)
      pressure(i) = i + 0*_OPENACC
    end do
  end subroutine
end module
#--- main.f90
use field
real :: a(1000)
call fill(a)
print *, kind(a), sum(a)
end
#--- fixed.txt
      INTEGER A(9)
C$ACC PARALLEL LOOP
      DO 10 I = 1,
     &  9
   10 A(I) = I
      PRINT *, SUM(A)
      END
#--- large.f90
module arrays
  real(8) :: a(150000000), b(150000000), c(4)
end module
use arrays
a(1) = 1; b(command_argument_count() + 1) = 2; c(1) = 0
print *, a(1) + b(1) + c(command_argument_count() + 1)
end
#--- CMakeLists.txt
cmake_minimum_required(VERSION 3.25)
project(field Fortran)
find_package(OpenACC REQUIRED)
add_executable(program field.F90 main.f90)
target_link_libraries(program OpenACC::OpenACC_Fortran)
