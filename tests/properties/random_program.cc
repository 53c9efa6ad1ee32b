#include "tests/properties/random_program.h"

#include <set>
#include <vector>

#include "tests/properties/random_ops.h"

namespace stepc::properties {
namespace {

using State = StepWriter::State;

constexpr Range kGradient = {10};

int64_t stagesOf(uint64_t seed) { return 2 + static_cast<int64_t>(seed % 3); }

class ProgramWriter {
 public:
  ProgramWriter(uint64_t seed, bool smooth) : step_(seed, smooth), ops_(step_) {
    ranks_ = step_.anyOf({1, 1, 2, 2, 2, 3, 4});
    microBatches_ = step_.anyOf({1, 1, 1, 2, 3});
    // Only the data axis can be reduced over in a step that accumulates.
    hasModelAxis_ = ranks_ < 3 && microBatches_ == 1 && step_.oneIn(4);
    hasCollectives_ = hasModelAxis_ || step_.oneIn(2);
  }

  RandomProgram write() {
    writeOps(step_.anyOf({2, 4, 8, 12, 20, 30}));
    if (step_.isSmooth() || !step_.oneIn(3)) train();
    return finish();
  }

  RandomProgram writeLayered(int64_t stages) {
    hasModelAxis_ = hasCollectives_ = false;
    microBatches_ = step_.anyOf({1, 2, 3, 5});
    writeLayers(stages);
    train();
    return finish();
  }

 private:
  RandomProgram finish() {
    writeCommits();
    for (const Tensor& unused : step_.unused()) {
      if (!step_.oneIn(4)) results_.push_back(unused);
    }
    for (int64_t more = step_.below(3); more > 0; --more) results_.push_back(step_.pickAny());
    std::string mesh = hasModelAxis_ ? text("train.mesh data = {0}, model = 2\n", ranks_) : "";
    return {mesh + step_.finish(results_), anyOptions()};
  }

  Options anyOptions() {
    Options options = {{"ranks", std::to_string(ranks_ * (hasModelAxis_ ? 2 : 1))},
                       {"accumulate", std::to_string(microBatches_)}};
    if (step_.oneIn(2)) options["bucket-count"] = step_.anyOf({"1", "2", "3"});
    if (step_.oneIn(3)) options["combine"] = "average";
    return options;
  }

  void writeOps(int64_t count) {
    for (; count > 0; --count) {
      if (hasCollectives_ && step_.oneIn(5)) {
        writeCollective();
      } else {
        ops_.writeOne();
      }
    }
  }

  void writeLayers(int64_t stages) {
    int64_t width = step_.anyOf({2, 3, 4, 5});
    int64_t depth = step_.anyOf({1, 2});
    bool isMarked = step_.oneIn(2);
    std::vector<Tensor> chain = {step_.input({step_.anyOf({2, 3}), width}, step_.real())};
    std::vector<Tensor> weights;
    auto anyOf = [&](const std::vector<Tensor>& all) { return all[step_.below(std::ssize(all))]; };
    for (int64_t layer = 0; layer < stages * depth; ++layer) {
      Tensor x = chain.back();
      x.range = {4};
      if (isMarked && layer > 0 && layer % depth == 0) {
        x = step_.define("next_stage " + x.name + " : " + x.type(), {x})[0];
      }
      weights.push_back(layer > 0 && step_.oneIn(4)
                            ? anyOf(weights)
                            : step_.state("parameter", {width, width}, step_.real()).value);
      x = step_.apply("tanh {0}", step_.apply("matmul {0}, {1}", {x, weights.back()}, x), x);
      if (step_.oneIn(3)) x = step_.apply("add {0}, {1}", {x, anyOf(chain)}, x);
      chain.push_back(x);
      step_.offer(x);
      writeOps(step_.below(4));
    }
    lossTerms_.push_back(chain.back());
  }

  Tensor allreduce(const std::string& reduction, Tensor x, const std::string& axis) {
    if (reduction == "sum") x.range = {x.range.bound * 4};
    return step_.define(
        text("allreduce {0} {1} over \"{2}\" : {3}", reduction, x.name, axis, x.type()), {x})[0];
  }

  void writeCollective() {
    std::string axis = hasModelAxis_ && step_.oneIn(2) ? "model" : "data";
    if (step_.oneIn(6)) {
      return step_.offer(
          step_.define(text("axis_index \"{0}\" : tensor<i64>", axis), {{"", {}, "i64", {}}})[0]);
    }
    Tensor x = step_.pick(step_.oneIn(8) ? "i64" : step_.real());
    for (int64_t times = step_.anyOf({1, 1, 1, 2}); times > 0; --times) {
      Tensor total = allreduce(step_.anyOf({"sum", "sum", "sum", "max", "min"}), x, axis);
      // A collective has no gradient.
      step_.offer(step_.define("stop_gradient " + total.name + " : " + x.type(), {total})[0]);
    }
  }

  Tensor writeLoss() {
    std::vector<Tensor> terms = {step_.pick(step_.real()), step_.pick(step_.real())};
    llvm::append_range(terms, lossTerms_);
    for (const Tensor& unused : step_.unused()) {
      if (unused.element == step_.real() && !step_.oneIn(4)) terms.push_back(unused);
    }
    Tensor loss = step_.scalar(0, step_.real());
    loss.range = kGradient;
    for (Tensor term : terms) {
      if (step_.oneIn(2)) term = step_.apply("sin {0}", term, term);
      std::string reduce = term.size() > 20 ? "reduce_mean {0} " : "reduce_sum {0} ";
      if (term.rank() > 0) term = step_.apply(reduce + listOf(allAxes(term.rank())), term, loss);
      loss = step_.apply("add {0}, {1}", {loss, term}, loss);
    }
    return loss;
  }

  void train() {
    step_.state("parameter", step_.anyShape(), step_.real());
    writeOps(3);
    Tensor loss = writeLoss();
    results_.push_back(loss);
    std::vector<State> parameters;
    std::vector<Tensor> values;
    for (const State& state : step_.states()) {
      if (state.kind != "parameter") continue;
      parameters.push_back(state);
      values.push_back({state.value.name, state.value.shape, state.value.element, kGradient});
    }
    std::vector<Tensor> gradients =
        step_.define(text("grad {0} wrt {1} : {2}, {3}", loss.name, namesOf(values), loss.type(),
                          typesOf(values)),
                     values);
    rate_ = step_.state("setting", {}, step_.real()).value;
    if (step_.oneIn(4)) clip(gradients);
    for (auto [parameter, gradient] : llvm::zip(parameters, gradients)) update(parameter, gradient);
    for (const Tensor& gradient : gradients) {
      if (step_.oneIn(3)) step_.offer(gradient);
    }
    writeOps(step_.below(6));
  }

  void clip(std::vector<Tensor>& gradients) {
    Tensor norm{"", {}, step_.real(), kGradient};
    norm = step_.define(
        text("global_norm {0} : ({1}) -> {2}", namesOf(gradients), typesOf(gradients), norm.type()),
        {norm})[0];
    results_.push_back(norm);
    norm = step_.apply("add {0}, {1}", {norm, rate_}, norm);
    for (Tensor& gradient : gradients) {
      gradient = step_.apply("div {0}, {1}", {gradient, norm}, gradient);
    }
  }

  void update(const State& parameter, Tensor gradient) {
    const Tensor& value = parameter.value;
    if (hasCollectives_ && step_.oneIn(4)) gradient = allreduce("sum", gradient, "data");
    std::vector<State> states = {parameter};
    auto add = [&](const Shape& shape) {
      states.push_back(step_.state("optimizer", shape, value.element, /*offered=*/false));
      return states.back().value;
    };
    std::string syntax;
    if (step_.oneIn(2)) {
      Tensor average = add(value.shape);
      Tensor squares = add(value.shape);
      syntax = text(
          "adamw {0}, {1} moments {2}, {3} count {4} lr {5} betas {5}, {5} eps {5} "
          "weight_decay {5} : {6}, {7}, {7}",
          value.name, gradient.name, average.name, squares.name, add({}).name, rate_.name,
          value.type(), rate_.type());
    } else if (step_.oneIn(2)) {
      syntax = text(
          "sgd {0}, {1} lr {2} weight_decay {2} velocity {3} momentum {2} : "
          "({4}, {4}, {5}, {5}, {4}, {5}) -> ({4}, {4})",
          value.name, gradient.name, rate_.name, add(value.shape).name, value.type(), rate_.type());
    } else {
      syntax = text("sgd {0}, {1} lr {2} weight_decay {2} : ({3}, {3}, {4}, {4}) -> {3}",
                    value.name, gradient.name, rate_.name, value.type(), rate_.type());
    }
    std::vector<Tensor> next;
    for (const State& state : states)
      next.push_back({"", state.value.shape, value.element, kGradient});
    next = step_.define(syntax, next);
    for (auto [state, tensor] : llvm::zip(states, next)) commit(state, tensor);
    if (step_.oneIn(3)) step_.offer(next.front());
    if (step_.oneIn(5)) results_.push_back(step_.oneIn(2) ? value : next.front());
  }

  void commit(const State& state, const Tensor& value) {
    committed_.insert(state.symbol);
    step_.define(text("commit {0} = {1} : {2}", state.symbol, value.name, value.type()), {});
  }

  void writeCommits() {
    for (const State& state : std::vector(step_.states())) {
      if (committed_.contains(state.symbol) || step_.oneIn(4)) continue;
      // Only a buffer may differ between the shares of the batch.
      if (state.kind != "buffer" && ranks_ * microBatches_ > 1) continue;
      const Tensor& old = state.value;
      if (step_.oneIn(4)) {
        State twin = step_.state("buffer", old.shape, old.element);
        commit(twin, old);
        commit(state, twin.value);
      } else {
        commit(state, step_.obtain(old.shape, old.element));
      }
    }
    for (int64_t more = step_.below(3); more > 0; --more) {
      Tensor value = step_.pickAny();
      State state = step_.state("buffer", value.shape, value.element);
      if (value.element != "i1" && step_.oneIn(2)) {
        value = step_.apply("add {0}, {1}", {state.value, value}, value);
      }
      commit(state, value);
    }
  }

  StepWriter step_;
  RandomOps ops_;
  int64_t ranks_;
  int64_t microBatches_;
  bool hasModelAxis_;
  bool hasCollectives_;
  /// Serves as every setting of the optimizers.
  Tensor rate_;
  /// What the loss must depend on.
  std::vector<Tensor> lossTerms_;
  std::set<std::string> committed_;
  std::vector<Tensor> results_;
};

}  // namespace

RandomProgram randomProgram(uint64_t seed, bool smooth) {
  return ProgramWriter(seed, smooth).write();
}

RandomProgram randomLayeredProgram(uint64_t seed) {
  // Stages and precision are chosen before there are kernels.
  for (uint64_t attempt = seed;; attempt += uint64_t{1} << 32) {
    RandomProgram program = ProgramWriter(attempt, /*smooth=*/false).writeLayered(stagesOf(seed));
    if (!llvm::StringRef(program.source).contains("train.kernel")) return program;
  }
}

Options spread(Options options, uint64_t seed) {
  options["ranks"] = std::to_string(stagesOf(seed) * std::stoll(options["ranks"]));
  options["stages"] = std::to_string(stagesOf(seed));
  options["schedule"] = seed % 4 == 0 ? "f-then-b" : "1f1b";
  options["shard-optimizer"] = seed % 5 < 3 ? "true" : "false";
  return options;
}

Options randomPrecision(uint64_t seed) {
  StepWriter random(~seed, /*smooth=*/false);
  Options options;
  if (random.oneIn(3)) {
    options = {{"fp8", random.anyOf({"delayed", "delayed", "current"})}, {"fp8-history", "4"}};
    if (random.oneIn(2)) return options;
  }
  options["amp"] = random.anyOf({"bf16", "f16"});
  options["amp-level"] = random.anyOf({"OD", "O1", "O2", "O2"});
  options["amp-promote"] = random.anyOf({"true", "false"});
  options["amp-gradients"] = random.anyOf({"f32", "low"});
  // A gradient that overflowed could be returned, and NaN agrees with nothing.
  options["amp-init-scale"] = "2";
  return options;
}

}  // namespace stepc::properties
