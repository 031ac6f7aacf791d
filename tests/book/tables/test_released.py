"""Pipelines that chapter 8 saved with svmlib 0.1.0 still predict."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd


def test_a_saved_pipeline_gives_the_probabilities_of_its_release():
    pipeline = joblib.load(Path(__file__).with_name("released_pipeline.joblib"))
    new = pd.DataFrame({"alcohol": [14.2, 12], "ash": [np.nan, 2.1], "cellar": [" NORTH", "new"]})
    released = [[0.00019489, 0.99978843, 0.00001667], [0.01675219, 0.00078165, 0.98246616]]
    np.testing.assert_allclose(pipeline.predict_proba(new), released, atol=1e-8)
