"""Checks for the book's coding exercises, one module a chapter.

Pass your function to a check. It is run on several inputs, and the check prints what is wrong
without giving the answer away. The checks need only NumPy, so that they also run in a browser.
"""

from ._checking import confirm_solution

__all__ = ["confirm_solution"]
