"""The three parts of an installation (web, worker and beat), and the process that runs them."""
