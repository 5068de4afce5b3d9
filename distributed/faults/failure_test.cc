#include "distributed/faults/failure.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

TEST(FailureTest, AnyMessageStaysTextInTorchrunsErrorFile) {
  setenv("TORCHELASTIC_ERROR_FILE", (TestFolder() / "error.json").c_str(), 1);
  LogFailure({1, "a \"b\"\n\xff"});
  EXPECT_THAT(FileText(TestFolder() / "error.json"),
              testing::HasSubstr(R"("message":"a \"b\"\\n\\xff")"));
}

}  // namespace
}  // namespace lockstep
