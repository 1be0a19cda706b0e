#include "core/estimate/features.h"

#include <algorithm>
#include <array>

#include "core/base/stop.h"

namespace eforest {

void standardise(const Features& features, const Matrix& values, Range rows, const Panels& panels) {
  std::array<double, 128> cells{};
  for (size_t first = rows.begin; first < rows.end; first += cells.size()) {
    const Range block{first, std::min(first + cells.size(), rows.end)};
    throwIfStopped();
    for (size_t c = 0; c < features.columns(); c++) {
      readColumn(values, c, block, cells.data());
      for (size_t f = features.start[c]; f < features.start[c + 1]; f++) {
        const double label = features.label[f];
        for (size_t i = 0; i < block.size(); i++) {
          const bool isMissing = std::isnan(cells[i]);
          double raw = isMissing ? features.centre[f] : cells[i];
          if (label != Features::kTheValue) {
            raw = (std::isnan(label) ? isMissing : cells[i] == label) ? 1 : 0;
          }
          panels.at(first + i, f) = features.standard(f, raw);
        }
      }
    }
  }
}

}  // namespace eforest
