#ifndef LOCKSTEP_TESTING_SUPPORT_ERRORS_H_
#define LOCKSTEP_TESTING_SUPPORT_ERRORS_H_

#include <gmock/gmock.h>

#include <string>

#include "distributed/base/input_error.h"

// Expects `statement` to throw an InputError whose message contains `text`.
#define EXPECT_INPUT_ERROR(statement, text) \
  EXPECT_THAT([&] { (void)(statement); },   \
              ::testing::ThrowsMessage<::lockstep::InputError>(::testing::HasSubstr(text)))

namespace lockstep {

// Returns the message of the InputError that `body` throws, or "" if it throws none.
template <typename Function>
std::string InputErrorOf(const Function& body) {
  try {
    body();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_ERRORS_H_
