// The ways in which C++ reaches a variable without naming it plainly.

// RUN: same-as-clang %s
// RUN: pragmata explain %s 2>&1 | FileCheck %s --implicit-check-not=warning

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

enum { N = 3000 };
static long out[N];
static int counter, spare;
thread_local int factor = 1;

static void show() {
  long sum = 0;
  for (int i = 0; i < N; i++)
    sum = (sum * 3 + out[i]) % 1000003;
  std::printf("%ld\n", sum);
}

static int doubled() { return 2 * spare; }

struct Solver {
  long t = 0, bins[4] = {}, sum = 0;

  void run() {
    // CHECK: applied: #pragma acc parallel loop num_gangs(4) private(t)
#pragma acc parallel loop num_gangs(4) private(t) reduction(+ : bins)
    for (int i = 0; i < N; i++) {
      t = i;
      out[i] = this->t + (*this).t;
      this->bins[i % 4] += 1;
      if (i % 3)
        sum += i;
    }
    std::printf("%ld %ld\n", bins[1], sum);
    show();
    // CHECK: a lambda or a callee uses 't' itself
#pragma acc parallel loop num_gangs(4) private(t)
    for (int i = 0; i < N; i++) {
      t = 3 * i;
      out[i] = [this] { return t; }();
    }
    show();
  }
};

int main() {
  Solver().run();
  // CHECK: a lambda or a callee uses 'counter' itself
#pragma acc parallel loop num_gangs(4)
  for (counter = 0; counter < N; counter++)
    out[counter] = [] { return counter + 1; }();
  show();
  // CHECK: a lambda or a callee uses 'spare' itself
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < N; i++) {
    spare = i;
    out[i] = doubled();
  }
  show();
  int pair[2];
  // CHECK: a lambda or a callee uses 'pair' itself
#pragma acc parallel loop num_gangs(4) private(pair)
  for (int i = 0; i < N; i++) {
    pair[0] = pair[1] = i;
    out[i] = [=] { return pair[1]; }();
  }
  show();

  long sum = 0;
  const auto add = [&](int i) { sum += i; };
#pragma acc kernels
  {
    for (int i = 0; i < N; i++)
      add(i);
    out[0] = sum;
  }
  show();

  factor = 5;
  std::vector<long> work(4, 1);
  std::array<int, 3> sorted;
  // CHECK: applied: #pragma acc parallel loop num_gangs(4) firstprivate(work)
#pragma acc parallel loop num_gangs(4) firstprivate(work) private(sorted)
  for (int i = 0; i < N; i++) {
    const std::vector<int> own(3, i);
    work[0] = own[2] * factor;
    sorted = {i % 7, i % 5, i % 3};
    std::sort(sorted.begin(), sorted.end());
    out[i] = work[0] + work[3] + sorted[1] + static_cast<long>(std::to_string(i).size());
    for (const int each : {i, 2, 3})
      out[i] += each;
  }
  show();
}
