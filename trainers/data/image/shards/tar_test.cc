#include "trainers/data/image/shards/tar.h"

#include <gtest/gtest.h>

#include <fstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

Files ReadAll(const std::string& archive) {
  WriteTestFile(TestFolder() / "a.tar", archive);
  TarReader reader(TestFolder() / "a.tar");
  Files files;
  while (const auto member = reader.Next())
    files.emplace_back(member->name, reader.Content(*member));
  return files;
}

TEST(TarTest, RandomArchivesComeBackWholeAndAnyCutIsNoticed) {
  for (int seed = 0; seed < 100; ++seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    Files files(random.Below(6));
    std::string archive;
    for (auto& [name, content] : files) {
      name.assign(1 + random.Below(100), static_cast<char>(1 + random.Below(255)));
      if (name.back() == '/') name.back() = '_';  // Or it would name a folder.
      content.assign(random.Chance(0.3) ? 512 * random.Below(3) : random.Below(40000),
                     static_cast<char>(random.Below(256)));
      archive += TarMember(name, content);
    }
    EXPECT_TRUE(ReadAll(archive + TarEnd()) == files);
    EXPECT_THROW(ReadAll(archive.substr(0, random.Below(std::ssize(archive) + 1))), InputError);
  }
}

// Lays out a member byte for byte as the first release of //tools:pack did.
std::string RawMember(const std::string& name, const std::string& content, char type = '0') {
  std::string header(512, '\0');
  const auto put = [&](size_t at, const std::string& text) {
    header.replace(at, text.size(), text);
  };
  put(0, name);
  put(100,
      absl::StrFormat("0000644%c0000000%c0000000%c%011o%c00000000000", 0, 0, 0, content.size(), 0));
  put(148, absl::StrFormat("        %c", type));
  put(257, absl::StrFormat("ustar%c00", 0));
  int sum = 0;
  for (const char byte : header) sum += static_cast<uint8_t>(byte);
  put(148, absl::StrFormat("%06o%c", sum, 0));
  return header + content + std::string(-content.size() % 512, '\0');
}

TEST(TarTest, ReadsReleasedShardsAndLongNames) {
  const std::string name = std::string(120, 'd') + "/e\u0301.cls";
  EXPECT_EQ(ReadAll(RawMember("0.cls", "3") + RawMember("folder/", "", '5') +
                    RawMember("pax", "138 path=" + name + "\n", 'x') + RawMember("cut", "4") +
                    RawMember("gnu", name, 'L') + RawMember("cut", "5") + TarEnd()),
            (Files{{"0.cls", "3"}, {name, "4"}, {name, "5"}}));
}

TEST(TarTest, GivesOffsetsWithoutReadingTheData) {
  // The first member is a hole of a terabyte, which would take minutes to read.
  constexpr int64_t kSize = int64_t{1} << 40;
  const auto path = TestFolder() / "large.tar";
  WriteTestFile(path,
                RawMember("pax", absl::StrFormat("22 size=%d\n", kSize), 'x') + RawMember("a", ""));
  std::filesystem::resize_file(path, 1536 + kSize);
  std::ofstream(path, std::ios::app) << RawMember("b", "", '2') << TarEnd();
  TarReader reader(path);
  EXPECT_THAT(reader.Next().value(), testing::FieldsAre("a", 1536, kSize, false));
  EXPECT_THAT(reader.Next().value(), testing::FieldsAre("b", 2048 + kSize, 0, true));
  EXPECT_FALSE(reader.Next().has_value());
  std::filesystem::remove(path);
}

TEST(TarTest, AMemberHoldsNoOwnerOrTime) {
  EXPECT_EQ(absl::StrReplaceAll(TarMember("a", "b"), {{std::string_view("\0", 1), ""}}),
            "a000644 000000 000000 00000000001 00000000000 007317 0ustar00000000 000000 b");
}

TEST(TarTest, NamesWhatIsWrong) {
  EXPECT_INPUT_ERROR(ReadAll("\x1f\x8b..."), "gunzip");
  EXPECT_INPUT_ERROR(ReadAll(std::string(2000, 'x')), "not a tar archive");
  EXPECT_INPUT_ERROR(ReadAll(TarMember("a", "b") + std::string(2000, 'x')), "damaged at byte 1024");
  EXPECT_INPUT_ERROR(ReadAll(TarMember("a", "b")), "truncated");
}

}  // namespace
}  // namespace lockstep
