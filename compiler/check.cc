#include "compiler/check.h"

#include <optional>
#include <vector>

#include "interpreter/comparison.h"
#include "interpreter/interpreter.h"
#include "interpreter/seeded_data.h"
#include "interpreter/signature.h"

namespace stepc {

using namespace mlir;

namespace {

class Checker {
 public:
  Checker(Session& session, uint64_t seed) : session_(session), seed_(seed) {}

  /// Makes the program as it now is the one that later ones must agree with.
  FailureOr<std::string> rebase() {
    expected_.reset();
    if (std::optional<Obstacle> obstacle = findObstacle(session_.module())) {
      return "cannot be interpreted yet: " + obstacle->reason;
    }
    FailureOr<Signature> signature = signatureOf(session_.module());
    if (failed(signature)) return failure();
    data_ = seededData(*signature, seed_);
    expected_ = interpret(session_.module(), data_);
    if (!expected_) return failure();
    return std::string("runs, and is the reference from here on");
  }

  FailureOr<std::string> compare(StringRef pass) {
    if (!expected_) return rebase();
    FailureOr<std::vector<RankOutcome>> actual = interpret(session_.module(), data_);
    if (failed(actual)) return session_.fail("the program no longer runs after " + pass);
    if (std::optional<std::string> difference =
            findDifference(*expected_, *actual, Tolerance::ofNarrowestType(session_.module()))) {
      return session_.fail("the result differs after " + pass + ": " + *difference);
    }
    return std::string("keeps the result");
  }

 private:
  Session& session_;
  uint64_t seed_;
  std::vector<RankData> data_;
  std::optional<std::vector<RankOutcome>> expected_;
};

}  // namespace

LogicalResult check(Source source, const PipelineOptions& options, uint64_t seed,
                    const DiagnosticHandler& handler,
                    function_ref<void(StringRef, StringRef)> progress) {
  Session session(handler);
  if (failed(session.parse(source))) return failure();
  Checker checker(session, seed);
  LogicalResult ran =
      session.runPipeline(options, [&](StringRef pass, PipelineStage::Purpose purpose) {
        FailureOr<std::string> verdict =
            purpose == PipelineStage::Purpose::Completes ? checker.rebase() : checker.compare(pass);
        if (failed(verdict)) return Session::Next::Fail;
        progress(pass, *verdict);
        return Session::Next::Continue;
      });
  if (failed(ran)) return failure();
  std::optional<Obstacle> obstacle = findObstacle(session.module());
  return obstacle ? obstacle->report() : success();
}

}  // namespace stepc
