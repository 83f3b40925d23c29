! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
      PROGRAM FIXED
      DIMENSION A(100)
      S = 0
! CHECK: fixed-form.f:[[@LINE+2]]:
! CHECK: gangs
C$ACC PARALLEL LOOP
C$ACC& REDUCTION(+:S)
      DO 10 I = 1, 100
        A(I) = I
        S = S + A(I)
   10 CONTINUE
      PRINT *, S, A(100)
      END
