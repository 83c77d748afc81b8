format_version: 1
title: Retrieval against NavGPT
notes:
  - >-
    The paper's figures are from Table I of "Learning to Retrieve Navigable Candidates for
    Efficient Vision-and-Language Navigation", with Qwen3-8B.
base:
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: NavGPT
    agent: navgpt
    paper:
      val_unseen: {tl: 15.66, ne: 8.27, sr: 18.22, osr: 33.25, spl: 11.40}
      val_seen: {tl: 15.29, ne: 8.81, sr: 15.77, osr: 29.87, spl: 10.30}
  - name: Retrieval
    agent: retrieval
    embedder: Qwen/Qwen3-Embedding-0.6B
    paper:
      val_unseen: {tl: 16.35, ne: 8.33, sr: 23.41, osr: 44.70, spl: 14.76}
      val_seen: {tl: 16.20, ne: 8.96, sr: 19.88, osr: 39.86, spl: 13.29}
grid:
  split: [val_unseen, val_seen]
