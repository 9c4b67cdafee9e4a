"""Runs that start without a person.

`arming` keeps each code's effective version, and no other, listening. `webhooks`, `schedules` and
`form_events` each find the armed version that something concerns. `starting` runs it as its publisher, or
records why it could not.
"""
