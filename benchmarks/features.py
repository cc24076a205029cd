"""`poly` beside scikit-learn's PolynomialFeatures.

python benchmarks/features.py
"""

import time

import numpy as np
from sklearn.preprocessing import PolynomialFeatures

from lawfit import FormulaFeatures


def race(label, ours, theirs):
    """Print the least processor time of five runs, taken in turn."""
    np.testing.assert_allclose(ours()[::101], theirs()[::101], 1e-12)
    times = np.empty((5, 2))
    for index in np.ndindex(times.shape):
        start = time.process_time()
        (ours, theirs)[index[1]]()
        times[index] = time.process_time() - start
    mine, peer = times.min(axis=0)
    print(f"{label:46}{mine * 1e3:10.0f}{peer * 1e3:10.0f}{peer / mine:8.2f}×")


def main():
    rng = np.random.default_rng(0)
    print(f"{'':46}{'lawfit ms':>10}{'peer ms':>10}{'speed':>9}")
    for rows in (10**4, 10**5):
        X = rng.uniform(0.5, 2, (rows, 10))
        features = FormulaFeatures(f"poly({', '.join(f'x{i}' for i in range(10))}, 3)")
        for order in "CF":
            race(
                f"poly, {rows:,} × 10, degree 3, peer's order={order}",
                lambda X=X, features=features: features.fit_transform(X),
                lambda X=X, order=order: PolynomialFeatures(3, order=order).fit_transform(X),
            )


if __name__ == "__main__":
    main()
