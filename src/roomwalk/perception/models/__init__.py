"""The vision models that run in this process. They import torch, so import them when needed."""
