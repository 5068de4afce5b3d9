#include "models/io/http.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

// //testing/e2e:hub_test holds the requests to a server.
TEST(HttpTest, SpeaksNoOtherProtocol) {
  bool received = false;
  const HttpResponse response = Send(
      {.url = "file:///proc/self/status", .receive = [&](std::string_view) { received = true; }});
  EXPECT_EQ(response.status, 0);
  EXPECT_NE(response.error.find("file"), std::string::npos);
  EXPECT_FALSE(received);
}

}  // namespace
}  // namespace lockstep
