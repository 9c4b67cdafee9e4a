from tools.admin import overrides, tool_defs

__all__ = ["overrides", "tool_defs"]
