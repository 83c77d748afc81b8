format_version: 1
title: TINA's ablations
notes:
  - >-
    The paper's figures are from Table 2 of "TINA: Think, Interaction, and Action Framework for
    Zero-Shot Vision Language Navigation", with GPT-4 and Matterport's pictures.
  - >-
    The paper's ablations used an unpublished sample of all of R2R, not val_unseen. Compare the
    differences between rows, not the levels.
  - The paper gives rates as whole numbers. The prompts are roomwalk's own.
paper_model: GPT-4
base:
  agent: tina
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: Base
    paper:
      val_unseen: {tl: 12.03, ne: 7.25, osr: 40, sr: 31, spl: 27}
  - name: w/o QAI
    questioning: false
    paper:
      val_unseen: {tl: 12.88, ne: 7.81, osr: 37, sr: 29, spl: 26}
  - name: w/o dis
    distances: false
    paper:
      val_unseen: {tl: 14.91, ne: 8.43, osr: 32, sr: 25, spl: 22}
  - name: w/o seg
    depth: box_centre
    paper:
      val_unseen: {tl: 13.14, ne: 7.49, osr: 36, sr: 29, spl: 26}
