"""The local page, and the same view of a result as one file."""

from lawfit.web.launch import serve
from lawfit.web.views import report

__all__ = ["report", "serve"]
