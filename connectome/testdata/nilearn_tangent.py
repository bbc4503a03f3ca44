"""Write nilearn's tangent features of .1D files to stdout, as float64."""

import sys

import numpy as np
from nilearn.connectome import ConnectivityMeasure

series = [np.loadtxt(path) for path in sys.argv[1:]]
measure = ConnectivityMeasure(kind="tangent", vectorize=True, discard_diagonal=True)
sys.stdout.buffer.write(measure.fit_transform(series).astype("<f8").tobytes())
