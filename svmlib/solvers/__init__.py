"""The algorithms, one a file: ``sigmoid.py`` for chapter 3, and ``klr/`` and ``svm/`` for 5 and 7.

Those two take a ``Gram``, which is the kernel matrix, and return a solution with its duality gap.
"""
