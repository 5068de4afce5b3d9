#include "models/io/json.h"

#include <gtest/gtest.h>

#include <cmath>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(JsonTest, KeepsOrderTypesAndDigits) {
  const std::string text = R"({"z":1,"a":[0.1,2.0,true,null,"\"é\n"],"seed":9007199254740993})";
  EXPECT_EQ(ToJson(ParseJson(text).value()), text);
  EXPECT_FALSE(ParseJson(R"({"kind": "tra)").has_value());
}

TEST(JsonTest, ReadsWhatPythonAndWindowsWrite) {
  EXPECT_EQ(ToJson(ParseJson(R"([NaN, Infinity, -Infinity, "NaN"])").value()),
            R"([null,null,null,"NaN"])");
  EXPECT_TRUE(ParseJson("NaN").value().IsNone());
  EXPECT_EQ(ParseJson("\xef\xbb\xbf 7").value().AsInt(), 7);
  EXPECT_EQ(ParseJson("18446744073709551616").value().AsNumber(), 0x1p64);
  EXPECT_EQ(ParseJson("2.2250738585072014e-308").value().AsNumber(), 0x1p-1022);
}

TEST(JsonTest, RefusesWhatIsNotJson) {
  for (const char* text : {"", "nan", "{} x", "[1,]", "\"caf\xe9\"", R"("\ud800")", R"("\udc00")"})
    EXPECT_FALSE(ParseJson(text).has_value()) << text;
  EXPECT_FALSE(ParseJson(std::string(100000, '[') + std::string(100000, ']')).has_value());
}

TEST(JsonTest, AlwaysWritesValidJson) {
  EXPECT_EQ(ToJson(Value::List{"caf\xe9!", std::nan("")}), R"(["caf\\xe9!",null])");
}

TEST(JsonTest, ARefusalGivesTheLineAndTheCause) {
  EXPECT_EQ(InputErrorOf([] { RequireJson("{\n\"a\": 1\n\"b\": 2}"); }),
            "line 3 is not valid JSON: missing a comma or '}' after an object member");
  EXPECT_EQ(InputErrorOf([] { RequireJson(std::string(100000, '[')); }),
            "line 1 has JSON that is nested deeper than the limit of 100");
}

// Returns each record's line and text. The reader gets three bytes at a time.
std::string Records(std::string_view text, size_t most_bytes = 100) {
  JsonRecords records(
      [&] {
        const std::string_view chunk = text.substr(0, 3);
        text.remove_prefix(chunk.size());
        return chunk;
      },
      most_bytes);
  std::string found;
  while (const auto record = records.Next())
    found += std::to_string(records.line()) + ToJson(*record);
  return found;
}

TEST(JsonTest, ReadsRecordsFromLinesAndFromArrays) {
  EXPECT_EQ(Records("{\"a\": 1}\r\n\n{\"a\": [2]}\n"), R"(1{"a":1}3{"a":[2]})");
  EXPECT_EQ(Records("[{\"a\": 1},\n {\n\"a\": 2\n}\n]"), R"(1{"a":1}2{"a":2})");
  EXPECT_EQ(Records(" [ ] "), "");
}

TEST(JsonTest, RefusesRecordsThatAreCutShortOrTooLong) {
  EXPECT_TRUE(InputErrorOf([] { Records("[{}, {}"); }).ends_with("cut short"));
  EXPECT_TRUE(InputErrorOf([] { Records("{}\n{\"a\": 1\n{}"); }).starts_with("line 2 is not"));
  EXPECT_TRUE(InputErrorOf([] {
                Records("{}\n{\"a\": 123456789}", 8);
              }).starts_with("line 2 has a record"));
}

}  // namespace
}  // namespace lockstep
