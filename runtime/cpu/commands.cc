#include "runtime/cpu/commands.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"
#include "runtime/cpu/attention/command.h"
#include "runtime/cpu/matmul.h"
#include "runtime/device/faults.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

template <typename Body>
std::unique_ptr<Command> makeCommand(Body body) {
  struct BodyCommand final : Command {
    explicit BodyCommand(Body body) : body(std::move(body)) {}
    absl::Status run(Frame& frame) override { return body(frame); }
    Body body;
  };
  return std::make_unique<BodyCommand>(std::move(body));
}

/// Divides a copy or a fill among the threads, in whole cache lines.
class ByteRanges {
 public:
  ByteRanges(ThreadPool& pool, int64_t bytes)
      : pool_(pool),
        bytes_(bytes),
        lines_((bytes + kLine - 1) / kLine),
        parts_(pool.partsFor(lines_, bytes / kBytesPerNanosecond)) {}

  template <typename Body>
  void forEach(const Body& body) const {
    if (bytes_ == 0) return;
    pool_.forRanges(lines_, parts_, [&](int64_t begin, int64_t end) {
      body(begin * kLine, std::min(end * kLine, bytes_) - begin * kLine);
    });
  }

 private:
  static constexpr int64_t kLine = 64;
  static constexpr int64_t kBytesPerNanosecond = 32;

  ThreadPool& pool_;
  int64_t bytes_;
  int64_t lines_;
  int parts_;
};

}  // namespace

CommandBuilder::Result CommandBuilder::build(Commands rest) {
  following_ = rest.subspan(1);
  return artifact::visit(rest.front()->action, [&](const auto& action) { return build(action); });
}

CommandBuilder::Result CommandBuilder::build(const artifact::LaunchT& launch) {
  const artifact::KernelT& kernel = *context_.artifact.kernels[launch.kernel];
  STEPC_ASSIGN_OR_RETURN(KernelFunction * function, kernels_.find(kernel.symbol));
  return makeCommand([&pool = pool_, function, items = kernel.items,
                      parts = pool_.partsFor(kernel.items, kernel.nanoseconds),
                      addresses = std::span(launch.operands),
                      operands = std::vector<void*>(launch.operands.size())](Frame& frame) mutable {
    for (size_t i = 0; i < addresses.size(); ++i) {
      // Storing only what changed leaves the table in the other cores' caches.
      if (void* operand = frame.resolve(addresses[i]); operands[i] != operand)
        operands[i] = operand;
    }
    if (items == 0) return absl::OkStatus();
    pool.forRanges(items, parts,
                   [&](int64_t begin, int64_t end) { function(operands.data(), begin, end); });
    return absl::OkStatus();
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::MatmulT& matmul) {
  STEPC_ASSIGN_OR_RETURN(std::unique_ptr<Product> product, prepareProduct(matmul, pool_));
  scratchBytes_ = std::max(scratchBytes_, product->scratchBytes());
  return makeCommand([&matmul, product = std::move(product),
                      updated = statesUpdatedNext(context_.artifact, following_)](Frame& frame) {
    NeededNext neededNext;
    for (size_t i = 0; i < updated.size(); ++i) {
      const Buffer& state = frame.spaces[static_cast<size_t>(artifact::Space::State)][updated[i]];
      neededNext[i] = {static_cast<const std::byte*>(state.data), state.bytes};
    }
    return product->run({.lhs = frame.resolve(matmul.lhs->address),
                         .rhs = frame.resolve(matmul.rhs->address),
                         .out = frame.resolve(matmul.out->address),
                         .bias = frame.resolve(matmul.bias),
                         .lhsScale = frame.resolve(matmul.lhs_scale),
                         .rhsScale = frame.resolve(matmul.rhs_scale),
                         .preActivation = frame.resolve(matmul.pre_activation),
                         .neededNext = neededNext},
                        frame.scratch);
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::AttentionT& action) {
  STEPC_ASSIGN_OR_RETURN(int lanes, productLanes());
  auto command = std::make_unique<attention::AttentionCommand>(action, lanes, pool_);
  scratchBytes_ = std::max(scratchBytes_, command->scratchBytes());
  return command;
}

CommandBuilder::Result CommandBuilder::build(const artifact::CopyT& copy) {
  return makeCommand([&copy, ranges = ByteRanges(pool_, copy.bytes)](Frame& frame) {
    const std::byte* from = frame.resolve(*copy.source);
    std::byte* to = frame.resolve(*copy.destination);
    ranges.forEach([=](int64_t at, int64_t bytes) { std::memcpy(to + at, from + at, bytes); });
    return absl::OkStatus();
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::ZeroT& zero) {
  return makeCommand([&zero, ranges = ByteRanges(pool_, zero.bytes)](Frame& frame) {
    std::byte* to = frame.resolve(*zero.destination);
    ranges.forEach([=](int64_t at, int64_t bytes) { std::memset(to + at, 0, bytes); });
    return absl::OkStatus();
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::ShardT& shard) {
  artifact::Coordinate own = artifact::coordinateOf(context_.artifact, context_.rank, shard.axis);
  artifact::Piece piece = artifact::pieceOf(shard.count, own.size, own.position);
  int64_t width = artifact::elementBytes(shard.type);
  return makeCommand(
      [&shard, piece, width, ranges = ByteRanges(pool_, piece.count * width)](Frame& frame) {
        const std::byte* from = frame.resolve(*shard.whole) + piece.begin * width;
        std::byte* to = frame.resolve(*shard.piece);
        ranges.forEach([=](int64_t at, int64_t bytes) { std::memcpy(to + at, from + at, bytes); });
        std::fill(to + piece.count * width, to + piece.size * width, std::byte{0});
        return absl::OkStatus();
      });
}

CommandBuilder::Result CommandBuilder::buildCommunication() {
  return makeCommand([&collectives = context_.collectives](Frame& frame) {
    return collectives.startNext(
        [&](const artifact::Address& address) { return frame.resolve(address); });
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::WaitT& wait) {
  return makeCommand([&wait, &collectives = context_.collectives](Frame& frame) {
    return collectives.wait(artifact::completionIn(frame.task, wait));
  });
}

CommandBuilder::Result CommandBuilder::build(const artifact::ReportFaultT& report) {
  return makeCommand([&report, &artifact = context_.artifact](Frame& frame) {
    int64_t code = 0;
    std::memcpy(&code, frame.resolve(*report.code), sizeof code);
    frame.fault.Update(decodeFault(code, report, artifact));
    return absl::OkStatus();
  });
}

}  // namespace stepc::cpu
