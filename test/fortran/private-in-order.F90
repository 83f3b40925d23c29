! Variables of every kind get their private copies, also in a construct that runs in order.
! RUN: on-any-threads %s | FileCheck %s --check-prefix=OUT --match-full-lines
! RUN: pragmata explain %s | FileCheck %s
#define LOOP_WITH(x) !$acc parallel loop private(x)
module cases
  implicit none
  type bag
    integer :: count = 0
    integer, allocatable :: items(:)
  end type
  character(4) :: word = 'keep'
  type(bag) :: spare
contains
  subroutine names(c)
    character(4) :: c(10), w
    integer :: i
    ! CHECK: [[@LINE+1]]:5: applied
    !$acc parallel loop private(w)
    do i = 1, 10
      w = 'ab'
      c(i) = w
    end do
  end subroutine

  subroutine bump(a)
    integer :: a(100), i
    ! CHECK: [[@LINE+1]]:5: applied
    !$acc loop gang
    do i = 1, 100
      a(i) = a(i) + 1
    end do
  end subroutine

  subroutine orphan(a, count)
    integer :: a(100), count, i
    ! CHECK: [[@LINE+1]]:5: applied
    !$acc loop gang private(word)
    do i = 1, 100
      word = 'abc'
      a(i) = a(i) + len_trim(word)
      ! CHECK: [[@LINE+1]]:7: applied
      !$acc atomic
      count = count + 1
    end do
  end subroutine

  subroutine on_each_thread(column, j)
    integer :: column(:), j, i
    ! CHECK: [[@LINE+1]]:5: adjusted
    !$acc loop vector private(spare)
    do i = 1, size(column)
      spare%items = [i, j]
      column(i) = product(spare%items)
    end do
  end subroutine

  subroutine dummies(text, a, b, x, y, whatever)
    character(*) :: text
    integer :: a(:), b(*), i
    integer, optional :: x, y(:)
    class(*), allocatable :: whatever
    !$acc parallel loop firstprivate(text, x, y, b(2:3)) private(whatever) copy(a)
    do i = 1, 4
      a(i) = len_trim(text) + b(2)
      text = 'x'
      whatever = i
      b(i) = 0
      if (present(x)) x = i
      if (present(y)) y = i
    end do
  end subroutine

  subroutine optionals(a, x, y, s)
    integer :: a(:), i
    integer, optional :: x, y(:), s
    !$acc parallel loop private(y) reduction(+: s)
    do i = 1, size(a)
      if (present(y)) y = i
      if (present(s)) s = s + 1
    end do
    !$acc parallel loop firstprivate(y(2:2))
    do i = 1, size(a)
      if (present(y)) y = y + 1
    end do
    !$acc parallel num_gangs(4)
    if (present(x)) x = x + 1
    !$acc loop gang
    do i = 1, size(a)
      a(i) = or_zero(x)
    end do
    !$acc end parallel
  end subroutine

  integer function or_zero(x)
    integer, optional :: x
    or_zero = 0
    if (present(x)) or_zero = x
  end function

  subroutine unnamed_length(text, total)
    character(*) :: text
    integer :: total, t, i
    t = 5
    !$acc parallel loop copyin(text) copy(total) firstprivate(t)
    do i = 1, 3
      t = len(text)
      total = t
    end do
    total = total + t
  end subroutine
end module

program in_order
  use cases
  implicit none
  character(4) :: w, c(10)
  character(:), allocatable :: line
  character(6) :: text
  class(*), allocatable :: whatever
  integer :: a(100), b(4), grid(50, 400), y(2), i, j, t, u, x, total, first, second
  integer, volatile :: signal
  integer, allocatable :: grown(:), never(:)
  integer, target :: goal(2), other(2)
  integer, pointer :: p(:)
  logical :: seen(3)
  type(bag) :: one
  common /pair/ first, second

  t = 5; w = 'keep'; u = 6; total = 0
  !$acc parallel loop private(w) firstprivate(t) reduction(+: total)
  do i = 1, 10
    w = 'ab'; u = i
    c(i) = w; a(i) = t + u
    t = i
    total = total + a(i)
  end do
  print *, w, t, u, total, c(10)
  ! OUT: keep 5 6 105 ab

  a = 0; total = 0
  call names(c)
  !$acc parallel num_gangs(4)
  call bump(a)
  !$acc end parallel
  !$acc parallel num_gangs(4) copy(total)
  call orphan(a, total)
  !$acc end parallel
  print *, sum(a), total, word
  ! OUT: 400 100 keep

  !$acc parallel loop gang
  do j = 1, 400
    call on_each_thread(grid(:, j), j)
  end do
  print *, sum(grid), allocated(spare%items)
  ! OUT: 102255000 F

  ! CHECK: [[@LINE+1]]:3: applied: !$acc parallel loop private(w)
  LOOP_WITH(w)
  do i = 1, 10
    w = 'cd'
    c(i) = w
  end do
  ! CHECK: [[@LINE+1]]:3: applied: !$acc parallel loop private(t)
  LOOP_WITH(t)
  do i = 1, 10
    t = i
    a(i) = t
  end do
  print *, w, t, c(3), a(7)
  ! OUT: keep 5 cd 7

  line = 'old'; one = bag(2, [4, 5]); seen = .false.; first = 1; second = 2
  !$acc parallel num_gangs(3) firstprivate(line, one) private(/pair/)
  !$acc loop gang private(w, b(1)) reduction(.or.: seen)
  do i = 1, 3
    line = line // 'er'
    one%items = [one%items, i]
    first = i; second = i; w(2:3) = '--'
    a(i) = len(line) + sum(one%items)
    seen(i) = i > 1
  end do
  !$acc end parallel
  print *, line, one%items, a(:3), seen, first, second, w
  ! OUT: old 4 5 15 19 24 F T T 1 2 keep

  t = 0; u = 1
  !$acc parallel loop seq firstprivate(t) private(u)
  do while (t < 4)
    t = t + 1; u = 2 * t
    a(t) = u
  end do
  !$acc end parallel loop
  !$acc parallel loop collapse(2) private(u)
  do j = 1, 2
    do i = 1, 2
      u = i
    end do
    a(j) = a(j) + u
  end do
  print *, t, u, a(:4)
  ! OUT: 0 1 4 6 6 8

  grown = [1, 2]; signal = 3; goal = 4; other = 5; p => goal
  !$acc parallel loop private(grown, never, signal, one%items, w, p)
  do i = 1, 5
    grown = a(:i); never = grown; one%items = grown; signal = i
    p => other
    a(50 + i) = size(grown) + size(never) + signal + p(1)
  end do
  print *, grown, allocated(never), one%items, signal, p, a(55)
  ! OUT: 1 2 F 4 5 3 4 4 20
  !$acc parallel loop private(grown, signal) firstprivate(b(1:1), b(3:3))
  do i = 1, 4
    grown = [i]; signal = i; b(i) = i
  end do
  print *, grown, signal, b(2), b(4)
  ! OUT: 1 2 3 2 4

  text = 'abc'; b = [1, 2, 3, 4]; x = 7; y = 8
  allocate (whatever, source='kept')
  call dummies(text, a, b, x, y, whatever)
  select type (whatever)
  type is (character(*))
    print *, text, a(:4), b, x, y, whatever
  end select
  ! OUT: abc 5 3 1 1 0 2 3 0 7 8 8 kept
  call dummies(text, a, b, whatever=whatever)

  total = 1
  call optionals(a, x, y, total)
  print *, x, y, total, sum(a)
  ! OUT: 7 108 8 101 800
  call optionals(a)
  call unnamed_length(text, total)
  print *, sum(a), total
  ! OUT: 0 11
end program
