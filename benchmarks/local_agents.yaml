# Every LLM agent with one small local model, on one seeded sample of val_unseen:
#   roomwalk sweep benchmarks/local_agents.yaml --sample 20
format_version: 1
title: The LLM agents with SmolLM2-135M-Instruct
base:
  model: hf/HuggingFaceTB/SmolLM2-135M-Instruct
  split: val_unseen
  max_steps: 10 # As in the papers' sweeps.
  max_tokens: 40 # This model rambles until it is stopped.
  concurrency: 10
rows:
  - {name: navgpt, agent: navgpt}
  - {name: exemplars only, agent: retrieval, pruner: none}
  - {name: pruner only, agent: retrieval, exemplars: 0}
  - {name: retrieval, agent: retrieval}
  - {name: tina, agent: tina}
  - {name: tina without questioning, agent: tina, questioning: false}
  - {name: planner, agent: planner}
  - {name: guided, agent: guided}
