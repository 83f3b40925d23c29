! Host and device share memory, so data directives change nothing. Each still has its row.
! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict --format json | grep -c '"directive"' >%t
! RUN: grep -i '^ *!$acc' %s | grep -vic 'acc end' | diff - %t
program data
  implicit none
  real, allocatable :: a(:), b(:)
  real :: c(50)
  !$acc declare create(c)
  integer :: i

  !$acc init
  !$acc set device_num(0)
  allocate(a(50), b(50))
  a = [(i, i = 1, 50)]
  !$acc enter data copyin(a(1:50)) create(b) async(1)
  !$acc wait(1)
  !$acc data present(a, b) no_create(c)
  !$acc parallel loop default(present) async(2) wait(1) if(a(1) > 0)
  do i = 2, 49
    !$acc cache(a(i - 1:i + 1))
    b(i) = a(i - 1) + a(i + 1)
  end do
  !$acc wait
  !$acc update self(b(2:49)) if_present
  !$acc host_data use_device(b)
  c(2:49) = b(2:49)
  !$acc end host_data
  !$acc update device(c)
  !$acc end data
  !$acc exit data copyout(b) delete(a) finalize
  !$acc shutdown
  print *, c(2:49)
end program
