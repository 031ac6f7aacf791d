"""Solvers for kernel logistic regression. Begin with ``newton.py``.

    likelihood.py     the log loss, its residual r and curvature W, and the best bias
    newton.py         Newton's method in β (chapter 5)
    newton_cg.py      its step by conjugate gradients (chapter 7)
    preconditioner.py the low-rank preconditioner of that step (J.5)
    first_order.py    gradient descent and SGD in the place of that step
    primal.py         Newton's method in w, for the linear kernel and for landmarks (chapter 7)
    features.py       the features and the sums over rows that ``primal.py`` works on
    leave_one_out.py  approximate leave-one-out (chapter 7)
    laplace.py        the variances of the Laplace approximation (chapter 9)
    evidence.py       the evidence and its gradient in K (chapter 9)

They minimize (5.2) in the scaling of the SVM, so that each row can have a weight:

    ½ βᵀKβ + Σ C[n] · logloss(n, (Kβ)[n] + b),      C[n] = weight[n] / (2λ)

So r, W, u and S are the book's, divided by 2λ:

    r = C y θ(−y s),    W = C θ(s) θ(−s),    u = β − r,    S = I + W½ K W½

At the optimum u = 0 (5.6). There are N rows. β and the scores have shape (N, k) and
the bias (k,), where k is 1 for two classes and otherwise their number (9.8).

"R&W" is Rasmussen and Williams, *Gaussian Processes for Machine Learning*.
"""
