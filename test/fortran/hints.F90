! Each directive of the preprocessed source has one row, and no hint changes a result.
! RUN: same-as-flang %s
! RUN: pragmata explain %s --cpu x86-64-v3 --target x86_64-linux-gnu | grep -e '^[^ ]' -e ' = ' | FileCheck %s --implicit-check-not=hints.F90:
program hints
  implicit none
  integer, parameter :: copies = 2
  logical, parameter :: extra = .false.
  integer :: n, i, j
  real :: a(64, 64), x(64), y(64), s
#if 0
  !$acc routine(nothing) seq
#endif
  n = 64 - command_argument_count()
  a = reshape([(1.0/i, i = 1, size(a))], shape(a)); x = a(:, 1); y = 0; s = 0

  ! CHECK: hints.F90:[[@LINE+2]]:3: applied: !dir$ unroll 4
  ! CHECK: unrolled by 4
  !DIR$ UNROLL 4
  do i = 2, n
    x(i) = x(i) + x(i - 1)
  end do
  ! CHECK: hints.F90:[[@LINE+3]]:3: applied: !gcc$ ivdep
  ! CHECK: hints.F90:[[@LINE+3]]:3: applied: !gcc$ vector
  ! CHECK: vectorized
  !GCC$ ivdep
  !GCC$ vector
  do i = 1, n
    y(i) = y(i) + x(i)
  end do
  ! CHECK: hints.F90:[[@LINE+1]]:3: refused: !dir$ vector always
  !dir$ vector always
  do i = 1, n
    s = s + x(i)
  end do
  ! CHECK: hints.F90:[[@LINE+2]]:3: applied: !$omp simd reduction(max: s)
  ! CHECK: vectorized
  !$omp simd &
  !$omp reduction(max: s)
  do i = 1, n
    s = max(s, 99*y(i))
  end do
  ! CHECK: hints.F90:[[@LINE+2]]:3: applied: !$pragmata loop jam(copies) on(i) vectorize
  ! CHECK: jammed by 2{{.*}}vectorized
  !$pragmata loop jam(copies) on(i) vectorize
  do j = 1, n
    do i = 1, n
      y(i) = y(i) + a(i, j)*x(j)
    end do
  end do
  ! CHECK: hints.F90:[[@LINE+1]]:3: refused: !dir$ unroll_and_jam 2
  !dir$ unroll_and_jam 2
  do j = 2, n
    do i = 1, n - 1
      a(i, j) = a(i + 1, j - 1)
    end do
  end do
  ! CHECK: hints.F90:[[@LINE+2]]:3: refused: !gcc$ unroll 2
  ! CHECK: no DO loop
  !GCC$ unroll 2
  s = s + 1

  ! CHECK: hints.F90:[[@LINE+1]]:3: applied: !$acc data
  !$acc data
  ! CHECK: hints.F90:[[@LINE+1]]:3: applied: !$acc parallel loop gang{{$}}
  !$acc parallel loop &
#ifdef NEVER
  !$acc async &
#endif
  !$acc gang
  do i = 1, n
#ifdef NEVER
    !GCC$ unroll 8
#endif
    x(i) = i
  end do
  !$acc end data
  if (extra) then
    ! CHECK: hints.F90:[[@LINE+2]]:5: adjusted: !$acc parallel loop
    ! CHECK: never uses its code
    !$acc parallel loop
    do i = 1, n
      x(i) = 0
    end do
  end if
  print *, a(::9, ::9), x, y, s
end program
