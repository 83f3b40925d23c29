// Templates, lambdas, members, containers and exceptions.

// RUN: same-as-clang %s
// RUN: pragmata explain %s | FileCheck %s
// RUN: pragmata explain %s --format json | grep -c '"directive"' | diff - <(grep -c '^#pragma' %s)

#include <algorithm>
#include <array>
#include <complex>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

static long temporary, counted;

template <typename T, int Copies> T scaled(std::vector<T> &v, T factor) {
  T sum = 0;
  // CHECK: applied: #pragma unroll Copies
  // CHECK: unroll(2): unrolled by 2; unroll(4): unrolled by 4
#pragma acc parallel loop reduction(+ : sum, counted)
#pragma unroll Copies
  for (size_t i = 0; i < v.size(); i++) {
    // Every instance has these statements in common.
    temporary = 2;
    counted += temporary;
    v[i] *= factor;
    sum += v[i];
  }
  return sum;
}

// CHECK: adjusted: #pragma acc parallel loop
// CHECK: the program never uses its code
template <typename T> void unused(T *a) {
#pragma acc parallel loop
  for (int i = 0; i < 9; i++)
    a[i] = 0;
}

template <typename Body> void forall(int n, Body body) {
  // CHECK: vector: vectorized
#pragma acc parallel loop gang vector
  for (int i = 0; i < n; i++)
    body(i);
}

class Field {
public:
  explicit Field(int n) : n(n), cells(n * n) {
#pragma acc enter data copyin(this[0 : 1])
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        (*this)(i, j) = i + 2 * j;
  }
  double &operator()(int i, int j) { return cells[i * n + j]; }

  double norm() {
    total = 0;
    // CHECK: vector: vectorized
#pragma acc parallel loop gang vector reduction(+ : total) private(square)
    for (double cell : cells) {
      square = cell * cell;
      total += square;
    }
    return total;
  }

  void smooth(Field &from) {
    // CHECK: it is independent, so gangs share it
#pragma acc kernels
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        (*this)(i, j) = std::max(from(i - 1, j), from(i, j + 1));
  }

private:
  int n;
  std::vector<double> cells;
  double total = 0, square = 0;
};

constexpr int triangle(int n) {
  int sum = 0;
#pragma clang loop unroll_count(2)
  for (int i = 0; i <= n; i++)
    sum += i;
  return sum;
}
static_assert(triangle(4) == 10);

__attribute__((noinline)) static int checked(int x) {
  if (x % 10 == 7)
    throw std::runtime_error("seven");
  return x;
}

int main(int count, char **) {
  std::vector<float> singles(1001, 2);
  std::vector<long> longs(77, 3);
  const float first = scaled<float, 2>(singles, 2);
  const long second = scaled<long, 4>(longs, 5);
  std::printf("%g %ld %ld %d\n", first, second, counted, triangle(count + 8));

  forall(1001, [&](int i) { singles[i] += static_cast<float>(i); });
  auto generic = [&](auto &all) {
    double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (auto at = all.begin(); at != all.end(); ++at)
      sum += [=] { return *at + count; }();
    return sum;
  };
  std::printf("%g %g\n", generic(singles), generic(longs));

  Field one(40), other(40);
  other.smooth(one);
  one.smooth(one);
  std::printf("%g %g\n", one.norm(), other.norm());

  std::vector<std::complex<double>> waves(50, {1, 2});
  std::vector<int> lengths(50), work;
  std::string name = "ab";
  std::array<int, 3> small{};
#pragma acc parallel loop num_gangs(3) private(work, small) firstprivate(name)
  for (int i = 0; i < 50; i++) {
    work.assign(i, 2);
    small.fill(i);
    const std::string longer = name + std::string(i, 'x');
    waves[i] *= waves[i];
    try {
      lengths[i] = checked(i) + std::accumulate(work.begin(), work.end(), small[1]);
    } catch (const std::runtime_error &) {
      lengths[i] = static_cast<int>(longer.size());
    }
  }
  std::printf("%d %g\n", std::accumulate(lengths.begin(), lengths.end(), 0),
              waves[49].imag());

  int reached = 0;
  try {
    const std::string alive = "until the exception";
#pragma unroll 2
    for (int i = 0; i < 50; i++)
      reached += checked(i);
  } catch (const std::exception &error) {
    std::printf("%s %d\n", error.what(), reached);
  }
}
