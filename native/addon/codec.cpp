#include "addon/parts.h"

namespace eforest {
namespace {

void walk(const Call& call) {
  const Trees trees = treesOf(call);
  const Bins bins = binsOf(call.part("bins"));
  checkTile(call, bins, 1);
  threadKernels()->walk(trees, bins, codesOf(call, packed(trees), bins.rows));
}

std::optional<Position> intersect(const Call& call) {
  const Trees trees = rankedTreesOf(call);
  const Binning binning = binningOf(call);
  const Bins boxes = boxesOf(call.part("boxes"), trees, binning);
  return threadKernels()->intersect(trees, binning, codesOf(call, packed(trees), boxes.rows),
                                    boxes);
}

void merge(const Call& call) {
  const Bins boxes = binsOf(call.part("boxes"), 2);
  const Bins others = binsOf(call.part("others"), 2);
  call.require(boxes.rows == others.rows && boxes.columns == others.columns &&
                   boxes.binBytes == others.binBytes,
               "others", "is wrong");
  threadKernels()->merge(boxes, others);
}

std::optional<Position> pick(const Call& call) {
  const Trees trees = treesOf(call);
  const Picking picking = pickingOf(call);
  const Bins boxes = boxesOf(call.part("boxes"), trees, picking.binning);
  const Matrix rows = call.matrix("values", boxes.columns, boxes.rows);
  if (const auto empty = threadKernels()->pick(trees, picking, boxes, rows)) return empty;
  const Matrix codes = codesOf(call, packed(trees), boxes.rows).matrix;
  threadKernels()->estimate(estimatorOf(call), {picking, packed(trees).leaves, codes, boxes, rows});
  return std::nullopt;
}

}  // namespace

void defineCodec(Napi::Object exports) {
  define<walk>(exports, "walk");
  define<intersect>(exports, "intersect");
  define<merge>(exports, "merge");
  define<pick>(exports, "pick");
}

}  // namespace eforest
