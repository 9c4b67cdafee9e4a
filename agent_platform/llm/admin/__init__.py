from agent_platform.llm.admin import quotas, servers, usage

__all__ = ["quotas", "servers", "usage"]
