"""Business tables: real SQL tables, each with an entry in its tenant's register."""
