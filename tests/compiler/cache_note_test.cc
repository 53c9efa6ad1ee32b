#include "compiler/cache_note.h"

#include <cstdlib>
#include <string>

#include "compiler/compiler.h"
#include "gtest/gtest.h"
#include "runtime/artifact/format.h"

namespace stepc {
namespace {

constexpr const char* kStep = R"(train.step @train(%x: tensor<4xf32>) {
  %y = train.neg %x : tensor<4xf32>
  train.return %y : tensor<4xf32>
})";

TEST(CacheNote, TheReasonForAMissIsThatOfTheArtifactsOwnEntry) {
  setenv("STEPC_CACHE_DIR", (testing::TempDir() + "/cache").c_str(), /*replace=*/1);
  Cache cache = Cache::fromEnvironment();
  auto compileAs = [](const char* name) {
    auto step = compile({kStep, name}, {}, [](Severity, const std::string&) {});
    return artifact::parse(succeeded(step) ? step->artifact : "").value();
  };
  auto ours = compileAs("a.mlir");

  // As if from another processor or another build, which leave the digest alone.
  artifact::ArtifactT other = *ours;
  other.code.push_back(0);
  EXPECT_EQ(findMissReason(cache, other), std::nullopt);
  CacheNote note;
  note.key.digest = other.digest;
  note.missReason = "another's";
  Cache::Hooks hooks{[&](Cache::Miss) { return note.toLine(); }, nullptr};
  ASSERT_TRUE(cache.getOrBuild("ab", [&] { return artifact::serialize(other); }, hooks).ok());

  EXPECT_EQ(findMissReason(cache, other), "another's");
  EXPECT_EQ(findMissReason(cache, *ours), "the cache was empty");
  EXPECT_EQ(findMissReason(cache, *compileAs("moved.mlir")), "the cache was empty");
}

}  // namespace
}  // namespace stepc
