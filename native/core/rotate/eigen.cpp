// Householder reflections make the matrix tridiagonal, and implicit QR steps with Wilkinson's shift
// make that diagonal. Every inner loop adds a multiple of one row to another, which vectorises.
#include "core/rotate/eigen.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/stop.h"

namespace eforest {
namespace {

class Decomposer {
 public:
  Decomposer(std::vector<double> matrix, size_t size)
      : size_(size),
        matrix_(std::move(matrix)),
        basis_(size * size),
        diagonal_(size),
        beside_(size) {
    for (size_t i = 0; i < size; i++) basis_[i * size + i] = 1;
  }

  Eigen run() {
    for (size_t k = 0; k + 2 < size_; k++) reflect(k);
    double greatest = 0;
    for (size_t i = 0; i < size_; i++) {
      diagonal_[i] = matrix_[i * size_ + i];
      beside_[i] = i + 1 < size_ ? matrix_[i * size_ + i + 1] : 0;
      greatest = std::max(greatest, std::abs(diagonal_[i]));
    }
    const auto isParted = [&](size_t i) {
      return !(std::abs(beside_[i]) > kNegligible * greatest);
    };
    for (size_t last = size_ - 1, steps = 0; last > 0 && steps < kMostSteps * size_;) {
      if (isParted(last - 1)) {
        last--;
        continue;
      }
      size_t first = last - 1;
      while (first > 0 && !isParted(first - 1)) first--;
      step(first, last);
      steps++;
    }
    return sorted();
  }

 private:
  // The matrices come from sums of float32.
  static constexpr double kNegligible = 1e-10;
  // For each row. About two are usual.
  static constexpr size_t kMostSteps = 30;

  void addRow(double* __restrict to, const double* from, double factor, size_t begin) const {
    for (size_t i = begin; i < size_; i++) to[i] += factor * from[i];
  }

  // The sum of the rows from `first` on, each times its entry of the vector.
  std::vector<double> combine(const std::vector<double>& rows, const std::vector<double>& vector,
                              size_t first, size_t begin) const {
    std::vector<double> sum(size_);
    for (size_t i = first; i < size_; i++) addRow(sum.data(), &rows[i * size_], vector[i], begin);
    return sum;
  }

  // Clears row k past its entry beside the diagonal, by I - v v' on both sides, where v' v is 2.
  void reflect(size_t k) {
    throwIfStopped();
    const size_t next = k + 1;
    std::vector<double> v(size_);
    std::copy_n(&matrix_[k * size_ + next], size_ - next, &v[next]);
    const double squares = std::inner_product(v.begin(), v.end(), v.begin(), 0.0);
    if (!(squares > 1e-200)) return;
    const double length = std::copysign(std::sqrt(squares), v[next]);
    const double scale = 1 / std::sqrt(squares + length * v[next]);
    v[next] += length;
    for (double& entry : v) entry *= scale;
    matrix_[k * size_ + next] = -length;

    std::vector<double> w = combine(matrix_, v, next, next);
    addRow(w.data(), v.data(), -std::inner_product(v.begin(), v.end(), w.begin(), 0.0) / 2, next);
    const std::vector<double> along = combine(basis_, v, next, 0);
    for (size_t i = next; i < size_; i++) {
      addRow(&matrix_[i * size_], w.data(), -v[i], next);
      addRow(&matrix_[i * size_], v.data(), -w[i], next);
      addRow(&basis_[i * size_], along.data(), -v[i], 0);
    }
  }

  // Chases a bulge down the rows from first to last.
  void step(size_t first, size_t last) {
    throwIfStopped();
    const double gap = (diagonal_[last - 1] - diagonal_[last]) / 2;
    const double square = beside_[last - 1] * beside_[last - 1];
    const double shift =
        diagonal_[last] - square / (gap + std::copysign(std::sqrt(gap * gap + square), gap));
    double x = diagonal_[first] - shift;
    double bulge = beside_[first];
    for (size_t k = first; k < last; k++) {
      const double length = std::sqrt(x * x + bulge * bulge);
      const double cos = length > 0 ? x / length : 1;
      const double sin = length > 0 ? bulge / length : 0;
      if (k > first) beside_[k - 1] = length;
      const double a = diagonal_[k];
      const double b = beside_[k];
      const double d = diagonal_[k + 1];
      diagonal_[k] = cos * cos * a + 2 * cos * sin * b + sin * sin * d;
      diagonal_[k + 1] = a + d - diagonal_[k];
      x = beside_[k] = cos * sin * (d - a) + (cos * cos - sin * sin) * b;
      if (k + 1 < last) {
        bulge = sin * beside_[k + 1];
        beside_[k + 1] *= cos;
      }
      turnRows(&basis_[k * size_], &basis_[(k + 1) * size_], cos, sin);
    }
  }

  void turnRows(double* __restrict one, double* __restrict other, double cos, double sin) const {
    for (size_t i = 0; i < size_; i++) {
      const double turned = cos * one[i] + sin * other[i];
      other[i] = cos * other[i] - sin * one[i];
      one[i] = turned;
    }
  }

  Eigen sorted() const {
    std::vector<size_t> order(size_);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return diagonal_[a] > diagonal_[b]; });
    Eigen eigen;
    for (const size_t i : order) {
      eigen.values.push_back(diagonal_[i]);
      eigen.vectors.insert(eigen.vectors.end(), &basis_[i * size_], &basis_[i * size_] + size_);
    }
    return eigen;
  }

  size_t size_;
  std::vector<double> matrix_;
  // Its rows become the eigenvectors.
  std::vector<double> basis_;
  std::vector<double> diagonal_;
  std::vector<double> beside_;
};

}  // namespace

Eigen decompose(std::vector<double> matrix, size_t size) {
  return Decomposer(std::move(matrix), size).run();
}

}  // namespace eforest
