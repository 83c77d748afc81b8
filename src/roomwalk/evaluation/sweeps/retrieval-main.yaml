format_version: 1
title: Retrieval against NavGPT
notes:
  - >-
    The paper's figures are from Tables I and II of "Learning to Retrieve Navigable Candidates for
    Efficient Vision-and-Language Navigation", with Qwen3-8B. It gives the published rows'
    rates as whole numbers.
  - >-
    The prompts and the pruner's weights are roomwalk's own. The paper counts input tokens and timed
    one A100; here output tokens count too.
paper_model: Qwen3-8B
published:
  - name: Seq2Seq
    note: trained on R2R
    paper:
      val_unseen: {tl: 8.39, ne: 7.81, sr: 21, osr: 28}
      val_seen: {tl: 11.33, ne: 6.01, sr: 39, osr: 53}
  - name: Speaker-Follower
    note: trained on R2R
    paper:
      val_unseen: {ne: 6.62, sr: 36, osr: 45}
      val_seen: {ne: 3.36, sr: 66, osr: 74}
  - name: HAMT
    note: trained on R2R
    paper:
      val_unseen: {tl: 11.46, ne: 2.29, sr: 66, spl: 61}
      val_seen: {tl: 11.15, ne: 2.52, sr: 76, spl: 72}
  - name: DUET
    note: trained on R2R
    paper:
      val_unseen: {tl: 13.94, ne: 3.31, sr: 72, osr: 81, spl: 60}
      val_seen: {tl: 12.32, ne: 2.28, sr: 79, osr: 86, spl: 73}
  - name: BEVBert
    note: trained on R2R
    paper:
      val_unseen: {tl: 14.55, ne: 2.81, sr: 75, osr: 84, spl: 64}
      val_seen: {tl: 13.56, ne: 2.17, sr: 81, osr: 88, spl: 74}
  - name: ScaleVLN
    note: trained on R2R
    paper:
      val_unseen: {tl: 14.09, ne: 2.09, sr: 81, osr: 88, spl: 70}
      val_seen: {tl: 13.24, ne: 2.12, sr: 81, osr: 87, spl: 75}
  - name: NavGPT
    note: with GPT-4
    paper:
      val_unseen: {tl: 11.45, ne: 6.46, sr: 34, osr: 42, spl: 29}
base:
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: NavGPT
    agent: navgpt
    paper:
      val_unseen: {tl: 15.66, ne: 8.27, sr: 18.22, osr: 33.25, spl: 11.40}
      val_seen: {tl: 15.29, ne: 8.81, sr: 15.77, osr: 29.87, spl: 10.30}
    paper_per_episode: {tokens: 24800, seconds: 17.9}
  - name: Retrieval
    agent: retrieval
    embedder: Qwen/Qwen3-Embedding-0.6B
    paper:
      val_unseen: {tl: 16.35, ne: 8.33, sr: 23.41, osr: 44.70, spl: 14.76}
      val_seen: {tl: 16.20, ne: 8.96, sr: 19.88, osr: 39.86, spl: 13.29}
    paper_per_episode: {tokens: 32100, seconds: 10.1}
grid:
  split: [val_unseen, val_seen]
