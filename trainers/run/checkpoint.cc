#include "trainers/run/checkpoint.h"

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

Value::Dict Write(const Snapshot& snapshot) {
  return {
      {"epoch", snapshot.epoch}, {"state_dict", snapshot.model}, {"optimizer", snapshot.optimizer}};
}

Snapshot Read(const Value& content) {
  RequireEntries(content, {"optimizer", "epoch", "state_dict"});
  return {content.At("epoch").AsInt(), content.At("state_dict").AsDict(), content.At("optimizer")};
}

int64_t Count(const Value& dict, std::string_view key) {
  const int64_t count = dict.At(key).AsInt();
  if (count < 0 || count > INT32_MAX) throw InputError("its '", key, "' is ", count);
  return count;
}

RunState ParseRunState(const Value& value) {
  return {.trainer = value.At("trainer").AsString(),
          .run_id = value.At("run_id").AsString(),
          .seed = value.At("seed").AsInt(),
          .step = Count(value, "step"),
          .steps_per_epoch = Count(value, "steps_per_epoch"),
          .evaluation_due = value.At("evaluation_due").AsBool(),
          .options = value.At("options").AsString(),
          .task = value.At("task"),
          .loss_scaler = value.Or("loss_scaler", {})};
}

}  // namespace

void RequireEntries(const Value& content, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (content.Find(key) == nullptr)
      throw InputError("it has no '", key, "', so training cannot continue from it");
  }
}

const CheckpointLayout kPlainLayout{Write, Read, /*saves_next_lr=*/true};

Value RunState::Flags() const { return ParseJson(options).value_or(Value()); }

Value RunState::ToValue() const {
  return Value::Dict{{kCheckpointFormat.key, kCheckpointFormat.version},
                     {"trainer", trainer},
                     {"run_id", run_id},
                     {"seed", seed},
                     {"step", step},
                     {"steps_per_epoch", steps_per_epoch},
                     {"evaluation_due", evaluation_due},
                     {"options", options},
                     {"task", task},
                     {"loss_scaler", loss_scaler}};
}

Value ScoreOf(const RunState& state, const Snapshot& snapshot) {
  return Value::Dict{{kRunStateKey, state.ToValue()},
                     {"best_score", snapshot.best_score ? Value(*snapshot.best_score) : Value()}};
}

Checkpoint::Checkpoint(const WeightsFile& file, const CheckpointLayout& layout)
    : Checkpoint(file, layout, FileText(file.path().parent_path() / kScoreFile)) {}

Checkpoint::Checkpoint(WeightsFile file, const CheckpointLayout& layout, std::string score)
    : file_(std::move(file)), layout_(&layout), score_(std::move(score)) {
  file_.Use([&](const Value& content) {
    RefuseNewerCheckpoint(content);
    try {
      snapshot_ = layout.read(content);
    } catch (const InputError& error) {
      throw InputError(error.what(), "; to start a new run from its weights, use --",
                       layout.weights_flag, " instead of --resume");
    }
    const int64_t epoch = snapshot_.epoch;
    if (epoch < 0 || epoch > INT32_MAX) throw InputError("its 'epoch' is ", epoch);
    if (const Value* state = content.Find(kRunStateKey)) state_ = ParseRunState(*state);
    if (state_) snapshot_.task = state_->task;
    // A script that trained on from our checkpoint may have saved our key again, unchanged.
    if (state_ && state_->step / std::max<int64_t>(1, state_->steps_per_epoch) != epoch) {
      state_->step = epoch * state_->steps_per_epoch;
      state_->evaluation_due = false;
    }
  });
  if (state_ && state_->evaluation_due && !score_.empty()) TakeScore();
}

void Checkpoint::TakeScore() {
  try {
    WeightsFile(kScoreFile, SharedBytes::Own(score_)).Use([&](const Value& score) {
      const RunState scored = ParseRunState(score.At(kRunStateKey));
      if (scored.run_id != state_->run_id || scored.step != state_->step) return;
      if (const Value& best = score.At("best_score"); !best.IsNone())
        snapshot_.best_score = best.AsNumber();
      snapshot_.task = scored.task;
      state_ = scored;
    });
  } catch (const InputError&) {
    score_.clear();  // A damaged one costs only that the evaluation is done again.
  }
}

int64_t Checkpoint::Step(int64_t steps_per_epoch) const {
  const bool fits = state_ && state_->steps_per_epoch == steps_per_epoch;
  return fits ? state_->step : snapshot_.epoch * steps_per_epoch;
}

}  // namespace lockstep
