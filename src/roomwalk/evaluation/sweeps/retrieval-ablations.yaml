format_version: 1
title: The two retrievers, apart and together
notes:
  - >-
    The paper's figures are from Table II of "Learning to Retrieve Navigable Candidates for
    Efficient Vision-and-Language Navigation", with Qwen3-8B.
  - >-
    The prompts and the pruner's weights are roomwalk's own. The paper counts input tokens and timed
    one A100; here output tokens count too.
paper_model: Qwen3-8B
base:
  agent: retrieval
  embedder: Qwen/Qwen3-Embedding-0.6B
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: Baseline
    exemplars: 0
    pruner: none
    paper:
      val_unseen: {tl: 15.66, ne: 8.27, sr: 18.22, osr: 33.25, spl: 11.40}
      val_seen: {tl: 15.29, ne: 8.81, sr: 15.77, osr: 29.87, spl: 10.30}
    paper_per_episode: {tokens: 24800, seconds: 17.9}
  - name: Exemplars
    exemplars: 3
    pruner: none
    paper:
      val_unseen: {tl: 16.83, ne: 8.39, sr: 20.14, osr: 38.95, spl: 12.54}
      val_seen: {tl: 16.68, ne: 9.21, sr: 17.04, osr: 33.99, spl: 10.84}
    paper_per_episode: {tokens: 35000, seconds: 9.76}
  - name: Pruner
    exemplars: 0
    pruner: retriever
    paper:
      val_unseen: {tl: 15.47, ne: 8.28, sr: 20.31, osr: 37.89, spl: 12.97}
      val_seen: {tl: 15.18, ne: 8.75, sr: 21.65, osr: 36.14, spl: 14.03}
    paper_per_episode: {tokens: 22100, seconds: 16.1}
  - name: Both
    exemplars: 3
    pruner: retriever
    paper:
      val_unseen: {tl: 16.35, ne: 8.33, sr: 23.41, osr: 44.70, spl: 14.76}
      val_seen: {tl: 16.20, ne: 8.96, sr: 19.88, osr: 39.86, spl: 13.29}
    paper_per_episode: {tokens: 32100, seconds: 10.1}
grid:
  split: [val_unseen, val_seen]
