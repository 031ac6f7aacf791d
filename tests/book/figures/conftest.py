from tests.plots.conftest import book_style  # noqa: F401
