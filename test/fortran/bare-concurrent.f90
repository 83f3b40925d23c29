! Outside a construct, DO CONCURRENT runs on threads only if the file or a flag asks for that.
! RUN: pragmata-fc -O2 --report %s -o plain 2>&1 | not grep applied
! RUN: pragmata-fc -O2 --report -stdpar %s -o threaded 2>&1 | FileCheck %s
! RUN: ./plain >expected && OMP_NUM_THREADS=3 ./threaded | diff expected -
program bare
  implicit none
  integer :: a(400, 300), work(2), total, i, j
  total = 0
  ! CHECK: [[@LINE+2]]:3: applied: do concurrent
  ! CHECK: the gangs share the iterations; collapse: covers 2 loops
  do concurrent (i = 1:400, j = 1:300) reduce(+: total)
    a(i, j) = i - 2*j
    total = total + a(i, j)
  end do
  ! CHECK: [[@LINE+2]]:3: adjusted: do concurrent
  ! CHECK: runs in order
  do concurrent (j = 1:300)
    work = a(1:2, j)
    a(3, j) = work(1)*work(2)
  end do
  print *, total, sum(a)
end program
