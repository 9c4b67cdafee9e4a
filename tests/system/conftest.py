from tests.support.installation import installation, installed

__all__ = ["installation", "installed"]
