! Derived types with allocatable and pointer components.

! RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
! DEVICE: checks-itself %d %s

#include "check.inc"

program pointers
  use checks
  implicit none
  type vector
    integer :: weight
    integer, allocatable :: data(:)
    integer, pointer :: view(:) => null()
  end type
  integer, target :: a(n), b(n)
  integer :: i, k

  call components
  call attachments
  call array_of_types
  call strided
  call overlapping
  call unnamed_component
  call skip_some(a(::2), b)
  call some_components
  call optional_array(many=1)
  print '(a)', 'ok'
contains
  subroutine components
    type(vector) :: v
    v%weight = 2
    allocate(v%data(0:n - 1), source=1)
    !$acc data copy(v) copy(v%data)
    !$acc parallel loop present(v)
    do i = 0, n - 1
      v%data(i) = v%data(i) + v%weight
    end do
    CHECK(all(v%data == 1))
    !$acc end data
    CHECK(all(v%data == 3))

    ! Only the component is listed.
    !$acc kernels copyin(v%data) copyout(b)
    b = v%data
    v%data(:) = 0
    !$acc end kernels
    CHECK(all(v%data == 3) .and. all(b == 3))
  end subroutine

  subroutine increment(v)
    type(vector) :: v
    !$acc parallel loop present(v)
    do i = 1, size(v%view)
      v%view(i) = v%view(i) + v%weight
    end do
  end subroutine

  subroutine attachments
    type(vector) :: v
    a = 1
    b = 10
    v%weight = 1
    v%view => a
    !$acc enter data copyin(a, b)
    !$acc enter data copyin(v)
    !$acc enter data attach(v%view)
    call acc_attach(v%view)
    !$acc exit data detach(v%view)
    call increment(v)
    call acc_detach(v%view)
    v%view => b(11:20)
    !$acc data attach(v%view)
    call increment(v)
    !$acc end data
    call acc_attach_async(v%view, 1)
    call acc_attach_async(v%view, 1)
    call acc_detach_async(v%view, 1)
    call acc_wait(1)
    call increment(v)
    call acc_detach_finalize_async(v%view, 1)
    call acc_wait(1)
    call acc_attach(v%view)
    call acc_detach_finalize(v%view)
    CHECK(all(a == 1) .and. all(b == 10))
    !$acc exit data copyout(v, a, b)
    CHECK(all(a == 2) .and. holds(b, 11, 20, 12, 10) .and. associated(v%view, b(11:20)))
  end subroutine

  subroutine array_of_types
    type(vector), allocatable :: many(:)
    allocate(many(3))
    do k = 1, 3
      many(k)%weight = k
      allocate(many(k)%data(10 * k), source=0)
    end do
    !$acc enter data copyin(many)
    do k = 1, 3
      !$acc enter data copyin(many(k)%data)
    end do
    !$acc parallel loop gang present(many)
    do k = 1, 3
      !$acc loop vector
      do i = 1, size(many(k)%data)
        many(k)%data(i) = many(k)%data(i) + many(k)%weight
      end do
    end do
    do k = 1, 3
      CHECK(all(many(k)%data == 0))
      !$acc exit data copyout(many(k)%data)
      CHECK(all(many(k)%data == k))
    end do
    !$acc exit data delete(many)
  end subroutine

  subroutine unnamed_component
    type(vector) :: v
    allocate(v%data(n), source=1)
    a = [(n + 1 - i, i = 1, n)]
    !$acc parallel loop
    do i = 1, n
      v%data(a(i)) = v%data(a(i)) + i
    end do
    CHECK(all(v%data == a + 1))
  end subroutine

  ! The version for a stride has a branch of its own around a loop.
  subroutine skip_some(strided, dense)
    integer :: strided(:), dense(n), j
    strided = 1
    dense = 1
    !$acc kernels
    do j = 1, size(strided)
      if (dense(j) > 0 .and. mod(j, 2) == 0) cycle
      dense(j) = strided(j) + 5
      !$acc loop independent
      do i = 1, size(strided)
        strided(i) = 1
      end do
    end do
    !$acc end kernels
    CHECK(all(dense(1:n / 2:2) == 6) .and. all(dense(2::2) == 1))
  end subroutine

  subroutine overlapping
    integer, pointer :: low(:), high(:)
    a = [(i, i = 1, n)]
    low => a(:n - 5)
    high => a(6:)
    !$acc kernels
    low = low + 1
    high = 2 * high
    low = high
    !$acc end kernels
    CHECK(all(a == [(2 * i + 2, i = 6, n - 5), ((2 * i, i = n - 4, n), k = 1, 2)]))
  end subroutine

  subroutine some_components
    type inner
      integer :: x(n), y(n)
    end type
    type outer
      integer :: count
      type(inner) :: both
    end type
    type(outer) :: s
    s = outer(0, inner(1, 2))
    a = [(n + 1 - i, i = 1, n)]
    !$acc data copyin(s%both%x)
    s%both%x = 0
    !$acc parallel loop
    do i = 1, n
      s%both%y(a(i)) = s%both%y(a(i)) + s%both%x(a(i))
      if (i == 5) s%count = 9
    end do
    CHECK(all(s%both%y == 3) .and. all(s%both%x == 0) .and. s%count == 9)
    !$acc end data
  end subroutine

  ! The host reads the address in the descriptor, through which the kernel writes.
  subroutine optional_array(many, result)
    integer :: many
    integer, allocatable, optional :: result(:)
    integer, allocatable :: own(:)
    own = [(i, i = 1, n)]
    !$acc parallel loop copyin(own) copy(result)
    do i = 1, n * many
      if (present(result)) result(i) = result(i) * own(i)
    end do
  end subroutine

  subroutine strided
    integer, pointer :: p(:)
    a = 1
    p => a(n:1:-2)
    !$acc data copyin(a)
    call add_on_device(p, 1)
    CHECK(all(a == 1) .and. sum_on_device(a) == n + n / 2)
    !$acc end data
    ! The elements in between are the host's.
    !$acc data copy(p)
    a = 7
    call add_on_device(p, 1)
    !$acc end data
    CHECK(all(a(1::2) == 7) .and. all(p == 2))
  end subroutine
end program
