"""The steps of ``AutoKernelClassifier.fit``, whose theory is in chapter 9.

``ascent.py`` learns the kernel: a sum of ``terms.py``'s terms, on the rows of ``sample.py``.
``wide.py`` and ``large.py`` run that ascent for tables of many columns and of many rows.
``penalty.py`` then chooses λ, and ``importance.py`` says which columns the fitted model uses.
"""
