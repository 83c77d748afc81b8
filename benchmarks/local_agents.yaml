# Every LLM agent with one model, on one seeded sample of val_unseen:
#   roomwalk sweep benchmarks/local_agents.yaml --model NAME --sample 20
format_version: 1
title: The LLM agents
base:
  split: val_unseen
  max_steps: 10 # As in the papers' sweeps.
  concurrency: 10
rows:
  - {name: navgpt, agent: navgpt}
  - {name: navgpt thinking, agent: navgpt, thinking: true, thinking_tokens: 256}
  - {name: exemplars only, agent: retrieval, pruner: none}
  - {name: pruner only, agent: retrieval, exemplars: 0}
  - {name: retrieval, agent: retrieval}
  - {name: tina, agent: tina}
  - {name: tina without questioning, agent: tina, questioning: false}
  - {name: mapgpt, agent: mapgpt}
  - {name: planner, agent: planner}
  - {name: guided, agent: guided}
