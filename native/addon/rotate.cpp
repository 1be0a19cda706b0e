// Learning a rotation, and applying it.
#include <algorithm>

#include "addon/parts.h"
#include "core/analyse/principal.h"

namespace eforest {
namespace {

Rotation rotationOf(const Call& call) {
  const Call part = call.part("rotation");
  const auto centre = part.array<double>("columnCentres", 1);
  const auto blocks = records<Rotation::Block, uint32_t>(part, "blockSizes", 0);
  size_t slots = 0;
  size_t weights = 0;
  for (const auto [inputs, outputs] : blocks) {
    slots += inputs;
    weights += size_t{inputs} * outputs;
  }
  const auto componentSlot = part.array<uint32_t>("componentSlots", 1);
  return {.centre = centre,
          .scale = part.array<double>("columnScales", centre.size()).data(),
          .blocks = blocks,
          .slots = part.array<uint32_t>("blockSlots", slots).data(),
          .weights = part.array<float>("blockWeights", weights).data(),
          .componentSlot = componentSlot,
          .componentStep = part.array<float>("componentSteps", componentSlot.size()).data()};
}

void rotate(const Call& call) {
  const Rotation rotation = rotationOf(call);
  const Matrix rows = call.matrix("values", rotation.centre.size());
  threadKernels()->rotate(
      rotation, {rows, call.matrix("components", rotation.componentSlot.size(), rows.rows),
                 binningOf(call), call.flag("isBack")});
}

Napi::Value principal(const Call& call) {
  const auto centre = call.array<double>("columnCentres", 1);
  const auto columns = call.array<uint32_t>("columns", 1);
  call.require(*std::max_element(columns.begin(), columns.end()) < centre.size(), "columns",
               "is wrong");
  const Principal found =
      findPrincipal(*threadKernels(), call.matrix("values", centre.size()), columns, centre.data(),
                    call.array<double>("columnScales", centre.size()).data());
  Napi::Object result = Napi::Object::New(call.env());
  result["variances"] = toJs(call.env(), found.variances);
  result["weights"] = toJs(call.env(), found.weights);
  return result;
}

}  // namespace

void defineRotate(Napi::Object exports) {
  define<rotate>(exports, "rotate");
  define<principal>(exports, "findPrincipal");
}

}  // namespace eforest
