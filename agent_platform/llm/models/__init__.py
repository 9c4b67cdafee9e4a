from agent_platform.llm.models.servers import LanguageModel
from agent_platform.llm.models.usage import Dimension, ModelPrice, Quota, Tally, UsageLog

__all__ = ["Dimension", "LanguageModel", "ModelPrice", "Quota", "Tally", "UsageLog"]
