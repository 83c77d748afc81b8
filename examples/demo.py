"""The scout follows one instruction through the sample house. It needs no key and no download."""

import tempfile

import roomwalk

with tempfile.TemporaryDirectory() as folder:
    (episode,) = roomwalk.run(data="sample", ids=["102_0"], out=folder).episodes()

print(f'The instruction: "{episode.instruction}"\n')
for step in episode.steps:
    action = "stop here" if step.choice == "finished" else f"go to {step.choice}"
    sure = step.probabilities[step.choice]
    words = ", ".join(step.attended_words[step.choice])
    print(f"At {step.viewpoint}: {action} ({sure:.0%} sure, from the words: {words})")

print(f"\nThe walk ended at {episode.path[-1]}. The goal was {episode.reference[-1]}.")
