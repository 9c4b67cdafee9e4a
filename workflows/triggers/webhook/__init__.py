"""The webhook trigger."""
