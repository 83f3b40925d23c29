! Numbers of more than 64 bits are stored, counted and reduced whole.
! RUN: same-as-flang %s
program wide
  implicit none
  integer(16), parameter :: big = 2_16**100
  integer(16) :: a(30), sums(2), k, s, low, high, bits, t
  integer(16), allocatable :: own(:)
  real(10) :: x, peak
  integer :: i, j

  a = -1
  !$acc parallel loop
  do i = 1, 30
    a(i) = i
  end do
  print *, sum(a)
  !$acc kernels
  do j = 1, 2
    do i = 1, 30
      a(i) = a(i) * big + (i - 40) * j / big + int(i * j - 7, 16)
      a(i) = a(i) / big
    end do
  end do
  !$acc end kernels
  print *, sum(a)

  s = big; low = big * 4; high = -big * 4; bits = -1; sums = 0; x = 0; peak = -1
  allocate (own(3))
  !$acc parallel loop gang vector private(own, t) reduction(+: s, sums, x) reduction(min: low) &
  !$acc reduction(max: high, peak) reduction(iand: bits)
  do k = 1, 30
    t = big + k
    own = t
    s = s + own(2)
    sums(mod(k, 2_16) + 1) = sums(mod(k, 2_16) + 1) - t
    low = min(low, t)
    high = max(high, -t)
    bits = iand(bits, t)
    x = x + k
    peak = max(peak, real(k, 10))
  end do
  print *, s, sums, low, high, bits, x, peak

  a = 0
  !$acc parallel loop collapse(2)
  do j = 0, 2
    do k = 10, 1, -3
      a(10 * j + k) = k * big - j
    end do
  end do
  !$acc parallel loop
  do i = 1, 30
    !$acc atomic
    s = s + a(i)
  end do
  print *, s
end program
