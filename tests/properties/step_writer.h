// Writes the text of a train.step, with seeded random choices of shapes and operands.

#ifndef STEPC_TESTS_PROPERTIES_STEP_WRITER_H_
#define STEPC_TESTS_PROPERTIES_STEP_WRITER_H_

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "dialects/support/shape.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc::properties {

/// What is known of a value, so that rounding cannot make two right answers differ much.
struct Range {
  /// A rough bound on the magnitudes.
  double bound = 1;
  /// Whether every implementation gives the same bits. Only such values may meet a discontinuity.
  bool isExact = false;
};

struct Tensor {
  std::string name;
  Shape shape;
  std::string element;
  Range range;

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const { return elementCount(shape); }
  std::string type() const;
};

template <typename... Arguments>
std::string text(const char* format, const Arguments&... arguments) {
  return llvm::formatv(/*Validate=*/false, format, arguments...);
}

Shape allAxes(int64_t rank);

/// `[1, 2, 3]`
std::string listOf(llvm::ArrayRef<int64_t> numbers);
/// The tensors' names, or their types, between commas.
std::string namesOf(llvm::ArrayRef<Tensor> tensors);
std::string typesOf(llvm::ArrayRef<Tensor> tensors);

class StepWriter {
 public:
  struct State {
    std::string kind;
    std::string symbol;
    Tensor value;
  };

  StepWriter(uint64_t seed, bool smooth);

  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  bool oneIn(int64_t count) { return below(count) == 0; }
  template <typename T>
  T anyOf(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  /// The float type that this step computes in.
  const std::string& real() const { return real_; }
  bool isSmooth() const { return isSmooth_; }
  int64_t anyExtent();
  Shape anyShape();
  Shape anyPermutation(int64_t rank);
  /// A shape that broadcasts to `shape`.
  Shape shrink(llvm::ArrayRef<int64_t> shape, bool mayDropAxes = true);
  bool fits(llvm::ArrayRef<int64_t> shape) const { return elementCount(shape) <= maxElements_; }

  /// An earlier value, more often a recent one, or else a new input, state or constant.
  Tensor pick(const std::string& element, int64_t minimumRank = 0);
  Tensor pickAny(int64_t minimumRank = 0);
  /// A value of this type, made if need be from views of an earlier one.
  Tensor obtain(llvm::ArrayRef<int64_t> shape, const std::string& element, bool exact = false);

  Tensor input(llvm::ArrayRef<int64_t> shape, const std::string& element);
  Tensor constant(llvm::ArrayRef<int64_t> shape, const std::string& element);
  Tensor scalar(int64_t value, const std::string& element);
  State state(const std::string& kind, llvm::ArrayRef<int64_t> shape, const std::string& element,
              bool offered = true);

  /// Writes `train.SYNTAX : (operand types) -> result type`, with the operands in place of `{0}`,
  /// `{1}` and so on. The result's name is ignored.
  Tensor apply(const std::string& syntax, llvm::ArrayRef<Tensor> operands, Tensor result);
  /// Writes `train.SYNTAX`, which ends with its own types.
  std::vector<Tensor> define(const std::string& syntax, std::vector<Tensor> results);
  Tensor view(const std::string& syntax, const Tensor& input, llvm::ArrayRef<int64_t> shape);
  /// Lets later ops use the value, which is first squashed if it may be large.
  void offer(Tensor value);

  const std::vector<State>& states() const { return states_; }
  const std::vector<Tensor>& inputs() const { return inputs_; }
  /// The offered values that nothing uses yet.
  std::vector<Tensor> unused() const;
  std::string finish(llvm::ArrayRef<Tensor> results);

 private:
  const Tensor* find(llvm::function_ref<bool(const Tensor&)> matches);
  Tensor source(llvm::ArrayRef<int64_t> shape, const std::string& element);

  std::mt19937_64 engine_;
  bool isSmooth_;
  std::string real_;
  int64_t maxElements_;
  bool hasEmptyTensors_;
  /// If not 0, nearly every axis has this extent, and so almost any value could take another's
  /// place.
  int64_t commonExtent_;
  std::vector<Tensor> offered_;
  std::vector<Tensor> inputs_;
  std::vector<State> states_;
  std::string body_;
  int valueCount_ = 0;
};

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_STEP_WRITER_H_
