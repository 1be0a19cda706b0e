#include "core/predict/grower.h"

#include <bit>
#include <map>
#include <queue>
#include <set>

#include "core/base/stop.h"
#include "core/predict/splitter.h"

namespace eforest {
namespace {

constexpr size_t kLeastForked = 2 * Splitter::kLeastLeaf;
// Pruning tries stopping at nodes of under kLeastForked * 2^level rows, for so many levels.
constexpr size_t kPruningLevels = 12;
constexpr size_t kMostSetWords = UINT16_MAX - Leaf::kMostLabels;
constexpr size_t kPruningRows = 2048;
// Trees are kept only if they beat their root by so many standard errors.
constexpr double kLeastStandardErrors = 2.5;
// Where more than this share of the rows lack the column, half of its trees do without what one
// such row lacks besides. That is for holes that come in blocks.
constexpr double kOftenMissing = 0.01;

struct Node {
  Range rows;
  size_t depth = 0;
  // What it predicts, as the words of a Leaf.
  std::array<uint16_t, 1 + Leaf::kMostListed> words{};
  double spread = 0;
  Test test;
  // Its right child follows. 0 for a leaf.
  size_t left = 0;
};

using Draft = std::vector<Node>;

class Grower {
 public:
  Grower(const Predictors& predictors, const ColumnGrowth& growth)
      : predictors_(predictors),
        growth_(growth),
        profile_(predictors.profiles.of[growth.column]),
        columns_(predictors.inputsOf(growth.column)),
        random_(hash(growth.seed, growth.column)),
        examples_(gatherExamples()),
        splitter_(examples_, random_) {}

  ColumnTrees grow() {
    std::vector<Draft> drafts;
    // The first trees show how far the others are worth growing.
    for (size_t t = 0; t < predictors_.treesPerColumn; t++) {
      drafts.push_back(growDraft(t));
      if (2 * drafts.size() == std::max(predictors_.treesPerColumn, 2 * kFolds))
        leastForked_ = chooseLeastForked(drafts);
    }
    ColumnTrees trees;
    for (const Draft& draft : drafts) {
      const size_t before = trees.words.size();
      write(draft, trees.words);
      trees.sizes.push_back(trees.words.size() - before);
    }
    return trees;
  }

 private:
  size_t leafWords() const { return Leaf::wordsFor(examples_.targetLabels); }
  Leaf leafOf(const Node& node) const { return Leaf(std::span(node.words).first(leafWords())); }

  // Each column starts at another row, so that together they learn from all.
  Examples gatherExamples() {
    const GradedRows& given = growth_.given;
    const Grade* targets = given.column(growth_.column);
    const size_t wanted = growth_.rows + growth_.rows / (kFolds - 1);
    const size_t start = random_.below(given.rows);
    for (size_t i = 0; i < given.rows && places_.size() < wanted; i++) {
      const size_t row = start + i - (start + i < given.rows ? 0 : given.rows);
      (targets[row] == kHole ? lacking_ : places_).push_back(row);
    }
    const auto gather = [this](const Grade* grades) {
      std::vector<Grade> own(places_.size());
      for (size_t i = 0; i < own.size(); i++) own[i] = grades[places_[i]];
      return own;
    };
    Examples examples;
    examples.targets = gather(targets);
    examples.targetLabels = predictors_.labelsOf(growth_.column);
    examples.inputs.resize(places_.size());
    for (const uint32_t c : columns_)
      examples.byInput.push_back(gather(growth_.completed.column(c)));
    for (size_t lane = 0; lane < kTreeInputs && !columns_.empty(); lane++) {
      const std::vector<Grade>& grades = examples.byInput[lane % columns_.size()];
      examples.inputLabels[lane] = predictors_.labelsOf(columns_[lane % columns_.size()]);
      for (size_t i = 0; i < grades.size(); i++) examples.inputs[i][lane] = grades[i];
    }
    return examples;
  }

  // A bit for each lane whose cell the row has.
  uint32_t knownLanes(size_t row) const {
    uint32_t known = 0;
    for (size_t lane = 0; lane < kTreeInputs && !columns_.empty(); lane++) {
      if (growth_.given.column(columns_[lane % columns_.size()])[row] != kHole) known |= 1U << lane;
    }
    return known;
  }

  Draft growDraft(size_t t) {
    rows_.clear();
    for (size_t i = 0; i < places_.size(); i++) {
      if (growth_.given.foldOf(places_[i]) != t % kFolds) rows_.push_back(i);
    }
    // Only with a handful of rows can one fold have them all.
    for (size_t i = 0; i < places_.size() && rows_.size() < Splitter::kLeastLeaf; i++)
      rows_.push_back(i);
    uint32_t allowed = columns_.empty() ? 0 : UINT32_MAX;
    if (t / kFolds % 2 == 1 && lacking_.size() > kOftenMissing * places_.size()) {
      allowed = knownLanes(lacking_[random_.below(lacking_.size())]);
    }
    Draft nodes;
    std::priority_queue<std::pair<double, size_t>> open;
    const auto add = [&](Range rows, size_t depth, double parentSpread) {
      nodes.push_back({.rows = rows, .depth = depth, .test = {}});
      const double impurity = describe(nodes.back(), parentSpread);
      if (impurity > 0 && rows.size() >= leastForked_) open.emplace(impurity, nodes.size() - 1);
    };
    add({0, rows_.size()}, 0, 0);
    // Equal sets are stored once, and a fork can name only so many words of them.
    std::set<std::vector<uint16_t>> sets;
    size_t setWords = 0;
    for (size_t words = 0; !open.empty() && words < growth_.words && setWords < kMostSetWords;) {
      throwIfStopped();
      const size_t parent = open.top().second;
      open.pop();
      const auto [begin, end] = nodes[parent].rows;
      const auto test = splitter_.bestTest(std::span(rows_).subspan(begin, end - begin), allowed);
      if (!test) continue;
      const size_t middle = partition({begin, end}, *test);
      if (std::min(middle - begin, end - middle) < Splitter::kLeastLeaf) continue;
      words += PredictingTree::kForkWords + leafWords();
      setWords += sets.insert(test->set).second ? test->set.size() : 0;
      nodes[parent].test = *test;
      nodes[parent].left = nodes.size();
      add({begin, middle}, nodes[parent].depth + 1, nodes[parent].spread);
      add({middle, end}, nodes[parent].depth + 1, nodes[parent].spread);
    }
    return nodes;
  }

  // Keeps the rows' order, so that a node's first rows are a fair sample of it.
  size_t partition(Range range, const Test& test) {
    rights_.resize(range.size());
    const Grade* grades = examples_.byInput[test.lane % columns_.size()].data();
    size_t lefts = range.begin;
    size_t rights = 0;
    for (size_t i = range.begin; i < range.end; i++) {
      const uint32_t row = rows_[i];
      const bool isRight = test.sendsRight(grades[row]);
      rows_[lefts] = rights_[rights] = row;
      rights += isRight;
      lefts += !isRight;
    }
    std::copy_n(rights_.begin(), rights, rows_.begin() + lefts);
    return lefts;
  }

  // Sets what a node predicts, and gives its impurity: the sum of its rows' errors.
  double describe(Node& node, double parentSpread) {
    const auto rows = std::span(rows_).subspan(node.rows.begin, node.rows.size());
    const double count = std::max<size_t>(rows.size(), 1);
    double impurity = 0;
    if (examples_.targetLabels == 0) {
      int64_t sum = 0;
      for (const uint32_t row : rows) sum += examples_.targets[row];
      const int32_t mean = node.words[1] = static_cast<Grade>(std::rint(sum / count));
      int64_t distance = 0;
      for (const uint32_t row : rows) distance += std::abs(examples_.targets[row] - mean);
      impurity = distance / profile_.deviation;
      node.spread = (impurity + parentSpread) / count;
    } else {
      labels_.resize(examples_.targetLabels);
      for (size_t label = 0; label < labels_.size(); label++) labels_[label] = {0, label};
      for (const uint32_t row : rows) labels_[examples_.targets[row]].first--;
      impurity = count;
      for (const auto& [less, label] : labels_) impurity -= 1.0 * less * less / count;
      std::partial_sort(labels_.begin(), labels_.begin() + leafWords() - 1, labels_.end());
      for (size_t i = 1; i < leafWords(); i++) {
        // Half a row's worth is left for labels that it has not seen.
        node.words[i] = Leaf::entry(labels_[i - 1].second, -labels_[i - 1].first / (count + 0.5));
      }
    }
    node.words[0] = Leaf::head(node.depth + 2 * logarithm(count), node.spread);
    return impurity;
  }

  // An example's squared error at each level of pruning, and last at the root, by the trees that
  // left it out.
  std::array<double, kPruningLevels + 1> errorsOf(const std::vector<Draft>& drafts, size_t i) {
    const size_t row = places_[i];
    // A filled hole would betray the target, which helped to fill it. So another row's cell is
    // used.
    Inputs inputs = examples_.inputs[i];
    const uint32_t known = knownLanes(row);
    for (size_t lane = 0; lane < kTreeInputs; lane++) {
      if ((known >> lane & 1) == 0) inputs[lane] = examples_.inputs[(i + 1) % places_.size()][lane];
    }
    const size_t width = std::max<size_t>(examples_.targetLabels, 1);
    predicted_.assign((kPruningLevels + 1) * width, 0);
    const double weight = 1.0 * kFolds / drafts.size();
    for (size_t t = growth_.given.foldOf(row); t < drafts.size(); t += kFolds) {
      const Node* node = drafts[t].data();
      for (size_t level = kPruningLevels + 1; level-- > 0;) {
        while (level < kPruningLevels && node->left != 0 &&
               node->rows.size() >= kLeastForked << level) {
          node = &drafts[t][node->left + (node->test.sendsRight(inputs[node->test.lane]) ? 1 : 0)];
        }
        double* sums = &predicted_[level * width];
        if (examples_.targetLabels == 0) {
          *sums += weight * leafOf(*node).mean();
        } else {
          leafOf(*node).eachLabel(
              [=](size_t label, float share) { sums[label] += weight * share; });
        }
      }
    }
    std::array<double, kPruningLevels + 1> errors{};
    for (size_t level = 0; level < errors.size(); level++) {
      double* sums = &predicted_[level * width];
      examples_.targetLabels == 0 ? * sums -= examples_.targets[i] : sums[examples_.targets[i]]--;
      errors[level] = std::inner_product(sums, sums + width, sums, 0.0);
    }
    return errors;
  }

  // Trees that do not clearly beat their root would only remember their rows, so they lose all
  // forks.
  size_t chooseLeastForked(const std::vector<Draft>& drafts) {
    std::vector<std::pair<int, size_t>> byHoles;
    for (size_t i = 0; i < places_.size() && byHoles.size() < 4 * kPruningRows; i++) {
      if (!growth_.given.isCopy(places_[i]))
        byHoles.emplace_back(-std::popcount(knownLanes(places_[i])), i);
    }
    std::sort(byHoles.begin(), byHoles.end());
    byHoles.resize(std::min(byHoles.size(), kPruningRows));
    std::array<double, kPruningLevels> gains{};
    std::array<double, kPruningLevels> squares{};
    for (const auto& [known, i] : byHoles) {
      const auto errors = errorsOf(drafts, i);
      for (size_t level = 0; level < kPruningLevels; level++) {
        const double gain = errors.back() - errors[level];
        gains[level] += gain;
        squares[level] += gain * gain;
      }
    }
    const size_t best = std::max_element(gains.begin(), gains.end()) - gains.begin();
    const double standardError = std::sqrt(std::max(
        squares[best] - gains[best] * gains[best] / std::max<size_t>(byHoles.size(), 1), 0.0));
    return gains[best] > kLeastStandardErrors * standardError ? kLeastForked << best : SIZE_MAX;
  }

  void write(const Draft& nodes, std::vector<uint16_t>& words) const {
    const auto isFork = [this](const Node& node) {
      return node.left != 0 && node.rows.size() >= leastForked_;
    };
    std::vector<Fork> forks;
    std::vector<uint16_t> leaves(nodes[0].words.begin(), nodes[0].words.begin() + leafWords());
    std::vector<uint16_t> sets;
    std::map<std::vector<uint16_t>, size_t> setStarts;
    // Breadth first, so that the forks which all rows pass lie together.
    std::vector<size_t> order;
    if (isFork(nodes[0])) order.push_back(0);
    for (size_t i = 0; i < order.size(); i++) {
      const Node& node = nodes[order[i]];
      const double leftShare = std::rint(255.0 * nodes[node.left].rows.size() / node.rows.size());
      Fork& fork = forks.emplace_back();
      const auto [stored, isNew] = setStarts.emplace(node.test.set, sets.size());
      fork.cut = node.test.set.empty() ? node.test.cut : stored->second;
      fork.input = node.test.lane % columns_.size();
      fork.leftShare = static_cast<uint8_t>(leftShare);
      if (isNew) sets.insert(sets.end(), node.test.set.begin(), node.test.set.end());
      for (const size_t side : {0, 1}) {
        const Node& child = nodes[node.left + side];
        fork.child[side] =
            isFork(child) ? order.size() : Fork::kLeafBit + leaves.size() / leafWords();
        if (isFork(child)) {
          order.push_back(node.left + side);
        } else {
          leaves.insert(leaves.end(), child.words.begin(), child.words.begin() + leafWords());
        }
      }
    }
    words.push_back(forks.size());
    words.push_back(leaves.size() / leafWords());
    const auto* forkWords = reinterpret_cast<const uint16_t*>(forks.data());
    words.insert(words.end(), forkWords, forkWords + forks.size() * PredictingTree::kForkWords);
    words.insert(words.end(), leaves.begin(), leaves.end());
    words.insert(words.end(), sets.begin(), sets.end());
  }

  const Predictors& predictors_;
  const ColumnGrowth& growth_;
  const Profile& profile_;
  std::span<const uint32_t> columns_;
  Random random_;
  // Each example's row, and some rows that lack the column.
  std::vector<uint32_t> places_;
  std::vector<uint32_t> lacking_;
  Examples examples_;
  Splitter splitter_;
  // The examples of the tree that is growing, node by node.
  std::vector<uint32_t> rows_;
  size_t leastForked_ = kLeastForked;
  std::vector<uint32_t> rights_;
  // A count of rows, negated so that the commonest sort first, and its label.
  std::vector<std::pair<int32_t, size_t>> labels_;
  std::vector<double> predicted_;
};

}  // namespace

ColumnTrees growColumnTrees(const Predictors& predictors, const ColumnGrowth& growth) {
  return Grower(predictors, growth).grow();
}

}  // namespace eforest
