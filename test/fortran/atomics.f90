! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | grep -c 'applied: !$acc atomic' | grep -x 9
program atomics
  implicit none
  integer, parameter :: n = 30000
  integer :: bins(0:9), tickets(n), next, ticket, bits, flag, seen, i
  real(8) :: total, peak
  complex :: z
  logical :: odd

  bins = 0; next = 0; bits = 0; flag = 0; total = 0; peak = -1; z = 0; odd = .false.; tickets = 0
  !$acc parallel loop copy(bins, next, bits, flag, total, peak, z, odd)
  do i = 1, n
    !$acc atomic
    bins(mod(i * i, 10)) = bins(mod(i * i, 10)) + 1
    !$acc atomic update
    total = 0.5d0 * i + total
    !$acc atomic update
    peak = max(peak, dble(mod(i, 977)))
    !$acc atomic update
    bits = ieor(bits, i * 31)
    !$acc atomic update
    z = z + (1.0, -2.0)
    !$acc atomic update
    odd = odd .neqv. mod(i, 7) == 0
    !$acc atomic capture
    next = next + 1
    ticket = next
    !$acc end atomic
    !$acc atomic write
    flag = 7
    !$acc atomic read
    seen = flag
    tickets(ticket) = seen
  end do
  print *, bins, next, bits, flag, total, peak, z, odd, all(tickets == 7)
end program
