"""scikit-learn's interface to `find`, `fit` and formula terms. Unnamed columns are x0, x1, ..."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import lru_cache
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lawfit.errors import InputError
from lawfit.fitting import Fit, Loss, fit
from lawfit.formula import Expr, Floats, evaluate_all, name, parse_equation, parse_terms, quote
from lawfit.search import find
from lawfit.search.request import FEWEST_ROWS


class _OnColumns(BaseEstimator):  # type: ignore[misc]
    """Turns scikit-learn's matrices into columns with names."""

    def _names(self) -> list[str]:
        unnamed = (f"x{i}" for i in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _columns(self, X: Floats) -> dict[str, Floats]:
        return dict(zip(self._names(), X.T, strict=True))

    def _new_columns(self, X: Any, order: str | None = None) -> dict[str, Floats]:
        check_is_fitted(self)
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame) and set(frame.columns) == set(self._names()):
            X = frame.select(self._names()).to_native()  # Columns are matched by name.
        return self._columns(validate_data(self, X, reset=False, dtype=np.float64, order=order))


class _Regressor(RegressorMixin, _OnColumns):  # type: ignore[misc]
    fit_: Fit

    def predict(self, X: Any) -> Floats:
        columns = self._new_columns(X)
        predicted = self.fit_.predict(columns, warn=False)
        # Every fold of a cross-validation extrapolates a little, so only NaN brings the warnings.
        return predicted if np.isfinite(predicted).all() else self.fit_.predict(columns)

    def _training(self, X: Any, y: Any, fewest: int) -> tuple[dict[str, Floats], Floats]:
        X, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=fewest
        )
        return self._columns(X), y


class SymbolicRegressor(_Regressor):
    """Discovers a formula. The keywords are those of `lawfit.find`, and the target is called `y`.

    After `fit`: `formula_` is the pick, `fit_` its `Fit`, `front_` the best `Fit` of each size, and
    `found_` the whole result.
    """

    def __init__(
        self,
        *,
        inputs: Sequence[str] | None = None,
        method: Any = "auto",
        time_limit: float | None = 30,
        max_evaluations: int | None = None,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = 0,
        where: str | None = None,
        sigma: Any = None,
        loss: Loss | None = None,
        operators: Sequence[str] | None = None,
        max_size: int | None = None,
        define: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        template: str | None = None,
        guesses: Sequence[str] | None = None,
        monotonic: Mapping[str, int] | None = None,
        resume: Any = None,
        checkpoint: Any = None,
        client: Any = None,
        progress: Any = None,
    ):
        self.inputs = inputs
        self.method = method
        self.time_limit = time_limit
        self.max_evaluations = max_evaluations
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.where = where
        self.sigma = sigma
        self.loss = loss
        self.operators = operators
        self.max_size = max_size
        self.define = define
        self.units = units
        self.template = template
        self.guesses = guesses
        self.monotonic = monotonic
        self.resume = resume
        self.checkpoint = checkpoint
        self.client = client
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` is a relative 1/sigma², not a count of repeats."""
        columns, y = self._training(X, y, FEWEST_ROWS)
        target, options = _unused("y", columns), self.get_params(deep=False)
        if isinstance(self.random_state, np.random.RandomState):
            options["random_state"] = int(self.random_state.randint(2**31 - 1))
        if self.n_jobs is None:
            options["n_jobs"] = 1
        self.found_ = find(target, columns | {target: y}, weights=sample_weight, **options)
        self.fit_ = self.found_.best
        self.formula_ = self.fit_.formula
        return self

    @property
    def front_(self) -> list[Fit]:
        return self.found_.front

    def __sklearn_clone__(self) -> Self:
        """Clones share a cluster's client, a listener and an earlier result, without copying."""
        shared = {"client": self.client, "progress": self.progress, "resume": self.resume}
        bare = copy(self).set_params(**dict.fromkeys(shared))
        clone: Self = BaseEstimator.__sklearn_clone__(bare).set_params(**shared)
        return clone


class FormulaRegressor(_Regressor):
    """Fits a known form, such as "a*exp(-k*x0)". The keywords are those of `lawfit.fit`.

    After `fit`: `formula_` has the numbers in, and `fit_` is the `Fit` with their errors.
    """

    def __init__(
        self,
        formula: str,
        *,
        start: Mapping[str, float] | None = None,
        fixed: Mapping[str, float] | None = None,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
        where: str | None = None,
        sigma: Any = None,
        loss: Loss = "squared",
        define: Mapping[str, str] | None = None,
    ):
        self.formula = formula
        self.start = start
        self.fixed = fixed
        self.bounds = bounds
        self.where = where
        self.sigma = sigma
        self.loss = loss
        self.define = define

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` is a relative 1/sigma², not a count of repeats."""
        columns, y = self._training(X, y, 2)
        options = self.get_params(deep=False)
        left, right = parse_equation(self.formula, columns=columns, define=self.define)
        if left is None:
            target = _unused("y", {*columns, *right.names})
            options["formula"] = f"{target} = {self.formula}"
        elif isinstance(left.leaf, str) and left.leaf not in columns:
            target = left.leaf
        else:
            raise InputError(
                f"The left side, {left}, must stand for y itself. Leave it out; to fit a "
                "function of y, use scikit-learn's TransformedTargetRegressor."
            )
        self.fit_ = fit(data=columns | {target: y}, weights=sample_weight, **options)
        self.formula_ = self.fit_.formula
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The score is only as good as the user's form.
        return tags


class FormulaFeatures(TransformerMixin, _OnColumns):  # type: ignore[misc]
    """Turns terms such as ["poly(x0, x1, 3)", "log(x0)"] into named columns, each once."""

    def __init__(self, terms: Sequence[str] | str):
        self.terms = terms

    def fit(self, X: Any, y: Any = None) -> Self:
        validate_data(self, X)
        texts = [self.terms] if isinstance(self.terms, str) else self.terms
        self.terms_ = _terms(tuple(map(str, texts)), tuple(self._names()))
        return self

    def transform(self, X: Any) -> Floats:
        columns = self._new_columns(X, order="F")
        return evaluate_all(self.terms_, columns).T

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        renamed = {old: name(new) for old, new in zip(self._names(), given, strict=True)}
        terms = (term.substitute(renamed) for term in self.terms_)
        return np.array([t.leaf if t.op == "name" else str(t) for t in terms], dtype=object)


@lru_cache(maxsize=16)
def _terms(texts: tuple[str, ...], names: tuple[str, ...]) -> tuple[Expr, ...]:
    """Kept, because cross-validation asks for the same hundreds of terms on every fold."""
    terms = tuple({term: None for text in texts for term in parse_terms(text, names)})
    if not terms:
        raise InputError("There are no terms. Give some, such as ['poly(x0, 2)', 'log(x0)'].")
    if unknown := [used for term in terms for used in term.names if used not in names]:
        raise InputError(
            f"There is no column {quote(unknown[0])} in X, which has n_features={len(names)}. "
            f"Its columns are {', '.join(map(quote, names[:20]))}."
        )
    return terms


def _unused(label: str, taken: Collection[str]) -> str:
    while label in taken:
        label += "_"
    return label
