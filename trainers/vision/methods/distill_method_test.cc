#include "trainers/vision/methods/distill_method.h"

#include <gtest/gtest.h>

#include "testing/support/method_run.h"

namespace lockstep {
namespace {

TEST(DistillMethodTest, TheStudentNearsATeacherThatIsNotSaved) {
  MethodContext context = TinyContext();
  context.schedule.base = 0.003;
  MethodRun run(DistillSpec({.architecture = TinyArchitecture(), .teacher_size = 12}), context);
  const auto first = run.Update(0).value.item<double>();
  EXPECT_NEAR(first, 2, 0.6);  // Random directions are nearly orthogonal.
  for (int i = 0; i < 20; ++i) run.Update(1);
  EXPECT_LT(run.Update(1).value.item<double>(), first / 10);
  EXPECT_EQ(run.method->model().children().size(), 2);
}

}  // namespace
}  // namespace lockstep
