format_version: 1
title: TINA against NavGPT
notes:
  - >-
    The paper's figures are from Table 1 of "TINA: Think, Interaction, and Action Framework for
    Zero-Shot Vision Language Navigation", with GPT-4 and Matterport's pictures.
base:
  max_steps: 10 # As in NavGPT's code.
rows:
  - name: NavGPT
    agent: navgpt
    paper:
      val_unseen: {tl: 11.45, ne: 6.46, osr: 42, sr: 34, spl: 29}
  - name: TINA
    agent: tina
    paper:
      val_unseen: {tl: 11.37, ne: 5.93, osr: 48, sr: 37, spl: 33}
