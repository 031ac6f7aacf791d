# STUB
from svmlib.learned_kernel.encoder import Encoder, fitted_encoder  # noqa: F401
