#ifndef LOCKSTEP_TRAINERS_OPTIM_OPTIMIZER_H_
#define LOCKSTEP_TRAINERS_OPTIM_OPTIMIZER_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "distributed/collectives.h"
#include "distributed/optimizer_shards.h"
#include "models/io/value.h"
#include "models/ops/plain/adamw_form.h"
#include "models/ops/weight_copies.h"

namespace lockstep {

// The scalars of one update. They are tensors, so that a step reads nothing back from the device.
struct OptimizerStep {
  at::Tensor lr;       // It is in float64 on the CPU, or in float32 on the parameters' device.
  at::Tensor blocked;  // It is in float32 on the parameters' device. If it is 1, nothing changes.
  at::Tensor decay_scale;          // If it is defined, it multiplies each group's weight decay.
  at::Tensor gradient_divisor;     // If it is defined, the gradients are first divided by it.
  int64_t number = 0;              // The count of updates before this one.
  double max_tensor_norm = 0;      // If it is positive, each gradient is first clipped to it.
  at::Tensor momentum;             // That of KeepAverages, in the form of `lr`.
  WeightCopies* copies = nullptr;  // If it is set, they are kept up to date.
  bool own_scale_kernel = false;   // See ScaleEach.
};

class Optimizer {
 public:
  virtual ~Optimizer() = default;

  // Updates the parameters that have a gradient.
  virtual void Step(const OptimizerStep& step) = 0;

  // Leaves these parameters and their state alone in the first `updates` updates, as PyTorch does
  // those that have no gradient. Call it before Load.
  virtual void Delay(const std::vector<at::Tensor>& /*parameters*/, int64_t /*updates*/) {
    throw std::logic_error("this optimizer cannot delay parameters");
  }

  // Steps with the same phase update the same parameters.
  virtual int64_t PhaseOf(int64_t /*number*/) const { return 0; }

  // From now on each step, even a blocked one, also moves each average towards its parameter, by
  // MoveAverages.
  virtual void KeepAverages(const std::vector<at::Tensor>& /*parameters*/,
                            const std::vector<at::Tensor>& /*averages*/) {
    throw std::logic_error("this optimizer cannot keep averages");
  }

  // If Lockstep has a GPU kernel for this optimizer and its parameters, asks `takes_ours` whether
  // to run it.
  using TakesOurs = std::function<bool(const std::vector<int64_t>& sizes, AdamWForm form)>;
  virtual void ChooseKernel(const TakesOurs& /*takes_ours*/) {}

  // Returns whether a step calls ScaleEach, given whether it clips each tensor.
  virtual bool ScalesEachTensor(bool /*clips_each*/) const { return false; }

  // From now on this rank keeps only its share of the state, and Step communicates. All ranks call
  // it, before anything else but Delay.
  virtual void Shard(Collectives& /*collectives*/) {
    throw std::logic_error("this optimizer cannot be sharded");
  }

  // Returns whether Step sets the gradients to zero as it goes. They are then to be kept, so that
  // the next backward pass adds to them where they are.
  virtual bool clears_gradients() const { return false; }

  // Every rank calls this, so that an optimizer may gather sharded state. Rank 0 gets the PyTorch
  // optimizer's state_dict(), with `lr` in its groups, and the others get None.
  virtual Value State(double lr, Collectives& collectives) = 0;

  // Returns the tensors of this rank that a step changes, besides the parameters, by kind.
  virtual std::vector<std::vector<at::Tensor>> StateTensors() = 0;

  // Returns about how much State adds to a checkpoint.
  virtual int64_t StateBytes() const { return 0; }
  // Returns how much of that this rank keeps.
  virtual int64_t HeldBytes() { return 0; }

  // Takes the per-parameter state, and leaves the settings as they are. Throws InputError.
  virtual void Load(const Value& state) = 0;
};

struct ParameterGroup {
  // May include frozen parameters. They count in the numbering of the saved state.
  std::vector<at::Tensor> parameters;
  double weight_decay = 0;
  double lr_scale = 1;
  bool lars_exclude = false;
};

// Returns two groups. The vectors, which are the biases and the norms' parameters, get neither
// weight decay nor LARS's trust ratio, and the others get both.
std::vector<ParameterGroup> ExemptVectors(const std::vector<at::Tensor>& parameters,
                                          double weight_decay);

// Holds what PyTorch's optimizers share: groups of parameters, named buffers for each trained
// parameter, which start at zero, and the saved form of both.
class GroupedOptimizer : public Optimizer {
 public:
  void Step(const OptimizerStep& step) override;
  void Delay(const std::vector<at::Tensor>& parameters, int64_t updates) final;
  int64_t PhaseOf(int64_t number) const final;
  void KeepAverages(const std::vector<at::Tensor>& parameters,
                    const std::vector<at::Tensor>& averages) final;
  bool ScalesEachTensor(bool clips_each) const override { return clips_each && !is_one_pass(); }
  void Shard(Collectives& collectives) final;
  Value State(double lr, Collectives& collectives) final;
  std::vector<std::vector<at::Tensor>> StateTensors() override { return buffers(); }
  int64_t StateBytes() const final;
  int64_t HeldBytes() final;
  void Load(const Value& state) final;

 protected:
  // The parameters of one group that have a gradient, and the same delay. In a sharded optimizer
  // they are this rank's flat pieces, some of them empty, which are views of the whole tensors.
  struct Tensors {
    int64_t delay = 0;
    std::vector<at::Tensor> parameters;
    std::vector<at::Tensor> gradients;
    std::vector<std::vector<at::Tensor>> buffers;  // For each name.
    std::vector<at::Tensor> whole_parameters;
    std::vector<at::Tensor> whole_gradients;
    // These are filled only if is_one_pass(), and are undefined where there is nothing to write.
    std::vector<at::Tensor> copies, averages, average_copies;
  };

  // The parameters must already be on their device.
  GroupedOptimizer(std::vector<ParameterGroup> groups, std::vector<std::string> buffer_names);

  virtual void StepGroup(const ParameterGroup& group, const Tensors& tensors,
                         const OptimizerStep& step) = 0;

  // If so, StepGroup itself clips, and writes the copies and the averages that it is given.
  virtual bool is_one_pass() const { return false; }

  // Returns what the PyTorch optimizer keeps in a group, besides `lr` and `weight_decay`.
  virtual Value::Dict Settings(const ParameterGroup& group) const = 0;
  // Returns what it keeps for each parameter, besides the buffers.
  virtual Value::Dict SharedState(int64_t /*delay*/) const { return {}; }
  virtual void LoadSharedState(int64_t /*delay*/, const Value& /*entry*/) {}

  // Adds the L2 penalty to the gradients.
  static void AddDecay(const ParameterGroup& group, const Tensors& tensors,
                       const OptimizerStep& step);

  const std::vector<ParameterGroup>& groups() const { return groups_; }
  int64_t DelayOf(const at::Tensor& parameter) const;

 private:
  // Returns the group's parameters that have a gradient, by their delay.
  std::map<int64_t, Tensors> TensorsOf(const ParameterGroup& group, const WeightCopies* copies);
  // It allocates them at first use, so that a sharded optimizer never holds the whole state.
  std::vector<std::vector<at::Tensor>>& buffers();
  // Returns this rank's part of a tensor that is laid out as trained parameter `number` is.
  at::Tensor PartOf(size_t number, const at::Tensor& whole) const {
    return shards_ ? shards_->Piece(number, whole) : whole;
  }

  std::vector<ParameterGroup> groups_;
  std::vector<std::string> buffer_names_;
  std::map<const void*, int64_t> delays_;  // By the parameters' TensorImpl.
  std::vector<at::Tensor> trained_;        // These are the groups' parameters that are not frozen.
  std::map<const void*, size_t> numbers_;  // Each one's place there, by its TensorImpl.
  std::vector<at::Tensor> averaged_;
  std::map<const void*, at::Tensor> averages_;  // By the TensorImpl of those.
  std::optional<OptimizerShards> shards_;
  std::vector<std::vector<at::Tensor>> buffers_;  // [name][trained parameter]
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_OPTIMIZER_H_
