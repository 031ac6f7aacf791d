"""What a fitted ``AutoKernelClassifier`` keeps in ``kernel_``. Saved models name these modules."""
