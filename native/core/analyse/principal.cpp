#include "core/analyse/principal.h"

#include <algorithm>

#include "core/estimate/rounding.h"
#include "core/rotate/eigen.h"

namespace eforest {

Principal findPrincipal(const Kernels& kernels, const Matrix& rows,
                        std::span<const uint32_t> columns, const double* centre,
                        const double* scale) {
  // So many rows of all the panels stay in the cache.
  constexpr size_t kRunRows = 512;
  constexpr double kWeightStep = 0x1p-13;
  const size_t size = columns.size();
  const size_t width = panelsFor(size) * kPanelWidth;
  std::vector<Slice> slices(panelsFor(size) * kRunRows);
  std::vector<float> products(size * width);
  std::vector<double> covariance(size * size);
  for (size_t first = 0; first < rows.rows; first += kRunRows) {
    const Panels panels{slices[0].data(), std::min(kRunRows, rows.rows - first)};
    withCells(rows, [&](const auto* cells) {
      for (size_t row = 0; row < panels.rows; row++) {
        const auto* own = cells + (first + row) * rows.columns;
        for (size_t i = 0; i < size; i++) {
          const uint32_t c = columns[i];
          panels.at(row, i) = static_cast<double>(own[c]) * scale[c] - centre[c] * scale[c];
        }
      }
    });
    for (size_t panel = 0; panel < panelsFor(size); panel++)
      kernels.correlate(panels, panel, {products.data(), size, width});
    const double share = static_cast<double>(panels.rows) / static_cast<double>(rows.rows);
    for (size_t i = 0; i < size; i++) {
      for (size_t k = 0; k < size; k++) covariance[i * size + k] += share * products[i * width + k];
    }
  }
  Eigen eigen = decompose(std::move(covariance), size);
  Principal principal{std::move(eigen.values), {}};
  for (const double weight : eigen.vectors)
    principal.weights.push_back(roundTo(weight, kWeightStep));
  return principal;
}

}  // namespace eforest
