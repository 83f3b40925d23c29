! A file with directives gets the flags of a module, and the attributes of a function, that flang would give it.
! RUN: settings() { "$@" -S -emit-llvm %s -o - | awk '/^define.*@plain_/ { id = $0; sub(/.* #/, "#", id); sub(/ .*/, "", id) } /^attributes/ && $2 == id { $2 = ""; print } /= !\{i32 [0-9], !"/ && !/Debug Info/ { $1 = ""; print }' | sort; }; \
! RUN: for flags in -O0 '-O2 -fPIC -mcmodel=large -fno-omit-frame-pointer' '-O3 -ffast-math -mprefer-vector-width=128' '-O1 -g -gdwarf-4' '-O2 -fopenmp' \
! RUN:     '-O2 --target=aarch64-linux-gnu -march=armv8-a+sve -msve-vector-bits=256' '-O2 --target=riscv64-linux-gnu -march=rv64gcv'; do \
! RUN:   settings $(llvm-config --bindir)/flang $flags >%t; grep -q attributes %t; settings pragmata-fc $flags | diff %t -; \
! RUN: done
subroutine plain(x)
  real :: x
  x = 1/x
end subroutine

subroutine shared(a, n)
  real :: a(n)
  !$acc parallel loop
  do i = 1, n
    a(i) = i
  end do
end subroutine
