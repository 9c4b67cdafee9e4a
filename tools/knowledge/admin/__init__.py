from tools.knowledge.admin import bases, documents

__all__ = ["bases", "documents"]
