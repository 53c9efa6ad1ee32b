#include "tools/run/safetensors.h"

#include <cstdint>
#include <string>

#include "runtime/support/files.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using run::parseSafetensors;

std::string fileOf(const std::string& header, const std::string& data = "12345678") {
  uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

absl::Status verdictOn(const std::string& entry) {
  return parseSafetensors(fileOf(R"({"t":)" + entry + "}")).status();
}

TEST(Safetensors, ReadsTensorsOfAnyType) {
  std::string file = fileOf(R"({"__metadata__": {"a": "b"},
      "scalar": {"dtype": "F32", "shape": [], "data_offsets": [0, 4]},
      "bytes": {"dtype": "U8", "shape": [1, 3], "data_offsets": [4, 7]},
      "novel": {"dtype": "F4", "shape": [2], "data_offsets": [7, 8]},
      "empty": {"dtype": "BOOL", "shape": [0, 2], "data_offsets": [8, 8]}})");
  run::StoredTensors tensors = parseSafetensors(file).value();
  EXPECT_EQ(tensors.size(), 4U);
  EXPECT_EQ(tensors["scalar"].bytes, "1234");
  EXPECT_EQ(tensors["bytes"].bytes, "567");
  EXPECT_EQ(tensors["bytes"].typeAndShape(), "u8[1, 3]");
}

TEST(Safetensors, WritesAlignedTensorsWithNoGaps) {
  std::string path = freshDirectory() + "/file";
  ASSERT_OK(
      run::writeSafetensors(path, {{"a", {"I8", {3}, "abc"}}, {"b", {"I64", {}, "12345678"}}}));
  EXPECT_EQ(readFile(path).value(),
            fileOf(R"({"__metadata__":{"format":"pt","stepc_format":"1"},)"
                   R"("a":{"data_offsets":[8,11],"dtype":"I8","shape":[3]},)"
                   R"("b":{"data_offsets":[0,8],"dtype":"I64","shape":[]}}    )",
                   "12345678abc"));
}

TEST(Safetensors, RefusesEveryTruncation) {
  std::string file = fileOf(R"({"t": {"dtype": "F64", "shape": [1], "data_offsets": [0, 8]}})");
  EXPECT_OK(parseSafetensors(file));
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_FALSE(parseSafetensors(file.substr(0, size)).ok());
}

TEST(Safetensors, RefusesBadEntries) {
  for (const char* entry :
       {"3", "[]", R"({"dtype": 1, "shape": [], "data_offsets": [0, 4]})",
        R"({"dtype": "F32", "shape": [-1], "data_offsets": [0, 4]})",
        R"({"dtype": "F32", "shape": [1.5], "data_offsets": [0, 4]})",
        R"({"dtype": "F32", "shape": [], "data_offsets": [0]})",
        R"({"dtype": "F32", "shape": [], "data_offsets": [0, 18446744073709551615]})"}) {
    EXPECT_THAT(verdictOn(entry), failsWith("tensor 't': its dtype, shape or data_offsets"))
        << entry;
  }
  EXPECT_THAT(verdictOn(R"({"dtype": "F32", "shape": [], "data_offsets": [8, 4]})"),
              failsWith("outside"));
  EXPECT_THAT(verdictOn(R"({"dtype": "F32", "shape": [2], "data_offsets": [0, 4]})"),
              failsWith("does not take 4"));
  EXPECT_THAT(
      verdictOn(R"({"dtype": "F32", "shape": [4611686018427387905], "data_offsets": [0, 4]})"),
      failsWith("does not take 4"));
  EXPECT_THAT(parseSafetensors(fileOf("[1]")), failsWith("no JSON header"));
  EXPECT_THAT(run::SafetensorsFile::open(freshDirectory()), failsWith("not a regular file"));
}

}  // namespace
}  // namespace stepc::test
