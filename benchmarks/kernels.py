"""Time the evaluation kernel beside Operon's: the same trees, float32, one thread.

python benchmarks/kernels.py    (needs pyoperon)
"""

import time

import numpy as np
import pyoperon as operon

from lawfit.formula import call, name, number, walk
from lawfit.kernels.interpreter import evaluate
from lawfit.kernels.tape import Batch, Tape

NAMES = [f"x{j}" for j in range(5)]
BINARY, UNARY = ["add", "sub", "mul", "div"], ["exp", "log", "sin", "cos"]
TREES, NODES = 1000, 25


def random_tree(nodes, unary, rng):
    if nodes == 1:
        return name(rng.choice(NAMES)) if rng.random() < 0.7 else number(rng.uniform(0.5, 2))
    if unary and (nodes == 2 or rng.random() < 0.25):
        return call(str(rng.choice(unary)), random_tree(nodes - 1, unary, rng))
    left = int(rng.choice(range(1, nodes - 1, 1 if unary else 2)))
    sides = random_tree(left, unary, rng), random_tree(nodes - 1 - left, unary, rng)
    return call(str(rng.choice(BINARY)), *sides)


def operon_tree(expr, hashes):
    def postfix(node):  # Operon lists a node's arguments last to first.
        if node.op == "name":
            leaf = operon.Node.Variable(1.0)
            leaf.HashValue = hashes[node.leaf]
            return [leaf]
        if node.op == "number":
            return [operon.Node.Constant(node.leaf)]
        below = [item for arg in reversed(node.args) for item in postfix(arg)]
        return [*below, getattr(operon.Node, node.op.title())()]

    return operon.Tree(postfix(expr)).UpdateNodes()


def fastest(function, *args):
    times = []
    for _ in range(9):
        began = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    rng, ratios = np.random.default_rng(0), []
    print("billions of node-rows a second\nfunctions         rows  lawfit  Operon  ratio")
    for label, unary in (("arithmetic", []), ("transcendental", UNARY)):
        exprs = [random_tree(NODES, unary, rng) for _ in range(TREES)]
        assert all(len(walk(expr)) == NODES for expr in exprs)
        batch = Batch.of([Tape.of(expr, NAMES) for expr in exprs])
        for rows in (256, 1024, 10240):
            columns = rng.uniform(0.5, 2, (len(NAMES), rows)).astype(np.float32)
            dataset = operon.Dataset(np.asfortranarray(columns.T))
            hashes = {NAMES[variable.Index]: variable.Hash for variable in dataset.Variables}
            trees = [operon_tree(expr, hashes) for expr in exprs]
            ours, theirs = np.empty((2, TREES, rows), np.float32)
            span = operon.Range(0, rows)
            our_time = fastest(evaluate, batch, columns, ours)
            their_time = fastest(operon.EvaluateTrees, trees, dataset, span, theirs.ravel(), 1)
            agree = np.isclose(ours, theirs, rtol=1e-2, atol=1e-3, equal_nan=True).mean()
            assert agree > 0.95, f"the two computed different things ({agree:.0%} agree)"
            work = TREES * NODES * rows / 1e9
            ratios.append(their_time / our_time)
            print(
                f"{label:15}{rows:7}{work / our_time:8.2f}{work / their_time:8.2f}{ratios[-1]:7.1f}"
            )
    print(f"worst ratio: {min(ratios):.2f}")


if __name__ == "__main__":
    main()
