# The retrieval paper's full method. Its model was Qwen3-8B, which you name with --model.
agent: retrieval
max_steps: 10 # As in NavGPT's code, which the paper builds on.
settings:
  embedder: Qwen/Qwen3-Embedding-0.6B
  exemplars: 3
  exemplar_pool: 20
  pruner: retriever
  top_directions: 5
