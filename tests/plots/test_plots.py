import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lawfit
from lawfit.plots import plot_fits, plot_front, plot_history, plot_tree
from lawfit.search import Step

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
X, Z = np.linspace(1, 10, 30), RNG.uniform(1, 2, 30)
DATA = {"x": X, "z": Z, "y": 2 * X + Z + RNG.normal(0, 0.1, 30)}


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure.axes


def keys(legend):
    return [text.get_text() for text in legend.get_texts()]


def test_one_input_shows_data_curve_bands_and_residuals():
    fit = lawfit.fit("y = a*x + b", DATA)
    main, below = drawn(fit.plot())
    points, curve = main.lines
    assert keys(main.get_legend()) == ["Data", "95% prediction", "95% confidence", "Fit"]
    np.testing.assert_array_equal(points.get_ydata(), DATA["y"])
    np.testing.assert_allclose(curve.get_ydata(), fit.predict({"x": curve.get_xdata()}))
    np.testing.assert_allclose(below.lines[-1].get_ydata(), fit.residuals)
    assert (below.get_xlabel(), main.get_ylabel()) == ("x", "y")
    assert main.get_title().startswith("$y = ")


def test_several_inputs_show_observed_against_predicted():
    fit = lawfit.fit("y = a*x + b*z", DATA, sigma=0.1)
    main, below = drawn(fit.plot())
    np.testing.assert_allclose(main.lines[0].get_xdata(), fit.predict(DATA))
    assert below.get_xlabel() == "Predicted y"
    assert main.containers[0].has_yerr


def test_an_input_with_few_values_gives_a_curve_for_each():
    runs = np.tile([1.0, 2.0, 5.0], 10)
    fit = lawfit.fit("y = a*x*z", {"x": X, "z": runs, "y": DATA["y"] * runs})
    main, below = drawn(fit.plot())
    assert keys(main.get_legend()) == ["1", "2", "5"]
    assert (main.get_legend().get_title().get_text(), below.get_xlabel()) == ("z", "x")
    x, y = main.lines[-2].get_data()
    np.testing.assert_allclose(y, fit.values["a"] * x * 5)


@pytest.mark.parametrize("other", ["y = a", "y = a*x + b*z"])
def test_forms_share_a_figure(other):
    figure = lawfit.compare(["y = a*x", other], DATA).plot()
    assert len(drawn(figure)[1].lines) == 3  # The zero line, and each form's residuals.
    assert sum("RMSE" in key for key in keys(figure.legends[0])) == 2


def test_forms_for_different_targets_are_refused():
    with pytest.raises(lawfit.InputError, match="same left side"):
        plot_fits([lawfit.fit("y = a*x", DATA), lawfit.fit("z = a*x", DATA)])


def test_names_stay_text_and_units_label_the_axes():
    table = lawfit.read(b"$\\oops$,a_b^c\nm,s\n1,2\n2,4.1\n3,5.9\n4,8\n")
    main, below = drawn(lawfit.fit("`a_b^c` = k*`$\\oops$`", table).plot())
    assert (below.get_xlabel(), main.get_ylabel()) == ("$\\oops$ (m)", "a_b^c (s)")


def test_data_over_decades_get_log_axes_and_relative_residuals():
    x = np.geomspace(0.1, 1000, 20)
    fit = lawfit.fit("y = a*x^2", {"x": x, "y": x**2 * RNG.normal(1, 0.01, 20)}, loss="relative")
    main, below = drawn(fit.plot())
    assert (main.get_xscale(), main.get_yscale()) == ("log", "log")
    assert below.get_ylabel() == "Residual (%)"
    assert 0.3 < below.lines[-1].get_ydata().std() < 3


def test_a_pole_does_not_flatten_the_data():
    fit = lawfit.fit("y = a/(x - 5.5)", {"x": X, "y": 1 / (X - 5.5) + 0.01 * Z})
    assert max(drawn(fit.plot())[0].get_ylim()) < 10


def test_a_long_table_is_thinned_but_keeps_its_outliers():
    x = np.linspace(0, 1, 100_000)
    y = np.where(np.arange(len(x)) == 777, 50, x + RNG.normal(0, 0.1, len(x)))
    main = lawfit.fit("y = a*x", {"x": x, "y": y}).plot().axes[0]
    assert keys(main.get_legend())[0] == "Data (4,000 of 100,000 rows)"
    assert main.lines[0].get_ydata().max() == 50


def test_a_saved_model_shows_its_curve_if_it_has_one():
    (main,) = drawn(replace(lawfit.fit("y = a*x", DATA), observations=None).plot())
    assert list(main.lines[0].get_xdata()[[0, -1]]) == [1, 10]
    with pytest.raises(lawfit.InputError, match="no data"):
        replace(lawfit.fit("y = a*x*z", DATA), observations=None).plot()


def test_a_long_formula_is_wrapped_and_a_longer_one_shortened():
    long, longer = (lawfit.fit(f"y = poly(x, z, {degree})", DATA) for degree in (4, 5))
    assert long.plot().axes[0].get_title().replace("\n", " ") == long.equation()
    assert longer.plot().axes[0].get_title().endswith("…")


def test_front_and_history_show_an_exact_fit_too():
    steps = [
        Step(lawfit.parse(text), mse, 0.1, count)
        for text, mse, count in (("2", 9.0, 1), ("2*x", 0.1, 20), ("2*x + z", 0.0, 300))
    ]
    (front,) = drawn(plot_front(steps, steps[2]))
    assert list(front.lines[0].get_xdata()) == [1, 3, 5]
    assert front.get_yscale() == "log" and front.get_ylim()[0] < front.lines[1].get_ydata()[0]
    assert list(drawn(plot_history(steps))[0].lines[0].get_xdata()) == [1, 20, 300]
    assert drawn(plot_front([], None)) and drawn(plot_history([]))


def test_tree_labels_never_overlap():
    (axes,) = drawn(plot_tree(lawfit.parse("3.5*sin(`$a$`^2) - log(distance/temperature)")))
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 11 and "$a$" in [text.get_text() for text in axes.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    with pytest.raises(lawfit.InputError, match="400"):
        plot_tree(lawfit.parse("poly(x, 200)"))


def test_pyplot_is_left_alone():
    code = (
        "import sys, lawfit.plots; lawfit.plots.plot_tree(lawfit.parse('x'))._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
