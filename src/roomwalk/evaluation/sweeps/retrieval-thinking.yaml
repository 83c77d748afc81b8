format_version: 1
title: Thinking mode
notes:
  - >-
    The paper's figures are from Table II of "Learning to Retrieve Navigable Candidates for
    Efficient Vision-and-Language Navigation", with Qwen3-8B.
  - >-
    The paper ran thinking on a random tenth of each split, and no thinking on the whole. Here both
    rows run on the same sample, so that they can be paired.
  - >-
    The prompts and the pruner's weights are roomwalk's own. The paper counts input tokens and timed
    one A100; here output tokens count too.
paper_model: Qwen3-8B
base:
  agent: retrieval
  embedder: Qwen/Qwen3-Embedding-0.6B
  max_steps: 10 # As in NavGPT's code.
  sample: 235 # A tenth of val_unseen.
rows:
  - name: No thinking
    thinking: false
    paper:
      val_unseen: {tl: 16.35, ne: 8.33, sr: 23.41, osr: 44.70, spl: 14.76}
      val_seen: {tl: 16.20, ne: 8.96, sr: 19.88, osr: 39.86, spl: 13.29}
    paper_per_episode: {tokens: 32100, seconds: 10.1}
  - name: Thinking
    thinking: true
    paper:
      val_unseen: {tl: 14.11, ne: 8.02, sr: 26.40, osr: 44.40, spl: 18.00}
      val_seen: {tl: 14.93, ne: 7.91, sr: 24.00, osr: 39.00, spl: 15.91}
    paper_per_episode: {tokens: 57600, seconds: 536.5}
grid:
  split: [val_unseen, val_seen]
