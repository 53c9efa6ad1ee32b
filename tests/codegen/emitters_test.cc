// Each schedule, on chosen and on random spaces.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/IR/Diagnostics.h"
#include "tests/codegen/harness.h"

namespace stepc::codegen {
namespace {

using llvm::formatv;

constexpr char kMulAdd[] = R"(
    %product = train.mul %a, %b : f32
    %y = train.add %product, %a : f32
    train.yield %y : f32)";

constexpr char kSoftmax[] = R"(
    %largest = train.fold max %a : f32
    %shifted = train.sub %a, %largest : f32
    %weight = train.exp %shifted : f32
    %total = train.fold sum %weight : f32
    %y = train.div %weight, %total : f32
    train.yield %y, %largest : f32, f32)";

Case softmax(Shape space, Shape reduced) {
  return {.space = std::move(space),
          .reduced = std::move(reduced),
          .inputs = {{}},
          .outputs = {{.overwrites = 0}, {.byRow = true}},
          .body = kSoftmax,
          .epsilons = 32};
}

Case folding(const char* reduction, const char* type, Shape space, int64_t axis) {
  return {.space = std::move(space),
          .reduced = {axis},
          .inputs = {{type}},
          .outputs = {{.type = type, .byRow = true}},
          .body = formatv("%y = train.fold {0} %a : {1}\ntrain.yield %y : {1}", reduction, type)};
}

TEST(Elementwise, EveryLengthOfTail) {
  std::vector<Case> cases = {{.space = {}, .inputs = {{}, {}}, .body = kMulAdd}};
  for (int64_t extent : llvm::seq<int64_t>(35)) {
    cases.push_back({.space = {extent}, .inputs = {{}, {}}, .body = kMulAdd});
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, BroadcastsAndTransposes) {
  std::vector<Case> cases;
  for (const Shape& strides : {Shape{0, 0}, {0, 1}, {1, 0}, {1, 37}, {2000, 3}}) {
    for (int64_t columns : {5, 64, 601}) {
      cases.push_back(
          {.space = {37, columns}, .inputs = {{}, {.strides = strides}}, .body = kMulAdd});
    }
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, SwapsInPlace) {
  expectMatchesReference(Case{.space = {203},
                              .inputs = {{}, {}},
                              .outputs = {{.overwrites = 0}, {.overwrites = 1}},
                              .body = "train.yield %b, %a : f32, f32"});
}

TEST(Elementwise, LooksUpWithClamping) {
  View indices = {.type = "i64", .fill = [](HostTensor& buffer, int64_t at) {
                    buffer.setReal(at, at % 5 == 0 ? (at % 2 - 0.5) * 1e30 : at % 13 - 2);
                  }};
  std::vector<Case> cases;
  for (const char* type : {"f32", "bf16", "i1", "i64"}) {
    for (const auto& [table, index] :
         {std::pair(Shape{45, 0, 1}, Shape{1, 0}), std::pair(Shape{1, 9, 0}, Shape{45, 1}),
          std::pair(Shape{45, 0, 1}, Shape{45, 1}), std::pair(Shape{1, 0, 9}, Shape{0, 0})}) {
      indices.strides = index;
      cases.push_back({.space = {11, 45},
                       .inputs = {{.type = type, .strides = table, .entries = 9}, indices},
                       .outputs = {{type}},
                       .body = formatv(R"(
          %y = train.lookup %a[%b] : !train.table<9, {0}>
          train.yield %y : {0})",
                                       type)});
    }
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, ComparesPositionsWithAnyI64) {
  View labels = {.type = "i64", .strides = {1, 0}, .fill = [](HostTensor& buffer, int64_t at) {
                   constexpr int64_t kBeyond = int64_t{1} << 32;
                   constexpr int64_t kLabels[] = {0,    5,           36,          -1,
                                                  -100, kBeyond + 5, 5 - kBeyond, kBeyond / 2 - 1};
                   buffer.setInteger(at, kLabels[at % std::size(kLabels)]);
                 }};
  std::vector<Case> cases;
  for (const char* comparison : {"eq", "lt", "ge"}) {
    for (int64_t offset : {int64_t{0}, (int64_t{1} << 31) - 38, (int64_t{1} << 31) - 9}) {
      cases.push_back({.space = {8, 37},
                       .inputs = {labels},
                       .outputs = {{"i1"}, {"i1"}},
                       .body = formatv(R"(
          %column = train.position [0, 1] + {1}
          %sum = train.position [9, 2]
          %labelled = train.compare {0} %column, %a : (i64, i64) -> i1
          %masked = train.compare {0} %sum, %column : (i64, i64) -> i1
          train.yield %labelled, %masked : i1, i1)",
                                       comparison, offset)});
    }
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, PeaksIgnoreNanAndNeverFall) {
  std::vector<Case> cases;
  for (const Shape& space : {Shape{}, {5}, {1003}, {37, 70}}) {
    for (double initial : {-1.0, 1e6}) {
      auto values = [](HostTensor& buffer, int64_t at) {
        buffer.setReal(at, at % 4 == 0 ? std::nan("") : -static_cast<double>(at * 37 % 1009));
      };
      auto start = [=](HostTensor& buffer, int64_t at) { buffer.setReal(at, initial); };
      cases.push_back(
          {.space = space,
           .inputs = {{.fill = values}, {.strides = Shape(space.size(), 0), .fill = start}},
           .outputs = {{.isPeak = true, .overwrites = 1}},
           .body = "%y = train.peak %a from %b\ntrain.yield %y : f32"});
    }
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, QuantizesWithATransposedCopyAndAPeak) {
  auto values = [](HostTensor& buffer, int64_t at) {
    buffer.setReal(at, (at * 37 % 1009 - 500) * 0.93);
  };
  std::vector<Case> cases;
  for (const Shape& space : {Shape{3, 5}, {16, 16}, {81, 300}, {130, 65}}) {
    for (const char* type : {"f8E4M3FN", "f8E5M2"}) {
      cases.push_back(
          {.space = space,
           .inputs = {{.type = "bf16", .fill = values}, {.strides = {0, 0}}},
           .outputs = {{type}, {type, {1, space[0]}}, {.isPeak = true, .overwrites = 1}},
           .body = formatv(R"(
          %wide = train.cast %a : (bf16) -> f32
          %y = train.cast %wide : (f32) -> {0}
          %amax = train.peak %wide from %b
          train.yield %y, %y, %amax : {0}, {0}, f32)",
                           type)});
    }
  }
  expectMatchesReference(cases);
}

TEST(Elementwise, StagesNarrowTilesInPlace) {
  View transposed = {"i16", {1, 75}};
  View overwriting = {.type = "i16", .strides = {1, 75}, .overwrites = 0};
  expectMatchesReference(Case{.space = {75, 277},
                              .inputs = {transposed, {"i16"}},
                              .outputs = {overwriting, {.type = "i16", .overwrites = 1}},
                              .body = "train.yield %b, %a : i16, i16"});
}

TEST(Reduction, ShiftsRowsInPlace) {
  auto counting = [](HostTensor& buffer, int64_t at) { buffer.setInteger(at, at * 37 % 1009); };
  std::vector<Case> cases;
  for (int64_t length : {1, 2, 3, 8, 33, 64, 100}) {
    for (int64_t axis : {0, 1}) {
      cases.push_back({.space = axis == 0 ? Shape{length, 9} : Shape{9, length},
                       .reduced = {axis},
                       .inputs = {{.fill = counting}},
                       .outputs = {{.overwrites = 0}, {.byRow = true}},
                       .body = R"(
          %next = train.next %a : f32
          %total = train.fold sum %next : f32
          %y = train.sub %next, %total : f32
          train.yield %y, %total : f32, f32)"});
    }
  }
  expectMatchesReference(cases);
}

TEST(Copy, MovesEveryType) {
  std::vector<Case> cases;
  for (const char* type : {"i1", "f16", "f32", "f64"}) {
    cases.push_back({.space = {3, 41, 70},
                     .inputs = {{type, {2870, 1, 41}}},
                     .outputs = {{type, {6000, 141, 1}}},
                     .isCopy = true});
  }
  expectMatchesReference(cases);
}

TEST(Reduction, SoftmaxInPlaceAlongAnyAxes) {
  expectMatchesReference({softmax({9, 1}, {1}), softmax({70, 4}, {1}), softmax({3, 4}, {1}),
                          softmax({5, 32}, {1}), softmax({5, 257}, {1}), softmax({2, 25013}, {1}),
                          softmax({33, 70}, {0}), softmax({3, 4500}, {0}), softmax({333}, {0}),
                          softmax({5, 7, 19}, {0, 2}), softmax({5, 7, 19}, {1}),
                          softmax({0, 7}, {1}), softmax({400, 400}, {0}),
                          softmax({400, 400}, {1})});
}

TEST(Reduction, LongRowIsNotKeptOverAnInputThatIsReadAgain) {
  Case test = softmax({2, 25013}, {1});
  test.body = R"(
      %weight = train.exp %a : f32
      %total = train.fold sum %weight : f32
      %share = train.div %weight, %total : f32
      %y = train.mul %share, %a : f32
      train.yield %y, %total : f32, f32)";
  expectMatchesReference(test);
}

TEST(Reduction, EveryFoldOfEveryType) {
  auto signs = [](HostTensor& buffer, int64_t at) { buffer.setInteger(at, at % 7 == 0 ? -1 : 1); };
  std::vector<Case> cases;
  for (int64_t axis : {0, 1}) {
    for (const char* type : {"f32", "f64", "f16", "bf16", "i8", "i16", "i32", "i64"}) {
      for (const char* reduction : {"sum", "max", "min", "product"}) {
        cases.push_back(folding(reduction, type, {19, 43}, axis));
      }
      cases.back().inputs[0].fill = signs;
    }
    for (const char* reduction : {"max", "min"})
      cases.push_back(folding(reduction, "i1", {3, 3}, axis));
  }
  expectMatchesReference(cases);
}

TEST(Reduction, MaxAndMinKeepNanWhereverItIs) {
  std::vector<Case> cases;
  for (int64_t axis : {0, 1}) {
    for (const char* reduction : {"max", "min"}) {
      cases.push_back(folding(reduction, "f32", {75, 75}, axis));
      cases.back().inputs[0].fill = [](HostTensor& buffer, int64_t at) {
        if (at % 76 == 3) buffer.setReal(at, std::nan(""));
      };
    }
  }
  expectMatchesReference(cases);
}

TEST(Reduction, LongSumsStayAccurate) {
  std::vector<Case> cases = {folding("sum", "f32", {300000}, 0),
                             folding("sum", "f32", {300000, 4}, 0)};
  for (Case& test : cases) {
    test.inputs[0].fill = [](HostTensor& buffer, int64_t at) { buffer.setReal(at, 0.1); };
    test.epsilons = 1;
  }
  expectMatchesReference(cases);
}

class RandomCases {
 public:
  /// Several phases, a position, and results of both kinds that overwrite inputs.
  Case launch() {
    Case test = randomSpace();
    View points = {"i32", injectiveStrides(test.space)};
    Shape rowShape = test.space;
    for (int64_t axis : test.reduced) rowShape[axis] = 1;
    View rows = {"i32", injectiveStrides(rowShape)};
    for (int64_t axis : test.reduced) rows.strides[axis] = 0;
    test.inputs = {points, {"i32", anyStrides(test.space)}, rows};
    points.overwrites = 0;
    rows.overwrites = 2;
    rows.byRow = true;
    test.outputs = {points, rows};
    Shape steps = anyStrides(test.space);
    auto fold = [&] { return below(4) == 0 ? "train.add %c," : "train.fold sum"; };
    bool folds = below(5) > 0;
    test.body = formatv(R"(
        %at = train.position [{0}] + 5
        %narrow = train.cast %at : (i64) -> i32
        %product = train.mul %a, %narrow : i32
        %dear = train.rem %product, %b : i32
        %first = {1} %dear : i32
        %mixed = train.xor %dear, %first : i32
        %second = {2} : i32
        %row = train.add %second, %c : i32
        %scaled = train.mul %mixed, %row : i32
        %y = train.add %scaled, %b : i32
        train.yield %y, %row : i32, i32)",
                        llvm::make_range(steps.begin(), steps.end()), folds ? fold() : "train.neg",
                        folds ? "train.fold max %mixed" : "train.neg %c");
    return test;
  }

  Case scatter() {
    Case test;
    while (test.space.empty()) test = randomSpace();
    test.reduced = {below(std::ssize(test.space))};
    test.scatter = below(2) ? "add" : "set";
    Shape target = test.space;
    target[test.reduced[0]] = 3;
    const char* type = below(2) ? "f32" : below(2) ? "bf16" : "i64";
    test.inputs = {{below(2) ? "i64" : "i8", anyStrides(test.space)},
                   {type, anyStrides(test.space)}};
    test.outputs = {{.type = type, .strides = injectiveStrides(target), .entries = 3}};
    return test;
  }

 private:
  int64_t below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Case randomSpace() {
    constexpr int64_t kExtents[] = {1, 2, 3, 4, 7, 8, 16, 19, 33, 70, 130};
    Case test;
    for (int64_t axis : llvm::seq(below(5))) {
      int64_t extent = kExtents[below(std::ssize(kExtents))];
      test.space.push_back(elementCount(test.space) * extent > 5000 ? 2 : extent);
      if (below(3) == 0) test.reduced.push_back(axis);
    }
    return test;
  }

  /// The axes in any order, at times with gaps.
  Shape injectiveStrides(llvm::ArrayRef<int64_t> shape) {
    Shape order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (below(2)) llvm::shuffle(order.begin(), order.end(), random_);
    Shape strides(shape.size());
    int64_t reach = 1;
    for (int64_t axis : order) {
      strides[axis] = reach + (below(4) == 0);
      reach = strides[axis] * shape[axis];
    }
    return strides;
  }

  Shape anyStrides(llvm::ArrayRef<int64_t> shape) {
    Shape strides = injectiveStrides(shape);
    for (int64_t& stride : strides) stride = below(3) == 0 ? 0 : stride;
    return strides;
  }

  std::mt19937 random_{7};
};

TEST(Random, Launches) {
  RandomCases random;
  std::vector<Case> cases(150);
  std::ranges::generate(cases, [&] { return random.launch(); });
  expectMatchesReference(cases);
}

TEST(Random, Scatters) {
  RandomCases random;
  std::vector<Case> cases(80);
  std::ranges::generate(cases, [&] { return random.scatter(); });
  for (int64_t tokens : {0, 50}) {
    cases.push_back({.space = {tokens, 203},
                     .reduced = {0},
                     .inputs = {{"i64", {1, 0}}, {}},
                     .outputs = {{.entries = 3}},
                     .scatter = "add"});
  }
  expectMatchesReference(cases);
}

TEST(Code, CommandsThatDoTheSameShareAKernel) {
  auto module = buildModule({{.space = {6, 8}, .inputs = {{}, {}}, .body = kMulAdd},
                             {.space = {2, 1, 24}, .inputs = {{}, {}}, .body = kMulAdd},
                             {.space = {6, 8}, .inputs = {{}, {"f32", {0, 1}}}, .body = kMulAdd},
                             {.space = {6, 8}, .inputs = {{}}, .isCopy = true}});
  llvm::FailureOr<CpuCode> code = generateCpuCode(*module, CpuTarget::host());
  ASSERT_TRUE(llvm::succeeded(code));
  EXPECT_EQ(code->kernels.size(), 2u);
  EXPECT_EQ(code->kernelOf.size(), 3u);
}

TEST(Code, IsTheSameWithAndWithoutThreads) {
  RandomCases random;
  std::vector<Case> cases(20);
  std::ranges::generate(cases, [&] { return random.launch(); });
  auto module = buildModule(cases);
  llvm::FailureOr<CpuCode> parallel = generateCpuCode(*module, CpuTarget::host());
  testContext().disableMultithreading();
  llvm::FailureOr<CpuCode> serial = generateCpuCode(*module, CpuTarget::host());
  testContext().enableMultithreading();
  ASSERT_TRUE(llvm::succeeded(parallel) && llvm::succeeded(serial));
  EXPECT_TRUE(parallel->object == serial->object);
}

TEST(Code, InstallsNoSignalHandlers) {
  expectMatchesReference(softmax({5, 7}, {1}));
  for (int signal : {SIGINT, SIGTERM, SIGUSR2}) {
    struct sigaction action = {};
    ASSERT_EQ(sigaction(signal, nullptr, &action), 0);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) << signal;
  }
}

TEST(Code, UnknownTargetIsAnError) {
  auto module = buildModule(softmax({5, 7}, {1}));
  std::string message;
  mlir::ScopedDiagnosticHandler handler(
      &testContext(), [&](mlir::Diagnostic& diagnostic) { message = diagnostic.str(); });
  EXPECT_TRUE(llvm::failed(generateCpuCode(*module, {"z80", {}})));
  EXPECT_EQ(message, "unknown processor 'z80'");
  EXPECT_TRUE(llvm::failed(generateCpuCode(*module, {"x86-64", {"neon"}})));
  EXPECT_EQ(message, "unknown processor feature 'neon'");
}

}  // namespace
}  // namespace stepc::codegen
