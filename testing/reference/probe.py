"""The linear probe in PyTorch, with main_lincls.py's tensor names."""

import torch
import torch.nn.functional as F

from testing.reference.method import Batch, Method, Settings
from testing.reference.networks import resnet


class Probe(Method):
    def __init__(self, arch: str, classes: int) -> None:
        super().__init__()
        network = resnet(arch, classes).eval()
        self.classify = network.forward
        # Adopting the layers, not the network, keeps their names free of a prefix.
        for name, layer in network.named_children():
            self.add_module(name, layer.requires_grad_(name == "fc"))

    def forward(self, batch: Batch) -> torch.Tensor:
        return F.cross_entropy(self.classify(batch.views[0]), batch.labels)

    def optimizer(self, settings: Settings) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        return torch.optim.SGD(trained, settings.lr, 0.9, weight_decay=settings.wd)
