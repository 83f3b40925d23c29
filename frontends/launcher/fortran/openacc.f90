module openacc
  implicit none
  include 'openacc_lib.h'
end module

! The name that PGI's compilers gave it.
module accel_lib
  use openacc
end module
