! A construct with little to do stays on the calling thread, also where its nest has two versions.
! RUN: pragmata-fc -O2 %s -o %t && OMP_NUM_THREADS=4 %t | FileCheck %s
module scaling
contains
  subroutine scale(a)
    real :: a(:, :)
    !$acc parallel loop gang
    do j = 1, size(a, 2)
      !$acc loop vector
      do i = 1, size(a, 1)
        a(i, j) = 2*a(i, j)
      end do
    end do
  end subroutine

  integer function threads()
    character(80) :: line
    open (10, file='/proc/self/status')
    line = ''
    do while (line(:8) /= 'Threads:')
      read (10, '(a)') line
    end do
    close (10)
    read (line(10:), *) threads
  end function
end module

use scaling
real :: small(40, 40) = 1, large(1000, 1000)
large = 1
call scale(small)
! CHECK: 3200. 1{{$}}
print *, sum(small), threads()
call scale(large)
! CHECK: 2. 4{{$}}
print *, maxval(large), threads()
end
