format_version: 1
title: TINA against NavGPT
notes:
  - >-
    The paper's figures are from Table 1 of "TINA: Think, Interaction, and Action Framework for
    Zero-Shot Vision Language Navigation", with GPT-4 and Matterport's pictures.
  - The paper gives rates as whole numbers. The prompts are roomwalk's own.
paper_model: GPT-4
published:
  - name: Seq2Seq
    note: trained on R2R
    paper:
      val_unseen: {tl: 8.39, ne: 7.81, sr: 21, osr: 28}
  - name: Speaker-Follower
    note: trained on R2R
    paper:
      val_unseen: {ne: 6.62, sr: 35, osr: 45}
  - name: Chasing
    note: trained on R2R
    paper:
      val_unseen: {tl: 9.64, ne: 7.20, sr: 35, osr: 44, spl: 31}
  - name: EnvDrop
    note: trained on R2R
    paper:
      val_unseen: {tl: 10.70, ne: 5.22, sr: 52, spl: 48}
  - name: LangNav
    note: zero-shot
    paper:
      val_unseen: {ne: 7.0, sr: 32, osr: 42, spl: 28}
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
