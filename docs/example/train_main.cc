// Fits a small network to y = sin(x). `train 4` starts four ranks. With no argument it joins the
// job of torchrun, srun or mpirun, or else takes every GPU.

#include <torch/torch.h>

#include <iostream>

#include "distributed/distributed.h"

int Train(const lockstep::Rank& rank) {
  torch::manual_seed(0);
  torch::nn::Sequential model(torch::nn::Linear(1, 32), torch::nn::Tanh(),
                              torch::nn::Linear(32, 1));
  model->to(rank.device);
  lockstep::DistributedDataParallel ddp(*model, rank.group);
  torch::optim::Adam optimizer(model->parameters(), 0.02);

  for (int step = 1; step <= 300; ++step) {
    // Each rank takes its share of one global batch.
    const lockstep::Share share = rank.group.ShareOf(96);
    const at::Tensor x =
        (6 * torch::rand({96, 1}) - 3).slice(0, share.begin, share.end).to(rank.device);
    const at::Tensor y = ddp.Forward([&] { return model->forward(x); });
    const at::Tensor loss = (y - x.sin()).square().sum() * rank.group.size() / 96;
    optimizer.zero_grad();
    loss.backward();  // The gradients are now the mean over the ranks.
    optimizer.step();

    if (step % 100 != 0) continue;
    const at::Tensor mean = loss.detach() / rank.group.size();
    rank.group.AllReduceSum(mean);
    if (rank.group.rank() == 0) std::cout << "step " << step << " loss " << mean.item() << '\n';
  }
  return 0;
}

int main(int argc, char** argv) {
  return lockstep::ReportFailures([&] {
    lockstep::LaunchOptions options;
    if (argc > 1) options.world_size = std::stoi(argv[1]);
    const auto plan = PlanLaunch(options, lockstep::CurrentEnvironment(), lockstep::VisibleGpus());
    return Launch(plan, {.arguments = {argv, argv + argc}}, Train);
  });
}
