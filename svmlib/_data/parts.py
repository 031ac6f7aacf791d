# STUB
from .partitions import Part, Summary, read_part  # noqa: F401
