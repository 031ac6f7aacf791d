"""Solvers for the SVM's dual (7.1), written in ``beta = y * alpha``.

    maximize  D = yᵀβ − ½ βᵀKβ   subject to   Σβ = 0,   low ≤ β ≤ high

The box is ``[0, C]`` for a positive row and ``[-C, 0]`` for a negative one. The gradient of D,
``slope = y − Kβ``, is the book's bₙ: the bias that would put row n on its margin. A point is
optimal when no row that can rise has a larger slope than a row that can fall (7.4).

Start with ``smo``, which is the chapter's algorithm.

- ``working_set`` runs it on one block of a large problem at a time.
- ``small_pairs`` runs it on many small pairs of classes, without Python in between.
- ``active_set`` makes its solution exact, and takes over where it is slow.
- ``coordinate_descent`` gives it a start for the linear kernel.
- ``interior_point`` is ``solver="qp"``, and ``working_set`` turns to it for a kernel of low rank.
- ``certificate`` finds the bias and the duality gap, with which every solver ends.
"""
