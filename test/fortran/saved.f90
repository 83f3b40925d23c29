! RUN: saved-any-way %s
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
