format_version: 1
title: The two papers' parts, crossed
notes:
  - >-
    The retrievers are the retrieval paper's. The questions and the memoriser are TINA's. Every row
    but one adds them to NavGPT. Neither paper reports these combinations.
base:
  agent: navgpt
  max_steps: 10 # As in the papers' own sweeps.
rows:
  - {name: NavGPT}
  - {name: Retrievers, exemplars: 3, pruner: retriever}
  - {name: Questions, questioning: true}
  - {name: Memoriser, history: memorizer}
  - {name: Retrievers + questions, exemplars: 3, pruner: retriever, questioning: true}
  - {name: Retrievers + memoriser, exemplars: 3, pruner: retriever, history: memorizer}
  - {name: All four, exemplars: 3, pruner: retriever, questioning: true, history: memorizer}
  - {name: All four in TINA, agent: tina, exemplars: 3, pruner: retriever}
  - name: All four + 3 votes
    exemplars: 3
    pruner: retriever
    questioning: true
    history: memorizer
    votes: 3
