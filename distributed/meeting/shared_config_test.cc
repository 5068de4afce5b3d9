#include "distributed/meeting/shared_config.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(SharedConfigTest, NamesTheRankAndTheField) {
  const std::string usual = EncodeSharedConfig({{"--lr", "0.1"}, {"--cos", "true"}});
  EXPECT_NO_THROW(RequireSameConfig({usual, usual}));
  EXPECT_INPUT_ERROR(
      RequireSameConfig({usual, usual, EncodeSharedConfig({{"--lr", "0.2"}, {"--cos", "true"}})}),
      "--lr is 0.2 on rank 2 but 0.1 on rank 0; give");
  EXPECT_INPUT_ERROR(RequireSameConfig({EncodeSharedConfig({}), usual}),
                     "--cos is true on rank 1 but unset");
}

}  // namespace
}  // namespace lockstep
