! Iterations that share a variable out of plain sight keep their order, and their near twins do not.
! RUN: same-as-flang %s
! RUN: pragmata explain %s 2>/dev/null >%t
! RUN: FileCheck %s <%t
module tally
  implicit none
  integer, parameter :: n = 300000
  integer :: total = 0, scale = 2
contains
  pure integer function h(i)
    integer, intent(in) :: i
    h = int(10 * sin(real(i, 8))) + 10
  end function

  subroutine add_to_total(x)
    integer :: x
    total = total + x
  end subroutine

  integer function scaled(x)
    integer :: x
    scaled = scale * x
  end function

  subroutine add(s, x)
    integer, optional :: s
    integer :: x
    if (present(s)) s = s + x
  end subroutine

  subroutine callees()
    integer :: a(n), grid(4, 4), i, j, s
    ! CHECK-DAG: a procedure that it calls assigns to 'total'
    !$acc parallel loop
    do j = 1, n
      total = total + 1
      call add_to_total(h(j))
    end do
    ! CHECK-DAG: [[@LINE+1]]:5: applied
    !$acc parallel loop
    do j = 1, n
      a(j) = scaled(j)
    end do
    ! CHECK-DAG: a reduction by 'add' of the variable at line [[@LINE+3]] is inferred
    !$acc parallel loop
    do j = 1, n
      call add(a(1), h(j))
    end do
    print *, total, a(1), a(n)
    s = 0
    ! CHECK-DAG: a procedure that it calls assigns to 's'
    !$acc parallel loop
    do j = 1, n
      call bump(h(j))
    end do
    ! CHECK-DAG: its iterations share 's'
    !$acc parallel loop
    do j = 1, n
      s = s + 1
      a(j) = so_far()
    end do
    grid = 0
    ! CHECK-DAG: its iterations share 'i' with a procedure
    !$acc parallel loop collapse(2)
    do i = 1, 4
      do j = 1, row()
        grid(j, i) = 1
      end do
    end do
    print *, s, a(1), a(n), sum(grid)
  contains
    subroutine bump(x)
      integer :: x
      s = s + x
    end subroutine

    integer function so_far()
      so_far = s
    end function

    pure integer function row()
      row = i
    end function
  end subroutine

  subroutine aggregates()
    integer, allocatable :: held
    character(20) :: word
    integer :: a(n), i
    held = 0
    ! CHECK-DAG: read and write one part of 'held'
    !$acc parallel loop
    do i = 1, n
      held = held + h(i)
    end do
    ! CHECK-DAG: read and write one part of 'word'
    !$acc parallel loop
    do i = 1, n
      word = repeat('x', h(i))
      a(i) = h(i + 1) + len_trim(word)
    end do
    print *, held, sum(a)
    ! CHECK-DAG: [[@LINE+1]]:5: applied
    !$acc parallel loop
    do i = 1, n
      a(i) = held + len_trim(word)
    end do
    print *, a(1), a(n)
  end subroutine

  subroutine disguises(given)
    integer, optional :: given
    integer :: i, j, inner, named, passed, peak
    inner = 0; named = 0; passed = 0; peak = 0
    ! CHECK-DAG: a reduction of 'given' by 'add' is inferred
    ! CHECK-DAG: a reduction of 'inner' by 'add' is inferred
    ! CHECK-DAG: a reduction of 'named' by 'add' is inferred
    ! CHECK-DAG: a reduction of 'passed' by 'add' is inferred
    !$acc parallel loop
    do i = 1, n
      if (present(given)) given = given + h(i)
      do concurrent (j = 1:3) reduce(+:inner)
        inner = inner + h(i + j)
      end do
      associate (z => named)
        z = z + h(i)
      end associate
      call add(passed, h(i))
    end do
    ! CHECK-DAG: 'peak' passes a value from one iteration to the next
    !$acc parallel loop
    do i = 1, n
      if (i < 50 .and. h(i) > peak) peak = h(i)
    end do
    print *, inner, named, passed, peak
  end subroutine
end module

program hidden
  use tally
  call callees()
  call aggregates()
  call disguises()
  call disguises(total)
  print *, total
end program
