// Link profiles, and the step times that are predicted from them.

#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "llvm/Support/Error.h"
#include "passes/cost/link_profile.h"
#include "passes/cost/timeline.h"

namespace stepc {
namespace {

using testing::HasSubstr;

/// One flop takes a second. An allreduce takes one, and another for each byte up to 10.
constexpr const char* kProfile = R"({"name": "slow", "ranks": 2, "flops_per_second": 1,
    "allreduce": [{"bytes": 0, "seconds": 1}, {"bytes": 10, "seconds": 11},
                  {"bytes": 20, "seconds": 16}]})";

LinkProfile load(const std::string& source) { return llvm::cantFail(LinkProfile::load(source)); }

std::string errorOf(const std::string& source) {
  llvm::Expected<LinkProfile> profile = LinkProfile::load(source);
  return profile ? "" : toString(profile.takeError());
}

std::string withSamples(const std::string& first, const std::string& second) {
  return R"({"name": "", "ranks": 2, "allreduce": [{)" + first + "}, {" + second + "}]}";
}

std::string fileOf(const std::string& text) {
  std::string path = testing::TempDir() + "link.json";
  std::ofstream(path) << text;
  return path;
}

TEST(LinkProfile, InterpolatesAndKeepsTheLastRate) {
  LinkProfile link = load(kProfile);
  for (auto [bytes, seconds] : {std::pair(0, 1), {4, 5}, {10, 11}, {12, 12}, {20, 16}, {40, 26}}) {
    EXPECT_DOUBLE_EQ(link.allreduceSeconds(bytes, 2), seconds) << bytes << " bytes";
  }
}

TEST(LinkProfile, ScalesLatencyAsATreeAndBytesAsARing) {
  LinkProfile link = load(kProfile);
  EXPECT_EQ(link.allreduceSeconds(10, 1), 0);
  EXPECT_DOUBLE_EQ(link.allreduceSeconds(10, 4), 2 + 15);
}

TEST(LinkProfile, NeverMakesALargerMessageQuicker) {
  LinkProfile link =
      load(withSamples(R"("bytes": 8, "seconds": 2)", R"("bytes": 16, "seconds": 1)"));
  for (int64_t bytes : {0, 8, 16, 1000}) EXPECT_DOUBLE_EQ(link.allreduceSeconds(bytes, 2), 2);
}

TEST(LinkProfile, ShippedOnesLoadByNameAndFromTheirJson) {
  EXPECT_EQ(load("").name, shippedLinkProfiles().front().name);
  for (const LinkProfile& shipped : shippedLinkProfiles()) {
    EXPECT_EQ(load(shipped.name).toJson(), shipped.toJson());
    EXPECT_EQ(load(shipped.toJson()).toJson(), shipped.toJson());
  }
}

TEST(LinkProfile, ReadsAFileWithAByteOrderMark) {
  EXPECT_EQ(load(fileOf(std::string("\xEF\xBB\xBF") + kProfile + "\r\n")).name, "slow");
}

TEST(LinkProfile, SaysWhatIsWrong) {
  EXPECT_THAT(errorOf("ethernet"), HasSubstr("ethernet-10g"));
  EXPECT_THAT(errorOf(fileOf("{")), HasSubstr("link.json' is not a link profile"));
  EXPECT_THAT(errorOf(R"({"name": "", "allreduce": []})"), HasSubstr("ranks"));
  EXPECT_THAT(errorOf(R"({"name": "", "ranks": 2, "allreduce": []})"), HasSubstr("two samples"));
  EXPECT_THAT(errorOf(withSamples(R"("bytes": 8, "seconds": 1)", R"("bytes": 8, "seconds": 2)")),
              HasSubstr("sizes must rise"));
  EXPECT_THAT(errorOf(withSamples(R"("bytes": 0, "seconds": 0)", R"("bytes": 8, "seconds": 2)")),
              HasSubstr("times be positive"));
}

Timeline::Collective collective(int64_t bytes, double start, double wait, int64_t started) {
  return {bytes, "data", 2, {.flops = start}, {.flops = wait}, started};
}

Prediction predictFor(std::vector<Timeline::Collective> collectives) {
  return predict({std::move(collectives), {.flops = 20}}, load(kProfile));
}

TEST(Prediction, ExposesWhatComputationDoesNotCover) {
  Prediction prediction = predictFor({collective(4, 2, 2, 1)});
  EXPECT_DOUBLE_EQ(prediction.computeSeconds, 20);
  EXPECT_DOUBLE_EQ(prediction.communicationSeconds, 5);
  EXPECT_DOUBLE_EQ(prediction.exposedSeconds, 5);
  EXPECT_DOUBLE_EQ(predictFor({collective(4, 2, 5, 1)}).exposedSeconds, 2);
  EXPECT_DOUBLE_EQ(predictFor({collective(4, 2, 9, 1)}).exposedSeconds, 0);
}

// The link is busy from 0 to 5 and from 5 to 10, and the second is needed at 7.
TEST(Prediction, QueuesCollectivesOnTheLink) {
  EXPECT_DOUBLE_EQ(predictFor({collective(4, 0, 6, 2), collective(4, 1, 7, 2)}).exposedSeconds, 3);
}

TEST(Prediction, DelaysLaterStartsByEarlierWaits) {
  EXPECT_DOUBLE_EQ(predictFor({collective(4, 0, 0, 1), collective(4, 3, 4, 2)}).exposedSeconds, 9);
}

}  // namespace
}  // namespace stepc
