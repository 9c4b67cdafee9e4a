"""The validator's rules, by topic. Each module here, or in another app's `rules`, registers its own."""
