"""The methods of comparing words, behind the interface `base.Method`."""

from .registry import METHODS, get_method_class

__all__ = ["METHODS", "get_method_class"]
