// Compiles a step and trains it, with no Python: a small network learns where a circle is.
//
//   cmake -S examples/cpp -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/train

#include <stepc/compiler.h>
#include <stepc/runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <iterator>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr int kBatch = 64;
constexpr int kSteps = 500;

constexpr std::string_view kStep = R"mlir(
train.state parameter @w1 : tensor<32x2xf32> = #train.normal<1.0>
train.state parameter @b1 : tensor<32xf32> = #train.normal<1.0>
train.state parameter @w2 : tensor<2x32xf32> = #train.normal<0.1>

train.step @train(%points: tensor<64x2xf32>, %labels: tensor<64xi64>) {
  %w1 = train.read @w1 : tensor<32x2xf32>
  %b1 = train.read @b1 : tensor<32xf32>
  %w2 = train.read @w2 : tensor<2x32xf32>
  %h = train.linear %points, %w1, %b1
      : (tensor<64x2xf32>, tensor<32x2xf32>, tensor<32xf32>) -> tensor<64x32xf32>
  %a = train.gelu %h : tensor<64x32xf32>
  %logits = train.linear %a, %w2 : (tensor<64x32xf32>, tensor<2x32xf32>) -> tensor<64x2xf32>
  %losses = train.cross_entropy %logits, %labels
      : (tensor<64x2xf32>, tensor<64xi64>) -> tensor<64xf32>
  %loss = train.reduce_mean %losses [0] : (tensor<64xf32>) -> tensor<f32>
  train.minimize %loss with adamw {lr = 2.0e-2} : tensor<f32>
  train.return %loss : tensor<f32>
}
)mlir";

template <typename Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

void check(stepc_error* error) {
  Owned<stepc_error> owned(error, stepc_error_destroy);
  if (error) throw std::runtime_error(stepc_error_message(error));
}

Owned<stepc_artifact> compile(std::string_view source) {
  auto print = [](void*, int32_t severity, const char* message) {
    if (severity != STEPC_REMARK) std::fprintf(stderr, "%s\n", message);
  };
  Owned<stepc_compiler> compiler(stepc_compiler_create(print, nullptr), stepc_compiler_destroy);
  stepc_output* output = nullptr;
  if (stepc_compiler_set_option(compiler.get(), "target", "cpu") != 0 ||
      stepc_compiler_compile(compiler.get(), source.data(), source.size(), "circle", &output) !=
          0) {
    throw std::runtime_error("the step did not compile");
  }
  Owned<stepc_output> bytes(output, stepc_output_destroy);
  stepc_artifact* artifact = nullptr;
  check(stepc_artifact_load(stepc_output_data(output), stepc_output_size(output), &artifact));
  return {artifact, stepc_artifact_destroy};
}

/// A step with its state: the parameters, and the moments and counters that the optimizer added.
class Trainer {
 public:
  explicit Trainer(const stepc_artifact* artifact) {
    stepc_executor* executor = nullptr;
    check(stepc_executor_create(artifact, /*options=*/nullptr, &executor));
    executor_.reset(executor);

    std::vector<stepc_buffer> buffers;
    for (size_t i = 0; i < stepc_artifact_tensor_count(artifact, STEPC_STATE); ++i) {
      auto& memory = states_.emplace_back(stepc_executor_state_bytes(executor, i));
      buffers.push_back({memory.data(), memory.size()});
      check(stepc_artifact_initialize_state(artifact, i, /*seed=*/0, buffers.back()));
    }
    check(stepc_executor_bind_state(executor, buffers.data(), buffers.size()));
  }

  /// Updates the state, and returns the loss.
  float step(std::vector<float>& points, std::vector<int64_t>& labels) {
    float loss = 0;
    stepc_buffer inputs[] = {{points.data(), points.size() * sizeof(float)},
                             {labels.data(), labels.size() * sizeof(int64_t)}};
    stepc_buffer result = {&loss, sizeof loss};
    check(stepc_executor_run(executor_.get(), inputs, std::size(inputs), &result, 1));
    return loss;
  }

 private:
  std::vector<std::vector<std::byte>> states_;
  Owned<stepc_executor> executor_{nullptr, stepc_executor_destroy};
};

void train() {
  Trainer trainer(compile(kStep).get());
  std::mt19937 random(0);
  std::uniform_real_distribution<float> coordinate(-1, 1);
  std::vector<float> points(2 * kBatch);
  std::vector<int64_t> labels(kBatch);
  for (int step = 0; step <= kSteps; ++step) {
    for (int i = 0; i < kBatch; ++i) {
      float x = points[2 * i] = coordinate(random);
      float y = points[2 * i + 1] = coordinate(random);
      labels[i] = x * x + y * y < 0.6f;
    }
    float loss = trainer.step(points, labels);
    if (step % 100 == 0) std::printf("step %3d  loss %.4f\n", step, loss);
  }
}

}  // namespace

int main() {
  try {
    train();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
