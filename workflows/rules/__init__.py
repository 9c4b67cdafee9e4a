"""The validator's rules, by subject. Each module here, or in another app's `rules`, registers its own."""
