! RUN: saved-any-way %s
! RUN: tr '\n' '\r' <%s >cr.f90
! RUN: exits 1 pragmata build -c cr.f90 -o cr.o 2>&1 | grep 'its lines end in CR alone'
program saved
  integer :: i, total
  total = 0
  !$acc parallel loop &
  !$acc reduction(+: total)
  do i = 1, 100
    total = total + i
  end do
  print *, total
end program
