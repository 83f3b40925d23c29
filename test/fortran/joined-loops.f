! RUN: split-file %s %t && same-as-flang %t/main.f
! RUN: pragmata explain %t/main.f | FileCheck %s
! CHECK: loose.h:1:1: adjusted
! CHECK: main.f:7:1: applied
#--- main.f
      PROGRAM JOINED
      INTEGER A(9,9), B(9)
      CHARACTER*70 TEXT
      DATA A, B /90*0/
      TEXT = 'Blanks mean nothing here; but they do ! in a literal      
     &that goes on'
C$ACC PARALLEL LOOP
C$ACC& COLLAPSE(2)
      DO 1 0 J=1,9
CDIR$ IVDEP
      DO10I=1,9
   10 A(I,J) = I + J
      INCLUDE 'loose.h'
      PRINT *, SUM(A), SUM(B), TEXT
      END
#--- loose.h
C$ACC PARALLEL LOOP COLLAPSE(2)
      DO J=1,9
      DOI=1,9
      DO1 = 1.5
      A(I,J) = A(I,J) + DO1
      EN D DO
      B(J) = 7
      ENDDO
