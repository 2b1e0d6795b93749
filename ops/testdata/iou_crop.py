"""Prints the size, the number of boxes and the sum of their corners after each of 1000 of torchvision's IoU crops."""

import json
import sys

import torch
from torchvision import tv_tensors
from torchvision.transforms import v2

torch.set_num_threads(1)
torch.manual_seed(0)
corners = torch.tensor(json.loads(sys.argv[1]), dtype=torch.float32).view(-1, 4)
sample = torch.zeros(1, 120, 200), tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=(120, 200))
crop = v2.Compose([v2.RandomIoUCrop(), v2.SanitizeBoundingBoxes(labels_getter=None)])
results = [crop(*sample) for _ in range(1000)]
print(json.dumps([[image.shape[2], image.shape[1], len(boxes), float(boxes.sum())] for image, boxes in results]))
