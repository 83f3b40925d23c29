module shared
implicit none
integer, parameter :: last = 45
type record
integer(2) :: tag
integer :: x, z
real(8) :: y
end type
type holder
integer :: m, n
real, allocatable :: field(:, :)
integer :: sum
end type
integer :: grid(0:last, 0:last), places(0:last), counts(0:7), bins(0:7), gm, gn, gt, total
integer, allocatable :: heap(:, :), spare(:, :)
integer(1) :: bytes(0:last, 0:last)
complex :: waves(0:last, 0:last)
type(record) :: records(0:last, 0:last)
real(8) :: mass
logical :: overlap, seen(0:7)
abstract interface
subroutine any_program(a, b, x, y, p, q, h, m, n, step, result, bias, extra)
import
ARGUMENTS
end subroutine
end interface
contains
elemental integer function mix(one, other)
!$acc routine seq
integer, intent(in) :: one, other
mix = ieor(one, other/2)
if (one > other) mix = mix + 3
end function
pure subroutine put(value, place, more)
integer, intent(in) :: value
integer, intent(out) :: place
integer, intent(in), optional :: more
place = value
if (present(more)) place = value + more
end subroutine
subroutine run(program)
procedure(any_program) :: program
integer, parameter :: sizes(2, 5) = reshape([37, 23, 1, 40, 0, 5, 40, 0, 16, 33], [2, 5])
integer, target :: wide(0:2*last + 1, 0:last), other(0:2*last + 1, 0:last), pool(0:last + 2, 0:last + 1)
integer :: b(0:last, 0:last), extra(0:last, 0:last), legacy(0:last, 0:last), cursor, turn, bias, i, j, v, e
common /old/ cursor, legacy
real(8) :: x(0:last, 0:last)
real :: y(0:last, 0:last)
integer, pointer :: p(:, :), q(:, :)
type(holder) :: h
integer(8) :: result, sums(13)
allocate(heap(0:last, 0:last), h%field(0:last, 0:last))
do turn = 1, size(sizes, 2)
pool = 5
do e = 0, size(b) - 1
i = mod(e, last + 1); j = e/(last + 1); v = mod(i*i + 7*j + turn, 211)
b(i, j) = v; wide(2*i, j) = v/2; wide(2*i + 1, j) = v/3; other(2*i + 1, j) = v/4; pool(j + 2, i + 1) = v
x(i, j) = v/5; y(i, j) = mod(v, 17); grid(i, j) = mod(v, 13); heap(i, j) = v/7; extra(i, j) = v/9
legacy(i, j) = mod(v, 29); bytes(i, j) = mod(v, 100); waves(i, j) = cmplx(v, 1); h%field(i, j) = mod(v, 31)
records(i, j) = record(mod(v, 3), v/11, mod(v, 23), mod(v, 19)); places(j) = mod(7*j, 41)
end do
allocate(spare(0:turn, 0:3), source=1)
counts = 1; bins = 2; seen = .false.; mass = 3; total = 4; gt = 5; cursor = 6; h%sum = 7; bias = 8; result = 0
gm = sizes(1, turn); gn = sizes(2, turn); h%m = gm; h%n = gn
overlap = turn == 5
p(0:, 0:) => pool(1:last + 1, :last)
q(0:, 0:) => other(1::2, :)
if (overlap) q(0:, 0:) => pool(:last, 1:)
if (mod(turn, 2) == 1) then
call program(wide(0:last, :), b, x, y, p, q, h, (gm), (gn), 2, result, bias, extra)
else
call program(wide(2*last:0:-2, :), b(last:0:-1, :), x, y, p, q, h, (gm), (gn), 1, result)
end if
sums = 0
do e = 0, size(b) - 1
i = mod(e, last + 1); j = e/(last + 1)
sums = mod(31*sums + [wide(2*i, j), wide(2*i + 1, j), p(i, j), int(x(i, j)), grid(i, j), heap(i, j), extra(i, j), legacy(i, j), int(bytes(i, j)), int(waves(i, j)), int(h%field(i, j)), records(i, j)%x, int(records(i, j)%y)], 1000003_8)
end do
print '(*(1x, g0))', result, sums, lbound(spare), ubound(spare), spare, counts, bins, seen, mass, total, h%sum
deallocate(spare)
end do
deallocate(heap)
end subroutine
end module
integer function far(value)
integer :: value
far = mod(3*value, 101)
end function
subroutine split(value, place)
integer :: value, place
place = value/2
end subroutine
