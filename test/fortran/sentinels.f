c Comments are no statements, and a sentinel out of column 1 is no
c directive.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
! RUN: exits 1 pragmata-fc --strict -c %s
      program p
      integer i, j, cells, a(5,4)
      parameter (cells = 4)
! CHECK: [[@LINE+2]]:1: applied
! CHECK: covers 2 loops
c$acc parallel loop collapse(2) default(none) copyout(a)
      do j = 1, cells
        do i = 1, 5
          a(i,j) = 1
        end do
c       the end of a row
      end do
! CHECK: [[@LINE+2]]:7: refused
! CHECK: must start in column 1
      !$acc parallel loop
      do j = 1, 4
        a(1,j) = j
      end do
      print *, sum(a)
      end
