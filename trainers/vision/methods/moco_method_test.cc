#include "trainers/vision/methods/moco_method.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/method_run.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

MethodSpec SmallMoco(int64_t k) {
  return MocoSpec({"tiny", TinyArchitecture(), {.dim = 4, .k = k, .m = 0.75}});
}

TEST(MocoMethodTest, AnUpdateEnqueuesItsKeysAndTheNextMovesTheKeyEncoder) {
  MethodRun run(SmallMoco(8));
  const at::Tensor start = run.Copy("encoder_k.fc.weight");
  const at::Tensor queue = run.method->model().named_buffers()["queue"];
  const at::Tensor before = queue.clone();
  run.Update(0);
  EXPECT_EQ(queue.eq(before).all(0).sum().item<int64_t>(), 4);
  EXPECT_TRUE(Equal(run.Copy("encoder_k.fc.weight"), start));
  const at::Tensor query = run.Copy("encoder_q.fc.weight");
  EXPECT_FALSE(Close(query, start, 1e-3));
  run.Update(1);
  EXPECT_TRUE(Close(run.Copy("encoder_k.fc.weight"), 0.75 * start + 0.25 * query, 1e-6));
}

TEST(MocoMethodTest, RefusesToTrainWithAQueueShorterThanTheBatch) {
  EXPECT_INPUT_ERROR(MethodRun(SmallMoco(3)).Update(0), "raise --moco_k from 3");
}

}  // namespace

}  // namespace lockstep
