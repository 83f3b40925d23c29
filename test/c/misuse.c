// A warning about a clause's variable names it.

// RUN: pragmata-cc -c %s -o %t.o 2>&1 | FileCheck %s

int scaled(int n) {
  int sum = 1;
  // CHECK: :[[@LINE+1]]:1: warning: 'sum' is reduced by 'add', but is not only updated by it
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum = 2 * sum + i;
  return sum;
}
