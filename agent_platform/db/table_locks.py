"""Names MySQL's lock on a table's structure, which a change of that structure and a backup both take."""

from hashlib import sha256


def lock_name(database: str, table: str) -> str:
    return sha256(f"{database}.{table}".encode()).hexdigest()
