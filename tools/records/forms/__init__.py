"""Forms: the only way to a table's rows. A draft is designed, and members use what was last published."""
