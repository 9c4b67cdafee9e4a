"""Runs that start without a person.

- `base` has the class that a trigger type extends, and the decorator that registers it.
- `arming` keeps each code's effective version, and no other, listening.
- `starting` runs an armed version as its publisher, or records why it could not.
- `due` calls the triggers whose time has come, and `polling` builds on it.
- `secrets` and `secret_rotation` keep a trigger's secret out of its definition.

Each folder is one built-in trigger, with its class in `trigger` and its checks in `rules`. The chat trigger
is the assistant's, in `planner.assistant.triggers`. Every module here is imported at start-up.
"""
