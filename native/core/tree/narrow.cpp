#include "core/tree/narrow.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace eforest {
namespace {

// With fewer bits for the left leaves, a walk would meet too many long nodes.
constexpr uint32_t kMostTestBits = 24;

uint32_t testOf(Node node, NodeFormat format) {
  return node.cut() | node.column() << format.cutBits;
}

uint32_t* packShort(std::span<const Node> nodes, NodeFormat format, uint32_t* __restrict words) {
  for (const Node node : nodes) {
    *words++ = testOf(node, format) | node.leftLeaves() << format.testBits;
  }
  return words;
}

// A short node has only short ones to its left, so those are skipped.
std::vector<uint32_t> findLong(std::span<const Node> tree, NodeFormat format) {
  std::vector<uint32_t> places;
  for (size_t i = 0; i < tree.size();) {
    const uint32_t leftLeaves = tree[i].leftLeaves();
    const bool isLong = leftLeaves > UINT32_MAX >> format.testBits;
    if (isLong) places.push_back(i);
    i += isLong ? 1 : leftLeaves;
  }
  return places;
}

}  // namespace

NodeFormat NodeFormat::of(std::span<const uint32_t> binCount) {
  uint32_t mostBins = 2;
  for (const uint32_t bins : binCount) mostBins = std::max(mostBins, bins);
  const auto cutBits = static_cast<uint16_t>(std::bit_width(mostBins - 1));
  return {cutBits, static_cast<uint16_t>(cutBits + std::bit_width(binCount.size() - 1))};
}

size_t packNarrow(std::span<const Node> tree, NodeFormat format, uint32_t* room) {
  if (format.testBits > kMostTestBits) return 0;
  const std::vector<uint32_t> places = findLong(tree, format);
  const size_t words = 1 + tree.size() + (kLongWords - 1) * places.size();
  const size_t bytes = (words + words % 2) * sizeof *room;
  if (bytes >= tree.size_bytes()) return 0;

  *room++ = std::bit_cast<uint32_t>(format);
  size_t packed = 0;
  for (auto place = places.begin(); place < places.end(); packed = *place++ + 1) {
    room = packShort(tree.subspan(packed, *place - packed), format, room);
    const uint32_t leftLeaves = tree[*place].leftLeaves();
    const size_t longNodes = std::lower_bound(place, places.end(), *place + leftLeaves) - place;
    *room++ = testOf(tree[*place], format);
    *room++ = leftLeaves;
    *room++ = leftLeaves + (kLongWords - 1) * longNodes;
  }
  room = packShort(tree.subspan(packed), format, room);
  std::fill_n(room, words % 2, 0);
  return bytes;
}

// As `isWellFormed`, but a long node may put its right child anywhere. If as many nodes as the tree
// must have all find a count at their own place, then no child can lie anywhere else.
bool isValidNarrow(std::span<const uint32_t> words, uint32_t leaves, const Binning& binning) {
  const auto format = std::bit_cast<NodeFormat>(words.front());
  if (format != NodeFormat::of({binning.binCount, binning.columns()})) return false;
  if (format.testBits > kMostTestBits) return false;
  const size_t end = words.size();
  std::vector<uint32_t> leavesAt(end + 1);
  size_t at = 1;
  for (size_t nodes = nodeCount(leaves); nodes > 0; nodes--) {
    if (at + kLongWords > end && (at >= end || words[at] <= format.testMask())) return false;
    const auto [test, left, leftStep, rightStep] = format.read(&words[at]);
    if (left == 0 || left >= leaves || !binning.hasCut(test.column, test.cut)) return false;
    uint32_t& right = leavesAt[std::min(at + rightStep, end)];
    right = std::max(right, leaves - left);
    at += leftStep;
    leaves = leavesOfNext(left, leavesAt[at]);
  }
  return at + at % 2 == end;
}

}  // namespace eforest
