"""A dummy plug-in: an ordinary app, named in AGENT_PLUGINS, with a node type, a rule and tools."""
