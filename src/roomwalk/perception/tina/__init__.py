"""TINA's visual perception module (Li et al., 2024, section 2.3). `pipeline.py` runs its stages."""
