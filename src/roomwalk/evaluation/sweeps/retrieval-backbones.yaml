format_version: 1
title: Language models under the full method
notes:
  - >-
    The paper's figures are from Table II of "Learning to Retrieve Navigable Candidates for
    Efficient Vision-and-Language Navigation".
  - The paper does not say which size of LLaMA 3.1 it used.
  - >-
    The prompts and the pruner's weights are roomwalk's own. The paper counts input tokens and timed
    one A100; here output tokens count too.
base:
  agent: retrieval
  embedder: Qwen/Qwen3-Embedding-0.6B
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: Qwen 3
    model: ollama/qwen3:8b
    paper:
      val_unseen: {tl: 16.35, ne: 8.33, sr: 23.41, osr: 44.70, spl: 14.76}
      val_seen: {tl: 16.20, ne: 8.96, sr: 19.88, osr: 39.86, spl: 13.29}
    paper_per_episode: {tokens: 32100, seconds: 10.1}
  - name: LLaMA 3.1
    model: ollama/llama3.1:8b
    paper:
      val_unseen: {tl: 13.97, ne: 8.24, sr: 13.18, osr: 24.96, spl: 8.50}
      val_seen: {tl: 13.80, ne: 8.89, sr: 10.38, osr: 21.65, spl: 6.32}
    paper_per_episode: {tokens: 35400, seconds: 36.1}
  - name: GPT-4o mini
    model: openai/gpt-4o-mini
    paper:
      val_unseen: {tl: 19.49, ne: 8.43, sr: 22.78, osr: 56.24, spl: 11.60}
      val_seen: {tl: 19.80, ne: 8.67, sr: 22.43, osr: 48.78, spl: 11.64}
    paper_per_episode: {tokens: 30100, seconds: 14.4}
grid:
  split: [val_unseen, val_seen]
