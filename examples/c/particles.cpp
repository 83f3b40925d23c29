// The potential energy of a cloud of particles. Each SIMD lane takes one
// particle, and adds its terms in the order in which they are written.
//
// RUN: same-as-clang %s
// RUN: pragmata explain %s --strict | FileCheck %s
// CHECK: vector: vectorized
// DEVICE: pragmata run %s --device %d | diff - <(pragmata run %s)

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <vector>

namespace {

template <typename Real> struct Cloud {
  explicit Cloud(std::size_t count) : x(count), y(count), z(count) {
    for (std::size_t i = 0; i < count; i++) {
      x[i] = static_cast<Real>(i % 17);
      y[i] = static_cast<Real>(i % 23);
      z[i] = static_cast<Real>(i % 29);
    }
  }

  double energy() const {
    double total = 0;
#pragma acc parallel loop gang vector reduction(+ : total)
    for (std::size_t i = 0; i < x.size(); i++) {
      Real potential = 0;
      for (std::size_t k = 0; k < x.size(); k++) {
        const Real dx = x[k] - x[i], dy = y[k] - y[i], dz = z[k] - z[i];
        potential += 1 / std::sqrt(1 + dx * dx + dy * dy + dz * dz);
      }
      total += potential;
    }
    return total / 2;
  }

  std::vector<Real> x, y, z;
};

} // namespace

int main() { std::printf("energy: %.5g\n", Cloud<float>(5000).energy()); }
