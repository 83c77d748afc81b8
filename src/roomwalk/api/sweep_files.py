from roomwalk.evaluation.sweep_file import Sweep as Sweep
