"""Fitting a large table in time about linear in its rows. ``_model/regions.py`` states the model.

``partition.py`` cuts the rows into overlapping regions, ``exact.py`` fits each, and ``stacking.py``
chooses λ and the shares of the smooth fit and of the regions on held-out rows. ``sizes.py`` says
how large each part is.
"""
